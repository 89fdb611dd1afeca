//! The memory of a list: rings, each twice as long as the last, which stay until the list is dropped.
//!
//! So a place that was valid once is valid for good. That is what lets a late thread look at a
//! recycled node without hazard pointers or epochs.

use std::marker::PhantomData;
use std::ptr;

use crate::sync::MODEL;
use crate::sync::atomic::AtomicPtr;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Ring 0 holds `2^FIRST_BITS` items.
const FIRST_BITS: u32 = if MODEL { 1 } else { 3 };

/// The last holds `2^30` items.
pub(super) const RINGS: usize = if MODEL { 7 } else { 31 - FIRST_BITS as usize };

/// An entry for each number of five bits, so that a look-up by such a number needs no check.
const TABLE: usize = if MODEL { RINGS } else { 32 };

/// Each ring's length less one, which is quicker to look up than to work out.
const MASKS: [usize; TABLE] = {
    let (mut masks, mut ring) = ([0; TABLE], 0);
    while ring < RINGS {
        masks[ring] = (1 << (FIRST_BITS + ring as u32)) - 1;
        ring += 1;
    }
    masks
};

/// The bits that an offset in `ring` needs.
pub(super) fn offset_bits(ring: usize) -> u32 {
    MASKS[ring].count_ones()
}

pub(super) struct Arena<T> {
    /// Filled from the front. Each goes from null to a boxed slice once.
    rings: [AtomicPtr<T>; TABLE],
    /// Items are shared between threads, and may be made by one and dropped by another.
    items: PhantomData<std::sync::Arc<T>>,
}

/// Items of which the last is followed by the first. Their number is a power of two.
pub(super) struct Ring<'a, T>(&'a [T]);

impl<'a, T> Ring<'a, T> {
    #[inline(always)]
    pub(super) fn at(&self, position: u64) -> &'a T {
        // SAFETY: no ring is empty, and the mask keeps the offset below the length.
        unsafe { self.0.get_unchecked(position as usize & (self.0.len() - 1)) }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> u64 {
        self.0.len() as u64
    }
}

impl<T> Arena<T> {
    pub(super) fn new() -> Self {
        Self {
            rings: std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
            items: PhantomData,
        }
    }

    /// `None` until the arena has grown so far.
    #[inline(always)]
    pub(super) fn ring(&self, number: usize) -> Option<Ring<'_, T>> {
        // Ordering: pairs with the Release in `grow`, so the items are initialised.
        let first = self.rings.get(number)?.load(Acquire);
        // SAFETY: unless it is null, `first` heads so many items, which live as long as `self`.
        (!first.is_null()).then(|| Ring(unsafe { &*items_of(first, number) }))
    }

    /// Adds the ring of this `number`, unless another thread already has. `item` is given each offset.
    #[cold]
    pub(super) fn grow(&self, number: usize, item: impl Fn(u64) -> T) {
        assert!(number < RINGS, "a queue cannot hold more buffers");
        let items: Box<[T]> = (0..=MASKS[number] as u64).map(item).collect();
        let items = Box::into_raw(items);
        // Ordering: pairs with the Acquire in `ring`, through which the loser reaches the items too.
        let race =
            self.rings[number].compare_exchange(ptr::null_mut(), items.cast(), Release, Relaxed);
        if race.is_err() {
            // SAFETY: it was boxed just above, and no other thread has seen it.
            drop(unsafe { Box::from_raw(items) });
        }
    }
}

#[inline(always)]
fn items_of<T>(first: *mut T, ring: usize) -> *mut [T] {
    ptr::slice_from_raw_parts_mut(first, MASKS[ring] + 1)
}

impl<T> Drop for Arena<T> {
    fn drop(&mut self) {
        for (number, first) in self.rings.iter().enumerate() {
            // Ordering: `&mut self` comes after every other access.
            let first = first.load(Relaxed);
            if !first.is_null() {
                // SAFETY: this rebuilds the box that `grow` took apart, and no borrow of an item outlives `self`.
                drop(unsafe { Box::from_raw(items_of(first, number)) });
            }
        }
    }
}
