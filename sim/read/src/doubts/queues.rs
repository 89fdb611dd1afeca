//! Queues that may stand for something else: a stock of tokens, or a pipe.

use std::collections::HashSet;

use forebay_model::process::{Capacity, Doubt, Hold, Queue, Reading, Write};
use forebay_model::{Draft, Node};

use super::amend;
use super::written::Written;
use crate::lints;
use crate::words::{list, quote};

pub(super) fn doubts(written: &Written<'_>) -> Vec<Doubt> {
    let stated = written
        .keys
        .nodes()
        .filter(|(_, keys)| keys.split.is_some());
    let says_who_shares: HashSet<&String> = stated.map(|(name, _)| name).collect();
    let queues = written.process.queues().iter();
    let tokens = queues
        .clone()
        .filter_map(|queue| shared_tokens(written, queue, &says_who_shares));
    tokens
        .chain(queues.filter_map(|queue| in_pieces(written, queue)))
        .collect()
}

fn shared_tokens(
    written: &Written<'_>,
    queue: &Queue,
    says_who_shares: &HashSet<&String>,
) -> Option<Doubt> {
    let remark = lints::copied_tokens(written.process, queue)?;
    let users = written.readers(queue).chain(queue.writers.iter().copied());
    let users = Vec::from_iter(users.map(|node| &written.process.nodes()[node].name));
    if users.iter().any(|name| says_who_shares.contains(name)) {
        return None;
    }
    let (name, initial) = (queue.name.clone(), queue.initial);
    let (capacity, room) = match queue.can_block() {
        true => (Capacity::Items(queue.limit), queue.limit.to_string()),
        false => (Capacity::Unbounded, "unbounded".into()),
    };
    let like = match written.process.draft().like {
        Some(_) => "",
        None => ", with `like: rust`",
    };
    let edit = match written.is_yaml {
        true => {
            let channel = format!("{{capacity: {room}, initial: {initial}}}");
            format!(
                "take it from `queues:`, and {}{like}",
                written.add(&name, &channel, "channels")
            )
        }
        false => format!("name {} in its writer's `split`", quote(&name)),
    };
    let condition = format!("the readers of {} share its rows", quote(&name));
    let confirm = format!("give {} `split: []`", quote(users[0]));
    let shared = Reading::new(condition, edit, move |draft| {
        amend::make_channel(draft, &name, capacity)
    });
    Some(
        Doubt::new(remark.code, remark.message, confirm)
            .at(remark.place.as_ref())
            .or([shared]),
    )
}

fn never_fits(draft: &Draft, queue: &Queue) -> Option<u64> {
    let bytes = queue
        .bufferlen
        .saturating_mul(draft.rowbytes_of(&queue.name)?);
    let is_over = (1..bytes).contains(&draft.bytelimit_of(&queue.name));
    (is_over && queue.bufferlen > 1 && queue.capacity.is_none() && queue.can_block())
        .then_some(bytes)
}

/// One doubt for all such outputs of a writer, at the first of them: they are pipes or none is.
fn in_pieces(written: &Written<'_>, queue: &Queue) -> Option<Doubt> {
    let (process, draft) = (written.process, written.process.draft());
    let bytes = never_fits(draft, queue)?;
    let outputs = process.wiring(*queue.writers.first()?).outputs.iter();
    let outputs = outputs.map(|&output| &process.queues()[output]);
    let pipes = outputs.filter(|output| {
        output.writers[0] == queue.writers[0] && never_fits(draft, output).is_some()
    });
    if pipes.clone().next()?.name != queue.name {
        return None;
    }
    let largest = pipes
        .clone()
        .filter_map(|queue| never_fits(draft, queue))
        .max()?;
    let rows = pipes.clone().map(|queue| queue.bufferlen).max()?;
    let pipes = Vec::from_iter(pipes.map(|queue| queue.name.clone()));
    let (names, writer) = (list(&pipes, " and "), &process.nodes()[queue.writers[0]]);
    let message = format!(
        "a buffer of {} has {bytes} bytes, so it never fits the `bytelimit`, and passes whole",
        quote(&queue.name)
    );
    let mut edit = format!("give {names} `bufferlen: 1`");
    let mut batching = writer.clone();
    if write_in_batches(&mut batching, rows) {
        edit += &format!(
            ", and {} `copies: {}, write: round-robin, chunk: {rows}`",
            quote(&writer.name),
            batching.copies
        );
    }
    let condition = format!("the rows of {names} go in pieces, as through a pipe");
    let piped = Reading::new(condition, edit, move |draft| {
        for pipe in &pipes {
            draft.queues.entry(pipe.clone()).or_default().bufferlen = Some(1);
        }
        let writers = draft.nodes.iter_mut();
        for writer in writers.filter(|node| pipes.iter().any(|pipe| node.outputs.contains(pipe))) {
            write_in_batches(writer, rows);
        }
        true
    });
    let confirm = format!("give {names} `bytelimit: {largest}`");
    let place = draft
        .queues
        .get(&queue.name)
        .and_then(|queue| queue.place.as_ref());
    let place = place.or(written.place_of(queue));
    Some(
        Doubt::new("oversize-batch", message, confirm)
            .at(place)
            .or([piped]),
    )
}

/// Has a node write so many rows to one output before it turns to the next, as whole buffers did.
/// Says whether that took a change: a script, or data that choose the output, can do so already.
fn write_in_batches(node: &mut Node, rows: u64) -> bool {
    let outputs = node.outputs.len() as u64;
    match node.write {
        _ if outputs < 2 || node.script.is_some() => return false,
        Write::All => {
            node.copies = node.copies.saturating_mul(outputs);
            if let Hold::Rows(held) = &mut node.hold {
                *held = held.saturating_mul(outputs);
            }
        }
        Write::RoundRobin { chunk } if chunk < rows => {}
        _ => return false,
    }
    node.write = Write::RoundRobin { chunk: rows };
    true
}
