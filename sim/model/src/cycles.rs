//! The cycles among waits that never end, which tell why they do not.

use std::collections::VecDeque;

use crate::graph::components;
use crate::hang::{Blocked, Wait};
use crate::process::Process;

/// The nodes that a report says a wait is for.
pub fn awaited<'a>(process: &'a Process, wait: &'a Wait) -> &'a [usize] {
    match wait {
        Wait::Send { copy, .. } => process.readers(*copy),
        Wait::Receive { copy } => &process.queue_of(*copy).writers,
        Wait::After { nodes } => nodes,
        Wait::Acquire {
            behind: Some(node), ..
        } => std::slice::from_ref(node),
        Wait::Acquire {
            permits, holders, ..
        } if holders.is_empty() => &process.permits()[*permits].givers,
        Wait::Acquire { holders, .. } => holders,
        Wait::When { variable, .. } => &process.variables()[*variable].givers,
    }
}

/// The first of the cycles of waits, as [`Hang::cycle`](crate::Hang::cycle).
pub fn wait_cycle(process: &Process, blocked: &[Blocked]) -> Vec<usize> {
    wait_cycles_from(process, blocked, |_| true)
        .next()
        .unwrap_or_default()
}

/// A shortest cycle for each set of nodes that wait for each other, as positions in `blocked`. Then,
/// for each node that waits only for nodes that are not blocked, that one wait. Those that wait for no
/// other cycle come first, since they are the cause and not a consequence. `is_wanted` is asked
/// about one node of each.
pub(crate) fn wait_cycles_from<'a>(
    process: &'a Process,
    blocked: &'a [Blocked],
    mut is_wanted: impl FnMut(usize) -> bool,
) -> impl Iterator<Item = Vec<usize>> + 'a {
    let nodes = process.nodes().len();
    let mut next: Vec<Vec<(usize, usize)>> = vec![Vec::new(); nodes];
    let mut is_blocked = vec![false; nodes];
    for (index, entry) in blocked.iter().enumerate() {
        is_blocked[entry.node] = true;
        next[entry.node].extend(
            awaited(process, &entry.on)
                .iter()
                .map(|&node| (index, node)),
        );
    }
    // An arm's place in a line is what holds others up, so it says more than the select's other arms.
    let is_in_line = |index: usize| matches!(blocked[index].on, Wait::Acquire { .. });
    (next.iter_mut()).for_each(|edges| edges.sort_by_key(|&(index, _)| !is_in_line(index)));
    let mut component_of = vec![0; nodes];
    let edges = next
        .iter()
        .enumerate()
        .flat_map(|(from, edges)| edges.iter().map(move |&(_, to)| (from, to)));
    for (number, component) in components(nodes, edges).iter().enumerate() {
        component
            .iter()
            .for_each(|&node| component_of[node] = number);
    }
    let on_cycle = |entry: &Blocked| {
        awaited(process, &entry.on)
            .iter()
            .any(|&node| component_of[node] == component_of[entry.node])
    };
    let is_dead_end = |entry: &Blocked| next[entry.node].iter().all(|&(_, node)| !is_blocked[node]);
    let mut starts: Vec<usize> = (0..blocked.len())
        .filter(|&index| on_cycle(&blocked[index]) || is_dead_end(&blocked[index]))
        .collect();
    starts.sort_by_cached_key(|&index| {
        let entry = &blocked[index];
        (
            !on_cycle(entry),
            component_of[entry.node],
            !matches!(entry.on, Wait::Send { .. }),
        )
    });
    starts.dedup_by_key(|index| component_of[blocked[*index].node]);
    starts.retain(|&index| is_wanted(blocked[index].node));
    starts.into_iter().map(move |first| {
        shortest_cycle(blocked, &next, blocked[first].node).unwrap_or(vec![first])
    })
}

/// `next` has for each node its waits, each with a node that it is for.
fn shortest_cycle(
    blocked: &[Blocked],
    next: &[Vec<(usize, usize)>],
    start: usize,
) -> Option<Vec<usize>> {
    let mut reached_by: Vec<Option<usize>> = vec![None; next.len()];
    let mut frontier = VecDeque::from([start]);
    while let Some(node) = frontier.pop_front() {
        // Threads that hold permits and wait for more are a cause only where no other node is.
        let others_first = next[node].iter().filter(|&&(_, to)| to != node);
        for &(entry, to) in others_first {
            if reached_by[to].is_none() {
                reached_by[to] = Some(entry);
                frontier.push_back(to);
            }
        }
    }
    let for_itself = next[start]
        .iter()
        .find(|&&(_, to)| to == start)
        .map(|&(entry, _)| entry);
    let before =
        |&entry: &usize| reached_by[blocked[entry].node].filter(|_| blocked[entry].node != start);
    let mut cycle: Vec<usize> =
        std::iter::successors(Some(reached_by[start].or(for_itself)?), before).collect();
    cycle.reverse();
    Some(cycle)
}
