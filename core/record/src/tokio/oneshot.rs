//! In place of `tokio::sync::oneshot`.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use forebay::record::{Call, Outcome, Site, Sort, Tap, here};
pub use real::error;
use real::error::{RecvError, TryRecvError};
use tokio::sync::oneshot as real;

use super::call::poll;
use crate::end::{End, failures, queries};

failures! {
    RecvError: _,
    TryRecvError: Self::Closed,
}

pub struct Sender<T> {
    end: End,
    real: real::Sender<T>,
}

pub struct Receiver<T> {
    polled: Option<Call>,
    end: End,
    /// Where it was made, since an `await` has no place.
    site: Site,
    real: real::Receiver<T>,
}

#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    // A send never waits, so the channel counts as unbounded.
    let ((tap, _), (sender, real)) = (Tap::open_as(Sort::Oneshot, "", None, 0), real::channel());
    let sender = Sender {
        end: End::sending(tap),
        real: sender,
    };
    (
        sender,
        Receiver {
            polled: None,
            end: End::receiving(tap),
            site: here(),
            real,
        },
    )
}

impl<T> Sender<T> {
    #[track_caller]
    pub fn send(self, row: T) -> Result<(), T> {
        // It is noted first, since the receiver may end the program at once.
        let outcome = if self.real.is_closed() {
            Outcome::Ended
        } else {
            Outcome::Done
        };
        self.end.begin(1, here()).end(outcome, 1);
        drop(self.end);
        self.real.send(row)
    }

    pub async fn closed(&mut self) {
        self.real.closed().await;
    }

    pub fn poll_closed(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.real.poll_closed(context)
    }

    queries!(is_closed -> bool);
}

impl<T> Receiver<T> {
    pub fn close(&mut self) {
        self.real.close();
    }

    #[track_caller]
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        self.end.run(here(), || self.real.try_recv())
    }

    #[track_caller]
    pub fn blocking_recv(self) -> Result<T, RecvError> {
        self.end.run(here(), || self.real.blocking_recv())
    }

    queries!(is_terminated -> bool, is_empty -> bool);
}

impl<T> Future for Receiver<T> {
    type Output = Result<T, RecvError>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self {
            polled,
            end,
            site,
            real,
        } = self.get_mut();
        poll((end, site), polled, 1, || Pin::new(real).poll(context))
    }
}

impl<T: fmt::Debug> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
