//! Edits of who reads and who closes the queues and channels that somebody waits on.

use std::collections::BTreeSet;

use forebay_model::process::script::{Mention, mentions, walk};
use forebay_model::process::{Capacity, Launch, Like, Queue, Step};
use forebay_model::{Activity, Hang, Node, Process, Wait};

use super::suspect::{Edited, Suspect, first_jump, shift};
use crate::fix::answer::{Rewrite, RewriteKind as Kind};
use crate::fix::proposal::{Names, blamed};

/// The copies that a thread waits to send to.
fn full(hang: &Hang) -> BTreeSet<usize> {
    let copies = blamed(hang, |blocked| match blocked.on {
        Wait::Send { copy, .. } => Some(copy),
        _ => None,
    });
    copies.into_iter().collect()
}

/// The copies whose end might let a thread go on, each with that thread's node.
fn unended(process: &Process, hang: &Hang) -> BTreeSet<(usize, usize)> {
    let receives = hang.blocked.iter().filter_map(|blocked| match blocked.on {
        Wait::Receive { copy } => Some((copy, blocked.node)),
        _ => None,
    });
    let polls = hang.circling.iter().flat_map(|&node| {
        process
            .wiring(node)
            .inputs
            .iter()
            .map(move |&copy| (copy, node))
    });
    receives.chain(polls).collect()
}

/// Those that change no script: room for a full channel, and a reader for one that has none.
pub(super) fn of_the_process(process: &Process, hang: &Hang) -> Vec<Edited> {
    let mut edits = Vec::new();
    for copy in full(hang) {
        let Queue {
            name,
            capacity: Some(capacity),
            writers,
            ..
        } = process.queue_of(copy)
        else {
            continue;
        };
        let rewrite = |kind: Kind, node: &String| Rewrite {
            kind,
            node: node.clone(),
            subject: name.clone(),
        };
        if process.readers(copy).is_empty() {
            let reader = drainer(process, name, Step::Drain(name.clone()));
            edits.push(Edited {
                rewrite: rewrite(Kind::DrainApart, &reader.name),
                draft: process.to_draft().node(reader),
            });
        }
        let one =
            (*capacity == Capacity::Items(0)).then_some((Kind::RoomForOne, Capacity::Items(1)));
        for (kind, capacity) in one
            .into_iter()
            .chain([(Kind::Unbounded, Capacity::Unbounded)])
        {
            let mut draft = process.to_draft();
            draft
                .channels
                .entry(name.clone())
                .and_modify(|own| own.capacity = capacity);
            edits.push(Edited {
                rewrite: rewrite(kind, &process.nodes()[writers[0]].name),
                draft,
            });
        }
    }
    edits
}

fn drainer(process: &Process, queue: &str, step: Step) -> Node {
    Node::new(Names::of_nodes(process).fresh(&format!("read_{queue}"))).script([step])
}

pub(super) fn suggest(suspect: &Suspect<'_>, edits: &mut Vec<Edited>) {
    let (process, wiring) = (suspect.process, suspect.process.wiring(suspect.index));
    let has_finished = suspect.hang.last.nodes[suspect.index] == Activity::Finished;
    for copy in full(suspect.hang)
        .into_iter()
        .filter(|copy| wiring.inputs.contains(copy))
    {
        let name = &process.queue_of(copy).name;
        match has_finished {
            true => on_exit(
                suspect,
                (Kind::DrainOnExit, name),
                &Step::Drain(name.clone()),
                edits,
            ),
            false => drain_apart(suspect, name, edits),
        }
    }
    let mut tried = BTreeSet::new();
    for (copy, waiter) in unended(process, suspect.hang) {
        let queue = process.queue_of(copy);
        // In Go anybody may close a channel, and it is usual for whoever started its reader.
        let is_go = queue.capacity.is_some() && process.draft().like == Some(Like::Go);
        let has_started_it = is_go && process.wiring(waiter).launchers.contains(&suspect.index);
        if !(queue.writers.contains(&suspect.index) || has_started_it) || !tried.insert(&queue.name)
        {
            continue;
        }
        let (first, close) = (edits.len(), Step::CloseOutput(queue.name.clone()));
        match has_finished {
            true if is_go => on_exit(suspect, (Kind::CloseOnExit, &queue.name), &close, edits),
            true => {}
            false => close_earlier(suspect, &queue.name, close, edits),
        }
        for edited in edits[first..]
            .iter_mut()
            .filter(|_| !suspect.node.outputs.contains(&queue.name))
        {
            edited.draft.nodes[suspect.index]
                .outputs
                .push(queue.name.clone());
        }
    }
}

/// Moves the one step that reads the queue to a new node, and waits for that in its place.
fn drain_apart(suspect: &Suspect<'_>, queue: &String, edits: &mut Vec<Edited>) {
    let (process, launch) = (
        suspect.process,
        suspect.process.wiring(suspect.index).launch,
    );
    let reads = |step: &Step| mentions(std::slice::from_ref(step)).contains(&Mention::Reads(queue));
    let readings =
        Vec::from_iter((0..suspect.script.len()).filter(|&at| reads(&suspect.script[at])));
    let [at] = readings[..] else { return };
    let mut stops = false;
    walk(&suspect.script[at..=at], 0, &mut |step, _| {
        stops |= *step == Step::Stop
    });
    if at == 0 || stops || suspect.node.threads > 1 || launch == Launch::Spawned {
        return;
    }
    let mut reader = drainer(process, queue, suspect.script[at].clone());
    (reader.after, reader.daemon) = (suspect.node.after.clone(), suspect.node.daemon);
    let edited = suspect.edit(edits, (Kind::DrainApart, queue), &[], |steps| {
        steps[at] = Step::Wait(vec![reader.name.clone()]);
        steps.splice(
            ..0,
            (launch == Launch::Started).then(|| Step::Start(reader.name.clone())),
        );
    });
    let Some(draft) = edited else { return };
    let node = &mut draft.nodes[suspect.index];
    let (gone, left) = (ports_in(&reader), ports_in(node));
    for ports in [&mut node.inputs, &mut node.outputs] {
        ports.retain(|port| left.contains(port) || !gone.contains(port));
    }
    draft.nodes.push(reader);
}

fn ports_in(node: &Node) -> BTreeSet<String> {
    let port = |mention: Mention| match mention {
        Mention::Reads(name) | Mention::Writes(name) | Mention::Closes(name, _) => {
            Some(name.clone())
        }
        _ => None,
    };
    node.mentions().into_iter().filter_map(port).collect()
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

/// Adds a step where a list ends or stops: the whole script first, and then each branch.
fn on_exit(suspect: &Suspect<'_>, what: (Kind, &String), step: &Step, edits: &mut Vec<Edited>) {
    for (path, steps) in suspect.lists() {
        let exit = first_jump(steps);
        // A drain in the middle of a loop would throw away what later rounds are there to handle.
        if what.0 != Kind::DrainOnExit || exit.is_some() || path.is_empty() {
            suspect.edit(edits, what, &path, |steps| {
                steps.insert(exit.unwrap_or(steps.len()), step.clone())
            });
        }
    }
}
