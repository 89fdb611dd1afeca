//! Go's panics: a send on a closed channel, and a second close. One ends the run.

use std::ops::Deref;

use super::counters::{Counters, Edit, State, Watch};
use super::effect::{Effect, Panic};
use super::ending::Ending;
use super::layout::Machine;
use super::request::{Act, Move, Request, Want};

impl Machine<'_> {
    /// The panic that has ended a run.
    pub fn panic(&self, state: &State) -> Option<Panic> {
        let record = &state.values[self.panic_record?..];
        Some(Panic {
            node: record[0].checked_sub(1)? as usize,
            queue: record[1] as usize,
            closes: record[2] == 1,
        })
    }

    /// The state just before a panic, which changes nothing but its record.
    pub fn before_panic(&self, state: &State) -> State {
        let mut values = state.values.clone();
        if let Some(record) = self.panic_record {
            values[record..][..Panic::SLOTS].fill(0);
        }
        State {
            values,
            ..State::default()
        }
    }

    /// The nodes that send to or close a Go channel that some node closes.
    pub fn nodes_that_may_panic(&self) -> impl Iterator<Item = usize> {
        let queues = self.process.queues().iter().zip(&self.closers);
        let closed = queues.filter(|(_, closers)| !closers.is_empty());
        closed.flat_map(|(queue, closers)| queue.writers.iter().chain(closers).copied())
    }

    /// A move of this thread that would panic now.
    pub fn panicking_move(&self, state: &State, thread: usize) -> Option<Move> {
        let request = self.request(state, thread);
        let mut moves = (0..request.arms()).map(|choice| Move { thread, choice });
        let may_panic = matches!(
            request,
            Request::Send { .. } | Request::Select { .. } | Request::Act(Act::Close(_))
        );
        may_panic.then(|| {
            moves.find(|&next| {
                self.would_panic(state, next, &request) && self.allows(state, next, &request)
            })
        })?
    }

    /// Whether a legal move panics.
    pub fn would_panic(&self, state: &State, next: Move, request: &Request) -> bool {
        self.panic_of(&mut Counters::new(state, &mut ()), next, request)
            .is_some()
    }

    #[inline]
    pub(super) fn has_panicked<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
    ) -> bool {
        self.panic_record.is_some_and(|record| !at.is_zero(record))
    }

    /// The panic that a legal move is.
    #[inline]
    pub(super) fn panic_of<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        next: Move,
        request: &Request,
    ) -> Option<Panic> {
        if !self.process.is_service() {
            return None;
        }
        let (queue, closes) = match (request, request.want(next.choice as usize)) {
            (&Request::Act(Act::Close(queue)), _) => (queue, true),
            (_, Some(Want::Send { copy, .. })) => (self.process.copies()[copy].queue, false),
            _ => return None,
        };
        let is_closed =
            self.endings[queue] == Ending::GoClose && at.is_zero(self.writers_slot(queue));
        is_closed.then(|| Panic {
            node: self.node_of(next.thread),
            queue,
            closes,
        })
    }

    pub(super) fn record_panic<W: Watch>(&self, at: &mut Edit<W>, panic: Panic) -> Effect {
        let Panic {
            node,
            queue,
            closes,
        } = panic;
        if let Some(record) = self.panic_record {
            at.add(record, (node + 1) as u64);
            at.add(record + 1, queue as u64);
            at.add(record + 2, closes.into());
        }
        Effect::Panicked { queue, closes }
    }
}
