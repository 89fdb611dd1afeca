//! Sending row by row.

use std::fmt;
use std::task::Poll;
use std::time::{Duration, Instant};

use super::batcher::Batcher;
use super::cursor::Cursor;
use super::grouping::{ByKey, ByPair, Grouping, Ungrouped};
use crate::buffer::Buffer;
use crate::ends::error::{SendError, TrySendError};
use crate::ends::sender::Sender;
use crate::queue::abandoned::{BoxedError, Cause};
use crate::queue::sending::Patience;
use crate::waiting::observer::{Act, Call, Outcome, Site, here};

/// Gathers rows into buffers, and sends each when it is due.
///
/// A plain writer sends a buffer as soon as it has the buffer length. A grouped writer sends it
/// when it has at least that length and the next row starts a new group. Either cuts a buffer
/// early, between groups, to keep it within the size cap.
///
/// Only [`finish`](Self::finish) ends a writer cleanly. Dropping one never blocks: it sends its
/// complete rows and groups, but never the open group, which may be half of one. They may pass the
/// limit, by one buffer for each writer that was alive at once, and beyond that are dropped. Receivers
/// drain the queue, and then learn that it was [`Abandoned`](crate::Abandoned).
///
/// # Errors
///
/// A writer learns that the queue is closed when it next sends a buffer. `Disconnected` then hands
/// back every row that it holds, in order, and each later push fails at once.
///
/// `TooLarge` hands back a row or a group that is over the size cap by itself. The rest of that
/// group is refused too, or it would pass for a whole one, and the next key is accepted. A writer
/// that compares neighbours has no row left to compare, so it refuses every row until
/// [`end_group`](Self::end_group).
#[must_use = "a writer that is not finished counts as abandoned"]
pub struct Writer<T, G = Ungrouped> {
    pub(super) cursor: Cursor<T>,
    pub(super) grouping: G,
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
            cursor: Cursor::new(Batcher::new(sender, G::GROUPED)),
            grouping,
        }
    }

    /// Sets the longest time that a complete row or group waits in a partial buffer for a receiver.
    ///
    /// The receivers keep this time, and take the rows whatever the writer is doing. The open group stays.
    /// With the feature `tokio` the time is tokio's, and a runtime on which a task receives needs its timers
    /// enabled. A task on any other runtime has no timer, so it takes the rows as soon as it would sleep.
    ///
    /// ```
    /// let (tx, rx) = forebay::bounded(1_000);
    /// let mut out = tx.into_writer().max_wait(std::time::Duration::from_millis(5));
    /// out.push("the only row").unwrap();
    /// assert_eq!(rx.recv().unwrap(), ["the only row"]);
    /// ```
    #[inline(always)]
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.cursor.batcher_mut().set_max_wait(max_wait);
        self
    }

    /// When the [`max_wait`](Self::max_wait) of its oldest complete row runs out. It is `None` while it has none.
    pub fn flush_deadline(&self) -> Option<Instant> {
        self.cursor.batcher().loan.deadline()?.instant()
    }

    /// Adds a row. If that makes a buffer due, sends it, and waits for room if need be.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push(&mut self, row: T) -> Result<(), SendError<T>> {
        self.push_at(row, here())
    }

    /// Pushes on behalf of a place in the user's source.
    #[inline(always)]
    pub(super) fn push_at(&mut self, row: T, site: Site) -> Result<(), SendError<T>> {
        let Some(row) = self.cursor.write(row, &mut self.grouping) else {
            return Ok(());
        };
        // The row goes in a slot of its own. A wide one would otherwise be passed by its address, and
        // the caller's loop would build every row on the stack, at a third of the speed.
        let slot = &mut Some(row);
        if self.push_at_a_glance(slot) {
            return Ok(());
        }
        self.cursor
            .with_batcher(|batcher| push::<T, G>(batcher, slot, site))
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
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push_all(&mut self, rows: impl Into<Buffer<T>>) -> Result<(), SendError<T>> {
        let mut rows = rows.into().into_iter();
        let site = here();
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
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_push(&mut self, row: T) -> Result<(), TrySendError<T>> {
        self.try_push_at(row, here())
    }

    #[inline(always)]
    pub(super) fn try_push_at(&mut self, row: T, site: Site) -> Result<(), TrySendError<T>> {
        // A row that is refused must not end the open group.
        if !self.cursor.is_settled() {
            match self.cursor.batcher_mut().push(&mut None, Patience::None) {
                Poll::Ready(Ok(())) => {}
                Poll::Ready(Err(error)) => return Err(error.and([row].into()).into()),
                Poll::Pending => {
                    self.begin(Act::Push, site);
                    return Err(TrySendError::Full([row].into()));
                }
            }
        }
        Ok(self.accept(row, site)?)
    }

    /// Adds a row to a writer that is settled, and sends the buffer that this makes due if there is room.
    #[inline(always)]
    pub(super) fn accept(&mut self, row: T, site: Site) -> Result<(), SendError<T>> {
        let unwritten = self.cursor.write(row, &mut self.grouping);
        unwritten.map_or(Ok(()), |row| self.accept_unwritten(row, site))
    }

    #[inline(always)]
    pub(super) fn accept_unwritten(&mut self, row: T, site: Site) -> Result<(), SendError<T>> {
        let slot = &mut Some(row);
        if self.push_at_a_glance(slot) {
            return Ok(());
        }
        self.cursor
            .with_batcher(|batcher| accept(batcher, slot, site))
    }

    #[inline(always)]
    fn push_at_a_glance(&mut self, slot: &mut Option<T>) -> bool {
        self.cursor.with_batcher(
            #[inline(always)]
            |batcher| push_at_a_glance::<T, G>(batcher, slot),
        )
    }

    #[inline(always)]
    pub(super) fn begin(&self, act: Act, site: Site) -> Call {
        self.cursor.batcher().queue().observers.begin(act, site)
    }

    /// Declares the open group complete, so that a flush sends it. The next row starts a new
    /// group, whatever its key.
    #[inline(always)]
    pub fn end_group(&mut self) {
        let batcher = self.cursor.batcher_mut();
        batcher.end_group();
        batcher.end_call(false);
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
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn flush(&mut self) -> Result<(), SendError<T>> {
        self.flush_at(here())
    }

    #[inline(always)]
    pub(super) fn flush_at(&mut self, site: Site) -> Result<(), SendError<T>> {
        let mut call = self.begin(Act::Flush, site);
        let result = ended(self.cursor.batcher_mut().flush(|| Patience::Block(None)));
        observe(&mut call, 0, &result);
        result
    }

    /// Like [`flush`](Self::flush), but does not wait. After `Full`, the rows are still in the
    /// writer, and the error holds none.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_flush(&mut self) -> Result<(), TrySendError<T>> {
        let mut call = self.begin(Act::Flush, here());
        let Poll::Ready(result) = self.cursor.batcher_mut().flush(|| Patience::None) else {
            return Err(TrySendError::Full(Buffer::default()));
        };
        observe(&mut call, 0, &result);
        Ok(result?)
    }

    /// Sends every row held, the open group included, and ends the writer cleanly.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn finish(mut self) -> Result<(), SendError<T>> {
        self.cursor.batcher_mut().end_group();
        let result = self.flush();
        self.conclude(result)
    }

    /// Ends the writer cleanly: each of its rows has been sent, or is in `result`.
    #[inline(always)]
    pub(super) fn conclude<R>(mut self, result: R) -> R {
        self.cursor.batcher_mut().finish();
        result
    }

    /// Drops the writer, and gives the receivers the reason. They learn it when the queue ends, and a stage
    /// that then fails for it passes it on.
    ///
    /// ```
    /// let (tx, rx) = forebay::bounded::<u32>(100);
    /// tx.into_writer().abort("line 7 has no price");
    /// let error = rx.results().next().unwrap().unwrap_err();
    /// assert!(error.to_string().ends_with("line 7 has no price"));
    /// ```
    pub fn abort(self, error: impl Into<BoxedError>) {
        self.sender().queue.abandon(Cause::of(error.into()));
    }

    /// The rows held, and not yet sent.
    pub fn len(&self) -> usize {
        self.cursor.len()
    }

    /// Whether every row has been sent.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sender inside, for the queue's statistics or to clone.
    pub fn sender(&self) -> &Sender<T> {
        &self.cursor.batcher().sender
    }
}

