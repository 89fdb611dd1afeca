//! Stands in for `std::thread`, with each thread's token in an atomic that the scheduler can see.
//!
//! Loom's own `unpark` is no scheduling point, synchronises with a thread that is not parked,
//! and has no timed form.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use checker::Sleeper;
use checker::atomic::AtomicU64;
use checker::atomic::Ordering::{Acquire, Release};
pub use checker::yield_now;

use crate::clock;

const PARKED: u64 = 0;
const EMPTY: u64 = 1;
const NOTIFIED: u64 = 2;

checker::thread_local! {
    static CURRENT: Thread = Thread(Arc::new((AtomicU64::new(EMPTY), Sleeper::current())));
    static PARKS: Cell<u64> = Cell::new(0);
}

/// Stands in for [`std::thread::Thread`].
#[derive(Clone, Debug)]
pub struct Thread(Arc<(AtomicU64, Sleeper)>);

/// Tells apart the threads that are alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(usize);

impl Thread {
    /// Gives the thread its token, and wakes it if it is parked.
    pub fn unpark(&self) {
        let (token, sleeper) = &*self.0;
        if token.swap(NOTIFIED, Release) == PARKED {
            sleeper.wake();
        }
    }

    /// The thread's identity.
    pub fn id(&self) -> ThreadId {
        ThreadId(Arc::as_ptr(&self.0).addr())
    }

    /// No thread of a model has a name.
    pub fn name(&self) -> Option<&str> {
        None
    }
}

/// The calling thread.
pub fn current() -> Thread {
    CURRENT.with(Thread::clone)
}

/// Sleeps until the thread has its token. Waking without it would hide a lost wake-up.
pub fn park() {
    PARKS.with(|parks| parks.set(parks.get() + 1));
    let (token, sleeper) = &*current().0;
    if token.fetch_sub(1, Acquire) == EMPTY {
        sleeper.sleep();
        token.swap(EMPTY, Acquire);
    }
}

/// Takes the token if it has come, and otherwise times out. The schedule decides which.
pub fn park_timeout(wait: Duration) {
    PARKS.with(|parks| parks.set(parks.get() + 1));
    checker::linger();
    if current().0.0.swap(EMPTY, Acquire) != NOTIFIED {
        clock::advance(wait);
    }
}

/// How often the calling thread has parked, so that a model can show that it did.
pub fn parks() -> u64 {
    PARKS.with(Cell::get)
}
