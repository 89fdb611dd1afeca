//! The sending end.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::task::Poll;
use std::time::{Duration, Instant};

use super::error::{SendError, SendTimeoutError, TrySendError};
use crate::buffer::Buffer;
use crate::list::Company;
use crate::queue::abandoned::{BoxedError, Cause};
use crate::queue::send::Load;
use crate::queue::sending::{Closed, Patience, Sending};
use crate::queue::shared::Queue;
use crate::queue::stats::Stats;
use crate::sync::counted::Counted;
use crate::waiting::observer::{Act, EndId, Outcome, Site, here};
use crate::waiting::want::Side;

/// Sends whole buffers, or single rows. To have rows gathered into buffers, turn it into a
/// [`Writer`](crate::Writer).
///
/// The queue ends when its last sender is dropped. If one is dropped in a panic, it ends as
/// [`Abandoned`](crate::Abandoned).
pub struct Sender<T> {
    pub(crate) queue: Counted<Queue<T>>,
    /// Its [`EndId`] and [`FINISHED`] share a word, so that a sender travels in registers.
    tag: u64,
}

/// All the sender's rows are known to be accounted for, so a panic changes nothing.
const FINISHED: u64 = 1 << 63;

impl<T> Sender<T> {
    #[inline(always)]
    pub(crate) fn new(queue: Counted<Queue<T>>, id: EndId) -> Self {
        Self { queue, tag: id }
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> EndId {
        self.tag & !FINISHED
    }

    #[inline(always)]
    pub(crate) fn is_finished(&self) -> bool {
        self.tag & FINISHED != 0
    }

    pub(crate) fn finish(&mut self) {
        self.tag |= FINISHED;
    }

    /// Sends `rows` as one buffer, and waits for room if need be. No rows send nothing.
    ///
    /// Unless the queue is [fair](crate::Options::fair), waiting senders have no order: any whose
    /// buffer fits may go, so small buffers can overtake a large one.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send(vec![1, 2]).unwrap();
    /// drop(rx);
    /// assert_eq!(tx.send([3]).unwrap_err().into_inner(), [3]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send(&self, rows: impl Into<Buffer<T>>) -> Result<(), SendError<T>> {
        let sent = self.send_with(rows.into(), Patience::Block(None), here());
        sent.map_err(|failure| {
            failure.or_else(|_| unreachable!("only a deadline cuts a wait short"))
        })
    }

    /// Sends `rows` as one buffer if they fit now. This is lock-free.
    ///
    /// ```
    /// let (tx, _rx) = forebay::queue(forebay::Options::new().buffer_len(1).limit(3));
    /// tx.try_send([1, 2]).unwrap();
    /// assert!(tx.try_send([3, 4]).unwrap_err().is_full());
    /// tx.try_send([3]).unwrap();
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_send(&self, rows: impl Into<Buffer<T>>) -> Result<(), TrySendError<T>> {
        let sent = self.send_with(rows.into(), Patience::None, here());
        sent.map_err(|failure| failure.or_else(TrySendError::Full))
    }

    /// Like [`send`](Self::send), but waits no longer than `timeout`.
    ///
    /// ```
    /// let (tx, _rx) = forebay::queue(forebay::Options::new().buffer_len(1).limit(1));
    /// let timeout = std::time::Duration::from_millis(1);
    /// tx.send_timeout([1], timeout).unwrap();
    /// assert!(tx.send_timeout([2], timeout).unwrap_err().is_timeout());
    /// ```
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_timeout(
        &self,
        rows: impl Into<Buffer<T>>,
        timeout: Duration,
    ) -> Result<(), SendTimeoutError<T>> {
        self.send_until(rows.into(), || self.queue.observers.deadline_after(timeout))
    }

