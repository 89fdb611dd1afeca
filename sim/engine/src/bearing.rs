//! The nodes that a verdict can depend on.

use std::collections::{HashMap, HashSet, VecDeque};

use forebay_model::Process;

use crate::finding::Finding;

/// The nodes in the hang's cycle of waits or, with no hang, those where such a cycle could form, and
/// all that feeds them.
pub struct Bearing<'a> {
    /// Each of them by name, ranked from 0 outwards from the cycle.
    pub ranks: HashMap<&'a String, usize>,
    /// The nodes whose rows one of them reads.
    pub suppliers: HashSet<&'a String>,
}

impl<'a> Bearing<'a> {
    /// Of a finding about this process.
    pub fn new(process: &'a Process, finding: &Finding) -> Self {
        let mut pending: VecDeque<usize> = match &finding.hang {
            Some(hang) => {
                let cycle = hang.cycle.iter().map(|&index| hang.blocked[index].node);
                cycle.chain(hang.circling.iter().copied()).collect()
            }
            None => nodes_between_cycles(process).into(),
        };
        let name = |node: usize| &process.nodes()[node].name;
        let (mut ranks, mut suppliers) = (HashMap::new(), HashSet::new());
        while let Some(node) = pending.pop_front() {
            if !ranks.contains_key(name(node)) {
                ranks.insert(name(node), ranks.len());
                suppliers.extend(writers_to(process, node).map(name));
                pending.extend(feeders(process, node));
            }
        }
        Self { ranks, suppliers }
    }
}

fn writers_to(process: &Process, node: usize) -> impl Iterator<Item = usize> + '_ {
    let inputs = process.wiring(node).inputs.iter();
    inputs
        .flat_map(|&copy| &process.queue_of(copy).writers)
        .copied()
}

/// The nodes that this one reads from or awaits, once for each way in which it does.
fn feeders(process: &Process, node: usize) -> impl Iterator<Item = usize> + '_ {
    writers_to(process, node).chain(process.wiring(node).after.iter().copied())
}

/// What is left of the undirected graph when leaves are plucked until none remains. Waits can
/// only form a cycle there.
fn nodes_between_cycles(process: &Process) -> Vec<usize> {
    let nodes = 0..process.nodes().len();
    let mut neighbours = vec![Vec::new(); nodes.len()];
    for node in nodes.clone() {
        for feeder in feeders(process, node) {
            neighbours[node].push(feeder);
            neighbours[feeder].push(node);
        }
    }
    let mut degree: Vec<usize> = neighbours.iter().map(Vec::len).collect();
    let mut leaves: Vec<usize> = nodes.clone().filter(|&node| degree[node] == 1).collect();
    while let Some(leaf) = leaves.pop() {
        for &neighbour in &neighbours[leaf] {
            degree[neighbour] -= 1;
            if degree[neighbour] == 1 {
                leaves.push(neighbour);
            }
        }
    }
    nodes.filter(|&node| degree[node] > 1).collect()
}
