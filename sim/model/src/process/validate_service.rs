//! What makes the parts of a service valid.

use std::collections::HashSet;

use super::draft::Draft;
use super::limits;
use super::node::Node;
use super::place::Place;
use super::rules::{Checked, Invalid, repeated, require, within};
use super::script::Mention;
use super::service::{Capacity, Channel, Launch};
use super::wired::Process;

/// `used` are the names that nodes read or write.
pub(super) fn declarations(draft: &Draft, used: &HashSet<&String>) -> Result<(), Invalid> {
    let of = |noun: &str, name: &str, place: &Option<Place>, checked: Checked| {
        let checked = require(!name.is_empty(), || "the name is empty".into()).and(checked);
        checked.map_err(|why| Invalid {
            message: format!("{noun} `{name}`: {why}"),
            place: place.clone(),
        })
    };
    for (name, declared) in &draft.channels {
        of(
            "channel",
            name,
            &declared.place,
            channel(draft, name, declared),
        )?;
    }
    for (name, permits) in &draft.permits {
        let checked = within("the count", permits.count, 1..=limits::ROWS)
            .and(require(!draft.channels.contains_key(name), || {
                "a channel has this name too".into()
            }))
            .and(require(!used.contains(name), || {
                "a node sends to them or receives from them; use `acquire` and `release`".into()
            }));
        of("permits", name, &permits.place, checked)?;
    }
    for (name, variable) in &draft.variables {
        let checked = within(
            "the size of its value",
            variable.first.unsigned_abs(),
            0..=limits::ROWS,
        )
        .and(require(name.trim() == name, || {
            "a `when` could not name it, for the space at its edge".into()
        }));
        of("variable", name, &variable.place, checked)?;
    }
    Ok(())
}

fn channel(draft: &Draft, name: &String, channel: &Channel) -> Checked {
    let room = match channel.capacity {
        Capacity::Items(items) => items,
        Capacity::Unbounded => limits::ROWS,
    };
    require(draft.like.is_some(), || {
        "a process with channels needs `like: go` or `like: rust`, since theirs end differently"
            .into()
    })?;
    require(!draft.queues.contains_key(name), || {
        "it has settings under `queues` too".into()
    })?;
    within("the capacity", room, 0..=limits::ROWS)?;
    within("`initial`", channel.initial, 0..=room)
}

/// A channel has one copy, so a second mention would be no second input.
pub(super) fn inputs(node: &Node, draft: &Draft) -> Checked {
    let is_channel = |name: &&String| draft.channels.contains_key(*name);
    let channels: Vec<String> = node.inputs.iter().filter(is_channel).cloned().collect();
    repeated(&channels).map_or(Ok(()), |name| {
        Err(format!("the channel `{name}` is among its inputs twice"))
    })
}

/// The rules on how a node comes by its threads, and on what several of them can share.
pub(super) fn threads(process: &Process, index: usize) -> Checked {
    let (node, is_task) = (
        &process.nodes()[index],
        process.wiring(index).launch == Launch::Spawned,
    );
    if is_task {
        task(process, index)?;
    }
    let closes_a_queue = |mention: &Mention| matches!(mention, Mention::Closes(name, true) if !process.draft.channels.contains_key(*name));
    require(
        (node.threads == 1 && !is_task) || !node.mentions().iter().any(closes_a_queue),
        || {
            "its threads share their queues, so one of them cannot close an input; use a channel"
                .into()
        },
    )
}

fn task(process: &Process, index: usize) -> Checked {
    let (node, wiring) = (&process.nodes()[index], process.wiring(index));
    require(node.threads == 1, || {
        "it is spawned, which makes its threads, so it takes no `threads`".into()
    })?;
    require(!node.is_source(), || {
        "it is spawned, so it needs a `script` or an `in`".into()
    })?;
    let mut outputs = wiring.outputs.iter().map(|&queue| &process.queues()[queue]);
    outputs.find(|queue| queue.capacity.is_none()).map_or(Ok(()), |queue| {
        Err(format!(
            "it is spawned, so the queue `{}` would end whenever no task is alive; declare that under `channels`",
            queue.name
        ))
    })
}

/// The first node that one script starts and another, or the same, spawns.
pub(super) fn started_and_spawned(draft: &Draft) -> Option<&Node> {
    let (mut started, mut spawned) = (HashSet::new(), HashSet::new());
    for mention in draft.nodes.iter().flat_map(Node::mentions) {
        match mention {
            Mention::Starts(name) => started.extend([name]),
            Mention::Spawns(name) => spawned.extend([name]),
            _ => {}
        }
    }
    draft
        .nodes
        .iter()
        .find(|node| started.contains(&node.name) && spawned.contains(&node.name))
}
