//! An array that doubles without a lock, and whose items never move until it is dropped.
//!
//! An index that was valid once is valid for good. That is what lets a late thread look at a
//! recycled node without hazard pointers or epochs.

use std::marker::PhantomData;
use std::ptr;

use crate::sync::MODEL;
use crate::sync::atomic::AtomicPtr;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Segment 0 holds `2^FIRST_BITS` items, and each later one as many as all before it.
const FIRST_BITS: u32 = if MODEL { 1 } else { 3 };

/// Indices stay below `2^30`.
pub(crate) const SEGMENTS: usize = if MODEL { 8 } else { 31 - FIRST_BITS as usize };

pub(crate) struct Arena<T> {
    /// Filled from the front. Each goes from null to a boxed slice once.
    segments: [AtomicPtr<T>; SEGMENTS],
    /// Items are shared between threads, and may be made by one and dropped by another.
    items: PhantomData<std::sync::Arc<T>>,
}

/// The index of the first item of `segment`, which is also the number of items before it.
#[inline]
const fn start_of(segment: usize) -> u32 {
    ((1 << segment) >> 1) << FIRST_BITS
}

#[inline]
const fn len_of(segment: usize) -> usize {
    1 << offset_bits(segment)
}

#[inline]
const fn segment_of(index: u32) -> usize {
    (u32::BITS - (index >> FIRST_BITS).leading_zeros()) as usize
}

/// The bits that an offset in `segment` needs.
#[inline]
pub(crate) const fn offset_bits(segment: usize) -> u32 {
    FIRST_BITS + segment.saturating_sub(1) as u32
}

/// The segment of an index, and its offset there.
#[inline]
pub(crate) const fn locate(index: u32) -> (usize, u64) {
    let segment = segment_of(index);
    (segment, (index - start_of(segment)) as u64)
}

pub(crate) const fn index_of(segment: usize, offset: u64) -> u32 {
    start_of(segment) + offset as u32
}

impl<T: Default> Arena<T> {
    pub(crate) fn new() -> Self {
        Self {
            segments: std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
            items: PhantomData,
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        let (segment, offset) = locate(index);
        self.get_in(segment, offset)
    }

    /// The higher bits of `offset` are ignored.
    #[inline]
    pub(crate) fn get_in(&self, segment: usize, offset: u64) -> Option<&T> {
        // Ordering: pairs with the Release in `grow`, so the items are initialised.
        let first = self.segments.get(segment)?.load(Acquire);
        if first.is_null() {
            return None;
        }
        // SAFETY: `first` heads a slice of `len_of(segment)` items that lives as long as `self`,
        // and that length is a power of two, so the mask keeps the offset below it.
        Some(unsafe { &*first.add(offset as usize & (len_of(segment) - 1)) })
    }

    /// The items, a segment at a time.
    #[inline]
    pub(crate) fn segments(&self) -> impl Iterator<Item = &[T]> {
        self.segments
            .iter()
            .enumerate()
            .map_while(|(segment, first)| {
                // Ordering: as in `get_in`.
                let first = first.load(Acquire);
                // SAFETY: unless it is null, `first` heads so many items, which live as long as `self`.
                (!first.is_null())
                    .then(|| unsafe { std::slice::from_raw_parts(first, len_of(segment)) })
            })
    }

    pub(crate) fn len(&self) -> u32 {
        start_of(self.segments().count())
    }

    /// Doubles an arena that was seen to hold `len` items, unless another thread already has.
    #[cold]
    pub(crate) fn grow(&self, len: u32) {
        let segment = segment_of(len);
        assert!(segment < SEGMENTS, "a queue cannot hold more buffers");
        let items: Box<[T]> = (0..len_of(segment)).map(|_| T::default()).collect();
        let first = Box::into_raw(items).cast::<T>();
        // Ordering: pairs with the Acquire in `get`. The loser reaches the items through `get`.
        let race =
            self.segments[segment].compare_exchange(ptr::null_mut(), first, Release, Relaxed);
        if race.is_err() {
            // SAFETY: it was boxed just above, and no other thread has seen it.
            unsafe { free(first, segment) };
        }
    }
}

/// # Safety
///
/// `first` must come from `grow` for this `segment`, and must not be used again.
unsafe fn free<T>(first: *mut T, segment: usize) {
    // SAFETY: this rebuilds the box that `grow` took apart.
    drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(first, len_of(segment))) });
}

impl<T> Drop for Arena<T> {
    fn drop(&mut self) {
        for (segment, first) in self.segments.iter().enumerate() {
            // Ordering: `&mut self` comes after every other access.
            let first = first.load(Relaxed);
            if !first.is_null() {
                // SAFETY: `grow` stored it, and no borrow of an item outlives `self`.
                unsafe { free(first, segment) };
            }
        }
    }
}
