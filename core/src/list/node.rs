//! A node of the list, and the two words that say when it may be used again.

use std::mem::MaybeUninit;

use super::word::Word;
use crate::prefetch::Lines;
use crate::sync::UnsafeCell;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const VACANT: u64 = 0;

/// What a list can hold.
pub(crate) trait Item {
    /// The memory that whoever pops it will read.
    #[inline(always)]
    fn lines(&self) -> Lines {
        Lines::NONE
    }
}

/// Late threads may read the atomics of a node at any time. Only its owner touches `item`.
#[repr(C, align(64))]
pub(super) struct Node<P> {
    /// A [`Word`]. It is free once the head has moved past the node.
    pub(super) link: AtomicU64,
    /// The weight of everything ever linked, up to and including this node. It wraps.
    total: AtomicU64,
    /// The [`Lines`] of the item, or [`VACANT`] while there is none. Another receiver may move the head
    /// on before the item is out, so this and the link come free in either order.
    holds: AtomicU64,
    item: UnsafeCell<MaybeUninit<P>>,
}

impl<P> Node<P> {
    /// A free node, whose last life was at `place`.
    pub(super) fn new(place: Word) -> Self {
        Self {
            link: AtomicU64::new(place.free().0),
            total: AtomicU64::new(0),
            holds: AtomicU64::new(VACANT),
            item: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    /// Makes the caller the node's only owner if it is free, and gives its place in its next life.
    #[inline(always)]
    pub(super) fn try_claim(&self, ring: usize, ring_len: u64) -> Option<Word> {
        // Ordering: only a guess for the compare-and-swap.
        let free = Word(self.link.load(Relaxed));
        if !free.is_free() {
            return None;
        }
        let place = free.next_life(ring, ring_len);
        // Ordering: pairs with `unlist`, so the claimer comes after the pop that passed the node.
        self.link
            .compare_exchange(free.0, place.open().0, Acquire, Relaxed)
            .ok()?;
        // Ordering: pairs with `take`, so the last item is out before the next goes in.
        if self.holds.load(Acquire) != VACANT {
            self.unlist(free);
            return None;
        }
        Some(place)
    }

    /// Frees the link. The node's next life is the one after that of `place`.
    #[inline(always)]
    pub(super) fn unlist(&self, place: Word) {
        // Ordering: pairs with `try_claim`. A late thread that finds the node free, or in its next life,
        // also sees the head that moved past it, so its retry gets further.
        self.link.store(place.free().0, Release);
    }

    /// # Safety
    ///
    /// The caller must have claimed the node, and not yet have linked it.
    #[inline(always)]
    pub(super) unsafe fn put(&self, item: P)
    where
        P: Item,
    {
        let lines = item.lines();
        // SAFETY: the claim made the caller the cell's only user.
        self.item
            .with_mut(|cell| unsafe { cell.cast::<P>().write(item) });
        // Ordering: the next claimer reads this only after an `unlist` that comes after it.
        self.holds.store(lines.0, Relaxed);
    }

    /// # Safety
    ///
    /// The node must hold an item, and the caller must be that item's only owner.
    #[inline(always)]
    pub(super) unsafe fn take(&self) -> P {
        // SAFETY: no other thread touches the cell before the store below, nor reads it before another `put`.
        let item = self
            .item
            .with_mut(|cell| unsafe { cell.cast::<P>().read() });
        // Ordering: pairs with the load in `try_claim`.
        self.holds.store(VACANT, Release);
        item
    }

    /// The memory of the item that the node holds, or held a moment ago.
    #[inline(always)]
    pub(super) fn lines(&self) -> Option<Lines> {
        // Ordering: only a hint for a prefetch.
        Some(Lines(self.holds.load(Relaxed))).filter(|lines| lines.0 != VACANT)
    }

    #[inline(always)]
    pub(super) fn set_total(&self, total: u64) {
        // Ordering: pairs with `total`, so who reads this in place of an earlier life's total then
        // sees that the head has moved and the link has changed.
        self.total.store(total, Release);
    }

    /// The running total, of whichever life. The caller checks afterwards that it was the right one.
    #[inline(always)]
    pub(super) fn total(&self) -> u64 {
        // Ordering: pairs with `set_total`.
        self.total.load(Acquire)
    }

    #[inline(always)]
    pub(super) fn link(&self) -> Word {
        // Ordering: pairs with the Release that wrote the link, so the next node is complete.
        Word(self.link.load(Acquire))
    }

    /// The link of the node at `place`, unless that shows it to have been recycled. One that names a
    /// node may be from a later life, but then that node too has been in the list.
    #[inline(always)]
    pub(super) fn link_at(&self, place: Word) -> Option<Word> {
        let link = self.link();
        (link.has_node() || link.is_last_at(place)).then_some(link)
    }
}

impl<P> Drop for Node<P> {
    fn drop(&mut self) {
        // Ordering: `&mut self` comes after every other access.
        if std::mem::needs_drop::<P>() && self.holds.load(Relaxed) != VACANT {
            // SAFETY: it holds an item, which nobody else can reach any more.
            drop(unsafe { self.take() });
        }
    }
}
