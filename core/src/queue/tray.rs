//! The complete rows of a writer with `max_wait`, where a receiver can take them though the writer is busy elsewhere.
//!
//! The writer appends a row and publishes the new length. A receiver *claims* the rows up to that length, with a
//! compare-and-swap of the state. When the writer is ready to send, it *recalls* the rest in the same way. So each
//! cell has one reader. The writer uses a tray again only if no receiver has been at its cells.
//!
//! After a claim, the writer's next row needs a new deadline, so the writer must notice the claim, or the
//! receiver the row. In a *fenced* tray both read the state by a read-modify-write, which settles that. It would
//! halve the speed of a fast writer, so one that has just filled a whole buffer in time only loads the state. If
//! both then miss, the writer's store was still on its way, and the receivers find it at a later look: see
//! `outside.rs`.

use std::mem::MaybeUninit;
use std::sync::atomic::compiler_fence;

use crate::buffer::rows::Rows;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use crate::sync::clock::Moment;
use crate::sync::{Arc, UnsafeCell};

/// The bits of [`Tray::state`]. The receivers know of the tray, and will look at it again.
const LISTED: u64 = 1;
/// It has no rows for the receivers, whatever its other words say.
const RECALLED: u64 = 2;
const FENCED: u64 = 4;
/// A receiver is looking at it.
const VISITED: u64 = 8;
/// Above those lies the number of rows that have been claimed.
const CLAIMED_SHIFT: u32 = 4;
const DISTURBED: u64 = !(LISTED | RECALLED | FENCED);

pub(super) struct Tray<T> {
    cells: Box<[UnsafeCell<MaybeUninit<T>>]>,
    /// Whether each cell's row starts a group. It is empty for a plain writer.
    starts: Box<[UnsafeCell<bool>]>,
    state: AtomicU64,
    published: AtomicU64,
    /// The [`Moment`] by which its first row must be taken.
    due: AtomicU64,
    /// A running total that the list's head must reach first, since the writer's earlier rows are before it.
    after: AtomicU64,
}

// SAFETY: rows move between threads but are never shared, as each cell has one reader.
unsafe impl<T: Send> Sync for Tray<T> {}

/// What a receiver finds.
pub(super) enum Visit<T> {
    /// It is no longer listed. If it gets rows again, its writer lists it anew.
    Delisted,
    NotDueUntil(Moment),
    /// Its rows are due, but must follow some that are in the list.
    Behind,
    /// Its rows are due, but too many.
    Left,
    Claimed(Rows<T>),
    /// A claim has been made, and there are no further rows.
    Spent,
}

impl<T> Tray<T> {
    /// Looks at the tray, and claims its rows if they are due by `now` and their number `fits`.
    /// `has_reached` tells whether the head has reached a running total. Only one thread may visit at a time.
    pub(super) fn visit(
        &self,
        now: Moment,
        has_reached: impl FnOnce(u64) -> bool,
        fits: impl FnOnce(u64) -> bool,
    ) -> Visit<T> {
        // Ordering: pairs with `Lender::open` and a fenced `publish`. That finds this visit, or else it came
        // first, and the load of the length below finds its row.
        let state = self.state.fetch_or(VISITED, Acquire);
        assert!(state & VISITED == 0, "two receivers are at one tray");
        let visit = self.look(state | VISITED, now, has_reached, fits);
        // Ordering: pairs with `Lender::recall`, which writes the cells again only after this visit.
        self.state.fetch_and(!VISITED, Release);
        visit
    }

