//! Tokio's cooperative budget. Without the feature `tokio`, a task is never made to yield.

use std::task::{Context, Poll};

/// Runs one poll, unless the task has to yield first. A result uses up a unit of its budget.
#[inline(always)]
pub(crate) fn budgeted<R>(
    context: &mut Context<'_>,
    poll: impl FnOnce(&mut Context<'_>) -> Poll<R>,
) -> Poll<R> {
    #[cfg(feature = "tokio")]
    let unit = std::task::ready!(tokio::task::coop::poll_proceed(context));
    let polled = poll(context);
    #[cfg(feature = "tokio")]
    if polled.is_ready() {
        unit.made_progress();
    }
    polled
}

/// Uses up a unit of the task's budget, after a yield if none is left.
pub(crate) async fn spend() {
    std::future::poll_fn(|context| budgeted(context, |_| Poll::Ready(()))).await;
}
