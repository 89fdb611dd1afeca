//! A queue as its waiters see it.

use std::time::Duration;

use super::backoff::Lead;
use super::observer::Observers;
use super::waitlist::Waitlist;
use super::want::{Readiness, Side, Want};
use crate::sync::clock::Moment;

/// A queue with its row type erased.
pub(crate) trait Waitable: Readiness {
    fn observers(&self) -> &Observers;
    /// `None` until somebody has waited.
    fn waitlist(&self, side: Side) -> Option<&Waitlist>;
    fn waitlist_or_new(&self, side: Side) -> &Waitlist;
    /// When a receiver must look again though nobody wakes it, since a writer's rows then fall due.
    fn alarm(&self) -> Option<Alarm>;
    /// Tells the queue that an alarm's time is up, whatever its own clock says.
    fn ring(&self, alarm: Alarm);
    /// Like `is_ready`, but with the rows that have fallen due. It may wake others.
    fn can_go_ahead(&self, want: Want) -> bool;
    fn lead(&self, want: Want) -> Lead;

    /// Follows a call that did not get what it wanted, and will not wait. Whoever had the turn on the
    /// other side may have been forgotten, so one more is woken there.
    #[inline(always)]
    fn gave_up(&self, side: Side) {
        if cfg!(feature = "explore") {
            self.observers().steer(|steering| steering.missed());
        }
        if let Some(crowd) = self.crowd_opposite(side) {
            crowd.notify(self);
        }
    }

    /// The waitlist of the other side, if its tasks take turns.
    #[inline(always)]
    fn crowd_opposite(&self, side: Side) -> Option<&Waitlist> {
        (self.waitlist(side.opposite()?)).filter(|waitlist| waitlist.is_crowded())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Alarm {
    pub(crate) due: Moment,
    pub(crate) left: Duration,
}