    fn look(
        &self,
        state: u64,
        now: Moment,
        has_reached: impl FnOnce(u64) -> bool,
        fits: impl FnOnce(u64) -> bool,
    ) -> Visit<T> {
        // Ordering: it decides only who reads which cells. Those were published by `published`.
        let replace = |new: u64| {
            self.state
                .compare_exchange(state, new, Relaxed, Relaxed)
                .is_ok()
        };
        if state & RECALLED != 0 {
            return match replace(state & !LISTED) {
                true => Visit::Delisted,
                false => Visit::NotDueUntil(now),
            };
        }
        // Ordering: `open` published these two, and they stay as they are during a visit.
        let (due, after) = (Moment(self.due.load(Relaxed)), self.after.load(Relaxed));
        // Ordering: pairs with `publish`, so the rows are in their cells.
        let (claimed, published) = (state >> CLAIMED_SHIFT, self.published.load(Acquire));
        if due > now && claimed == 0 {
            Visit::NotDueUntil(due)
        } else if claimed == published {
            Visit::Spent
        } else if !has_reached(after) {
            Visit::Behind
        } else if !fits(published - claimed) {
            Visit::Left
        } else if replace(state + ((published - claimed) << CLAIMED_SHIFT)) {
            let mut rows = Rows::default();
            // SAFETY: these cells were published, and the compare-and-swap has made this thread their reader.
            unsafe { self.read(claimed as usize..published as usize, &mut rows) };
            Visit::Claimed(rows)
        } else {
            Visit::NotDueUntil(now)
        }
    }

    /// Whether its writer is sure to notice a claim.
    pub(super) fn is_fenced(&self) -> bool {
        // Ordering: the caller has claimed rows, so it is never opened again.
        self.state.load(Relaxed) & FENCED != 0
    }

    pub(super) fn holds_rows(&self) -> bool {
        // Ordering: pairs with `open` and `recall`, and so with the pledge that comes before a recall.
        let state = self.state.load(Acquire);
        // Ordering: only `open` lowers the length, in a tray with no claims, and never to zero.
        state & RECALLED == 0 && self.published.load(Relaxed) > state >> CLAIMED_SHIFT
    }

    /// # Safety
    ///
    /// The cells must hold rows, of which the caller is the only reader.
    #[inline]
    unsafe fn read(&self, cells: std::ops::Range<usize>, into: &mut Rows<T>) {
        let starts = self.starts.get(cells.clone()).unwrap_or_default();
        for (row, starts_group) in starts.iter().enumerate() {
            // SAFETY: the caller is the only reader of this cell, and the writer is done with it.
            if starts_group.with_mut(|cell| unsafe { *cell }) {
                into.starts.insert(into.vec.len() + row);
            }
        }
        let (cells, rows) = (&self.cells[cells], &mut into.vec);
        rows.reserve(cells.len());
        // SAFETY: as above. The cells hold rows that nobody reads again, and there is room for them all.
        unsafe {
            copy_out(cells, rows.spare_capacity_mut());
            rows.set_len(rows.len() + cells.len());
        }
    }
}

/// Out of line, the compiler knows that the two do not overlap, and makes it one `memcpy`.
///
/// # Safety
///
/// No other thread may be at the `cells`.
#[inline(never)]
unsafe fn copy_out<T>(cells: &[UnsafeCell<MaybeUninit<T>>], into: &mut [MaybeUninit<T>]) {
    for (cell, slot) in cells.iter().zip(into) {
        // SAFETY: the caller's promise.
        *slot = cell.with_mut(|cell| unsafe { cell.read() });
    }
}

/// The writer's side of a tray. Dropped without a [`recall`](Self::recall), it leaks the rows.
pub(crate) struct Lender<T> {
    tray: Arc<Tray<T>>,
    /// The rows that have been written, of which receivers may have claimed some.
    len: usize,
    /// Rows below this need no other check. It is within the capacity.
    end: usize,
}

/// How a tray is opened.
pub(super) struct Terms {
    pub(super) due: Moment,
    pub(super) after: u64,
    pub(super) is_fenced: bool,
}

