//! Stands in for [`std::sync`]. These are shuttle's locks and channels, which also tell where a thread waits and
//! who holds what, and whose timeouts run out.

mod condvar;
mod locks;
pub mod mpsc;

pub use std::sync::{LazyLock, OnceLock};

pub use condvar::{Barrier, Condvar, WaitTimeoutResult};
pub use locks::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use shuttle::sync::{
    Arc, BarrierWaitResult, LockResult, Once, OnceState, PoisonError, TryLockError, TryLockResult,
    Weak, atomic,
};
