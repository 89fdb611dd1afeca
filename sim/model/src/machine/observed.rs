//! What a driver with real queues reads off its threads, and the state that they add up to.

use super::counters::{Counters, Slot, State, Watch};
use super::layout::Machine;
use super::op::{Op, hand, register};
use super::request::Reply;
use super::thread::Cursor;
use crate::routine::Holding;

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

impl Cursor<'_> {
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
    /// The state of a pipeline's real threads, in order, and of its `copies`: the rows of each, and
    /// whether it is closed. It tells who can move and who waits for what. It cannot be stepped, since
    /// it lacks the lengths of the waiting buffers.
    pub fn observed(&self, cursors: &[&Cursor], copies: &[(u64, bool)]) -> State {
        let mut state = State {
            values: vec![0; self.slots],
            ..State::default()
        };
        for (copy, &(waiting, closed)) in self.copies.iter().zip(copies) {
            copy.observe(&mut state, waiting, closed);
        }
        let unwatched = &mut ();
        let at = &mut Counters::new(&mut state, unwatched);
        for (thread, cursor) in cursors.iter().enumerate() {
            at.state.values[self.block(thread)].copy_from_slice(&cursor.state.values);
            if !matches!(cursor.ops_ahead()[0], Op::Done) {
                at.add(self.node_of(thread), 1);
                at.add(self.owed, 1);
                for queue in self.thread(thread).open_queues(at) {
                    at.add(self.writers_slot(queue), 1);
                }
            }
        }
        state
    }
}
