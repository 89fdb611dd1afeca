//! Cutting rows into buffers. Nothing here waits: a buffer that finds no room joins a backlog,
//! which the writer then sends in whichever way its caller chose.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use crate::buffer::{Batch, Buffer};
use crate::error::SendError;
use crate::fair::InLine;
use crate::grouping::Grouping;
use crate::groups::Starts;
use crate::list::Refusal;
use crate::record::Act;
use crate::rules;
use crate::sender::Sender;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{now, prefetch_for_write};
use crate::want::Want;

/// A new buffer starts no larger than this, however long buffers may get.
const FIRST_ALLOCATION: usize = 1 << 20;

/// A receiver's core read a recycled buffer last, so a writer fetches its memory a stretch of so many bytes ahead.
const STRETCH: usize = 1024;
/// In a buffer of more bytes the processor fetches ahead well by itself, and the writer's help slows it.
const LONGEST_FETCHED: usize = 64 << 10;

pub(crate) struct Batcher<T> {
    rows: Vec<T>,
    starts: Starts,
    /// The buffer after this one, taken early so that its cache lines are here by its turn.
    next: Option<(Vec<T>, Starts)>,
    /// Below this many rows, a further one is neither too large nor overdue, and finds the writer
    /// settled, with a group open or a plain buffer that it does not make due. Zero is always safe.
    unchecked_len: usize,
    buffer_len: usize,
    /// The rows that fit under the size cap, where nothing else need be measured. Otherwise zero.
    unmeasured_len: usize,
    last_group: LastGroup,
    max_wait: Option<Duration>,
    /// Kept only where there is a size function or a longest wait.
    all: Measure,
    open: Measure,
    backlog: VecDeque<Batch<T>>,
    /// While a task waits in a fair queue's line, the backlog's first batch is here, and empty there.
    in_line: Option<InLine<T>>,
    /// The queue closed before it had all the rows.
    fell_short: bool,
    /// Rows over the size cap, until they have been handed back.
    refused: Option<Buffer<T>>,
    pub(crate) sender: Sender<T>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LastGroup {
    Complete,
    Open,
    /// It was over the size cap, and its remaining rows must not pass for a group.
    Refused,
}

/// The size of some rows, and when the first of them came.
#[derive(Clone, Copy, Default)]
struct Measure {
    bytes: usize,
    since: Option<Instant>,
}

impl<T> Batcher<T> {
    pub(crate) fn new(sender: Sender<T>) -> Self {
        let shared = &sender.shared;
        shared.spares.want();
        // Ordering: see `Receiver::may_have_missed_rows`.
        shared.unfinished.fetch_add(1, Relaxed);
        let unmeasured_len = match shared.row_size {
            Some(_) => 0,
            // A recording notes each row, so none may take the unchecked way.
            None if shared.tap.is_on() => 0,
            None => shared
                .options
                .size_cap
                .checked_div(size_of::<T>())
                .unwrap_or(usize::MAX),
        };
        Self {
            rows: Vec::new(),
            starts: Starts::NONE,
            next: None,
            unchecked_len: 0,
            buffer_len: shared.options.buffer_len,
            unmeasured_len,
            last_group: LastGroup::Complete,
            max_wait: None,
            all: Measure::default(),
            open: Measure::default(),
            refused: None,
            backlog: VecDeque::new(),
            in_line: None,
            fell_short: false,
            sender,
        }
    }

    pub(crate) fn set_max_wait(&mut self, max_wait: Duration) {
        self.max_wait = Some(max_wait);
        (self.unchecked_len, self.unmeasured_len) = (0, 0);
        if !self.rows.is_empty() && self.all.since.is_none() {
            self.all.since = Some(now());
            self.open.since = self.all.since;
        }
    }

    /// Adds a row that needs no check, or hands it back for [`add`](Self::add).
    #[inline(always)]
    pub(crate) fn add_unchecked<G: Grouping<T>>(&mut self, row: T, grouping: &mut G) -> Option<T> {
        let len = self.rows.len();
        if len >= self.unchecked_len || len == self.rows.capacity() {
            return Some(row);
        }
        if !grouping.differs(&self.rows, &row) {
            self.rows.push(row);
        } else if !self.is_due(len) && self.starts.has_room_for(len) {
            self.rows.push(row);
            self.starts.insert_within_room(len);
            self.reload();
        } else {
            self.end_group();
            return Some(row);
        }
        None
    }

