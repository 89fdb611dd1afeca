//! The memory of a list, and when it may be freed.
//!
//! The short rings are *kept* until the list is dropped. So their places are valid for good, and a call
//! that stays in them needs no hazard pointer and no epoch. The *long* rings that a burst adds are given
//! back after it, so a call must *pin* them before it reads a place that lies there.
//!
//! To free them, a sender *proposes* it, sees that nobody has them pinned and that no place leads there, and
//! then moves all later calls to a second, empty table. A call that pins meanwhile takes the proposal back, and
//! carries on. So nobody waits, and a frozen thread can only delay the freeing.

use std::cell::Cell;

use crossbeam_utils::CachePadded;

use super::node::Node;
use super::ring::{Ring, Table};
use super::word::{Word, offset_bits};
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::once_box::OnceBox;
use crate::sync::{Counter, TINY};

/// The longest kept ring has at least this many nodes, and at most that many.
const KEPT_NODES: (u64, u64) = if TINY { (4, 8) } else { (1 << 11, 1 << 15) };

/// The bits of [`LongRings::state`].
const SECOND_TABLE: u64 = 1;
const PROPOSED: u64 = 2;

pub(super) struct Arena<T, B> {
    kept: Table<T, B>,
    /// The number of the first long ring.
    pub(super) first_long: usize,
    /// The ring of the tail, or of a recent one. A spare that is left in another would be stranded.
    pub(super) current: Counter,
    /// Not zero once a thread has met a ring that is private to another.
    pub(super) is_contested: Counter,
    long: OnceBox<LongRings<T, B>>,
}

pub(super) struct LongRings<T, B> {
    tables: [Table<T, B>; 2],
    first: usize,
    state: AtomicU64,
    /// The calls that have the rings pinned, counted apart for each [`End`].
    pins: [CachePadded<AtomicU64>; 2],
    /// Held by the one thread that is freeing them.
    is_freeing: AtomicBool,
    /// Not zero from when a sender comes to them until they are freed. It is only a reason to try that.
    pub(super) are_in_use: Counter,
    pub(super) calm: CachePadded<Calm>,
}

/// What senders have seen of the list's length since it was last long. All of it is a guess.
#[derive(Default)]
pub(super) struct Calm {
    pub(super) pushes: Counter,
    pub(super) most_items: Counter,
}

/// The end of the list at which a call works.
#[derive(Clone, Copy)]
pub(super) enum End {
    Front,
    Back,
}

/// One call's way to the nodes. It pins the long rings once it meets one.
pub(super) struct View<'a, T, B> {
    pub(super) arena: &'a Arena<T, B>,
    end: End,
    pinned: Cell<Option<(&'a Table<T, B>, &'a AtomicU64)>>,
}

impl<T, B: Default> Arena<T, B> {
    /// Also gives the place of the list's first node.
    #[inline(always)]
    pub(super) fn new(usual_items: u64, first_total: u64) -> (Self, Word) {
        let (kept, first) = Table::with_first_node(first_total);
        let nodes = match usual_items < KEPT_NODES.1 {
            // One ring more than they need, for when that is private to another thread.
            true => (2 * (usual_items + 1).next_power_of_two()).clamp(KEPT_NODES.0, KEPT_NODES.1),
            false => KEPT_NODES.0,
        };
        let arena = Self {
            kept,
            first_long: (nodes.ilog2() + 1 - offset_bits(0)) as usize,
            current: Counter::new(0),
            is_contested: Counter::new(0),
            long: OnceBox::new(),
        };
        (arena, first)
    }
}

impl<T, B> Arena<T, B> {
    /// The ring of this place, unless it is a long one.
    #[inline(always)]
    pub(super) fn kept(&self, place: Word) -> Option<Ring<'_, T, B>> {
        self.kept.ring(place.ring())
    }

    /// The same, but quicker where it is the ring that was `expected` from the last call: the processor then has the
    /// ring before it has the place.
    #[inline(always)]
    pub(super) fn kept_as(&self, expected: &Counter, place: Word) -> Option<Ring<'_, T, B>> {
        // Ordering: the result is the same whatever it holds.
        let mut ring = Word(expected.load(Relaxed));
        if !ring.shares_ring_with(place) {
            expected.store(place.0, Relaxed);
            ring = place;
        }
        self.kept(ring)
    }

    #[inline(always)]
    pub(super) fn view(&self, end: End) -> View<'_, T, B> {
        View {
            arena: self,
            end,
            pinned: Cell::new(None),
        }
    }

    #[inline(always)]
    pub(super) fn long_in_use(&self) -> Option<&LongRings<T, B>> {
        // Ordering: see `are_in_use`.
        (self.long()).filter(|long| long.are_in_use.load(Relaxed) != 0)
    }

    #[inline(always)]
    pub(super) fn long(&self) -> Option<&LongRings<T, B>> {
        self.long.get()
    }
}

