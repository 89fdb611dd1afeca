//! Sending and receiving from tasks, on any runtime.
//!
//! No future here owns a row between two polls, so dropping one at any point loses nothing. And
//! since every wake-up reaches every task, a dropped future cannot swallow one.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::buffer::Buffer;
use crate::error::{RecvError, SendError};
use crate::grouping::Grouping;
use crate::list::Refusal;
use crate::receiver::Receiver;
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
    pub async fn recv_async(&self) -> Result<Buffer<T>, RecvError> {
        let mut waiting = Waiting::new(&self.shared, Want::Buffer);
        let result = poll_fn(|context| waiting.poll(context, || self.shared.take())).await;
        result.map_err(RecvError::ended)
    }

    /// The buffers until the queue ends. With the feature `stream`, this is a `Stream`.
    pub fn into_stream(self) -> RecvStream<T> {
        let wait = Wait::new(Want::Buffer);
        RecvStream {
            receiver: self,
            wait,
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
    pub async fn send_async<R>(&self, rows: &mut R) -> Result<(), SendError<T>>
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
        poll_fn(|context| waiting.poll(context, &mut attempt)).await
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
    pub fn push_async(&mut self, row: T) -> impl Future<Output = Result<(), SendError<T>>> {
        let Some(row) = self.batcher.add_unchecked(row, &mut self.grouping) else {
            return Settle(None);
        };
        self.add_checked(row);
        self.batcher.reload();
        Settle(Some(self))
    }

    #[cold]
    #[inline(never)]
    fn add_checked(&mut self, row: T) {
        self.batcher.add(row, &mut self.grouping);
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, the rows that were not
    /// sent stay in the writer.
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.batcher.cut();
        Settle(Some(self))
    }

    /// Like [`finish`](Self::finish), for a task. If the future is dropped, every row is still
    /// sent, past the limit if need be, but the writer counts as abandoned.
    pub fn finish_async(mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.end_group();
        async move {
            let result = self.flush_async().await;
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
struct Settle<'a, T, G>(Option<&'a mut Writer<T, G>>);

impl<T, G: Grouping<T>> Future for Settle<'_, T, G> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match &mut self.0 {
            Some(writer) if !writer.batcher.is_settled() => writer.poll_settle(context),
            _ => Poll::Ready(Ok(())),
        }
    }
}

/// The buffers until the queue ends, from [`Receiver::into_stream`].
#[derive(Debug)]
#[must_use = "a stream does nothing unless it is polled"]
pub struct RecvStream<T> {
    receiver: Receiver<T>,
    wait: Wait,
}

impl<T> RecvStream<T> {
    /// Takes the next buffer, or arranges for the task to be woken when there may be one.
    pub fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<Buffer<T>, RecvError>> {
        let shared = &*self.receiver.shared;
        self.wait
            .poll(shared, context, || shared.take())
            .map_err(RecvError::ended)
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
