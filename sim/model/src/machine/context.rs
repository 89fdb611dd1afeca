//! Turns the names in one node's script into indices.

use hashbrown::{HashMap, HashSet};

use super::counters::Slot;
use super::ending::Ending;
use super::op::Trigger;
use super::request::Want;
use crate::process::{Arm, Event, Node, Process, Shared};
use crate::routine::Routine;

/// The position of each name among a script's inputs and outputs.
#[derive(Default)]
pub(super) struct Ports<'a> {
    inputs: HashMap<&'a String, usize>,
    outputs: HashMap<&'a String, usize>,
}

impl<'a> Ports<'a> {
    pub fn of(node: &'a Node) -> Self {
        node.script.as_ref().map_or_else(Self::default, |_| Self {
            inputs: node.inputs.iter().zip(0..).collect(),
            outputs: node.outputs.iter().zip(0..).collect(),
        })
    }
}

/// The node to compile.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub process: &'a Process,
    pub index: usize,
    pub node: &'a Node,
    pub ports: &'a Ports<'a>,
    pub routine: &'a Routine,
    pub endings: &'a [Ending],
    pub given_up: &'a [Option<Slot>],
}

impl Context<'_> {
    pub fn input(&self, name: &String) -> usize {
        self.ports.inputs[name]
    }

    pub fn output(&self, name: &String) -> usize {
        self.ports.outputs[name]
    }

    pub fn queue(&self, name: &str) -> usize {
        self.process.queue_named(name)
    }

    pub fn is_go_channel(&self, name: &str) -> bool {
        matches!(
            self.endings[self.queue(name)],
            Ending::GoClose | Ending::GoWriters
        )
    }

    pub fn permits(&self, name: &String) -> usize {
        position(self.process.permits(), name)
    }

    pub fn variable(&self, name: &String) -> usize {
        position(self.process.variables(), name)
    }

    /// A node that the script starts, spawns or waits for.
    pub fn directed(&self, name: &String) -> usize {
        let mut directs = self.process.wiring(self.index).directs.iter().copied();
        directs
            .find(|&node| self.process.nodes()[node].name == *name)
            .expect("validated")
    }

    /// For each arm of a select.
    pub fn triggers(&self, arms: &[Arm]) -> Vec<Trigger> {
        let waits = arms.iter().all(|arm| arm.on != Event::Default);
        let mut lines = 0..;
        let ends = arms.iter().filter(|arm| matches!(arm.on, Event::End(_)));
        let with_end_arm = ends.filter_map(|arm| arm.on.queue()).collect();
        let trigger = |arm: &Arm| match self.trigger(&arm.on, &with_end_arm) {
            Trigger::Fixed(Want::Acquire { permits, count }) if waits => Trigger::InLine {
                permits,
                count,
                line: lines.next().expect("it has no end"),
            },
            other => other,
        };
        arms.iter().map(trigger).collect()
    }

    fn trigger(&self, event: &Event, with_end_arm: &HashSet<&String>) -> Trigger {
        match event {
            Event::Receive(name) if self.is_go_channel(name) && !with_end_arm.contains(name) => {
                Trigger::ReceiveOrEnd(self.input(name))
            }
            Event::Receive(name) => Trigger::Receive(self.input(name)),
            Event::Send(name) => Trigger::Send(self.output(name)),
            Event::End(name) => Trigger::End(self.input(name)),
            Event::Acquire { permits, count } => Trigger::Fixed(Want::Acquire {
                permits: self.permits(permits),
                count: *count,
            }),
            Event::When {
                variable,
                is,
                value,
            } => Trigger::Fixed(Want::When {
                variable: self.variable(variable),
                is: *is,
                value: *value,
            }),
            Event::Default => Trigger::Fixed(Want::Default),
            Event::Timeout => Trigger::Fixed(Want::Timeout),
        }
    }
}

fn position(sorted: &[Shared], name: &String) -> usize {
    sorted.partition_point(|other| other.name < *name)
}
