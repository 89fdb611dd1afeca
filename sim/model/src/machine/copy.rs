//! One copy of a queue, simulated: the buffers that wait for one reader, as a few counters.
//!
//! Usually one counter is enough. With buffers of 50, 120 waiting rows can only be 50, 50 and a last 20.
//! With groups, the *phase* says which group a buffer starts with, and [`Cuts`] then gives its length.
//!
//! Several writers, or one that flushes, can put a short buffer between full ones. Such *irregular*
//! buffers stand in a [list](super::Irregulars), and the full ones around them are still only counted:
//!
//! ```text
//! reader <- 50 50 | 20 50 7 | 50 50 50 <- writers
//!   ROWS_BEFORE_LIST = 100, the list has 20 and 7 with a gap of 50, ROWS_AFTER_LIST = 150
//! ```
//!
//! So a steady flow of full buffers only adds to counters, and its periods can be skipped.

use std::ops::Deref;
use std::sync::Arc;

use forebay::rules::admits;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::cuts::Cuts;
use super::ending::Ending;
use crate::process::Process;

// A copy's counters, from its `base`.
/// All the rows that wait.
const WAITING: Slot = 0;
/// In a queue: 1 once its reader has closed it.
const CLOSED: Slot = 1;
/// In a Rust channel, the same counter: the reading threads that have not given it up.
const SHARES: Slot = CLOSED;
/// The phase of the next full buffer to be taken.
const READ_PHASE: Slot = 2;
// Only a copy that can have irregular buffers has the rest.
/// The phase of the next full buffer to be sent.
const WRITE_PHASE: Slot = 3;
/// The number of the list of irregular buffers, or `NO_LIST`.
const LIST: Slot = 4;
/// The rows in the full buffers on each side of that list. Both are zero without one.
const ROWS_BEFORE_LIST: Slot = 5;
const ROWS_AFTER_LIST: Slot = 6;

const NO_LIST: u64 = 0;

#[derive(Debug)]
pub(super) struct SimulatedCopy {
    /// Its first counter.
    base: Slot,
    /// The counter that is zero once no more rows can come. [`Ending`] says what it counts.
    writers: Slot,
    ending: Ending,
    /// Whether it is a Rust channel that somebody reads, and so can be given up.
    has_shares: bool,
    pub is_rendezvous: bool,
    limit: u64,
    drops: bool,
    cuts: Arc<Cuts>,
    /// Only the last buffer can be other than full, so the count of rows says everything.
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

    /// Sets what was seen of a real queue.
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
            // The same test on the counter, so that a skipped period knows how far it holds.
            let refused = at.at_least(
                self.base + WAITING,
                self.limit.saturating_sub(rows).strict_add(1),
            );
            assert_ne!(admitted, refused, "the guard must be the queue's own rule");
        }
        admitted
    }

    /// Whether a sender of `rows` can go on without meeting a receiver. A closed queue is empty, so it admits
    /// any buffer. A closed channel may still be full, and is asked apart.
    pub fn lets_send<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        rows: u64,
    ) -> bool {
        self.drops
            || (self.ending != Ending::Queue && self.is_closed(at))
            || (!self.is_rendezvous && self.admits(at, rows))
    }

    /// Takes a buffer that it `lets_send`, and says whether it was kept.
    pub fn send<W: Watch>(&self, at: &mut Edit<W>, rows: u64) -> bool {
        let kept = !self.is_closed(at) && (!self.drops || self.admits(at, rows));
        if kept {
            self.push(at, rows);
        }
        kept
    }

    fn push<W: Watch>(&self, at: &mut Edit<W>, rows: u64) {
        if !self.is_regular {
            self.note_length(at, rows);
        }
        at.add(self.base + WAITING, rows);
    }

    /// Counts a new buffer among the full ones, or else puts it at the end of the list.
    fn note_length<W: Watch>(&self, at: &mut Edit<W>, rows: u64) {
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
        // Fewer rows than a full buffer are the writer's last one.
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

    /// The gap behind the list's first buffer then lies before the list.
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
