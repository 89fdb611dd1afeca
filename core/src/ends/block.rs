//! Receiving several buffers as one block.

use std::future::poll_fn;
use std::mem;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use super::error::{RecvError, RecvTimeoutError, TryRecvError};
use super::receiver::{Received, Receiver, Wait, observe};
use crate::buffer::Buffer;
use crate::buffer::rows::Rows;
use crate::list::pop::Miss;
use crate::queue::pacing::FEW_ROWS;
use crate::queue::shared::Queue;
use crate::sync::clock::Moment;
use crate::waiting::coop;
use crate::waiting::observer::{Act, here};
use crate::waiting::task::Waiting;
use crate::waiting::turns::Kind;

/// A block's memory starts with room for so many bytes, or for all that is waiting if that is more.
const FIRST_ALLOCATION: usize = 1 << 10;

impl<T> Receiver<T> {
    /// Receives a block of up to `max_rows` rows, for work that has a cost for each call.
    ///
    /// It waits for the first buffer only, which may be larger than `max_rows`. It then adds the
    /// whole buffers that are already there and fit. Groups stay as they were.
    ///
    /// ```
    /// let (tx, rx) = forebay::unbounded();
    /// for rows in [[1, 2], [3, 4], [5, 6]] {
    ///     tx.send(rows).unwrap();
    /// }
    /// assert_eq!(rx.recv_block(5).unwrap(), [1, 2, 3, 4]);
    /// assert_eq!(rx.recv_block(5).unwrap(), [5, 6]);
    /// ```
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block(&self, max_rows: usize) -> Result<Buffer<T>, RecvError> {
        (self.receive_block(max_rows, Wait::ForEver, Duration::ZERO)).map_err(RecvError::of)
    }

    /// Like [`recv_block`](Self::recv_block), but does not wait. This is lock-free.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_recv_block(&self, max_rows: usize) -> Result<Buffer<T>, TryRecvError> {
        (self.receive_block(max_rows, Wait::Not, Duration::ZERO)).map_err(TryRecvError::of)
    }

    /// Like [`recv_block`](Self::recv_block), but waits no longer than `timeout`.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block_timeout(
        &self,
        max_rows: usize,
        timeout: Duration,
    ) -> Result<Buffer<T>, RecvTimeoutError> {
        (self.receive_block(max_rows, Wait::For(timeout), Duration::ZERO))
            .map_err(RecvTimeoutError::of)
    }

    /// Like [`recv_block`](Self::recv_block), but waits no later than `deadline`.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block_deadline(
        &self,
        max_rows: usize,
        deadline: Instant,
    ) -> Result<Buffer<T>, RecvTimeoutError> {
        (self.receive_block(max_rows, Wait::Until(deadline), Duration::ZERO))
            .map_err(RecvTimeoutError::of)
    }

    /// Like [`recv_block`](Self::recv_block), but waits for the block to fill, until `linger` after its first
    /// buffer. It returns sooner if the next buffer does not fit, or the queue ends.
    ///
    /// ```
    /// let (tx, rx) = forebay::bounded(2);
    /// std::thread::spawn(move || (1..=5).try_for_each(|event| tx.send_one(event)));
    /// let linger = std::time::Duration::from_secs(60);
    /// assert_eq!(rx.recv_block_within(3, linger).unwrap(), [1, 2, 3]);
    /// assert_eq!(rx.recv_block_within(3, linger).unwrap(), [4, 5]);
    /// ```
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block_within(
        &self,
        max_rows: usize,
        linger: Duration,
    ) -> Result<Buffer<T>, RecvError> {
        (self.receive_block(max_rows, Wait::ForEver, linger)).map_err(RecvError::of)
    }

    /// Like [`recv_block`](Self::recv_block), for a task. If the future is dropped, no buffer was
    /// taken.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block_async(
        &self,
        max_rows: usize,
    ) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        self.recv_block_within_using(max_rows, Duration::ZERO, |_| std::future::ready(()))
    }

    /// Like [`recv_block_within`](Self::recv_block_within), for a task on tokio's clock. If the future is
    /// dropped, the rows that it had gathered go to the next receive, and their time runs on.
    #[cfg(feature = "tokio")]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block_within_async(
        &self,
        max_rows: usize,
        linger: Duration,
    ) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        self.recv_block_within_using(max_rows, linger, tokio::time::sleep)
    }

    /// The same on any runtime, whose function to `sleep` it is given.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_block_within_using<F: Future>(
        &self,
        max_rows: usize,
        linger: Duration,
        sleep: impl FnOnce(Duration) -> F,
    ) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        let mut call = self.queue.observers.call(Act::Receive, here());
        async move {
            call.begin();
            let (mut block, mut waiting) = (
                Block::new(&self.queue, max_rows),
                Waiting::new(&*self.queue),
            );
            let mut poll_next = |at_most: Option<u64>, context: &mut Context<'_>| {
                self.poll_take(at_most, (&mut waiting.wait, Kind::Future), context)
            };
            let first = poll_fn(|context| {
                block.since = self.queue.lingering_since();
                coop::budgeted(context, |context| poll_next(None, context))
            });
            let is_open = first.await.map(|first| block.add(first));
            if is_open == Ok(true) && !linger.is_zero() {
                let now = self.queue.observers.moment();
                block.since = block.since.min(now);
                let mut linger = std::pin::pin!(sleep(now.until(block.since.after(linger))));
                let fill = |context: &mut Context<'_>| {
                    while linger.as_mut().poll(context).is_pending()
                        && ready!(poll_next(Some(block.room()), context))
                            .is_ok_and(|next| block.add(next))
                    {}
                    Poll::Ready(())
                };
                poll_fn(fill).await;
                block.top_up();
            }
            let received = is_open.map(|_| block.finish()).map_err(Miss::ending);
            observe(&mut call, &received);
            received.map_err(RecvError::of)
        }
    }

    #[cfg_attr(feature = "_sites", track_caller)]
    fn receive_block(&self, max_rows: usize, wait: Wait, linger: Duration) -> Received<T> {
        let mut call = self.queue.observers.begin(Act::Receive, here());
        if matches!(wait, Wait::ForEver) && max_rows as u64 > FEW_ROWS {
            self.queue.pause_if_nearly_empty();
        }
        let first = self.take(None, wait);
        let received = first.map_err(Miss::ending).map(|first| {
            let mut block = Block::new(&self.queue, max_rows);
            if block.add(first) && !linger.is_zero() {
                let wait = self.queue.observers.deadline_after(linger).map_or(Wait::ForEver, Wait::Until);
                let is_late =
                    || matches!(wait, Wait::Until(deadline) if self.queue.observers.now() >= deadline);
                while self
                    .take(Some(block.room()), wait)
                    .is_ok_and(|next| block.add(next))
                    && !is_late()
                {}
            }
            block.finish()
        });
        observe(&mut call, &received);
        received
    }
}