/// Returns whether the row has been taken.
#[inline(always)]
pub(super) fn push_at_a_glance<T, G: Grouping<T>>(
    batcher: &mut Batcher<T>,
    slot: &mut Option<T>,
) -> bool {
    /// Out of line, it leaves the registers to the caller's loop.
    #[inline(never)]
    fn send_single<T>(batcher: &mut Batcher<T>, row: T) -> Result<(), T> {
        batcher.send_single(row)
    }
    match batcher.buffer_len {
        _ if G::GROUPED => batcher.start_buffer_at_a_glance(slot),
        1 => *slot = slot.take().and_then(|row| send_single(batcher, row).err()),
        _ if batcher.is_simple => batcher.push_at_a_glance(slot),
        _ => batcher.turn_loan_at_a_glance(slot),
    }
    slot.is_none()
}

#[cold]
#[inline(never)]
fn push<T, G: Grouping<T>>(
    batcher: &mut Batcher<T>,
    slot: &mut Option<T>,
    site: Site,
) -> Result<(), SendError<T>> {
    if batcher.is_about_to_send() {
        let company = batcher.sender.company();
        (batcher.queue()).pace_sender(batcher.buffer_len.max(batcher.len()), company);
        if push_at_a_glance::<T, G>(batcher, slot) {
            return Ok(());
        }
    }
    let mut call = batcher.queue().observers.begin(Act::Push, site);
    let result = ended(batcher.push(slot, Patience::Block(None)));
    observe(&mut call, 1, &result);
    result
}

#[cold]
#[inline(never)]
fn accept<T>(
    batcher: &mut Batcher<T>,
    slot: &mut Option<T>,
    site: Site,
) -> Result<(), SendError<T>> {
    let result = ended(batcher.push(slot, Patience::None));
    observe(
        &mut batcher.queue().observers.begin(Act::Push, site),
        1,
        &result,
    );
    result
}

/// The result of a call that cannot be pending.
#[inline(always)]
fn ended<R>(polled: Poll<R>) -> R {
    match polled {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("the call neither polls nor has a deadline"),
    }
}

#[inline(always)]
pub(super) fn observe<T>(call: &mut Call, rows: usize, result: &Result<(), SendError<T>>) {
    call.end(match result {
        Err(SendError::Disconnected(_)) => Outcome::Ended(rows),
        _ => Outcome::Done(rows),
    });
}

impl<T, G> fmt::Debug for Writer<T, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = f.debug_struct("Writer");
        writer
            .field("sender", &self.cursor.batcher().sender)
            .field("len", &self.cursor.len())
            .finish_non_exhaustive()
    }
}
