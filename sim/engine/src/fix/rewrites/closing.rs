//! Edits of who closes a queue or a channel, and when.

use std::collections::BTreeSet;

use forebay_model::process::script::{Mention, mentions};
use forebay_model::process::{Launch, Like, Queue, Step};
use forebay_model::{Activity, Hang, Node, Process, Wait};

use super::suspect::{Edited, Suspect, most_suggested, on_exit, remove_all, shift};
use crate::fix::answer::RewriteKind as Kind;
use crate::fix::locking::Locks;
use crate::fix::proposal::Names;

/// The copies whose end might let a thread go on, each with that thread's node. A lock is left out:
/// once closed, it would let everybody in.
fn unended(process: &Process, hang: &Hang, locks: &Locks<'_>) -> BTreeSet<(usize, usize)> {
    let receives = hang.blocked.iter().filter_map(|blocked| match blocked.on {
        Wait::Receive { copy } => Some((copy, blocked.node)),
        _ => None,
    });
    let polls = hang.circling.iter().flat_map(|&node| {
        let inputs = process.wiring(node).inputs.iter();
        inputs.map(move |&copy| (copy, node))
    });
    let is_lock = |copy: usize| locks.made_of(&process.queue_of(copy).name).is_some();
    (receives.chain(polls).filter(|&(copy, _)| !is_lock(copy))).collect()
}

fn is_go_channel(process: &Process, queue: &Queue) -> bool {
    queue.capacity.is_some() && process.draft().like == Some(Like::Go)
}

pub(super) fn suggest(suspect: &Suspect<'_>, edits: &mut Vec<Edited>) {
    let process = suspect.process;
    let has_finished = suspect.hang.last.nodes[suspect.index] == Activity::Finished;
    let mut tried = BTreeSet::new();
    for (copy, waiter) in unended(process, suspect.hang, suspect.locks) {
        let queue = process.queue_of(copy);
        // In Go anybody may close a channel, and it is usual for whoever started its reader.
        let is_go = is_go_channel(process, queue);
        let has_started_it = is_go && process.wiring(waiter).launchers.contains(&suspect.index);
        if !(queue.writers.contains(&suspect.index) || has_started_it) || !tried.insert(&queue.name)
        {
            continue;
        }
        let close = Step::CloseOutput(queue.name.clone());
        match has_finished {
            true if is_go => on_exit(suspect, (Kind::CloseOnExit, &queue.name), &close, edits),
            true => {}
            false => close_earlier(suspect, &queue.name, close, edits),
        }
    }
}

/// Before the first step that waits after the last send. A later `close` moves there.
fn close_earlier(suspect: &Suspect<'_>, queue: &String, close: Step, edits: &mut Vec<Edited>) {
    let script = suspect.script;
    let is_done = |at: usize| !mentions(&script[at..]).contains(&Mention::Writes(queue));
    let waits = (0..script.len()).filter(|&at| is_done(at) && suspect.may_wait_at(&script[at]));
    for at in waits {
        suspect.edit(edits, (Kind::CloseEarlier, queue), &[], |steps| match steps
            .iter()
            .rposition(|step| *step == close)
        {
            Some(later) if later > at => shift(steps, later, at),
            _ => steps.insert(at, close.clone()),
        });
    }
}

/// For each Go channel that has not ended, or was closed too soon, a thread that closes it behind all its senders.
pub(super) fn of_the_process(
    process: &Process,
    hang: &Hang,
    locks: &Locks<'_>,
    edits: &mut Vec<Edited>,
) {
    let copies = unended(process, hang, locks).into_iter();
    let queues = copies.map(|(copy, _)| process.copies()[copy].queue);
    let queues = BTreeSet::from_iter(queues.chain(hang.panic.map(|panic| panic.queue)));
    let channels = (queues.into_iter().map(|queue| &process.queues()[queue]))
        .filter(|queue| is_go_channel(process, queue));
    let room = most_suggested(process).saturating_sub(edits.len());
    edits.extend((channels.filter_map(|channel| close_behind(process, channel))).take(room));
}

/// Go's `go func() { wg.Wait(); close(c) }()`. It takes the place of any other `close` of the channel.
fn close_behind(process: &Process, channel: &Queue) -> Option<Edited> {
    let nodes = process.nodes();
    let sends = |&node: &usize| {
        nodes[node].script.is_none()
            || (nodes[node].mentions()).contains(&Mention::Writes(&channel.name))
    };
    let senders = Vec::from_iter(channel.writers.iter().copied().filter(sends));
    senders.first()?;
    let mut awaited = Vec::new();
    let mut seen = BTreeSet::new();
    (senders.iter()).for_each(|&node| with_spawners(process, node, &mut seen, &mut awaited));
    let mut closer =
        Node::new(Names::of_nodes(process).fresh(&format!("close_{}", channel.name))).script([]);
    let mut draft = process.to_draft();
    let is_close = |step: &Step| matches!(step, Step::CloseInput(own) | Step::CloseOutput(own) if *own == channel.name);
    for script in draft.nodes.iter_mut().flat_map(|node| &mut node.script) {
        remove_all(script, &is_close);
    }
    // One that goes on to wait for the readers cannot be waited for, so it starts the closer when it has done its part.
    let has_a_part = |mention: &Mention| match *mention {
        Mention::Writes(queue) => *queue == channel.name,
        Mention::Spawns(task) => seen.iter().any(|&node| nodes[node].name == *task),
        _ => false,
    };
    let starter = awaited.iter().enumerate().find_map(|(position, &node)| {
        let is_single = nodes[node].threads == 1 && process.wiring(node).launch != Launch::Spawned;
        let script = draft.nodes[node].script.as_ref().filter(|_| is_single)?;
        let last =
            (0..script.len()).rfind(|&at| mentions(&script[at..=at]).iter().any(has_a_part))?;
        let waits = |mention: &Mention| matches!(mention, Mention::Reads(_) | Mention::Awaits(_));
        (mentions(&script[last + 1..]).iter().any(waits)).then_some((position, last + 1))
    });
    if let Some((position, at)) = starter {
        let script = draft.nodes[awaited.remove(position)].script.as_mut()?;
        script.insert(at, Step::Start(closer.name.clone()));
    }
    // A spawned node has finished whenever no task is alive, so each is awaited after those that spawn it.
    let (tasks, others): (Vec<usize>, _) =
        (awaited.into_iter()).partition(|&node| process.wiring(node).launch == Launch::Spawned);
    let waits = [others]
        .into_iter()
        .chain(tasks.into_iter().map(|task| vec![task]));
    let waits = waits.filter(|group| !group.is_empty()).map(|group| {
        Step::Wait(Vec::from_iter(
            group.iter().map(|&node| nodes[node].name.clone()),
        ))
    });
    closer = closer.script(waits.chain([Step::CloseOutput(channel.name.clone())]));
    let name = closer.name.clone();
    let draft = draft.node(closer);
    Some(Edited::new(Kind::CloseBehind, &name, &channel.name, draft))
}

/// Lists a node after all that spawn it.
fn with_spawners(
    process: &Process,
    node: usize,
    seen: &mut BTreeSet<usize>,
    list: &mut Vec<usize>,
) {
    let mut pending = vec![(node, false)];
    while let Some((node, has_spawners_listed)) = pending.pop() {
        let wiring = process.wiring(node);
        if has_spawners_listed {
            list.push(node);
        } else if seen.insert(node) {
            pending.push((node, true));
            let spawners = (wiring.launchers.iter()).filter(|_| wiring.launch == Launch::Spawned);
            pending.extend(spawners.map(|&spawner| (spawner, false)));
        }
    }
}
