//! The shim with which the queue runs under plain shuttle, where each atomic access is a step.
#![forbid(unsafe_code)]

pub use shuttle::hint::spin_loop;
pub use shuttle::sync::{Arc, Mutex, MutexGuard, atomic};
pub use shuttle::{thread, thread_local};

/// Shuttle has no clock of its own.
pub fn now() -> std::time::Instant {
    std::time::Instant::now()
}

/// Shuttle does not check accesses against the freeing of their memory.
pub fn retire(_: &mut atomic::AtomicU64) {}

/// Nor does it watch a cell.
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    /// A cell that holds `value`.
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    /// Gives `access` the address of the value.
    pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}
