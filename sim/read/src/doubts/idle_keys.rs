//! Keys that have no effect unless their node has one more queue, which may have been forgotten.

use std::sync::Arc;

use forebay_model::Node;
use forebay_model::process::{Doubt, Hold, Keep, Read, Write};

use super::amend::{Side, attached};
use super::ends::Ends;
use super::written::Written;
use crate::form::NodeKeys;
use crate::words::quote;

struct Idle {
    key: &'static str,
    /// Where the node would need another queue.
    side: Side,
    /// Whether the key has some use as it stands, so that only a loose end casts doubt on it.
    has_a_use: bool,
}

pub(super) fn doubts(written: &Written<'_>, ends: &Ends) -> Vec<Doubt> {
    if !written.is_yaml {
        return Vec::new();
    }
    // A queue is more likely meant for a node if nobody else reads it.
    let queues = written.process.queues().iter();
    let read = queues.filter(|queue| written.is_read(queue));
    let all: Vec<String> = (ends.unread.iter().cloned())
        .chain(read.map(|queue| queue.name.clone()))
        .collect();
    let [all, unread, unwritten] = [&all[..], &ends.unread, &ends.unwritten].map(positions);
    let mut doubts = Vec::new();
    for (node, (_, keys)) in written.nodes().iter().zip(written.keys.nodes()) {
        for idle in [idle_input(node, keys), idle_output(node)]
            .into_iter()
            .flatten()
        {
            let choices = match (idle.side, idle.has_a_use) {
                (Side::In, false) => &all,
                (Side::In, true) => &unread,
                (Side::Out, _) => &unwritten,
            };
            let (name, side) = (
                node.name.clone(),
                (idle.side, idle.side.of(node).is_empty()),
            );
            let doubt = describe(node, &idle).at(node.place.as_ref());
            doubts.push(doubt.for_each(Arc::clone(choices), move |(queue, first)| {
                attached(&name, side, queue, *first)
            }));
        }
    }
    doubts
}

/// Each queue as the last of a list, and as the first.
fn positions(queues: &[String]) -> Arc<[(String, bool)]> {
    let both = |queue: &String| [false, true].map(|first| (queue.clone(), first));
    queues.iter().flat_map(both).collect()
}

fn describe(node: &Node, &Idle { key, side, .. }: &Idle) -> Doubt {
    let name = quote(&node.name);
    let queues = side.of(node);
    let lack = match queues.len() {
        0 => format!("no `{}`", side.key()),
        _ => format!("only one queue in its `{}`", side.key()),
    };
    let confirm = match side == Side::In && node.is_source() {
        true => format!("give {name} `rows: any`, or its size"),
        false => format!("take `{key}` from {name}"),
    };
    Doubt::new(
        "idle-key",
        format!("{name} has `{key}`, but {lack}"),
        confirm,
    )
}

fn idle_input(node: &Node, keys: &NodeKeys) -> Option<Idle> {
    let is_bare_source = node.is_source() && keys.rows.is_none() && keys.dataset.is_none();
    let orders = node.read != Read::Any;
    let (key, _, has_a_use) = [
        ("hold", is_bare_source && node.hold != Hold::Rows(0), false),
        ("read", is_bare_source && orders, false),
        ("skip", is_bare_source && node.skip > 0, false),
        // `export` writes `keep: any` for a filtered source, and `read: concat` for any `sas` statement.
        (
            "keep",
            is_bare_source && node.keep != Keep::All,
            node.keep == Keep::Any,
        ),
        (
            "read",
            node.inputs.len() == 1 && orders,
            node.read == Read::Concat,
        ),
        ("most", is_bare_source && node.most.is_some(), true),
        ("copies", is_bare_source && node.copies != 1, true),
    ]
    .into_iter()
    .find(|&(_, is_idle, _)| is_idle)?;
    Some(Idle {
        key,
        side: Side::In,
        has_a_use,
    })
}

fn idle_output(node: &Node) -> Option<Idle> {
    let is_sink = node.outputs.is_empty();
    let (key, _) = [
        ("write", node.outputs.len() < 2 && node.write != Write::All),
        ("hold", is_sink && node.hold != Hold::Rows(0)),
        ("skip", is_sink && node.skip > 0),
        ("keep", is_sink && node.keep != Keep::All),
        ("most", is_sink && node.most.is_some()),
        ("copies", is_sink && node.copies != 1),
    ]
    .into_iter()
    .find(|&(_, is_idle)| is_idle)?;
    Some(Idle {
        key,
        side: Side::Out,
        has_a_use: false,
    })
}
