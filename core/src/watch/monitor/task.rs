//! A task under a monitor.

use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use super::alarm::{Handle, Ringer};
use super::state::Who;
use super::watcher::{End, Monitor};

/// A task that a [`Monitor`] watches while it [runs](Self::run), on any runtime.
///
/// ```
/// use forebay::{Options, monitor::Monitor};
///
/// let monitor = Monitor::new(|hang, monitor| {
///     assert_eq!(hang.blocked[0].node, "echo");
///     monitor.close_queues();
/// });
/// let (tx, rx) = monitor.queue::<u32>("replies", Options::new());
/// let task = monitor.task("echo");
/// task.holds(&tx).holds(&rx);
/// let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
/// assert!(runtime.block_on(task.run(rx.recv_async())).is_err());
/// ```
#[must_use = "a task is watched only while it runs"]
pub struct Task {
    monitor: Monitor,
    handle: Arc<Ringer>,
}

impl Monitor {
    /// A task to watch under `name`. Declare the ends that it [holds](Task::holds), and spawn what
    /// [`Task::run`] gives.
    pub fn task(&self, name: impl Into<String>) -> Task {
        let task = Task {
            monitor: self.clone(),
            handle: Arc::default(),
        };
        self.state()
            .enter(task.who(), name.into(), Some(Handle::of(&task.handle)));
        task
    }
}

impl Task {
    fn who(&self) -> Who {
        Who::Task(Arc::as_ptr(&self.handle).addr())
    }

    /// Declares that only this task uses `end`, as [`Node::holds`](super::Node::holds) does for a thread.
    pub fn holds(&self, end: &impl End) -> &Self {
        self.monitor.set_holder(end, Some(self.who()));
        self
    }

    /// Runs `future` as this task. The task counts as asleep while it awaits only this monitor's
    /// queues: not a timer, a socket, a lock or another task. A timeout around this call is not seen, so
    /// put it inside.
    pub async fn run<F: IntoFuture>(self, future: F) -> F::Output {
        let mut future = pin!(future.into_future());
        // Declared last, so that the task leaves the monitor before its future is dropped.
        let task = self;
        poll_fn(|context| {
            task.monitor.state().wake(task.who());
            task.handle.set(context.waker());
            let polled = future
                .as_mut()
                .poll(&mut Context::from_waker(&Waker::from(Arc::clone(
                    &task.handle,
                ))));
            if polled.is_pending() {
                let hang = task.monitor.state().sleep(task.who(), std::iter::empty());
                task.monitor.report(hang);
            }
            polled
        })
        .await
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let left = self.monitor.state().leave(self.who());
        drop(left);
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}
