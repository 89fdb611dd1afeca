//! Emptied buffers on their way back to the writers.
//!
//! A dropped buffer's memory stays with its thread, until that thread's next receive leaves it in the
//! list's node in exchange for a full buffer of the same size. The sender that next uses the node takes it
//! out. A buffer that is sent on to another queue is paid for in the same way, so its memory comes
//! home stage by stage, and no step needs an atomic of its own.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

use super::groups::{Starts, Words};

/// A thread keeps one spare of each of the last so many sizes that it has received, and as many boxes.
const SIZES: usize = 4;

/// The memory of an empty `Vec`, whatever its rows were.
struct Spare {
    memory: NonNull<u8>,
    layout: Layout,
    starts: Words,
}

impl Drop for Spare {
    fn drop(&mut self) {
        // SAFETY: a `Vec` allocated it with this layout, and has been forgotten.
        unsafe { alloc::dealloc(self.memory.as_ptr(), self.layout) };
    }
}

/// What lies in the box of [some rows](super::boxed) while they are not there.
pub(super) type EmptyBox = MaybeUninit<(Vec<()>, Starts)>;

#[derive(Default)]
struct Spares {
    wanted: [Option<(Layout, Option<Spare>)>; SIZES],
    oldest: usize,
    boxes: [Option<Box<EmptyBox>>; SIZES],
}

thread_local! {
    static SPARES: RefCell<Spares> = const {
        RefCell::new(Spares { wanted: [const { None }; SIZES], oldest: 0, boxes: [const { None }; SIZES] })
    };
    /// Whether it may have any, so that a drop need not register the destructor of the above.
    static WANTS_ANY: Cell<bool> = const { Cell::new(false) };
}

/// Gives no result while the thread is ending, or in an allocator that itself uses a queue.
#[inline(always)]
fn with_spares<R>(access: impl FnOnce(&mut Spares) -> Option<R>) -> Option<R> {
    let result = SPARES.try_with(|spares| access(&mut *spares.try_borrow_mut().ok()?));
    result.ok().flatten()
}

impl Spares {
    #[cold]
    fn want(&mut self, layout: Layout) -> Option<Spare> {
        WANTS_ANY.set(true);
        self.wanted[self.oldest] = Some((layout, None));
        self.oldest = (self.oldest + 1) % SIZES;
        None
    }

    #[inline(always)]
    fn place_for(&mut self, layout: Layout) -> Option<&mut Option<Spare>> {
        let mut places = self.wanted.iter_mut().flatten();
        places.find_map(|(wanted, spare)| (*wanted == layout).then_some(spare))
    }
}

#[inline(always)]
fn layout_of<T>(capacity: usize) -> Option<Layout> {
    (Layout::array::<T>(capacity).ok()).filter(|layout| layout.size() != 0)
}

/// Drops the rows, and keeps their memory if this thread has received buffers of that size.
#[inline(always)]
pub(super) fn recycle<T>(rows: Vec<T>, starts: Starts) {
    /// It takes the parts one by one, so that they travel in registers.
    #[inline(never)]
    unsafe fn recycle<T>(first: *mut T, len: usize, capacity: usize, starts: Words) {
        // SAFETY: the caller's promise.
        let mut rows = unsafe { Vec::from_raw_parts(first, len, capacity) };
        rows.clear();
        let Some(layout) = layout_of::<T>(capacity).filter(|_| WANTS_ANY.get()) else {
            return;
        };
        with_spares(|spares| {
            let place = spares.place_for(layout).filter(|place| place.is_none())?;
            let memory = NonNull::new(ManuallyDrop::new(rows).as_mut_ptr().cast())?;
            *place = Some(Spare {
                memory,
                layout,
                starts,
            });
            Some(())
        });
    }

    let mut rows = ManuallyDrop::new(rows);
    // SAFETY: these are the parts of a `Vec` that is not dropped.
    unsafe {
        recycle(
            rows.as_mut_ptr(),
            rows.len(),
            rows.capacity(),
            starts.into_memory(),
        )
    };
}

/// This thread's spare of this capacity. If it has none, it keeps the next that it drops.
#[inline(always)]
pub(super) fn take<T>(capacity: usize) -> Option<(Vec<T>, Starts)> {
    let layout = layout_of::<T>(capacity)?;
    let mut spare = ManuallyDrop::new(with_spares(|spares| match spares.place_for(layout) {
        Some(place) => place.take(),
        None => spares.want(layout),
    })?);
    // SAFETY: the memory was allocated with the layout of exactly so many `T`, and has no other owner.
    let rows = unsafe { Vec::from_raw_parts(spare.memory.as_ptr().cast(), 0, capacity) };
    Some((rows, Starts::with_memory(spare.starts.take())))
}

#[inline]
pub(super) fn take_box() -> Box<EmptyBox> {
    with_spares(|spares| spares.boxes.iter_mut().find_map(Option::take)).unwrap_or_else(|| {
        WANTS_ANY.set(true);
        Box::new_uninit()
    })
}

#[inline]
pub(super) fn recycle_box(empty: Box<EmptyBox>) {
    if WANTS_ANY.get() {
        with_spares(|spares| {
            spares
                .boxes
                .iter_mut()
                .find(|place| place.is_none())?
                .replace(empty)
        });
    }
}

/// Frees this thread's spares. Each end of a queue does so as it goes, so none outlasts the queues.
#[inline(always)]
pub(crate) fn free_all() {
    #[inline(never)]
    fn free() {
        WANTS_ANY.set(false);
        drop(with_spares(|spares| Some(mem::take(spares))));
    }
    if WANTS_ANY.get() {
        free();
    }
}
