//! Everything by which threads meet, in one place, so that a model checker can replace it.
//!
//! Under `cfg(forebay_model)` the same names come from a crate called `model_sync`.

pub(crate) mod clock;
#[allow(unsafe_code)]
pub(crate) mod counted;
#[allow(unsafe_code)]
pub(crate) mod once_box;
#[allow(unsafe_code)]
pub(crate) mod prefetch;
pub(crate) mod thread_number;
#[allow(unsafe_code)]
pub(crate) mod ticks;

#[cfg(forebay_model)]
pub(crate) use model_sync::{
    Arc, Mutex, MutexGuard, UnsafeCell, atomic, now, retire, spin_loop, thread,
};
#[cfg(not(forebay_model))]
pub(crate) use real::*;

use std::sync::{PoisonError, TryLockError};

/// A count on which no guarantee rests, and that a model therefore need not explore.
pub(crate) type Counter = std::sync::atomic::AtomicU64;

/// Whether this is a model's build, in which nothing spins.
pub(crate) const MODEL: bool = cfg!(forebay_model);

/// Whether its rings and counts are tiny too, so that a few steps reach each case.
pub(crate) const TINY: bool = MODEL && !cfg!(forebay_full_size);

/// Keeps the fields before it and those after it off one cache line. Unlike an alignment, it does not
/// slow the allocation of a queue.
pub(crate) struct Gap(
    #[expect(dead_code, reason = "it only takes up room")] std::mem::MaybeUninit<[u64; 7]>,
);

impl Gap {
    pub(crate) const NEW: Self = Self(std::mem::MaybeUninit::uninit());
}

/// No lock of the queue is held across a user's code, so poison says nothing about its contents.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

#[cfg(not(forebay_model))]
mod real {
    pub(crate) use std::hint::spin_loop;
    pub(crate) use std::sync::{Arc, Mutex, MutexGuard, atomic};
    pub(crate) use std::thread;

    #[inline]
    pub(crate) fn now() -> std::time::Instant {
        std::time::Instant::now()
    }

    /// Marks where a word's memory is freed, which in a model must come after every access to it.
    #[inline(always)]
    pub(crate) fn retire(_: &mut atomic::AtomicU64) {}

    /// The standard cell behind loom's interface, which marks where each access ends.
    pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        #[inline(always)]
        pub(crate) fn new(value: T) -> Self {
            Self(std::cell::UnsafeCell::new(value))
        }

        #[inline(always)]
        pub(crate) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
            access(self.0.get())
        }
    }
}
