//! Stands in for [`std::sync::mpsc`]. The explorer does not aim at the bounds of these channels.

use std::panic::Location;
use std::time::Duration;

use shuttle::sync::mpsc as inner;
pub use shuttle::sync::mpsc::{
    RecvError, RecvTimeoutError, SendError, Sender, TryRecvError, TrySendError,
};

use crate::outcome::{Reason, Site};
use crate::run::current::{self, Waiting};

const FOR_A_MESSAGE: Reason = Reason::Other("for a message from a channel");

/// As [`std::sync::mpsc::channel`].
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = inner::channel();
    (sender, Receiver(receiver))
}

/// As [`std::sync::mpsc::sync_channel`].
pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let (sender, receiver) = inner::sync_channel(bound);
    (SyncSender(sender), Receiver(receiver))
}

fn noted<T, E>(result: Result<T, E>) -> Result<T, E> {
    result.inspect(|_| current::with(|run| run.note_progress()))
}

/// As [`std::sync::mpsc::SyncSender`].
#[derive(Debug)]
pub struct SyncSender<T>(inner::SyncSender<T>);

impl<T> SyncSender<T> {
    /// Waits for room.
    #[track_caller]
    pub fn send(&self, message: T) -> Result<(), SendError<T>> {
        let _waiting = Waiting::new(Reason::Other("for room in a channel"));
        noted(self.0.send(message))
    }

    /// Never waits.
    pub fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        noted(self.0.try_send(message))
    }
}

impl<T> Clone for SyncSender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// As [`std::sync::mpsc::Receiver`].
#[derive(Debug)]
pub struct Receiver<T>(inner::Receiver<T>);

impl<T> Receiver<T> {
    /// Waits for a message.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_at(Location::caller())
    }

    fn recv_at(&self, site: Site) -> Result<T, RecvError> {
        let _waiting = Waiting::at(site, FOR_A_MESSAGE);
        noted(self.0.recv())
    }

    /// Never waits.
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        noted(self.0.try_recv())
    }

    /// Waits for so long at most, which shuttle's own cannot.
    #[track_caller]
    pub fn recv_timeout(&self, time: Duration) -> Result<T, RecvTimeoutError> {
        let (deadline, _waiting) = (current::deadline_after(time), Waiting::new(FOR_A_MESSAGE));
        let look = || match self.try_recv() {
            Err(TryRecvError::Empty) => None,
            received => Some(received.or(Err(RecvTimeoutError::Disconnected))),
        };
        current::poll_until(deadline, look).unwrap_or(Err(RecvTimeoutError::Timeout))
    }

    /// The messages, until the senders have gone.
    #[track_caller]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self, Location::caller())
    }

    /// The messages that are there.
    pub fn try_iter(&self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.try_recv().ok())
    }
}

/// As [`std::sync::mpsc::Iter`].
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>, Site);

/// As [`std::sync::mpsc::IntoIter`].
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>, Site);

impl<T> Iterator for Iter<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv_at(self.1).ok()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv_at(self.1).ok()
    }
}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    #[track_caller]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    #[track_caller]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self, Location::caller())
    }
}
