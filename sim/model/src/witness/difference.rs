//! Whether two processes have the same runs.

use std::collections::HashSet;

use crate::process::{Capacity, Draft, Node, Process, Queue, Rows};

/// The first thing that the moves depend on and that differs between a witness's process and
/// another, in words. Their names, their sizes and where their settings came from do not count.
pub fn difference(held: &Process, given: &Process) -> Option<String> {
    let Draft {
        like,
        permits: _,
        variables: _,
        nodes: _,
        // The wired queues have the settings in force.
        bufferlen: _,
        queuelimit: _,
        bytelimit: _,
        rowbytes: _,
        fair: _,
        queues: _,
        channels: _,
        name: _,
    } = held.draft();
    let both = [held, given];
    let nodes = both.map(|process| {
        process
            .nodes()
            .iter()
            .map(|node| (&node.name, without_size(node)))
    });
    let queues = both.map(|process| process.queues().iter().map(|queue| (&queue.name, queue)));
    let permits = both.map(|process| {
        let permits = process.draft().permits.iter();
        permits.map(|(name, permits)| (name, permits.count))
    });
    let variables = both.map(|process| {
        let variables = process.draft().variables.iter();
        variables.map(|(name, variable)| (name, variable.first))
    });
    first(nodes, |_, _| "has other keys in the witness".into())
        .or_else(|| first(queues, |held, given| of_queues(held, given)))
        .or_else(|| first(permits, |held, given| unequal("count", *held, *given)))
        .or_else(|| first(variables, |held, given| unequal("first value", held, given)))
        .or_else(|| (*like != given.draft().like).then(|| "the witness has another `like`".into()))
}

fn without_size(node: &Node) -> Node {
    Node {
        rows: Rows::Any,
        dataset: None,
        place: None,
        ..node.clone()
    }
}

/// Compares the named parts of the two processes. `tell` says how two of one name differ.
fn first<'a, T: PartialEq>(
    parts: [impl Iterator<Item = (&'a String, T)>; 2],
    tell: impl Fn(&T, &T) -> String,
) -> Option<String> {
    let [held, given] = parts.map(Vec::from_iter);
    if held == given {
        return None;
    }
    let only_in = |these: &[(&String, T)], others: &[(&String, T)], clause: &str| {
        let others: HashSet<&String> = others.iter().map(|(key, _)| *key).collect();
        let (key, _) = these.iter().find(|(key, _)| !others.contains(key))?;
        Some(format!("`{key}` {clause}"))
    };
    let changed = || {
        let (held, given) = held.iter().zip(&given).find(|(one, other)| one != other)?;
        let how = match held.0 == given.0 {
            true => tell(&held.1, &given.1),
            false => "comes earlier in the witness".into(),
        };
        Some(format!("`{}` {how}", held.0))
    };
    only_in(&held, &given, "is only in the witness")
        .or_else(|| only_in(&given, &held, "is not in the witness"))
        .or_else(changed)
}

fn of_queues(held: &Queue, given: &Queue) -> String {
    let room = |queue: &Queue| match (queue.capacity, queue.limit) {
        (Some(Capacity::Items(items)), _) => items.to_string(),
        (_, 0) => "unbounded".into(),
        (_, limit) => limit.to_string(),
    };
    if held.bufferlen != given.bufferlen {
        unequal("buffer length", held.bufferlen, given.bufferlen)
    } else if room(held) != room(given) {
        let noun = held.capacity.map_or("limit", |_| "capacity");
        unequal(noun, room(held), room(given))
    } else {
        "has other settings in the witness".into()
    }
}

fn unequal<T: std::fmt::Display>(noun: &str, held: T, given: T) -> String {
    format!("has the {noun} {held} in the witness, and {given} here")
}