impl<T, B> Drop for Arena<T, B> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `&mut self` outlives every borrow of a ring.
        unsafe { self.kept.clear(0) };
    }
}

impl<T, B> LongRings<T, B> {
    /// Frees them, unless a call has them pinned or `is_out_of_reach` denies that the head, the tail and every
    /// link of the list are in kept rings. Returns whether it did.
    ///
    /// # Safety
    ///
    /// `is_out_of_reach` must be right, provided that no call is pinned while it runs.
    pub(super) unsafe fn try_free(&self, is_out_of_reach: impl FnOnce() -> bool) -> bool {
        // Ordering: pairs with the store below, so the other table is seen to be empty.
        if self.is_freeing.swap(true, Acquire) {
            return false;
        }
        // Ordering: the steps on `pins` publish it.
        let table = self.state.fetch_or(PROPOSED, Relaxed) & SECOND_TABLE;
        // Ordering: of this and a pin, the later sees what came before the other. So the pin is counted here,
        // or its call finds the proposal. Acquire also pairs with `View::drop`, so finished calls are over.
        let is_unpinned = self.pins.iter().all(|pins| pins.fetch_add(0, AcqRel) == 0);
        // Ordering: pairs with `View::pin`. A call that finds the new table reads no place from before.
        let is_freed = is_unpinned
            && is_out_of_reach()
            && (self.state)
                .compare_exchange(table | PROPOSED, table ^ SECOND_TABLE, Release, Relaxed)
                .is_ok();
        if is_freed {
            // SAFETY: no call had this table pinned, and later ones find the other.
            unsafe { self.tables[table as usize].clear(self.first) };
        }
        // Ordering: see above.
        self.is_freeing.store(false, Release);
        is_freed
    }
}

impl<T, B> Drop for LongRings<T, B> {
    fn drop(&mut self) {
        for table in &self.tables {
            // SAFETY: `&mut self` outlives every borrow of a ring.
            unsafe { table.clear(self.first) };
        }
    }
}

impl<'a, T, B> View<'a, T, B> {
    /// The ring of this place. `None` says that the place is out of date, or was read before the pin that it
    /// needs. The caller then begins again from the head or the tail.
    #[inline(always)]
    pub(super) fn ring(&self, place: Word) -> Option<Ring<'_, T, B>> {
        (self.arena.kept(place)).or_else(|| self.long_ring(place.ring()))
    }

    #[inline(always)]
    pub(super) fn node(&self, place: Word) -> Option<&Node<T>> {
        self.ring(place).map(|ring| ring.node(place.position()))
    }

    #[inline(always)]
    pub(super) fn is_pinned(&self) -> bool {
        self.pinned.get().is_some()
    }

    #[cold]
    #[inline(never)]
    fn long_ring(&self, number: usize) -> Option<Ring<'_, T, B>> {
        let was_pinned = self.is_pinned();
        self.table(number).ring(number).filter(|_| was_pinned)
    }

    /// The table for the ring of this number.
    pub(super) fn table(&self, number: usize) -> &Table<T, B> {
        match self.pinned.get() {
            _ if number < self.arena.first_long => &self.arena.kept,
            Some((table, _)) => table,
            None => self.pin(),
        }
    }

    fn pin(&self) -> &'a Table<T, B> {
        let long = self.arena.long.get_or_init(|| LongRings {
            tables: [Table::new(), Table::new()],
            first: self.arena.first_long,
            state: AtomicU64::new(0),
            pins: [0; 2].map(|pins| CachePadded::new(AtomicU64::new(pins))),
            is_freeing: AtomicBool::new(false),
            are_in_use: Counter::new(0),
            calm: CachePadded::default(),
        });
        let pins = &*long.pins[self.end as usize];
        // Ordering: see `try_free`.
        pins.fetch_add(1, Acquire);
        // Ordering: both pair with the compare-and-swap in `try_free`.
        let mut state = long.state.load(Acquire);
        if state & PROPOSED != 0 {
            state = long.state.fetch_and(!PROPOSED, Acquire);
        }
        let table = &long.tables[(state & SECOND_TABLE) as usize];
        self.pinned.set(Some((table, pins)));
        table
    }
}

impl<T, B> Drop for View<'_, T, B> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((_, pins)) = self.pinned.get() {
            // Ordering: pairs with `try_free`, which must come after all that this call did to the rings.
            pins.fetch_sub(1, Release);
        }
    }
}
