//! Sending row by row.

use std::fmt;
use std::time::{Duration, Instant};

use crate::batcher::Batcher;
use crate::buffer::Buffer;
use crate::error::{SendError, TrySendError};
use crate::grouping::{ByKey, ByPair, Grouping, Ungrouped};
use crate::monitor::{Watch, Watched};
use crate::record::{self, Act, Call, Outcome, Site};
use crate::recorded;
use crate::sender::Sender;
use crate::wait::Wait;
use crate::waitable::gave_up;
use crate::want::Want;

/// Gathers rows into buffers, and sends each when it is due.
///
/// A plain writer sends a buffer as soon as it has the buffer length. A grouped writer sends it
/// when it has at least that length and the next row starts a new group. Either cuts a buffer
/// early, between groups, to keep it within the size cap.
///
/// Only [`finish`](Self::finish) ends a writer cleanly. Dropping one never blocks: it sends its
/// complete rows and groups, past the limit if need be, but never the open group, which may be half
/// of one. Receivers drain the queue, and then get [`Abandoned`](crate::RecvError::Abandoned).
///
/// # Errors
///
/// A writer learns that the queue is closed when it next sends a buffer. `Disconnected` then hands
/// back every row that it holds, in order.
///
/// `TooLarge` hands back a row or a group that is over the size cap by itself. The rest of that
/// group is refused too, or it would pass for a whole one, and the next key is accepted. A writer
/// that compares neighbours has no row left to compare, so it refuses every row until
/// [`end_group`](Self::end_group).
#[must_use = "a writer that is not finished counts as abandoned"]
pub struct Writer<T, G = Ungrouped> {
    pub(crate) batcher: Batcher<T>,
    pub(crate) grouping: G,
    finished: bool,
    /// A task's wait for room. It lives here so that the future of each row is one word.
    pub(crate) wait: Option<Wait>,
}

impl<T> Sender<T> {
    /// A writer that gathers rows, and sends them each time it has a buffer's length.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(2));
    /// let mut out = tx.into_writer();
    /// out.push_all([1, 2, 3]).unwrap();
    /// out.finish().unwrap();
    /// assert_eq!(rx.iter().collect::<Vec<_>>(), [&[1, 2][..], &[3]]);
    /// ```
    pub fn into_writer(self) -> Writer<T> {
        Writer::new(self, Ungrouped)
    }

    /// A writer that never splits a group: a run of consecutive rows with equal keys.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(2));
    /// let mut out = tx.into_grouped_writer(|row: &u32| row / 10);
    /// out.push_all([11, 12, 13, 21]).unwrap();
    /// assert_eq!(rx.recv().unwrap(), [11, 12, 13]);
    /// ```
    pub fn into_grouped_writer<K: PartialEq, F: Fn(&T) -> K>(
        self,
        key_of: F,
    ) -> Writer<T, ByKey<F, K>> {
        Writer::new(self, ByKey { key_of, key: None })
    }

    /// A grouped writer for keys that borrow from the row. `same_group` is given the previous row
    /// and the new one.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue::<(String, u32)>(forebay::Options::new());
    /// let mut out = tx.into_grouped_writer_by(|a, b| a.0 == b.0);
    /// out.push_all([("x".into(), 1), ("x".into(), 2), ("y".into(), 3)]).unwrap();
    /// out.finish().unwrap();
    /// assert_eq!(rx.recv().unwrap().groups().count(), 2);
    /// ```
    pub fn into_grouped_writer_by<F: Fn(&T, &T) -> bool>(
        self,
        same_group: F,
    ) -> Writer<T, ByPair<F>> {
        Writer::new(self, ByPair(same_group))
    }
}

impl<T, G: Grouping<T>> Writer<T, G> {
    fn new(sender: Sender<T>, grouping: G) -> Self {
        Self {
            batcher: Batcher::new(sender),
            grouping,
            finished: false,
            wait: None,
        }
    }

