//! Sending and receiving from tasks, on any runtime.
//!
//! No future here owns a row between two polls, so dropping one at any point loses nothing. And
//! since every wake-up reaches every task, a dropped future cannot swallow one.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::buffer::Buffer;
use crate::error::{RecvError, SendError};
use crate::grouping::Grouping;
use crate::list::Refusal;
use crate::receiver::Receiver;
use crate::record::{self, Act, Call, Outcome, Site};
use crate::recorded;
use crate::sender::Sender;
use crate::shared::Shared;
use crate::sync::Arc;
use crate::wait::Wait;
use crate::waitable::Want;
use crate::writer::Writer;

/// A task's wait, withdrawn if its future is dropped.
struct Waiting<'a, T> {
    shared: &'a Shared<T>,
    wait: Wait,
}

impl<'a, T> Waiting<'a, T> {
    #[inline]
    fn new(shared: &'a Shared<T>, want: Want) -> Self {
        let wait = Wait::new(want);
        Self { shared, wait }
    }

    #[inline]
    fn poll<R>(&mut self, context: &Context<'_>, attempt: impl FnMut() -> Option<R>) -> Poll<R> {
        self.wait.poll(self.shared, context, attempt)
    }
}

impl<T> Drop for Waiting<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.wait.end(self.shared);
    }
}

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

    pub(crate) fn recv_async_at(
        &self,
        site: Site,
        extend: impl FnOnce(Buffer<T>) -> Buffer<T>,
    ) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        // Made at once, so that a recording shows the arms of a `select!` that were never polled.
        let mut call = self.shared.tap.call(Act::Receive, site);
        async move {
            call.begin();
            let mut waiting = Waiting::new(&self.shared, Want::Buffer);
            let result = poll_fn(|context| waiting.poll(context, || self.shared.take()))
                .await
                .map(extend);
            recorded::received(&mut call, Some(&result));
            result.map_err(RecvError::ended)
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

impl<T> Sender<T> {
    /// Like [`send`](Self::send), for a task. `rows` is a `Vec` or a [`Buffer`].
    ///
    /// The rows stay in `rows` while the send waits, so if the future is dropped they are still
    /// there. Once it completes `rows` is empty: they were sent, or are in the error.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut rows = vec![1, 2];
    /// tx.send_async(&mut rows).await.unwrap();
    /// assert!(rows.is_empty() && rx.len() == 2);
    /// # });
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn send_async<R>(&self, rows: &mut R) -> impl Future<Output = Result<(), SendError<T>>>
    where
        R: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>>,
    {
        self.send_as(self.shared.tap.call(Act::SendBuffer, record::here()), rows)
    }

    async fn send_as<R>(&self, mut call: Call, rows: &mut R) -> Result<(), SendError<T>>
    where
        R: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>>,
    {
        // The user's size function runs while the rows are still the caller's.
        if self.shared.exceeds_size_cap(rows.as_ref()) {
            return Err(SendError::TooLarge(mem::take(rows).into()));
        }
        let count = rows.as_ref().len() as u64;
        if count == 0 {
            return self.send(Buffer::default());
        }
        let mut attempt = || match self
            .shared
            .push(mem::take(rows).into().into_batch(), self.shared.limit)
        {
            Ok(()) => Some(Ok(())),
            Err((Refusal::Closed, batch)) => {
                Some(Err(SendError::Disconnected(Buffer::loose(batch))))
            }
            Err((Refusal::Full, batch)) => {
                *rows = Buffer::loose(batch).into();
                None
            }
        };
        let mut waiting = Waiting::new(&self.shared, Want::Room { rows: count });
        call.begin();
        let result = poll_fn(|context| waiting.poll(context, &mut attempt)).await;
        recorded::written(&mut call, count as usize, &result);
        result
    }
}

impl<T, G: Grouping<T>> Writer<T, G> {
    /// Like [`push`](Self::push), for a task.
    ///
    /// The row joins the writer in this call, and the future only waits for room. If it is dropped,
    /// a due buffer or an error stays in the writer, for a later push or flush.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_writer();
    /// out.push_async(1).await.unwrap();
    /// out.finish_async().await.unwrap();
    /// assert_eq!(rx.recv().unwrap(), [1]);
    /// # });
    /// ```
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push_async(&mut self, row: T) -> impl Future<Output = Result<(), SendError<T>>> {
        let Some(row) = self.batcher.add_unchecked(row, &mut self.grouping) else {
            return Settle(None);
        };
        let call = self.add_checked(row, record::here());
        self.batcher.reload();
        Settle(Some((self, call)))
    }

    #[cold]
    #[inline(never)]
    /// The row is the writer's from here on, so a wait for room is recorded as a call of no rows.
    fn add_checked(&mut self, row: T, site: Site) -> Call {
        self.batcher.add(row, &mut self.grouping);
        self.begin(Act::Send, site).end(Outcome::Done, 1);
        self.begin(Act::Send, site)
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, the rows that were not
    /// sent stay in the writer.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.flush_async_at(record::here())
    }

    fn flush_async_at(&mut self, site: Site) -> Settle<'_, T, G> {
        let call = self.begin(Act::Flush, site);
        self.batcher.cut();
        Settle(Some((self, call)))
    }

    /// Like [`finish`](Self::finish), for a task. If the future is dropped, every row is still
    /// sent, past the limit if need be, but the writer counts as abandoned.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn finish_async(mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.end_group();
        let site = record::here();
        async move {
            let result = self.flush_async_at(site).await;
            self.conclude(result)
        }
    }

    #[cold]
    fn poll_settle(&mut self, context: &Context<'_>) -> Poll<Result<(), SendError<T>>> {
        let shared = Arc::clone(&self.batcher.sender.shared);
        let rows = self.batcher.due_rows() as u64;
        let wait = self.wait.get_or_insert(Wait::new(Want::Room { rows }));
        let result = wait.poll(&*shared, context, || {
            self.batcher.settle(Sender::try_send_batch)
        });
        if result.is_ready() {
            self.wait = None;
        }
        result
    }
}

/// Sends a writer's backlog. All its state is in the writer, so that a row costs next to nothing.
struct Settle<'a, T, G>(Option<(&'a mut Writer<T, G>, Call)>);

impl<T, G: Grouping<T>> Future for Settle<'_, T, G> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Some((writer, call)) = &mut self.0 else {
            return Poll::Ready(Ok(()));
        };
        let result = match writer.batcher.is_settled() {
            true => Ok(()),
            false => ready!(writer.poll_settle(context)),
        };
        recorded::written(call, 0, &result);
        Poll::Ready(result)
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
