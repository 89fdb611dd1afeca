//! The queue's synchronisation primitives over loom, which explores schedules and stale loads.

pub mod atomic;
mod explore;

pub use atomic::retire;
pub use explore::{explore, linger, race, span};
pub use loom::cell::UnsafeCell;
pub use loom::hint::spin_loop;
pub use loom::sync::{Arc, Mutex, MutexGuard};
pub use loom::thread::yield_now;
pub use loom::thread_local;

/// Takes a thread out of the schedule and puts it back. Only a sleeping thread may be woken.
#[derive(Debug)]
pub struct Sleeper(loom::thread::Thread);

impl Sleeper {
    /// The calling thread's.
    pub fn current() -> Self {
        Self(loom::thread::current())
    }

    /// Stops the calling thread until `wake`.
    pub fn sleep(&self) {
        explore::sleep();
    }

    /// Lets the thread move again.
    pub fn wake(&self) {
        self.0.unpark();
    }
}
