//! From a draft to a process.

use std::collections::HashMap;

use super::draft::Draft;
use super::feature::Feature;
use super::node::Node;
use super::rules::Invalid;
use super::script::Mention;
use super::service::{Capacity, Launch};
use super::validate;
use super::wired::Shared;
use super::wired::{Process, Queue, QueueCopy, Wiring};
use std::cell::OnceCell;

impl Draft {
    /// Validates the draft, and adds a source for each queue that nobody writes.
    pub fn build(self) -> Result<Process, Invalid> {
        Process::new(self)
    }
}

impl Process {
    fn new(mut draft: Draft) -> Result<Self, Invalid> {
        draft.complete_ports();
        validate::draft(&draft)?;
        let declared_nodes = draft.nodes.len();
        let mut process = Self {
            draft,
            declared_nodes,
            queues: Vec::new(),
            queues_by_name: Vec::new(),
            copies: Vec::new(),
            sharers: Vec::new(),
            wiring: Vec::new(),
            permits: Vec::new(),
            variables: Vec::new(),
            is_service: false,
            doubts: Vec::new(),
        };
        process.wire();
        process.queues_by_name.extend(0..process.queues.len());
        (process.queues_by_name).sort_unstable_by_key(|&queue| &process.queues[queue].name);
        process.feed_unwritten_queues();
        process.keep_unread_channels();
        process.wire_scripts();
        process.form_lines();
        process.is_service = !process.uses_only(|feature| !matches!(feature, Feature::Service(_)));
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
                let is_channel = queues[queue].capacity.is_some();
                let is_split =
                    is_channel || draft.queues.get(name).is_some_and(|queue| queue.split);
                let shared = is_split.then(|| {
                    let mentions = split_mentions.entry(queue).or_insert(0);
                    *mentions += 1;
                    queues[queue].copies.get(*mentions - 1).copied()
                });
                if let Some(copy) = shared.flatten() {
                    sharers[copy]
                        .get_or_insert_with(|| vec![copies[copy].reader])
                        .push(index);
                    wires.inputs.push(copy);
                    queues[queue].split = !is_channel;
                    continue;
                }
                queues[queue].copies.push(copies.len());
                wires.inputs.push(copies.len());
                copies.push(QueueCopy {
                    queue,
                    reader: index,
                    input: port,
                });
                sharers.push(None);
            }
            wires.after = node.after.iter().map(|name| nodes[name.as_str()]).collect();
            wiring.push(wires);
        }
    }

    /// Such a channel fills up, so it needs its copy.
    fn keep_unread_channels(&mut self) {
        for (index, queue) in self.queues.iter_mut().enumerate() {
            if queue.capacity.is_some() && queue.copies.is_empty() {
                queue.copies.push(self.copies.len());
                self.copies.push(QueueCopy {
                    queue: index,
                    reader: queue.writers[0],
                    input: 0,
                });
                self.sharers.push(Some(Vec::new()));
            }
        }
    }

    fn wire_scripts(&mut self) {
        let Self {
            draft,
            wiring,
            permits,
            variables,
            ..
        } = self;
        let unused = |name: &String| Shared {
            name: name.clone(),
            waiters: Vec::new(),
            givers: Vec::new(),
        };
        *permits = draft.permits.keys().map(unused).collect();
        *variables = draft.variables.keys().map(unused).collect();
        let nodes: OnceCell<HashMap<&String, usize>> = OnceCell::new();
        let node = |name: &String| {
            nodes.get_or_init(|| draft.nodes.iter().map(|node| &node.name).zip(0..).collect())[name]
        };
        for (index, drafted) in draft.nodes.iter().enumerate() {
            for mention in drafted.mentions() {
                let users = match mention {
                    Mention::Reads(_) | Mention::Writes(_) | Mention::Closes(..) => continue,
                    Mention::Acquires(name, ..) => &mut named(permits, name).waiters,
                    Mention::Releases(name, _) => &mut named(permits, name).givers,
                    Mention::Tests(name) => &mut named(variables, name).waiters,
                    Mention::Changes(name) => &mut named(variables, name).givers,
                    Mention::Awaits(name) => {
                        wiring[index].directs.push(node(name));
                        continue;
                    }
                    Mention::Starts(name) | Mention::Spawns(name) => {
                        wiring[index].directs.push(node(name));
                        let launched = &mut wiring[node(name)];
                        let is_spawn = matches!(mention, Mention::Spawns(_));
                        launched.launch = if is_spawn {
                            Launch::Spawned
                        } else {
                            Launch::Started
                        };
                        &mut launched.launchers
                    }
                };
                users.extend((users.last() != Some(&index)).then_some(index));
            }
        }
    }

    /// A lone sender has nobody to pass. Single rows need no line either, since each fits as well as
    /// any other; only a script's `select` could tell.
    fn form_lines(&mut self) {
        let Self {
            draft,
            queues,
            wiring,
            ..
        } = self;
        for queue in queues.iter_mut().filter(|queue| queue.capacity.is_none()) {
            let given = draft.queues.get(&queue.name).and_then(|queue| queue.fair);
            let has_several_threads = |&node: &usize| {
                draft.nodes[node].threads > 1 || wiring[node].launch == Launch::Spawned
            };
            let is_scripted = |&node: &usize| draft.nodes[node].script.is_some();
            queue.has_line = given.unwrap_or(draft.fair)
                && queue.can_block()
                && !queue.copies.is_empty()
                && (queue.writers.len() > 1 || queue.writers.iter().any(has_several_threads))
                && (queue.bufferlen > 1
                    || !queue.groups.is_empty()
                    || queue.writers.iter().any(is_scripted));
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
            if !queue.writers.is_empty() || queue.initial > 0 || queue.capacity.is_some() {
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

fn named<'a>(all: &'a mut [Shared], name: &String) -> &'a mut Shared {
    &mut all[all.partition_point(|other| other.name < *name)]
}

impl Queue {
    fn new(name: &str, draft: &Draft) -> Self {
        let mut queue = draft.queues.get(name).cloned().unwrap_or_default();
        let channel = draft.channels.get(name);
        if let Some(channel) = channel {
            (queue.bufferlen, queue.initial) = (Some(1), channel.initial);
            queue.queuelimit = Some(match channel.capacity {
                Capacity::Items(items) => items,
                Capacity::Unbounded => 0,
            });
        }
        let bufferlen = queue.bufferlen.unwrap_or(draft.bufferlen);
        let by_rows = forebay::rules::effective_limit(
            queue.queuelimit.unwrap_or(draft.queuelimit),
            bufferlen,
        );
        let bytes = if channel.is_some() {
            0
        } else {
            draft.bytelimit_of(name)
        };
        Self {
            name: name.to_owned(),
            capacity: channel.map(|channel| channel.capacity),
            bufferlen,
            limit: forebay::rules::limit_in_rows(
                by_rows,
                bytes,
                draft.rowbytes_of(name).unwrap_or(0),
            ),
            has_line: false,
            groups: queue.groups,
            drops: queue.drops,
            initial: queue.initial,
            split: false,
            writers: Vec::new(),
            copies: Vec::new(),
        }
    }
}