/// A block that is being gathered. If it is dropped unfinished, its rows go back to the queue.
struct Block<'a, T> {
    queue: &'a Queue<T>,
    max_rows: usize,
    /// When its first rows began to wait for company.
    since: Moment,
    /// Until there is a second, the first buffer is the block, and nothing is copied.
    first: Buffer<T>,
    rows: Rows<T>,
}

impl<'a, T> Block<'a, T> {
    #[inline(always)]
    fn new(queue: &'a Queue<T>, max_rows: usize) -> Self {
        Self {
            queue,
            max_rows,
            since: Moment::NEVER,
            first: Buffer::default(),
            rows: Rows::default(),
        }
    }

    #[inline(always)]
    fn room(&self) -> u64 {
        (self.max_rows).saturating_sub(self.first.len() + self.rows.vec.len()) as u64
    }

    /// Adds a buffer, and those that are waiting and fit. Returns whether more could follow.
    fn add(&mut self, buffer: Buffer<T>) -> bool {
        self.append(buffer);
        self.top_up()
    }

    fn top_up(&mut self) -> bool {
        while self.room() != 0 {
            if self.first.is_empty() && self.queue.take_lone_rows(self.room(), &mut self.rows) {
                continue;
            }
            let at_most = Some(self.room());
            match (self.queue.take_at_a_glance(at_most))
                .map_or_else(|| self.queue.take(at_most), Ok)
            {
                Ok(next) => self.append(next),
                Err(miss) => return miss == Miss::Empty,
            }
        }
        false
    }

    #[inline(always)]
    fn append(&mut self, buffer: Buffer<T>) {
        if self.rows.vec.is_empty() {
            return self.append_early(buffer);
        }
        buffer.append_to(&mut self.rows);
    }

    /// The block has memory of its own, so that the buffers' can go back to the writers at its usual size.
    #[inline(never)]
    fn append_early(&mut self, buffer: Buffer<T>) {
        if self.first.is_empty() {
            self.first = buffer;
            return;
        }
        let least = FIRST_ALLOCATION / size_of::<T>().max(1);
        let expected = match self.max_rows <= least {
            true => least,
            false => least.max(
                self.queue
                    .rows_in_list()
                    .saturating_add(self.first.len() + buffer.len()),
            ),
        };
        self.rows.vec.reserve_exact(expected.min(self.max_rows));
        mem::take(&mut self.first).append_to(&mut self.rows);
        buffer.append_to(&mut self.rows);
    }

    #[inline(always)]
    fn finish(&mut self) -> Buffer<T> {
        match self.rows.vec.is_empty() {
            true => mem::take(&mut self.first),
            false => Buffer::many(mem::take(&mut self.rows)),
        }
    }
}

impl<T> Drop for Block<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if !self.first.is_empty() || !self.rows.vec.is_empty() {
            self.queue.give_back(self.finish(), self.since);
        }
    }
}
