//! A part of a queue that is made when it is first needed, so that a new queue costs little.

use std::marker::PhantomData;
use std::ptr;

use super::atomic::AtomicPtr;
use super::atomic::Ordering::{Acquire, Relaxed, Release};

/// Unlike std's `OnceLock`, it makes nobody wait for a thread that stalls, and a model checker sees it.
pub(crate) struct OnceBox<T> {
    value: AtomicPtr<T>,
    /// The value is shared between threads, and may be made by one and dropped by another.
    shares: PhantomData<std::sync::Arc<T>>,
}

impl<T> OnceBox<T> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            value: AtomicPtr::new(ptr::null_mut()),
            shares: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&T> {
        // Ordering: pairs with the compare-and-swap in `init`, so the value is complete.
        let value = self.value.load(Acquire);
        // SAFETY: unless it is null, it is a box that lives as long as `self`.
        unsafe { value.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    #[inline(never)]
    fn init(&self, make: impl FnOnce() -> T) -> &T {
        let made = Box::into_raw(Box::new(make()));
        // Ordering: Release pairs with `get`, and with the Acquire by which a loser reaches the winner's value.
        let race = (self.value).compare_exchange(ptr::null_mut(), made, Release, Acquire);
        let value = race.map(|_| made).unwrap_or_else(|winner| {
            // SAFETY: it was boxed just above, and no other thread has seen it.
            drop(unsafe { Box::from_raw(made) });
            winner
        });
        // SAFETY: as in `get`.
        unsafe { &*value }
    }
}

impl<T> Drop for OnceBox<T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn free<T>(_: Box<T>) {}
        // Ordering: `&mut self` comes after every other access.
        let value = self.value.load(Relaxed);
        if !value.is_null() {
            // SAFETY: this rebuilds the box that `init` took apart, and no borrow of it outlives `self`.
            free(unsafe { Box::from_raw(value) });
        }
    }
}
