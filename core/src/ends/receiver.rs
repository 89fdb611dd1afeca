//! The receiving end.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::{Duration, Instant};

use super::error::{RecvError, RecvTimeoutError, TryRecvError};
use crate::buffer::Buffer;
use crate::list::Ending;
use crate::list::pop::Miss;
use crate::queue::abandoned::Abandoned;
use crate::queue::shared::Queue;
use crate::queue::stats::Stats;
use crate::sync::counted::Counted;
use crate::waiting::observer::{Act, Call, EndId, Outcome, Site, here};
use crate::waiting::thread::{self, Interest};
use crate::waiting::waitable::Waitable;
use crate::waiting::want::{Side, Want};

/// Receives whole buffers. Each buffer reaches one receiver. To receive row by row, turn it into a
/// [`Reader`](crate::Reader).
///
/// Every form of receive drains the queue before it reports the end. Dropping the last receiver
/// closes the queue, and drops the rows that were waiting.
pub struct Receiver<T> {
    pub(crate) queue: Counted<Queue<T>>,
    pub(crate) id: EndId,
}

/// How long a thread waits for a buffer.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    Not,
    For(Duration),
    Until(Instant),
    ForEver,
}

/// A buffer, the ending, or with `None` neither.
pub(super) type Received<T> = Result<Buffer<T>, Option<Ending>>;

impl<T> Receiver<T> {
    /// Takes the next buffer, and waits for one if need be.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// std::thread::spawn(move || tx.send([1, 2]));
    /// assert_eq!(rx.recv().unwrap(), [1, 2]);
    /// assert_eq!(rx.recv(), Err(forebay::RecvError::Disconnected));
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv(&self) -> Result<Buffer<T>, RecvError> {
        self.receive(&Wait::ForEver, here()).map_err(RecvError::of)
    }

