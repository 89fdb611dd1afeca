//! Receiving from a task.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::waiting::Waiting;
use crate::buffer::Buffer;
use crate::error::RecvError;
use crate::receiver::Receiver;
use crate::record::{self, Act, Call, Site};
use crate::recorded;
use crate::wait::Wait;
use crate::want::Want;

impl<T> Receiver<T> {
    /// Like [`recv`](Self::recv), for a task. If the future is dropped, no buffer was taken.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// std::thread::spawn(move || tx.send([1, 2]));
    /// assert_eq!(rx.recv_async().await.unwrap(), [1, 2]);
    /// # });
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_async(&self) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        self.recv_async_at(record::here(), |buffer| buffer)
    }

    #[inline]
    pub(crate) fn recv_async_at(
        &self,
        site: Site,
        extend: impl Fn(Buffer<T>) -> Buffer<T> + Unpin,
    ) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        Receiving {
            waiting: Waiting::new(&self.shared, Want::Buffer),
            // Made at once, so that a recording shows the arms of a `select!` that were never polled.
            call: self.shared.tap.call(Act::Receive, site),
            extend,
        }
    }

    /// The buffers until the queue ends. With the feature `stream`, this is a `Stream`.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn into_stream(self) -> RecvStream<T> {
        let wait = Wait::new(Want::Buffer);
        RecvStream {
            receiver: self,
            wait,
            site: record::here(),
            call: None,
        }
    }
}

/// Unlike that of an `async` block, its `poll` can be inlined, so the buffer is not copied on its way out.
struct Receiving<'a, T, F> {
    waiting: Waiting<'a, T>,
    call: Call,
    extend: F,
}

impl<T, F: Fn(Buffer<T>) -> Buffer<T> + Unpin> Future for Receiving<'_, T, F> {
    type Output = Result<Buffer<T>, RecvError>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self {
            waiting,
            call,
            extend,
        } = self.get_mut();
        let shared = waiting.shared;
        call.begin();
        let result = ready!(waiting.poll(
            context,
            #[inline(always)]
            || shared.take()
        ))
        .map(&*extend);
        recorded::received(call, Some(&result));
        Poll::Ready(result.map_err(RecvError::ended))
    }
}

/// The buffers until the queue ends, from [`Receiver::into_stream`].
#[derive(Debug)]
#[must_use = "a stream does nothing unless it is polled"]
pub struct RecvStream<T> {
    call: Option<Call>,
    site: Site,
    receiver: Receiver<T>,
    wait: Wait,
}

impl<T> RecvStream<T> {
    /// Takes the next buffer, or arranges for the task to be woken when there may be one.
    pub fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<Buffer<T>, RecvError>> {
        let shared = &*self.receiver.shared;
        let call = self
            .call
            .get_or_insert_with(|| shared.tap.begin(Act::Receive, self.site));
        let result = ready!(self.wait.poll(shared, context, || shared.take()));
        recorded::received(call, Some(&result));
        self.call = None;
        Poll::Ready(result.map_err(RecvError::ended))
    }

    /// The receiver inside, for instance to ask whether the queue [was
    /// abandoned](Receiver::is_abandoned).
    pub fn receiver(&self) -> &Receiver<T> {
        &self.receiver
    }
}

#[cfg(feature = "stream")]
impl<T> futures_core::Stream for RecvStream<T> {
    type Item = Buffer<T>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Buffer<T>>> {
        self.get_mut().poll_recv(context).map(Result::ok)
    }
}

impl<T> Drop for RecvStream<T> {
    fn drop(&mut self) {
        self.wait.end(&*self.receiver.shared);
    }
}
