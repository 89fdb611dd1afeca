//! A change that `fuzz` made, in words.

use forebay_model::words::{self, count, name, number};
use forebay_read::yaml_scalar as yaml;
use forebay_sim::Process;

use crate::vary::Change;

/// A clause that can follow "if", and the YAML that says the same. `changed` has the change.
pub fn words(change: &Change, changed: &Process) -> (String, String) {
    let (does, keys) = match *change {
        Change::Size { rows, .. } => (
            format!("has {}", count(rows, "row")),
            format!("rows: {rows}"),
        ),
        Change::Keep { kept, of, .. } => (
            format!("keeps {} of every {}", number(kept), count(of, "row")),
            format!("keep: {kept}/{of}"),
        ),
        Change::Copies { copies, .. } => (
            format!("writes {} for each one read", count(copies, "row")),
            format!("copies: {copies}"),
        ),
        Change::Skew { chunk, .. } => (
            format!("writes {} to each output in turn", count(chunk, "row")),
            format!("write: round-robin, chunk: {chunk}"),
        ),
        Change::Group { ref queue, rows } => (
            format!("carries groups of {}", count(rows, "row")),
            format!("groups: {:?}", changed.draft().queues[queue].groups),
        ),
        Change::Threads { threads, .. } => (
            format!("runs {}", count(threads, "thread")),
            format!("threads: {threads}"),
        ),
        Change::ReadOrder { .. } => {
            let inputs = change
                .node(changed)
                .into_iter()
                .flat_map(|node| &node.inputs);
            let listed: Vec<String> = inputs.clone().map(|input| yaml(input)).collect();
            (
                format!(
                    "reads {} one after another",
                    words::list(inputs.map(|input| name(input)))
                ),
                format!("read: concat, in: [{}]", listed.join(", ")),
            )
        }
    };
    let section = if matches!(change, Change::Group { .. }) {
        "queues"
    } else {
        "nodes"
    };
    let subject = change.subject();
    (
        format!("{} {does}", name(subject)),
        format!("{section}: {{{}: {{{keys}}}}}", yaml(subject)),
    )
}
