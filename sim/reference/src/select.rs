//! Which arms of a select a thread may take alone, and what taking one does.

use forebay_model::process::{Arm, Comparison, Event, Like};

use crate::graph::{Graph, port};
use crate::interpreter::{State, Task};
use crate::script_task::{Script, Steps};

/// The way of a select in which no arm can ever be ready again.
pub const NO_ARM: usize = usize::MAX;

pub fn compare(left: i64, is: Comparison, right: i64) -> bool {
    match is {
        Comparison::Equal => left == right,
        Comparison::Unequal => left != right,
        Comparison::Less => left < right,
        Comparison::AtMost => left <= right,
        Comparison::Greater => left > right,
        Comparison::AtLeast => left >= right,
    }
}

impl<'a> Graph<'a> {
    pub fn select_ways(
        &self,
        state: &State<'a>,
        thread: usize,
        priority: bool,
        arms: &[Arm],
    ) -> Vec<usize> {
        let is_ready = |arm: &Arm| self.is_ready(state, thread, &arm.on, arms);
        let is_over = |arm: &Arm| match &arm.on {
            Event::Receive(queue) => self.is_used_up(state, thread, queue) && !is_ready(arm),
            _ => false,
        };
        if arms.iter().all(is_over) {
            return vec![NO_ARM];
        }
        let in_reach = self.arms_in_reach(state, thread, priority, arms);
        let waits = arms.iter().all(|arm| arm.on != Event::Default);
        (0..arms.len())
            .filter(|&way| match arms[way].on {
                Event::Timeout => true,
                Event::Default => !arms.iter().any(is_ready),
                Event::Acquire { .. }
                    if waits && !state.threads[thread].claims.contains_key(&way) =>
                {
                    way < in_reach
                }
                _ => way < in_reach && is_ready(&arms[way]),
            })
            .collect()
    }

    /// How many arms, from the first, no earlier arm rules out.
    pub fn arms_in_reach(
        &self,
        state: &State<'a>,
        thread: usize,
        priority: bool,
        arms: &[Arm],
    ) -> usize {
        let rules_out = |arm: &Arm| priority && self.is_ready(state, thread, &arm.on, arms);
        (arms.iter().position(rules_out)).map_or(arms.len(), |first| first + 1)
    }

    fn is_used_up(&self, state: &State<'a>, thread: usize, queue: &String) -> bool {
        let input = port(&self.nodes[self.node_of[thread]].inputs, queue);
        state.threads[thread].hand[input] == 0 && self.has_ended(state, thread, input)
    }

    /// Whether the arm is ready with no other thread's help. Only such an arm rules out another.
    fn is_ready(&self, state: &State<'a>, thread: usize, event: &Event, arms: &[Arm]) -> bool {
        let (index, shared) = (self.node_of[thread], &state.threads[thread]);
        let node = &self.nodes[index];
        match event {
            Event::Receive(queue) => {
                let input = port(&node.inputs, queue);
                let names_end =
                    |arm: &Arm| matches!(&arm.on, Event::End(shared) if shared == queue);
                shared.hand[input] > 0
                    || self.can_fetch(state, thread, input)
                    || self.like(self.inputs[index][input]) == Some(Like::Go)
                        && self.has_ended(state, thread, input)
                        && !arms.iter().any(names_end)
            }
            Event::End(queue) => self.is_used_up(state, thread, queue),
            Event::Send(queue) => {
                let port = port(&node.outputs, queue);
                let (open, output) = (&shared.open[port], &self.outputs[index][port]);
                let has_room = |&copy: &usize| self.can_hand_over(state, copy, output.bufferlen);
                open.closed
                    || open.rows + 1 < output.bufferlen
                    || output.copies.iter().all(has_room)
            }
            Event::Acquire { permits, count } => {
                let arm = arms.iter().position(|arm| std::ptr::eq(&arm.on, event));
                let is_served = shared.claims.get(&arm.unwrap()).copied();
                is_served.unwrap_or_else(|| state.common.permits[permits].can_take(*count))
            }
            Event::When {
                variable,
                is,
                value,
            } => compare(state.common.variables[variable], *is, *value),
            Event::Default | Event::Timeout => false,
            other => panic!("no rule for {other:?}"),
        }
    }

    /// Takes an arm, and withdraws the others from their lines. Says no if it only joins a line.
    pub fn choose_arm(
        &self,
        state: &mut State<'a>,
        thread: usize,
        arms: &'a [Arm],
        way: usize,
    ) -> bool {
        if let Event::Acquire { permits, count } = &arms[way].on
            && state.thread(thread).claims.remove(&way).is_none()
            && !state.permits(permits).arrive((thread, Some(way)), *count)
        {
            state.thread(thread).claims.insert(way, false);
            return false;
        }
        while let Some((other, is_served)) = state.thread(thread).claims.pop_first() {
            let Event::Acquire { permits, count } = &arms[other].on else {
                unreachable!("only such an arm has a claim")
            };
            let served = match is_served {
                true => state.permits(permits).release(*count),
                false => state.permits(permits).leave((thread, Some(other))),
            };
            self.serve(state, served);
        }
        self.take_arm(state, thread, &arms[way]);
        true
    }

    /// The arm's row moves in the same instant in which the arm is found ready.
    fn take_arm(&self, state: &mut State<'a>, thread: usize, arm: &'a Arm) {
        let node = &self.nodes[self.node_of[thread]];
        let then = Task::Script(Script::Run(Steps(&arm.then)));
        state.thread(thread).next([then]);
        match &arm.on {
            Event::Receive(queue) => {
                let input = port(&node.inputs, queue);
                self.fetch(state, thread, input);
                state.thread(thread).use_row(input);
            }
            Event::Send(queue) => {
                let others = state.threads[thread].tasks.len();
                state
                    .thread(thread)
                    .next([Task::Write(port(&node.outputs, queue))]);
                while state.threads[thread].tasks.len() > others {
                    self.perform(state, thread, 0);
                }
            }
            _ => {}
        }
    }
}
