//! Proposes keys for a script, from what it does with some rows. A wrong guess only wastes time.

use hashbrown::HashMap;

use super::rowwise::{Allowance, Call, Rowwise};
use crate::process::{Keep, Node, Process, Read, Write};

/// What a script sent for the rows of its last input.
#[derive(Default)]
struct Sample {
    /// For each row, the sends that followed. Its period is there twice.
    sends: Vec<u64>,
    /// The rows before that period.
    lead_in: usize,
    /// The copy of each send.
    copies: Vec<usize>,
    may_drop: bool,
    may_route: bool,
}

/// Each guess, with the copies that it reads in the order of its inputs.
pub(super) fn keys(
    process: &Process,
    index: usize,
    script: &Rowwise,
    allowance: &mut Allowance,
) -> Option<Vec<(Node, Vec<usize>)>> {
    let node = &process.nodes()[index];
    let waits = waits_without_rows(script, allowance)?;
    let order = waits.concat();
    (order.len() == node.inputs.len()).then_some(())?;
    let sample = sample(script, *order.last()?, allowance)?;
    let reads: &[Read] = match waits.len() {
        1 => &[Read::Any],
        _ if node.threads > 1 => &[],
        _ => &[Read::Join, Read::Zip, Read::Concat],
    };
    let outputs = process.wiring(index).outputs.iter();
    let copies = Vec::from_iter(outputs.map(|&queue| process.queues()[queue].copies.len() as u64));
    let mut guesses = Vec::new();
    for (write, sends_per_row) in sample.writes(process, &copies) {
        for &read in reads {
            let mut inputs = order.clone();
            if read == Read::Join {
                inputs.reverse();
            }
            let names = inputs.iter().map(|&copy| &process.queue_of(copy).name);
            let mut keys = node.bare().inputs(names).read(read).threads(node.threads);
            keys.write = write;
            sample.set_stages(&mut keys, sends_per_row);
            guesses.push((keys, inputs));
        }
    }
    Some(guesses)
}

/// The copies that it waits for in turn, if all are empty.
fn waits_without_rows(script: &Rowwise, allowance: &mut Allowance) -> Option<Vec<Vec<usize>>> {
    let (mut standing, mut waits) = (script.start(), Vec::new());
    loop {
        let (call, calling) = script.calls(standing, allowance)?.pop()?;
        match call {
            Call::Finish => return Some(waits),
            Call::Receive(copies) => waits.push(copies),
            Call::After(_) => {}
            Call::Send(_) => return None,
        }
        standing = script.answer(calling, None);
    }
}

/// Gives rows to one copy and ends the others, until the script has come round twice.
fn sample(script: &Rowwise, fed: usize, allowance: &mut Allowance) -> Option<Sample> {
    let (mut standing, mut sample) = (script.start(), Sample::default());
    let mut seen = HashMap::new();
    loop {
        let mut calls = script.calls(standing, allowance)?;
        // Sends come first, so the data keeps each row that it may.
        if let Call::Send(first) = calls[0].0 {
            for (call, _) in &calls {
                sample.may_route |= matches!(call, Call::Send(copy) if *copy != first);
                sample.may_drop |= !matches!(call, Call::Send(_));
            }
        }
        let (call, calling) = calls.swap_remove(0);
        let mut from = None;
        match call {
            Call::Finish => return None,
            Call::Send(copy) => {
                let sends = sample.sends.last_mut()?;
                *sends = sends.strict_add(1);
                sample.copies.push(copy);
            }
            Call::Receive(copies) if copies.contains(&fed) => {
                if let Some(row) = seen.insert(calling.clone(), sample.sends.len()) {
                    sample.sends.extend_from_within(row..);
                    sample.lead_in = row;
                    return Some(sample);
                }
                sample.sends.push(0);
                from = Some(fed);
            }
            Call::Receive(_) | Call::After(_) => {}
        }
        standing = script.answer(calling, from);
    }
}

impl Sample {
    /// Each way to write that may fit, and the sends that one row then makes. `copies` are those of each output.
    fn writes(&self, process: &Process, copies: &[u64]) -> Vec<(Write, u64)> {
        let Some(&first) = self.copies.first() else {
            return vec![(Write::All, 1)];
        };
        let queue = process.queue_of(first);
        let of_one = queue.copies.len() as u64;
        if self.may_route {
            return vec![(Write::Any, of_one)];
        }
        let first_turn = self
            .copies
            .iter()
            .take_while(|sibling| queue.copies.contains(sibling));
        let chunk = (first_turn.count() as u64).strict_div(of_one).max(1);
        let mut writes = vec![(Write::All, copies.iter().sum())];
        writes.extend((copies.len() > 1).then_some((Write::RoundRobin { chunk }, of_one)));
        writes
    }

    fn set_stages(&self, keys: &mut Node, sends_per_row: u64) {
        let Some(skip) = self.sends.iter().position(|&sends| sends > 0) else {
            keys.copies = keys.outputs.is_empty().into();
            return;
        };
        let rest = &self.sends[skip..];
        (keys.skip, keys.copies) = (skip as u64, rest[0].strict_div(sends_per_row));
        let mut runs = rest.chunk_by(|one, other| (*one > 0) == (*other > 0));
        keys.keep = match (runs.next(), runs.next(), runs.next()) {
            _ if self.may_drop => Keep::Any,
            (Some(kept), Some(dropped), Some(_)) => Keep::Fraction {
                kept: kept.len() as u64,
                of: (kept.len() + dropped.len()) as u64,
            },
            _ => Keep::All,
        };
        if self.sends[self.lead_in..].iter().all(|&sends| sends == 0) {
            keys.most = Some(rest.iter().filter(|&&sends| sends > 0).count() as u64);
        }
    }
}
