//! A queue as its waiters and the monitor see it: what can be waited for, and who waits.

use std::time::Duration;

use crate::record::Tap;
use crate::sleepers::Sleepers;
use crate::sync::Counter;
use crate::sync::atomic::Ordering::Relaxed;

/// What a waiter waits for. The end of the queue satisfies both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Buffer,
    Room { rows: u64 },
}

/// The waiters on one side of a queue.
pub(crate) struct Side {
    pub(crate) sleepers: Sleepers,
    blocked_nanos: Counter,
}

impl Side {
    pub(crate) fn new() -> Self {
        Self {
            sleepers: Sleepers::new(),
            blocked_nanos: Counter::new(0),
        }
    }

    pub(crate) fn blocked(&self) -> Duration {
        // Ordering: a statistic.
        Duration::from_nanos(self.blocked_nanos.load(Relaxed))
    }

    #[inline]
    pub(crate) fn add_blocked(&self, time: Duration) {
        // Ordering: a statistic.
        self.blocked_nanos
            .fetch_add(time.as_nanos() as u64, Relaxed);
    }
}

/// A queue with its row type erased.
pub(crate) trait Waitable {
    fn name(&self) -> &str;
    fn tap(&self) -> Tap;
    fn side(&self, want: Want) -> &Side;
    fn mark(&self, want: Want);
    fn is_ready(&self, want: Want) -> bool;
}
