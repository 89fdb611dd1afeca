//! Adding an item: it is admitted, put in a free node, and linked.
//!
//! What is waiting is the last node's total less the head's. To read the head's takes cache lines from the
//! receivers, so older totals are tried first. Each can only make the list seem fuller, except where
//! bytes are counted: their half of a total soon wraps, so there the head is always read.

use super::arena::{End, View};
use super::claim::{Claimed, try_claim};
use super::limit::Limit;
use super::node::Holds;
use super::{Company, Last, List, Totals, give_way};
use crate::sync::MODEL;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::prefetch;

/// The most room that is known ahead, so that a difference of totals has a sign.
const MOST_ROOM: u64 = 1 << 62;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// Unless a `SeqCst` fence came before the push, it may have missed a pop that was not synchronised with it.
    Full,
    Closed,
}

/// A push that took effect.
#[derive(Clone, Copy)]
pub(crate) struct Linked {
    /// Whether it replaced a marked link, and so must wake the receivers.
    pub(crate) was_marked: bool,
    /// The running total before the item.
    pub(crate) before: u64,
}

/// A push that has been admitted and has a node. It fails if another takes effect first.
#[must_use]
pub(crate) struct Reserved<'a, T, B> {
    list: &'a List<T, B>,
    last: Last<'a, T>,
    /// If this is from a later life of the last node, its link has changed, and the push will fail.
    total: u64,
    weight: u64,
    claimed: Claimed<'a, T, B>,
}

impl<T, B: Default> List<T, B> {
    /// Reserves a push in the usual case, in which the tail is up to date and the senders know of room.
    #[inline(always)]
    pub(crate) fn reserve_at_a_glance(
        &self,
        weight: u64,
        company: Company,
    ) -> Option<Reserved<'_, T, B>> {
        let (ring, last, total) = self.last_with_room_for(weight)?;
        let company = match company.is_possible() {
            true => ring.tenure().company()?,
            false => company,
        };
        Some(Reserved {
            list: self,
            claimed: try_claim(ring, last.place.position() + 1, (last.link, company))?,
            last,
            total,
            weight,
        })
    }

    #[inline(always)]
    fn last_with_room_for(&self, weight: u64) -> Option<(super::Ring<'_, T, B>, Last<'_, T>, u64)> {
        let (ring, last) = self.last_at_a_glance()?;
        let total = last.node.total();
        // Ordering: pairs with `look_for_room`. Otherwise it is stored after a link, and a push that relies on it,
        // and succeeds, has seen that link.
        let room = self.back.room_until.load(Acquire).wrapping_sub(total);
        (room.cast_signed() >= i64::try_from(weight).ok()?).then_some((ring, last, total))
    }

    #[inline(always)]
    pub(crate) fn knows_of_room_for(&self, weight: u64) -> bool {
        self.last_with_room_for(weight).is_some()
    }

    /// Lets a glance find the room that receivers have made, as far as it sets no record.
    #[inline(always)]
    pub(crate) fn look_for_room(&self, limit: &Limit) {
        // Until the long rings are freed, each push must try that.
        if !limit.counts_bytes() && self.nodes.long_in_use().is_none() {
            let most = self.most_unchecked(limit);
            // Ordering: as in `admit`, and handed on to `reserve_at_a_glance`.
            let until = self.front.taken.load(Acquire).wrapping_add(most);
            self.back.room_until.store(until, Release);
        }
    }

    /// The most weight that is within the limit and sets no record.
    #[inline(always)]
    fn most_unchecked(&self, limit: &Limit) -> u64 {
        limit.surely_held().min(self.high_water()).min(MOST_ROOM)
    }

    /// Appends an item by `link`, which is called until it succeeds. A `weight` that the `limit` does not
    /// let in at once is put to `admits`, which gives the rows that count as waiting if it may join them.
    /// A thread that `is_only_sender` keeps any ring that it adds to itself.
    #[inline]
    pub(crate) fn push(
        &self,
        weight: u64,
        limit: &Limit,
        admits: impl Fn(Totals) -> Option<u64>,
        is_only_sender: bool,
        mut link: impl FnMut(Reserved<'_, T, B>) -> Option<Linked>,
    ) -> Result<Linked, Refusal> {
        let view = self.nodes.view(End::Back);
        if !MODEL {
            self.fetch_if_short(self.tail());
        }
        let (linked, ring, totals, depth) = loop {
            let (last, totals, depth) = self.admit(&view, weight, limit, &admits)?;
            let Some(claimed) = self.claim(&view, &last, is_only_sender) else {
                continue;
            };
            let ring = claimed.place.ring();
            let reserved = Reserved {
                list: self,
                claimed,
                last,
                total: totals.total,
                weight,
            };
            match link(reserved) {
                Some(linked) => break (linked, ring, totals, depth),
                None => give_way(),
            }
        };
        drop(view);
        if depth > self.high_water() {
            // Ordering: as in `high_water`.
            self.back.high_water.fetch_max(depth, Relaxed);
        }
        // Until the long rings are freed, each push comes this way and tries again.
        let is_tidy = !self.tidy_after_push(ring);
        if !limit.counts_bytes() {
            let waiting = totals.waiting.saturating_add(weight);
            let left = match is_tidy {
                true => self.room_left(limit, waiting, totals.taken()),
                false => 0,
            };
            let until = totals.total.wrapping_add(weight).wrapping_add(left);
            // Ordering: see `reserve_at_a_glance`.
            self.back.room_until.store(until, Relaxed);
        }
        Ok(linked)
    }

    /// The weight that may join what is `waiting` with no look at the head, which had reached the total `taken`.
    ///
    /// That is what sets no record, so the high-water mark is exact. But a sender that is slowly gaining on a
    /// receiver would look at each push, and both would run at a quarter of their speed. So if the head has moved
    /// during this very push, a sixteenth more may go unrecorded, short of the limit's last quarter.
    #[inline]
    fn room_left(&self, limit: &Limit, waiting: u64, taken: u64) -> u64 {
        let most = limit.surely_held().min(MOST_ROOM);
        let left = self.most_unchecked(limit).saturating_sub(waiting);
        let leeway = (waiting / 16).min((most - most / 4).saturating_sub(waiting));
        // Ordering: either answer is within the limit.
        match left < leeway && self.front.taken.load(Relaxed) != taken {
            true => leeway,
            false => left,
        }
    }

    /// Finds where a push may join. Also gives the list, or an earlier head's view of it, and a depth that
    /// is exact if it is a record.
    #[inline(always)]
    fn admit<'v>(
        &self,
        view: &'v View<'_, T, B>,
        weight: u64,
        limit: &Limit,
        admits: &impl Fn(Totals) -> Option<u64>,
    ) -> Result<(Last<'v, T>, Totals, u64), Refusal> {
        loop {
            let last = self.last(view);
            if last.link.ending().is_some() {
                return Err(Refusal::Closed);
            }
            let total = last.node.total();
            // Ordering: pairs with the store in `announce_taken`. A sender that is admitted on this must not see an
            // older head afterwards.
            let at_most = total.wrapping_sub(self.front.taken.load(Acquire));
            let surely_held = self.most_unchecked(limit);
            if let Some(depth) = at_most
                .checked_add(weight)
                .filter(|&depth| depth <= surely_held)
            {
                let totals = Totals {
                    total,
                    waiting: at_most,
                    ending: None,
                };
                return Ok((last, totals, depth));
            }
            let Some(totals) = self.totals_at(|head| view.node(head), &last, total) else {
                continue;
            };
            let rows = admits(totals).ok_or(Refusal::Full)?;
            return Ok((last, totals, rows.saturating_add(limit.rows_of(weight))));
        }
    }
}

