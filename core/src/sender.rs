//! The sending end.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::{Duration, Instant};

use crate::buffer::{Batch, Buffer};
use crate::error::{SendError, SendTimeoutError, TrySendError};
use crate::list::Refusal;
use crate::monitor::{Watch, Watched};
use crate::record::{self, Act};
use crate::recorded;
use crate::shared::Shared;
use crate::sleepers::Wake;
use crate::stats::Stats;
use crate::sync::Arc;
use crate::wait::{self, Blocking, Interest};
use crate::waitable::{Waitable, gave_up};
use crate::want::Want;

/// Sends whole buffers. To send row by row, turn it into a [`Writer`](crate::Writer).
///
/// The queue ends when its last sender is dropped.
pub struct Sender<T> {
    pub(crate) shared: Arc<Shared<T>>,
    pub(crate) watch: Option<Watch>,
}

impl<T> Sender<T> {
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
    #[cfg_attr(feature = "record", track_caller)]
    pub fn send(&self, rows: impl Into<Buffer<T>>) -> Result<(), SendError<T>> {
        let Some(batch) = self.check(rows.into())? else {
            return Ok(());
        };
        self.noted(batch, |batch| self.send_batch(batch, None))
            .map_err(|(_, batch)| SendError::Disconnected(Buffer::loose(batch)))
    }

    /// Sends `rows` as one buffer if they fit now. This is lock-free.
    ///
    /// ```
    /// let (tx, _rx) = forebay::queue(forebay::Options::new().buffer_len(1).limit(3));
    /// tx.try_send([1, 2]).unwrap();
    /// assert!(tx.try_send([3, 4]).unwrap_err().is_full());
    /// tx.try_send([3]).unwrap();
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_send(&self, rows: impl Into<Buffer<T>>) -> Result<(), TrySendError<T>> {
        let Some(batch) = self.check(rows.into())? else {
            return Ok(());
        };
        self.noted(batch, |batch| self.try_send_batch(batch))
            .map_err(|(refusal, batch)| match refusal {
                Refusal::Full => {
                    gave_up(&*self.shared, Want::ANY_ROOM);
                    TrySendError::Full(Buffer::loose(batch))
                }
                Refusal::Closed => TrySendError::Disconnected(Buffer::loose(batch)),
            })
    }

    /// Like [`send`](Self::send), but waits no longer than `timeout`.
    ///
    /// ```
    /// let (tx, _rx) = forebay::queue(forebay::Options::new().buffer_len(1).limit(1));
    /// let timeout = std::time::Duration::from_millis(1);
    /// tx.send_timeout([1], timeout).unwrap();
    /// assert!(tx.send_timeout([2], timeout).unwrap_err().is_timeout());
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn send_timeout(
        &self,
        rows: impl Into<Buffer<T>>,
        timeout: Duration,
    ) -> Result<(), SendTimeoutError<T>> {
        self.send_until(rows.into(), wait::deadline_after(timeout))
    }

