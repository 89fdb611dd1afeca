//! A proof from the shape of a process whose scripts only pass rows on, which counting cannot read.
//!
//! A *pump* is a script that takes a row from whichever input has one, sends some rows for it, and so goes on
//! until all inputs have ended. A copy is *welcome* if its reader has no `after`, and takes from it whenever it
//! is not sending. A source is *private* if all its rows go to one copy, and nobody awaits it.
//!
//! Claim: without a directed cycle, the process is safe if each limited copy is welcome or has a private
//! source for its only writer. Each row leads to only so many others, so every run comes to rest. Then:
//!
//! 1. Only private sources wait to send. Otherwise take the last other sender that waits: the reader of its
//!    copy comes later still, so is not sending, and would take the rows.
//! 2. All other nodes have finished. Otherwise take the first that has not. What it awaits has finished, so it
//!    waits for an empty copy with an unfinished writer. That is a private source, which is free to send.
//! 3. They have read their inputs to the end, so the private sources have finished too.

use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::process::soundness::Method;
use forebay_model::process::{Arm, Event, Node, QueueCopy, Read, Step};

pub(crate) fn proves(machine: &Machine, shape: &Shape) -> bool {
    let process = machine.process;
    let is_private = |source: usize| {
        let node = &process.nodes()[source];
        node.is_source() && node.outputs.len() == 1 && machine.awaited_by[source].is_empty()
    };
    let cannot_stall = |(copy, own): (usize, &QueueCopy)| {
        let queue = process.queue_of(copy);
        !queue.can_block()
            || is_welcome(&process.nodes()[own.reader], own.input)
            || matches!((&queue.writers[..], queue.copies.len()), (&[source], 1) if is_private(source))
    };
    shape.is_acyclic
        && process.suits(Method::Pumps)
        && process.nodes().iter().all(is_plain_or_a_pump)
        && process.copies().iter().enumerate().all(cannot_stall)
}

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

fn is_plain_or_a_pump(node: &Node) -> bool {
    let takes =
        |arm: &Arm, input: &String| matches!(&arm.on, Event::Receive(queue) if queue == input);
    match (node.script.as_deref(), &node.inputs[..]) {
        (None, _) => true,
        (Some(steps), []) => only_send(steps),
        (Some([Step::Each { queue, body, .. }]), [input]) => queue == input && only_send(body),
        (Some([Step::Repeat { times: None, body }]), inputs) => match &body[..] {
            [Step::Select { arms, .. }] => {
                let is_distinct = |(at, input): (usize, &String)| !inputs[..at].contains(input);
                arms.len() == inputs.len()
                    && inputs.iter().enumerate().all(is_distinct)
                    && arms
                        .iter()
                        .zip(inputs)
                        .all(|(arm, input)| takes(arm, input) && only_send(&arm.then))
            }
            _ => false,
        },
        _ => false,
    }
}

fn only_send(steps: &[Step]) -> bool {
    steps.iter().all(|step| match step {
        Step::Send { .. } => true,
        Step::Choose(branches) => branches.iter().all(|steps| only_send(steps)),
        _ => false,
    })
}
