//! Emptied buffers on their way back to the writers.
//!
//! A dropped buffer's memory stays with its thread, until that thread's next receive leaves it in the
//! list's node in exchange for a full buffer of the same size. The sender that next uses the node takes it
//! out. A buffer that is sent on to another queue is paid for in the same way, so its memory comes
//! home stage by stage, and no step needs an atomic of its own.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

use super::groups::{Starts, Words};

/// A thread keeps one spare of each of the last so many sizes that it has received, and as many boxes.
const SIZES: usize = 4;

/// What lies in the box of [some rows](super::boxed) while they are not there.
pub(super) type EmptyBox = MaybeUninit<(Vec<()>, Starts)>;

/// Where a thread keeps the memory of an empty `Vec` with one layout, whatever its rows were.
struct Place {
    layout: Cell<Option<Layout>>,
    memory: Cell<Option<NonNull<u8>>>,
    starts: Cell<Words>,
}

/// No allocator is called while these are half changed, so one that itself uses a queue finds them in order.
struct Spares {
    places: [Place; SIZES],
    oldest: Cell<usize>,
    boxes: [Cell<Option<Box<EmptyBox>>>; SIZES],
    /// It keeps nothing unless this is set.
    is_in_use: Cell<bool>,
}

thread_local! {
    static SPARES: Spares = const {
        Spares {
            places: [const { Place::unused() }; SIZES],
            oldest: Cell::new(0),
            boxes: [const { Cell::new(None) }; SIZES],
            is_in_use: Cell::new(false),
        }
    };
}

/// Gives no result while the thread is ending.
#[inline(always)]
fn with_spares<R>(access: impl FnOnce(&Spares) -> Option<R>) -> Option<R> {
    // With `access` inside it, `try_with` would not be inlined.
    let spares = SPARES.try_with(std::ptr::from_ref).ok()?;
    // SAFETY: only this thread's end drops them, which cannot begin during one of its calls.
    access(unsafe { &*spares })
}

impl Drop for Place {
    fn drop(&mut self) {
        self.reset(None);
    }
}

impl Place {
    const fn unused() -> Self {
        Self {
            layout: Cell::new(None),
            memory: Cell::new(None),
            starts: Cell::new(None),
        }
    }

    /// Frees what it holds, and keeps memory of this `layout` from now on.
    fn reset(&self, layout: Option<Layout>) {
        let (spare, _starts) = (self.memory.take(), self.starts.take());
        if let Some((memory, layout)) = spare.zip(self.layout.replace(layout)) {
            // SAFETY: a `Vec` allocated it with this layout, and has been forgotten.
            unsafe { alloc::dealloc(memory.as_ptr(), layout) };
        }
    }
}

impl Spares {
    #[cold]
    fn want(&self, layout: Layout) {
        self.is_in_use.set(true);
        let oldest = self.oldest.replace((self.oldest.get() + 1) % SIZES);
        self.places[oldest].reset(Some(layout));
    }

    #[inline(always)]
    fn place_for(&self, layout: Layout) -> Option<&Place> {
        (self.places.iter()).find(|place| place.layout.get() == Some(layout))
    }
}

#[inline(always)]
fn layout_of<T>(capacity: usize) -> Option<Layout> {
    (Layout::array::<T>(capacity).ok()).filter(|layout| layout.size() != 0)
}

/// Drops the rows, and keeps their memory if this thread has received buffers of that size.
#[inline(always)]
pub(super) fn recycle<T>(mut rows: Vec<T>, starts: Words) {
    rows.clear();
    with_spares(
        #[inline(always)]
        |spares| {
            let place = spares.place_for(layout_of::<T>(rows.capacity())?)?;
            if place.memory.get().is_none() {
                place
                    .memory
                    .set(NonNull::new(ManuallyDrop::new(rows).as_mut_ptr().cast()));
                // With no memory, it had no starts.
                mem::forget(place.starts.replace(starts));
            }
            Some(())
        },
    );
}

/// The same out of line. It hands the parts over one by one, so that they travel in registers.
#[inline(always)]
pub(super) fn recycle_apart<T>(rows: Vec<T>, starts: Words) {
    #[inline(never)]
    unsafe fn recycle_parts<T>(first: *mut T, len: usize, capacity: usize, starts: Words) {
        // SAFETY: the caller's promise.
        recycle(unsafe { Vec::from_raw_parts(first, len, capacity) }, starts);
    }

    let mut rows = ManuallyDrop::new(rows);
    // SAFETY: these are the parts of a `Vec` that is not dropped.
    unsafe { recycle_parts(rows.as_mut_ptr(), rows.len(), rows.capacity(), starts) };
}

/// This thread's spare of this capacity. If it has none, it keeps the next that it drops.
#[inline(always)]
pub(super) fn take<T>(capacity: usize) -> Option<(Vec<T>, Starts)> {
    let layout = layout_of::<T>(capacity)?;
    with_spares(
        #[inline(always)]
        |spares| {
            let Some(place) = spares.place_for(layout) else {
                spares.want(layout);
                return None;
            };
            // SAFETY: the memory was allocated with the layout of exactly so many `T`, and has no other owner.
            let rows =
                unsafe { Vec::from_raw_parts(place.memory.take()?.as_ptr().cast(), 0, capacity) };
            Some((rows, Starts::with_memory(place.starts.take())))
        },
    )
}

#[inline(always)]
pub(super) fn take_box() -> Box<EmptyBox> {
    #[cold]
    fn new_box() -> Box<EmptyBox> {
        with_spares(|spares| Some(spares.is_in_use.replace(true)));
        Box::new_uninit()
    }
    with_spares(|spares| spares.boxes.iter().find_map(Cell::take)).unwrap_or_else(new_box)
}

#[inline(always)]
pub(super) fn recycle_box(empty: Box<EmptyBox>) {
    // The last box to be pushed out of its place, if there is one, is freed.
    with_spares(|spares| {
        let places = spares.is_in_use.get().then_some(&spares.boxes)?;
        (places.iter()).try_fold(empty, |empty, place| place.replace(Some(empty)))
    });
}

/// Frees this thread's spares. Each end of a queue does so as it goes, so none outlasts the queues.
#[inline(always)]
pub(crate) fn free_all() {
    #[inline(never)]
    fn free(spares: &Spares) {
        spares.is_in_use.set(false);
        spares.places.iter().for_each(|place| place.reset(None));
        spares.boxes.iter().for_each(|place| drop(place.take()));
    }
    with_spares(|spares| spares.is_in_use.get().then(|| free(spares)));
}
