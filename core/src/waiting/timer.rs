//! A task's wait for an alarm of its queue. The queue has no thread, so only a runtime can time it.

use std::task::{Context, Poll};

use super::observer::Steering;
use super::waitable::Alarm;

#[derive(Debug, Default)]
pub(super) struct Timer {
    #[cfg(feature = "tokio")]
    sleep: Option<(Alarm, std::pin::Pin<Box<tokio::time::Sleep>>)>,
}

impl Timer {
    /// Outside tokio it is ready at once, since rows may come early but not late.
    pub(super) fn poll(
        &mut self,
        alarm: Alarm,
        steering: Option<&dyn Steering>,
        context: &mut Context<'_>,
    ) -> Poll<()> {
        if let Some(steering) = steering.filter(|_| !alarm.left.is_zero()) {
            steering.wake_after(alarm.left, context.waker());
            return Poll::Pending;
        }
        #[cfg(feature = "tokio")]
        if crate::sync::clock::HAS_CLOCK && tokio::runtime::Handle::try_current().is_ok() {
            if (self.sleep.as_ref()).is_some_and(|(set, _)| set.due != alarm.due) {
                self.clear();
            }
            let new = || (alarm, Box::pin(tokio::time::sleep(alarm.left)));
            std::task::ready!(self.sleep.get_or_insert_with(new).1.as_mut().poll(context));
            self.clear();
        }
        Poll::Ready(())
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        #[cfg(feature = "tokio")]
        if let Some(sleep) = self.sleep.take() {
            // It holds the task's waker.
            super::contain::contain(|| drop(sleep));
        }
    }
}
