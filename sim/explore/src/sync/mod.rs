//! Stands in for [`std::sync`]. It offers what shuttle's does, and also tells where a thread waits and
//! who holds what. Its timeouts run out, on the [run's clock](crate::time).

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
