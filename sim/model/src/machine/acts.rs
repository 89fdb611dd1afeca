//! The steps that only a service has.

use std::ops::Deref;

use super::counters::{Counters, Edit, State, Watch};
use super::effect::Effect;
use super::layout::{Machine, ZERO};
use super::request::{Act, Move, Request};

impl Machine<'_> {
    /// The choice for a spawn: the position of the first idle thread, or their number if none is.
    pub fn idle_task(&self, state: &State, node: usize) -> u64 {
        let is_busy = |&thread: &usize| self.request(state, thread) != Request::Done;
        self.threads_of(node).take_while(is_busy).count() as u64
    }

    /// Whether a thread is about to spawn a node that has no idle thread.
    pub fn lacks_a_task(&self, state: &State) -> bool {
        let is_full = |&node: &usize| {
            self.is_spawned(node) && self.idle_task(state, node) == u64::from(self.tasks)
        };
        (0..self.programs.len()).filter(is_full).any(|node| {
            let mut spawners = self
                .process
                .wiring(node)
                .launchers
                .iter()
                .flat_map(|&spawner| self.threads_of(spawner));
            spawners.any(|thread| self.request(state, thread) == Request::Act(Act::Spawn(node)))
        })
    }

    pub(super) fn may_act<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        next: Move,
        act: Act,
    ) -> bool {
        match act {
            Act::Spawn(node) => match self.threads_of(node).nth(next.choice as usize) {
                Some(task) => self.thread(task).request(at) == Request::Done,
                None => next.choice == u64::from(self.tasks),
            },
            _ if next.choice != 0 => false,
            Act::Begin => {
                self.started[self.node_of(next.thread)].is_some_and(|slot| !at.is_zero(slot))
            }
            Act::Acquire { permits, count } => self.may_ask(at, next.thread, permits, count),
            Act::Release { .. }
            | Act::Start(_)
            | Act::Set { .. }
            | Act::Add { .. }
            | Act::Close(_) => true,
        }
    }

    pub(super) fn act<W: Watch>(&self, at: &mut Edit<W>, next: Move, act: Act) -> Effect {
        match act {
            Act::Begin => Effect::Internal,
            Act::Acquire { permits, count } => {
                let ticket = self.ticket_slots(next.thread).start;
                self.ask(at, ticket, permits, count)
            }
            Act::Release { permits, count } => self.release(at, permits, count),
            Act::Start(node) => {
                let started = self.started[node].expect("a node that is started waits for it");
                let again = !at.is_zero(started);
                if !again {
                    at.add(started, 1);
                    let node = &self.process.nodes()[node];
                    at.add(self.owed, if node.daemon { 0 } else { node.threads.into() });
                }
                Effect::Started { node, again }
            }
            Act::Spawn(node) => {
                let thread = next.choice as usize;
                match self.threads_of(node).nth(thread) {
                    Some(task) => {
                        self.enlist(at, node, 1);
                        self.thread(task).start(at, Some(0));
                    }
                    None => at.state.overflowed = true,
                }
                Effect::Spawned { node, thread }
            }
            Act::Set { variable, value } => {
                at.reset(
                    self.variables.start + variable,
                    ZERO.strict_add_signed(value),
                );
                Effect::Changed { variable }
            }
            Act::Add { variable, amount } => {
                at.shift(self.variables.start + variable, amount);
                Effect::Changed { variable }
            }
            Act::Close(queue) => {
                at.sub(self.writers_slot(queue), 1);
                Effect::ClosedChannel { queue }
            }
        }
    }
}