    /// Takes the next buffer if one is waiting. This is lock-free.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// assert!(rx.try_recv().unwrap_err().is_empty());
    /// tx.send([1]).unwrap();
    /// assert_eq!(rx.try_recv().unwrap(), [1]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_recv(&self) -> Result<Buffer<T>, TryRecvError> {
        self.receive(&Wait::Not, here()).map_err(TryRecvError::of)
    }

    /// Like [`recv`](Self::recv), but waits no longer than `timeout`.
    ///
    /// ```
    /// let (_tx, rx) = forebay::queue::<u8>(forebay::Options::new());
    /// assert!(rx.recv_timeout(std::time::Duration::from_millis(1)).unwrap_err().is_timeout());
    /// ```
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Buffer<T>, RecvTimeoutError> {
        self.receive(&Wait::For(timeout), here())
            .map_err(RecvTimeoutError::of)
    }

    /// Like [`recv`](Self::recv), but waits no later than `deadline`. It tries at least once.
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_deadline(&self, deadline: Instant) -> Result<Buffer<T>, RecvTimeoutError> {
        self.receive(&Wait::Until(deadline), here())
            .map_err(RecvTimeoutError::of)
    }

    /// Receives on behalf of a place in the user's source. A `wait` by value would be stored anew for each row.
    #[inline(always)]
    pub(super) fn receive(&self, wait: &Wait, site: Site) -> Received<T> {
        match self.take_at_a_glance() {
            Some(buffer) => Ok(buffer),
            None => self.receive_with_care(wait, site),
        }
    }

    #[inline(always)]
    pub(super) fn take_at_a_glance(&self) -> Option<Buffer<T>> {
        self.queue.take_at_a_glance(None)
    }

    #[inline(never)]
    pub(super) fn receive_with_care(&self, wait: &Wait, site: Site) -> Received<T> {
        if matches!(wait, Wait::ForEver)
            && self.queue.pause_if_nearly_empty()
            && let Some(buffer) = self.take_at_a_glance()
        {
            return Ok(buffer);
        }
        let mut call = self.queue.observers.begin(Act::Receive, site);
        let taken = self.take(None, *wait).map_err(Miss::ending);
        observe(&mut call, &taken);
        taken
    }

    /// Takes the next buffer, unless it has more than `at_most` rows.
    #[inline]
    pub(super) fn take(&self, at_most: Option<u64>, wait: Wait) -> Result<Buffer<T>, Miss> {
        self.queue.observers.step_to_receive();
        match self.queue.take(at_most) {
            // To move it on whole would wait for the stores of its halves.
            Ok(buffer) => Ok(buffer),
            Err(Miss::Empty) => self.wait_to_take(at_most, wait),
            Err(miss) => Err(miss),
        }
    }

    #[inline(never)]
    fn wait_to_take(&self, at_most: Option<u64>, wait: Wait) -> Result<Buffer<T>, Miss> {
        let deadline = match wait {
            Wait::Not => {
                self.queue.gave_up(Side::Receivers);
                return Err(Miss::Empty);
            }
            Wait::For(timeout) => self.queue.observers.deadline_after(timeout),
            Wait::Until(deadline) => Some(deadline),
            Wait::ForEver => None,
        };
        let attempt =
            || Some(self.queue.take(at_most)).filter(|taken| !matches!(taken, Err(Miss::Empty)));
        thread::block(&[self.interest()], deadline, attempt).unwrap_or(Err(Miss::Empty))
    }

    pub(super) fn interest(&self) -> Interest<'_> {
        Interest {
            queue: &*self.queue,
            want: Want::Buffer,
        }
    }

    /// Closes the queue towards the senders, whose sends then fail. What is waiting can still be
    /// received, and iterators then just end. Returns whether the queue was open.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send([1]).unwrap();
    /// assert!(rx.close() && tx.send([2]).is_err());
    /// assert_eq!(rx.recv().unwrap(), [1]);
    /// ```
    pub fn close(&self) -> bool {
        self.queue.close_on_purpose(Side::Receivers)
    }

    /// Whether the queue refuses all further sends. Rows may still be waiting.
    pub fn is_closed(&self) -> bool {
        self.queue.observers.step();
        self.queue.ending().is_some()
    }

    /// Whether the queue is closed, and rows may be missing.
    pub fn is_abandoned(&self) -> bool {
        self.queue.observers.step();
        self.queue.ending() == Some(Ending::Abandoned)
    }

    /// The reason, if the queue [is abandoned](Self::is_abandoned).
    pub fn abandoned(&self) -> Option<Abandoned> {
        self.is_abandoned().then(|| self.queue.abandoned())
    }

    /// Whether the queue is closed, and some writer has not finished with all its rows sent. That also holds
    /// after a clean end, if `close` cut off a writer that held no rows just then.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let _out: forebay::Writer<u32> = tx.into_writer();
    /// rx.close();
    /// assert!(!rx.is_abandoned() && rx.may_have_missed_rows());
    /// ```
    pub fn may_have_missed_rows(&self) -> bool {
        self.queue.may_have_missed_rows()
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
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send([1, 2, 3]).unwrap();
    /// rx.recv().unwrap();
    /// assert_eq!((rx.stats().depth, rx.stats().high_water), (0, 3));
    /// ```
    pub fn stats(&self) -> Stats {
        self.queue.stats()
    }
}

#[inline(always)]
pub(super) fn observe<T>(call: &mut Call, received: &Received<T>) {
    match received {
        Ok(buffer) => call.end(Outcome::Done(buffer.len())),
        Err(Some(_)) => call.end(Outcome::Ended(0)),
        Err(None) => {}
    }
}

impl<T> Clone for Receiver<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            queue: self.queue.clone(),
            id: self.queue.add_end(Side::Receivers),
        }
    }
}

impl<T> Drop for Receiver<T> {
    #[inline]
    fn drop(&mut self) {
        self.queue.remove_end(Side::Receivers, self.id);
    }
}

impl<T> UnwindSafe for Receiver<T> {}
impl<T> RefUnwindSafe for Receiver<T> {}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("queue", &self.queue.observers.name)
            .finish_non_exhaustive()
    }
}
