//! One copy of a queue, simulated.

use std::ops::Deref;
use std::sync::Arc;

use forebay::rules::admits;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::cuts::Cuts;
use super::ending::Ending;
use crate::process::{Process, Step, script};

const WAITING: Slot = 0;
/// 1 once the reader of a queue has closed it. Of a Rust channel, its readers' shares.
const CLOSED: Slot = 1;
const SHARES: Slot = CLOSED;
const READ_PHASE: Slot = 2;
const WRITE_PHASE: Slot = 3;
/// The list of irregular buffers, and the rows of full ones before and after it.
const IRREGULAR: Slot = 4;
const AHEAD: Slot = 5;
const BEHIND: Slot = 6;

#[derive(Debug)]
pub(super) struct SimulatedCopy {
    base: Slot,
    /// The counter that its [`Ending`] speaks of.
    writers: Slot,
    ending: Ending,
    /// Whether it is a Rust channel that somebody reads, and so can be given up.
    has_shares: bool,
    pub is_rendezvous: bool,
    limit: u64,
    drops: bool,
    cuts: Arc<Cuts>,
    /// Only the last buffer can be other than full, so the count of rows says everything.
    regular: bool,
}

impl SimulatedCopy {
    pub fn new(
        process: &Process,
        copy: usize,
        cuts: Arc<Cuts>,
        base: Slot,
        writers: Slot,
        ending: Ending,
    ) -> Self {
        let queue = process.queue_of(copy);
        let one_steady_writer = match queue.writers[..] {
            [writer] => process.nodes()[writer].threads == 1 && !flushes(process, writer),
            _ => false,
        };
        let loses_groups = queue.drops && !queue.groups.is_empty();
        let of_single_rows = queue.bufferlen == 1 && queue.groups.is_empty();
        let regular = of_single_rows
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
            regular,
        }
    }

    pub fn ignore_limit(&mut self) {
        self.limit = 0;
    }

    pub fn slots(&self) -> usize {
        if self.regular {
            WRITE_PHASE
        } else {
            BEHIND + 1
        }
    }

    pub fn start(&self, state: &mut State, initial: u64) {
        let partial = initial.strict_rem(self.cuts.rows(0));
        state.values[self.base + WAITING] = initial.strict_sub(partial);
        if partial > 0 {
            self.push(&mut Counters::new(state, &mut ()), partial);
        }
    }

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
            let refused = at.at_least(
                self.base + WAITING,
                self.limit.saturating_sub(rows).strict_add(1),
            );
            assert_ne!(admitted, refused, "the guard must be the queue's own rule");
        }
        admitted
    }

    /// Whether a sender of `rows` can go on alone. A queue's closed copy is empty, and a channel's need not be.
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
        let base = self.base;
        if !self.regular {
            let (list, phase) = (at.pin(base + IRREGULAR), at.pin(base + WRITE_PHASE));
            if rows == self.cuts.rows(phase) {
                at.replace(base + WRITE_PHASE, self.cuts.next(phase));
                at.add(base + BEHIND, if list == 0 { 0 } else { rows });
            } else {
                if list == 0 {
                    let ahead = at.pin(base + WAITING);
                    at.add(base + AHEAD, ahead);
                }
                let gap = at.replace(base + BEHIND, 0);
                let list = at.state.irregulars.push(list, gap, rows);
                at.replace(base + IRREGULAR, list);
            }
        }
        at.add(base + WAITING, rows);
    }

    /// Takes the first buffer of a copy that `has_rows`.
    pub fn take<W: Watch>(&self, at: &mut Edit<W>) -> u64 {
        let base = self.base;
        let list = if self.regular {
            0
        } else {
            at.pin(base + IRREGULAR)
        };
        if list != 0 && at.is_zero(base + AHEAD) {
            let (rows, rest, gap) = at.state.irregulars.pop(list);
            at.replace(base + IRREGULAR, rest);
            at.add(base + AHEAD, gap);
            if rest == 0 {
                at.replace(base + BEHIND, 0);
            }
            at.sub(base + WAITING, rows);
            return rows;
        }
        let phase = at.pin(base + READ_PHASE);
        at.replace(base + READ_PHASE, self.cuts.next(phase));
        let full = self.cuts.rows(phase);
        let rows = if at.at_least(base + WAITING, full) {
            full
        } else {
            at.pin(base + WAITING)
        };
        at.sub(base + WAITING, rows);
        if list != 0 {
            at.sub(base + AHEAD, rows);
        }
        rows
    }

    pub fn close<W: Watch>(&self, at: &mut Edit<W>) {
        for offset in 0..self.slots() {
            at.reset(self.base + offset, u64::from(offset == CLOSED));
        }
    }
}

fn flushes(process: &Process, node: usize) -> bool {
    let mut found = false;
    let steps = process.nodes()[node].script.as_deref().unwrap_or_default();
    script::walk(steps, 0, &mut |step, _| {
        found |= matches!(step, Step::Flush(_))
    });
    found
}
