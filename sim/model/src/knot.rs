//! Finds the nodes that wait for ever, even while others still move, and describes a state.

use std::collections::BTreeMap;

use crate::caution::Caution;
use crate::cycles::{awaited, wait_cycle};
use crate::hang::{Activity, Blocked, Cause, Frame, Hang, Wait};
use crate::machine::{Machine, Request, State, Want};
use crate::witness::Witness;

/// What a thread that cannot move waits for. Any one of these would release it.
fn waits(machine: &Machine, state: &State, thread: usize) -> Vec<Wait> {
    let request = machine.request(state, thread);
    if let Request::After(nodes) = request {
        let unfinished = nodes
            .iter()
            .copied()
            .filter(|&node| !machine.has_finished(state, node));
        return vec![Wait::After {
            nodes: unfinished.collect(),
        }];
    }
    let wait = |arm: Want| match arm {
        Want::Receive(copy) => (!machine.has_ended(state, copy)).then_some(Wait::Receive { copy }),
        Want::ReceiveOrEnd(copy) | Want::End(copy) | Want::Never(copy) => {
            Some(Wait::Receive { copy })
        }
        Want::Send { copy, rows } => Some(Wait::Send { copy, rows }),
        Want::Acquire { permits, count } | Want::InLine { permits, count, .. } => {
            let would_fit = machine.free_permits(state, permits) >= count;
            let head = would_fit
                .then(|| machine.head_of_line(state, permits))
                .flatten();
            Some(Wait::Acquire {
                permits,
                count,
                holders: Vec::new(),
                behind: head.map(|thread| machine.node_of(thread)),
            })
        }
        Want::When {
            variable,
            is,
            value,
        } => Some(Wait::When {
            variable,
            is,
            value,
        }),
        Want::Ready | Want::GivenUp | Want::Default | Want::Timeout => None,
    };
    let mut waits: Vec<Wait> = request.wants().filter_map(wait).collect();
    waits.sort();
    waits.dedup();
    waits
}

/// One thread for each way in which these threads stand, with the number that stand so.
fn kinds(
    machine: &Machine,
    state: &State,
    threads: impl Iterator<Item = usize>,
) -> Vec<(usize, u32)> {
    let mut kinds: Vec<(usize, u32)> = Vec::new();
    let mut positions = hashbrown::HashMap::new();
    for thread in threads {
        let stand = (
            machine.request(state, thread),
            machine.ticket(state, thread),
        );
        let position = *positions.entry(stand).or_insert(kinds.len());
        let more = u32::try_from(machine.parked(state, thread))
            .unwrap_or(u32::MAX)
            .saturating_add(1);
        match kinds.get_mut(position) {
            Some((_, count)) => *count = (*count).saturating_add(more),
            None => kinds.push((thread, more)),
        }
    }
    kinds
}

/// The waits of a node, unless one of its threads can move.
fn blocked(machine: &Machine, state: &State, node: usize) -> Option<Vec<Blocked>> {
    if machine.has_finished(state, node) {
        return Some(Vec::new());
    }
    let threads = machine.threads_of(node);
    let can_move = match threads.len() {
        1 => machine.can_move(state, threads.start),
        _ => kinds(machine, state, threads.clone())
            .iter()
            .any(|&(thread, _)| machine.can_move(state, thread)),
    };
    (!can_move).then(|| waits_of(machine, state, node, threads))
}

/// The waits of some of a node's threads, none of which can move.
pub fn waits_of(
    machine: &Machine,
    state: &State,
    node: usize,
    threads: impl Iterator<Item = usize>,
) -> Vec<Blocked> {
    let mut counts: BTreeMap<Wait, u32> = BTreeMap::new();
    for (thread, alike) in kinds(machine, state, threads) {
        for wait in waits(machine, state, thread) {
            let count = counts.entry(wait).or_default();
            *count = (*count).saturating_add(alike);
        }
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
fn helpers<'a>(
    machine: &'a Machine,
    state: &State,
    wait: &'a Wait,
) -> impl Iterator<Item = usize> + 'a {
    let process = machine.process;
    let (main, closers): (&[usize], &[usize]) = match *wait {
        Wait::Send { copy, .. } | Wait::Receive { copy } => (
            awaited(process, wait),
            &machine.closers[process.copies()[copy].queue],
        ),
        Wait::Acquire { permits, .. } => (&process.permits()[permits].givers, &[]),
        Wait::After { .. } | Wait::When { .. } => (awaited(process, wait), &[]),
    };
    // An `end` arm also waits for others to take what is left.
    let sharers = match *wait {
        Wait::Receive { copy } if machine.waiting(state, copy) > 0 => process.readers(copy),
        _ => &[],
    };
    let head = match *wait {
        Wait::Send { copy, .. } => machine.head_of_senders(state, copy),
        _ => None,
    };
    // An arm that leaves the line lets the next in.
    let leavers = match *wait {
        Wait::Acquire { permits, .. } => machine.line_leavers(permits),
        _ => &[],
    };
    let others = main
        .iter()
        .chain(closers)
        .chain(sharers)
        .chain(leavers)
        .copied();
    others.chain(head.map(|thread| machine.node_of(thread)))
}

