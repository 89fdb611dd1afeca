//! Changes to the graph, which remove a hang without more memory.

use std::collections::{BTreeSet, HashMap, HashSet};

use forebay_model::process::{Passes, Read, Write};
use forebay_model::{Draft, Hang, Node, Process, Wait};

use super::answer::Change;
use super::bounds;
use crate::finding::Verdict;
use crate::probes::Probes;

/// The first changes tried, of those that one hang suggests.
const FIRST_CHANGES: usize = 3;
/// The changes of one kind that a remedy may add up to.
const MOST_CHANGES: usize = 6;

/// What a hang suggests: each change by its name, with the draft that has it.
type Suggest = fn(&Process, &Hang) -> Vec<(Vec<String>, Draft)>;

pub(super) fn turn_joins(
    process: &Process,
    hang: &Hang,
    probes: &mut Probes<'_>,
) -> Option<(Change, Draft)> {
    let (changes, draft) = until_safe(process, hang, turned_joins, probes)?;
    Some((Change::TurnJoins(changes.concat()), draft))
}

pub(super) fn read_twice(
    process: &Process,
    hang: &Hang,
    probes: &mut Probes<'_>,
) -> Option<(Change, Draft)> {
    let (changes, draft) = until_safe(process, hang, second_readings, probes)?;
    let queues = changes.iter().map(|names| names[0].clone()).collect();
    let nodes: BTreeSet<&String> = changes.iter().flat_map(|names| &names[1..]).collect();
    let (sources, nodes) = process
        .nodes()
        .iter()
        .filter(|node| nodes.contains(&node.name))
        .partition::<Vec<_>, _>(|node| node.is_source());
    let names = |nodes: Vec<&Node>| nodes.into_iter().map(|node| node.name.clone()).collect();
    Some((
        Change::ReadTwice {
            queues,
            sources: names(sources),
            nodes: names(nodes),
        },
        draft,
    ))
}

/// Makes one suggested change after another, each for the hang that the last one left.
fn until_safe(
    process: &Process,
    hang: &Hang,
    suggest: Suggest,
    probes: &mut Probes<'_>,
) -> Option<(Vec<Vec<String>>, Draft)> {
    suggest(process, hang)
        .into_iter()
        .find_map(|(first, mut draft)| {
            let mut made = vec![first];
            while made.len() <= MOST_CHANGES {
                let changed = draft.build().ok()?;
                let finding = probes.first_hang(&changed)?;
                if finding.verdict == Verdict::Safe {
                    return Some((made, changed.to_draft()));
                }
                let mut further = suggest(&changed, &finding.hang?).into_iter();
                let (next, with_next) = further.find(|(names, _)| !made.contains(names))?;
                made.push(next);
                draft = with_next;
            }
            None
        })
}

/// Each join in the cycle of waits, with its inputs in the opposite order.
fn turned_joins(process: &Process, hang: &Hang) -> Vec<(Vec<String>, Draft)> {
    let waiting: BTreeSet<usize> = hang
        .cycle
        .iter()
        .map(|&index| hang.blocked[index].node)
        .collect();
    let is_join = |&node: &usize| {
        let node = &process.nodes()[node];
        node.read == Read::Join && node.inputs.len() > 1
    };
    let turned = |node: usize| {
        let mut draft = process.to_draft();
        draft.nodes[node].inputs.reverse();
        // The same query gives the same rows, so what follows it must not shrink.
        draft.nodes[node].passes = Passes::Largest;
        (vec![draft.nodes[node].name.clone()], draft)
    };
    waiting
        .into_iter()
        .filter(is_join)
        .take(FIRST_CHANGES)
        .map(turned)
        .collect()
}

/// Each blamed copy, fed by a second run of all that lies upstream of it. The names are those of
/// the queue and then of the nodes that run twice.
fn second_readings(process: &Process, hang: &Hang) -> Vec<(Vec<String>, Draft)> {
    let second_reading = |copy: usize| {
        let (nodes, queues) = upstream(process, copy)?;
        let mut names = vec![process.queue_of(copy).name.clone()];
        names.extend(nodes.iter().map(|&node| process.nodes()[node].name.clone()));
        Some((names, duplicate(process, copy, &nodes, &queues)))
    };
    bounds::blamed(hang, |blocked| match blocked.on {
        Wait::Send { copy, .. } => Some(copy),
        _ => None,
    })
    .into_iter()
    .filter_map(second_reading)
    .take(FIRST_CHANGES)
    .collect()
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

fn duplicate(
    process: &Process,
    copy: usize,
    nodes: &BTreeSet<usize>,
    queues: &BTreeSet<usize>,
) -> Draft {
    let mut draft = process.to_draft();
    let node_names = process.nodes().iter().map(|node| node.name.clone());
    let mut taken: HashSet<String> = node_names
        .chain(process.queues().iter().map(|queue| queue.name.clone()))
        .collect();
    let mut fresh = |name: &str| {
        let mut name = format!("{name}_again");
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    let mut renamed: HashMap<&String, String> = HashMap::new();
    for name in queues.iter().map(|&queue| &process.queues()[queue].name) {
        renamed.insert(name, fresh(name));
        if let Some(settings) = draft.queues.get(name).cloned() {
            draft.queues.insert(renamed[name].clone(), settings);
        }
    }
    let rename = |names: &[String]| {
        names
            .iter()
            .filter_map(|name| renamed.get(name).cloned())
            .collect()
    };
    for node in nodes.iter().map(|&node| &process.nodes()[node]) {
        let mut again = node.clone();
        again.name = fresh(&node.name);
        (again.inputs, again.outputs) = (rename(&node.inputs), rename(&node.outputs));
        draft.nodes.push(again);
    }
    let fed = process.copies()[copy];
    draft.nodes[fed.reader].inputs[fed.input].clone_from(&renamed[&process.queue_of(copy).name]);
    draft
}
