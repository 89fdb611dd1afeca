//! Rows that wait outside the list: those in writers' [trays](super::tray), and those that a receiver has returned.
//!
//! The receivers keep the trays in order of their deadlines, and one word has the earliest. Each receive looks at
//! that word, and each sleep ends by it. Whoever makes it earlier wakes all the receivers, to set their alarms.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::outside_lists::{GRACE, Listed, Outside};
use super::shared::Queue;
use super::tray::{Lender, Terms, Tray, Visit};
use crate::buffer::Buffer;
use crate::list::Mark;
use crate::list::limit::Limit;
use crate::list::pop::Miss;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::clock::{HAS_CLOCK, Moment};
use crate::sync::{Arc, lock, try_lock};
use crate::waiting::waitable::Waitable;
use crate::waiting::want::Side;

impl<T> Queue<T> {
    /// Shows the receivers the first rows of a tray. This never waits.
    #[inline]
    pub(crate) fn open_tray(&self, lender: &mut Lender<T>, due: Moment, is_fenced: bool) {
        let terms = Terms {
            due,
            after: self.list.total(),
            is_fenced: is_fenced || !HAS_CLOCK,
        };
        if let Some(tray) = lender.open(terms) {
            self.list_tray(tray, due);
        }
    }

    #[cold]
    fn list_tray(&self, tray: Arc<Tray<T>>, due: Moment) {
        let outside = self.outside();
        match try_lock(&outside.trays) {
            Some(mut trays) => trays.add(tray, due),
            None => {
                let mut tray = Some(tray);
                let _ = outside.unsorted.push(
                    1,
                    &Limit::NONE,
                    |_| Some(0),
                    false,
                    |reserved| {
                        let linked = reserved
                            .link_row(tray.take().expect("a failed link gives it back"), false);
                        linked.map_err(|unlinked| tray = Some(unlinked)).ok()
                    },
                );
            }
        }
        self.announce(due);
    }

    fn announce(&self, due: Moment) {
        // Ordering: pairs with the swap in `visit_trays`. If that overwrites this deadline, its thread then
        // finds the tray.
        if self.outside().earliest.fetch_min(due.0, Release) > due.0 {
            self.wake_to_set_alarms();
        }
    }

    fn wake_to_set_alarms(&self) {
        self.list.mark_last(Mark::Keep);
        (self.waitlist(Side::Receivers)).inspect(|waitlist| waitlist.wake_all(self));
    }

    /// Gives a buffer that a receiver has taken, and not used, to the next receive.
    pub(crate) fn give_back(&self, mut buffer: Buffer<T>, lingering_since: Moment) {
        if !buffer.is_empty() {
            // Ordering: the link publishes it.
            self.outside()
                .lingering_since
                .store(lingering_since.0, Relaxed);
            let _ = (self.outside().returned).push(
                buffer.len() as u64,
                &Limit::NONE,
                |_| Some(0),
                false,
                |reserved| reserved.link_bulk(false, |bulk| std::mem::swap(bulk, &mut buffer)),
            );
            self.list.mark_last(Mark::Keep);
            self.wake(Side::Receivers);
        }
    }

    #[inline]
    pub(super) fn has_returned_rows(&self) -> bool {
        self.outside
            .get()
            .is_some_and(|outside| outside.returned.can_pop())
    }

    /// When the next buffer began to wait in a block, if it is one that was returned.
    #[inline]
    pub(crate) fn lingering_since(&self) -> Moment {
        match self.has_returned_rows() {
            // Ordering: see `give_back`.
            true => Moment(self.outside().lingering_since.load(Relaxed)),
            false => Moment::NEVER,
        }
    }

    #[inline]
    pub(super) fn has_overdue_rows(&self) -> bool {
        self.outside
            .get()
            .is_some_and(|outside| self.visit_trays(outside, Some(0)).is_some())
    }

    /// Gives no result if the list comes first.
    #[inline]
    pub(super) fn take_from_outside(
        &self,
        at_most: Option<u64>,
    ) -> Option<Result<Buffer<T>, Miss>> {
        let outside = self.outside.get()?;
        if outside.returned.can_pop() {
            let fits = at_most.map(|most| move |rows: u64| rows <= most);
            let take = |bulk: &mut Buffer<T>, _| std::mem::take(bulk);
            match (outside.returned).pop(fits, |popped| {
                popped
                    .into_row()
                    .map_or_else(|bulk| bulk.take(take), |()| Buffer::default())
            }) {
                Err(Miss::Empty) => {}
                taken => return Some(taken),
            }
        }
        self.visit_trays(outside, at_most)
    }

    /// Takes the rows of the first tray that has some due, and sets the next deadline. This never waits: while
    /// another thread is at the trays, the deadline stays past, so no receiver sleeps.
    #[inline]
    fn visit_trays(
        &self,
        outside: &Outside<T>,
        at_most: Option<u64>,
    ) -> Option<Result<Buffer<T>, Miss>> {
        let time = outside.time_if_due(&self.observers)?;
        // The writers get back what they hold of a closed queue.
        let mut trays = try_lock(&outside.trays).filter(|_| self.ending().is_none())?;
        trays.sort_in(&outside.unsorted);
        let taken = self.first_due_rows(&mut trays.by_deadline, time, at_most);
        let earliest = (trays.by_deadline.peek()).map_or(Moment::NEVER, |first| first.look_at.0);
        // Ordering: see `announce`.
        let is_earlier = outside.earliest.swap(earliest.0, Acquire) > earliest.0;
        let has_more = trays.sort_in(&outside.unsorted);
        drop(trays);
        // It may have found a tray whose writer has yet to announce it, and will then find nothing to change.
        if is_earlier {
            self.wake_to_set_alarms();
        }
        if has_more {
            self.announce(time);
        }
        taken
    }

    fn first_due_rows(
        &self,
        trays: &mut BinaryHeap<Listed<T>>,
        time: Moment,
        at_most: Option<u64>,
    ) -> Option<Result<Buffer<T>, Miss>> {
        let now = || self.observers.now();
        // Bounded, since a writer can keep its tray from standing still.
        for _ in 0..2 * trays.len() {
            let mut first = trays.peek_mut().filter(|first| first.look_at.0 <= time)?;
            let has_reached = |total: u64| self.list.totals().weight_ahead(total) == 0;
            let fits = |rows: u64| at_most.is_none_or(|most| rows <= most);
            let is_past_grace = (first.first_claim).is_some_and(|claim| now() >= claim + GRACE);
            let (is_done, taken) = match first.tray.visit(time, has_reached, fits) {
                Visit::Behind => return None,
                Visit::Left => return Some(Err(Miss::TooHeavy)),
                Visit::NotDueUntil(due) => {
                    first.look_at = Reverse(due);
                    continue;
                }
                Visit::Delisted => (true, None),
                Visit::Claimed(rows) => (first.tray.is_fenced(), Some(Ok(Buffer::many(rows)))),
                Visit::Spent => (is_past_grace, None),
            };
            if is_done {
                std::collections::binary_heap::PeekMut::pop(first);
            } else {
                first.first_claim.get_or_insert_with(now);
                first.look_at = Reverse(time.after(GRACE));
            }
            if taken.is_some() {
                return taken;
            }
        }
        None
    }

    /// Whether any tray has rows that nobody has taken.
    #[inline]
    pub(super) fn trays_hold_rows(&self) -> bool {
        self.outside.get().is_some_and(|outside| {
            let mut trays = lock(&outside.trays);
            trays.sort_in(&outside.unsorted);
            (trays.by_deadline.iter()).any(|listed| listed.tray.holds_rows())
        })
    }
}
