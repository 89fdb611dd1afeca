//! A queue as its waiters and the monitor see it.

use std::task::Waker;

use crate::blocked::Blocked;
use crate::crowd::Crowd;
use crate::record::Tap;
use crate::sleepers::Sleepers;
use crate::want::{Readiness, Want};

/// The waiters on one side of a queue: a few in slots, and the rest in a crowd.
pub(crate) struct Side {
    pub(crate) sleepers: Sleepers,
    pub(crate) crowd: Crowd,
    pub(crate) blocked: Blocked,
}

impl Side {
    pub(crate) fn new() -> Self {
        Self {
            sleepers: Sleepers::new(),
            crowd: Crowd::new(),
            blocked: Blocked::new(),
        }
    }

    /// Follows a call that found the mark. `turns` is as in [`Sleepers::wake`].
    #[inline(never)]
    pub(crate) fn wake(&self, queue: &(impl Readiness + ?Sized), turns: usize) {
        self.sleepers.wake(turns);
        self.crowd.call(queue);
    }
}

/// A queue with its row type erased.
pub(crate) trait Waitable: Readiness {
    fn name(&self) -> &str;
    fn tap(&self) -> Tap;
    /// Whether the other side can go on for a while yet if a waiter lingers, and seems to be doing so.
    fn is_streaming(&self, want: Want) -> bool;
    fn side(&self, want: Want) -> &Side;
    fn observer(&self) -> Option<&dyn Observer>;
}

/// A queue's monitor, as its waiters see it.
pub(crate) trait Observer: Send + Sync {
    /// The waker to keep for a task that waits.
    fn waker_for(&self, want: Want, waker: &Waker) -> Waker;
    /// Follows a waiter that leaves others asleep. They did not count as hung while they might be served.
    fn look_for_hang(&self, want: Want);
}

/// Follows a call that did not get what it wanted, and will not wait. Whoever had the turn on the
/// other side may have been forgotten, so one more is woken there.
#[inline]
pub(crate) fn gave_up(queue: &(impl Waitable + ?Sized), want: Want) {
    if let Some(opposite) = want.opposite() {
        queue.side(opposite).crowd.call(queue);
    }
}
