//! A draft's names as indices, with each queue's settings in force.

use forebay_model::process::{Draft, Node};

pub struct Graph<'a> {
    pub nodes: &'a [Node],
    /// One for each mention in an `in`, in the order of declaration, but for those that are shared.
    pub copies: Vec<QueueCopy>,
    /// For each node, its copies.
    pub inputs: Vec<Vec<usize>>,
    pub outputs: Vec<Vec<Output<'a>>>,
    pub after: Vec<Vec<usize>>,
    /// For each thread, its node.
    pub node_of: Vec<usize>,
}

pub struct QueueCopy {
    pub bufferlen: u64,
    pub limit: Option<u64>,
    pub drops: bool,
    pub initial: u64,
    /// Each thread that writes the queue, and which of its outputs that is.
    pub writers: Vec<(usize, usize)>,
}

pub struct Output<'a> {
    pub bufferlen: u64,
    pub groups: &'a [u64],
    pub copies: Vec<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        let nodes = &draft.nodes[..];
        let node_of: Vec<usize> = (0..nodes.len())
            .flat_map(|node| (0..nodes[node].threads).map(move |_| node))
            .collect();
        let mut mentions: Vec<&String> = Vec::new();
        let mut inputs = vec![Vec::new(); nodes.len()];
        for (node, own) in nodes.iter().zip(&mut inputs) {
            for name in &node.inputs {
                let is_split = draft.queues.get(name).is_some_and(|queue| queue.split);
                let shared = (0..mentions.len())
                    .find(|copy| is_split && mentions[*copy] == name && !own.contains(copy));
                own.push(shared.unwrap_or(mentions.len()));
                mentions.extend(shared.is_none().then_some(name));
            }
        }
        let bufferlen = |name: &String| {
            let own = draft.queues.get(name).and_then(|queue| queue.bufferlen);
            own.unwrap_or(draft.bufferlen)
        };
        let copy = |name: &String| {
            let own = draft.queues.get(name).cloned().unwrap_or_default();
            let limit = own.queuelimit.unwrap_or(draft.queuelimit);
            let port = |node: usize| nodes[node].outputs.iter().position(|out| out == name);
            QueueCopy {
                bufferlen: bufferlen(name),
                limit: (limit > 0).then(|| limit.max(bufferlen(name))),
                drops: own.drops,
                initial: own.initial,
                writers: (0..node_of.len())
                    .filter_map(|thread| Some((thread, port(node_of[thread])?)))
                    .collect(),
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
            node_of,
        }
    }
}
