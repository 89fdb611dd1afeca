//! From a draft to a process.

use std::collections::HashMap;

use super::draft::Draft;
use super::node::Node;
use super::validate::{self, Invalid};
use super::wired::{Process, Queue, QueueCopy, Wiring};

impl Draft {
    /// Validates the draft, and adds a source for each queue that nobody writes.
    pub fn build(self) -> Result<Process, Invalid> {
        Process::new(self)
    }
}

impl Process {
    fn new(draft: Draft) -> Result<Self, Invalid> {
        validate::draft(&draft)?;
        let declared_nodes = draft.nodes.len();
        let mut process = Self {
            draft,
            declared_nodes,
            queues: Vec::new(),
            copies: Vec::new(),
            sharers: Vec::new(),
            wiring: Vec::new(),
        };
        process.wire();
        process.feed_unwritten_queues();
        validate::wired(&process)?;
        Ok(process)
    }

    fn wire(&mut self) {
        let Self {
            draft,
            queues,
            copies,
            sharers,
            wiring,
            ..
        } = self;
        let nodes: HashMap<&str, usize> = draft
            .nodes
            .iter()
            .map(|node| node.name.as_str())
            .zip(0..)
            .collect();
        let mut known: HashMap<&str, usize> = HashMap::new();
        for (index, node) in draft.nodes.iter().enumerate() {
            let mut wires = Wiring::default();
            let mut split_mentions: HashMap<usize, usize> = HashMap::new();
            for (port, name) in node.inputs.iter().chain(&node.outputs).enumerate() {
                let queue = *known.entry(name).or_insert_with(|| {
                    queues.push(Queue::new(name, draft));
                    queues.len() - 1
                });
                if port >= node.inputs.len() {
                    queues[queue].writers.push(index);
                    wires.outputs.push(queue);
                    continue;
                }
                // A node that names a split queue twice reads two copies, and shares each with the
                // nodes that name it as often.
                let is_split = draft.queues.get(name).is_some_and(|own| own.split);
                let shared = is_split.then(|| {
                    let mentions = split_mentions.entry(queue).or_insert(0);
                    *mentions += 1;
                    queues[queue].copies.get(*mentions - 1).copied()
                });
                if let Some(copy) = shared.flatten() {
                    if sharers[copy].is_empty() {
                        sharers[copy].push(copies[copy].reader);
                    }
                    sharers[copy].push(index);
                    wires.inputs.push(copy);
                    queues[queue].split = true;
                    continue;
                }
                queues[queue].copies.push(copies.len());
                wires.inputs.push(copies.len());
                copies.push(QueueCopy {
                    queue,
                    reader: index,
                    input: port,
                });
                sharers.push(Vec::new());
            }
            wires.after = node.after.iter().map(|name| nodes[name.as_str()]).collect();
            wiring.push(wires);
        }
    }

    fn feed_unwritten_queues(&mut self) {
        let mut taken: std::collections::HashSet<String> = self
            .draft
            .nodes
            .iter()
            .map(|node| node.name.clone())
            .collect();
        for (index, queue) in self.queues.iter_mut().enumerate() {
            if !queue.writers.is_empty() || queue.initial > 0 {
                continue;
            }
            let mut source = Node::new(&queue.name).outputs([&queue.name]);
            while !taken.insert(source.name.clone()) {
                source.name.push_str("_source");
            }
            source
                .place
                .clone_from(&self.draft.nodes[self.copies[queue.copies[0]].reader].place);
            queue.writers.push(self.draft.nodes.len());
            self.draft.nodes.push(source);
            self.wiring.push(Wiring {
                outputs: vec![index],
                ..Wiring::default()
            });
        }
    }
}

impl Queue {
    fn new(name: &str, draft: &Draft) -> Self {
        let own = draft.queues.get(name).cloned().unwrap_or_default();
        let bufferlen = own.bufferlen.unwrap_or(draft.bufferlen);
        Self {
            name: name.to_owned(),
            bufferlen,
            limit: forebay::rules::effective_limit(
                own.queuelimit.unwrap_or(draft.queuelimit),
                bufferlen,
            ),
            groups: own.groups,
            drops: own.drops,
            initial: own.initial,
            split: false,
            writers: Vec::new(),
            copies: Vec::new(),
        }
    }
}
