//! Cutting rows into buffers. Nothing here waits: a buffer that finds no room joins a backlog,
//! which the writer then sends in whichever way its caller chose.

mod backlog;
mod memory;
mod settle;

use std::mem;
use std::time::{Duration, Instant};

use crate::buffer::{Batch, Buffer};
use crate::grouping::Grouping;
use crate::groups::Starts;
use crate::record::{Act, Call, Site};
use crate::rules;
use crate::sender::Sender;
use crate::shared::Shared;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::now;
use crate::want::Want;
use backlog::Backlog;

pub(crate) struct Batcher<T> {
    pub(crate) rows: Vec<T>,
    pub(crate) starts: Starts,
    /// The buffer after this one, taken early so that its cache lines are here by its turn.
    next: (Vec<T>, Starts),
    buffer_len: usize,
    /// Whether each row of a plain writer is a buffer, with nothing to measure.
    pub(crate) sends_singly: bool,
    /// The rows that fit under the size cap, where nothing else need be measured. Otherwise zero.
    unmeasured_len: usize,
    last_group: LastGroup,
    max_wait: Option<Duration>,
    /// Kept only where there is a size function or a longest wait.
    all: Measure,
    open: Measure,
    pub(crate) backlog: Backlog<T>,
    is_finished: bool,
    /// The queue closed before it had all the rows.
    fell_short: bool,
    /// Rows over the size cap, until they have been handed back.
    refused: Option<Buffer<T>>,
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
    pub(crate) fn new(sender: Sender<T>) -> Box<Self> {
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
        Box::new(Self {
            rows: Vec::new(),
            starts: Starts::NONE,
            next: Default::default(),
            buffer_len: shared.options.buffer_len,
            sends_singly: shared.options.buffer_len == 1 && unmeasured_len > 0,
            unmeasured_len,
            last_group: LastGroup::Complete,
            max_wait: None,
            all: Measure::default(),
            open: Measure::default(),
            refused: None,
            backlog: Backlog::new(sender),
            is_finished: false,
            fell_short: false,
        })
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Shared<T> {
        &self.backlog.sender.shared
    }

    #[inline(always)]
    pub(crate) fn begin(&self, act: Act, site: Site) -> Call {
        self.shared().tap.begin(act, site)
    }

    pub(crate) fn set_max_wait(&mut self, max_wait: Duration) {
        self.max_wait = Some(max_wait);
        self.unmeasured_len = 0;
        if !self.rows.is_empty() && self.all.since.is_none() {
            self.all.since = Some(now());
            self.open.since = self.all.since;
        }
    }

    /// Ends the open group if `row` is known not to belong to it.
    #[inline(always)]
    pub(crate) fn look_for_group(&mut self, row: &T, grouping: &mut impl Grouping<T>) {
        if grouping.differs(&self.rows, row) {
            self.end_group();
        }
    }

    /// Readies the starts for a group at `row`, unless that takes a cut or an allocation. Gives the row
    /// up to which groups may then start.
    #[inline(always)]
    pub(crate) fn make_room_to_start(&mut self, row: usize) -> usize {
        match self.is_due(row) {
            true => 0,
            false => self.starts.try_to_cover(row).min(self.buffer_len),
        }
    }

    /// Cuts the buffer that `row` would follow as a new group. Gives the room that is needed if the
    /// row would itself complete a buffer.
    pub(crate) fn make_way_for<G: Grouping<T>>(
        &mut self,
        row: &T,
        grouping: &mut G,
    ) -> Option<Want> {
        if G::GROUPED {
            self.look_for_group(row, grouping);
            if self.last_group == LastGroup::Complete && self.is_due(self.rows.len()) {
                self.cut();
            }
            return None;
        }
        let (shared, rows) = (self.shared(), self.rows.len() + 1);
        let bytes = || {
            shared
                .bytes_of(&self.rows)
                .saturating_add(shared.bytes_of(std::slice::from_ref(row)))
        };
        self.is_due(rows).then(|| shared.room(rows, bytes))
    }

    /// Adds or refuses a row, and sends or backlogs the buffers that this makes due. It belongs to the
    /// last group unless that has been ended.
    ///
    /// Gives the length up to which the buffer may now grow with no call of this: short of the size cap
    /// and, for a plain writer, of its being due. That is zero while rows are measured or timed, or
    /// the writer is not settled.
    #[cold]
    #[inline(never)]
    pub(crate) fn add<G: Grouping<T>>(&mut self, row: &mut Option<T>) -> usize {
        let Some(row) = row.take() else { return 0 };
        let starts_group = G::GROUPED && self.last_group == LastGroup::Complete;
        if G::GROUPED && !starts_group && self.last_group == LastGroup::Refused {
            self.refuse(row, true);
            return 0;
        }
        if starts_group && self.is_due(self.rows.len()) {
            self.cut_whole();
        }
        let measured = self.rows.len() >= self.unmeasured_len;
        if measured && !self.measure(&row, starts_group) {
            self.refuse(row, G::GROUPED);
            return 0;
        }
        if !G::GROUPED && self.is_due(1) {
            self.all = Measure::default();
            let weight = self.shared().weigh(std::slice::from_ref(&row));
            self.backlog.dispatch(1, weight, || Batch::One(row));
            return 0;
        }
        if self.rows.capacity() == 0 {
            self.allocate();
        }
        if starts_group {
            self.starts.insert(self.rows.len());
            self.last_group = LastGroup::Open;
        }
        self.rows.push(row);
        if !G::GROUPED && self.is_due(self.rows.len()) {
            self.cut_whole();
        } else if measured && self.is_overdue() {
            self.cut();
        }
        match (self.is_settled(), G::GROUPED) {
            (false, _) => 0,
            (true, true) => self.unmeasured_len,
            (true, false) => self.unmeasured_len.min(self.buffer_len - 1),
        }
    }

    /// A quicker [`add`](Self::add) for a writer that [`sends_singly`](Self::sends_singly). Returns whether it is settled.
    #[inline(never)]
    pub(crate) fn send_single(&mut self, row: &mut Option<T>) -> bool {
        if let Some(row) = row.take() {
            self.backlog.dispatch(1, 1, || Batch::One(row));
        }
        self.is_settled()
    }

    /// Counts `row` in, after a cut if it needs the room. Returns whether it fits.
    #[cold]
    fn measure(&mut self, row: &T, starts_group: bool) -> bool {
        let size = self
            .shared()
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
        let bytes = match self.shared().row_size {
            Some(_) => self.all.bytes,
            None => size_of_val(&self.rows[..]),
        };
        size <= self.shared().options.size_cap - bytes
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
    }

    /// Sends or backlogs the complete rows, and starts the next buffer with the open group.
    #[inline(never)]
    pub(crate) fn cut(&mut self) {
        if self.last_group == LastGroup::Open {
            self.cut_before_open_group();
        } else if !self.rows.is_empty() {
            self.cut_whole();
        }
    }

    /// The same where there are rows, and all are complete.
    #[inline(always)]
    fn cut_whole(&mut self) {
        self.all = Measure::default();
        let (rows, starts) = self.turn_over();
        self.dispatch_many(rows, starts);
        self.refill();
    }

    #[cold]
    fn cut_before_open_group(&mut self) {
        let complete = self.starts.last();
        if complete > 0 {
            let (mut rows, starts) = self.turn_over();
            self.refill();
            self.rows.extend(rows.drain(complete..));
            self.starts.insert(0);
            self.all = self.open;
            self.dispatch_many(rows, starts);
        }
    }

    #[inline(always)]
    fn dispatch_many(&mut self, rows: Vec<T>, starts: Starts) {
        let weight = self.shared().weigh(&rows);
        self.backlog
            .dispatch(rows.len(), weight, || Batch::Many(rows, starts));
    }

    fn take_rows(&mut self) -> (Vec<T>, Starts) {
        self.end_group();
        self.all = Measure::default();
        (mem::take(&mut self.rows), mem::take(&mut self.starts))
    }
}
