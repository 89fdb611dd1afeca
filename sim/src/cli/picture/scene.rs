//! What a picture holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use forebay_sim::{Hang, Process};

use super::parts::{Item, Link, links_of, shared, signals};

/// The boxes and arrows that are laid out. More take long, and nobody could read them.
const MOST_PARTS: usize = 2_400;

/// Some nodes of a process, with the queues between them.
pub struct Scene<'a> {
    pub process: &'a Process,
    pub hang: Option<&'a Hang>,
    pub nodes: BTreeSet<usize>,
    pub items: BTreeSet<Item>,
    pub links: BTreeSet<Link>,
    /// For each node of the hang, the number of the first sentence about it.
    numbers: HashMap<usize, usize>,
    waited_on: BTreeSet<Item>,
}

impl<'a> Scene<'a> {
    /// Every node.
    pub fn whole(process: &'a Process, hang: Option<&'a Hang>) -> Self {
        Self::new(process, hang, (0..process.nodes().len()).collect())
    }

    /// As many nodes as can be laid out, those nearest to the hang first.
    pub fn drawable(process: &'a Process, hang: Option<&'a Hang>) -> Self {
        Self::new(process, hang, nearest(process, hang, usize::MAX))
    }

    /// The nodes that wait for each other.
    pub fn of_hang(process: &'a Process, hang: &'a Hang) -> Self {
        let hung = hung_nodes(process, Some(hang)).len();
        Self::new(process, Some(hang), nearest(process, Some(hang), hung))
    }

    fn new(process: &'a Process, hang: Option<&'a Hang>, nodes: BTreeSet<usize>) -> Self {
        let (mut items, mut links) = (BTreeSet::new(), BTreeSet::new());
        for &node in &nodes {
            items.insert(Item::Node(node));
            for link in links_of(process, node, &nodes) {
                items.extend([link.from, link.to]);
                links.insert(link);
            }
        }
        let waits = hang
            .iter()
            .flat_map(|hang| hang.cycle.iter().map(|&index| &hang.blocked[index].on));
        let waited_on = waits.filter_map(Item::awaited);
        Self {
            process,
            hang,
            nodes,
            items,
            links,
            numbers: hung_nodes(process, hang).into_iter().collect(),
            waited_on: waited_on.collect(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.nodes.len() == self.process.nodes().len()
    }

    /// The number of the sentence about a node of the hang.
    pub fn number(&self, item: Item) -> Option<usize> {
        match item {
            Item::Node(node) => self.numbers.get(&node).copied(),
            _ => None,
        }
    }

    pub fn stands_out(&self, item: Item) -> bool {
        self.number(item).is_some() || self.waited_on.contains(&item)
    }

    pub fn link_stands_out(&self, link: Link) -> bool {
        self.stands_out(link.from) && self.stands_out(link.to)
    }
}

fn hung_nodes(process: &Process, hang: Option<&Hang>) -> BTreeMap<usize, usize> {
    let sentences = hang
        .map(|hang| forebay_model::words::hang(process, hang))
        .unwrap_or_default();
    let numbered = sentences.iter().enumerate().rev();
    numbered
        .map(|(position, &(node, _))| (node, position + 1))
        .collect()
}

/// Up to `most` nodes, outwards from the hang and then from the first node not yet reached.
fn nearest(process: &Process, hang: Option<&Hang>, most: usize) -> BTreeSet<usize> {
    let mut pending: VecDeque<usize> = hung_nodes(process, hang).into_keys().collect();
    let (mut shown, mut reached, mut parts) = (BTreeSet::new(), BTreeSet::new(), 0);
    let mut others = 0..process.nodes().len();
    while let Some(node) = pending.pop_front().or_else(|| others.next()) {
        if shown.contains(&node) {
            continue;
        }
        let wiring = process.wiring(node);
        let writers = wiring
            .inputs
            .iter()
            .flat_map(|&copy| &process.queue_of(copy).writers);
        let copies = wiring
            .outputs
            .iter()
            .flat_map(|&queue| &process.queues()[queue].copies);
        let readers = copies.flat_map(|&copy| process.readers(copy).iter().copied());
        let neighbours: Vec<usize> = writers
            .chain(&wiring.directs)
            .copied()
            .chain(signals(process, node).map(|(other, _)| other))
            .chain(readers)
            .collect();
        // A copy brings a box and two arrows.
        let joined = neighbours
            .iter()
            .filter(|&other| shown.contains(other) || *other == node);
        parts += 1 + 3 * joined.count() + links_of(process, node, &BTreeSet::new()).len();
        if shown.len() == most || parts > MOST_PARTS {
            break;
        }
        shown.insert(node);
        pending.extend(neighbours);
        for (_, declared) in shared(process, node)
            .into_iter()
            .filter(|&(item, _)| reached.insert(item))
        {
            pending.extend(declared.waiters.iter().chain(&declared.givers));
        }
    }
    shown
}