    /// Like [`send`](Self::send), but waits no later than `deadline`. It tries at least once.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn send_deadline(
        &self,
        rows: impl Into<Buffer<T>>,
        deadline: Instant,
    ) -> Result<(), SendTimeoutError<T>> {
        self.send_until(rows.into(), Some(deadline))
    }

    #[cfg_attr(feature = "record", track_caller)]
    fn send_until(
        &self,
        rows: Buffer<T>,
        deadline: Option<Instant>,
    ) -> Result<(), SendTimeoutError<T>> {
        let Some(batch) = self.check(rows)? else {
            return Ok(());
        };
        self.noted(batch, |batch| self.send_batch(batch, deadline))
            .map_err(|(refusal, batch)| match refusal {
                Refusal::Full => SendTimeoutError::Timeout(Buffer::loose(batch)),
                Refusal::Closed => SendTimeoutError::Disconnected(Buffer::loose(batch)),
            })
    }

    /// The batch to send for `rows`, or none if there are no rows.
    pub(crate) fn check(&self, rows: Buffer<T>) -> Result<Option<Batch<T>>, SendError<T>> {
        if self.shared.exceeds_size_cap(&rows) {
            Err(SendError::TooLarge(rows))
        } else if !rows.is_empty() {
            Ok(Some(rows.into_batch()))
        } else if self.is_closed() {
            Err(SendError::Disconnected(rows))
        } else {
            Ok(None)
        }
    }

    /// Sends a batch by `send`, as one call of a recording.
    #[inline(always)]
    #[cfg_attr(feature = "record", track_caller)]
    fn noted(
        &self,
        batch: Batch<T>,
        send: impl FnOnce(Batch<T>) -> Result<(), (Refusal, Batch<T>)>,
    ) -> Result<(), (Refusal, Batch<T>)> {
        let call = self.shared.tap.begin(Act::SendBuffer, record::here());
        let rows = batch.rows().len();
        let result = send(batch);
        recorded::sent(call, rows, &result);
        result
    }

    #[inline]
    pub(crate) fn try_send_batch(&self, batch: Batch<T>) -> Result<(), (Refusal, Batch<T>)> {
        self.shared.push(batch)
    }

    fn send_batch(
        &self,
        batch: Batch<T>,
        deadline: Option<Instant>,
    ) -> Result<(), (Refusal, Batch<T>)> {
        match self.try_send_batch(batch) {
            Err((Refusal::Full, batch)) => self.wait_to_send(batch, deadline),
            result => result,
        }
    }

    /// Sends a batch that has just found the queue full.
    pub(crate) fn wait_to_send(
        &self,
        batch: Batch<T>,
        deadline: Option<Instant>,
    ) -> Result<(), (Refusal, Batch<T>)> {
        let (shared, want) = (&*self.shared, self.shared.room_in_transit(batch.rows()));
        let (result, unsent) = match shared.line_up(batch, want.claim()) {
            Ok(own) => {
                let wait = Blocking::new(self.interest(own.want));
                let result = wait::block(&mut [wait], deadline, || shared.turn_of(&own));
                let result = result.or_else(|| shared.turn_of(&own));
                let unsent = result.is_none().then(|| shared.withdraw(&own));
                (result, unsent.flatten())
            }
            Err(batch) => {
                let (wait, mut held) = (Blocking::new(self.interest(want)), Some(batch));
                let result = wait::block(&mut [wait], deadline, || shared.offer(&mut held, want));
                (result, held)
            }
        };
        match result {
            Some(result) => result.map_err(|batch| (Refusal::Closed, batch)),
            None => unsent.map_or(Ok(()), |batch| Err((Refusal::Full, batch))),
        }
    }

    pub(crate) fn interest(&self, want: Want) -> Interest<'_> {
        Interest {
            queue: &*self.shared,
            want,
            wake: Wake::Always,
            watch: self.watch.as_ref(),
        }
    }

    /// Closes the queue for every sender. Receivers still drain it. Returns whether it was open.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send([1]).unwrap();
    /// assert!(tx.close() && tx.send([2]).is_err());
    /// assert_eq!(rx.iter().flatten().collect::<Vec<_>>(), [1]);
    /// ```
    pub fn close(&self) -> bool {
        self.shared.close()
    }

    /// Whether the queue refuses all further sends.
    pub fn is_closed(&self) -> bool {
        self.shared.ending().is_some()
    }

    /// The rows waiting in the queue.
    pub fn len(&self) -> usize {
        self.shared.depth()
    }

    /// Whether no row is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The queue's depth, high-water mark and time blocked.
    pub fn stats(&self) -> Stats {
        self.shared.stats()
    }
}

impl<T> Watched for Sender<T> {
    fn watch(&self) -> Option<&Watch> {
        self.watch.as_ref()
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        let shared = Arc::clone(&self.shared);
        shared.senders.add();
        Self {
            shared,
            watch: self.watch.clone(),
        }
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        self.shared.tap.note(Act::DropSender, 0);
        if self.shared.senders.remove() {
            self.shared.close();
        }
    }
}

impl<T> UnwindSafe for Sender<T> {}
impl<T> RefUnwindSafe for Sender<T> {}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender")
            .field("queue", &self.shared.name())
            .finish_non_exhaustive()
    }
}
