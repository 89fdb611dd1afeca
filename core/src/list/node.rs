//! A node of the list, and the two words that say when it may be used again.

use super::word::Word;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{UnsafeCell, prefetch_for_write};

/// In `uses`, from the claim until the item has been taken.
const FILLED: u64 = 1;
/// Far enough for a cache line to come from another core meanwhile.
const AHEAD: usize = 4;

/// Late threads may read the atomics of a node at any time. Only its owner touches `item`.
#[repr(C, align(64))]
pub(super) struct Node<P> {
    /// A [`Word`]. It is free once the head has moved past the node.
    pub(super) link: AtomicU64,
    /// The weight of everything ever linked, up to and including this node. It wraps.
    total: AtomicU64,
    /// Twice the node's life, plus [`FILLED`]. Another receiver may move the head on before the item
    /// is out, so this and the link come free in either order.
    uses: AtomicU64,
    pub(super) item: UnsafeCell<Option<P>>,
}

impl<P> Default for Node<P> {
    fn default() -> Self {
        Self {
            link: AtomicU64::new(Word::FREE.0),
            total: AtomicU64::new(0),
            // The life starts at its wrap, so that every test and model crosses it.
            uses: AtomicU64::new(!FILLED),
            item: UnsafeCell::new(None),
        }
    }
}

impl<P> Node<P> {
    /// The list runs through the arena in order, so this fetches a node that will soon be needed.
    #[inline(always)]
    pub(super) fn prefetch_ahead(&self) {
        prefetch_for_write(std::ptr::from_ref(self).wrapping_add(AHEAD));
    }

    /// Makes the caller the node's only owner if it is free, and gives its life.
    #[inline]
    pub(super) fn try_claim(&self) -> Option<u64> {
        // Ordering: pairs with `unlist`, so the claimer comes after the pop that passed the node.
        self.link
            .compare_exchange(Word::FREE.0, Word::CLAIMED.0, Acquire, Relaxed)
            .ok()?;
        // Ordering: pairs with `vacate`, so the last item is out before the next goes in.
        let uses = self.uses.load(Acquire);
        if uses & FILLED != 0 {
            self.unlist();
            return None;
        }
        // Ordering: the next claimer reads this only after an `unlist` that comes after it.
        self.uses.store(uses | FILLED, Relaxed);
        Some(uses >> 1)
    }

    #[inline]
    pub(super) fn unlist(&self) {
        // Ordering: pairs with `try_claim`. A late thread that finds the node free also sees the head
        // that moved past it, so its retry gets further.
        self.link.store(Word::FREE.0, Release);
    }

    /// Says that the item is out. A life that the list never saw is not used up, or a sender that
    /// polls a full queue would run through them.
    #[inline]
    pub(super) fn vacate(&self, was_linked: bool) {
        // Ordering: only the item's owner writes this word, and it has seen the claim.
        let unfilled = self.uses.load(Relaxed) & !FILLED;
        let next = unfilled.wrapping_add(u64::from(was_linked) << 1);
        // Ordering: pairs with the load in `try_claim`.
        self.uses.store(next, Release);
    }

    /// Readies a claimed node to be the last one, at `place`.
    #[inline]
    pub(super) fn prepare(&self, place: Word, total: u64) {
        // Ordering: as in `unlist`, for a late thread that finds the node in its next life.
        self.link.store(place.open().0, Release);
        // Ordering: pairs with `total`, so who reads this in place of an earlier life's total then
        // sees that the head has moved and the link has changed.
        self.total.store(total, Release);
    }

    #[inline]
    pub(super) fn link(&self) -> Word {
        // Ordering: pairs with the Release that wrote the link, so the next node is complete.
        Word(self.link.load(Acquire))
    }

    /// The link of the node at `place`, unless that shows it to have been recycled. One that names a
    /// node may be from a later life, but then that node too has been in the list.
    #[inline]
    pub(super) fn link_at(&self, place: Word) -> Option<Word> {
        let link = self.link();
        (link.has_node() || link.is_last_at(place)).then_some(link)
    }

    /// The running total, of whichever life. The caller checks afterwards that it was the right one.
    #[inline]
    pub(super) fn total(&self) -> u64 {
        // Ordering: pairs with `prepare`.
        self.total.load(Acquire)
    }
}
