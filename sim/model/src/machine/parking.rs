//! Lets a run have more tasks alive than it has threads for.
//!
//! A task that stands exactly as another does may be *parked* behind it: it never moves again, and
//! its thread is free for the next spawn. It still counts as alive. The other stands for both, so it
//! must not move either. Then whatever keeps that one waiting for ever keeps the parked ones waiting too.

use std::ops::Deref;

use super::counters::{Counters, Edit, State, Watch};
use super::layout::Machine;
use super::op::register;
use super::request::{Move, Request};

/// Choices from here up park their thread. No meeting's choice is so large.
const PARK: u64 = u64::MAX << 42;

impl Move {
    /// The move that parks a task behind another. Witnesses store its choice.
    pub fn parking(thread: usize, behind: usize) -> Self {
        Self {
            thread,
            choice: PARK | behind as u64,
        }
    }

    /// The thread that this move parks its own behind, if it does.
    #[inline]
    pub fn parks_behind(self) -> Option<usize> {
        self.choice.checked_sub(PARK).map(|behind| behind as usize)
    }
}

impl Machine<'_> {
    /// The tasks that are parked behind a thread.
    pub fn parked(&self, state: &State, thread: usize) -> u64 {
        let thread = self.thread(thread);
        thread
            .program
            .parked
            .map_or(0, |slot| state.values[thread.slot(slot)])
    }

    pub(super) fn may_park<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        task: usize,
        behind: usize,
    ) -> bool {
        let thread = self.thread(task);
        let Some(parked) = thread.program.parked else {
            return false;
        };
        let is_alike = |at: &mut Counters<S, W>, offset: usize| {
            offset == parked
                || at.pin(thread.slot(offset)) == at.pin(self.thread(behind).slot(offset))
        };
        behind != task
            && self.threads_of(self.node_of(task)).contains(&behind)
            && thread.request(at) != Request::Done
            && at.is_zero(thread.slot(parked))
            && (0..thread.program.slots).all(|offset| is_alike(at, offset))
    }

    pub(super) fn park<W: Watch>(&self, at: &mut Edit<W>, task: usize, behind: usize) {
        let thread = self.thread(task);
        for offset in 0..thread.program.slots {
            at.replace(
                thread.slot(offset),
                if offset == register::PC {
                    thread.last_position()
                } else {
                    0
                },
            );
        }
        thread
            .program
            .parked
            .into_iter()
            .for_each(|slot| at.add(self.thread(behind).slot(slot), 1));
    }

    /// A thread is about to move. If it stands for parked tasks, the state can no longer tell where they are.
    #[inline]
    pub(super) fn leave_parked<W: Watch>(&self, at: &mut Edit<W>, thread: usize) {
        let thread = self.thread(thread);
        if let Some(slot) = thread.program.parked {
            at.state.overflowed |= !at.is_zero(thread.slot(slot));
        }
    }
}
