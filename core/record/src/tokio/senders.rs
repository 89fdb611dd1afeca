//! The sending ends. A reservation is recorded as the send, since that is where a sender waits.

use std::fmt;
use std::time::Duration;

use forebay::record::{Tap, here};
use real::error::{SendError, SendTimeoutError, TrySendError};
use real::{Permit, PermitIterator};
use tokio::sync::mpsc as real;

use super::call::recorded as future;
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
        fn try_reserve(&self) -> Result<Permit<'_, T>, TrySendError<()>>;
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
        future(&self.end, 1, self.real.reserve())
    }

    #[track_caller]
    pub fn reserve_many(
        &self,
        rows: usize,
    ) -> impl Future<Output = Result<PermitIterator<'_, T>, SendError<()>>> {
        future(&self.end, rows, self.real.reserve_many(rows))
    }

    #[track_caller]
    pub fn try_reserve_many(&self, rows: usize) -> Result<PermitIterator<'_, T>, TrySendError<()>> {
        self.end
            .run_for(rows, here(), || self.real.try_reserve_many(rows))
    }

    #[track_caller]
    pub fn reserve_owned(self) -> impl Future<Output = Result<OwnedPermit<T>, SendError<()>>> {
        let (reserved, end) = (future(&self.end, 1, self.real.reserve_owned()), self.end);
        async move { reserved.await.map(|real| OwnedPermit { end, real }) }
    }

    #[track_caller]
    pub fn try_reserve_owned(self) -> Result<OwnedPermit<T>, TrySendError<Self>> {
        let Self { end, real } = self;
        match end.run(here(), || real.try_reserve_owned()) {
            Ok(real) => Ok(OwnedPermit { end, real }),
            Err(TrySendError::Full(real)) => Err(TrySendError::Full(Self { end, real })),
            Err(TrySendError::Closed(real)) => Err(TrySendError::Closed(Self { end, real })),
        }
    }
}

impl<T> OwnedPermit<T> {
    pub fn send(self, row: T) -> Sender<T> {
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
