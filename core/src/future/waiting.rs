//! A task's wait, withdrawn if its future is dropped.

use std::task::{Context, Poll};

use crate::shared::Shared;
use crate::wait::Wait;
use crate::want::Want;

pub(super) struct Waiting<'a, T> {
    pub(super) shared: &'a Shared<T>,
    pub(super) wait: Wait,
}

impl<'a, T> Waiting<'a, T> {
    #[inline(always)]
    pub(super) fn new(shared: &'a Shared<T>, want: Want) -> Self {
        let wait = Wait::new(want);
        Self { shared, wait }
    }

    #[inline(always)]
    pub(super) fn poll<R>(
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
