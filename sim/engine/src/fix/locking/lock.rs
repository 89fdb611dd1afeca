//! One lock, and the steps that take it and give it back.

use std::collections::BTreeSet;

use forebay_model::process::script::walk;
use forebay_model::process::{Event, Step};

/// The way to a list of steps: at each level a step, and one of its branches.
pub(in crate::fix) type Path = Vec<(usize, usize)>;

/// What a lock is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::fix) enum Means {
    Permits,
    /// The room in a channel: a send takes it, and a receive gives it back.
    Slots,
    /// The items that a channel starts with: a receive takes one, and a send gives it back.
    Tokens,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::fix) enum Op {
    Take(u64),
    Give(u64),
}

pub(in crate::fix) struct Lock<'a> {
    pub name: &'a String,
    pub means: Means,
    /// Whether some thread takes all of it, to keep the others out.
    pub is_exclusive: bool,
    /// Whether some way through the scripts never gives it back.
    pub leaks: bool,
    /// `None` where nodes give back what nobody was seen to hand them, as with credits.
    pub(super) handover: Option<Handover<'a>>,
}

/// How a hold gets from the node that takes it to another that gives it back.
#[derive(Default)]
pub(super) struct Handover<'a> {
    /// The nodes that hold it from their launch.
    pub tasks: BTreeSet<&'a String>,
    /// The queues whose rows each bring a hold with them.
    pub carriers: BTreeSet<&'a String>,
    /// How much each brings.
    pub count: u64,
}

impl<'a> Lock<'a> {
    pub(super) fn new(name: &'a String, means: Means) -> Self {
        Self {
            name,
            means,
            is_exclusive: false,
            leaks: false,
            handover: None,
        }
    }

    /// What the step itself does to it, leaving out any steps within.
    pub fn op(&self, step: &Step) -> Option<Op> {
        match step {
            Step::Acquire { permits, count } => self.of_permits(permits, Op::Take(*count)),
            Step::Release { permits, count } => self.of_permits(permits, Op::Give(*count)),
            Step::Send { queue, rows } => self.of_queue(queue, Means::Slots, *rows),
            Step::Receive { queue, rows } => self.of_queue(queue, Means::Tokens, *rows),
            _ => None,
        }
    }

    /// The same for the arm of a select.
    pub fn op_of_arm(&self, event: &Event) -> Option<Op> {
        match event {
            Event::Acquire { permits, count } => self.of_permits(permits, Op::Take(*count)),
            Event::Send(queue) => self.of_queue(queue, Means::Slots, 1),
            Event::Receive(queue) => self.of_queue(queue, Means::Tokens, 1),
            _ => None,
        }
    }

    fn of_permits(&self, name: &String, op: Op) -> Option<Op> {
        (self.means == Means::Permits && name == self.name).then_some(op)
    }

    /// For a send or a receive, which takes the kind of lock that `takes` names, and gives the other.
    fn of_queue(&self, name: &String, takes: Means, rows: u64) -> Option<Op> {
        let op = match self.means == takes {
            true => Op::Take(rows),
            false => Op::Give(rows),
        };
        (self.means != Means::Permits && name == self.name).then_some(op)
    }

    /// Those of some steps, with their arms and the steps within them, in the order written.
    pub fn ops(&self, steps: &[Step]) -> Vec<Op> {
        let mut ops = Vec::new();
        walk(steps, 0, &mut |step, _| match step {
            Step::Select { arms, .. } => {
                ops.extend(arms.iter().filter_map(|arm| self.op_of_arm(&arm.on)))
            }
            _ => ops.extend(self.op(step)),
        });
        ops
    }

    /// Whether these steps give it and later take it.
    pub fn is_retaken_in(&self, steps: &[Step]) -> bool {
        let ops = self.ops(steps).into_iter();
        (ops.skip_while(|op| matches!(op, Op::Take(_)))).any(|op| matches!(op, Op::Take(_)))
    }

    pub fn step(&self, op: Op) -> Step {
        let name = self.name.clone();
        match (self.means, op) {
            (Means::Permits, Op::Take(count)) => Step::Acquire {
                permits: name,
                count,
            },
            (Means::Permits, Op::Give(count)) => Step::Release {
                permits: name,
                count,
            },
            (Means::Slots, Op::Take(rows)) | (Means::Tokens, Op::Give(rows)) => {
                Step::Send { queue: name, rows }
            }
            (Means::Slots, Op::Give(rows)) | (Means::Tokens, Op::Take(rows)) => {
                Step::Receive { queue: name, rows }
            }
        }
    }

    /// What a counted loop takes in all, if every round takes the same and gives nothing back.
    pub fn gathered_by(&self, step: &Step) -> Option<u64> {
        let Step::Repeat {
            times: Some(times),
            body,
        } = step
        else {
            return None;
        };
        let mut round = 0_u64;
        for step in body {
            round = round.checked_add(match self.op(step) {
                Some(Op::Take(count)) => count,
                _ if self.ops(std::slice::from_ref(step)).is_empty() => 0,
                _ => self.gathered_by(step)?,
            })?;
        }
        round.checked_mul(*times).filter(|&all| all > 0)
    }
}
