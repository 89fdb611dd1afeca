//! One copy of a queue, simulated.

use std::ops::Deref;
use std::sync::Arc;

use forebay::rules::admits;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::cuts::Cuts;
use crate::process::{Process, Step, script};

const WAITING: Slot = 0;
const CLOSED: Slot = 1;
const READ_PHASE: Slot = 2;
const WRITE_PHASE: Slot = 3;
/// The list of irregular buffers, and the rows of full ones before and after it.
const IRREGULAR: Slot = 4;
const AHEAD: Slot = 5;
const BEHIND: Slot = 6;

#[derive(Debug)]
pub(super) struct SimulatedCopy {
    base: Slot,
    /// The counter of the threads that may still write the queue.
    writers: Slot,
    limit: u64,
    drops: bool,
    cuts: Arc<Cuts>,
    /// Only the last buffer can be other than full, so the count of rows says everything.
    regular: bool,
}

impl SimulatedCopy {
    pub fn new(process: &Process, copy: usize, cuts: Arc<Cuts>, base: Slot, writers: Slot) -> Self {
        let queue = process.queue_of(copy);
        let one_steady_writer = match queue.writers[..] {
            [writer] => process.nodes()[writer].threads == 1 && !flushes(process, writer),
            _ => false,
        };
        let loses_groups = queue.drops && !queue.groups.is_empty();
        let regular =
            one_steady_writer && !loses_groups && queue.initial.is_multiple_of(queue.bufferlen);
        Self {
            base,
            writers,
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
        !self.has_rows(at) && (at.is_zero(self.writers) || self.is_closed(at))
    }

    fn is_closed<S: Deref<Target = State>, W: Watch>(&self, at: &mut Counters<S, W>) -> bool {
        !at.is_zero(self.base + CLOSED)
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

    /// Whether a sender of `rows` can go on. A closed copy is empty, so it holds nobody up.
    pub fn lets_send<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        rows: u64,
    ) -> bool {
        self.drops || self.admits(at, rows)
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
            at.replace(self.base + offset, u64::from(offset == CLOSED));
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
