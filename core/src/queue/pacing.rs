//! When a thread that may block had better pause before it even tries.
//!
//! One that takes each bit of room, or each row, as it comes is always at the other side's end, which slows both. And a
//! try that is bound to fail is wasted. All of this is guesswork: the call goes on afterwards as if it had just begun.

use super::send::Load;
use super::shared::Queue;
use crate::list::Company;
use crate::list::pop::Glimpse;
use crate::waiting::waitable::Waitable;
use crate::waiting::want::{Readiness, Want};

/// A receiver that is fewer lone rows than this behind the sender shares its cache lines.
pub(crate) const FEW_ROWS: u64 = 16;

impl<T> Queue<T> {
    /// Follows a glance that found no room for so many rows, and readies the next. A fair queue's sender that has
    /// `company` does not pause, as it would lose its place.
    #[inline(always)]
    pub(crate) fn pace_sender(&self, rows: usize, company: Company) {
        if self.observers.have_real_time() && !(self.options.fair && company.is_possible()) {
            self.pause_if_nearly_full(self.load(rows, || 0));
        }
        self.list.look_for_room(&self.limit);
    }

    #[inline(always)]
    fn pause_if_nearly_full(&self, load: Load) {
        // It is zero where bytes are measured.
        let limit = self.limit.surely_held();
        if limit == 0 || limit == u64::MAX {
            return;
        }
        let Some(waiting) = self.list.seems_waiting() else {
            return;
        };
        let wanted = waiting.saturating_add(load.weight);
        // A queue that is filling for the first time may have no receiver at work.
        let has_little_room = load.weight < limit / 64
            && waiting >= limit - limit / 4
            && wanted <= self.list.high_water();
        if wanted > limit && waiting != 0 {
            self.pause(load.want(None));
        } else if has_little_room {
            self.linger(load.want(None));
        }
    }

    /// For a thread that has just found no buffer, or that wants many. Returns whether it paused.
    #[inline(always)]
    pub(crate) fn pause_if_nearly_empty(&self) -> bool {
        if !self.observers.have_real_time() || self.outside.get().is_some() {
            return false;
        }
        match self.list.glimpse(FEW_ROWS) {
            Some(Glimpse::Empty) => self.pause(Want::Buffer),
            Some(Glimpse::FewRows) if self.limit.surely_held() > 4 * FEW_ROWS => {
                self.linger(Want::Buffer)
            }
            _ => return false,
        }
        true
    }

    /// It is inlined, since each return that follows a switch of threads is mispredicted.
    #[inline(always)]
    fn pause(&self, want: Want) {
        let backoff = &self.waitlist_or_new(want.side()).backoff;
        backoff.pause(|| self.is_ready(want), || self.lead(want));
    }

    /// For a call that could go ahead now, and so keeps its core.
    #[inline(always)]
    fn linger(&self, want: Want) {
        (self.waitlist_or_new(want.side()).backoff)
            .linger(|| self.list.seems_waiting(), || self.lead(want));
    }
}
