//! How a queue or a channel comes to its end.

use crate::process::script::Mention;
use crate::process::{Launch, Like, Process};

/// Each has a counter of *writers*, and has ended once that is zero and nothing waits in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// A queue: the counter is the threads that may still write it.
    Queue,
    /// A Go channel that only plain nodes write and nobody closes. It is counted as a queue is.
    GoWriters,
    /// Any other Go channel: the counter is 1 until a thread closes it.
    GoClose,
    /// A Rust channel: the counter is the writers' shares, and another counts those of its readers.
    Shares,
}

/// The ending of each queue, and the nodes that can close it for everybody.
pub(super) fn of_queues(process: &Process) -> (Vec<Ending>, Vec<Vec<usize>>) {
    let queues = process.queues();
    let (mut closers, mut is_scripted) =
        (vec![Vec::new(); queues.len()], vec![false; queues.len()]);
    let is_go = process.draft().like == Some(Like::Go);
    for (index, node) in process.nodes().iter().enumerate().filter(|_| is_go) {
        for mention in node.mentions() {
            match mention {
                Mention::Writes(name) => is_scripted[process.queue_named(name)] = true,
                Mention::Closes(name, _) => closers[process.queue_named(name)].push(index),
                _ => {}
            }
        }
    }
    let is_task = |&node: &usize| process.wiring(node).launch == Launch::Spawned;
    let ending = |index: usize| {
        let writers = &queues[index].writers;
        match () {
            () if queues[index].capacity.is_none() => Ending::Queue,
            () if !is_go => Ending::Shares,
            () if is_scripted[index]
                || !closers[index].is_empty()
                || writers.is_empty()
                || writers.iter().any(is_task) =>
            {
                Ending::GoClose
            }
            () => Ending::GoWriters,
        }
    };
    let endings: Vec<Ending> = (0..queues.len()).map(ending).collect();
    for (closers, ending) in closers.iter_mut().zip(&endings) {
        closers.dedup();
        closers.retain(|_| *ending == Ending::GoClose);
    }
    (endings, closers)
}