    /// Like [`send`](Self::send), but waits no later than `deadline`. It tries at least once.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_deadline(
        &self,
        rows: impl Into<Buffer<T>>,
        deadline: Instant,
    ) -> Result<(), SendTimeoutError<T>> {
        self.send_until(rows.into(), || Some(deadline))
    }

    /// Sends one row as a buffer of its own, and waits for room if need be. It allocates nothing.
    ///
    /// ```
    /// let (tx, rx) = forebay::bounded(1);
    /// tx.send_one("ping").unwrap();
    /// assert!(tx.try_send_one("pong").unwrap_err().is_full());
    /// assert_eq!(rx.into_reader().recv(), Ok("ping"));
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_one(&self, row: T) -> Result<(), SendError<T>> {
        self.send(Buffer::one(row))
    }

    /// Like [`send_one`](Self::send_one), but does not wait. This is lock-free.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_send_one(&self, row: T) -> Result<(), TrySendError<T>> {
        self.try_send(Buffer::one(row))
    }

    /// Like [`send_one`](Self::send_one), but waits no longer than `timeout`.
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_one_timeout(&self, row: T, timeout: Duration) -> Result<(), SendTimeoutError<T>> {
        self.send_timeout(Buffer::one(row), timeout)
    }

    /// Like [`send_one`](Self::send_one), but waits no later than `deadline`.
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn send_one_deadline(&self, row: T, deadline: Instant) -> Result<(), SendTimeoutError<T>> {
        self.send_deadline(Buffer::one(row), deadline)
    }

    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    fn send_until(
        &self,
        rows: Buffer<T>,
        deadline: impl FnOnce() -> Option<Instant>,
    ) -> Result<(), SendTimeoutError<T>> {
        let Err(rows) = self.send_at_a_glance(rows, Company::POSSIBLE) else {
            return Ok(());
        };
        let sent = self.send_buffer(rows, Patience::Block(deadline()), here());
        sent.map_err(|failure| failure.or_else(SendTimeoutError::Timeout))
    }

    #[inline(always)]
    fn send_with(
        &self,
        rows: Buffer<T>,
        patience: Patience<'_, '_>,
        site: Site,
    ) -> Result<(), Failure<T>> {
        (self.send_at_a_glance(rows, Company::POSSIBLE))
            .or_else(|rows| self.send_buffer(rows, patience, site))
    }

    /// Sends the rows in the usual case, and otherwise hands them back.
    #[inline(always)]
    pub(super) fn send_at_a_glance(
        &self,
        rows: Buffer<T>,
        company: Company,
    ) -> Result<(), Buffer<T>> {
        match rows.into_lone_row() {
            Ok(row) => self
                .queue
                .offer_row(row, false, company)
                .map_err(Buffer::one),
            Err(mut rows) => match self.queue.offer_unmeasured(&mut rows, company) {
                true => Ok(()),
                false => Err(rows),
            },
        }
    }

    #[inline(never)]
    fn send_buffer(
        &self,
        mut rows: Buffer<T>,
        mut patience: Patience<'_, '_>,
        site: Site,
    ) -> Result<(), Failure<T>> {
        let queue = &*self.queue;
        let mut load = match self.measure(&rows) {
            Ok(load) => load,
            Err(outcome) => {
                return outcome.map_or(Ok(()), |error| Err(Failure::Refused(error(rows))));
            }
        };
        rows.compact();
        if matches!(patience, Patience::Block(None)) {
            queue.pace_sender(load.rows, Company::POSSIBLE);
        }
        if queue.offer_at_a_glance(&mut rows, load, Company::POSSIBLE) {
            return Ok(());
        }
        let (mut call, mut sending) = (queue.observers.begin(Act::Send, site), Sending::new(false));
        let mut sent = sending.step(queue, &mut rows, &mut load, &mut patience);
        if sent.is_pending() && sending.has_begun() {
            // It may have got into a fair queue, or been taken from its line, at the last moment.
            sent = sending.step(queue, &mut rows, &mut load, &mut Patience::None);
            match sending.cancel(queue) {
                Some(withdrawn) => rows = withdrawn,
                None if sent.is_pending() => sent = Poll::Ready(Ok(())),
                None => {}
            }
        }
        match sent {
            Poll::Ready(Ok(())) => call.end(Outcome::Done(load.rows)),
            Poll::Ready(Err(Closed)) => {
                call.end(Outcome::Ended(load.rows));
                return Err(Failure::Refused(SendError::Disconnected(rows)));
            }
            Poll::Pending => return Err(Failure::Full(rows)),
        }
        Ok(())
    }

    /// The company of its next push, before which it must not be shared.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(crate) fn company(&mut self) -> Company {
        // SAFETY: each push is made through a sender. If this is the only one, nobody else can use it or clone it.
        unsafe { Company::new(self.queue.has_several_senders()) }
    }

    /// The load of rows that are to be offered to the queue. For others, it gives their error, if they have one.
    #[inline(always)]
    pub(super) fn measure(&self, rows: &[T]) -> Result<Load, Option<Refuse<T>>> {
        let bytes = self.queue.bytes_of(rows);
        if bytes > self.queue.options.size_cap {
            Err(Some(SendError::TooLarge))
        } else if rows.is_empty() {
            Err(self.is_closed().then_some(SendError::Disconnected))
        } else {
            Ok(self.queue.load(rows.len(), || bytes))
        }
    }

    /// Drops the sender, and tells the receivers why rows may be missing, as [`Writer::abort`](crate::Writer::abort) does.
    pub fn abort(self, error: impl Into<BoxedError>) {
        self.queue.abandon(Cause::of(error.into()));
    }

    /// Closes the queue for every sender. Receivers still drain it, and then find it abandoned if a writer
    /// held rows. Returns whether it was open.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send([1]).unwrap();
    /// assert!(tx.close() && tx.send([2]).is_err());
    /// assert_eq!(rx.iter().flatten().collect::<Vec<_>>(), [1]);
    /// ```
    pub fn close(&self) -> bool {
        self.queue.close_on_purpose(Side::Senders)
    }

    /// Whether the queue refuses all further sends.
    pub fn is_closed(&self) -> bool {
        self.queue.observers.step();
        self.queue.ending().is_some()
    }

    /// The rows waiting in the queue.
    pub fn len(&self) -> usize {
        self.queue.depth()
    }

    /// Whether no row is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The queue's depth, high-water mark and time blocked.
    pub fn stats(&self) -> Stats {
        self.queue.stats()
    }
}

pub(super) type Refuse<T> = fn(Buffer<T>) -> SendError<T>;

enum Failure<T> {
    Full(Buffer<T>),
    Refused(SendError<T>),
}

impl<T> Failure<T> {
    #[inline(always)]
    fn or_else<E: From<SendError<T>>>(self, full: impl FnOnce(Buffer<T>) -> E) -> E {
        match self {
            Self::Full(rows) => full(rows),
            Self::Refused(error) => error.into(),
        }
    }
}

impl<T> Clone for Sender<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.queue.clone(), self.queue.add_end(Side::Senders))
    }
}

impl<T> Drop for Sender<T> {
    #[inline]
    fn drop(&mut self) {
        if std::thread::panicking() && !self.is_finished() {
            self.queue.abandon(Cause::of_this_thread());
        }
        self.queue.remove_end(Side::Senders, self.id());
    }
}

impl<T> UnwindSafe for Sender<T> {}
impl<T> RefUnwindSafe for Sender<T> {}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender")
            .field("queue", &self.queue.observers.name)
            .finish_non_exhaustive()
    }
}
