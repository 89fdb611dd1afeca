//! Sending and receiving from tasks, on any runtime.
//!
//! Dropping a future at any point loses no row and no wake-up: its rows are the caller's or the
//! writer's again, and its turn passes on.

mod feed;
mod push;
mod receive;
mod send;

use std::task::{Context, Poll};

use crate::shared::Shared;
use crate::wait::Wait;
use crate::want::Want;
pub use receive::RecvStream;

/// A task's wait, withdrawn if its future is dropped.
struct Waiting<'a, T> {
    shared: &'a Shared<T>,
    wait: Wait,
}

impl<'a, T> Waiting<'a, T> {
    #[inline(always)]
    fn new(shared: &'a Shared<T>, want: Want) -> Self {
        let wait = Wait::new(want);
        Self { shared, wait }
    }

    #[inline(always)]
    fn poll<R>(
        &mut self,
        context: &mut Context<'_>,
        attempt: impl FnMut() -> Option<R>,
    ) -> Poll<R> {
        self.wait.poll(self.shared, context, attempt)
    }
}

impl<T> Drop for Waiting<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.wait.end(self.shared);
    }
}
