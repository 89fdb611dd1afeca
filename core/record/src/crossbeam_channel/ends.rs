//! The two ends, and the ways to make them.

use std::iter::FusedIterator;
use std::time::{Duration, Instant};

use crossbeam_channel as real;
use forebay::record::Tap;
use real::{RecvError, RecvTimeoutError, SendError, SendTimeoutError, TryRecvError, TrySendError};

use crate::end::{self, End, failures, queries, recorded, wrapper};

wrapper!(Sender(real::Sender<T>): Clone);
wrapper!(Receiver(real::Receiver<T>): Clone);
crate::blocking::iterators!();

impl<T> FusedIterator for Iter<'_, T> {}
impl<T> FusedIterator for IntoIter<T> {}

failures! {
    SendError<T>: _,
    TrySendError<T>: Self::Disconnected(_),
    SendTimeoutError<T>: Self::Disconnected(_),
    RecvError: _,
    TryRecvError: Self::Disconnected,
    RecvTimeoutError: Self::Disconnected,
}

#[track_caller]
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    let ((end, other), (real, receiver)) = (end::unbounded(), real::unbounded());
    (
        Sender { end, real },
        Receiver {
            end: other,
            real: receiver,
        },
    )
}

#[track_caller]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let (end, other, capacity) = end::bounded(capacity);
    let (real, receiver) = real::bounded(capacity);
    (
        Sender { end, real },
        Receiver {
            end: other,
            real: receiver,
        },
    )
}

pub fn after(duration: Duration) -> Receiver<Instant> {
    clock(real::after(duration))
}

pub fn at(when: Instant) -> Receiver<Instant> {
    clock(real::at(when))
}

pub fn tick(duration: Duration) -> Receiver<Instant> {
    clock(real::tick(duration))
}

pub const fn never<T>() -> Receiver<T> {
    clock(real::never())
}

/// No thread sends to these, so they are not recorded.
const fn clock<T>(real: real::Receiver<T>) -> Receiver<T> {
    let end = End::receiving(Tap::OFF);
    Receiver { end, real }
}

impl<T> Sender<T> {
    recorded! {
        fn send(&self, row: T) -> Result<(), SendError<T>>;
        fn try_send(&self, row: T) -> Result<(), TrySendError<T>>;
        fn send_timeout(&self, row: T, timeout: Duration) -> Result<(), SendTimeoutError<T>>;
        fn send_deadline(&self, row: T, deadline: Instant) -> Result<(), SendTimeoutError<T>>;
    }
    queries!(is_empty -> bool, is_full -> bool, len -> usize, capacity -> Option<usize>);

    pub fn same_channel(&self, other: &Self) -> bool {
        self.real.same_channel(&other.real)
    }

    #[inline(always)]
    pub(super) fn parts(&self) -> (&End, &real::Sender<T>) {
        (&self.end, &self.real)
    }
}

impl<T> Receiver<T> {
    recorded! {
        fn recv(&self) -> Result<T, RecvError>;
        fn try_recv(&self) -> Result<T, TryRecvError>;
        fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError>;
        fn recv_deadline(&self, deadline: Instant) -> Result<T, RecvTimeoutError>;
    }
    queries!(is_empty -> bool, is_full -> bool, len -> usize, capacity -> Option<usize>);

    pub fn same_channel(&self, other: &Self) -> bool {
        self.real.same_channel(&other.real)
    }

    #[inline(always)]
    pub(super) fn parts(&self) -> (&End, &real::Receiver<T>) {
        (&self.end, &self.real)
    }
}
