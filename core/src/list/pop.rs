//! Removing an item: the head moves to its node, which makes the mover its owner.

use super::arena::Ring;
use super::node::Node;
use super::word::Word;
use super::{List, Marked, Miss, give_way};
use crate::prefetch;
use crate::sync::MODEL;
use crate::sync::atomic::Ordering::{AcqRel, Relaxed, Release, SeqCst};
use crate::sync::atomic::fence;

/// So many items in a row show that a sender is in full flow.
const SEVERAL: u64 = 4;

impl<P> List<P> {
    /// Removes the first item, if its weight `fits`. Where it replaces a marked head, it calls `wake`
    /// while the item is still in its node, since to hold it across a call would keep it out of registers.
    #[inline(always)]
    pub(crate) fn pop(
        &self,
        fits: Option<&dyn Fn(u64) -> bool>,
        wake: impl FnOnce(),
    ) -> Result<P, Miss> {
        let (node, marked) = self.advance(fits)?;
        // Ordering: hands this thread's move of the head to `admit`.
        self.front.taken.store(node.total(), Release);
        if marked {
            wake();
        }
        // SAFETY: only this thread moved the head to `node`, so it alone owns the item, which
        // `link_at` saw published.
        Ok(unsafe { node.take() })
    }

    /// Moves the head to the next node.
    #[inline(always)]
    fn advance(&self, fits: Option<&dyn Fn(u64) -> bool>) -> Result<(&Node<P>, Marked), Miss> {
        let mut fenced = false;
        loop {
            let head = self.head();
            let passed = self.node(head);
            let Some(next) = passed.link_at(head) else {
                continue;
            };
            if !next.has_node() {
                if let Some(ending) = next.ending() {
                    return Err(Miss::Ended(ending));
                }
                if fenced {
                    return Err(Miss::Empty);
                }
                // Ordering: pairs with the fence in `admit`.
                fence(SeqCst);
                fenced = true;
                continue;
            }
            let ring = self.ring(next);
            let node = ring.at(next.position());
            if fits.is_some_and(|fits| !fits(node.total().wrapping_sub(passed.total()))) {
                if self.head().is_like(head) {
                    return Err(Miss::Empty);
                }
                continue;
            }
            // Ordering: Release hands what this thread saw of the node to `head`. Acquire pairs
            // with `mark_head`, so a pop that finds the mark also finds the sleeper.
            let race = self
                .front
                .head
                .compare_exchange(head.0, next.0, AcqRel, Relaxed);
            if race.is_ok() {
                passed.unlist(head);
                fetch_what_follows(&ring, next);
                return Ok((node, head.is_marked()));
            }
            give_way();
        }
    }

    /// Whether a pop would find an item or the end, or would have a moment ago.
    pub(crate) fn can_pop(&self) -> bool {
        loop {
            let head = self.head();
            if let Some(link) = self.node(head).link_at(head) {
                return link.has_node() || link.ending().is_some();
            }
        }
    }

    /// Only a guess. It keeps off the senders' end of a longer list.
    pub(crate) fn seems_to_hold_several(&self) -> bool {
        let head = self.head();
        let ring = self.ring(head);
        (1..=SEVERAL).all(|ahead| ring.at(head.position() + ahead).lines().is_some())
    }
}

/// Asks for the memory of the item after the one at `place`, and for the node after that. Where the
/// list ends at `place`, that would take them from a sender who is about to write them.
#[inline(always)]
fn fetch_what_follows<P>(ring: &Ring<'_, Node<P>>, place: Word) {
    if !MODEL
        && ring.at(place.position()).link().has_node()
        && let Some(lines) = ring.at(place.position() + 1).lines()
    {
        prefetch::to_write(ring.at(place.position() + 2));
        lines.fetch_to_read();
    }
}
