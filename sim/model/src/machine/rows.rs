//! A row's way through a thread, from its first stage to the open buffers, for many rows at once.
//!
//! Others see only a thread's sends and receives, so any rows between two of those can move
//! together without changing what the process does.

use std::ops::{Deref, Range};

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::op::{Op, Target, register};
use super::program::{Output, Program};
use super::request::{Request, Want};
use super::thread::Thread;
use crate::routine::{Holding, Stage, Window};

impl<'p> Thread<'p> {
    /// Takes `rows` through the stages from number `first` on, and holds them or makes them pending.
    /// False if they stop at a sift instead, where they wait in `PASSING` for the data to decide.
    pub(super) fn pass<W: Watch>(self, at: &mut Edit<W>, first: usize, mut rows: u64) -> bool {
        for (slot, stage) in self.stages().skip(first) {
            rows = match stage {
                Stage::Skip(_) => rows.strict_sub(at.sub_up_to(slot, rows)),
                Stage::Take(_) => at.sub_up_to(slot, rows),
                Stage::Pick(window) => pick(at, slot, window, rows),
                Stage::Sift if rows == 0 => 0,
                Stage::Sift => {
                    at.add(self.slot(register::PASSING), rows);
                    return false;
                }
                Stage::Times(factor) => {
                    at.state.overflowed |= rows.checked_mul(factor).is_none();
                    rows.saturating_mul(factor)
                }
            };
        }
        let hold = self.slot(register::HOLD);
        match self.program.routine.holding {
            Holding::Rows(0) => at.add(self.slot(register::PENDING), rows),
            Holding::Rows(_) => {
                let held = at.sub_up_to(hold, rows);
                at.add(self.slot(register::PENDING), rows.strict_sub(held));
            }
            Holding::All => at.add(hold, rows),
        }
        true
    }

    /// Takes the rows that wait at the sift through the later stages, less those `dropped`.
    pub(super) fn sift<W: Watch>(self, at: &mut Edit<W>, dropped: u64) {
        let rows = at.replace(self.slot(register::PASSING), 0);
        let before = self.stages().take_while(|&(_, stage)| stage != Stage::Sift);
        self.pass(at, before.count() + 1, rows.strict_sub(dropped));
    }

    pub(super) fn release<W: Watch>(self, at: &mut Edit<W>) {
        let counted = at.replace(self.slot(register::HOLD), 0);
        let held = match self.program.routine.holding {
            Holding::Rows(most) => most.strict_sub(counted),
            Holding::All => counted,
        };
        at.add(self.slot(register::PENDING), held);
    }

