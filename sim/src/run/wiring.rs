//! Makes the queues of a process, and hands each thread its ends.

use forebay::{Receiver, Sender};
use forebay_model::Process;
use forebay_model::machine::Machine;
use forebay_model::process::{Launch, Queue};

use super::outlet::{Outlet, Row, options};
use super::plan::{MOST_ENDS, MOST_THREADS, Refusal};
use super::ports::Ports;
use super::shared::Shared;

/// The real queue of one copy.
pub(super) type Ends = (Sender<Row>, Receiver<Row>);

/// The threads that each spawned node may have: equal parts of what the other nodes leave.
pub(super) fn room_for_tasks(process: &Process) -> u32 {
    let nodes = 0..process.nodes().len();
    let (spawned, others): (Vec<usize>, _) =
        nodes.partition(|&node| process.wiring(node).launch == Launch::Spawned);
    let taken: u32 = others
        .iter()
        .map(|&node| process.nodes()[node].threads)
        .sum();
    let left = (MOST_THREADS as u32).saturating_sub(taken);
    (left / spawned.len().max(1) as u32).clamp(1, process.most_tasks())
}

pub(super) fn check_size(process: &Process) -> Result<(), Refusal> {
    let (mut threads, mut ends) = (0, 0);
    for (index, node) in process.nodes().iter().enumerate() {
        let wiring = process.wiring(index);
        let copies = |&queue: &usize| process.queues()[queue].copies.len();
        let senders: usize = wiring.outputs.iter().map(copies).sum();
        let each = senders + wiring.inputs.len() + wiring.after.len();
        threads += u64::from(node.threads);
        ends += u64::from(node.threads) * each as u64;
    }
    match () {
        () if threads > MOST_THREADS => Err(Refusal::Threads(threads)),
        () if ends > MOST_ENDS => Err(Refusal::Ends(ends)),
        () => Ok(()),
    }
}

/// The ports of each thread. No other end of these queues is left, so a queue ends with its
/// writers, and the monitor knows everyone who could release a sleeper.
pub(super) fn ports<'a>(machine: &'a Machine, shared: &'a Shared) -> Vec<Ports<'a>> {
    let process = machine.process;
    let copies: Vec<_> = (0..process.copies().len())
        .map(|copy| {
            let queue = process.queue_of(copy);
            filled(
                shared.monitor.queue(&queue.name, options(queue)),
                queue,
                shared,
            )
        })
        .collect();
    let signal = |name: &str| shared.monitor.queue(name, forebay::Options::new());
    let lives: Vec<_> = (process.nodes().iter().zip(&machine.awaited_by))
        .map(|(node, waiters)| (!waiters.is_empty()).then(|| signal(&node.name)))
        .collect();
    let of_node = |node: usize| {
        let wiring = process.wiring(node);
        let awaited = wiring.after.iter().flat_map(|&other| &lives[other]);
        let is_scripted = process.nodes()[node].script.is_some();
        Ports {
            awaited: awaited.map(|(_, end)| end.clone()).collect(),
            life: lives[node].as_ref().map(|(life, _)| life.clone()),
            silence: is_scripted.then(|| signal("nothing")),
            ..ends_of(process, node, &copies, shared)
        }
    };
    (0..machine.thread_count())
        .map(|thread| of_node(machine.node_of(thread)))
        .collect()
}

/// Ports with only a node's ends of the `copies`.
pub(super) fn ends_of<'a>(
    process: &'a Process,
    node: usize,
    copies: &[Ends],
    shared: &'a Shared,
) -> Ports<'a> {
    let wiring = process.wiring(node);
    let outlet = |&queue: &usize| {
        let queue = &process.queues()[queue];
        let senders = queue.copies.iter().map(|&copy| copies[copy].0.clone());
        Outlet::new(queue, senders.collect())
    };
    Ports {
        process,
        shared,
        node,
        inputs: wiring
            .inputs
            .iter()
            .map(|&copy| copies[copy].1.clone())
            .collect(),
        outlets: wiring.outputs.iter().map(outlet).collect(),
        awaited: Vec::new(),
        life: None,
        silence: None,
    }
}

/// A new copy, with its initial rows put in.
pub(super) fn filled((sender, receiver): Ends, queue: &Queue, shared: &Shared) -> Ends {
    if queue.initial > 0 {
        let row = Row {
            arrived: 0,
            group: 0,
        };
        let mut writer = sender.clone().into_writer();
        let written = if shared.make_room(queue.initial) {
            (0..queue.initial).try_for_each(|_| writer.push(row))
        } else {
            shared.halt();
            Ok(())
        };
        written
            .and_then(|()| writer.finish())
            .expect("a new queue is open");
    }
    (sender, receiver)
}
