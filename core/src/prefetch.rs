//! Asking for memory that another core used last, some time before it is needed. These are only
//! hints, so no address need be valid.

#![cfg_attr(any(not(target_arch = "x86_64"), miri), allow(unused_variables))]

macro_rules! prefetch {
    ($($instruction:tt)*) => {
        // SAFETY: a prefetch changes no memory or register, and cannot fault.
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        unsafe {
            std::arch::asm!($($instruction)*, options(nomem, nostack, preserves_flags));
        }
    };
}

pub(crate) const LINE: usize = 64;

/// The most bytes that are asked for at once.
const MOST_BYTES: usize = 1024;

/// The first cache lines of some memory, in one word: their address, and in its low bits their number.
#[derive(Clone, Copy)]
pub(crate) struct Lines(pub(crate) u64);

impl Lines {
    /// No lines. No value of this type is zero, which in a node means that it holds no item.
    pub(crate) const NONE: Self = Self(LINE as u64);

    #[inline(always)]
    pub(crate) fn of<T>(memory: &[T]) -> Self {
        let (address, bytes) = (memory.as_ptr().addr(), size_of_val(memory).min(MOST_BYTES));
        let lines = (address % LINE + bytes.max(1)).div_ceil(LINE);
        Self((address - address % LINE + lines) as u64)
    }

    #[inline(always)]
    pub(crate) fn fetch_to_read(self) {
        let word = self.0 as usize;
        for line in 0..word % LINE {
            prefetch!("prefetcht0 [{}]", in(reg) word.wrapping_add(line * LINE));
        }
    }
}

/// Asks for the memory at `item`.
#[inline(always)]
pub(crate) fn to_write<T>(item: &T) {
    row_to_write::<T>(std::ptr::from_ref(item).addr(), 0);
}

/// Asks for the memory of a `row` in an array of `T` at the address `first`.
#[inline(always)]
pub(crate) fn row_to_write<T>(first: usize, row: usize) {
    // The instruction scales the index itself, which spares the caller's loop an addition.
    let index = row.wrapping_mul(size_of::<T>() / scale::<T>());
    for line in 0..size_of::<T>().min(MOST_BYTES).div_ceil(LINE) {
        let first = first.wrapping_add(line * LINE);
        prefetch!("prefetchw [{} + {} * {}]", in(reg) first, in(reg) index, const scale::<T>());
    }
}

/// The largest of 1, 2, 4 and 8 that divides the size of `T`.
const fn scale<T>() -> usize {
    1 << (size_of::<T>() | 8).trailing_zeros()
}
