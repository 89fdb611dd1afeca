//! A node of the list, and the two words that say when it may be used again.

use std::mem::MaybeUninit;

use super::word::Word;
use crate::sync::UnsafeCell;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicU64, fence};
use crate::sync::prefetch;

/// What a node holds, unless it is vacant.
#[derive(Clone, Copy)]
pub(super) enum Holds {
    Row = 1,
    Bulk = 2,
}

/// The bits of [`Node::state`] that say so.
const HOLDS: u64 = 3;
const TALLY_SHIFT: u32 = 32;

/// Whether other threads may claim a node during a push. If not, it takes one compare-and-swap, and not two.
#[derive(Clone, Copy)]
pub(crate) struct Company(bool);

impl Company {
    pub(crate) const POSSIBLE: Self = Self(true);

    /// # Safety
    ///
    /// Unless it `is_possible`, each other claim in the same ring must happen before or after one that is given this.
    #[inline(always)]
    pub(crate) unsafe fn new(is_possible: bool) -> Self {
        Self(is_possible)
    }

    #[inline(always)]
    pub(crate) fn is_possible(self) -> bool {
        self.0
    }
}

/// Late threads may read the atomics of a node at any time. Only its owner touches `row`, or its [`Bulk`].
#[repr(C)]
pub(super) struct Node<T> {
    /// A [`Word`]. It is free once the head has moved past the node.
    pub(super) link: AtomicU64,
    /// The weight of everything ever linked, up to and including this node. It wraps.
    total: AtomicU64,
    /// The number of tallied pushes, likewise, and what it [`Holds`]. Another receiver may move the head on before
    /// the item is out, so this and the link come free in either order. Only the node's owner writes it.
    state: AtomicU64,
    row: UnsafeCell<MaybeUninit<T>>,
}

/// A node's bulk. It lies apart, so that two nodes of small rows share a cache line.
pub(super) struct Bulk<B>(UnsafeCell<B>);

impl<T> Node<T> {
    #[inline(always)]
    pub(super) fn new(link: Word, total: u64) -> Self {
        Self {
            link: AtomicU64::new(link.0),
            total: AtomicU64::new(total),
            state: AtomicU64::new(0),
            row: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    /// Makes the caller the node's only owner if it is free, and gives its place in its next life. Its link is
    /// then ready to succeed the `last`.
    #[inline(always)]
    pub(super) fn try_claim(&self, ring: usize, last: Word, company: Company) -> Option<Word> {
        // Ordering: only a guess, until the claim.
        let free = Word(self.link.load(Relaxed));
        if !free.is_free() {
            return None;
        }
        let place = free.next_life(ring);
        let open = place.open().inheriting(last);
        if company.is_possible() {
            // Ordering: pairs with `unlist`, so the claimer comes after the pop that passed the node, and
            // after any push that has had it since and left the same word.
            self.link
                .compare_exchange(free.0, open.0, Acquire, Relaxed)
                .ok()?;
        } else {
            // Ordering: the two do what the compare-and-swap does. They acquire the `unlist`, and hand it on.
            fence(Acquire);
            self.link.store(open.0, Release);
        }
        // Ordering: pairs with `vacate`, so the last item is out before the next goes in.
        if self.state.load(Acquire) & HOLDS != 0 {
            self.unlist(free);
            return None;
        }
        Some(place)
    }

    /// Asks for the memory of a lone row that is some way after this one. To go round the ring's end costs more than it saves.
    #[inline(always)]
    pub(super) fn fetch_later_row(&self) {
        /// Time enough for it to come from another core.
        const AHEAD: usize = 32;
        prefetch::rows_to_write(std::ptr::from_ref(self).wrapping_add(AHEAD), 1);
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
    pub(super) unsafe fn put_row(&self, row: T) {
        // SAFETY: the claim made the caller the cell's only user.
        self.row
            .with_mut(|cell| unsafe { cell.cast::<T>().write(row) });
    }

    /// Whether its item is a row. That is certain only for the item's owner.
    #[inline(always)]
    pub(super) fn holds_row(&self) -> bool {
        // Ordering: the owner has seen the link, which published it.
        self.state.load(Relaxed) & Holds::Row as u64 != 0
    }

    /// # Safety
    ///
    /// The node must hold a row, and the caller must be that row's only owner.
    #[inline(always)]
    pub(super) unsafe fn take_row(&self) -> T {
        // SAFETY: no other thread touches the cell before `vacate`, nor reads it before another `put_row`.
        let row = self.row.with_mut(|cell| unsafe { cell.cast::<T>().read() });
        self.vacate();
        row
    }

    /// Ends the caller's ownership of the item.
    #[inline(always)]
    pub(super) fn vacate(&self) {
        // Ordering: the store pairs with the load in `try_claim`.
        self.state.store(self.state.load(Relaxed) & !HOLDS, Release);
    }

    /// Readies a claimed node, whose item is in place, to be linked.
    #[inline(always)]
    pub(super) fn fill(&self, holds: Holds, total: u64, tally: u32) {
        // Ordering: the link publishes it, and the next claimer reads it only after an `unlist` that comes later. A
        // late thread uses the tally only in a compare-and-swap of the link, which fails for another life.
        (self.state).store(u64::from(tally) << TALLY_SHIFT | holds as u64, Relaxed);
        // Ordering: pairs with `total`, so who reads this in place of an earlier life's total then
        // sees that the head has moved and the link has changed.
        self.total.store(total, Release);
    }

    /// The running total, of whichever life. The caller checks afterwards that it was the right one.
    #[inline(always)]
    pub(super) fn total(&self) -> u64 {
        // Ordering: pairs with `fill`.
        self.total.load(Acquire)
    }

    #[inline(always)]
    pub(super) fn tally(&self) -> u32 {
        // Ordering: see `fill`.
        (self.state.load(Relaxed) >> TALLY_SHIFT) as u32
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

impl<T> Drop for Node<T> {
    #[inline]
    fn drop(&mut self) {
        crate::sync::retire(&mut self.link);
        if std::mem::needs_drop::<T>() && self.holds_row() {
            // SAFETY: it holds a row, which nobody else can reach any more.
            drop(unsafe { self.take_row() });
        }
    }
}

impl<B> Bulk<B> {
    #[inline(always)]
    pub(super) fn new(value: B) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// # Safety
    ///
    /// The caller must own the node: it has claimed and not linked it, or popped and not vacated it.
    #[inline(always)]
    pub(super) unsafe fn with<R>(&self, access: impl FnOnce(&mut B) -> R) -> R {
        // SAFETY: only the node's owner touches the cell.
        self.0.with_mut(|cell| access(unsafe { &mut *cell }))
    }
}
