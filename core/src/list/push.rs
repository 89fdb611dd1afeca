//! Adding an item: it is admitted, put in a free node, and linked.

use super::admit::Admitted;
use super::claim::Claimed;
use super::node::Item;
use super::{List, Marked, Refusal, give_way};
use crate::limit::Limit;
use crate::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

/// Whether the link was marked, and the running total before the item.
type Linked = (Marked, u64);

/// Frees a claimed node, should the push be refused or the making of its item panic.
struct Unlinked<'a, P>(Claimed<'a, P>);

impl<P> Drop for Unlinked<'_, P> {
    #[inline(always)]
    fn drop(&mut self) {
        // A life that the list never saw is not used up.
        self.0.node.unlist(self.0.place.last_life());
    }
}

impl<P: Item> List<P> {
    /// Appends `item` if `limit` lets its `weight` in.
    ///
    /// This and `pop` are always inlined, and the item is put together last, so that it is written once,
    /// straight to its place.
    #[inline(always)]
    pub(crate) fn push(
        &self,
        item: impl FnOnce() -> P,
        weight: u64,
        limit: &Limit,
    ) -> Result<Linked, (Refusal, P)> {
        // Admission comes first, so that a refusal writes nothing.
        let tail = self.tail();
        let ring = self.ring(tail);
        let (claimed, admitted) = match self.admit_at_a_glance(&ring, tail, weight, limit) {
            Some(admitted) => (self.claim(ring, tail), admitted),
            None => match self.admit_and_claim(weight, limit) {
                Ok(both) => both,
                Err(refusal) => return Err((refusal, item())),
            },
        };
        let unlinked = Unlinked(claimed);
        let item = item();
        // SAFETY: this thread has just claimed the node.
        unsafe { claimed.node.put(item) };
        let linked = match self.try_link(claimed, admitted, weight) {
            Some(linked) => linked,
            None => self
                .link_again(claimed, weight, limit)
                // SAFETY: the node was never linked, so this thread still owns the item.
                .map_err(|refusal| (refusal, unsafe { claimed.node.take() }))?,
        };
        std::mem::forget(unlinked);
        Ok(linked)
    }

    #[cold]
    #[inline(never)]
    fn admit_and_claim(
        &self,
        weight: u64,
        limit: &Limit,
    ) -> Result<(Claimed<'_, P>, Admitted<'_, P>), Refusal> {
        let admitted = self.admit(weight, limit)?;
        let tail = admitted.last.place;
        Ok((self.claim(self.ring(tail), tail), admitted))
    }

    /// Makes a claimed node the last one, unless the last link has changed.
    #[inline(always)]
    fn try_link(
        &self,
        claimed: Claimed<'_, P>,
        admitted: Admitted<'_, P>,
        weight: u64,
    ) -> Option<Linked> {
        let (
            Claimed { place, node },
            Admitted {
                last,
                total,
                record,
            },
        ) = (claimed, admitted);
        node.set_total(total.wrapping_add(weight));
        // Ordering: Release publishes the node to `Node::link`. Acquire pairs with `mark_last`,
        // so a push that finds the mark also finds the sleeper.
        last.node
            .link
            .compare_exchange(last.link.0, place.0, AcqRel, Relaxed)
            .ok()?;
        // Ordering: pairs with `tail`, which reaches the node without reading its link.
        self.back.tail.store(place.0, Release);
        if record != 0 {
            // Ordering: as in `high_water`.
            self.back.high_water.fetch_max(record, Relaxed);
        }
        Some((last.link.is_marked(), total))
    }

    #[cold]
    #[inline(never)]
    fn link_again(
        &self,
        claimed: Claimed<'_, P>,
        weight: u64,
        limit: &Limit,
    ) -> Result<Linked, Refusal> {
        loop {
            give_way();
            let admitted = self.admit(weight, limit)?;
            if let Some(linked) = self.try_link(claimed, admitted, weight) {
                return Ok(linked);
            }
        }
    }
}
