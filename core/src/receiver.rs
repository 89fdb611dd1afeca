//! The receiving end, and its iterators.

use std::fmt;
use std::iter::FusedIterator;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::{Duration, Instant};

use crate::buffer::Buffer;
use crate::error::{RecvError, RecvTimeoutError, TryRecvError};
use crate::list::{Ending, Miss};
use crate::monitor::{Watch, Watched};
use crate::record::{self, Act, Outcome, Site};
use crate::recorded;
use crate::shared::Shared;
use crate::sleepers::Wake;
use crate::stats::Stats;
use crate::sync::Arc;
use crate::sync::atomic::Ordering::Relaxed;
use crate::wait::{self, Blocking, Interest};
use crate::waitable::{Waitable, gave_up};
use crate::want::Want;

/// Receives whole buffers. Each buffer reaches one receiver.
///
/// Every form of receive drains the queue before it reports the end. Dropping the last receiver
/// closes the queue, and drops the rows that were waiting.
pub struct Receiver<T> {
    pub(crate) shared: Arc<Shared<T>>,
    pub(crate) watch: Option<Watch>,
}

impl<T> Receiver<T> {
    /// Takes the next buffer, and waits for one if need be.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// std::thread::spawn(move || tx.send([1, 2]));
    /// assert_eq!(rx.recv().unwrap(), [1, 2]);
    /// assert_eq!(rx.recv(), Err(forebay::RecvError::Disconnected));
    /// ```
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv(&self) -> Result<Buffer<T>, RecvError> {
        self.recv_at(record::here(), |buffer| buffer)
    }

    /// Receives on behalf of a place in the user's source. `extend` may add to the buffer.
    #[inline(always)]
    pub(crate) fn recv_at(
        &self,
        site: Site,
        extend: impl FnOnce(Buffer<T>) -> Buffer<T>,
    ) -> Result<Buffer<T>, RecvError> {
        let error = |ending: Option<Ending>| {
            RecvError::ended(ending.expect("only a deadline cuts a wait short"))
        };
        self.take_or(site, || self.wait_to_recv(None), extend, error)
    }

    /// Takes the next buffer if one is waiting. This is lock-free.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// assert!(rx.try_recv().unwrap_err().is_empty());
    /// tx.send([1]).unwrap();
    /// assert_eq!(rx.try_recv().unwrap(), [1]);
    /// ```
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_recv(&self) -> Result<Buffer<T>, TryRecvError> {
        self.try_recv_at(record::here(), |buffer| buffer)
    }

    #[inline(always)]
    pub(crate) fn try_recv_at(
        &self,
        site: Site,
        extend: impl FnOnce(Buffer<T>) -> Buffer<T>,
    ) -> Result<Buffer<T>, TryRecvError> {
        let give_up = || {
            gave_up(&*self.shared, Want::Buffer);
            None
        };
        let error =
            |ending: Option<Ending>| ending.map_or(TryRecvError::Empty, TryRecvError::ended);
        self.take_or(site, give_up, extend, error)
    }

    /// Like [`recv`](Self::recv), but waits no longer than `timeout`.
    ///
    /// ```
    /// let (_tx, rx) = forebay::queue::<u8>(forebay::Options::new());
    /// assert!(rx.recv_timeout(std::time::Duration::from_millis(1)).unwrap_err().is_timeout());
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Buffer<T>, RecvTimeoutError> {
        self.recv_until(wait::deadline_after(timeout), |buffer| buffer)
    }