/// For each node that no run from this state moves again, its waits: only such nodes could end them.
fn stuck_nodes(machine: &Machine, state: &State) -> Vec<Option<Vec<Blocked>>> {
    let nodes = machine.programs.len();
    let mut stuck: Vec<Option<Vec<Blocked>>> = (0..nodes)
        .map(|node| blocked(machine, state, node))
        .collect();
    let (mut waiters, mut releases_needed) = (vec![Vec::new(); nodes], vec![1; nodes]);
    for (node, entries) in stuck.iter().enumerate() {
        let Some(entries) = entries else { continue };
        let may_be_launched = machine.is_spawned(node) || machine.is_dormant(state, node);
        let launchers = machine
            .process
            .wiring(node)
            .launchers
            .iter()
            .copied()
            .filter(|_| may_be_launched);
        let helping = entries
            .iter()
            .flat_map(|entry| helpers(machine, state, &entry.on));
        helping
            .chain(launchers)
            .for_each(|helper| waiters[helper].push(node));
        if let (
            [
                Blocked {
                    on: Wait::After { nodes },
                    ..
                },
            ],
            false,
        ) = (&entries[..], may_be_launched)
        {
            releases_needed[node] = nodes.len();
        }
    }
    let mut free: Vec<usize> = (0..nodes).filter(|&node| stuck[node].is_none()).collect();
    while let Some(node) = free.pop() {
        for &waiter in &waiters[node] {
            releases_needed[waiter] = releases_needed[waiter].saturating_sub(1);
            if releases_needed[waiter] == 0 && stuck[waiter].take().is_some() {
                free.push(waiter);
            }
        }
    }
    stuck
}

/// Whether a run has failed, as far as this state shows without a search.
pub fn has_failed(machine: &Machine, state: &State) -> bool {
    let has_panicked = machine.panic(state).is_some() && !machine.is_done(state);
    has_panicked || !endless_waits(machine, state).is_empty()
}

/// The waits that no run from this state ends and that make it a hang: those of nodes that must
/// finish and of the daemons that they wait for, or else those of daemons that wait only for each other.
pub fn endless_waits(machine: &Machine, state: &State) -> Vec<Blocked> {
    if machine.panic(state).is_some() {
        return Vec::new();
    }
    let mut endless = waits_of_the_unfinished(machine, state);
    if endless.is_empty() {
        let threads = machine.deadlocked(state);
        for alike in threads.chunk_by(|&one, &other| machine.node_of(one) == machine.node_of(other))
        {
            let node = machine.node_of(alike[0]);
            endless.extend(waits_of(machine, state, node, alike.iter().copied()));
        }
    }
    endless
}

fn waits_of_the_unfinished(machine: &Machine, state: &State) -> Vec<Blocked> {
    let mut stuck = stuck_nodes(machine, state);
    let mut open: Vec<usize> = (0..stuck.len())
        .filter(|&node| !machine.is_daemon(node))
        .collect();
    let mut endless = Vec::new();
    while let Some(node) = open.pop() {
        let Some(entries) = stuck[node].take() else {
            continue;
        };
        let mut helping: Vec<usize> = entries
            .iter()
            .flat_map(|entry| awaited(machine.process, &entry.on))
            .copied()
            .collect();
        // One that was never launched leads on to those that would have launched it.
        while let Some(helper) = helping.pop() {
            let is_idle = stuck[helper].as_ref().is_some_and(Vec::is_empty);
            if is_idle && stuck[helper].take().is_some() {
                helping.extend(&machine.process.wiring(helper).launchers);
            }
            open.push(helper);
        }
        endless.extend(entries);
    }
    endless.sort();
    endless
}

/// The daemons that are in a send or an acquire for ever, and wait for nothing else.
pub fn stuck_daemons(machine: &Machine, state: &State) -> Vec<Caution> {
    let state = &machine.before_panic(state);
    let stuck = stuck_nodes(machine, state);
    let daemons = (0..stuck.len()).filter(|&node| machine.is_daemon(node) && stuck[node].is_some());
    let mut found = Vec::new();
    for node in daemons {
        for (thread, _) in kinds(machine, state, machine.threads_of(node)) {
            let waits = waits(machine, state, thread);
            if waits
                .iter()
                .all(|wait| matches!(wait, Wait::Send { .. } | Wait::Acquire { .. }))
            {
                found.extend(waits.into_iter().map(|on| {
                    Caution::StuckDaemon(Blocked {
                        node,
                        on,
                        threads: 1,
                    })
                }));
            }
        }
    }
    found
}

pub fn frame(machine: &Machine, state: &State, sizes: &[Option<u64>]) -> Frame {
    let state = &machine.before_panic(state);
    let activity = |node: usize| match blocked(machine, state, node) {
        _ if machine.has_finished(state, node) => Activity::Finished,
        _ if machine.is_dormant(state, node) => Activity::Unstarted,
        Some(entries) => Activity::Waiting(entries.into_iter().map(|entry| entry.on).collect()),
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
        free: (0..machine.process.permits().len())
            .map(|permits| machine.free_permits(state, permits))
            .collect(),
        values: (0..machine.variables.len())
            .map(|variable| machine.value(state, variable))
            .collect(),
    }
}

/// Describes a state that has hung: by its panic, by these endless waits or, in a livelock, by nodes `circling`.
pub fn hang(
    machine: &Machine,
    state: &State,
    sizes: &[Option<u64>],
    blocked: Vec<Blocked>,
    circling: Vec<usize>,
    witness: Witness,
) -> Hang {
    let panic = machine.panic(state).filter(|_| !machine.is_done(state));
    Hang {
        cause: match () {
            () if panic.is_some() => Cause::Panic,
            () if circling.is_empty() => cause(&blocked),
            () => Cause::Livelock,
        },
        panic,
        cycle: wait_cycle(machine.process, &blocked),
        blocked,
        circling,
        last: frame(machine, state, sizes),
        witness,
    }
}
