//! What a driver with real queues reads off its threads, and the state that they add up to.

use std::collections::VecDeque;

use super::counters::{Counters, Slot, State, Watch};
use super::ending::Ending;
use super::layout::{Machine, ZERO};
use super::op::{Op, hand, register};
use super::program::Program;
use super::request::Reply;
use super::thread::Cursor;
use crate::routine::Holding;

/// What the threads of a run share. The parts of a service are empty where a process has none.
#[derive(Debug, Default)]
pub struct Observation {
    /// For each copy, its rows, and whether it is closed: a queue by its reader, a Go channel by anybody.
    pub copies: Vec<(u64, bool)>,
    /// Each fair copy at which senders wait, with the first of them.
    pub heads: Vec<(usize, usize)>,
    /// The nodes that a script has started.
    pub started: Vec<usize>,
    pub permits: Vec<ObservedPermits>,
    pub values: Vec<i128>,
}

/// One set of permits. Each thread comes with the number that it asks for.
#[derive(Clone, Debug, Default)]
pub struct ObservedPermits {
    pub free: u64,
    /// The threads that wait, in order of arrival.
    pub line: VecDeque<(usize, u64)>,
    /// Those that have been handed theirs, and have yet to go on.
    pub served: Vec<(usize, u64)>,
}

/// Adds up what leaves one counter.
struct Outflow {
    slot: Slot,
    rows: u64,
}

impl Watch for Outflow {
    fn bound(&mut self, _: Slot, _: u64, _: u64, _: u64) {}

    fn change(&mut self, slot: Slot, old: u64, new: u64) {
        if slot == self.slot {
            self.rows = self.rows.saturating_add(old.saturating_sub(new));
        }
    }
}

impl<'p> Cursor<'p> {
    /// The thread of a spawned node that has no task.
    pub fn idle(program: &'p Program) -> Self {
        let mut cursor = Self::new(program, 0);
        cursor.state.values.fill(0);
        cursor.thread.retire(&mut cursor.state);
        cursor
    }

    /// Goes on to the next request. Returns the rows emitted on the way, to a queue or to nobody.
    pub fn answer(&mut self, reply: Reply) -> u64 {
        let mut emitted = Outflow {
            slot: register::PENDING,
            rows: 0,
        };
        self.thread
            .answer(&mut Counters::new(&mut self.state, &mut emitted), reply);
        emitted.rows
    }

    /// The rows taken from an input and not yet used.
    pub fn in_hand(&self, input: usize) -> u64 {
        self.state.values[hand(input)]
    }

    /// The rows that are held, or on their way to an open buffer.
    pub fn to_emit(&self) -> u64 {
        let counted = self.state.values[register::HOLD];
        let is_release = |op: &Op| matches!(op, Op::Release);
        let held = match self.thread.program.routine.holding {
            Holding::All => counted,
            Holding::Rows(most) if most > 0 && self.ops_ahead().iter().any(is_release) => {
                most.strict_sub(counted)
            }
            Holding::Rows(_) => 0,
        };
        held.strict_add(self.state.values[register::PENDING])
    }

    /// The rows written to an output that not all of its copies have been sent.
    pub fn open(&self, output: usize) -> u64 {
        self.state.values[self.thread.program.outputs[output].open]
    }

    /// Whether the buffer to be sent now is cut by a flush, and not by its length.
    pub fn is_flushing(&self) -> bool {
        matches!(self.ops_ahead()[0], Op::Deliver { partial: true, .. })
    }

    /// See [`State::overflowed`].
    pub fn has_overflowed(&self) -> bool {
        self.state.overflowed
    }

    fn ops_ahead(&self) -> &[Op] {
        &self.thread.program.ops[self.state.values[register::PC] as usize..]
    }
}

impl Machine<'_> {
    /// The state of real threads, in order, and of what they share. It tells who can move and who
    /// waits for what. It cannot be stepped, since it lacks the lengths of the waiting buffers.
    pub fn observed(&self, cursors: &[&Cursor], seen: &Observation) -> State {
        let mut state = State {
            values: vec![0; self.slots],
            ..State::default()
        };
        for (index, &(waiting, closed)) in seen.copies.iter().enumerate() {
            let queue = self.process.copies()[index].queue;
            let ending = self.endings[queue];
            self.copies[index].observe(&mut state, waiting, closed && ending == Ending::Queue);
            state.values[self.writers_slot(queue)] = (ending == Ending::GoClose && !closed).into();
        }
        for slot in seen.started.iter().filter_map(|&node| self.started[node]) {
            state.values[slot] = 1;
        }
        // No script compares a variable with a number as large as `ZERO`.
        let most = i128::from(ZERO).strict_sub(1);
        for (slot, value) in self.variables.clone().zip(&seen.values) {
            state.values[slot] =
                ZERO.strict_add_signed(*value.clamp(&most.strict_neg(), &most) as i64);
        }
        for (thread, cursor) in cursors.iter().enumerate() {
            state.values[self.block(thread)].copy_from_slice(&cursor.state.values);
            if !matches!(cursor.ops_ahead()[0], Op::Done) {
                self.count_unfinished(&mut state, thread);
            }
        }
        for &(copy, thread) in &seen.heads {
            self.observe_head(&mut state, copy, thread);
        }
        for (permits, own) in seen.permits.iter().enumerate() {
            self.observe_line(&mut state, permits, own.free, &own.line, &own.served);
        }
        state
    }

    fn count_unfinished(&self, state: &mut State, thread: usize) {
        let (node, thread) = (self.node_of(thread), self.thread(thread));
        let is_owed = !self.is_daemon(node) && !self.is_dormant(state, node);
        let mut unwatched = ();
        let at = &mut Counters::new(state, &mut unwatched);
        at.add(node, 1);
        at.add(self.owed, is_owed.into());
        for queue in thread.open_queues(at) {
            at.add(self.writers_slot(queue), 1);
        }
        for slot in thread
            .shares(at)
            .into_iter()
            .filter_map(|copy| self.copies[copy].shares())
        {
            at.add(slot, 1);
        }
    }
}
