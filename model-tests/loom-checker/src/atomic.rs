//! Loom's atomics, with a bound on the stale loads of one execution.
//!
//! Loom lets each load return any store that the thread need not have seen. Beyond two short calls
//! that multiplies the executions past all reach. So once a model's bound is used up, a thread's
//! first load of a new value is made as a compare-and-swap that fails: it reads the newest store,
//! and synchronises no more than the load would have. Races on cells are found as before.
//!
//! Without a bound, each access here is loom's own.

#![expect(missing_docs, reason = "as in std")]

use std::sync::atomic::Ordering::Relaxed;

pub use loom::sync::atomic::{AtomicUsize, Ordering, fence};

use crate::explore::{EVERY_THREAD, STALE_LOADS_LEFT, this_thread};

/// No word of the queue ever holds this.
const NEVER: u64 = 0x5bad_5bad_5bad_5bad;

#[derive(Debug)]
pub struct AtomicU64 {
    word: loom::sync::atomic::AtomicU64,
    newest: std::sync::atomic::AtomicU64,
    /// A bit for each thread that has read or written the newest value.
    seen_by: std::sync::atomic::AtomicU64,
}

impl AtomicU64 {
    pub fn new(value: u64) -> Self {
        Self {
            word: value.into(),
            newest: value.into(),
            seen_by: EVERY_THREAD.into(),
        }
    }

    pub fn load(&self, order: Ordering) -> u64 {
        let Some(left) = STALE_LOADS_LEFT.get() else {
            return self.word.load(order);
        };
        let thread = this_thread();
        let value = if left == 0 && self.seen_by.load(Relaxed) & thread == 0 {
            self.word
                .compare_exchange(NEVER, NEVER, order, order)
                .unwrap_err()
        } else {
            self.word.load(order)
        };
        if value == self.newest.load(Relaxed) {
            self.seen_by.fetch_or(thread, Relaxed);
        } else if let Some(left @ 1..) = STALE_LOADS_LEFT.get() {
            STALE_LOADS_LEFT.set(Some(left - 1));
        } else {
            // A store came in just before the load. This execution is over the bound.
            loom::skip_branch();
        }
        value
    }

    pub fn store(&self, value: u64, order: Ordering) {
        if STALE_LOADS_LEFT.get().is_none() {
            self.word.store(value, order);
        } else {
            // Loom leaves concurrent stores unordered, so that none would be the newest.
            self.swap(value, order);
        }
    }

    fn wrote(&self, value: u64) {
        self.newest.store(value, Relaxed);
        self.seen_by.store(this_thread(), Relaxed);
    }

    pub fn compare_exchange(
        &self,
        old: u64,
        new: u64,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u64, u64> {
        let result = self.word.compare_exchange(old, new, success, failure);
        result.inspect(|_| self.wrote(new))
    }
}

macro_rules! updates {
    ($($name:ident: $new:expr;)*) => {
        impl AtomicU64 {$(
            pub fn $name(&self, value: u64, order: Ordering) -> u64 {
                let old = self.word.$name(value, order);
                self.wrote($new(old, value));
                old
            }
        )*}
    };
}

updates! {
    swap: |_, value| value;
    fetch_add: u64::wrapping_add;
    fetch_sub: u64::wrapping_sub;
    fetch_or: |old, value| old | value;
    fetch_and: |old, value| old & value;
    fetch_min: u64::min;
}

/// Fails unless every access to the word happened before this.
pub fn retire(word: &mut AtomicU64) {
    if !std::thread::panicking() {
        word.word.with_mut(|_| {});
    }
}

/// The low half of a word.
#[derive(Debug)]
pub struct AtomicU32(AtomicU64);

impl AtomicU32 {
    pub fn new(value: u32) -> Self {
        Self(AtomicU64::new(value.into()))
    }

    pub fn load(&self, order: Ordering) -> u32 {
        self.0.load(order) as u32
    }

    pub fn store(&self, value: u32, order: Ordering) {
        self.0.store(value.into(), order);
    }

    pub fn swap(&self, value: u32, order: Ordering) -> u32 {
        self.0.swap(value.into(), order) as u32
    }

    pub fn fetch_add(&self, value: u32, order: Ordering) -> u32 {
        self.0.fetch_add(value.into(), order) as u32
    }

    pub fn compare_exchange(
        &self,
        old: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u32, u32> {
        let result = self
            .0
            .compare_exchange(old.into(), new.into(), success, failure);
        result.map(|old| old as u32).map_err(|found| found as u32)
    }
}

#[derive(Debug)]
pub struct AtomicBool(AtomicU64);

impl AtomicBool {
    pub fn new(value: bool) -> Self {
        Self(AtomicU64::new(value.into()))
    }

    pub fn load(&self, order: Ordering) -> bool {
        self.0.load(order) != 0
    }

    pub fn store(&self, value: bool, order: Ordering) {
        self.0.store(value.into(), order);
    }

    pub fn swap(&self, value: bool, order: Ordering) -> bool {
        self.0.swap(value.into(), order) != 0
    }
}

/// A pointer that is set once, until it is cleared. If it was set before the threads started, loom need not see it read.
#[derive(Debug)]
pub struct AtomicPtr<T> {
    address: AtomicU64,
    settled: std::sync::atomic::AtomicPtr<T>,
}

impl<T> AtomicPtr<T> {
    pub fn new(value: *mut T) -> Self {
        Self {
            address: AtomicU64::new(address_of(value)),
            settled: value.into(),
        }
    }

    pub fn load(&self, order: Ordering) -> *mut T {
        match self.settled.load(Relaxed) {
            settled if settled.is_null() => pointer_to(self.address.load(order)),
            settled => settled,
        }
    }

    pub fn store(&self, null: *mut T, order: Ordering) {
        assert!(null.is_null(), "`load` relies on a pointer being set once");
        self.settled.store(null, Relaxed);
        self.address.store(0, order);
    }

    pub fn compare_exchange(
        &self,
        old: *mut T,
        new: *mut T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<*mut T, *mut T> {
        assert!(old.is_null(), "`load` relies on a pointer being set once");
        let result = self
            .address
            .compare_exchange(0, address_of(new), success, failure);
        if result.is_ok() && this_thread() == EVERY_THREAD {
            self.settled.store(new, Relaxed);
        }
        result.map(pointer_to).map_err(pointer_to)
    }
}

fn address_of<T>(pointer: *mut T) -> u64 {
    pointer.expose_provenance() as u64
}

fn pointer_to<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
