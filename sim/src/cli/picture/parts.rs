//! The boxes and arrows of a picture.

use std::collections::BTreeSet;

use forebay_model::process::script::Mention;
use forebay_model::process::{Launch, Shared};
use forebay_sim::{Process, Wait};

/// A box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Node(usize),
    Copy(usize),
    /// A queue without a reader.
    Unread(usize),
    Permits(usize),
    Variable(usize),
}

/// An arrow. Whatever is at its head can wait for what is at its tail.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub from: Item,
    pub to: Item,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Rows travel along it.
    Flow,
    /// It joins two nodes, by the key or step of this name.
    Signal(&'static str),
    /// It joins a node with permits or a variable.
    Use,
}

impl Item {
    /// The box that a wait is on, unless it is for nodes.
    pub fn awaited(wait: &Wait) -> Option<Self> {
        match *wait {
            Wait::Send { copy, .. } | Wait::Receive { copy } => Some(Self::Copy(copy)),
            Wait::Acquire { permits, .. } => Some(Self::Permits(permits)),
            Wait::When { variable, .. } => Some(Self::Variable(variable)),
            _ => None,
        }
    }

    pub fn id(self) -> String {
        match self {
            Self::Node(node) => format!("n{node}"),
            Self::Copy(copy) => format!("c{copy}"),
            Self::Unread(queue) => format!("q{queue}"),
            Self::Permits(permits) => format!("p{permits}"),
            Self::Variable(variable) => format!("v{variable}"),
        }
    }

    pub fn name(self, process: &Process) -> &str {
        match self {
            Self::Node(node) => &process.nodes()[node].name,
            Self::Copy(copy) => &process.queue_of(copy).name,
            Self::Unread(queue) => &process.queues()[queue].name,
            Self::Permits(permits) => &process.permits()[permits].name,
            Self::Variable(variable) => &process.variables()[variable].name,
        }
    }

    /// Whether it shows how full it is.
    pub fn has_gauge(self) -> bool {
        matches!(self, Self::Copy(_) | Self::Permits(_))
    }
}

/// The arrows that lead to a node from the `shown` ones, and those between it and what else it uses.
pub fn links_of(process: &Process, node: usize, shown: &BTreeSet<usize>) -> Vec<Link> {
    let (wiring, this) = (process.wiring(node), Item::Node(node));
    let mut links = Vec::new();
    let mut link = |from: Item, to: Item, kind: Kind| links.push(Link { from, to, kind });
    for &copy in &wiring.inputs {
        let writers = &process.queue_of(copy).writers;
        let drawn = Vec::from_iter(writers.iter().filter(|writer| shown.contains(writer)));
        drawn
            .iter()
            .for_each(|&&writer| link(Item::Node(writer), Item::Copy(copy), Kind::Flow));
        if !drawn.is_empty() || writers.is_empty() {
            link(Item::Copy(copy), this, Kind::Flow);
        }
    }
    for &queue in &wiring.outputs {
        match process.queues()[queue].copies[..] {
            [] => link(this, Item::Unread(queue), Kind::Flow),
            [copy] if process.readers(copy).is_empty() => link(this, Item::Copy(copy), Kind::Flow),
            _ => {}
        }
    }
    for (other, word) in signals(process, node).filter(|(other, _)| shown.contains(other)) {
        link(Item::Node(other), this, Kind::Signal(word));
    }
    // Most nodes give back what they take, and one arrow will do for both.
    for (item, declared) in shared(process, node) {
        match declared.waiters.binary_search(&node) {
            Ok(_) => link(item, this, Kind::Use),
            Err(_) => link(this, item, Kind::Use),
        }
    }
    links
}

/// The nodes that launch this one, or that it waits for, each with the word for that.
pub fn signals(process: &Process, node: usize) -> impl Iterator<Item = (usize, &'static str)> {
    let (wiring, mentions) = (process.wiring(node), process.nodes()[node].mentions());
    let launch = if wiring.launch == Launch::Spawned {
        "spawn"
    } else {
        "start"
    };
    let is_awaited =
        move |&other: &usize| mentions.contains(&Mention::Awaits(&process.nodes()[other].name));
    let awaited = wiring.directs.iter().copied().filter(is_awaited);
    (wiring.launchers.iter().map(move |&other| (other, launch)))
        .chain(wiring.after.iter().map(|&other| (other, "after")))
        .chain(awaited.map(|other| (other, "wait")))
}

/// The permits and variables that a node uses.
pub fn shared(process: &Process, node: usize) -> Vec<(Item, &Shared)> {
    let position = |all: &[Shared], name: &String| all.partition_point(|other| other.name < *name);
    let item = |mention: Mention| match mention {
        Mention::Acquires(name, ..) | Mention::Releases(name, _) => {
            let index = position(process.permits(), name);
            Some((Item::Permits(index), &process.permits()[index]))
        }
        Mention::Tests(name) | Mention::Changes(name) => {
            let index = position(process.variables(), name);
            Some((Item::Variable(index), &process.variables()[index]))
        }
        _ => None,
    };
    let mut used = Vec::from_iter(
        process.nodes()[node]
            .mentions()
            .into_iter()
            .filter_map(item),
    );
    used.sort_by_key(|&(item, _)| item);
    used.dedup_by_key(|&mut (item, _)| item);
    used
}
