//! A draft's names as indices, with each queue's settings in force.

use forebay_model::process::{Capacity, Draft, Launch, Like, Node, Step};

use crate::ports::{has_step, sends_to, spawns, starts};

pub struct Graph<'a> {
    pub draft: &'a Draft,
    pub nodes: &'a [Node],
    /// One for each mention in an `in`, in the order of declaration, but for those that are shared.
    /// Then one for each channel that nobody reads.
    pub copies: Vec<QueueCopy>,
    /// For each node, its copies.
    pub inputs: Vec<Vec<usize>>,
    pub outputs: Vec<Vec<Output<'a>>>,
    pub after: Vec<Vec<usize>>,
    pub launches: Vec<Launch>,
    /// For each thread, its node. A spawned node has a fixed number of threads for its tasks to use.
    pub node_of: Vec<usize>,
}

pub struct QueueCopy {
    pub bufferlen: u64,
    pub limit: Option<u64>,
    /// The most bytes, and those of one row.
    pub bytes: Option<(u64, u64)>,
    pub is_fair: bool,
    pub drops: bool,
    pub initial: u64,
    /// Each thread that writes the queue, and which of its outputs that is.
    pub writers: Vec<(usize, usize)>,
    pub channel: Option<Channel>,
}

pub struct Channel {
    pub like: Like,
    pub capacity: Capacity,
    /// Each thread that reads it, and which of its inputs that is.
    pub readers: Vec<(usize, usize)>,
    /// Whether any of those is there from the beginning.
    pub is_read: bool,
    /// Whether, under Go's rules, the end of its writers leaves it open.
    pub needs_close: bool,
}

impl QueueCopy {
    pub fn has_no_room(&self) -> bool {
        (self.channel.as_ref()).is_some_and(|channel| channel.capacity == Capacity::Items(0))
    }
}

pub fn port(names: &[String], name: &String) -> usize {
    names.iter().position(|other| other == name).unwrap()
}

pub fn launch(draft: &Draft, node: &Node) -> Launch {
    if draft.nodes.iter().any(|other| spawns(other, node)) {
        Launch::Spawned
    } else if draft.nodes.iter().any(|other| starts(other, node)) {
        Launch::Started
    } else {
        Launch::AtOnce
    }
}

/// Whether, under Go's rules, only a `close` ends this channel. The draft lists all its ports.
pub fn needs_close(draft: &Draft, name: &String) -> bool {
    let closes =
        |step: &Step| matches!(step, Step::CloseInput(own) | Step::CloseOutput(own) if own == name);
    let writers = || (draft.nodes.iter()).filter(|node| node.outputs.contains(name));
    writers().count() == 0
        || writers().any(|node| launch(draft, node) == Launch::Spawned)
        || (draft.nodes.iter()).any(|node| sends_to(node, name) || has_step(node, closes))
}

pub struct Output<'a> {
    pub bufferlen: u64,
    pub groups: &'a [u64],
    pub copies: Vec<usize>,
}

impl<'a> Graph<'a> {
    /// The draft lists all its ports. At most `most_tasks` tasks of one node can be alive.
    pub fn new(draft: &'a Draft, most_tasks: u32) -> Self {
        let nodes = &draft.nodes[..];
        let launches: Vec<Launch> = nodes.iter().map(|node| launch(draft, node)).collect();
        let threads = |node: usize| match launches[node] {
            Launch::Spawned => most_tasks,
            _ => nodes[node].threads,
        };
        let node_of: Vec<usize> = (0..nodes.len())
            .flat_map(|node| (0..threads(node)).map(move |_| node))
            .collect();
        let mut mentions: Vec<&String> = Vec::new();
        let mut inputs = vec![Vec::new(); nodes.len()];
        for (node, read) in nodes.iter().zip(&mut inputs) {
            for name in &node.inputs {
                let is_split = draft.channels.contains_key(name)
                    || draft.queues.get(name).is_some_and(|queue| queue.split);
                let shared = (0..mentions.len())
                    .find(|copy| is_split && mentions[*copy] == name && !read.contains(copy));
                read.push(shared.unwrap_or(mentions.len()));
                mentions.extend(shared.is_none().then_some(name));
            }
        }
        for name in nodes.iter().flat_map(|node| &node.outputs) {
            if draft.channels.contains_key(name) && !mentions.contains(&name) {
                mentions.push(name);
            }
        }
        let bufferlen = |name: &String| match draft.queues.get(name) {
            _ if draft.channels.contains_key(name) => 1,
            own => (own.and_then(|queue| queue.bufferlen)).unwrap_or(draft.bufferlen),
        };
        let users = |name: &String, side: fn(&Node) -> &[String]| -> Vec<(usize, usize)> {
            let port = |node: usize| side(&nodes[node]).iter().position(|port| port == name);
            (0..node_of.len())
                .filter_map(|thread| Some((thread, port(node_of[thread])?)))
                .collect()
        };
        let copy = |name: &String| {
            let queue = draft.queues.get(name).cloned().unwrap_or_default();
            let limit = queue.queuelimit.unwrap_or(draft.queuelimit);
            let channel = draft.channels.get(name);
            let readers = users(name, |node| &node.inputs);
            let is_there =
                |&(thread, _): &(usize, usize)| launches[node_of[thread]] != Launch::Spawned;
            QueueCopy {
                bufferlen: bufferlen(name),
                limit: (limit > 0).then(|| limit.max(bufferlen(name))),
                bytes: (Some(queue.bytelimit.unwrap_or(draft.bytelimit)).filter(|&most| most > 0))
                    .zip(queue.rowbytes.or(draft.rowbytes)),
                is_fair: queue.fair.unwrap_or(draft.fair) && channel.is_none(),
                drops: queue.drops,
                initial: channel.map_or(queue.initial, |channel| channel.initial),
                writers: users(name, |node| &node.outputs),
                channel: channel.map(|channel| Channel {
                    like: draft.like.unwrap(),
                    capacity: channel.capacity,
                    is_read: readers.iter().any(is_there),
                    readers,
                    needs_close: needs_close(draft, name),
                }),
            }
        };
        let output = |name: &String| Output {
            bufferlen: bufferlen(name),
            groups: draft.queues.get(name).map_or(&[], |queue| &queue.groups),
            copies: (0..mentions.len())
                .filter(|&copy| mentions[copy] == name)
                .collect(),
        };
        let named = |name: &String| nodes.iter().position(|node| &node.name == name).unwrap();
        Self {
            draft,
            nodes,
            copies: mentions.iter().map(|name| copy(name)).collect(),
            inputs,
            outputs: nodes
                .iter()
                .map(|node| node.outputs.iter().map(output).collect())
                .collect(),
            after: nodes
                .iter()
                .map(|node| node.after.iter().map(named).collect())
                .collect(),
            launches,
            node_of,
        }
    }

    pub fn named(&self, name: &str) -> usize {
        (self.nodes.iter().position(|node| node.name == name)).unwrap()
    }

    pub fn threads_of(&self, node: usize) -> impl Iterator<Item = usize> {
        (0..self.node_of.len()).filter(move |&thread| self.node_of[thread] == node)
    }

    /// Whose rules the copy follows, if it is a channel.
    pub fn like(&self, copy: usize) -> Option<Like> {
        (self.copies[copy].channel.as_ref()).map(|channel| channel.like)
    }
}
