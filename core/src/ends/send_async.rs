//! Sending from a task, on any runtime. Dropping a future loses no wake-up, and its rows are the caller's again.

use std::borrow::BorrowMut;
use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::error::SendError;
use super::sender::Sender;
use crate::buffer::Buffer;
use crate::list::Company;
use crate::queue::send::Load;
use crate::queue::sending::{Closed, Patience, Sending};
use crate::waiting::coop;
use crate::waiting::observer::{Act, Call, Outcome, here};
use crate::waiting::task::Waiting;
use crate::waiting::turns::Kind;
use crate::waiting::want::Want;

impl<T> Sender<T> {
    /// Like [`send`](Self::send), for a task. `rows` is a `Vec` or a [`Buffer`].
    ///
    /// The rows stay in `rows` while the send waits, so if the future is dropped they are still
    /// there. Once it completes `rows` is empty: they were sent, or are in the error.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::unbounded();
    /// let mut rows = vec![1, 2];
    /// tx.send_async(&mut rows).await.unwrap();
    /// assert!(rows.is_empty() && rx.len() == 2);
    /// # });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_async<R>(&self, rows: &mut R) -> impl Future<Output = Result<(), SendError<T>>>
    where
        R: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>>,
    {
        SendFuture::new(self, Many(rows))
    }

    /// Like [`send_one`](Self::send_one), for a task. As with tokio's `send`, if the future is dropped its row was
    /// not sent, and is dropped with it.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_one_async(&self, row: T) -> impl Future<Output = Result<(), SendError<T>>> {
        SendFuture::new(self, One::<_, true>(Some(row)))
    }

    /// The same for a row that must outlast a cancelled send. It stays in `row` until it has been sent.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, _rx) = forebay::bounded(1);
    /// tx.send_one_async(1).await.unwrap();
    /// let mut row = Some(2);
    /// tokio::select! { biased; _ = tx.send_one_from(&mut row) => {}, () = async {} => {} }
    /// assert_eq!(row, Some(2));
    /// # });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_one_from(
        &self,
        row: &mut Option<T>,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        SendFuture::new(self, One::<_, false>(row))
    }

    /// Waits until the queue is closed, as it is once the last receiver has gone.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::unbounded::<u32>();
    /// std::thread::spawn(move || drop(rx));
    /// tx.closed().await;
    /// # });
    /// ```
    pub async fn closed(&self) {
        let mut waiting = Waiting::new(&*self.queue);
        let attempt = || self.is_closed().then_some(()).ok_or(Want::End);
        poll_fn(|context| waiting.poll(context, attempt)).await;
    }
}

/// Where a task keeps its rows between polls.
trait Holder<T> {
    /// Whether the rows are dropped with the future, so that nothing could tell the caller that they were sent.
    const GOES_WITH_FUTURE: bool = false;
    fn rows(&self) -> &[T];
    fn take(&mut self) -> Buffer<T>;
    fn put_back(&mut self, rows: Buffer<T>);
}

struct Many<'a, R>(&'a mut R);
struct One<R, const IS_OWNED: bool>(R);

impl<T, R: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>>> Holder<T> for Many<'_, R> {
    #[inline(always)]
    fn rows(&self) -> &[T] {
        self.0.as_ref()
    }

    #[inline(always)]
    fn take(&mut self) -> Buffer<T> {
        mem::take(self.0).into()
    }

    #[inline(always)]
    fn put_back(&mut self, rows: Buffer<T>) {
        *self.0 = rows.into();
    }
}

impl<T, R: BorrowMut<Option<T>>, const IS_OWNED: bool> Holder<T> for One<R, IS_OWNED> {
    const GOES_WITH_FUTURE: bool = IS_OWNED;

    #[inline(always)]
    fn rows(&self) -> &[T] {
        self.0.borrow().as_slice()
    }