    /// Cuts the buffer that `row` would follow as a new group. Gives the room that is needed if the
    /// row would itself complete a buffer.
    pub(crate) fn make_way_for<G: Grouping<T>>(
        &mut self,
        row: &T,
        grouping: &mut G,
    ) -> Option<Want> {
        if G::GROUPED {
            if grouping.differs(&self.rows, row) {
                self.end_group();
            }
            if self.last_group == LastGroup::Complete && self.is_due(self.rows.len()) {
                self.cut();
            }
            return None;
        }
        let (shared, rows) = (&self.sender.shared, self.rows.len() + 1);
        let bytes = || {
            shared
                .bytes_of(&self.rows)
                .saturating_add(shared.bytes_of(std::slice::from_ref(row)))
        };
        self.is_due(rows).then(|| shared.room(rows, bytes))
    }

    /// Reads the length again after a call that may have changed it. With that, the compiler keeps
    /// the length in a register through the caller's loop, and not only in memory.
    #[inline(always)]
    pub(crate) fn reload(&self) {
        assert!(self.rows.len() <= self.rows.capacity());
    }

    /// Adds or refuses a row, and sends or backlogs the buffers that this makes due.
    #[inline(always)]
    pub(crate) fn add<G: Grouping<T>>(&mut self, row: T, grouping: &mut G) {
        let differs = grouping.differs(&self.rows, &row);
        let starts_group = G::GROUPED && (differs || self.last_group == LastGroup::Complete);
        if G::GROUPED && !starts_group && self.last_group == LastGroup::Refused {
            return self.refuse(row, true);
        }
        if starts_group {
            self.end_group();
            if self.is_due(self.rows.len()) {
                self.cut();
            }
        }
        let measured = self.rows.len() >= self.unmeasured_len;
        if measured && !self.measure(&row, starts_group) {
            return self.refuse(row, G::GROUPED);
        }
        if !G::GROUPED && self.is_due(1) {
            self.all = Measure::default();
            let weight = self.sender.shared.weigh(std::slice::from_ref(&row));
            return self.dispatch(1, weight, || Batch::One(row));
        }
        if self.rows.capacity() == 0 {
            self.refill();
        }
        if starts_group {
            self.starts.insert(self.rows.len());
            self.last_group = LastGroup::Open;
        }
        self.rows.push(row);
        if (!G::GROUPED && self.is_due(self.rows.len())) || (measured && self.is_overdue()) {
            self.cut();
        }
        let before_due = if G::GROUPED {
            usize::MAX
        } else {
            self.buffer_len - 1
        };
        if self.is_settled() {
            self.unchecked_len = self.unmeasured_len.min(before_due);
            let is_short = self.rows.capacity() * size_of::<T>() <= LONGEST_FETCHED;
            if is_short && size_of_val(self.rows.spare_capacity_mut()) > STRETCH && !measured {
                self.begin_stretch();
            }
        }
    }

    /// Fetches the stretch after this one, and has the writer come back when it gets there.
    #[inline]
    fn begin_stretch(&mut self) {
        let rows = STRETCH.div_ceil(size_of::<T>().max(1));
        self.unchecked_len = self.unchecked_len.min(self.rows.len() + rows);
        prefetch(&self.rows.spare_capacity_mut()[rows..]);
    }

    /// Counts `row` in, after a cut if it needs the room. Returns whether it fits.
    #[cold]
    fn measure(&mut self, row: &T, starts_group: bool) -> bool {
        let size = self
            .sender
            .shared
            .row_size
            .as_ref()
            .map_or(size_of::<T>(), |size| size(row));
        if !self.fits(size) {
            self.cut();
            if !self.fits(size) {
                return false;
            }
        }
        let since = self.max_wait.map(|_| now());
        if starts_group {
            self.open = Measure { bytes: 0, since };
        }
        self.all.since = self.all.since.or(since);
        self.all.bytes = self.all.bytes.saturating_add(size);
        self.open.bytes = self.open.bytes.saturating_add(size);
        true
    }

