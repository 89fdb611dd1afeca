//! Emptied buffers on their way back to the writers.
//!
//! They travel on a second list of the same kind, whose weights are bytes.

use crate::groups::Starts;
use crate::limit::Limit;
use crate::list::{Item, List};
use crate::sync::atomic::AtomicBool;
use crate::sync::atomic::Ordering::Relaxed;

/// What a spare costs besides its rows: its share of the arena, and the allocator's header.
const OVERHEAD: usize = 128;

pub(crate) struct Spares<T> {
    list: List<(Vec<T>, Starts)>,
    cap: usize,
    /// Set once the queue has a writer. Until then nobody would take a spare.
    wanted: AtomicBool,
}

impl<T> Item for (Vec<T>, Starts) {}

impl<T> Spares<T> {
    pub(crate) fn new(cap: usize) -> Self {
        Self {
            list: List::unmeasured(),
            cap,
            wanted: AtomicBool::new(false),
        }
    }

    pub(crate) fn want(&self) {
        // Ordering: a hint. A receiver that misses it frees a buffer.
        self.wanted.store(self.cap != 0, Relaxed);
    }

    #[inline]
    pub(crate) fn are_wanted(&self) -> bool {
        // Ordering: as in `want`.
        self.wanted.load(Relaxed)
    }

    /// Drops the rows, and keeps their memory if it fits under the cap.
    #[inline(always)]
    pub(crate) fn put(&self, mut rows: Vec<T>, mut starts: Starts) {
        rows.clear();
        starts.clear();
        let bytes = rows.capacity() * size_of::<T>() + starts.heap_bytes() + OVERHEAD;
        if bytes <= self.cap {
            drop(self.list.push(
                || (rows, starts),
                bytes as u64,
                &Limit::of_rows(self.cap as u64),
            ));
        }
    }

    /// Does nothing if there is none.
    #[inline(always)]
    pub(crate) fn take_into(&self, empty: &mut (Vec<T>, Starts)) {
        if let Ok(spare) = self.list.pop(None, || {}) {
            *empty = spare;
        }
    }
}
