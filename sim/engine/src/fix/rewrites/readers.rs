//! Edits for a queue or a channel that is full: who reads it and when, and its room.

use std::collections::BTreeSet;
use std::ops::Range;

use forebay_model::process::script::{Mention, mentions};
use forebay_model::process::{Capacity, Launch, Queue, Step};
use forebay_model::{Activity, Draft, Hang, Node, Process, Wait};

use super::suspect::{Edited, Suspect, has_step, most_suggested, on_exit};
use crate::fix::answer::RewriteKind as Kind;
use crate::fix::locking::{Locks, Op};
use crate::fix::proposal::{Names, blamed};

/// The copies that a thread waits to send to. A lock is left out: drained or raised, it would exclude nobody.
fn full(process: &Process, hang: &Hang, locks: &Locks<'_>) -> BTreeSet<usize> {
    let is_lock = |copy: usize| locks.made_of(&process.queue_of(copy).name).is_some();
    let copies = blamed(hang, |blocked| match blocked.on {
        Wait::Send { copy, .. } if !is_lock(copy) => Some(copy),
        _ => None,
    });
    copies.into_iter().collect()
}

/// Those that change no script: room for a full channel, and a reader for one that has none.
pub(super) fn of_the_process(process: &Process, hang: &Hang, locks: &Locks<'_>) -> Vec<Edited> {
    let mut edits = Vec::new();
    // Half of all are left for the edits of scripts, and each channel gets two of these.
    let most = most_suggested(process) / 4;
    for copy in full(process, hang, locks).into_iter().take(most) {
        let Queue {
            name,
            capacity: Some(capacity),
            writers,
            ..
        } = process.queue_of(copy)
        else {
            continue;
        };
        if process.readers(copy).is_empty() {
            let reader = reader_of(process.draft(), name, vec![Step::Drain(name.clone())]);
            let draft = process.to_draft().node(reader.clone());
            edits.push(Edited::new(Kind::DrainApart, &reader.name, name, draft));
        }
        let one =
            (*capacity == Capacity::Items(0)).then_some((Kind::RoomForOne, Capacity::Items(1)));
        for (kind, capacity) in one
            .into_iter()
            .chain([(Kind::Unbounded, Capacity::Unbounded)])
        {
            let mut draft = process.to_draft();
            (draft.channels.entry(name.clone())).and_modify(|channel| channel.capacity = capacity);
            let writer = &process.nodes()[writers[0]].name;
            edits.push(Edited::new(kind, writer, name, draft));
        }
    }
    edits
}

fn reader_of(draft: &Draft, queue: &str, steps: Vec<Step>) -> Node {
    let mut names = Names::of(draft.nodes.iter().map(|node| &node.name));
    Node::new(names.fresh(&format!("read_{queue}"))).script(steps)
}

pub(super) fn suggest(suspect: &Suspect<'_>, edits: &mut Vec<Edited>) {
    let (process, wiring) = (suspect.process, suspect.process.wiring(suspect.index));
    let full = full(process, suspect.hang, suspect.locks).into_iter();
    let refused = full.filter(|copy| wiring.inputs.contains(copy));
    for name in refused.map(|copy| &process.queue_of(copy).name) {
        if suspect.hang.last.nodes[suspect.index] == Activity::Finished {
            let drain = Step::Drain(name.clone());
            on_exit(suspect, (Kind::DrainOnExit, name), &drain, edits);
        } else if suspect.node.threads == 1 && wiring.launch != Launch::Spawned {
            drain_apart(suspect, name, edits);
        }
    }
}

/// How a reading that stands under a lock keeps it on another thread.
#[derive(Clone, Copy)]
enum Locking {
    /// The whole hold moves with it.
    Throughout,
    /// It takes the lock for each row, which serves where the senders need that lock too.
    ForEachRow,
    /// The lock stays behind.
    Not,
}

