//! What the export asks of a process.

use forebay_model::process::{Arm, Event, Launch, Step};
use forebay_model::{Node, Process};

/// The default number of tasks of one node that may be alive.
pub(super) const TASKS: u64 = 8;

pub(super) fn has_step(node: &Node, is_wanted: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    node.each_step(|step| found |= is_wanted(step));
    found
}

/// The arms of a select that wait in a line, as their positions, permits and counts.
pub(super) fn claims(arms: &[Arm]) -> Vec<(usize, &str, u64)> {
    let waits = arms.iter().all(|arm| arm.on != Event::Default);
    let claims = (arms.iter().enumerate()).filter_map(|(position, arm)| match &arm.on {
        Event::Acquire { permits, count } if waits => Some((position, permits.as_str(), *count)),
        _ => None,
    });
    claims.collect()
}

/// The most arms in a select of the node that has claims.
pub(super) fn most_claims(node: &Node) -> u64 {
    let mut most = 0;
    node.each_step(|step| match step {
        Step::Select { arms, .. } if !claims(arms).is_empty() => most = most.max(arms.len()),
        _ => {}
    });
    most as u64
}

/// Whether the model counts the node's unfinished threads.
pub(super) fn is_counted(process: &Process, node: usize) -> bool {
    process.is_service()
        || (0..process.nodes().len()).any(|other| process.wiring(other).after.contains(&node))
}

/// The threads that these nodes have at the start.
pub(super) fn first_threads(process: &Process, nodes: &[usize]) -> u32 {
    let unspawned = nodes
        .iter()
        .filter(|&&node| process.wiring(node).launch != Launch::Spawned);
    unspawned.map(|&node| process.nodes()[node].threads).sum()
}

pub(super) fn most_threads(process: &Process, node: usize) -> u64 {
    match process.wiring(node).launch {
        Launch::Spawned => TASKS,
        _ => process.nodes()[node].threads.into(),
    }
}

/// The model's name for a variable.
pub(super) fn variable(process: &Process, name: &str) -> String {
    let index = process
        .variables()
        .partition_point(|shared| shared.name.as_str() < name);
    format!("variable{index}")
}
