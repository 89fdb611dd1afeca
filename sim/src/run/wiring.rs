//! Makes the queues of a process, and hands each thread its ends.

use forebay::{Receiver, Sender};
use forebay_model::Process;
use forebay_model::machine::Machine;

use super::outlet::{Outlet, Row, options};
use super::plan::{MOST_ENDS, MOST_THREADS, Refusal};
use super::ports::Ports;
use super::shared::Shared;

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
        .map(|copy| real_copy(process, copy, shared))
        .collect();
    let signal = |name: &str| shared.monitor.queue(name, forebay::Options::new());
    let lives: Vec<_> = (process.nodes().iter().zip(&machine.awaited_by))
        .map(|(node, waiters)| (!waiters.is_empty()).then(|| signal(&node.name)))
        .collect();
    let outlet = |&queue: &usize| {
        let queue = &process.queues()[queue];
        let senders = queue.copies.iter().map(|&copy| copies[copy].0.clone());
        Outlet::new(queue, senders.collect())
    };
    let of_node = |node: usize| {
        let wiring = process.wiring(node);
        let awaited = wiring.after.iter().flat_map(|&other| &lives[other]);
        let is_scripted = process.nodes()[node].script.is_some();
        Ports {
            process,
            shared,
            node,
            inputs: (wiring.inputs.iter())
                .map(|&copy| copies[copy].1.clone())
                .collect(),
            outlets: wiring.outputs.iter().map(outlet).collect(),
            awaited: awaited.map(|(_, end)| end.clone()).collect(),
            life: lives[node].as_ref().map(|(life, _)| life.clone()),
            silence: is_scripted.then(|| signal("nothing")),
        }
    };
    (0..machine.thread_count())
        .map(|thread| of_node(machine.node_of(thread)))
        .collect()
}

fn real_copy(process: &Process, copy: usize, shared: &Shared) -> (Sender<Row>, Receiver<Row>) {
    let queue = process.queue_of(copy);
    let (sender, receiver) = shared.monitor.queue(&queue.name, options(queue));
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
