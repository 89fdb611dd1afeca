//! Queues and channels that lack a reader, a writer or a declaration.

use std::collections::{HashMap, HashSet};

use forebay_model::Process;
use forebay_model::process::script::Mention;
use forebay_model::process::{Like, Queue};

use crate::remark::Remark;
use crate::words::{MOST_COMPARED, is_alike, quote};

/// `ports` are the queues whose other end is rightly missing.
pub(super) fn about(process: &Process, ports: &HashSet<String>) -> Vec<Remark> {
    let mut remarks = of_channels(process);
    let queues = process.queues().iter();
    let queues = queues.filter(|queue| queue.capacity.is_none() && !ports.contains(&queue.name));
    let declared = process.nodes().len() - process.added_sources().len();
    let place_of = |queue: &Queue| process.nodes()[queue.writers[0]].place.as_ref();
    for queue in queues.clone().filter(|queue| queue.copies.is_empty()) {
        let (code, message) = unread(queue);
        remarks.push(Remark::warning(code, place_of(queue), message));
    }
    let has_source = |queue: &&Queue| queue.writers.first().is_some_and(|&node| node >= declared);
    let (unwritten, written): (Vec<&Queue>, Vec<&Queue>) = queues.partition(has_source);
    let are_few = unwritten.len().saturating_mul(written.len()) <= MOST_COMPARED;
    for queue in unwritten {
        let (code, message) = self::unwritten(process, queue);
        let others = written.iter().map(|queue| queue.name.as_str());
        let is_listed = process.draft().queues.contains_key(&queue.name);
        remarks.push(
            match others
                .take_while(|_| are_few && !is_listed)
                .find(|other| is_alike(&queue.name, other))
            {
                Some(near) => Remark::warning(
                    code,
                    place_of(queue),
                    format!("{message}; did you mean `{near}`?"),
                ),
                None => Remark::note(code, place_of(queue), message),
            },
        );
    }
    remarks
}

/// The code and the message for a queue or channel that nobody reads.
pub(crate) fn unread(queue: &Queue) -> (&'static str, String) {
    let name = quote(&queue.name);
    match queue.capacity {
        Some(_) => (
            "unread-channel",
            format!("nobody reads {name}, so what is sent to it stays there"),
        ),
        None => (
            "unread-queue",
            format!("nobody reads {name}, so its rows are discarded"),
        ),
    }
}

/// The same for one that nobody writes.
pub(crate) fn unwritten(process: &Process, queue: &Queue) -> (&'static str, String) {
    let name = quote(&queue.name);
    match (queue.capacity, process.draft().like, queue.initial) {
        (Some(_), Some(Like::Go), _) => (
            "unwritten-channel",
            format!("nobody writes or closes {name}, so it never ends"),
        ),
        (Some(_), ..) => (
            "unwritten-channel",
            format!("nobody writes {name}, so it has ended as soon as it is empty"),
        ),
        (None, _, 0) => (
            "unwritten-queue",
            format!("nobody writes {name}, so it is taken for a source"),
        ),
        (None, ..) => (
            "unwritten-queue",
            format!("nobody writes {name}, so it has only its initial rows"),
        ),
    }
}

/// The message for a queue of a service that is under neither `queues` nor `channels`.
pub(crate) fn undeclared(queue: &Queue) -> String {
    let limit = if queue.limit == 0 {
        ", and has no limit"
    } else {
        ""
    };
    format!(
        "{} is not under `channels`, so it is a queue{limit}",
        quote(&queue.name)
    )
}

fn of_channels(process: &Process) -> Vec<Remark> {
    let draft = process.draft();
    let mentions = process.nodes().iter().flat_map(|node| node.mentions());
    let closed = mentions.filter_map(|mention| match mention {
        Mention::Closes(name, _) if draft.like == Some(Like::Go) => Some(name),
        _ => None,
    });
    let closed: HashSet<&String> = closed.collect();
    let used = process.queues().iter().map(|queue| (&queue.name, queue));
    let used: HashMap<&String, &Queue> = used.collect();
    let remark = |name: &String| match used.get(name) {
        None => Some((
            "unused-channel",
            format!("no node uses the channel {}", quote(name)),
        )),
        Some(queue) if process.readers(queue.copies[0]).is_empty() => Some(unread(queue)),
        Some(queue) => {
            (queue.writers.is_empty() && !closed.contains(name)).then(|| unwritten(process, queue))
        }
    };
    let remarks = draft.channels.iter().filter_map(|(name, channel)| {
        remark(name).map(|(code, message)| Remark::warning(code, channel.place.as_ref(), message))
    });
    remarks.collect()
}
