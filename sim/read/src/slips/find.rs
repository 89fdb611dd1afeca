//! Looks for each kind of slip, and remarks on the queues that lack a reader or a writer.

use std::collections::HashSet;

use forebay_model::Process;
use forebay_model::process::{Place, Queue};

use super::spelling::Lookalikes;
use super::{channels, idle, lists};
use crate::error::Error;
use crate::form::flow;
use crate::keys::Keys;
use crate::loaded::Origin;
use crate::remark::Remark;
use crate::system::System;
use crate::words::{MOST_COMPARED, nearest, quote};

/// `ports` are the queues whose other end is rightly missing.
pub(crate) fn find(
    process: &Process,
    keys: &Keys,
    system: &System,
    ports: &HashSet<String>,
    remarks: &mut Vec<Remark>,
) -> Vec<Error> {
    let declared: HashSet<&String> = keys.declared_queues().collect();
    let mut slips = lists::find(process, keys, &declared, remarks);
    let has_system = [&system.bufferlen, &system.queuelimit]
        .iter()
        .any(|setting| setting.origin != Origin::Default);
    // Their loose ends are explained, and would only be told again.
    let mut ports = ports.clone();
    for (queue, slip) in channels::find(process, keys, &declared, has_system, remarks) {
        ports.insert(queue.clone());
        slips.push(slip);
    }
    slips.extend(loose_ends(process, keys, &declared, &ports, remarks));
    slips.extend(idle::find(process, remarks));
    slips
}

fn loose_ends(
    process: &Process,
    keys: &Keys,
    declared: &HashSet<&String>,
    ports: &HashSet<String>,
    remarks: &mut Vec<Remark>,
) -> Vec<Error> {
    let mut slips = Vec::new();
    let is_unread = |queue: &&Queue| queue.copies.is_empty() && !ports.contains(&queue.name);
    let unread: Vec<&Queue> = process.queues().iter().filter(is_unread).collect();
    let written_at = |queue: &Queue| process.nodes()[queue.writers[0]].place.as_ref();
    for queue in &unread {
        let message = format!(
            "nobody reads {}, so its rows are discarded",
            quote(&queue.name)
        );
        remarks.push(Remark::warning("unread-queue", written_at(queue), message));
    }
    let mut unwritten = Vec::from_iter(process.added_sources());
    unwritten.retain(|source| !ports.contains(&source.outputs[0]));
    if unwritten.is_empty() {
        return slips;
    }
    let names: Vec<&str> = unread.iter().map(|queue| queue.name.as_str()).collect();
    let (lookalikes, few) = (
        Lookalikes::new(&names),
        names.len().saturating_mul(unwritten.len()) <= MOST_COMPARED,
    );
    for source in unwritten {
        let (queue, place) = (&source.outputs[0], source.place.as_ref());
        let is_meant =
            |other: &str| declared.contains(queue) && declared.contains(&other.to_owned());
        let twin = lookalikes.of(queue).find(|&other| !is_meant(names[other]));
        slips.extend(
            twin.map(|twin| misspelt(queue, place, names[twin], written_at(unread[twin]), keys)),
        );
        let near = twin.map(|twin| names[twin]).or_else(|| {
            let others = names.iter().copied().filter(|other| !is_meant(other));
            few.then(|| nearest(queue, others)).flatten()
        });
        let message = format!(
            "nobody writes {}, so it is taken for a source",
            quote(queue)
        );
        remarks.push(match near {
            Some(near) => Remark::warning(
                "unwritten-queue",
                place,
                format!("{message}; did you mean `{near}`?"),
            ),
            None if process.draft().like.is_some() && !declared.contains(queue) => Remark::warning(
                "unwritten-queue",
                place,
                format!("{message}; if it is a channel, add it under `channels`, and else under `queues`"),
            ),
            None => Remark::note("unwritten-queue", place, message),
        });
    }
    slips
}

fn misspelt(
    read: &str,
    read_at: Option<&Place>,
    written: &str,
    written_at: Option<&Place>,
    keys: &Keys,
) -> Error {
    let there = written_at.map_or_else(String::new, |place| {
        format!(" ({}:{})", place.file.display(), place.line)
    });
    let message = format!(
        "nobody writes {}, and nobody reads {}{there}",
        quote(read),
        quote(written)
    );
    let help = format!(
        "change {} to {}; if both names are meant, put `queues: {{{}: {{}}, {}: {{}}}}` in {}",
        quote(read),
        quote(written),
        flow::scalar(read),
        flow::scalar(written),
        keys.file.display()
    );
    Error {
        place: read_at.cloned(),
        ..Error::new(message).help(help)
    }
}
