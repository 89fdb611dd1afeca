//! The queue's synchronisation primitives over a scheduler that controls each atomic step.
//!
//! Threads are coroutines, and memory is sequentially consistent. A [`Machine`] moves one thread
//! by one step at a time, so its caller can choose any schedule, or freeze a thread for good.
//! Code outside a machine's threads runs straight through, which suits setting up and checking.

pub mod atomic;
mod explore;
mod machine;
mod mutex;
mod running;

pub use atomic::{UnsafeCell, retire};
pub use explore::{explore, race};
pub use machine::{Machine, Stuck, Task};
pub use mutex::{Mutex, MutexGuard};
pub use running::{LocalKey, Sleeper, span, step as spin_loop, yield_now};
pub use std::sync::Arc;

/// No wait starts before a race here, so none need be kept from running out.
pub fn linger() {}

/// Stands in for [`std::thread_local`], with a value for each of a machine's threads.
#[macro_export]
macro_rules! thread_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $first:expr;)*) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::LocalKey<$type> = $crate::LocalKey::new(|| $first);
    )*};
}