    /// Like [`recv`](Self::recv), but waits no later than `deadline`. It tries at least once.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_deadline(&self, deadline: Instant) -> Result<Buffer<T>, RecvTimeoutError> {
        self.recv_until(Some(deadline), |buffer| buffer)
    }

    #[cfg_attr(feature = "record", track_caller)]
    pub(crate) fn recv_until(
        &self,
        deadline: Option<Instant>,
        extend: impl FnOnce(Buffer<T>) -> Buffer<T>,
    ) -> Result<Buffer<T>, RecvTimeoutError> {
        let error = |ending: Option<Ending>| {
            ending.map_or(RecvTimeoutError::Timeout, RecvTimeoutError::ended)
        };
        self.take_or(
            record::here(),
            || self.wait_to_recv(deadline),
            extend,
            error,
        )
    }

    /// `error` is given the ending, or `None` if there is just no buffer.
    #[inline(always)]
    fn take_or<E>(
        &self,
        site: Site,
        wait: impl FnOnce() -> Option<Result<Buffer<T>, Ending>>,
        extend: impl FnOnce(Buffer<T>) -> Buffer<T>,
        error: impl FnOnce(Option<Ending>) -> E,
    ) -> Result<Buffer<T>, E> {
        let mut call = self.shared.tap.begin(Act::Receive, site);
        self.shared.pop_then(
            None,
            #[inline(always)]
            |popped| {
                let later = match popped {
                    Ok(buffer) => {
                        let buffer = extend(buffer);
                        call.end(Outcome::Done, buffer.len());
                        return Ok(buffer);
                    }
                    Err(Miss::Ended(ending)) => Some(Err(ending)),
                    Err(Miss::Empty) => wait().map(|taken| taken.map(extend)),
                };
                recorded::received(&mut call, later.as_ref());
                later
                    .map_or(Err(None), |taken| taken.map_err(Some))
                    .map_err(error)
            },
        )
    }

    #[cold]
    fn wait_to_recv(&self, deadline: Option<Instant>) -> Option<Result<Buffer<T>, Ending>> {
        let wait = Blocking::new(self.interest(Wake::InTurn));
        wait::block(&mut [wait], deadline, || self.shared.take())
    }

    pub(crate) fn interest(&self, wake: Wake) -> Interest<'_> {
        Interest {
            queue: &*self.shared,
            want: Want::Buffer,
            wake,
            watch: self.watch.as_ref(),
        }
    }

    /// The buffers until the queue ends. For rows, add `.flatten()`.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_writer();
    /// out.push(1).unwrap();
    /// drop(out); // without `finish`
    /// assert_eq!(rx.iter().flatten().collect::<Vec<_>>(), [1]);
    /// assert!(rx.is_abandoned());
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self, record::here())
    }

    /// The buffers until none is waiting.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self, record::here())
    }

    /// Closes the queue towards the senders, whose sends then fail. What is waiting can still be
    /// received. Returns whether the queue was open.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send([1]).unwrap();
    /// assert!(rx.close() && tx.send([2]).is_err());
    /// assert_eq!(rx.recv().unwrap(), [1]);
    /// ```
    pub fn close(&self) -> bool {
        self.shared.close()
    }

    /// Whether the queue refuses all further sends. Rows may still be waiting.
    pub fn is_closed(&self) -> bool {
        self.shared.ending().is_some()
    }

    /// Whether the queue is closed, and a writer had been dropped unfinished by then. Ask this
    /// after an iterator or a stream ends.
    pub fn is_abandoned(&self) -> bool {
        self.shared.ending() == Some(Ending::Abandoned)
    }

    /// Whether the queue is closed, and some writer has not finished with all its rows sent. Ask this
    /// after the end: one that follows `close` is clean even if a writer still held rows.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_writer();
    /// out.push(1).unwrap();
    /// rx.close();
    /// assert!(rx.recv().is_err() && rx.may_have_missed_rows());
    /// ```
    pub fn may_have_missed_rows(&self) -> bool {
        // Ordering: what a writer did before the close has been seen with the close.
        self.is_closed() && self.shared.unfinished.load(Relaxed) != 0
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
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// tx.send([1, 2, 3]).unwrap();
    /// rx.recv().unwrap();
    /// assert_eq!((rx.stats().depth, rx.stats().high_water), (0, 3));
    /// ```
    pub fn stats(&self) -> Stats {
        self.shared.stats()
    }
}

impl<T> Watched for Receiver<T> {
    fn watch(&self) -> Option<&Watch> {
        self.watch.as_ref()
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        let shared = Arc::clone(&self.shared);
        shared.receivers.add();
        Self {
            shared,
            watch: self.watch.clone(),
        }
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.shared.tap.note(Act::DropReceiver, 0);
        if self.shared.receivers.remove() {
            self.shared.close();
            self.shared.discard();
        }
    }
}

impl<T> UnwindSafe for Receiver<T> {}
impl<T> RefUnwindSafe for Receiver<T> {}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("queue", &self.shared.name())
            .finish_non_exhaustive()
    }
}

/// The buffers until the queue ends, from [`Receiver::iter`].
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>, Site);

/// The buffers until none is waiting, from [`Receiver::try_iter`].
#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>, Site);

/// The buffers until the queue ends, from a [`Receiver`] by value.
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>, Site);

impl<T> Iterator for Iter<'_, T> {
    type Item = Buffer<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Buffer<T>> {
        self.0.recv_at(self.1, |buffer| buffer).ok()
    }
}

impl<T> Iterator for TryIter<'_, T> {
    type Item = Buffer<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Buffer<T>> {
        self.0.try_recv_at(self.1, |buffer| buffer).ok()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = Buffer<T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Buffer<T>> {
        self.0.recv_at(self.1, |buffer| buffer).ok()
    }
}

impl<T> FusedIterator for Iter<'_, T> {}
impl<T> FusedIterator for IntoIter<T> {}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = Buffer<T>;
    type IntoIter = Iter<'a, T>;

    #[cfg_attr(feature = "record", track_caller)]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = Buffer<T>;
    type IntoIter = IntoIter<T>;

    #[cfg_attr(feature = "record", track_caller)]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self, record::here())
    }
}
