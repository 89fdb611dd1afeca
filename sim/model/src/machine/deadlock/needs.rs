//! What a waiting thread needs, who could still bring that about, and whom it waits for.
//!
//! A thread could meet a need if its script leads to a step that does, by a way that does not have
//! the same need first. So of the users of a lock, only the one that holds it could release it.

use std::collections::{BTreeMap, BTreeSet};

use super::flow::{Edge, Flow, Point, can_wait};
use crate::machine::ending::Ending;
use crate::machine::layout::Machine;
use crate::machine::op::{Op, Target, Trigger};
use crate::machine::request::{Act, Want};
use crate::machine::stakes::{Need, Stake};

/// Each pass over a program follows one more turn of its loops, which nest at most 32 deep.
const PASSES_TO_SETTLE: usize = 40;

/// How a step helps a thread that waits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// It can end the wait by itself.
    Meets,
    /// It helps to end a channel or queue, which takes all the threads on that side.
    Leaves,
}

impl Need {
    /// Those that a thread can be waiting for at an instruction.
    pub(super) fn at(machine: &Machine, node: usize, pc: usize) -> Vec<Self> {
        let program = &machine.programs[node];
        match &program.ops[pc] {
            Op::Take { inputs, .. } => Vec::from_iter(
                program.inputs[inputs.clone()]
                    .iter()
                    .map(|&copy| Self::Rows(copy)),
            ),
            Op::Deliver { outputs, .. } => {
                let copies = program.outputs[outputs.clone()]
                    .iter()
                    .flat_map(|output| &output.copies);
                copies.map(|&copy| Self::Room(copy)).collect()
            }
            Op::Await(nodes) => nodes.iter().map(|&node| Self::Finish(node)).collect(),
            &Op::Act(Act::Acquire { permits, .. }) => vec![Self::Permits(permits)],
            op @ Op::Select { arms, .. } if can_wait(op) => (arms
                .iter()
                .filter_map(|arm| Self::of_arm(machine, node, arm.0)))
            .collect(),
            _ => Vec::new(),
        }
    }

    /// What no thread can be waiting for while one waits for this alone: a copy is never both full
    /// and empty, and at capacity 0 the two would meet.
    pub(super) fn opposite(self) -> Option<Self> {
        match self {
            Self::Room(copy) => Some(Self::Rows(copy)),
            Self::Rows(copy) => Some(Self::Room(copy)),
            Self::End(_) | Self::Permits(_) | Self::Change(_) | Self::Finish(_) => None,
        }
    }

    fn of_arm(machine: &Machine, node: usize, arm: Trigger) -> Option<Self> {
        let program = &machine.programs[node];
        Some(match arm {
            Trigger::Receive(input) | Trigger::ReceiveOrEnd(input) => {
                Self::Rows(program.inputs[input])
            }
            Trigger::End(input) => Self::End(program.inputs[input]),
            Trigger::Send(output) => Self::Room(*program.outputs[output].copies.first()?),
            Trigger::InLine { permits, .. } | Trigger::Fixed(Want::Acquire { permits, .. }) => {
                Self::Permits(permits)
            }
            Trigger::Fixed(Want::When { variable, .. }) => Self::Change(variable),
            Trigger::Fixed(_) => return None,
        })
    }

    /// The stake of each node that has one in this need, whose number that is.
    pub(super) fn stakes(self, number: usize, flow: &Flow) -> BTreeMap<usize, Stake> {
        let machine = flow.machine;
        let mut stakes = BTreeMap::new();
        let empty = |node: usize| Stake {
            need: number,
            could_meet: vec![false; machine.programs[node].ops.len()],
            could_leave: vec![false; machine.programs[node].ops.len()],
            owes: vec![false; machine.programs[node].ops.len()],
        };
        let (other_side, bystanders) = self.parties(machine);
        let closers = self.closers(machine);
        for way in [Way::Meets, Way::Leaves] {
            let parties = other_side.iter().chain(&bystanders);
            let goals = parties.flat_map(|&node| self.points(way, machine, node));
            flow.back_from(
                goals.collect(),
                |node, edge| !self.is_needed_for(machine, node, edge) || closers.contains(&node),
                |(node, pc)| {
                    let stake = stakes.entry(node).or_insert_with(|| empty(node));
                    let could = match way {
                        Way::Meets => &mut stake.could_meet,
                        Way::Leaves => &mut stake.could_leave,
                    };
                    !std::mem::replace(&mut could[pc], true)
                },
            );
        }
        if let Self::Permits(permits) = self {
            (stakes.values_mut()).for_each(|stake| stake.owes.clone_from(&stake.could_meet));
            let takers = &machine.process.permits()[permits].waiters;
            // Where a node releases what others took, to have taken some is not to hold them.
            let is_held = (other_side.iter()).all(|user| takers.binary_search(user).is_ok());
            for &node in takers.iter().filter(|_| is_held) {
                let stake = stakes.entry(node).or_insert_with(|| empty(node));
                let held = most_held(flow, node, permits);
                (stake.owes.iter_mut().zip(held)).for_each(|(owes, held)| *owes |= held > Some(0));
            }
        } else {
            for node in other_side {
                (stakes.entry(node).or_insert_with(|| empty(node)).owes).fill(true);
            }
        }
        stakes
    }

