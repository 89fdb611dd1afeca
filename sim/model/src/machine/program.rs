//! A node, compiled.

use std::ops::Range;
use std::sync::Arc;

use super::compile::compile;
use super::context::{Context, Ports};
use super::counters::Slot;
use super::cuts::Cuts;
use super::ending::Ending;
use super::op::{Op, Trigger, hand};
use super::request::{Act, Want};
use crate::process::{Launch, Node, Process};
use crate::routine::Routine;

/// The arms of a select that can be looked at in one step of the budget.
const ARMS_PER_STEP: usize = 8;

#[derive(Debug)]
pub(super) struct Output {
    pub queue: usize,
    pub copies: Vec<usize>,
    pub cuts: Arc<Cuts>,
    /// The rows in the open buffer.
    pub open: Slot,
    pub phase: Slot,
    pub closed: Slot,
    /// Whether the thread counts among its writers.
    pub counted: bool,
}

/// What each thread of one node runs.
#[derive(Debug)]
pub struct Program {
    pub(super) ops: Vec<Op>,
    pub(super) inputs: Vec<usize>,
    pub(super) outputs: Vec<Output>,
    /// For each input that is a Rust channel, the counter that is 1 once the thread has given it up.
    pub(super) given_up: Vec<Option<Slot>>,
    /// In a task, the counter of those parked behind it.
    pub(super) parked: Option<Slot>,
    /// The counters of its places in lines, for permits or a fair copy. A select can wait in several.
    pub(super) tickets: Range<Slot>,
    /// The permits that an arm of its waits for in line.
    pub lines: Vec<usize>,
    pub routine: Routine,
    /// The counter of the first stage. Those of the others follow it.
    pub(super) first_stage: Slot,
    /// The counters of one thread.
    pub slots: usize,
    /// Whether a ready arm can shut out another, so that even making a queue ready is a race.
    pub prefers: bool,
    pub(super) cost_of_a_move: u64,
}

impl Program {
    pub(super) fn new(
        process: &Process,
        index: usize,
        cuts: &[Arc<Cuts>],
        endings: &[Ending],
    ) -> Self {
        let (node, inputs) = (&process.nodes()[index], &process.wiring(index).inputs);
        Self::of(process, index, node, inputs, cuts, endings)
    }

    /// The program of `node`, if that took the place of the one at `index` and read these copies.
    pub(super) fn of(
        process: &Process,
        index: usize,
        node: &Node,
        inputs: &[usize],
        cuts: &[Arc<Cuts>],
        endings: &[Ending],
    ) -> Self {
        let wiring = process.wiring(index);
        let first_output = hand(inputs.len());
        let output = |(position, &queue): (usize, &usize)| {
            let open = first_output + 3 * position;
            let copies = process.queues()[queue].copies.clone();
            Output {
                queue,
                copies,
                cuts: Arc::clone(&cuts[queue]),
                open,
                phase: open + 1,
                closed: open + 2,
                counted: endings[queue] != Ending::GoClose,
            }
        };
        let (routine, first_stage) = (Routine::of(node), first_output + 3 * wiring.outputs.len());
        let mut slots = first_stage + routine.stages.len();
        let mut slot_if = |needed: bool| {
            needed.then(|| {
                slots += 1;
                slots - 1
            })
        };
        let is_shared = |copy: usize| endings[process.copies()[copy].queue] == Ending::Shares;
        let given_up: Vec<Option<Slot>> = inputs
            .iter()
            .map(|&copy| slot_if(is_shared(copy)))
            .collect();
        let parked = slot_if(wiring.launch == Launch::Spawned);
        let context = Context {
            ports: &Ports::of(node),
            process,
            index,
            node,
            routine: &routine,
            endings,
            given_up: &given_up,
        };
        let (ops, slots) = compile(context, slots);
        let has_line = |&queue: &usize| process.queues()[queue].has_line;
        let (mut tickets, mut lines) =
            (usize::from(wiring.outputs.iter().any(has_line)), Vec::new());
        for op in &ops {
            match op {
                Op::Act(Act::Acquire { .. }) => tickets = tickets.max(1),
                Op::Select { arms, .. } => {
                    for (arm, _) in arms {
                        if let Trigger::InLine { permits, line, .. } = *arm {
                            tickets = tickets.max(line + 1);
                            lines.push(permits);
                        }
                    }
                }
                _ => {}
            }
        }
        lines.sort_unstable();
        lines.dedup();
        let shuts_out = |op: &Op| match op {
            Op::Select { priority, arms, .. } => {
                *priority
                    || arms
                        .iter()
                        .any(|arm| matches!(arm.0, Trigger::Fixed(Want::Default)))
            }
            _ => false,
        };
        let arms = |op: &Op| {
            if let Op::Select { arms, .. } = op {
                arms.len()
            } else {
                0
            }
        };
        Self {
            cost_of_a_move: (1 + ops.iter().map(arms).max().unwrap_or(0) / ARMS_PER_STEP) as u64,
            prefers: ops.iter().any(shuts_out),
            ops,
            inputs: inputs.to_vec(),
            outputs: wiring.outputs.iter().enumerate().map(output).collect(),
            given_up,
            parked,
            tickets: slots..slots + tickets,
            lines,
            routine,
            first_stage,
            slots: slots + tickets,
        }
    }

    /// Whether it can send a partial buffer, and then more rows to the same queue.
    pub(super) fn flushes(&self) -> bool {
        self.ops.windows(2).any(|pair| match pair {
            [Op::Deliver { partial: true, .. }, next] => !next.ends_an_output(),
            _ => false,
        })
    }
}
