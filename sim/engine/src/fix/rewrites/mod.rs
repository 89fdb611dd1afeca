//! The edits of scripts that a hang suggests. None is known to cure it until a check has said so.

mod closing;
mod locks;
mod readers;
mod suspect;

use std::collections::BTreeSet;

use forebay_model::process::script::Mention;
use forebay_model::{Blocked, Hang, Node, Process};

use super::answer::RewriteKind as Kind;
use super::locking::Locks;
pub(super) use suspect::Edited;
use suspect::{Suspect, is_wait};

/// In the order of their kinds. Nothing leaves its lock in any of them, but for a wait of the hang itself.
pub(super) fn of(process: &Process, hang: &Hang, locks: &Locks<'_>) -> Vec<Edited> {
    let mut edits = readers::of_the_process(process, hang, locks);
    closing::of_the_process(process, hang, locks, &mut edits);
    for suspect in Suspect::all(process, hang, locks) {
        locks::suggest(&suspect, &mut edits);
        readers::suggest(&suspect, &mut edits);
        closing::suggest(&suspect, &mut edits);
    }
    edits.retain(|edited| {
        let is_edited = |blocked: &&Blocked| {
            let name = &process.nodes()[blocked.node].name;
            edited.rewrites.iter().any(|rewrite| rewrite.node == *name)
        };
        let may_leave = |mention: &Mention| match (edited.kind(), mention) {
            // What ran under the outer hold is under that of the new pool.
            (Kind::OwnPool, _) => true,
            (Kind::DrainApart, Mention::Reads(queue)) => edited
                .rewrites
                .iter()
                .any(|rewrite| rewrite.subject == **queue),
            (_, Mention::Tests(_)) => false,
            _ => (hang.blocked.iter().filter(is_edited))
                .any(|blocked| is_wait(process, &blocked.on, mention)),
        };
        locks.still_guard(&edited.draft, may_leave)
    });
    for edited in &mut edits {
        let nodes = edited.draft.nodes.iter_mut().zip(process.nodes());
        (nodes.filter(|(new, old)| new.script != old.script))
            .for_each(|(new, old)| update_ports(new, old));
    }
    edits.sort_by_key(Edited::kind);
    edits
}

/// A node loses the inputs and outputs that its script has ceased to name, and gains those that it has come to.
fn update_ports(node: &mut Node, old: &Node) {
    let ports = |node: &Node, of_inputs: bool| {
        let port = |mention: Mention| match mention {
            Mention::Reads(name) if of_inputs => Some(name.clone()),
            Mention::Writes(name) if !of_inputs => Some(name.clone()),
            Mention::Closes(name, is_input) if is_input == of_inputs => Some(name.clone()),
            _ => None,
        };
        BTreeSet::from_iter(node.mentions().into_iter().filter_map(port))
    };
    let changes = [true, false].map(|of_inputs| (ports(old, of_inputs), ports(node, of_inputs)));
    let lists = [&mut node.inputs, &mut node.outputs];
    for (listed, (before, mut now)) in lists.into_iter().zip(changes) {
        listed.retain(|port| now.contains(port) || !before.contains(port));
        now.retain(|port| !listed.contains(port));
        listed.extend(now);
    }
}