impl<T> Lender<T> {
    pub(crate) fn new(capacity: usize, is_grouped: bool) -> Self {
        let starts = if is_grouped { capacity } else { 0 };
        let tray = Tray {
            cells: (0..capacity)
                .map(|_| UnsafeCell::new(MaybeUninit::uninit()))
                .collect(),
            starts: (0..starts).map(|_| UnsafeCell::new(false)).collect(),
            state: AtomicU64::new(RECALLED),
            published: AtomicU64::new(0),
            due: AtomicU64::new(0),
            after: AtomicU64::new(0),
        };
        Self {
            tray: Arc::new(tray),
            len: 0,
            end: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        self.tray.cells.len()
    }

    pub(crate) fn claimed(&self) -> usize {
        // Ordering: only a count.
        (self.tray.state.load(Relaxed) >> CLAIMED_SHIFT) as usize
    }

    #[inline(always)]
    pub(crate) fn end(&self) -> usize {
        self.end
    }

    #[inline(always)]
    pub(crate) fn set_end(&mut self, end: usize) {
        self.end = end.min(self.capacity());
    }

    /// Writes and [publishes](Self::publish) a row that is below the [end](Self::end), or hands it back.
    #[inline(always)]
    pub(crate) fn add_at_a_glance(&mut self, row: T) -> Result<bool, T> {
        if self.len >= self.end {
            return Err(row);
        }
        // SAFETY: the end is within the capacity.
        unsafe { std::hint::assert_unchecked(self.len < self.capacity()) };
        self.write(row);
        Ok(self.publish())
    }

    /// Adds a row, which the receivers do not see yet.
    ///
    /// # Panics
    ///
    /// If the tray is full.
    #[inline(always)]
    pub(crate) fn write(&mut self, row: T) {
        // SAFETY: no receiver reads a cell before it is published, nor one of an earlier round: see `recall`.
        self.tray.cells[self.len].with_mut(|cell| unsafe { cell.cast::<T>().write(row) });
        self.len += 1;
    }

    /// The same in a grouped writer's tray.
    pub(crate) fn write_in_group(&mut self, row: T, starts_group: bool) {
        // SAFETY: as in `write`.
        self.tray.starts[self.len].with_mut(|cell| unsafe { *cell = starts_group });
        self.write(row);
    }

    /// Shows the receivers what has been written to an open tray. Returns whether they will come for it.
    /// If not, it must be recalled and lent anew.
    #[inline(always)]
    pub(crate) fn publish(&self) -> bool {
        // Ordering: pairs with the load in `look`.
        self.tray.published.store(self.len as u64, Release);
        // The store must have been issued by the time that the load finds no claim.
        compiler_fence(SeqCst);
        // Ordering: see the top of this file.
        let state = self.tray.state.load(Relaxed);
        state & (DISTURBED | FENCED) == 0 || state & FENCED != 0 && self.is_surely_undisturbed()
    }

    #[cold]
    fn is_surely_undisturbed(&self) -> bool {
        // Ordering: see `visit`.
        self.tray.state.fetch_or(0, Release) & DISTURBED == 0
    }

    /// Shows the receivers its first rows. Gives the tray if they must be told of it.
    #[inline]
    pub(super) fn open(&mut self, terms: Terms) -> Option<Arc<Tray<T>>> {
        let (tray, fenced) = (&*self.tray, if terms.is_fenced { FENCED } else { 0 });
        // Ordering: the change of state publishes these, and until then a visit reads none of them.
        tray.due.store(terms.due.0, Relaxed);
        tray.after.store(terms.after, Relaxed);
        tray.published.store(self.len as u64, Relaxed);
        // Ordering: pairs with `visit`.
        let mut state = tray.state.load(Relaxed);
        while let Err(found) = (tray.state).compare_exchange(
            state,
            state & DISTURBED | LISTED | fenced,
            Release,
            Relaxed,
        ) {
            state = found;
        }
        (state & LISTED == 0).then(|| Arc::clone(&self.tray))
    }

    /// Moves the rows that no receiver has claimed to the end of `rows`, and gives the number that were claimed.
    /// The `lender` is then empty, or gone if a receiver may still be at its cells.
    #[inline]
    pub(crate) fn recall(lender: &mut Option<Self>, rows: &mut Rows<T>) -> usize {
        let Some(Self { tray, len, end }) = lender else {
            return 0;
        };
        *end = 0;
        // Ordering: Acquire pairs with the end of `visit`, and Release with `holds_rows`.
        let state = tray.state.fetch_or(RECALLED, AcqRel);
        let (claimed, len) = ((state >> CLAIMED_SHIFT) as usize, std::mem::take(len));
        let gone = lender.take_if(|_| state & DISTURBED != 0);
        if let Some(Self { tray, .. }) = gone.as_ref().or(lender.as_ref()) {
            // SAFETY: this thread wrote these cells, and from now on no claim succeeds.
            unsafe { tray.read(claimed..len, rows) };
        }
        claimed
    }
}
