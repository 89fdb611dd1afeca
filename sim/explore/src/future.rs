//! Shuttle's executor, whose tasks also tell where they wait, and timers on the [run's clock](crate::time).

use std::fmt;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use shuttle::future as inner;
pub use shuttle::future::{AbortHandle, JoinError, batch_semaphore, yield_now};

use crate::outcome::Reason;
use crate::run::clock::{Sleeper, TimerId};
use crate::run::current::{self, Waiting};
use crate::run::threads;

/// Starts a task.
#[track_caller]
pub fn spawn<F: Future<Output: Send> + Send + 'static>(work: F) -> JoinHandle<F::Output> {
    spawn_local(work)
}

/// Starts a task that need not be `Send`.
#[track_caller]
pub fn spawn_local<F: Future + 'static>(work: F) -> JoinHandle<F::Output> {
    let (inner, number) = threads::spawn("task", None, || {
        inner::spawn_local(threads::live_async(work))
    });
    JoinHandle {
        inner,
        number,
        waiting: None,
    }
}

/// Runs a future on the calling thread, until it is done.
#[track_caller]
pub fn block_on<F: Future>(work: F) -> F::Output {
    let _waiting = Waiting::new(Reason::Future);
    inner::block_on(work)
}

/// The result of a task. To drop it lets the task go on.
pub struct JoinHandle<T> {
    inner: inner::JoinHandle<T>,
    number: usize,
    waiting: Option<Waiting>,
}

impl<T> JoinHandle<T> {
    /// Cancels the task at its next `await`.
    pub fn abort(&self) {
        self.inner.abort();
    }

    /// A handle that can only do that.
    pub fn abort_handle(&self) -> AbortHandle {
        self.inner.abort_handle()
    }

    /// Whether the task has ended.
    pub fn is_finished(&self) -> bool {
        threads::has_ended(self.number)
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    #[track_caller]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.waiting = None;
        let polled = Pin::new(&mut self.inner).poll(context);
        if polled.is_pending() {
            self.waiting = Some(Waiting::new(Reason::Join(self.number)));
        }
        polled
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}

/// A future that is ready once so much time has passed. It suits
/// [`recv_block_within_using`](forebay::Receiver::recv_block_within_using).
#[track_caller]
pub fn sleep(time: Duration) -> Sleep {
    Sleep {
        deadline: current::deadline_after(time),
        timer: None,
        waiting: None,
    }
}

/// The result of `work`, unless so much time passes first.
#[track_caller]
pub fn timeout<F: Future>(
    time: Duration,
    work: F,
) -> impl Future<Output = Result<F::Output, Elapsed>> {
    let mut sleep = sleep(time);
    async move {
        let mut work = pin!(work);
        poll_fn(|context| match work.as_mut().poll(context) {
            Poll::Ready(result) => Poll::Ready(Ok(result)),
            Poll::Pending => sleep.poll_timer(context).map(|()| Err(Elapsed)),
        })
        .await
    }
}

/// The error of a [`timeout`] that has run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Elapsed;

impl std::fmt::Display for Elapsed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the time has run out")
    }
}

impl std::error::Error for Elapsed {}

/// The future of [`sleep`].
#[derive(Debug)]
#[must_use = "a future does nothing unless it is polled"]
pub struct Sleep {
    deadline: Option<Instant>,
    timer: Option<TimerId>,
    waiting: Option<Waiting>,
}

impl Sleep {
    fn cancel(&mut self) {
        current::try_with(|run| run.clock.cancel(self.timer.take()));
    }

    fn poll_timer(&mut self, context: &mut Context<'_>) -> Poll<()> {
        self.cancel();
        // A loop of sleeps that are over at once must not keep the turn.
        current::step(None);
        if current::has_passed(self.deadline) {
            return Poll::Ready(());
        }
        let sleeper = Sleeper::Task(context.waker().clone());
        self.timer = self
            .deadline
            .and_then(|deadline| current::with(|run| run.clock.set(deadline, sleeper)));
        Poll::Pending
    }
}

impl Future for Sleep {
    type Output = ();

    #[track_caller]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        self.waiting = None;
        let polled = self.poll_timer(context);
        if polled.is_pending() {
            self.waiting = Some(Waiting::new(Reason::Other("in a sleep")));
        }
        polled
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        self.cancel();
    }
}
