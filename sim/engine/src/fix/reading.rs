//! Feeds one copy from a second reading of its sources.
//!
//! The nodes that lead only to that copy are its *branch*, and stay as they are. Those further up
//! serve others too, so the branch gets twins of them.

use std::collections::{BTreeMap, BTreeSet};

use forebay_model::process::{Added, Lineage, Write};
use forebay_model::{Draft, Node, Process};

use super::proposal::Names;

/// `None` where a second reading might not give the same rows, or nothing upstream is shared.
pub(super) fn again(process: &Process, copy: usize, lineage: &mut Lineage) -> Option<Draft> {
    let (upstream, queues) = upstream(process, copy)?;
    let branch = branch(process, copy, &upstream);
    let shared = BTreeSet::from_iter(upstream.difference(&branch).copied());
    let is_of_branch =
        |&other: &usize| other == copy || branch.contains(&process.copies()[other].reader);
    let mut draft = process.to_draft();
    let (mut names, mut renamed) = (Names::of_queues(process), BTreeMap::new());
    let mut first_fed = usize::MAX;
    for queue in queues.iter().map(|&queue| &process.queues()[queue]) {
        if !queue.writers.iter().any(|writer| shared.contains(writer)) {
            continue;
        }
        // A queue that only the branch reads passes to the twins, and keeps its name.
        let name = if queue.copies.iter().all(is_of_branch) {
            for &writer in queue
                .writers
                .iter()
                .filter(|writer| shared.contains(writer))
            {
                draft.nodes[writer]
                    .outputs
                    .retain(|output| *output != queue.name);
            }
            queue.name.clone()
        } else {
            let old = lineage.queue(&queue.name).clone();
            let name = names.fresh(&format!("{old}_again"));
            let settings = draft.queues.get(&queue.name).cloned();
            draft
                .queues
                .extend(settings.map(|queue| (name.clone(), queue)));
            lineage.queues.insert(name.clone(), old);
            name
        };
        for fed in queue
            .copies
            .iter()
            .copied()
            .filter(is_of_branch)
            .map(|copy| process.copies()[copy])
        {
            rename_input(&mut draft.nodes[fed.reader], fed.input, &name);
            first_fed = first_fed.min(fed.reader);
        }
        renamed.insert(&queue.name, name);
    }
    shared.first()?;
    let twins = twins(process, &shared, &renamed, &mut draft, lineage);
    draft.nodes.splice(first_fed..first_fed, twins);
    Some(draft)
}

/// Also gives each source the dataset that it shares with its twin.
fn twins(
    process: &Process,
    shared: &BTreeSet<usize>,
    renamed: &BTreeMap<&String, String>,
    draft: &mut Draft,
    lineage: &mut Lineage,
) -> Vec<Node> {
    let mut names = Names::of_nodes(process);
    let mut datasets = Names::of(process.nodes().iter().flat_map(|node| &node.dataset));
    let rename = |queues: &[String]| {
        queues
            .iter()
            .filter_map(|name| renamed.get(name).cloned())
            .collect()
    };
    let twin = |&index: &usize| {
        let mut twin = process.nodes()[index].clone();
        if twin.is_source() {
            twin.dataset
                .get_or_insert_with(|| datasets.fresh(&twin.name));
            draft.nodes[index].dataset.clone_from(&twin.dataset);
        }
        let old = lineage.node(&twin.name).clone();
        twin.name = names.fresh(&format!("{old}_again"));
        (twin.inputs, twin.outputs) = (rename(&twin.inputs), rename(&twin.outputs));
        lineage.nodes.insert(twin.name.clone(), Added::Again(old));
        twin
    };
    shared.iter().map(twin).collect()
}

/// Has a node read another queue in the place of one input.
pub(super) fn rename_input(node: &mut Node, input: usize, name: &str) {
    use forebay_model::process::{Event, Step};
    fn rename(steps: &mut [Step], old: &String, new: &str) {
        for step in steps {
            let queues: Vec<&mut String> = match step {
                Step::Receive { queue, .. }
                | Step::Each { queue, .. }
                | Step::Drain(queue)
                | Step::CloseInput(queue) => vec![queue],
                Step::Select { arms, .. } => (arms.iter_mut())
                    .filter_map(|arm| match &mut arm.on {
                        Event::Receive(queue) | Event::End(queue) => Some(queue),
                        _ => None,
                    })
                    .collect(),
                _ => Vec::new(),
            };
            queues
                .into_iter()
                .filter(|queue| *queue == old)
                .for_each(|queue| new.clone_into(queue));
            step.branches_mut()
                .into_iter()
                .for_each(|branch| rename(branch, old, new));
        }
    }
    let old = std::mem::replace(&mut node.inputs[input], name.to_owned());
    rename(node.script.as_deref_mut().unwrap_or_default(), &old, name);
}

/// The nodes and queues that feed a copy, if a second run of them would give it the same rows.
fn upstream(process: &Process, copy: usize) -> Option<(BTreeSet<usize>, BTreeSet<usize>)> {
    let (mut nodes, mut queues) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![copy];
    while let Some(next) = pending.pop() {
        if process.queue_of(next).split || process.queue_of(next).capacity.is_some() {
            return None;
        } else if !queues.insert(process.copies()[next].queue) {
            continue;
        }
        for &writer in &process.queue_of(next).writers {
            let node = &process.nodes()[writer];
            let routes = node.write != Write::All && node.outputs.len() > 1;
            if routes || node.script.is_some() || writer == process.copies()[copy].reader {
                return None;
            }
            nodes.insert(writer);
            pending.extend(&process.wiring(writer).inputs);
        }
    }
    Some((nodes, queues))
}

/// Those of the `upstream` nodes whose rows all end in the copy.
fn branch(process: &Process, copy: usize, upstream: &BTreeSet<usize>) -> BTreeSet<usize> {
    let mut branch = upstream.clone();
    let mut doubted = Vec::from_iter(upstream.iter().copied());
    while let Some(node) = doubted.pop() {
        let wiring = process.wiring(node);
        let mut copies = wiring
            .outputs
            .iter()
            .flat_map(|&queue| &process.queues()[queue].copies);
        let leaves = |&other: &usize| {
            other != copy
                && !process
                    .readers(other)
                    .iter()
                    .all(|reader| branch.contains(reader))
        };
        if copies.any(leaves) && branch.remove(&node) {
            doubted.extend(
                wiring
                    .inputs
                    .iter()
                    .flat_map(|&input| &process.queue_of(input).writers),
            );
        }
    }
    branch
}
