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
        // Its destructor would now do nothing, but is not inlined.
        std::mem::forget(unit);
    }
    polled
}

/// Uses up a unit of the task's budget, after a yield if none is left.
pub(crate) async fn spend() {
    std::future::poll_fn(|context| budgeted(context, |_| Poll::Ready(()))).await;
}

/// So many lone rows count as one buffer. To ask tokio for each would cost a third of their speed.
#[cfg(feature = "tokio")]
const ROWS_IN_A_UNIT: u8 = 16;

#[cfg(feature = "tokio")]
thread_local! {
    /// The rows that this thread's tasks may still pass on the unit that was spent last.
    static ROWS_LEFT: std::cell::Cell<u8> = const { std::cell::Cell::new(0) };
}

/// Pays for a row that is likely to pass at once, unless the task has no budget left.
#[inline(always)]
pub(crate) fn try_spend() -> bool {
    #[cfg(feature = "tokio")]
    {
        #[inline(never)]
        fn spend_a_unit() -> bool {
            let context = &mut Context::from_waker(std::task::Waker::noop());
            let is_spent = budgeted(context, |_| Poll::Ready(())).is_ready();
            ROWS_LEFT.set(if is_spent { ROWS_IN_A_UNIT - 1 } else { 0 });
            is_spent
        }
        ROWS_LEFT
            .get()
            .checked_sub(1)
            .map(|left| ROWS_LEFT.set(left))
            .is_some()
            || spend_a_unit()
    }
    #[cfg(not(feature = "tokio"))]
    true
}

/// The same for a whole buffer.
#[inline(always)]
pub(crate) fn try_spend_a_unit() -> bool {
    let is_spent = try_spend();
    spend_the_rest();
    is_spent
}

/// What has passed was a whole buffer, which uses up the rest of its unit.
#[inline(always)]
pub(crate) fn spend_the_rest() {
    #[cfg(feature = "tokio")]
    ROWS_LEFT.set(0);
}
