//! In place of `tokio::sync`. What is not recorded is tokio's own.

mod call;
mod mutex;
pub mod oneshot;
mod receivers;
mod semaphore;
mod senders;
pub mod wrappers;

pub use ::tokio::sync::*;
pub use mutex::{MappedMutexGuard, Mutex, MutexGuard, OwnedMappedMutexGuard, OwnedMutexGuard};
pub use semaphore::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

/// In place of `tokio::sync::mpsc`.
pub mod mpsc {
    use ::tokio::sync::mpsc as real;
    pub use real::error;

    pub use super::receivers::{Receiver, UnboundedReceiver};
    pub use super::senders::{
        OwnedPermit, Permit, PermitIterator, Sender, UnboundedSender, WeakSender,
        WeakUnboundedSender,
    };
    use crate::end;

    #[track_caller]
    pub fn channel<T>(buffer: usize) -> (Sender<T>, Receiver<T>) {
        let (sending, receiving, buffer) = end::bounded(buffer);
        let (sender, receiver) = real::channel(buffer);
        (
            Sender::new(sending, sender),
            Receiver::new(receiving, receiver),
        )
    }

    #[track_caller]
    pub fn unbounded_channel<T>() -> (UnboundedSender<T>, UnboundedReceiver<T>) {
        let ((sending, receiving), (sender, receiver)) =
            (end::unbounded(), real::unbounded_channel());
        (
            UnboundedSender::new(sending, sender),
            UnboundedReceiver::new(receiving, receiver),
        )
    }
}