    fn fits(&self, size: usize) -> bool {
        let bytes = match self.sender.shared.row_size {
            Some(_) => self.all.bytes,
            None => size_of_val(&self.rows[..]),
        };
        size <= self.sender.shared.options.size_cap - bytes
    }

    #[cold]
    fn refuse(&mut self, row: T, grouped: bool) {
        let (mut rows, mut starts) = self.take_rows();
        rows.push(row);
        if grouped {
            starts.insert(0);
            self.last_group = LastGroup::Refused;
        }
        self.refused
            .get_or_insert_default()
            .append(Buffer::loose(Batch::Many(rows, starts)));
    }

    #[inline]
    fn is_due(&self, rows: usize) -> bool {
        rules::is_due(rows as u64, self.buffer_len as u64)
    }

    fn is_overdue(&self) -> bool {
        self.deadline().is_some_and(|deadline| now() >= deadline)
    }

    /// When the complete rows must be sent.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        let max_wait = self.max_wait?;
        if !self.backlog.is_empty() {
            return Some(now());
        }
        let since = self.all.since.filter(|_| self.complete_len() > 0)?;
        since.checked_add(max_wait)
    }

    fn complete_len(&self) -> usize {
        match self.last_group {
            LastGroup::Open => self.starts.last(),
            _ => self.rows.len(),
        }
    }

    #[inline]
    pub(crate) fn end_group(&mut self) {
        self.last_group = LastGroup::Complete;
        self.unchecked_len = 0;
    }

    /// Sends or backlogs the complete rows, and starts the next buffer with the open group.
    #[inline]
    pub(crate) fn cut(&mut self) {
        if self.last_group == LastGroup::Open {
            self.cut_before_open_group();
        } else if !self.rows.is_empty() {
            self.all = Measure::default();
            let (rows, starts) = (mem::take(&mut self.rows), mem::take(&mut self.starts));
            self.dispatch_many(rows, starts);
            self.refill();
        }
    }

    #[cold]
    fn cut_before_open_group(&mut self) {
        let complete = self.starts.last();
        if complete > 0 {
            let (mut rows, starts) = (mem::take(&mut self.rows), mem::take(&mut self.starts));
            self.refill();
            self.rows.extend(rows.drain(complete..));
            self.starts.insert(0);
            self.all = self.open;
            self.dispatch_many(rows, starts);
        }
    }

    #[inline(always)]
    fn refill(&mut self) {
        match self.next.take() {
            Some(spare) => (self.rows, self.starts) = spare,
            None => self.allocate(),
        }
        self.next = self.sender.shared.spares.take();
        if let Some((rows, _)) = &mut self.next {
            prefetch(rows.spare_capacity_mut());
        }
    }

    #[cold]
    fn allocate(&mut self) {
        if let Some(spare) = self.sender.shared.spares.take() {
            (self.rows, self.starts) = spare;
            return;
        }
        let bytes = FIRST_ALLOCATION.min(self.sender.shared.options.size_cap);
        self.rows
            .reserve_exact(self.buffer_len.min(bytes / size_of::<T>().max(1)));
    }

    #[inline(always)]
    fn dispatch_many(&mut self, rows: Vec<T>, starts: Starts) {
        self.dispatch(rows.len(), self.sender.shared.weigh(&rows), || {
            Batch::Many(rows, starts)
        });
    }

    #[inline(always)]
    fn dispatch(&mut self, rows: usize, weight: u64, batch: impl FnOnce() -> Batch<T>) {
        let shared = &self.sender.shared;
        shared.tap.note(Act::Cut, rows);
        if !self.backlog.is_empty() {
            self.hold(batch());
        } else if let Err((_, batch)) = shared.push_made(&shared.limit, rows, batch, weight) {
            self.hold(batch);
        }
    }

    fn hold(&mut self, batch: Batch<T>) {
        self.backlog.push_back(batch);
        self.unchecked_len = 0;
    }

    fn take_rows(&mut self) -> (Vec<T>, Starts) {
        self.end_group();
        self.all = Measure::default();
        (mem::take(&mut self.rows), mem::take(&mut self.starts))
    }