/// Gives the reading of a queue a thread of its own. A parent that reads its child's pipes in turn
/// needs one for each, so the second edit moves all such readings.
fn drain_apart(suspect: &Suspect<'_>, queue: &String, edits: &mut Vec<Edited>) {
    let is_read_whole = |input: &&String| {
        let reads = |step: &Step| matches!(step, Step::Drain(own) | Step::Each { queue: own, .. } if own == *input);
        let queue = &suspect.process.queues()[suspect.process.queue_named(input)];
        queue.can_block() && suspect.script.iter().skip(1).any(reads)
    };
    let inputs = suspect.node.inputs.iter();
    let all = Vec::from_iter(inputs.filter(|input| *input == queue || is_read_whole(input)));
    let mut tried: Vec<Draft> = Vec::new();
    for queues in [&[queue][..], &all[..]] {
        for locking in [Locking::Throughout, Locking::ForEachRow, Locking::Not] {
            let (mut draft, mut rewrites) = (suspect.process.to_draft(), Vec::new());
            for &queue in queues {
                let moved = move_reading(suspect, &mut draft, queue, locking);
                rewrites.extend(moved.map(|()| suspect.rewrite(Kind::DrainApart, queue)));
            }
            if !rewrites.is_empty() && !tried.contains(&draft) && edits.len() < suspect.most_edits {
                tried.push(draft.clone());
                edits.push(Edited { rewrites, draft });
            }
        }
    }
}

/// Moves the one step that reads the queue to a new node, and waits for that in its place.
fn move_reading(
    suspect: &Suspect<'_>,
    draft: &mut Draft,
    queue: &String,
    locking: Locking,
) -> Option<()> {
    let mut script = draft.nodes[suspect.index].script.clone()?;
    let reads = |&at: &usize| mentions(&script[at..=at]).contains(&Mention::Reads(queue));
    let [at] = Vec::from_iter((0..script.len()).filter(reads))[..] else {
        return None;
    };
    let span = match locking {
        Locking::Not => at..at + 1,
        _ => with_its_locks(suspect, &script, at),
    };
    let mut moved = script[span.clone()].to_vec();
    if let Locking::ForEachRow = locking {
        moved = lock_each_row(suspect, moved, at - span.start)?;
    }
    if span.start == 0 || has_step(&moved, |step| *step == Step::Stop) {
        return None;
    }
    // The reader must not overtake an earlier step that uses the same variable or output.
    let used = Vec::from_iter(mentions(&moved).into_iter().filter_map(ordered));
    let conflicts = |&at: &usize| {
        let mut taken = mentions(&script[at..=at]).into_iter().filter_map(ordered);
        taken.any(|name| used.contains(&name))
    };
    let is_started = suspect.process.wiring(suspect.index).launch == Launch::Started;
    let start = ((0..span.start).rfind(conflicts).map(|at| at + 1)).or(is_started.then_some(0));
    let mut reader = reader_of(draft, queue, moved.clone());
    (reader.after, reader.daemon) = (suspect.node.after.clone(), suspect.node.daemon);
    script.splice(span, [Step::Wait(vec![reader.name.clone()])]);
    if let Some(at) = start {
        script.insert(at, Step::Start(reader.name.clone()));
    }
    draft.nodes[suspect.index].script = Some(script);
    draft.nodes.push(reader);
    Some(())
}

/// What a step uses, if it matters which of two uses comes first.
fn ordered(mention: Mention<'_>) -> Option<&String> {
    match mention {
        Mention::Changes(name) | Mention::Tests(name) | Mention::Writes(name) => Some(name),
        _ => None,
    }
}

/// The step at `at` with the holds around it, as long as they guard nothing else but variables.
fn with_its_locks(suspect: &Suspect<'_>, script: &[Step], at: usize) -> Range<usize> {
    let is_change = |step: &Step| matches!(step, Step::Set { .. } | Step::Add { .. });
    let mut span = at..at + 1;
    while let Some(from) = script[..span.start]
        .iter()
        .rposition(|step| !is_change(step))
        && let Some(until) = (span.end..script.len()).find(|&at| !is_change(&script[at]))
        && suspect.locks.all.iter().any(|lock| {
            let ops = (lock.op(&script[from]), lock.op(&script[until]));
            matches!(ops, (Some(Op::Take(taken)), Some(Op::Give(given))) if taken == given)
        })
    {
        span = from..until + 1;
    }
    span
}

/// Turns a loop under some locks into one whose rounds each take them.
fn lock_each_row(suspect: &Suspect<'_>, mut steps: Vec<Step>, at: usize) -> Option<Vec<Step>> {
    let mut each = steps.remove(at);
    let Step::Each { body, .. } = &mut each else {
        return None;
    };
    let is_locking = |step: &Step| suspect.locks.all.iter().any(|lock| lock.op(step).is_some());
    if !steps.iter().all(is_locking) || has_step(body, |step| *step == Step::Break) {
        return None;
    }
    steps.splice(at..at, std::mem::take(body));
    *body = steps;
    Some(vec![each])
}
