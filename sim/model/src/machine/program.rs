//! A node, compiled.

use std::sync::Arc;

use super::compile::compile;
use super::counters::Slot;
use super::cuts::Cuts;
use super::op::{Op, hand};
use crate::process::Process;
use crate::routine::Routine;

#[derive(Debug)]
pub(super) struct Output {
    pub queue: usize,
    pub copies: Vec<usize>,
    pub cuts: Arc<Cuts>,
    /// The rows in the open buffer.
    pub open: Slot,
    pub phase: Slot,
    pub closed: Slot,
}

/// What each thread of one node runs.
#[derive(Debug)]
pub struct Program {
    pub(super) ops: Vec<Op>,
    pub(super) inputs: Vec<usize>,
    pub(super) outputs: Vec<Output>,
    pub(super) after: Vec<usize>,
    pub routine: Routine,
    /// The counter of the first stage. Those of the others follow it.
    pub(super) first_stage: Slot,
    /// The counters of one thread.
    pub slots: usize,
    /// Whether a ready arm can shut out another, so that even making a queue ready is a race.
    pub prefers: bool,
}

impl Program {
    pub(super) fn new(process: &Process, index: usize, cuts: &[Arc<Cuts>]) -> Self {
        let (node, wiring) = (&process.nodes()[index], process.wiring(index));
        let first_output = hand(wiring.inputs.len());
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
            }
        };
        let (routine, first_stage) = (Routine::of(node), first_output + 3 * wiring.outputs.len());
        let (ops, slots) = compile(node, &routine, first_stage + routine.stages.len());
        Self {
            prefers: ops
                .iter()
                .any(|op| matches!(op, Op::Select { priority: true, .. })),
            ops,
            inputs: wiring.inputs.clone(),
            outputs: wiring.outputs.iter().enumerate().map(output).collect(),
            after: wiring.after.clone(),
            routine,
            first_stage,
            slots,
        }
    }
}
