//! Users' code that runs in the middle of a call: a waker, its destructor, or a tracing subscriber.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Stops a panic of `call`, which has been through the panic hook. To unwind further would strand the later sleepers,
/// drop a buffer that has been taken, or make a send that is done look unfinished.
#[inline]
pub(crate) fn contain(call: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(call)) {
        // Its destructor is the user's code too.
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}
