//! What the export asks of a process.

use forebay_model::process::script::walk;
use forebay_model::process::{Queue, Step};
use forebay_model::{Node, Process};

pub(super) fn each_step<'a>(node: &'a Node, mut visit: impl FnMut(&'a Step)) {
    let steps = node.script.as_deref().unwrap_or_default();
    walk(steps, 0, &mut |step, _| visit(step));
}

pub(super) fn has_step(node: &Node, is_wanted: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    each_step(node, |step| found |= is_wanted(step));
    found
}

pub(super) fn is_awaited(process: &Process, node: usize) -> bool {
    (0..process.nodes().len()).any(|other| process.wiring(other).after.contains(&node))
}

pub(super) fn largest_buffer(queue: &Queue) -> u64 {
    queue.bufferlen - 1 + queue.groups.iter().copied().fold(1, u64::max)
}
