//! A number for each thread that asks, which no other ever has. Unlike a `ThreadId`, it takes one load to read.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::Counter;

#[cfg(not(forebay_model))]
thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
#[cfg(forebay_model)]
model_sync::thread_local!(
    static NUMBER: Cell<u64> = Cell::new(0);
);

/// Zero until the thread has been [`assigned`] one.
#[inline(always)]
pub(crate) fn or_zero() -> u64 {
    NUMBER.with(Cell::get)
}

#[cold]
pub(crate) fn assigned() -> u64 {
    static LAST: Counter = Counter::new(0);
    if or_zero() == 0 {
        // Ordering: the numbers need only differ.
        NUMBER.with(|number| number.set(LAST.fetch_add(1, Relaxed) + 1));
    }
    or_zero()
}
