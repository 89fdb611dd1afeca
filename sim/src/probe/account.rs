//! Puts the waits that the system shows together with those that a recording does.

use std::collections::{BTreeMap, BTreeSet};

use forebay::record::format::MOST_ORDINAL;
use forebay::record::{Act, Outcome, Sort};
use forebay_model::words::name;
use forebay_read::recording::{Actor, Event, Made, Recording, Site};

use super::blocked::{Blocked, WaitKind};
use super::system::{Scene, Thread};

/// A task has no thread of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Who {
    Thread(u32),
    Actor(usize),
}

struct Entry {
    who: Who,
    blocked: Blocked,
    awaited: BTreeSet<Who>,
}

/// One entry for each kind of waiting thread.
pub(super) fn account(scene: &Scene, recording: &Recording) -> Vec<Blocked> {
    let mut names = BTreeMap::from_iter(
        scene
            .threads
            .iter()
            .map(|(&id, thread)| (Who::Thread(id), thread.name.clone())),
    );
    let actors = || {
        recording
            .actors
            .iter()
            .enumerate()
            .filter(|(_, actor)| !actor.has_ended)
    };
    names.extend(actors().map(|(index, actor)| (who(index, actor), title(recording, actor))));
    let mut entries = Vec::from_iter(actors().filter_map(|(index, actor)| {
        Some(recorded(
            recording,
            who(index, actor),
            actor,
            &recording.events[actor.waiting?],
        ))
    }));
    let recorded = BTreeSet::from_iter(entries.iter().map(|entry| entry.who));
    for (&id, thread) in scene
        .threads
        .iter()
        .filter(|entry| !recorded.contains(&Who::Thread(*entry.0)))
    {
        entries.extend(shown(scene, id, thread));
    }
    let (mut all, mut places) = (
        Vec::<Blocked>::new(),
        BTreeMap::<Who, BTreeSet<usize>>::new(),
    );
    let mut awaited: Vec<BTreeSet<Who>> = Vec::new();
    entries.sort_by_key(|entry| entry.blocked.on);
    for Entry {
        who,
        mut blocked,
        awaited: own,
    } in entries
    {
        blocked.node.clone_from(&names[&who]);
        // Pipes, children and locks on files belong to whole processes.
        let is_of_processes =
            blocked.place.is_none() && (blocked.on == WaitKind::Child || blocked.object.is_some());
        let name_of = |who: &Who| match who {
            Who::Thread(id) if is_of_processes => Some(scene.threads.get(id)?.command.clone()),
            _ => names.get(who).cloned(),
        };
        blocked.nodes = Vec::from_iter(BTreeSet::from_iter(own.iter().filter_map(name_of)));
        let is_alike = |other: &Blocked| {
            (&other.node, other.on, &other.object, &other.place)
                == (&blocked.node, blocked.on, &blocked.object, &blocked.place)
                && other.nodes == blocked.nodes
        };
        let place = all.iter().position(is_alike).unwrap_or(all.len());
        if let Some(other) = all.get_mut(place) {
            other.threads += blocked.threads;
            other.processes.extend(blocked.processes);
            other.processes.dedup();
            awaited[place].extend(own);
        } else {
            all.push(blocked);
            awaited.push(own);
        }
        places.entry(who).or_default().insert(place);
    }
    for (blocked, awaited) in all.iter_mut().zip(awaited) {
        blocked.awaits = Vec::from_iter(BTreeSet::from_iter(
            awaited
                .iter()
                .filter_map(|who| places.get(who))
                .flatten()
                .copied(),
        ));
    }
    all
}

fn bare(on: WaitKind, object: Option<String>, level: Option<(u64, u64)>) -> Blocked {
    Blocked {
        node: String::new(),
        on,
        object,
        level,
        nodes: Vec::new(),
        threads: 1,
        processes: Vec::new(),
        place: None,
        awaits: Vec::new(),
    }
}

/// The waits of a thread, as the system shows them.
fn shown<'a>(scene: &'a Scene, id: u32, thread: &'a Thread) -> impl Iterator<Item = Entry> + 'a {
    let telling = thread
        .waits
        .iter()
        .filter(|wait| wait.kind != WaitKind::Thread || thread.waits.len() == 1);
    telling.map(move |wait| {
        let is_any_thread = |id: &u32| {
            scene
                .threads
                .get(id)
                .is_some_and(|seen| seen.process == thread.process)
        };
        let is_known = match wait.kind {
            WaitKind::Thread | WaitKind::OpenToRead | WaitKind::OpenToWrite => false,
            WaitKind::Lock => {
                wait.object.is_some()
                    || wait.wakers.len() == 1
                    || !wait.wakers.iter().all(is_any_thread)
            }
            _ => true,
        };
        let blocked = Blocked {
            processes: vec![thread.process],
            ..bare(wait.kind, wait.object.clone(), wait.level)
        };
        let awaited = wait
            .wakers
            .iter()
            .filter(|_| is_known)
            .copied()
            .map(Who::Thread)
            .collect();
        Entry {
            who: Who::Thread(id),
            blocked,
            awaited,
        }
    })
}

fn who(index: usize, actor: &Actor) -> Who {
    match u32::try_from(actor.thread) {
        Ok(id @ 1..) => Who::Thread(id),
        _ => Who::Actor(index),
    }
}

fn title(recording: &Recording, actor: &Actor) -> String {
    let waiting = actor.waiting.map(|event| &recording.events[event]);
    actor.title(
        recording
            .history(actor)
            .chain(waiting)
            .filter_map(|call| call.site.as_ref())
            .min(),
    )
}

pub(super) fn channel_name(made: &Made) -> String {
    match made.name.trim() {
        "" if (1..MOST_ORDINAL).contains(&made.ordinal) => {
            format!("{}#{}", made.site.short(), made.ordinal + 1)
        }
        "" => made.site.short(),
        given => given.to_owned(),
    }
}

/// The wait of an actor in a recorded call.
fn recorded(recording: &Recording, waiter: Who, actor: &Actor, call: &Event) -> Entry {
    let made = &recording.channels[call.channel];
    let on = match made.sort {
        Sort::Lock => WaitKind::Lock,
        Sort::Semaphore => WaitKind::Permits,
        _ if call.act.is_sending() => WaitKind::Send,
        _ => WaitKind::Receive,
    };
    // Its last call there shows whether another has the far end, or has the lock.
    let could_end_it = |other: &Actor| {
        let mut calls = recording
            .history(other)
            .rev()
            .filter(|event| event.channel == call.channel);
        match made.sort.carries_rows() {
            true => calls
                .find(|event| event.act.is_sending() != call.act.is_sending())
                .is_some_and(|event| !event.act.is_drop()),
            false => calls
                .find(|event| event.outcome == Outcome::Done)
                .is_some_and(|event| event.act == Act::Send),
        }
    };
    let others = recording
        .actors
        .iter()
        .enumerate()
        .filter(|(_, actor)| !actor.has_ended && could_end_it(actor));
    let held = made.totals.sent.saturating_sub(made.totals.received);
    let level = made.capacity.map(|limit| (held.min(limit), limit));
    let blocked = Blocked {
        threads: actor.copies,
        place: call.site.as_ref().map(Site::place),
        ..bare(on, Some(name(&channel_name(made))), level)
    };
    Entry {
        who: waiter,
        blocked,
        awaited: others.map(|(index, actor)| who(index, actor)).collect(),
    }
}
