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

/// Asks for the cache line at `item`.
#[inline(always)]
pub(crate) fn to_write<T>(item: *const T) {
    prefetch!("prefetchw [{}]", in(reg) item.addr());
}

/// Asks for the memory of so many rows, or for as much of it as is worth asking for at once.
#[inline(always)]
pub(crate) fn rows_to_write<T>(first: *const T, rows: usize) {
    let bytes = rows.saturating_mul(size_of::<T>()).min(MOST_BYTES);
    for line in 0..bytes.div_ceil(LINE) {
        to_write(first.wrapping_byte_add(line * LINE));
    }
}

/// Follows a write to `row`, and asks for the memory that [`rows_to_write`] has left out. For small rows that costs
/// more than it saves, and the processor sees the stride by itself.
#[inline(always)]
pub(crate) fn after_row<T>(row: *const T) {
    if size_of::<T>() >= LINE / 2 {
        rows_to_write(row.wrapping_byte_add(MOST_BYTES), 1);
    }
}
