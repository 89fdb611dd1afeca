//! The changes that readings make to a draft.

use std::collections::{HashMap, HashSet};

use forebay_model::process::{Capacity, Channel, Event, Like, Reading, Rows, Step};
use forebay_model::{Draft, Node};

use crate::form::flow;
use crate::words::quote;

pub(crate) fn node<'a>(draft: &'a mut Draft, name: &str) -> Option<&'a mut Node> {
    draft.nodes.iter_mut().find(|node| node.name == name)
}

pub(super) fn is_read(draft: &Draft, queue: &String) -> bool {
    draft.nodes.iter().any(|node| node.inputs.contains(queue))
}

pub(super) fn is_written(draft: &Draft, queue: &String) -> bool {
    draft.nodes.iter().any(|node| node.outputs.contains(queue))
}

pub(super) fn is_used(draft: &Draft, queue: &String) -> bool {
    is_read(draft, queue) || is_written(draft, queue)
}

/// Whether rows or signals lead from a node that `is_start` to one that `is_end`, which may be itself.
pub(crate) fn leads(
    draft: &Draft,
    is_start: impl Fn(&Node) -> bool,
    is_end: impl Fn(&Node) -> bool,
) -> bool {
    // Queues and nodes have separate names, so a key says which it is.
    let mut waiting: HashMap<(bool, &String), Vec<&Node>> = HashMap::new();
    for node in &draft.nodes {
        let queues = node.inputs.iter().map(|queue| (true, queue));
        for key in queues.chain(node.after.iter().map(|other| (false, other))) {
            waiting.entry(key).or_default().push(node);
        }
    }
    let mut pending = Vec::from_iter(draft.nodes.iter().filter(|node| is_start(node)));
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        if is_end(node) {
            return true;
        } else if seen.insert(&node.name) {
            let queues = node.outputs.iter().map(|queue| (true, queue));
            let keys = queues.chain([(false, &node.name)]);
            pending.extend(keys.filter_map(|key| waiting.remove(&key)).flatten());
        }
    }
    false
}

/// Whether the queue lies on a directed cycle.
pub(crate) fn circles(draft: &Draft, queue: &String) -> bool {
    leads(
        draft,
        |node| node.inputs.contains(queue),
        |node| node.outputs.contains(queue),
    )
}

/// The side of a node on which a queue is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    In,
    Out,
}

impl Side {
    pub fn key(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Out => "out",
        }
    }

    pub fn of(self, node: &Node) -> &[String] {
        match self {
            Self::In => &node.inputs,
            Self::Out => &node.outputs,
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::In => "reads",
            Self::Out => "writes",
        }
    }
}

/// The reading in which a node has one more queue. `is_alone` if it has none on that side so far.
pub(crate) fn attached(
    node: &str,
    (side, is_alone): (Side, bool),
    queue: &str,
    first: bool,
) -> Reading {
    let (node, queue, key) = (node.to_owned(), queue.to_owned(), side.key());
    let edit = match (is_alone, first) {
        (true, _) => format!("give {} `{key}: {}`", quote(&node), flow::scalar(&queue)),
        (_, true) => format!(
            "put {} first in the `{key}` of {}",
            quote(&queue),
            quote(&node)
        ),
        (_, false) => format!(
            "put {} last in the `{key}` of {}",
            quote(&queue),
            quote(&node)
        ),
    };
    let condition = format!("{} {} {}", quote(&node), side.verb(), quote(&queue));
    Reading::new(condition, edit, move |draft| {
        attach(draft, &node, side, &queue, first)
    })
}

/// Gives a node one more queue, first or last in its list, unless that makes a directed cycle.
fn attach(draft: &mut Draft, name: &str, side: Side, queue: &String, first: bool) -> bool {
    let Some(node) = node(draft, name) else {
        return false;
    };
    let list = match side {
        Side::In => &mut node.inputs,
        Side::Out => &mut node.outputs,
    };
    if list.contains(queue) || first && list.is_empty() {
        return false;
    }
    list.insert(if first { 0 } else { list.len() }, queue.clone());
    if side == Side::In {
        node.rows = Rows::Any;
    }
    !circles(draft, queue)
}

/// Calls `visit` on each step of each script, nested ones included.
pub(super) fn each_step(draft: &mut Draft, visit: &mut impl FnMut(&mut Step)) {
    fn walk(steps: &mut [Step], visit: &mut impl FnMut(&mut Step)) {
        for step in steps {
            visit(step);
            (step.branches_mut().into_iter()).for_each(|branch| walk(branch, visit));
        }
    }
    let scripts = draft
        .nodes
        .iter_mut()
        .filter_map(|node| node.script.as_mut());
    scripts.for_each(|steps| walk(steps, visit));
}

/// Makes each mention of a queue or channel one of `to`, which takes its declaration if it has none.
pub(super) fn rename(draft: &mut Draft, from: &String, to: &String) {
    let respell = |name: &mut String| {
        if name == from {
            name.clone_from(to);
        }
    };
    for node in &mut draft.nodes {
        (node.inputs.iter_mut().chain(&mut node.outputs)).for_each(respell);
        // A script names each of its queues once, however many steps use it.
        if node.script.is_some() {
            for list in [&mut node.inputs, &mut node.outputs] {
                let mut seen = HashSet::new();
                list.retain(|name| seen.insert(name.clone()));
            }
        }
    }
    each_step(draft, &mut |step| match step {
        Step::Receive { queue, .. }
        | Step::Send { queue, .. }
        | Step::Each { queue, .. }
        | Step::Drain(queue)
        | Step::Flush(queue)
        | Step::CloseInput(queue)
        | Step::CloseOutput(queue) => respell(queue),
        Step::Select { arms, .. } => {
            for arm in arms {
                if let Event::Receive(queue) | Event::Send(queue) | Event::End(queue) = &mut arm.on
                {
                    respell(queue);
                }
            }
        }
        _ => {}
    });
    let (settings, channel) = (draft.queues.remove(from), draft.channels.remove(from));
    if let Some(channel) = channel {
        draft.channels.entry(to.clone()).or_insert(channel);
    }
    if draft.channels.contains_key(to) {
        draft.queues.remove(to);
    } else if let Some(settings) = settings {
        draft.queues.entry(to.clone()).or_insert(settings);
    }
}

/// Turns a queue into a channel, if it is still in use. Without `like`, Rust's end as queues do.
pub(super) fn make_channel(draft: &mut Draft, queue: &String, capacity: Capacity) -> bool {
    let mut channel = Channel::new(capacity);
    channel.initial = draft.queues.remove(queue).map_or(0, |queue| queue.initial);
    draft.like.get_or_insert(Like::Rust);
    draft.channels.insert(queue.clone(), channel).is_none() && is_used(draft, queue)
}
