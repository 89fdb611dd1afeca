//! A stage with several workers, whose output keeps the order of its input.

use std::convert::Infallible;
use std::fmt;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::receiver::Receiver;
use super::sender::Sender;
use super::stage::{OrderedError, Stage, Waits};
use crate::buffer::Buffer;
use crate::queue::abandoned::BoxedError;
use crate::sync::Arc;
use crate::waiting::observer::here;

/// Several workers between two queues, with the output in the order of the input.
///
/// Each worker calls [`run`](Self::run) on a clone. Each buffer's result travels as one buffer, so groups stay whole.
/// When the input ends, so does the stage's part in the output. If a worker fails or panics, the stage takes no
/// more input, sends the results that come before that buffer, and abandons the output with the reason.
///
/// ```
/// let (tx, rx) = forebay::bounded::<u32>(100);
/// let (next, squares) = forebay::bounded::<u32>(100);
/// let stage = forebay::Ordered::new(rx, next, 16);
/// std::thread::scope(|scope| {
///     for _ in 0..4 {
///         scope.spawn(|| stage.run(|buffer| buffer.iter().map(|row| row * row).collect::<Vec<_>>()).unwrap());
///     }
///     scope.spawn(move || (0..1_000).try_for_each(|row| tx.send_one(row)).unwrap());
///     assert!(squares.into_reader().eq((0..1_000).map(|row| row * row)));
/// });
/// ```
pub struct Ordered<T, U>(Arc<Stage<T, U>>);

impl<T, U> Ordered<T, U> {
    /// A stage from `input` to `output`, with at most `window` buffers between the two. So one slow buffer holds
    /// up the others, and does not fill the memory.
    ///
    /// # Panics
    ///
    /// If `window` is zero.
    #[track_caller]
    pub fn new(input: Receiver<T>, output: Sender<U>, window: usize) -> Self {
        assert!(
            window != 0,
            "an ordered stage needs a window of at least one buffer"
        );
        Self(Arc::new(Stage::new(input, output, window)))
    }

    /// Works on buffers until the stage ends. `work` returns anything that [`Sender::send`] takes.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn run<R: Into<Buffer<U>>>(
        &self,
        mut work: impl FnMut(Buffer<T>) -> R,
    ) -> Result<(), OrderedError> {
        self.try_run(|buffer| Ok::<R, Infallible>(work(buffer)))
    }

    /// Like [`run`](Self::run), for work that may fail. Its error ends the stage, and is the reason.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_run<R: Into<Buffer<U>>, E: Into<BoxedError>>(
        &self,
        mut work: impl FnMut(Buffer<T>) -> Result<R, E>,
    ) -> Result<(), OrderedError> {
        let worker = self.0.work(
            |buffer| std::future::ready(work(buffer)),
            Waits::AsThread,
            here(),
        );
        match pin!(worker).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => unreachable!("a thread blocks, and its work is ready at once"),
        }
    }

    /// Like [`run`](Self::run), for a task. If the future is dropped while it waits for input, the other workers
    /// carry on. If it has a buffer in hand, the stage ends as after a failure.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn run_async<R: Into<Buffer<U>>, F: Future<Output = R>>(
        &self,
        mut work: impl FnMut(Buffer<T>) -> F,
    ) -> impl Future<Output = Result<(), OrderedError>> {
        let work = move |buffer: Buffer<T>| {
            let working = work(buffer);
            async move { Ok::<R, Infallible>(working.await) }
        };
        self.0.work(work, Waits::AsTask, here())
    }

    /// Like [`try_run`](Self::try_run), for a task.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_run_async<
        R: Into<Buffer<U>>,
        E: Into<BoxedError>,
        F: Future<Output = Result<R, E>>,
    >(
        &self,
        work: impl FnMut(Buffer<T>) -> F,
    ) -> impl Future<Output = Result<(), OrderedError>> {
        self.0.work(work, Waits::AsTask, here())
    }
}

impl<T, U> Clone for Ordered<T, U> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T, U> fmt::Debug for Ordered<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ordered").finish_non_exhaustive()
    }
}