    /// Sets the longest time that a complete row or group should wait in a partial buffer.
    ///
    /// No thread keeps this time. Each push reads the clock, and an idle producer waits for its
    /// own input only until the [`flush_deadline`](Self::flush_deadline).
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.batcher.set_max_wait(max_wait);
        self
    }

    /// When to call [`flush`](Self::flush) to keep the [`max_wait`](Self::max_wait). It is `None`
    /// while a flush would send nothing.
    ///
    /// ```
    /// use forebay::{Options, RecvTimeoutError};
    /// # let (source, input) = forebay::queue::<u32>(Options::new());
    /// # let (tx, rx) = forebay::queue(Options::new());
    /// # std::thread::spawn(move || (source.send([1]), rx.recv()));
    /// let mut out = tx.into_writer().max_wait(std::time::Duration::from_millis(5));
    /// loop {
    ///     let next = match out.flush_deadline() {
    ///         Some(deadline) => input.recv_deadline(deadline),
    ///         None => input.recv_timeout(std::time::Duration::MAX),
    ///     };
    ///     match next {
    ///         Ok(rows) => out.push_all(rows)?,
    ///         Err(RecvTimeoutError::Timeout) => out.flush()?,
    ///         Err(_) => break,
    ///     }
    /// }
    /// out.finish()?;
    /// # Ok::<(), forebay::SendError<u32>>(())
    /// ```
    pub fn flush_deadline(&self) -> Option<Instant> {
        self.batcher.deadline()
    }

    /// Adds a row. If that makes a buffer due, sends it, and waits for room if need be.
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push(&mut self, row: T) -> Result<(), SendError<T>> {
        self.push_at(row, record::here())
    }

    /// Pushes on behalf of a place in the user's source.
    #[inline(always)]
    pub(crate) fn push_at(&mut self, row: T, site: Site) -> Result<(), SendError<T>> {
        match self.batcher.add_unchecked(row, &mut self.grouping) {
            None => Ok(()),
            Some(row) => {
                self.push_checked(&mut Some(row), site)?;
                self.batcher.reload();
                Ok(())
            }
        }
    }

    /// The row comes in a slot of its own. A wide one would otherwise be passed by its address, and the
    /// caller's loop would build every row on the stack, at a third of the speed.
    #[cold]
    #[inline(never)]
    fn push_checked(&mut self, row: &mut Option<T>, site: Site) -> Result<(), SendError<T>> {
        let mut call = self.begin(Act::Send, site);
        if let Some(row) = row.take() {
            self.batcher.add(row, &mut self.grouping);
        }
        let result = if self.batcher.is_settled() {
            Ok(())
        } else {
            self.settle()
        };
        recorded::written(&mut call, 1, &result);
        result
    }

    #[inline(always)]
    pub(crate) fn begin(&self, act: Act, site: Site) -> Call {
        self.batcher.sender.shared.tap.begin(act, site)
    }

    /// Adds many rows, as [`push`](Self::push) would one by one. An error also hands back those
    /// that were not reached.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(2));
    /// drop(rx);
    /// let error = tx.into_writer().push_all(vec![1, 2, 3]).unwrap_err();
    /// assert_eq!(error.into_inner(), [1, 2, 3]);
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push_all(&mut self, rows: impl Into<Buffer<T>>) -> Result<(), SendError<T>> {
        let mut rows = rows.into().into_iter();
        let site = record::here();
        let result = rows.try_for_each(|row| self.push_at(row, site));
        result.map_err(|error| error.and(rows.collect()))
    }

    /// Adds a row without waiting. This is lock-free.
    ///
    /// A due buffer that finds no room stays in the writer, and further rows are refused as `Full`
    /// until it has been sent.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(1).limit(1));
    /// let mut out = tx.into_writer();
    /// out.try_push('a').unwrap(); // sent
    /// out.try_push('b').unwrap(); // held
    /// assert_eq!(out.try_push('c').unwrap_err().into_inner(), ['c']);
    /// rx.recv().unwrap();
    /// out.try_flush().unwrap();
    /// assert_eq!(rx.recv().unwrap(), ['b']);
    /// ```
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_push(&mut self, row: T) -> Result<(), TrySendError<T>> {
        match self.try_settle() {
            Some(Ok(())) => {}
            Some(Err(error)) => return Err(error.and([row].into()).into()),
            None => {
                self.begin(Act::Send, record::here())
                    .end(Outcome::Missed, 0);
                return Err(TrySendError::Full([row].into()));
            }
        }
        let Some(row) = self.batcher.add_unchecked(row, &mut self.grouping) else {
            return Ok(());
        };
        self.batcher.add(row, &mut self.grouping);
        let result = self.try_settle().unwrap_or(Ok(()));
        recorded::written(&mut self.begin(Act::Send, record::here()), 1, &result);
        Ok(result?)
    }

    /// Declares the open group complete, so that a flush sends it. The next row starts a new
    /// group, whatever its key.
    pub fn end_group(&mut self) {
        self.batcher.end_group();
    }

    /// Sends the complete rows and groups now, and waits for room if need be. The open group stays.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_grouped_writer(|row: &u32| row / 10);
    /// out.push_all([11, 12, 21]).unwrap();
    /// out.flush().unwrap();
    /// assert_eq!(rx.recv().unwrap(), [11, 12]);
    /// assert_eq!(out.len(), 1);
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush(&mut self) -> Result<(), SendError<T>> {
        self.flush_at(record::here())
    }

    pub(crate) fn flush_at(&mut self, site: Site) -> Result<(), SendError<T>> {
        let mut call = self.begin(Act::Flush, site);
        self.batcher.cut();
        let result = self.try_settle().unwrap_or_else(|| self.settle());
        recorded::written(&mut call, 0, &result);
        result
    }

    /// Like [`flush`](Self::flush), but does not wait. After `Full`, the rows are still in the
    /// writer, and the error holds none.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_flush(&mut self) -> Result<(), TrySendError<T>> {
        let mut call = self.begin(Act::Flush, record::here());
        self.batcher.cut();
        let result = self
            .try_settle()
            .ok_or(TrySendError::Full(Buffer::default()))?;
        recorded::written(&mut call, 0, &result);
        Ok(result?)
    }

    /// Sends every row held, the open group included, and ends the writer cleanly.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn finish(mut self) -> Result<(), SendError<T>> {
        self.end_group();
        let result = self.flush();
        self.conclude(result)
    }

    /// Ends the writer cleanly: each of its rows has been sent, or is in `result`.
    pub(crate) fn conclude<R>(mut self, result: R) -> R {
        self.finished = true;
        self.batcher.finish();
        result
    }

    /// The rows held, and not yet sent.
    pub fn len(&self) -> usize {
        self.batcher.len()
    }

    /// Whether every row has been sent.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sender inside, for the queue's statistics or to clone.
    pub fn sender(&self) -> &Sender<T> {
        &self.batcher.sender
    }

    #[inline(never)]
    fn settle(&mut self) -> Result<(), SendError<T>> {
        self.end_wait();
        let result = self
            .batcher
            .settle(|sender, batch| sender.wait_to_send(batch, None));
        result.expect("only a deadline cuts a wait short")
    }

    #[inline]
    fn try_settle(&mut self) -> Option<Result<(), SendError<T>>> {
        if self.batcher.is_settled() {
            return Some(Ok(()));
        }
        self.end_wait();
        let result = self.batcher.settle(Sender::try_send_batch);
        if result.is_none() {
            gave_up(&*self.batcher.sender.shared, Want::ANY_ROOM);
        }
        result
    }
}

impl<T, G> Writer<T, G> {
    #[cold]
    #[inline(never)]
    pub(crate) fn end_wait(&mut self) {
        if let Some(wait) = &mut self.wait {
            wait.end(&*self.batcher.sender.shared);
            self.wait = None;
            self.batcher.leave_line();
        }
    }
}

impl<T, G: Grouping<T>> Watched for Writer<T, G> {
    fn watch(&self) -> Option<&Watch> {
        self.sender().watch.as_ref()
    }
}

impl<T, G> Drop for Writer<T, G> {
    fn drop(&mut self) {
        self.end_wait();
        if !self.finished {
            self.batcher.abandon();
        }
    }
}

impl<T, G> fmt::Debug for Writer<T, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = f.debug_struct("Writer");
        writer
            .field("sender", &self.batcher.sender)
            .field("len", &self.batcher.len())
            .finish_non_exhaustive()
    }
}
