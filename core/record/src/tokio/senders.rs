//! The sending ends. A sender may wait for a permit, but only the use of one is a send.

use std::fmt;
use std::time::Duration;

use forebay::record::{Act, Outcome, Site, Tap, here};
use real::error::{SendError, SendTimeoutError, TrySendError};
use tokio::sync::mpsc as real;

use super::call::{recorded as future, take, taking};
use crate::end::{End, queries, recorded, wrapper};

/// What the bounded and the unbounded sender have alike.
macro_rules! sender {
    ($name:ident, $weak:ident) => {
        wrapper!($name(real::$name<T>): Clone);

        pub struct $weak<T> {
            tap: Tap,
            real: real::$weak<T>,
        }

        impl<T> $name<T> {
            pub(super) fn new(end: End, real: real::$name<T>) -> Self {
                Self { end, real }
            }

            pub async fn closed(&self) {
                self.real.closed().await;
            }

            pub fn same_channel(&self, other: &Self) -> bool {
                self.real.same_channel(&other.real)
            }

            #[must_use]
            pub fn downgrade(&self) -> $weak<T> {
                $weak { tap: self.end.tap, real: self.real.downgrade() }
            }

            queries!(is_closed -> bool, strong_count -> usize, weak_count -> usize);
        }

        impl<T> $weak<T> {
            pub fn upgrade(&self) -> Option<$name<T>> {
                let real = self.real.upgrade()?;
                Some($name::new(End::sending(self.tap), real))
            }

            queries!(strong_count -> usize, weak_count -> usize);
        }

        impl<T> Clone for $weak<T> {
            fn clone(&self) -> Self {
                Self { tap: self.tap, real: self.real.clone() }
            }
        }

        impl<T> fmt::Debug for $weak<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.real.fmt(f)
            }
        }
    };
}

sender!(Sender, WeakSender);
sender!(UnboundedSender, WeakUnboundedSender);
wrapper!(OwnedPermit(real::OwnedPermit<T>));

impl<T> UnboundedSender<T> {
    recorded! {
        fn send(&self, row: T) -> Result<(), SendError<T>>;
    }
}

impl<T> Sender<T> {
    recorded! {
        fn try_send(&self, row: T) -> Result<(), TrySendError<T>>;
        fn blocking_send(&self, row: T) -> Result<(), SendError<T>>;
    }
    queries!(capacity -> usize, max_capacity -> usize);

    #[inline]
    #[track_caller]
    pub fn send(&self, row: T) -> impl Future<Output = Result<(), SendError<T>>> {
        future(&self.end, 1, self.real.send(row))
    }

    #[track_caller]
    pub fn send_timeout(
        &self,
        row: T,
        timeout: Duration,
    ) -> impl Future<Output = Result<(), SendTimeoutError<T>>> {
        future(&self.end, 1, self.real.send_timeout(row, timeout))
    }

    #[inline]
    #[track_caller]
    pub fn reserve(&self) -> impl Future<Output = Result<Permit<'_, T>, SendError<()>>> {
        let (end, reserved) = (
            &self.end,
            taking(self.end.tap, Act::Reserve, 1, self.real.reserve()),
        );
        async move { reserved.await.map(|real| Permit { end, real }) }
    }

    #[track_caller]
    pub fn try_reserve(&self) -> Result<Permit<'_, T>, TrySendError<()>> {
        let end = &self.end;
        take(end.tap, Act::Reserve, 1, || self.real.try_reserve()).map(|real| Permit { end, real })
    }

    #[track_caller]
    pub fn reserve_many(
        &self,
        rows: usize,
    ) -> impl Future<Output = Result<PermitIterator<'_, T>, SendError<()>>> {
        let end = &self.end;
        let reserved = taking(end.tap, Act::Reserve, rows, self.real.reserve_many(rows));
        async move { reserved.await.map(|real| PermitIterator { end, real }) }
    }

    #[track_caller]
    pub fn try_reserve_many(&self, rows: usize) -> Result<PermitIterator<'_, T>, TrySendError<()>> {
        let end = &self.end;
        let reserved = take(end.tap, Act::Reserve, rows, || {
            self.real.try_reserve_many(rows)
        });
        reserved.map(|real| PermitIterator { end, real })
    }

    #[track_caller]
    pub fn reserve_owned(self) -> impl Future<Output = Result<OwnedPermit<T>, SendError<()>>> {
        let Self { end, real } = self;
        let reserved = taking(end.tap, Act::Reserve, 1, real.reserve_owned());
        async move { reserved.await.map(|real| OwnedPermit { end, real }) }
    }

    #[track_caller]
    pub fn try_reserve_owned(self) -> Result<OwnedPermit<T>, TrySendError<Self>> {
        let Self { end, real } = self;
        match take(end.tap, Act::Reserve, 1, || real.try_reserve_owned()) {
            Ok(real) => Ok(OwnedPermit { end, real }),
            Err(TrySendError::Full(real)) => Err(TrySendError::Full(Self { end, real })),
            Err(TrySendError::Closed(real)) => Err(TrySendError::Closed(Self { end, real })),
        }
    }
}

pub struct Permit<'a, T> {
    end: &'a End,
    real: real::Permit<'a, T>,
}

pub struct PermitIterator<'a, T> {
    end: &'a End,
    real: real::PermitIterator<'a, T>,
}

#[inline(always)]
fn note_send(end: &End, site: Site) {
    end.begin(1, site).end(Outcome::Done, 1);
}

impl<T> Permit<'_, T> {
    #[inline]
    #[track_caller]
    pub fn send(self, row: T) {
        note_send(self.end, here());
        self.real.send(row);
    }
}

impl<'a, T> Iterator for PermitIterator<'a, T> {
    type Item = Permit<'a, T>;

    fn next(&mut self) -> Option<Self::Item> {
        let end = self.end;
        self.real.next().map(|real| Permit { end, real })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.real.size_hint()
    }
}

impl<T> ExactSizeIterator for PermitIterator<'_, T> {}
impl<T> std::iter::FusedIterator for PermitIterator<'_, T> {}

impl<T> fmt::Debug for Permit<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl<T> fmt::Debug for PermitIterator<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl<T> OwnedPermit<T> {
    #[track_caller]
    pub fn send(self, row: T) -> Sender<T> {
        note_send(&self.end, here());
        Sender::new(self.end, self.real.send(row))
    }

    pub fn release(self) -> Sender<T> {
        Sender::new(self.end, self.real.release())
    }

    pub fn same_channel(&self, other: &Self) -> bool {
        self.real.same_channel(&other.real)
    }

    pub fn same_channel_as_sender(&self, sender: &Sender<T>) -> bool {
        self.real.same_channel_as_sender(&sender.real)
    }
}
