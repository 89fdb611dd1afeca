//! In place of `std::sync`.

/// In place of [`std::sync::mpsc`].
pub mod mpsc {
    use std::sync::mpsc as real;
    pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
    use std::time::Duration;

    use crate::end::{self, failures, recorded, wrapper};

    wrapper!(Sender(real::Sender<T>): Clone);
    wrapper!(SyncSender(real::SyncSender<T>): Clone);
    wrapper!(Receiver(real::Receiver<T>));
    crate::blocking::iterators!();

    failures! {
        SendError<T>: _,
        TrySendError<T>: Self::Disconnected(_),
        RecvError: _,
        TryRecvError: Self::Disconnected,
        RecvTimeoutError: Self::Disconnected,
    }

    #[must_use]
    #[track_caller]
    pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
        let ((end, other), (real, receiver)) = (end::unbounded(), real::channel());
        (
            Sender { end, real },
            Receiver {
                end: other,
                real: receiver,
            },
        )
    }

    #[must_use]
    #[track_caller]
    pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
        let (end, other, bound) = end::bounded(bound);
        let (real, receiver) = real::sync_channel(bound);
        (
            SyncSender { end, real },
            Receiver {
                end: other,
                real: receiver,
            },
        )
    }

    impl<T> Sender<T> {
        recorded! {
            fn send(&self, row: T) -> Result<(), SendError<T>>;
        }
    }

    impl<T> SyncSender<T> {
        recorded! {
            fn send(&self, row: T) -> Result<(), SendError<T>>;
            fn try_send(&self, row: T) -> Result<(), TrySendError<T>>;
        }
    }

    impl<T> Receiver<T> {
        recorded! {
            fn recv(&self) -> Result<T, RecvError>;
            fn try_recv(&self) -> Result<T, TryRecvError>;
            fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError>;
        }
    }
}
