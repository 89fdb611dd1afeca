//! Finds the nodes that wait for ever, even while others still move, and describes a state.

use std::collections::{BTreeMap, VecDeque};

use crate::graph::components;
use crate::hang::{Activity, Blocked, Cause, Frame, Hang, Wait};
use crate::machine::{Machine, Request, State, Want};
use crate::process::Process;
use crate::witness::Witness;

/// What a thread that cannot move waits for. Any one of these would release it.
fn waits(machine: &Machine, state: &State, thread: usize) -> Vec<Wait> {
    let receive = |copy: usize| (!machine.has_ended(state, copy)).then_some(Wait::Receive { copy });
    match machine.request(state, thread) {
        Request::Receive(copies) => copies.iter().copied().filter_map(receive).collect(),
        Request::Send { copy, rows } => vec![Wait::Send { copy, rows }],
        Request::After(nodes) => vec![Wait::After {
            nodes: nodes
                .iter()
                .copied()
                .filter(|&node| !machine.has_finished(state, node))
                .collect(),
        }],
        Request::Select { arms, .. } => {
            let wait = |arm: Want| match arm {
                Want::Receive(copy) => receive(copy),
                Want::End(copy) | Want::Never(copy) => Some(Wait::Receive { copy }),
                Want::Send { copy, rows } => Some(Wait::Send { copy, rows }),
                Want::Ready => None,
            };
            let mut waits: Vec<Wait> = arms.into_iter().filter_map(wait).collect();
            waits.sort();
            waits.dedup();
            waits
        }
        _ => Vec::new(),
    }
}

/// The waits of a node, unless it has finished or one of its threads can move.
fn blocked(machine: &Machine, state: &State, node: usize) -> Option<Vec<Blocked>> {
    if machine.has_finished(state, node)
        || machine
            .threads_of(node)
            .any(|thread| machine.can_move(state, thread))
    {
        return None;
    }
    Some(waits_of(machine, state, node, machine.threads_of(node)))
}

/// The waits of some of a node's threads, none of which can move.
pub fn waits_of(
    machine: &Machine,
    state: &State,
    node: usize,
    threads: impl Iterator<Item = usize>,
) -> Vec<Blocked> {
    let mut counts: BTreeMap<Wait, u32> = BTreeMap::new();
    for wait in threads.flat_map(|thread| waits(machine, state, thread)) {
        let count = counts.entry(wait).or_default();
        *count = (*count).strict_add(1);
    }
    counts
        .into_iter()
        .map(|(on, threads)| Blocked { node, on, threads })
        .collect()
}

/// The kind of hang that these endless waits make.
fn cause(blocked: &[Blocked]) -> Cause {
    let sends = |entry: &Blocked| matches!(entry.on, Wait::Send { .. });
    if blocked.iter().any(sends) {
        Cause::Backpressure
    } else {
        Cause::Starvation
    }
}

/// The nodes whose moves could end a wait.
fn awaited<'a>(process: &'a Process, wait: &'a Wait) -> &'a [usize] {
    match wait {
        Wait::Send { copy, .. } => process.readers(*copy),
        Wait::Receive { copy } => &process.queue_of(*copy).writers,
        Wait::After { nodes } => nodes,
    }
}

/// The waits that no run from this state ends: those of nodes that only such nodes could release.
pub fn endless_waits(machine: &Machine, state: &State) -> Vec<Blocked> {
    let nodes = machine.programs.len();
    let mut stuck: Vec<Option<Vec<Blocked>>> = (0..nodes)
        .map(|node| blocked(machine, state, node))
        .collect();
    let (mut waiters, mut releases_needed) = (vec![Vec::new(); nodes], vec![1; nodes]);
    for entry in stuck.iter().flatten().flatten() {
        awaited(machine.process, &entry.on)
            .iter()
            .for_each(|&node| waiters[node].push(entry.node));
        if let Wait::After { nodes } = &entry.on {
            releases_needed[entry.node] = nodes.len();
        }
    }
    let mut free: Vec<usize> = (0..nodes)
        .filter(|&node| stuck[node].is_none() && !machine.has_finished(state, node))
        .collect();
    while let Some(node) = free.pop() {
        for &waiter in &waiters[node] {
            releases_needed[waiter] = releases_needed[waiter].saturating_sub(1);
            if releases_needed[waiter] == 0 && stuck[waiter].take().is_some() {
                free.push(waiter);
            }
        }
    }
    stuck.into_iter().flatten().flatten().collect()
}

