//! Everything by which threads meet, in one place, so that a model checker can replace it.
//!
//! Under `cfg(forebay_model)` the same names come from a crate called `model_sync`.

#[cfg(forebay_model)]
pub(crate) use model_sync::{Arc, Mutex, MutexGuard, UnsafeCell, atomic, now, spin_loop, thread};
#[cfg(not(forebay_model))]
pub(crate) use real::*;

/// A count on which no guarantee rests, and that a model therefore need not explore.
pub(crate) type Counter = std::sync::atomic::AtomicU64;

/// Whether this is a model's build, in which pools are tiny and nothing spins.
pub(crate) const MODEL: bool = cfg!(forebay_model);

#[cfg(not(forebay_model))]
mod real {
    pub(crate) use std::hint::spin_loop;
    pub(crate) use std::sync::{Arc, Mutex, MutexGuard, atomic};
    pub(crate) use std::thread;

    #[inline]
    pub(crate) fn now() -> std::time::Instant {
        std::time::Instant::now()
    }

    /// The standard cell behind loom's interface, which marks where each access ends.
    pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub(crate) fn new(value: T) -> Self {
            Self(std::cell::UnsafeCell::new(value))
        }

        #[inline]
        pub(crate) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
            access(self.0.get())
        }
    }
}