    /// The nodes that it waits for, and others that could meet it.
    fn parties(self, machine: &Machine) -> (Vec<usize>, Vec<usize>) {
        let process = machine.process;
        let closers = |copy: usize| &machine.closers[process.copies()[copy].queue][..];
        let (other_side, bystanders): (&[usize], [&[usize]; 2]) = match &self {
            // The sender at the head of a line holds up the rest.
            &Self::Room(copy) if process.queue_of(copy).has_line => {
                (machine.readers(copy), [machine.writers(copy), &[]])
            }
            &Self::Room(copy) => (machine.readers(copy), [closers(copy), &[]]),
            &Self::Rows(copy) => (machine.writers(copy), [closers(copy), &[]]),
            // It ends only once it is empty.
            &Self::End(copy) => (
                machine.writers(copy),
                [closers(copy), machine.readers(copy)],
            ),
            &Self::Permits(permits) => (&process.permits()[permits].givers, [&[], &[]]),
            &Self::Change(variable) => (&process.variables()[variable].givers, [&[], &[]]),
            Self::Finish(node) => (std::slice::from_ref(node), [&[], &[]]),
        };
        (other_side.to_vec(), bystanders.concat())
    }

    /// The copy that it is about, if that is a channel's.
    fn channel(self, machine: &Machine) -> Option<usize> {
        match self {
            Self::Room(copy) | Self::Rows(copy) | Self::End(copy) => {
                machine.process.queue_of(copy).capacity.map(|_| copy)
            }
            Self::Permits(_) | Self::Change(_) | Self::Finish(_) => None,
        }
    }

    /// The nodes that close its channel. After that, their own steps on it no longer wait.
    fn closers(self, machine: &Machine) -> BTreeSet<usize> {
        let Some(copy) = self.channel(machine) else {
            return BTreeSet::new();
        };
        let closes = |&node: &usize| {
            let ops = machine.programs[node].ops.iter();
            ops.into_iter()
                .any(|op| Use::of(machine, node, op, copy).closes)
        };
        let users = machine.readers(copy).iter().chain(machine.writers(copy));
        users.copied().filter(closes).collect()
    }

    /// The instructions of one of its parties that help in one way. With a queue, or a node that has
    /// no script, rows lie in hands and buffers, so any but the last may.
    fn points(self, way: Way, machine: &Machine, node: usize) -> Vec<Point> {
        let has_script = machine.process.nodes()[node].script.is_some();
        let channel = self.channel(machine).filter(|_| has_script);
        let ending = match self {
            Self::Room(copy) | Self::Rows(copy) | Self::End(copy) => {
                Some(machine.endings[machine.process.copies()[copy].queue])
            }
            Self::Permits(_) | Self::Change(_) | Self::Finish(_) => None,
        };
        // One thread can end a Go channel.
        let ends = way
            == if ending == Some(Ending::GoClose) {
                Way::Meets
            } else {
                Way::Leaves
            };
        let meets = way == Way::Meets;
        let helps = |op: &Op| match (self, channel.map(|copy| Use::of(machine, node, op, copy))) {
            (Self::Room(_), Some(used)) => (meets && used.receives) || (ends && used.ends_reading),
            (Self::Rows(_), Some(used)) => (meets && used.sends) || (ends && used.ends_writing),
            (_, Some(used)) => ends && (used.receives || used.ends_writing),
            (Self::End(_), None) => ends && !matches!(op, Op::Done),
            _ if !meets => false,
            (Self::Permits(wanted), _) => {
                matches!(*op, Op::Act(Act::Release { permits, .. }) if permits == wanted)
            }
            (Self::Change(wanted), _) => matches!(
                *op,
                Op::Act(Act::Set { variable, .. } | Act::Add { variable, .. }) if variable == wanted
            ),
            (_, None) => !matches!(op, Op::Done),
        };
        let ops = machine.programs[node].ops.iter().enumerate();
        (ops.filter(|(_, op)| helps(op)).map(|(pc, _)| (node, pc))).collect()
    }