    /// Whether there is neither a backlog to send nor an error to report.
    #[inline]
    pub(crate) fn is_settled(&self) -> bool {
        self.backlog.is_empty() && self.refused.is_none()
    }

    pub(crate) fn has_refused(&self) -> bool {
        self.refused.is_some()
    }

    /// Sends the backlog with `send`, and reports any refusal. Gives no result if the queue is full.
    pub(crate) fn settle(
        &mut self,
        send: impl Fn(&Sender<T>, Batch<T>) -> Result<(), (Refusal, Batch<T>)>,
    ) -> Option<Result<(), SendError<T>>> {
        while let Some(batch) = self.backlog.pop_front() {
            if let Err((refusal, batch)) = send(&self.sender, batch) {
                self.backlog.push_front(batch);
                match refusal {
                    Refusal::Full => break,
                    Refusal::Closed => return Some(Err(SendError::Disconnected(self.take_all()))),
                }
            }
        }
        match self.refused.take() {
            Some(rows) => Some(Err(SendError::TooLarge(rows))),
            None => self.backlog.is_empty().then_some(Ok(())),
        }
    }

    /// What the backlog's first batch waits for. In a fair queue, it takes its place in line.
    pub(crate) fn begin_to_wait(&mut self) -> Want {
        let shared = &self.sender.shared;
        let want = shared.room_for(self.backlog.front().map_or(&[], Batch::rows));
        match self.backlog.front_mut().filter(|_| shared.options.fair) {
            Some(first) => {
                self.in_line
                    .insert(shared.line_up(mem::take(first), want.claim()))
                    .want
            }
            None => want,
        }
    }

    /// Whether that batch has left the backlog, or been refused for good.
    pub(crate) fn try_first(&mut self, want: Want) -> bool {
        let shared = &self.sender.shared;
        let result = match &self.in_line {
            Some(own) => shared.turn_of(own),
            None => {
                let mut held = self.backlog.front_mut().map(mem::take);
                let result = shared.offer(&mut held, want);
                self.backlog
                    .iter_mut()
                    .zip(held)
                    .for_each(|(first, held)| *first = held);
                result
            }
        };
        result.map(|result| self.end_turn(result.err())).is_some()
    }

    /// Takes that batch back out of the line, if it is there and no receiver has it.
    pub(crate) fn leave_line(&mut self) {
        if let Some(own) = &self.in_line {
            let turn = self.sender.shared.turn_of(own);
            self.end_turn(turn.map_or_else(|| own.parcel.open(), Result::err));
        }
    }

    fn end_turn(&mut self, unsent: Option<Batch<T>>) {
        self.in_line = None;
        self.backlog.pop_front();
        unsent
            .into_iter()
            .for_each(|batch| self.backlog.push_front(batch));
    }

    #[cold]
    pub(crate) fn take_all(&mut self) -> Buffer<T> {
        self.fell_short = true;
        let (rows, starts) = self.take_rows();
        let batches = self.backlog.drain(..).chain([Batch::Many(rows, starts)]);
        let mut all = Buffer::default();
        batches
            .map(Buffer::loose)
            .chain(self.refused.take())
            .for_each(|rows| all.append(rows));
        all
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
            + self
                .backlog
                .iter()
                .map(|batch| batch.rows().len())
                .sum::<usize>()
    }

    pub(crate) fn finish(&self) {
        // Ordering: see `Receiver::may_have_missed_rows`.
        self.sender
            .shared
            .unfinished
            .fetch_sub(u64::from(!self.fell_short), Relaxed);
    }

    /// Sends all but the open group, past the limit, and tells the receivers that rows may be
    /// missing.
    pub(crate) fn abandon(&mut self) {
        self.sender.shared.abandon();
        self.cut();
        for batch in mem::take(&mut self.backlog) {
            let shared = &self.sender.shared;
            let weight = shared.weigh(batch.rows());
            drop(shared.push_under(&shared.limit.lifted(), batch, weight));
        }
    }
}

/// Up to a stretch of it.
#[inline]
fn prefetch<T>(memory: &[T]) {
    let first = memory.as_ptr().cast::<u8>();
    let offsets = (0..size_of_val(memory).min(STRETCH)).step_by(64);
    offsets.for_each(|offset| prefetch_for_write(first.wrapping_add(offset)));
}
