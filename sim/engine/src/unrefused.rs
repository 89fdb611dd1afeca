//! A proof from the shape of a process whose scripts only pass rows on, which counting cannot read.
//!
//! Such a script is a series of *phases*, one for each of its outermost steps and one for its end. A phase
//! sends some rows, closes an output, waits for nodes, or is a *pump*: it takes a row from whichever of
//! its inputs has one, sends some rows for it, and so goes on until those have ended. Each input has
//! one pump. A plain node is one phase.
//!
//! A phase *precedes* the next of its node. One that ends a queue precedes those that read it, and a
//! node's last precedes those that wait for it. A copy is *welcome* if its reader has no `after`, and from
//! its first phase on takes from it whenever it is not sending. A source is *private* if all its rows go to
//! one copy, and nobody awaits it.
//!
//! Claim: if no phase precedes itself, the process is safe if each limited copy is welcome or has a private
//! source for its only writer. Each row leads to only so many others, so every run comes to rest. Then:
//!
//! 1. Only private sources wait to send. Otherwise take the last other phase that waits so. Its copy has
//!    not ended, so the reader is in its first phase. That comes later still, so is not sending, and would
//!    take the rows.
//! 2. All other phases are over. Otherwise take the first that is not. What it awaits has finished, so it
//!    waits for an empty copy that a writer has not ended. That is a private source, which is free to send.
//! 3. They have read their inputs to the end, so the private sources have finished too.
//!
//! So a parent may feed its child, close the pipe, and then wait for the threads that read the child's output.

use std::collections::HashMap;

use forebay_model::Process;
use forebay_model::graph::components;
use forebay_model::machine::Machine;
use forebay_model::process::soundness::Method;
use forebay_model::process::{Arm, Event, Node, QueueCopy, Read, Step};

pub(crate) fn proves(machine: &Machine) -> bool {
    let process = machine.process;
    if !process.suits(Method::Pumps) {
        return false;
    }
    let readings: Option<Vec<Vec<usize>>> = process.nodes().iter().map(readings).collect();
    let Some(readings) = readings else {
        return false;
    };
    let is_private = |source: usize| {
        let node = &process.nodes()[source];
        node.is_source() && node.outputs.len() == 1 && machine.awaited_by[source].is_empty()
    };
    let cannot_stall = |(copy, own): (usize, &QueueCopy)| {
        let queue = process.queue_of(copy);
        !queue.can_block()
            || (readings[own.reader][own.input] == 0
                && is_welcome(&process.nodes()[own.reader], own.input))
            || matches!((&queue.writers[..], queue.copies.len()), (&[source], 1) if is_private(source))
    };
    process.copies().iter().enumerate().all(cannot_stall) && is_ordered(process, &readings)
}

/// Given that its first phase reads the input.
fn is_welcome(reader: &Node, input: usize) -> bool {
    let last = reader.inputs.len() - 1;
    reader.after.is_empty()
        && match reader.read {
            _ if reader.script.is_some() => true,
            Read::Any => true,
            Read::Concat => input == 0,
            Read::Join => input == last,
            _ => last == 0,
        }
}

/// The phase that reads each input. `None` for a script that is no series of phases.
fn readings(node: &Node) -> Option<Vec<usize>> {
    let Some(script) = &node.script else {
        return Some(vec![0; node.inputs.len()]);
    };
    let mut phases = HashMap::new();
    for (phase, step) in script.iter().enumerate() {
        for input in pumped(step)? {
            phases.insert(input, phase).is_none().then_some(())?;
        }
    }
    node.inputs.iter().map(|own| phases.remove(own)).collect()
}

/// The inputs that a step reads to their ends. `None` if it is no phase.
fn pumped(step: &Step) -> Option<Vec<&String>> {
    fn taken(arm: &Arm) -> Option<&String> {
        match &arm.on {
            Event::Receive(queue) if only_send(&arm.then) => Some(queue),
            _ => None,
        }
    }
    match step {
        Step::Drain(queue) => Some(vec![queue]),
        Step::Each { queue, body, .. } => only_send(body).then(|| vec![queue]),
        Step::Repeat { times: None, body } => match &body[..] {
            [Step::Select { arms, .. }] => arms.iter().map(taken).collect(),
            _ => None,
        },
        Step::CloseOutput(_) | Step::Wait(_) => Some(Vec::new()),
        _ => only_send(std::slice::from_ref(step)).then(Vec::new),
    }
}

fn only_send(steps: &[Step]) -> bool {
    steps.iter().all(|step| match step {
        Step::Send { .. } | Step::Flush(_) => true,
        Step::Choose(branches) => branches.iter().all(|steps| only_send(steps)),
        Step::Repeat {
            times: Some(_),
            body,
        } => only_send(body),
        _ => false,
    })
}

/// Whether no phase precedes itself. The vertices are the queues, and then the phases of each node in turn.
fn is_ordered(process: &Process, readings: &[Vec<usize>]) -> bool {
    let script = |node: usize| process.nodes()[node].script.as_deref().unwrap_or_default();
    let mut firsts = vec![process.queues().len()];
    for node in 0..readings.len() {
        firsts.push(firsts[node] + script(node).len() + 1);
    }
    let last = |node: usize| firsts[node + 1] - 1;
    let by_name: HashMap<&String, usize> = (process.nodes().iter().zip(0..))
        .map(|(node, index)| (&node.name, index))
        .collect();
    let mut edges = Vec::new();
    for (node, readings) in readings.iter().enumerate() {
        let (wiring, first) = (process.wiring(node), firsts[node]);
        let mut closes = HashMap::new();
        for (step, phase) in script(node).iter().zip(first..) {
            edges.push((phase, phase + 1));
            match step {
                Step::CloseOutput(queue) => _ = closes.entry(queue).or_insert(phase),
                Step::Wait(nodes) => {
                    edges.extend(nodes.iter().map(|own| (last(by_name[own]), phase)))
                }
                _ => {}
            }
        }
        edges.extend(wiring.after.iter().map(|&own| (last(own), first)));
        let inputs = wiring.inputs.iter().zip(readings);
        edges.extend(inputs.map(|(&copy, phase)| (process.copies()[copy].queue, first + phase)));
        edges.extend(wiring.outputs.iter().map(|&queue| {
            let close = closes.get(&process.queues()[queue].name);
            (close.copied().unwrap_or(last(node)), queue)
        }));
    }
    let vertices = firsts[readings.len()];
    edges.iter().all(|(from, to)| from != to) && components(vertices, edges).len() == vertices
}
