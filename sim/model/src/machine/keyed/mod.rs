//! The *keyed form* of a process: each script that does just what some keys do is replaced by them.
//!
//! `{each: a, do: {send: b}}` becomes `{in: a, out: b}`. Keys move whole buffers at once, and all the
//! proofs know them, so the engine decides the keyed form and retells a hang in the scripts' own moves.
//!
//! Nothing here looks at how a script is spelt. `guess` runs the compiled program and proposes keys,
//! and `rowwise` compares the two programs in every state. Only that comparison bears on soundness.

mod guess;
mod rowwise;

use std::sync::Arc;

use hashbrown::HashMap;

use super::cuts::Cuts;
use super::ending;
use super::program::Program;
use crate::process::{Launch, Node, Process};
use rowwise::{Allowance, Rowwise};

/// The moves that may be tried for one script, and for all of a process beside a few for each node.
/// A script with longer periods than that stays a script.
const MOVES_FOR_ONE: u64 = 40_000;
const MOVES_FOR_ALL: u64 = 400_000;
const MOVES_PER_NODE: u64 = 200;

/// How closely keys must follow a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// The two make the same sends and receives, so every verdict carries over.
    Exact,
    /// Also `read: any` for a `select`. The keys use up one buffer before they take the next, and
    /// the `select` need not. So it has all their runs, and more.
    Loose,
}

/// A process with keys in place of some scripts. Nodes and threads keep their numbers.
#[derive(Debug)]
pub struct Keyed {
    pub process: Process,
    /// For each of its copies, that of the process as written. Keys may list inputs in another order.
    pub copies: Vec<usize>,
    pub fit: Fit,
    /// The moves that were tried to find it.
    pub cost: u64,
}

impl Keyed {
    /// `None` if no script fits any keys as well as `wanted`.
    pub fn of(process: &Process, wanted: Fit) -> Option<Self> {
        let nodes = process.nodes();
        // The rules for a deadlock of daemons ask what each script could still do.
        if nodes.iter().any(|node| node.daemon) {
            return None;
        }
        let mut scripts = (0..nodes.len())
            .filter(|&node| may_be_keyed(process, node))
            .peekable();
        scripts.peek()?;
        let single_rows = Arc::new(Cuts::of_single_rows());
        let cuts = vec![single_rows; process.queues().len()];
        let (endings, _) = ending::of_queues(process);
        let most = MOVES_FOR_ALL.strict_add(MOVES_PER_NODE.strict_mul(nodes.len() as u64));
        let (mut found, mut fit, mut cost) = (Vec::new(), Fit::Exact, 0);
        for index in scripts {
            let compile = |node: &Node, inputs: &[usize]| {
                Rowwise::new(Program::of(process, index, node, inputs, &cuts, &endings))
            };
            let Some(script) = compile(&nodes[index], &process.wiring(index).inputs) else {
                continue;
            };
            let is_batched = |&copy: &usize| process.queue_of(copy).largest_buffer() > 1;
            let is_loose = script.selects() && process.wiring(index).inputs.iter().any(is_batched);
            if is_loose && wanted == Fit::Exact {
                continue;
            }
            let allowed = MOVES_FOR_ONE.min(most.strict_sub(cost));
            let allowance = &mut Allowance(allowed);
            let guesses = guess::keys(process, index, &script, allowance).unwrap_or_default();
            let fitting = guesses.into_iter().find(|(keys, inputs)| {
                compile(keys, inputs).is_some_and(|keys| script.acts_like(&keys, allowance))
            });
            cost = cost.strict_add(allowed.strict_sub(allowance.0));
            if let Some((keys, _)) = fitting {
                found.push((index, keys));
                fit = if is_loose { Fit::Loose } else { fit };
            }
        }
        found.first()?;
        let mut draft = process.to_draft();
        for (index, keys) in found {
            draft.nodes[index] = keys;
        }
        let keyed = draft.build().ok()?;
        let copies = copies_as_written(&keyed, process);
        // Single rows form a line only where a script sends them.
        let is_alike = |(copy, &written): (usize, &usize)| {
            keyed.queue_of(copy).has_line == process.queue_of(written).has_line
        };
        copies.iter().enumerate().all(is_alike).then_some(Self {
            process: keyed,
            copies,
            fit,
            cost,
        })
    }
}

/// A channel ends by other rules once a script writes it, and a script without inputs would become a
/// source, which has a size in a witness.
fn may_be_keyed(process: &Process, index: usize) -> bool {
    let node = &process.nodes()[index];
    node.script.is_some()
        && !node.inputs.is_empty()
        && process.wiring(index).launch == Launch::AtOnce
        && !process.uses_a_channel(index)
}

fn copies_as_written(keyed: &Process, written: &Process) -> Vec<usize> {
    let mut copies = Vec::from_iter(0..keyed.copies().len());
    for (index, (keys, node)) in keyed.nodes().iter().zip(written.nodes()).enumerate() {
        if keys.inputs != node.inputs {
            let by_name: HashMap<_, _> =
                (node.inputs.iter().zip(&written.wiring(index).inputs)).collect();
            for (name, &copy) in keys.inputs.iter().zip(&keyed.wiring(index).inputs) {
                copies[copy] = *by_name[name];
            }
        }
    }
    copies
}
