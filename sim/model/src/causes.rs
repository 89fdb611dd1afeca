//! Tells the causes of a hang from their consequences.

use crate::cycles::{awaited, wait_cycles_from};
use crate::graph::components;
use crate::hang::{Activity, Hang, Wait};
use crate::process::script::Mention;
use crate::process::{Launch, Like, Process};

/// The hang's own cycle, and then one for each other set of nodes that no cure of the rest could
/// release, as positions in [`Hang::blocked`].
pub fn causes<'a>(process: &'a Process, hang: &'a Hang) -> impl Iterator<Item = Vec<usize>> + 'a {
    let (nodes, edges) = (process.nodes().len(), dependence(process, hang));
    let mut next = vec![Vec::new(); nodes];
    edges.iter().for_each(|&(from, to)| next[from].push(to));
    let mut is_blocked = vec![false; nodes];
    hang.blocked
        .iter()
        .for_each(|entry| is_blocked[entry.node] = true);
    // A set comes before those that depend on it.
    let sets = components(nodes, edges);
    let (mut set_of, mut leads_to_a_wait, mut is_due) = (vec![0; nodes], Vec::new(), Vec::new());
    for (number, set) in sets.iter().enumerate() {
        set.iter().for_each(|&node| set_of[node] = number);
        let mut others = set
            .iter()
            .flat_map(|&node| &next[node])
            .map(|&node| set_of[node]);
        let is_consequence = others.any(|other| other != number && leads_to_a_wait[other]);
        leads_to_a_wait.push(is_consequence || set.iter().any(|&node| is_blocked[node]));
        is_due.push(!is_consequence);
    }
    if let Some(&first) = hang.cycle.first() {
        is_due[set_of[hang.blocked[first].node]] = false;
    }
    let is_wanted = move |node: usize| std::mem::take(&mut is_due[set_of[node]]);
    let first = Some(hang.cycle.clone()).filter(|cycle| !cycle.is_empty());
    first
        .into_iter()
        .chain(wait_cycles_from(process, &hang.blocked, is_wanted))
}

/// Pairs of a node that cannot move and one that could release it, if that could move.
fn dependence(process: &Process, hang: &Hang) -> Vec<(usize, usize)> {
    let mut edges = Vec::new();
    for entry in &hang.blocked {
        let mut helpers = awaited(process, &entry.on).to_vec();
        if let Wait::Send { copy, .. } | Wait::Receive { copy } = entry.on {
            let (queue, is_go) = (
                process.queue_of(copy),
                process.draft().like == Some(Like::Go),
            );
            let closes = |node: &&usize| {
                let mentions = process.nodes()[**node].mentions();
                mentions.iter().any(
                    |mention| matches!(mention, Mention::Closes(name, _) if **name == queue.name),
                )
            };
            let users = queue.writers.iter().chain(process.readers(copy));
            helpers.extend(
                users
                    .filter(|_| is_go && queue.capacity.is_some())
                    .filter(closes),
            );
            // The end of a queue that still holds rows waits for its readers.
            helpers.extend(
                process
                    .readers(copy)
                    .iter()
                    .filter(|_| hang.last.waiting[copy] > 0),
            );
        }
        edges.extend(helpers.into_iter().map(|helper| (entry.node, helper)));
    }
    for (node, activity) in hang.last.nodes.iter().enumerate() {
        let wiring = process.wiring(node);
        let has_none = (wiring.launch, activity) == (Launch::Spawned, &Activity::Finished);
        if has_none || *activity == Activity::Unstarted {
            edges.extend(wiring.launchers.iter().map(|&launcher| (node, launcher)));
        }
    }
    edges
}
