//! The buffers that wait for one reader of a queue, kept as a few counters.
//!
//! Each reader of a queue has its own *copy* of it. A list of all the buffers in a copy would be simple,
//! but a period can be skipped only if it does no more than add to counters. So a steady flow must do just that.
//!
//! **Usually the number of rows says everything.** With one writer and buffers of 50, 120 waiting rows
//! can only be 50, 50 and a last 20. Such a copy is *regular*.
//!
//! **Groups need one more counter.** With groups of 70, 30, 30 and a buffer length of 50, the full buffers
//! have 70 rows and 60 rows in turn. The *phase* is the index of the group that a buffer starts
//! with, and [`Cuts`] gives that buffer's length.
//!
//! **A short buffer between full ones needs a list.** That happens with several writers, or one that
//! flushes. Only these *irregular* buffers are [listed](super::Irregulars), each with the *gap* before it:
//! the rows in full buffers since the previous one. The full buffers at both ends are still only counted.
//!
//! ```text
//! reader <-  50 50  |  20  50  7  |  50 50 50  <- writers
//!            before    the list      after
//!
//! WAITING = 327, ROWS_BEFORE_LIST = 100, ROWS_AFTER_LIST = 150
//! the list = [20 rows after a gap of 0, 7 rows after a gap of 50]
//! ```

use std::ops::Deref;
use std::sync::Arc;

use forebay::rules::admits;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::cuts::Cuts;
use super::ending::Ending;
use crate::process::Process;

// A copy's counters, as offsets from its `base`.
/// All the rows that wait.
const WAITING: Slot = 0;
/// In a queue: 1 once its reader has closed it.
const CLOSED: Slot = 1;
/// A Rust channel uses that counter for its *shares*: the reading threads that still hold a receiver.
const SHARES: Slot = CLOSED;
/// The phase of the next full buffer to be taken.
const READ_PHASE: Slot = 2;
// A regular copy has only the counters above.
/// The phase of the next full buffer to be sent.
const WRITE_PHASE: Slot = 3;
/// The number under which `Irregulars` keeps its list, or `NO_LIST`.
const LIST: Slot = 4;
/// The rows in the full buffers on each side of that list. Both are zero without one.
const ROWS_BEFORE_LIST: Slot = 5;
const ROWS_AFTER_LIST: Slot = 6;

const NO_LIST: u64 = 0;

#[derive(Debug)]
pub(super) struct SimulatedCopy {
    /// Where its counters begin in a state.
    base: Slot,
    /// The counter that is zero once no more rows can come. [`Ending`] says what it counts.
    writers: Slot,
    ending: Ending,
    /// Whether it is a Rust channel with readers, who close it by dropping their receivers.
    has_shares: bool,
    /// Whether it has capacity 0, so that a sender must meet a receiver.
    pub is_rendezvous: bool,
    /// The rows that may wait, or 0 for any number.
    limit: u64,
    /// Whether a buffer that does not fit is discarded.
    drops: bool,
    cuts: Arc<Cuts>,
    /// Whether every buffer but the last is full, so that it needs no list.
    is_regular: bool,
}

impl SimulatedCopy {
    /// `flushes` says of each node whether it can send a partial buffer before its last.
    pub fn new(
        process: &Process,
        copy: usize,
        flushes: &[bool],
        cuts: Arc<Cuts>,
        base: Slot,
        writers: Slot,
        ending: Ending,
    ) -> Self {
        let queue = process.queue_of(copy);
        let one_steady_writer = match queue.writers[..] {
            [writer] => process.nodes()[writer].threads == 1 && !flushes[writer],
            _ => false,
        };
        // After a dropped buffer, the reader could not tell which group comes next.
        let loses_groups = queue.drops && !queue.groups.is_empty();
        let of_single_rows = queue.bufferlen == 1 && queue.groups.is_empty();
        let is_regular = of_single_rows
            || (one_steady_writer
                && !loses_groups
                && queue.initial.is_multiple_of(queue.bufferlen));
        Self {
            base,
            writers,
            ending,
            has_shares: ending == Ending::Shares && !process.readers(copy).is_empty(),
            is_rendezvous: queue.is_rendezvous(),
            limit: queue.limit,
            drops: queue.drops,
            cuts,
            is_regular,
        }
    }

    pub fn ignore_limit(&mut self) {
        self.limit = 0;
    }

    /// How many counters it has.
    pub fn slots(&self) -> usize {
        if self.is_regular {
            READ_PHASE + 1
        } else {
            ROWS_AFTER_LIST + 1
        }
    }

    /// Fills it with its `initial` rows: full buffers, and then a partial one.
    pub fn start(&self, state: &mut State, initial: u64) {
        let partial = initial.strict_rem(self.cuts.rows(0));
        state.values[self.base + WAITING] = initial.strict_sub(partial);
        if partial > 0 {
            self.push(&mut Counters::new(state, &mut ()), partial);
        }
    }

    /// Copies the state of a real queue, so that a hang of real threads can be told like any other.
    pub fn observe(&self, state: &mut State, waiting: u64, closed: bool) {
        state.values[self.base + WAITING] = waiting;
        state.values[self.base + CLOSED] = closed.into();
    }

    pub fn waiting(&self, state: &State) -> u64 {
        state.values[self.base + WAITING]
    }

