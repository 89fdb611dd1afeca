//! Telling whether a task can be woken by anything but the monitor's queues.
//!
//! A watched task is polled with a waker of the monitor's, its *handle*. A queue that is asked to keep the
//! handle keeps a *bell* in its place. So any other copy of the handle is with a timer, a socket or
//! another task, and the count of copies says whether there is one.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, fence};
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};

use atomic_waker::AtomicWaker;

/// `try_` calls ring it, so it has no lock.
#[derive(Default)]
struct Alarm {
    runtime: AtomicWaker,
    /// Whether anybody has rung since the last poll began.
    has_rung: AtomicBool,
}

/// A handle or a bell.
#[derive(Default)]
pub(super) struct Ringer(Arc<Alarm>);

impl Ringer {
    fn ring(&self) -> Arc<Alarm> {
        // Ordering: pairs with `set`. A poll that clears this ring sees what it was about.
        self.0.has_rung.swap(true, Release);
        Arc::clone(&self.0)
    }

    /// Readies a handle for a poll. The waker comes first, so that a ring which is not cleared finds it.
    pub(super) fn set(&self, waker: &Waker) {
        self.0.runtime.register(waker);
        // Ordering: pairs with `ring`.
        self.0.has_rung.swap(false, Acquire);
    }
}

impl Wake for Ringer {
    /// This copy goes before the task is woken, or the next poll might still count it.
    fn wake(self: Arc<Self>) {
        let alarm = self.ring();
        drop(self);
        alarm.runtime.wake();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.ring().runtime.wake();
    }
}

/// A task's handle, as its monitor watches it.
pub(super) struct Handle {
    alarm: Arc<Alarm>,
    copies: Weak<Ringer>,
}

impl Handle {
    pub(super) fn of(handle: &Arc<Ringer>) -> Self {
        Self {
            alarm: Arc::clone(&handle.0),
            copies: Arc::downgrade(handle),
        }
    }

    pub(super) fn bell(&self) -> Arc<Ringer> {
        Arc::new(Ringer(Arc::clone(&self.alarm)))
    }

    /// Whether nobody has rung since the last poll began, and only a bell still can.
    pub(super) fn is_silent(&self) -> bool {
        let is_only_copy = self.copies.strong_count() == 1;
        // Ordering: pairs with the Release by which `Arc` drops a copy. One that rings does so before it
        // is dropped, so it is seen in one way or the other.
        fence(Acquire);
        is_only_copy && !self.alarm.has_rung.load(Relaxed)
    }
}
