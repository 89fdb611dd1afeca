//! Sending and receiving from tasks, on any runtime.
//!
//! Dropping a future at any point loses no row and no wake-up: its rows are the caller's or the
//! writer's again, and its turn passes on.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::buffer::Buffer;
use crate::coop;
use crate::error::{RecvError, SendError};
use crate::fair::InLine;
use crate::grouping::Grouping;
use crate::list::Refusal;
use crate::receiver::Receiver;
use crate::record::{self, Act, Call, Outcome, Site};
use crate::recorded;
use crate::sender::Sender;
use crate::shared::Shared;
use crate::sync::Arc;
use crate::wait::Wait;
use crate::want::Want;
use crate::writer::Writer;

/// A task's wait, withdrawn if its future is dropped.
pub(crate) struct Waiting<'a, T> {
    shared: &'a Shared<T>,
    wait: Wait,
}

impl<'a, T> Waiting<'a, T> {
    #[inline]
    pub(crate) fn new(shared: &'a Shared<T>, want: Want) -> Self {
        let wait = Wait::new(want);
        Self { shared, wait }
    }

    #[inline]
    pub(crate) fn poll<R>(
        &mut self,
        context: &mut Context<'_>,
        attempt: impl FnMut() -> Option<R>,
    ) -> Poll<R> {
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
        let (shared, want) = (&*self.shared, self.shared.room_for(rows.as_ref()));
        let attempt = |rows: &mut R| match shared.push_under(
            &shared.limit,
            mem::take(rows).into().into_batch(),
            want.claim(),
        ) {
            Ok(()) => Some(Ok(())),
            Err((Refusal::Closed, batch)) => Some(Err(batch)),
            Err((Refusal::Full, batch)) => {
                *rows = Buffer::loose(batch).into();
                None
            }
        };
        call.begin();
        let result = if !shared.options.fair {
            let mut waiting = Waiting::new(shared, want);
            poll_fn(|context| waiting.poll(context, || attempt(rows))).await
        } else if let Some(result) = {
            coop::spend().await;
            attempt(rows)
        } {
            result
        } else {
            let own = shared.line_up(mem::take(rows).into().into_batch(), want.claim());
            let mut waiting = Waiting::new(shared, own.want);
            let mut lent = Lent {
                own: Some(own),
                rows,
            };
            let mut turn = || {
                shared
                    .turn_of(lent.own.as_ref()?)
                    .inspect(|_| lent.own = None)
            };
            poll_fn(|context| waiting.poll(context, &mut turn)).await
        };
        let result = result.map_err(|batch| SendError::Disconnected(Buffer::loose(batch)));
        recorded::written(&mut call, count as usize, &result);
        result
    }

    /// Waits until the queue is closed, as it is once the last receiver has gone.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue::<u32>(forebay::Options::new());
    /// std::thread::spawn(move || drop(rx));
    /// tx.closed().await;
    /// # });
    /// ```
    pub async fn closed(&self) {
        let mut waiting = Waiting::new(&self.shared, Want::End);
        poll_fn(|context| waiting.poll(context, || self.is_closed().then_some(()))).await;
    }
}

/// A caller's rows while they wait in a fair queue's line. They go back if the future is dropped.
struct Lent<'a, T, R: From<Buffer<T>>> {
    own: Option<InLine<T>>,
    rows: &'a mut R,
}

impl<T, R: From<Buffer<T>>> Drop for Lent<'_, T, R> {
    fn drop(&mut self) {
        if let Some(batch) = self.own.as_ref().and_then(|own| own.parcel.open()) {
            *self.rows = Buffer::loose(batch).into();
        }
    }
}

impl<T, G: Grouping<T>> Writer<T, G> {
    /// Like [`push`](Self::push), for a task. Where it may be cancelled and tried again, use
    /// [`push_from`](Self::push_from).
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
        self.push_async_at(row, record::here())
    }

    #[inline(always)]
    pub(crate) fn push_async_at(&mut self, row: T, site: Site) -> Settle<'_, T, G> {
        let Some(row) = self.batcher.add_unchecked(row, &mut self.grouping) else {
            return Settle(None);
        };
        let call = self.add_checked(&mut Some(row), site);
        self.batcher.reload();
        Settle(Some((self, call)))
    }

    #[cold]
    #[inline(never)]
    /// The row is the writer's from here on, so a wait for room is recorded as a call of no rows.
    /// It comes in a slot, as for `push_checked`.
    fn add_checked(&mut self, row: &mut Option<T>, site: Site) -> Call {
        if let Some(row) = row.take() {
            self.batcher.add(row, &mut self.grouping);
        }
        self.begin(Act::Send, site).end(Outcome::Done, 1);
        self.begin(Act::Send, site)
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, the rows that were not
    /// sent stay in the writer.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.flush_async_at(record::here())
    }

    pub(crate) fn flush_async_at(&mut self, site: Site) -> Settle<'_, T, G> {
        let call = self.begin(Act::Flush, site);
        self.batcher.cut();
        self.settle_async(call)
    }

    pub(crate) fn settle_async(&mut self, call: Call) -> Settle<'_, T, G> {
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
    pub(crate) fn poll_settle(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), SendError<T>>> {
        let shared = Arc::clone(&self.batcher.sender.shared);
        // An error comes before a wait, and each batch has a wait of its own.
        loop {
            if self.wait.is_none() || self.batcher.has_refused() {
                self.end_wait();
                if let Some(result) = self.batcher.settle(Sender::try_send_batch) {
                    return Poll::Ready(result);
                }
            }
            let wait = self
                .wait
                .get_or_insert_with(|| Wait::new(self.batcher.begin_to_wait()));
            let want = wait.want();
            ready!(wait.poll(&*shared, context, || {
                self.batcher.try_first(want).then_some(())
            }));
            self.wait = None;
        }
    }
}

/// Sends a writer's backlog. Its wait is in the writer, so that a row costs next to nothing.
pub(crate) struct Settle<'a, T, G>(Option<(&'a mut Writer<T, G>, Call)>);

impl<T, G: Grouping<T>> Future for Settle<'_, T, G> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Some((writer, call)) = &mut self.0 else {
            return Poll::Ready(Ok(()));
        };
        let result = match writer.batcher.is_settled() {
            true => ready!(coop::budgeted(context, |_| Poll::Ready(Ok(())))),
            false => ready!(writer.poll_settle(context)),
        };
        recorded::written(call, 0, &result);
        Poll::Ready(result)
    }
}

impl<T, G> Settle<'_, T, G> {
    /// Whether the row took the slow way, as at least one of each buffer does.
    pub(crate) fn was_checked(&self) -> bool {
        self.0.is_some()
    }
}

impl<T, G> Drop for Settle<'_, T, G> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((writer, _)) = &mut self.0 {
            writer.end_wait();
        }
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
