//! A receiver as a stream.

use std::fmt;
use std::task::{Context, Poll};

use super::error::RecvError;
use super::receiver::{Received, Receiver};
use crate::buffer::Buffer;
use crate::waiting::observer::{Call, Site, here};
use crate::waiting::task::Wait;
use crate::waiting::turns::Kind;

impl<T> Receiver<T> {
    /// The buffers until the queue ends. With the feature `stream`, this is a `Stream`, which panics at an
    /// abandoned end as [`iter`](Self::iter) does.
    ///
    /// A stream is not told when its caller stops waiting, so each buffer wakes every stream that waits. For
    /// hundreds of workers, use [`recv_async`](Self::recv_async).
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn into_stream(self) -> RecvStream<T> {
        RecvStream {
            polling: Polling::new(here()),
            receiver: self,
        }
    }
}

/// The buffers until the queue ends, from [`Receiver::into_stream`].
#[must_use = "a stream does nothing unless it is polled"]
pub struct RecvStream<T> {
    polling: Polling,
    receiver: Receiver<T>,
}

/// What a stream keeps between polls. Its owner must [`cancel`](Self::cancel) it.
pub(super) struct Polling {
    wait: Wait,
    call: Option<Call>,
    site: Site,
}

impl Polling {
    pub(super) fn new(site: Site) -> Self {
        Self {
            wait: Wait::default(),
            call: None,
            site,
        }
    }

    #[inline(always)]
    pub(super) fn poll<T>(
        &mut self,
        receiver: &Receiver<T>,
        context: &mut Context<'_>,
    ) -> Poll<Received<T>> {
        let Self { wait, call, site } = self;
        receiver.poll_receive((wait, Kind::Poller), (call, *site), context)
    }

    pub(super) fn cancel<T>(&mut self, receiver: &Receiver<T>) {
        self.wait.cancel(&*receiver.queue);
    }
}

impl<T> RecvStream<T> {
    /// Takes the next buffer, or arranges for the task to be woken when there may be one.
    #[inline]
    pub fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<Buffer<T>, RecvError>> {
        (self.polling.poll(&self.receiver, context)).map_err(RecvError::of)
    }

    /// The receiver inside.
    pub fn receiver(&self) -> &Receiver<T> {
        &self.receiver
    }

    /// The same buffers, with an abandoned end as a last item, as from [`Receiver::results`].
    #[cfg(feature = "stream")]
    pub fn results(
        mut self,
    ) -> impl futures_core::Stream<Item = Result<Buffer<T>, crate::queue::abandoned::Abandoned>> + Unpin
    {
        Results(Some(move |context: &mut Context<'_>| {
            let received = std::task::ready!(self.polling.poll(&self.receiver, context));
            Poll::Ready(self.receiver.result_of(received))
        }))
    }
}

#[cfg(feature = "stream")]
impl<T> futures_core::Stream for RecvStream<T> {
    type Item = Buffer<T>;

    #[inline(always)]
    fn poll_next(
        self: std::pin::Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Buffer<T>>> {
        let Self { polling, receiver } = self.get_mut();
        let received = std::task::ready!(polling.poll(receiver, context));
        Poll::Ready(receiver.item_of(received))
    }
}

/// Polls a function until that gives no item, or an error.
#[cfg(feature = "stream")]
pub(super) struct Results<F>(pub(super) Option<F>);

#[cfg(feature = "stream")]
impl<F> Unpin for Results<F> {}

#[cfg(feature = "stream")]
impl<I, E, F: FnMut(&mut Context<'_>) -> Poll<Option<Result<I, E>>>> futures_core::Stream
    for Results<F>
{
    type Item = Result<I, E>;

    fn poll_next(
        mut self: std::pin::Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Self::Item>> {
        let polled = self
            .0
            .as_mut()
            .map_or(Poll::Ready(None), |poll| poll(context));
        if matches!(polled, Poll::Ready(None | Some(Err(_)))) {
            self.0 = None;
        }
        polled
    }
}

impl<T> Drop for RecvStream<T> {
    fn drop(&mut self) {
        self.polling.cancel(&self.receiver);
    }
}

impl<T> fmt::Debug for RecvStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RecvStream").field(&self.receiver).finish()
    }
}
