//! Sending row by row.

use std::fmt;
use std::time::{Duration, Instant};

use crate::batcher::Batcher;
use crate::buffer::Buffer;
use crate::error::{SendError, TrySendError};
use crate::grouping::{ByKey, ByPair, Grouping, Ungrouped};
use crate::monitor::{Watch, Watched};
use crate::pen::Pen;
use crate::record::{self, Act, Outcome, Site};
use crate::recorded;
use crate::sender::Sender;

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
    pub(crate) pen: Pen<T>,
    pub(crate) grouping: G,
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
    #[inline(always)]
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
    #[inline(always)]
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
    #[inline(always)]
    pub fn into_grouped_writer_by<F: Fn(&T, &T) -> bool>(
        self,
        same_group: F,
    ) -> Writer<T, ByPair<F>> {
        Writer::new(self, ByPair(same_group))
    }
}

impl<T, G: Grouping<T>> Writer<T, G> {
    #[inline(always)]
    fn new(sender: Sender<T>, grouping: G) -> Self {
        Self {
            pen: Pen::new(Batcher::new(sender)),
            grouping,
        }
    }

    /// Sets the longest time that a complete row or group should wait in a partial buffer.
    ///
    /// No thread keeps this time. Each push reads the clock, and an idle producer waits for its
    /// own input only until the [`flush_deadline`](Self::flush_deadline).
    #[inline(always)]
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.pen.lift().set_max_wait(max_wait);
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
        self.pen.batcher().deadline()
    }

    /// Adds a row. If that makes a buffer due, sends it, and waits for room if need be.
    #[inline(always)]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push(&mut self, row: T) -> Result<(), SendError<T>> {
        self.push_at(row, record::here())
    }

    /// Pushes on behalf of a place in the user's source.
    #[inline(always)]
    pub(crate) fn push_at(&mut self, row: T, site: Site) -> Result<(), SendError<T>> {
        let Some(row) = self.pen.write(row, &mut self.grouping) else {
            return Ok(());
        };
        let mut call = self.pen.batcher().begin(Act::Send, site);
        if self.pen.write_checked::<G>(row) {
            call.end(Outcome::Done, 1);
            return Ok(());
        }
        let result = self.pen.lift().settle();
        recorded::written(&mut call, 1, &result);
        result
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
        // The pen is down only while the writer is settled.
        if !self.pen.is_down() {
            let batcher = self.pen.lift();
            match batcher.try_settle() {
                Some(Ok(())) => {}
                Some(Err(error)) => return Err(error.and([row].into()).into()),
                None => {
                    batcher
                        .begin(Act::Send, record::here())
                        .end(Outcome::Missed, 0);
                    return Err(TrySendError::Full([row].into()));
                }
            }
        }
        let Some(row) = self.pen.write(row, &mut self.grouping) else {
            return Ok(());
        };
        let result = match self.pen.write_checked::<G>(row) {
            true => Ok(()),
            false => self.pen.lift().try_settle().unwrap_or(Ok(())),
        };
        recorded::written(
            &mut self.pen.batcher().begin(Act::Send, record::here()),
            1,
            &result,
        );
        Ok(result?)
    }

    /// Declares the open group complete, so that a flush sends it. The next row starts a new
    /// group, whatever its key.
    #[inline]
    pub fn end_group(&mut self) {
        self.pen.lift().end_group();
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
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush(&mut self) -> Result<(), SendError<T>> {
        self.flush_at(record::here())
    }

    #[inline(always)]
    pub(crate) fn flush_at(&mut self, site: Site) -> Result<(), SendError<T>> {
        flush(self.pen.lift(), site)
    }

    /// Like [`flush`](Self::flush), but does not wait. After `Full`, the rows are still in the
    /// writer, and the error holds none.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_flush(&mut self) -> Result<(), TrySendError<T>> {
        let batcher = self.pen.lift();
        let mut call = batcher.begin(Act::Flush, record::here());
        batcher.cut();
        let result = batcher
            .try_settle()
            .ok_or(TrySendError::Full(Buffer::default()))?;
        recorded::written(&mut call, 0, &result);
        Ok(result?)
    }

    /// Sends every row held, the open group included, and ends the writer cleanly.
    #[inline(always)]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn finish(mut self) -> Result<(), SendError<T>> {
        self.end_group();
        let result = self.flush();
        self.conclude(result)
    }

    /// Ends the writer cleanly: each of its rows has been sent, or is in `result`.
    #[inline(always)]
    pub(crate) fn conclude<R>(mut self, result: R) -> R {
        self.pen.lift().finish();
        result
    }

    /// The rows held, and not yet sent.
    pub fn len(&self) -> usize {
        self.pen.len()
    }

    /// Whether every row has been sent.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sender inside, for the queue's statistics or to clone.
    pub fn sender(&self) -> &Sender<T> {
        &self.pen.batcher().backlog.sender
    }
}

fn flush<T>(batcher: &mut Batcher<T>, site: Site) -> Result<(), SendError<T>> {
    let mut call = batcher.begin(Act::Flush, site);
    batcher.cut();
    let result = batcher.try_settle().unwrap_or_else(|| batcher.settle());
    recorded::written(&mut call, 0, &result);
    result
}

impl<T, G: Grouping<T>> Watched for Writer<T, G> {
    fn watch(&self) -> Option<&Watch> {
        self.sender().watch.as_ref()
    }
}

impl<T, G> fmt::Debug for Writer<T, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = f.debug_struct("Writer");
        writer
            .field("sender", &self.pen.batcher().backlog.sender)
            .field("len", &self.pen.len())
            .finish_non_exhaustive()
    }
}