/// The shortest cycle that tells why these waits never end, as [`Hang::cycle`](crate::Hang::cycle).
pub fn wait_cycle(process: &Process, blocked: &[Blocked]) -> Vec<usize> {
    let mut next = vec![Vec::new(); process.nodes().len()];
    for (index, entry) in blocked.iter().enumerate() {
        next[entry.node].extend(
            awaited(process, &entry.on)
                .iter()
                .map(|&node| (index, node)),
        );
    }
    let mut component_of = vec![0; next.len()];
    let edges = next
        .iter()
        .enumerate()
        .flat_map(|(from, edges)| edges.iter().map(move |&(_, to)| (from, to)));
    for (number, component) in components(next.len(), edges).iter().enumerate() {
        component
            .iter()
            .for_each(|&node| component_of[node] = number);
    }
    let on_cycle = |entry: &Blocked| {
        awaited(process, &entry.on)
            .iter()
            .any(|&node| component_of[node] == component_of[entry.node])
    };
    // The first components wait for no others, so they are the cause and not a consequence.
    let rank = |entry: &&Blocked| {
        (
            !on_cycle(entry),
            component_of[entry.node],
            !matches!(entry.on, Wait::Send { .. }),
        )
    };
    let Some(start) = blocked.iter().min_by_key(rank).map(|entry| entry.node) else {
        return Vec::new();
    };
    let mut reached_by: Vec<Option<usize>> = vec![None; next.len()];
    let mut frontier = VecDeque::from([start]);
    while let Some(node) = frontier.pop_front() {
        for &(entry, to) in &next[node] {
            if reached_by[to].is_none() {
                reached_by[to] = Some(entry);
                frontier.push_back(to);
            }
        }
    }
    let last = reached_by[start].or_else(|| next[start].first().map(|&(entry, _)| entry));
    let before =
        |&entry: &usize| reached_by[blocked[entry].node].filter(|_| blocked[entry].node != start);
    let mut cycle: Vec<usize> = std::iter::successors(last, before).collect();
    cycle.reverse();
    cycle
}

pub fn frame(machine: &Machine, state: &State, sizes: &[Option<u64>]) -> Frame {
    let activity = |node: usize| match blocked(machine, state, node) {
        Some(entries) => Activity::Waiting(entries.into_iter().map(|entry| entry.on).collect()),
        None if machine.has_finished(state, node) => Activity::Finished,
        None => Activity::Running,
    };
    let made = |(node, size): (usize, &Option<u64>)| {
        size.unwrap_or(0).saturating_sub(
            machine
                .thread(machine.threads_of(node).start)
                .rows_to_make(state),
        )
    };
    Frame {
        waiting: (0..machine.process.copies().len())
            .map(|copy| machine.waiting(state, copy))
            .collect(),
        nodes: (0..sizes.len()).map(activity).collect(),
        made: sizes.iter().enumerate().map(made).collect(),
    }
}

/// Describes a state that has hung: by these endless waits or, in a livelock, by nodes `circling`.
pub fn hang(
    machine: &Machine,
    state: &State,
    sizes: &[Option<u64>],
    blocked: Vec<Blocked>,
    circling: Vec<usize>,
    witness: Witness,
) -> Hang {
    Hang {
        cause: if circling.is_empty() {
            cause(&blocked)
        } else {
            Cause::Livelock
        },
        cycle: wait_cycle(machine.process, &blocked),
        blocked,
        circling,
        last: frame(machine, state, sizes),
        witness,
    }
}
