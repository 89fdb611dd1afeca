//! Deciding whether a push may join the list.
//!
//! What is waiting is the last node's total less the head's. To read the head's takes cache lines from the
//! receivers, so older totals are tried first. Each can only make the list seem fuller, except where
//! bytes are counted: their half of a total soon wraps, so there the head is always read.

use super::arena::Ring;
use super::node::Node;
use super::word::Word;
use super::{Last, List, Refusal};
use crate::limit::Limit;
use crate::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use crate::sync::atomic::fence;

/// Where a push may join.
pub(super) struct Admitted<'a, P> {
    pub(super) last: Last<'a, P>,
    /// If this is from a later life of the last node, its link has changed, and the push will fail.
    pub(super) total: u64,
    /// The rows that will then be waiting, if that is above the high-water mark. Otherwise zero.
    pub(super) record: u64,
}

impl<P> List<P> {
    /// A quicker [`admit`](Self::admit) for the usual case, in which the tail is up to date and the senders
    /// already know of room. `ring` is the tail's.
    #[inline(always)]
    pub(super) fn admit_at_a_glance<'a>(
        &self,
        ring: &Ring<'a, Node<P>>,
        tail: Word,
        weight: u64,
        limit: &Limit,
    ) -> Option<Admitted<'a, P>> {
        let node = ring.at(tail.position());
        let link = node.link();
        if !link.is_like(tail.open()) {
            return None;
        }
        let (last, total) = (
            Last {
                place: tail,
                node,
                link,
            },
            node.total(),
        );
        let depth = total.wrapping_sub(self.known_taken()).checked_add(weight)?;
        (depth <= self.high_water() && limit.surely_holds(depth)).then_some(Admitted {
            last,
            total,
            record: 0,
        })
    }

    #[inline(always)]
    pub(super) fn admit(&self, weight: u64, limit: &Limit) -> Result<Admitted<'_, P>, Refusal> {
        let record = |waiting: u64| {
            let depth = limit.rows_of(waiting).saturating_add(limit.rows_of(weight));
            if depth > self.high_water() { depth } else { 0 }
        };
        // A refusal and a record must both rest on the true depth.
        let is_enough = |at_most: u64| {
            !limit.counts_bytes() && record(at_most) == 0 && limit.admits(at_most, weight)
        };
        loop {
            let last = self.last();
            if last.link.ending().is_some() {
                return Err(Refusal::Closed);
            }
            let total = last.node.total();
            let mut waiting = total.wrapping_sub(self.known_taken());
            if !is_enough(waiting) {
                // Ordering: pairs with the store in `pop`, for the reason in `known_taken`.
                waiting = total.wrapping_sub(self.front.taken.load(Acquire));
                if !is_enough(waiting) {
                    // Ordering: pairs with the fence in `advance`. Without the two, a thread that pushed
                    // could find the list full while one that popped finds it empty.
                    fence(SeqCst);
                    match self.waiting_before(&last, total) {
                        Some(exact) if limit.admits(exact, weight) => waiting = exact,
                        Some(_) => return Err(Refusal::Full),
                        None => continue,
                    }
                }
                // Ordering: pairs with `known_taken`.
                self.back.taken.store(total.wrapping_sub(waiting), Release);
            }
            return Ok(Admitted {
                last,
                total,
                record: record(waiting),
            });
        }
    }

    #[inline(always)]
    fn known_taken(&self) -> u64 {
        // Ordering: pairs with the store in `admit`. A sender that is admitted on another's reading
        // of the head must not see an older head afterwards.
        self.back.taken.load(Acquire)
    }
}