    #[inline(always)]
    fn take(&mut self) -> Buffer<T> {
        (self.0.borrow_mut().take()).map_or_else(Buffer::default, Buffer::one)
    }

    #[inline(always)]
    fn put_back(&mut self, rows: Buffer<T>) {
        *self.0.borrow_mut() = rows.into_iter().next();
    }
}

/// Rows that go back to their holder if the send must wait, or a waker panics as it is cloned.
struct Lent<'a, T, H: Holder<T>>(Buffer<T>, &'a mut H);

impl<T, H: Holder<T>> Drop for Lent<'_, T, H> {
    #[inline(always)]
    fn drop(&mut self) {
        self.1.put_back(mem::take(&mut self.0));
    }
}

/// Unlike that of an `async` block, its `poll` can be inlined, so neither rows nor result are copied about.
struct SendFuture<'a, T, H: Holder<T>> {
    sender: &'a Sender<T>,
    holder: H,
    /// It is there from the first poll that leaves the fast path until the last.
    begun: Option<(Sending<T>, Load)>,
    call: Call,
}

// Nothing in it is ever pinned.
impl<T, H: Holder<T>> Unpin for SendFuture<'_, T, H> {}

impl<'a, T, H: Holder<T>> SendFuture<'a, T, H> {
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    fn new(sender: &'a Sender<T>, holder: H) -> Self {
        Self {
            sender,
            holder,
            begun: None,
            // Made at once, so that an observer sees the arms of a `select!` that were never polled.
            call: sender.queue.observers.call(Act::Send, here()),
        }
    }

    #[inline(never)]
    fn poll_with_care(&mut self, context: &mut Context<'_>) -> Poll<Result<(), SendError<T>>> {
        let queue = &*self.sender.queue;
        let (sending, load) = match &mut self.begun {
            Some(begun) => begun,
            // The user's size function runs while the rows are still the caller's.
            None => match self.sender.measure(self.holder.rows()) {
                Ok(load) => self.begun.insert((Sending::new(false), load)),
                Err(outcome) => {
                    return Poll::Ready(
                        outcome.map_or(Ok(()), |error| Err(error(self.holder.take()))),
                    );
                }
            },
        };
        self.call.begin();
        let mut lent = Lent(self.holder.take(), &mut self.holder);
        let rows = &mut lent.0;
        rows.compact();
        let mut patience = match H::GOES_WITH_FUTURE {
            true => Patience::PollAndKeep(context),
            false => Patience::Poll(context, Kind::Future),
        };
        let sent = ready!(sending.step(queue, rows, load, &mut patience));
        let (count, rows) = (load.rows, mem::take(rows));
        mem::forget(lent);
        self.begun = None;
        self.call.end(
            sent.as_ref()
                .map_or(Outcome::Ended(count), |()| Outcome::Done(count)),
        );
        Poll::Ready(sent.map_err(|Closed| SendError::Disconnected(rows)))
    }

    #[inline(never)]
    fn cancel(&mut self) {
        let withdrawn =
            (self.begun.as_mut()).and_then(|(sending, _)| sending.cancel(&self.sender.queue));
        withdrawn
            .into_iter()
            .for_each(|rows| self.holder.put_back(rows));
    }
}

impl<T, H: Holder<T>> Future for SendFuture<'_, T, H> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        if this.begun.is_none() && this.holder.rows().len() == 1 && coop::try_spend() {
            match this
                .sender
                .send_at_a_glance(this.holder.take(), Company::POSSIBLE)
            {
                Ok(()) => return Poll::Ready(Ok(())),
                Err(rows) => this.holder.put_back(rows),
            }
        }
        let polled = coop::budgeted(context, |context| this.poll_with_care(context));
        if polled.is_pending() {
            // The task may go on on another thread.
            this.sender.queue.give_up_ring();
        }
        polled
    }
}

impl<T, H: Holder<T>> Drop for SendFuture<'_, T, H> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.begun.is_some() {
            self.cancel();
        }
    }
}
