//! What a queue tells those who wait on it.

use crossbeam_utils::CachePadded;

use super::shared::Queue;
use crate::list::Mark;
use crate::list::pop::Glimpse;
use crate::waiting::backoff::Lead;
use crate::waiting::observer::Observers;
use crate::waiting::waitable::{Alarm, Waitable};
use crate::waiting::waitlist::Waitlist;
use crate::waiting::want::{Readiness, Side, Want};

impl<T> Queue<T> {
    /// Follows a call that may have found a mark.
    #[inline(always)]
    pub(super) fn wake_if(&self, was_marked: bool, side: Side) {
        (self.observers).steer(|steering| steering.changed(self.level()));
        if was_marked {
            self.answer_mark(side);
        }
    }

    #[cold]
    #[inline(never)]
    fn answer_mark(&self, side: Side) {
        if let Some(waitlist) = self.waitlist(side) {
            waitlist.answer_mark(self);
        }
    }

    /// Follows a change that no push or pop has made, and a meeting with the sleepers at [their mark](Mark::Keep).
    #[inline(never)]
    pub(super) fn wake(&self, side: Side) {
        self.wake_if(false, side);
        if let Some(waitlist) = self.waitlist(side) {
            waitlist.notify(self);
        }
    }

    /// Or has ended.
    #[inline(never)]
    fn has_a_buffer(&self) -> bool {
        self.list.can_pop() || self.has_returned_rows()
    }

    #[inline(never)]
    fn is_ready_with_care(&self, want: &Want, promised: u64) -> bool {
        let (weight, behind) = match *want {
            Want::Buffer | Want::End => return self.ending().is_some(),
            Want::Room { rows: 0, .. } => return true,
            Want::Room { weight, behind, .. } => (weight, behind),
        };
        let totals = self.list.totals();
        let fits = match behind {
            Some(before) => self.is_in(totals, before, weight),
            None => (self.weight_ahead(totals, totals.total))
                .map(|waiting| self.limit.admits(waiting.saturating_add(promised), weight)),
        };
        fits != Some(false) || totals.ending.is_some()
    }
}

impl<T> Readiness for Queue<T> {
    #[inline]
    fn mark(&self, side: Side, mark: Mark) {
        match side {
            Side::Receivers => self.list.mark_last(mark),
            Side::Senders => self.list.mark_head(mark),
            // No pop serves them.
            Side::Closing => self.list.mark_head(Mark::Keep),
        }
    }

    #[inline(never)]
    fn glance_for_room(&self) -> Option<u64> {
        (self.list.waiting_at_a_glance()).filter(|_| self.withdrawn().is_none())
    }

    #[inline(always)]
    fn is_ready_after(&self, want: &Want, promised: u64, glance: Option<u64>) -> bool {
        match (*want, glance) {
            (
                Want::Room {
                    rows: 1..,
                    weight,
                    behind: None,
                },
                Some(waiting),
            ) => self.limit.admits(waiting.saturating_add(promised), weight),
            // Nothing counts the buffers, so one is all that is known to be there.
            (Want::Buffer, _) if promised == 0 => self.has_a_buffer(),
            _ => self.is_ready_with_care(want, promised),
        }
    }

    #[inline(always)]
    fn has_two_limits(&self) -> bool {
        self.limit.has_two_sides()
    }
}

impl<T> Waitable for Queue<T> {
    #[inline(always)]
    fn observers(&self) -> &Observers {
        &self.observers
    }

    #[inline(always)]
    fn waitlist(&self, side: Side) -> Option<&Waitlist> {
        Some(&self.waitlists.get()?[side as usize])
    }

    #[inline(always)]
    fn waitlist_or_new(&self, side: Side) -> &Waitlist {
        const SIDES: [Side; 3] = [Side::Senders, Side::Receivers, Side::Closing];
        let new = || SIDES.map(|side| CachePadded::new(Waitlist::new(side)));
        &self.waitlists.get_or_init(new)[side as usize]
    }

    #[inline]
    fn alarm(&self) -> Option<Alarm> {
        self.outside.get()?.alarm(&self.observers)
    }

    fn ring(&self, alarm: Alarm) {
        self.outside().ring(alarm);
    }

    #[inline]
    fn can_go_ahead(&self, want: Want) -> bool {
        self.is_ready(want) || (want == Want::Buffer && self.has_overdue_rows())
    }

    fn lead(&self, want: Want) -> Lead {
        let waiting = self.limit.rows_of(self.list.totals().waiting);
        let limit = self.limit.rows().unwrap_or(u64::MAX);
        let (ahead, has_several) = match want {
            Want::Buffer => (
                waiting,
                self.list
                    .glimpse(2)
                    .is_none_or(|first| first == Glimpse::Many),
            ),
            Want::Room { rows, .. } => {
                let room = limit.saturating_sub(waiting);
                (room, room > rows)
            }
            Want::End => (0, false),
        };
        match has_several {
            false => Lead::None,
            true if ahead <= limit / 2 => Lead::Some,
            true => Lead::Plenty,
        }
    }
}
