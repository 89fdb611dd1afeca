//! What a picture holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use forebay_sim::{Hang, Process, Wait};

/// The boxes and arrows that are laid out. More take long, and nobody could read them.
const MOST_PARTS: usize = 2_400;

/// A box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Node(usize),
    Copy(usize),
    /// A queue without a reader.
    Unread(usize),
}

/// An arrow: rows flow along it or, between two nodes, the second starts after the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub from: Item,
    pub to: Item,
}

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

impl Item {
    pub fn id(self) -> String {
        match self {
            Self::Node(node) => format!("n{node}"),
            Self::Copy(copy) => format!("c{copy}"),
            Self::Unread(queue) => format!("q{queue}"),
        }
    }

    pub fn name(self, process: &Process) -> &str {
        match self {
            Self::Node(node) => &process.nodes()[node].name,
            Self::Copy(copy) => &process.queue_of(copy).name,
            Self::Unread(queue) => &process.queues()[queue].name,
        }
    }
}

impl Link {
    pub fn is_signal(self) -> bool {
        matches!((self.from, self.to), (Item::Node(_), Item::Node(_)))
    }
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
            for link in links_into(process, node, &nodes) {
                items.extend([link.from, link.to]);
                links.insert(link);
            }
        }
        let waits = hang
            .iter()
            .flat_map(|hang| hang.cycle.iter().map(|&index| &hang.blocked[index].on));
        let waited_on = waits.filter_map(|wait| match *wait {
            Wait::Send { copy, .. } | Wait::Receive { copy } => Some(Item::Copy(copy)),
            _ => None,
        });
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
        .map(|hang| forebay_sim::words::hang(process, hang))
        .unwrap_or_default();
    let numbered = sentences.iter().enumerate().rev();
    numbered
        .map(|(position, &(node, _))| (node, position + 1))
        .collect()
}

/// The arrows that lead to a node from the `shown` ones, and from it to queues that nobody reads.
fn links_into(process: &Process, node: usize, shown: &BTreeSet<usize>) -> Vec<Link> {
    let (wiring, this) = (process.wiring(node), Item::Node(node));
    let mut links = Vec::new();
    for &copy in &wiring.inputs {
        let (writers, to) = (&process.queue_of(copy).writers, Item::Copy(copy));
        let before = links.len();
        let drawn = writers.iter().filter(|writer| shown.contains(writer));
        links.extend(drawn.map(|&writer| Link {
            from: Item::Node(writer),
            to,
        }));
        if links.len() > before || writers.is_empty() {
            links.push(Link { from: to, to: this });
        }
    }
    let awaited = wiring.after.iter().filter(|other| shown.contains(other));
    links.extend(awaited.map(|&other| Link {
        from: Item::Node(other),
        to: this,
    }));
    let unread = wiring
        .outputs
        .iter()
        .filter(|&&queue| process.queues()[queue].copies.is_empty());
    links.extend(unread.map(|&queue| Link {
        from: this,
        to: Item::Unread(queue),
    }));
    links
}

/// Up to `most` nodes, outwards from the hang and then from the first node not yet reached.
fn nearest(process: &Process, hang: Option<&Hang>, most: usize) -> BTreeSet<usize> {
    let mut pending: VecDeque<usize> = hung_nodes(process, hang).into_keys().collect();
    let (mut shown, mut parts) = (BTreeSet::new(), 0);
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
            .chain(&wiring.after)
            .copied()
            .chain(readers)
            .collect();
        // A copy brings a box and two arrows.
        let joined = neighbours
            .iter()
            .filter(|&other| shown.contains(other) || *other == node);
        parts += 1 + 3 * joined.count() + links_into(process, node, &BTreeSet::new()).len();
        if shown.len() == most || parts > MOST_PARTS {
            break;
        }
        shown.insert(node);
        pending.extend(neighbours);
    }
    shown
}