    pub fn has_rows<S: Deref<Target = State>, W: Watch>(&self, at: &mut Counters<S, W>) -> bool {
        !at.is_zero(self.base + WAITING)
    }

    pub fn has_ended<S: Deref<Target = State>, W: Watch>(&self, at: &mut Counters<S, W>) -> bool {
        !self.has_rows(at)
            && (at.is_zero(self.writers) || (self.ending == Ending::Queue && self.is_closed(at)))
    }

    /// The counter of a Rust channel's reading shares.
    pub fn shares(&self) -> Option<Slot> {
        self.has_shares.then_some(self.base + SHARES)
    }

    /// Whether all that is sent to it is lost.
    pub fn is_closed<S: Deref<Target = State>, W: Watch>(&self, at: &mut Counters<S, W>) -> bool {
        match self.ending {
            Ending::Queue => !at.is_zero(self.base + CLOSED),
            Ending::GoWriters => false,
            Ending::GoClose => at.is_zero(self.writers),
            Ending::Shares => self.has_shares && at.is_zero(self.base + SHARES),
        }
    }

    fn admits<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        rows: u64,
    ) -> bool {
        let admitted = admits(at.peek(self.base + WAITING), rows, self.limit);
        if self.limit > 0 {
            // `peek` hides the read from period skipping. So ask again as a comparison, which tells it
            // for which counts the answer stays the same.
            let refused = at.at_least(
                self.base + WAITING,
                self.limit.saturating_sub(rows).strict_add(1),
            );
            assert_ne!(admitted, refused, "the guard must be the queue's own rule");
        }
        admitted
    }

    /// Whether a sender of `rows` can go on without meeting a receiver. Nobody waits to send to what is
    /// closed. Closing empties a queue, so `admits` covers that, but a closed channel keeps its items.
    pub fn lets_send<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        rows: u64,
    ) -> bool {
        self.drops
            || (self.ending != Ending::Queue && self.is_closed(at))
            || (!self.is_rendezvous && self.admits(at, rows))
    }

    /// Adds a buffer for which `lets_send` holds. Returns false if it is discarded.
    pub fn send<W: Watch>(&self, at: &mut Edit<W>, rows: u64) -> bool {
        let kept = !self.is_closed(at) && (!self.drops || self.admits(at, rows));
        if kept {
            self.push(at, rows);
        }
        kept
    }

    fn push<W: Watch>(&self, at: &mut Edit<W>, rows: u64) {
        if !self.is_regular {
            self.record_length(at, rows);
        }
        at.add(self.base + WAITING, rows);
    }

    /// Counts a new buffer among the full ones, or else puts it at the end of the list.
    fn record_length<W: Watch>(&self, at: &mut Edit<W>, rows: u64) {
        let base = self.base;
        let (list, phase) = (at.pin(base + LIST), at.pin(base + WRITE_PHASE));
        if rows == self.cuts.rows(phase) {
            at.replace(base + WRITE_PHASE, self.cuts.next(phase));
            at.add(
                base + ROWS_AFTER_LIST,
                if list == NO_LIST { 0 } else { rows },
            );
            return;
        }
        if list == NO_LIST {
            let waiting = at.pin(base + WAITING);
            at.add(base + ROWS_BEFORE_LIST, waiting);
        }
        // The full buffers that came since the last irregular one are now a gap inside the list.
        let gap = at.replace(base + ROWS_AFTER_LIST, 0);
        let longer = at.state.irregulars.push(list, gap, rows);
        at.replace(base + LIST, longer);
    }

    /// Takes the first buffer of a copy that `has_rows`, and gives its length.
    pub fn take<W: Watch>(&self, at: &mut Edit<W>) -> u64 {
        let base = self.base;
        let list = if self.is_regular {
            NO_LIST
        } else {
            at.pin(base + LIST)
        };
        if list != NO_LIST && at.is_zero(base + ROWS_BEFORE_LIST) {
            return self.take_from_list(at, list);
        }
        let phase = at.pin(base + READ_PHASE);
        at.replace(base + READ_PHASE, self.cuts.next(phase));
        // If less than a full buffer waits, that is the writer's last, partial one.
        let full = self.cuts.rows(phase);
        let rows = if at.at_least(base + WAITING, full) {
            full
        } else {
            at.pin(base + WAITING)
        };
        at.sub(base + WAITING, rows);
        if list != NO_LIST {
            at.sub(base + ROWS_BEFORE_LIST, rows);
        }
        rows
    }

    /// Takes the first irregular buffer. The full ones between it and the next are then before the list.
    fn take_from_list<W: Watch>(&self, at: &mut Edit<W>, list: u64) -> u64 {
        let base = self.base;
        let (rows, shorter, gap) = at.state.irregulars.pop(list);
        at.replace(base + LIST, shorter);
        at.add(base + ROWS_BEFORE_LIST, gap);
        if shorter == NO_LIST {
            at.replace(base + ROWS_AFTER_LIST, 0);
        }
        at.sub(base + WAITING, rows);
        rows
    }

    /// Discards all that waits, and all that is sent later.
    pub fn close<W: Watch>(&self, at: &mut Edit<W>) {
        for offset in 0..self.slots() {
            at.reset(self.base + offset, u64::from(offset == CLOSED));
        }
    }
}
