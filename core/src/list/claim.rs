//! Finding a free node, and leaving the long rings once a burst is over.
//!
//! There is no free list. Nodes leave the list in the order in which they joined it, so the one
//! after the tail's is nearly always free, and the list runs through memory in order. A node that a
//! frozen thread holds is stepped over.
//!
//! The list goes round one kept ring until that is full, and then moves to the next. The long rings are
//! one circle together, so they have no more than about four nodes for each item of the longest list.

use super::arena::{Calm, View};
use super::ring::Ring;
use super::tenure::Tenure;
use super::word::{Word, offset_bits};
use super::{Company, Last, List};
use crate::sync::TINY;
use crate::sync::atomic::Ordering::Relaxed;

/// So many nodes in a row that are in use show a ring to be full, and not just threads to be frozen.
const MOST_TRIES: u64 = 64;

/// In a long ring, a sender looks at the list's length once in so many pushes.
const PUSHES_BETWEEN_LOOKS: u64 = if TINY { 1 } else { 64 };

/// The fewest pushes for which the list must have been short before it leaves the long rings.
const LEAST_CALM: u64 = if TINY { 1 } else { 256 };

/// A node that is not in the list, and has one owner.
pub(super) struct Claimed<'a, T, B> {
    pub(super) place: Word,
    pub(super) ring: Ring<'a, T, B>,
    /// That of `place` but for the life. It is known before the node's link is, so stores to the node need not wait.
    pub(super) position: u64,
}

#[inline(always)]
pub(super) fn try_claim<T, B>(
    ring: Ring<'_, T, B>,
    position: u64,
    (last, company): (Word, Company),
) -> Option<Claimed<'_, T, B>> {
    let place = ring
        .node(position)
        .try_claim(ring.number(), last, company)?;
    Some(Claimed {
        place,
        ring,
        position,
    })
}

// Ordering: Relaxed throughout. These words only say where to look first, and when to try to free.
impl<T, B: Default> List<T, B> {
    /// Claims a node to follow the `last`, and adds a ring if need be. Gives none if that is no longer the last.
    #[inline]
    pub(super) fn claim<'v>(
        &self,
        view: &'v View<'_, T, B>,
        last: &Last<'_, T>,
        is_only_sender: bool,
    ) -> Option<Claimed<'v, T, B>> {
        let (mut number, mut start) = match last.place.ring() < self.nodes.first_long {
            true => (last.place.ring(), last.place.position() + 1),
            false => self.step_in_long_rings(view, last.place),
        };
        loop {
            let tenure = || self.tenure_of_new_ring(number, is_only_sender);
            let ring = view.table(number).ring_or_new(number, tenure);
            if number >= self.nodes.first_long {
                (self
                    .nodes
                    .long()
                    .filter(|long| long.are_in_use.load(Relaxed) == 0))
                .inspect(|long| long.are_in_use.store(1, Relaxed));
            }
            let mut tries = start..start + (ring.len() / 2).min(MOST_TRIES);
            let Some(company) = ring.tenure().enter() else {
                self.nodes.is_contested.store(1, Relaxed);
                (number, start) = (number + 1, 0);
                continue;
            };
            if let Some(claimed) =
                tries.find_map(|position| try_claim(ring, position, (last.link, company)))
            {
                return Some(claimed);
            }
            // To a sender that others have passed, any ring seems full.
            if !last.node.link().is_like(last.link) {
                return None;
            }
            (number, start) = (number + 1, 0);
        }
    }

    /// The last kept ring is common, or other threads would have only the long ones.
    fn tenure_of_new_ring(&self, number: usize, is_only_sender: bool) -> Tenure {
        let is_contested = self.nodes.is_contested.load(Relaxed) != 0;
        match is_only_sender && !is_contested && number + 1 < self.nodes.first_long {
            true => Tenure::private(),
            false => Tenure::common(),
        }
    }

    /// The ring and the position that follow `last`.
    #[inline(never)]
    fn step_in_long_rings(&self, view: &View<'_, T, B>, last: Word) -> (usize, u64) {
        let (number, next) = (last.ring(), last.offset() + 1);
        if next.is_multiple_of(PUSHES_BETWEEN_LOOKS)
            && let Some(long) = self.nodes.long()
            && self.has_calmed(&long.calm, last)
        {
            return (0, 0);
        }
        match next >> offset_bits(number) {
            0 => (number, next),
            _ if view.table(number).ring(number + 1).is_some() => (number + 1, 0),
            _ => (self.nodes.first_long, 0),
        }
    }

    /// Whether the list has fitted a kept ring for four times as many pushes as it has had items.
    fn has_calmed(&self, calm: &Calm, last: Word) -> bool {
        let head = self.head();
        let items = (last.offset().checked_sub(head.offset()))
            .filter(|&items| items < 1 << offset_bits(self.nodes.first_long - 1))
            .filter(|_| head.ring() == last.ring());
        let pushes = calm.pushes.load(Relaxed) + PUSHES_BETWEEN_LOOKS;
        let most_items = items.map(|items| items.max(calm.most_items.load(Relaxed)));
        let has_calmed = most_items.is_some_and(|most| pushes >= LEAST_CALM.max(4 * most));
        let (pushes, most_items) = match most_items {
            Some(most) if !has_calmed => (pushes, most),
            _ => (0, 0),
        };
        calm.pushes.store(pushes, Relaxed);
        calm.most_items.store(most_items, Relaxed);
        has_calmed
    }

    /// Follows a push into the ring of this `number`, and frees the long rings if the list has left them. Returns
    /// whether that is still to be done.
    #[inline]
    pub(super) fn tidy_after_push(&self, number: usize) -> bool {
        if self.nodes.current.load(Relaxed) != number as u64 {
            self.nodes.current.store(number as u64, Relaxed);
        }
        let Some(long) = self.nodes.long_in_use() else {
            return false;
        };
        let has_left = number < self.nodes.first_long && self.nodes.kept(self.head()).is_some();
        // SAFETY: only a pinned call writes a long place anywhere, so what the walk has passed stays kept.
        let is_freed = has_left && unsafe { long.try_free(|| self.is_within_kept_rings()) };
        if is_freed {
            long.are_in_use.store(0, Relaxed);
        }
        !is_freed
    }

    /// Whether the tail and each node of the list are in kept rings.
    #[cold]
    fn is_within_kept_rings(&self) -> bool {
        let head = self.head();
        let mut place = head;
        while let Some(ring) = self.nodes.kept(place) {
            match ring.node(place.position()).link_at(place) {
                // While the head stands still, no link is from a later life, which would skip some nodes.
                _ if !self.head().is_like(head) => break,
                Some(link) if link.has_node() => place = link,
                Some(_) => return self.nodes.kept(self.tail()).is_some(),
                None => break,
            }
        }
        false
    }
}