    /// The rows that an output takes until its buffer is due. One that discards takes any number.
    fn room<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        output: &Output,
    ) -> u64 {
        if output.copies.is_empty() || !at.is_zero(self.slot(output.closed)) {
            return u64::MAX;
        }
        output
            .cuts
            .due_at(at.pin(self.slot(output.phase)))
            .strict_sub(at.peek(self.slot(output.open)))
    }

    /// Adds rows, at most its `room`, to an open buffer.
    fn fill<W: Watch>(self, at: &mut Edit<W>, output: &Output, rows: u64) {
        let (room, open) = (self.room(at, output), self.slot(output.open));
        if room == u64::MAX {
            return;
        }
        if rows == room {
            at.pin(open);
        } else {
            at.bound(
                open,
                0,
                at.peek(open)
                    .strict_add(room)
                    .strict_sub(rows)
                    .strict_sub(1),
            );
        }
        at.add(open, rows);
    }

    pub(super) fn write_to<W: Watch>(self, at: &mut Edit<W>, output: usize, most: u64) {
        let output = &self.program.outputs[output];
        let room = self.room(at, output).min(most);
        let rows = at.sub_up_to(self.slot(register::PENDING), room);
        self.fill(at, output, rows);
    }

    pub(super) fn write_to_all<W: Watch>(self, at: &mut Edit<W>) {
        let outputs = &self.program.outputs;
        let room = outputs
            .iter()
            .map(|output| self.room(at, output))
            .min()
            .unwrap_or(u64::MAX);
        let rows = at.sub_up_to(self.slot(register::PENDING), room);
        outputs
            .iter()
            .for_each(|output| self.fill(at, output, rows));
    }

    pub(super) fn write_in_turn<W: Watch>(self, at: &mut Edit<W>, chunk: u64) {
        let (outputs, slot) = (&self.program.outputs, self.slot(register::TURN));
        let turn = at.peek(slot);
        let window = |output: usize| Window::turn(output, outputs.len(), chunk);
        let until_due = |(index, output): (usize, &Output)| {
            let window = window(index);
            let position = window.rows_for(
                window
                    .picked(turn.into())
                    .strict_add(i128::from(self.room(at, output))),
            );
            u64::try_from(position.strict_sub(i128::from(turn))).unwrap_or(u64::MAX)
        };
        let most = outputs
            .iter()
            .enumerate()
            .map(until_due)
            .min()
            .unwrap_or(u64::MAX);
        let rows = at.sub_up_to(self.slot(register::PENDING), most);
        let start = turn.strict_sub(turn.strict_rem(chunk));
        advance(
            at,
            slot,
            rows,
            start..start.strict_add(chunk),
            chunk.strict_mul(outputs.len() as u64),
        );
        for (index, output) in outputs.iter().enumerate() {
            self.fill(at, output, window(index).picked_after(turn, rows));
        }
    }

    /// Moves on to the next output with a buffer to send, if there is one.
    pub(super) fn find_due<W: Watch>(
        self,
        at: &mut Edit<W>,
        outputs: Range<usize>,
        partial: bool,
    ) -> bool {
        let cursor = self.slot(register::OUTPUT);
        let outputs = &self.program.outputs[outputs];
        let due = (at.pin(cursor) as usize..outputs.len()).find(|&index| {
            let output = &outputs[index];
            let due_at = if partial {
                1
            } else {
                output.cuts.due_at(at.pin(self.slot(output.phase)))
            };
            at.at_least(self.slot(output.open), due_at)
        });
        at.replace(cursor, due.unwrap_or(0) as u64);
        due.is_some()
    }

    /// The output that a `Deliver` has reached, and the rows of its buffer.
    fn due<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        first: usize,
        partial: bool,
    ) -> (&'p Output, u64) {
        let output = &self.program.outputs[first + at.pin(self.slot(register::OUTPUT)) as usize];
        let open = at.pin(self.slot(output.open));
        (
            output,
            if partial {
                open
            } else {
                open.strict_sub(output.cuts.lookahead)
            },
        )
    }

    pub(super) fn delivery<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        first: usize,
        partial: bool,
    ) -> Request<'p> {
        let (output, rows) = self.due(at, first, partial);
        Request::Send {
            copy: output.copies[at.pin(self.slot(register::COPY)) as usize],
            rows,
        }
    }

    /// Moves on to the next copy and, after the last, starts a new buffer.
    pub(super) fn delivered<W: Watch>(self, at: &mut Edit<W>, first: usize, partial: bool) {
        let (output, rows) = self.due(at, first, partial);
        let served = at.pin(self.slot(register::COPY)).strict_add(1);
        if served < output.copies.len() as u64 {
            return at.add(self.slot(register::COPY), 1);
        }
        at.replace(self.slot(register::COPY), 0);
        at.sub(self.slot(output.open), rows);
        let phase = at.pin(self.slot(output.phase));
        at.replace(self.slot(output.phase), output.cuts.next(phase));
    }

    /// What a select needs in order to write one row.
    pub(super) fn want_room<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
        output: usize,
    ) -> Want {
        let output = &self.program.outputs[output];
        let rows = output.cuts.rows(0);
        if self.room(at, output) != u64::MAX
            && at.at_least(self.slot(output.open), rows.strict_sub(1))
        {
            Want::Send {
                copy: output.copies[0],
                rows,
            }
        } else {
            Want::Ready
        }
    }

    /// Counts the row that a select wrote. If it filled the buffer, the driver has sent that.
    pub(super) fn wrote_selected<W: Watch>(self, at: &mut Edit<W>, index: usize) {
        let output = &self.program.outputs[index];
        if self.want_room(at, index) == Want::Ready {
            self.fill(at, output, 1);
        } else {
            at.replace(self.slot(output.open), 0);
        }
    }

    /// The counter of each output's open buffer.
    pub fn open_buffers(self) -> impl Iterator<Item = Slot> {
        (self.program.outputs.iter()).map(move |output| self.slot(output.open))
    }

    /// At a `choose`, a branch on which the next row that somebody reads can go to this output. For
    /// `None`, one that can get to its next receive without such a row.
    pub fn branch_writing(self, state: &State, wanted: Option<usize>) -> Option<u64> {
        let Program { ops, outputs, .. } = self.program;
        let Op::Choose(branches) = &ops[self.position(state) as usize] else {
            return None;
        };
        let fits = |&start: &usize| {
            let (mut open, mut seen) = (vec![start], Vec::new());
            while let Some(pc) = open.pop() {
                let written = match ops[pc] {
                    Op::Write {
                        to: Target::One(output),
                        ..
                    } if !outputs[output].copies.is_empty() => Some(output),
                    Op::Take { .. } | Op::Select { .. } | Op::Finish => None,
                    ref op => {
                        if !seen.contains(&pc) {
                            seen.push(pc);
                            match *op {
                                Op::Choose(ref inner) => open.extend(inner),
                                Op::Jump(to) | Op::Again(to) | Op::Write { done: to, .. } => {
                                    open.push(to)
                                }
                                _ => open.push(pc + 1),
                            }
                        }
                        continue;
                    }
                };
                if written == wanted {
                    return true;
                }
            }
            false
        };
        branches.iter().position(fits).map(|branch| branch as u64)
    }

    /// The queues that the thread still counts as a writer of.
    pub(super) fn open_queues<S: Deref<Target = State>, W: Watch>(
        self,
        at: &mut Counters<S, W>,
    ) -> Vec<usize> {
        self.program
            .outputs
            .iter()
            .filter(|output| output.counted && at.is_zero(self.slot(output.closed)))
            .map(|output| output.queue)
            .collect()
    }

    /// The rows that have passed and are in no queue yet. Schedules use it to spread the work.
    pub fn rows_inside(self, state: &State) -> u64 {
        let value = |offset: Slot| state.values[self.slot(offset)];
        let open: u64 = self
            .program
            .outputs
            .iter()
            .map(|output| value(output.open))
            .fold(0, u64::saturating_add);
        let absorbed = match self.program.routine.holding {
            Holding::Rows(most) => most.saturating_sub(value(register::HOLD)),
            Holding::All => 0,
        };
        let skipped = |(slot, stage): (Slot, Stage)| match stage {
            Stage::Skip(rows) => rows.saturating_sub(state.values[slot]),
            Stage::Take(_) | Stage::Pick(_) | Stage::Sift | Stage::Times(_) => 0,
        };
        self.stages()
            .map(skipped)
            .fold(open.saturating_add(absorbed), u64::saturating_add)
    }

    /// How many of a source's rows are still to be written, scaled back through its stages.
    pub fn rows_to_make(self, state: &State) -> u64 {
        let value = |offset: Slot| state.values[self.slot(offset)];
        let unscaled = |rows: i128, (_, stage): (Slot, Stage)| match stage {
            Stage::Pick(window) => rows.saturating_mul(window.period).strict_div(window.len),
            Stage::Times(factor) => rows.strict_div(i128::from(factor.max(1))),
            Stage::Skip(_) | Stage::Take(_) | Stage::Sift => rows,
        };
        let pending = self
            .stages()
            .rev()
            .fold(value(register::PENDING).into(), unscaled);
        value(register::PASSING).saturating_add(u64::try_from(pending).unwrap_or(u64::MAX))
    }
}

/// How many of the next `rows` a window picks. `slot` holds the position in its period.
fn pick<W: Watch>(at: &mut Edit<W>, slot: Slot, window: Window, rows: u64) -> u64 {
    let position = at.peek(slot);
    advance(
        at,
        slot,
        rows,
        window.segment(position),
        window.period as u64,
    );
    window.picked_after(position, rows)
}

/// Moves a position in a cycle of `period` on by `rows`. While it stays inside `segment`, the step
/// is the same wherever in the segment it starts, so a long segment is skipped like any period.
fn advance<W: Watch>(at: &mut Edit<W>, slot: Slot, rows: u64, segment: Range<u64>, period: u64) {
    let end = at.peek(slot).strict_add(rows);
    if end < segment.end {
        at.bound(
            slot,
            segment.start,
            segment.end.strict_sub(rows).strict_sub(1),
        );
        at.add(slot, rows);
    } else {
        at.replace(slot, end.strict_rem(period));
    }
}