impl<T, B> Reserved<'_, T, B> {
    /// Links a lone row, or hands it back. `tallied` counts the push for [`List::close`].
    #[inline(always)]
    pub(crate) fn link_row(self, row: T, tallied: bool) -> Result<Linked, T> {
        let Claimed { ring, position, .. } = self.claimed;
        let node = ring.node(position);
        node.fetch_later_row();
        // SAFETY: this thread has claimed the node.
        unsafe { node.put_row(row) };
        self.link(Holds::Row, tallied).ok_or_else(|| {
            // SAFETY: the node was not linked, so this thread still owns the row.
            let row = unsafe { node.take_row() };
            self.release();
            row
        })
    }

    /// Links a bulk. `swap` exchanges the caller's with the node's, and is called a second time if the push fails.
    #[inline(always)]
    pub(crate) fn link_bulk(self, tallied: bool, mut swap: impl FnMut(&mut B)) -> Option<Linked> {
        let Claimed { ring, position, .. } = self.claimed;
        let (node, bulk) = (ring.node(position), ring.bulk(position));
        // A receiver asks for nothing ahead, since in a short list that would take these very lines.
        prefetch::to_write(ring.node(position + 4));
        prefetch::to_write(ring.bulk(position + 2));
        // SAFETY: this thread has claimed the node.
        unsafe { bulk.with(&mut swap) };
        self.link(Holds::Bulk, tallied).or_else(|| {
            // SAFETY: the node was not linked, so it is still this thread's.
            unsafe { bulk.with(swap) };
            node.vacate();
            self.release();
            None
        })
    }

    /// Makes the claimed node the last one, unless the last link has changed.
    #[inline(always)]
    fn link(&self, holds: Holds, tallied: bool) -> Option<Linked> {
        let (
            Claimed {
                place,
                ring,
                position,
            },
            last,
        ) = (&self.claimed, &self.last);
        let tally = last.node.tally().wrapping_add(tallied.into());
        ring.node(*position)
            .fill(holds, self.total.wrapping_add(self.weight), tally);
        // Ordering: Release publishes the node to `Node::link`. Acquire pairs with `mark_last`,
        // which may have left the word as it was, and hands that on to the next link.
        (last.node.link)
            .compare_exchange(last.link.0, place.0, AcqRel, Relaxed)
            .ok()?;
        // Ordering: pairs with `tail`, which reaches the node without reading its link.
        self.list.back.tail.store(place.0, Release);
        Some(Linked {
            was_marked: last.link.is_marked(),
            before: self.total,
        })
    }

    #[inline(always)]
    fn release(&self) {
        let Claimed {
            place,
            ring,
            position,
        } = self.claimed;
        // A life that the list never saw is not used up.
        ring.node(position).unlist(place.last_life());
    }
}