    /// Whether a thread can take an edge only once this is met: an empty channel is empty for all, a
    /// full one full for all, and nobody passes a thread that waits for permits.
    fn is_needed_for(self, machine: &Machine, node: usize, edge: Edge) -> bool {
        let program = &machine.programs[node];
        let holds_up_all = match self {
            Self::Room(_) | Self::Rows(_) => self.channel(machine).is_some(),
            Self::Permits(_) => true,
            Self::End(_) | Self::Change(_) | Self::Finish(_) => false,
        };
        let is_needed = || match (edge.arm, &program.ops[edge.from]) {
            (Some(arm), _) => Self::of_arm(machine, node, arm) == Some(self),
            (_, Op::Select { .. } | Op::Deliver { partial: true, .. }) => false,
            // A send waits at the `Deliver` that follows.
            (_, Op::Write { .. }) => Self::at(machine, node, edge.from + 1) == [self],
            _ => Self::at(machine, node, edge.from) == [self],
        };
        holds_up_all && machine.process.nodes()[node].script.is_some() && is_needed()
    }
}

/// What an instruction of a script can do to one channel.
struct Use {
    sends: bool,
    receives: bool,
    closes: bool,
    ends_writing: bool,
    ends_reading: bool,
}

impl Use {
    fn of(machine: &Machine, node: usize, op: &Op, copy: usize) -> Self {
        let (program, queue) = (
            &machine.programs[node],
            machine.process.copies()[copy].queue,
        );
        let reads = |input: usize| program.inputs[input] == copy;
        let writes = |output: usize| program.outputs[output].queue == queue;
        let has_arm = |need: Need| match op {
            Op::Select { arms, .. } => {
                (arms.iter()).any(|arm| Need::of_arm(machine, node, arm.0) == Some(need))
            }
            _ => false,
        };
        let closes_all = matches!(*op, Op::Act(Act::Close(closed)) if closed == queue);
        let closes_output = matches!(*op, Op::CloseOutput(output) if writes(output));
        let closes_input = matches!(*op, Op::CloseInput(input) if reads(input));
        let gives_up_shares = matches!(op, Op::Finish) && machine.endings[queue] != Ending::GoClose;
        let is_rust = machine.endings[queue] == Ending::Shares;
        Self {
            sends: matches!(*op, Op::Write { to: Target::One(output), .. } if writes(output))
                || has_arm(Need::Room(copy)),
            receives: matches!(op, Op::Take { inputs, .. } if inputs.clone().any(reads))
                || has_arm(Need::Rows(copy)),
            closes: closes_all || closes_output || closes_input,
            ends_writing: closes_all
                || closes_output
                || (gives_up_shares && (0..program.outputs.len()).any(writes)),
            ends_reading: closes_all
                || closes_input
                || (gives_up_shares && is_rust && program.inputs.contains(&copy)),
        }
    }
}

/// For each instruction that a thread can get to, the most permits that it can have taken and not
/// given back.
fn most_held(flow: &Flow, node: usize, wanted: usize) -> Vec<Option<u64>> {
    let ops = &flow.machine.programs[node].ops;
    let all = flow.machine.permits[wanted].count;
    let after = |edge: &Edge, held: u64| match (edge.arm, &ops[edge.from]) {
        (
            Some(
                Trigger::InLine { permits, count, .. }
                | Trigger::Fixed(Want::Acquire { permits, count }),
            ),
            _,
        )
        | (_, &Op::Act(Act::Acquire { permits, count }))
            if permits == wanted =>
        {
            held.saturating_add(count).min(all)
        }
        (_, &Op::Act(Act::Release { permits, count })) if permits == wanted => {
            held.saturating_sub(count)
        }
        _ => held,
    };
    let mut held = vec![None; ops.len()];
    held[0] = Some(0);
    for pass in 0.. {
        let mut has_risen = false;
        for edge in flow.edges(node) {
            let more = held[edge.from].map(|held| after(edge, held));
            if more > held[edge.to] {
                // A loop that still gains would go on to take them all.
                let is_gaining = pass >= PASSES_TO_SETTLE && edge.to <= edge.from;
                (held[edge.to], has_risen) = (if is_gaining { Some(all) } else { more }, true);
            }
        }
        if !has_risen {
            break;
        }
    }
    held
}
