//! A process with its names turned into indices.

use super::doubt::Doubt;
use super::draft::Draft;
use super::limits;
use super::node::{Node, Rows};
use super::service::{Capacity, Launch};
use std::collections::HashMap;

/// Nodes joined by queues, validated. Nodes, queues and copies go by their index in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub(super) draft: Draft,
    pub(super) declared_nodes: usize,
    pub(super) queues: Vec<Queue>,
    /// Their indices, in the order of their names.
    pub(super) queues_by_name: Vec<usize>,
    pub(super) copies: Vec<QueueCopy>,
    /// For each copy that several nodes may read, those that do.
    pub(super) sharers: Vec<Option<Vec<usize>>>,
    pub(super) wiring: Vec<Wiring>,
    pub(super) permits: Vec<Shared>,
    pub(super) variables: Vec<Shared>,
    pub(super) is_service: bool,
    pub(super) doubts: Vec<Doubt>,
}

/// Permits or a variable, with the nodes that use it. The [`Draft`] has its count or first value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shared {
    /// Its key in the draft.
    pub name: String,
    /// The nodes that acquire the permits, or test the variable.
    pub waiters: Vec<usize>,
    /// The nodes that release the permits, or change the variable.
    pub givers: Vec<usize>,
}

/// A queue or a channel, with the settings in force.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Queue {
    /// Unique among the queues.
    pub name: String,
    /// Set for a channel, which has one copy, and a buffer length of 1.
    pub capacity: Option<Capacity>,
    /// The buffer length.
    pub bufferlen: u64,
    /// The limit, raised to the buffer length and then lowered to the rows that `bytelimit` allows;
    /// zero means none. A channel has its capacity here, so [`Self::can_block`] tells whether there
    /// is a limit.
    pub limit: u64,
    /// Whether it is [fair](super::QueueSettings::fair), and one sender could otherwise pass another.
    pub has_line: bool,
    /// See [`QueueSettings::groups`](super::QueueSettings::groups).
    pub groups: Vec<u64>,
    /// See [`QueueSettings::drops`](super::QueueSettings::drops).
    pub drops: bool,
    /// See [`QueueSettings::initial`](super::QueueSettings::initial).
    pub initial: u64,
    /// Whether several nodes share a copy of it. See [`QueueSettings::split`](super::QueueSettings::split).
    pub split: bool,
    /// The nodes that write it.
    pub writers: Vec<usize>,
    /// Its copies, in the order in which a sender serves them. None for a queue that nobody reads.
    pub copies: Vec<usize>,
}

/// A copy of a queue: the buffers that wait for one reader or, in a split queue, for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueCopy {
    /// The queue.
    pub queue: usize,
    /// The first node that reads this copy. [`Process::readers`] gives them all. A channel that
    /// nobody reads has its first writer here.
    pub reader: usize,
    /// Its position among that node's inputs.
    pub input: usize,
}

/// A node's lists of names, as indices.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wiring {
    /// The copies read.
    pub inputs: Vec<usize>,
    /// The queues written.
    pub outputs: Vec<usize>,
    /// The nodes awaited.
    pub after: Vec<usize>,
    /// How its threads come to run.
    pub launch: Launch,
    /// The nodes that start or spawn it.
    pub launchers: Vec<usize>,
    /// The nodes that its script starts, spawns or waits for.
    pub directs: Vec<usize>,
}

impl Process {
    /// The name shown in reports.
    pub fn name(&self) -> &str {
        &self.draft.name
    }

    /// What the process was built from, with the sources that were added.
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    /// A copy of [`Self::draft`] to change and build again. Nodes keep their indices, and the
    /// [doubts](Self::doubts) are left behind.
    pub fn to_draft(&self) -> Draft {
        self.draft.clone()
    }

    /// The draft that it was built from, without [`Self::added_sources`].
    #[doc(hidden)]
    pub fn declared(&self) -> Draft {
        let mut draft = self.to_draft();
        draft.nodes.truncate(self.declared_nodes);
        draft
    }

    /// The nodes: those declared, then [`Self::added_sources`].
    pub fn nodes(&self) -> &[Node] {
        &self.draft.nodes
    }

    /// The sources that were added to feed queues that nobody writes.
    pub fn added_sources(&self) -> &[Node] {
        &self.draft.nodes[self.declared_nodes..]
    }

    /// The queues, in the order of their first mention.
    pub fn queues(&self) -> &[Queue] {
        &self.queues
    }

    /// The permits, in the order of their names.
    pub fn permits(&self) -> &[Shared] {
        &self.permits
    }

    /// The variables, in the order of their names.
    pub fn variables(&self) -> &[Shared] {
        &self.variables
    }

    /// Whether it has any part of a service: more than queues, and scripts on one thread.
    #[doc(hidden)]
    pub fn is_service(&self) -> bool {
        self.is_service
    }

    /// The most tasks of one node that a run may have alive. Proofs cover any number.
    #[doc(hidden)]
    pub fn most_tasks(&self) -> u32 {
        let spawned = self
            .wiring
            .iter()
            .filter(|wiring| wiring.launch == Launch::Spawned);
        let ports: usize = spawned
            .map(|wiring| 1 + wiring.inputs.len() + wiring.outputs.len())
            .sum();
        (limits::PORTS / 4)
            .checked_div(ports)
            .map_or(1, |most| most.clamp(1, limits::TASKS) as u32)
    }

    /// The copies of all queues.
    pub fn copies(&self) -> &[QueueCopy] {
        &self.copies
    }

    /// What the node with this index reads, writes and awaits.
    #[inline]
    pub fn wiring(&self, node: usize) -> &Wiring {
        &self.wiring[node]
    }

    /// The queue that this is a copy of.
    #[inline]
    pub fn queue_of(&self, copy: usize) -> &Queue {
        &self.queues[self.copies[copy].queue]
    }

    /// The nodes that read this copy. Only a split queue or a channel can have several.
    #[inline]
    pub fn readers(&self, copy: usize) -> &[usize] {
        let alone = std::slice::from_ref(&self.copies[copy].reader);
        self.sharers[copy].as_deref().unwrap_or(alone)
    }

    /// The position of a copy among the inputs of one of its readers.
    #[doc(hidden)]
    pub fn input_of(&self, reader: usize, copy: usize) -> usize {
        if reader == self.copies[copy].reader {
            return self.copies[copy].input;
        }
        let position = self.wiring[reader]
            .inputs
            .iter()
            .position(|&input| input == copy);
        position.expect("the node reads the copy")
    }

    /// A queue that some node reads or writes.
    #[doc(hidden)]
    pub fn queue_named(&self, name: &str) -> usize {
        let is_before = |&queue: &usize| self.queues[queue].name.as_str() < name;
        self.queues_by_name[self.queues_by_name.partition_point(is_before)]
    }

    /// Whether a node reads or writes a channel.
    #[doc(hidden)]
    pub fn uses_a_channel(&self, node: usize) -> bool {
        let wiring = self.wiring(node);
        let read = wiring.inputs.iter().map(|&copy| self.queue_of(copy));
        read.chain(wiring.outputs.iter().map(|&queue| &self.queues[queue]))
            .any(|queue| queue.capacity.is_some())
    }

    /// The sources, in groups that each have one size.
    #[doc(hidden)]
    pub fn datasets(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut named) = (Vec::new(), HashMap::new());
        let nodes = self.nodes().iter().enumerate();
        for (source, node) in nodes.filter(|(_, node)| node.is_source()) {
            let next = groups.len();
            let group = node
                .dataset
                .as_ref()
                .map_or(next, |name| *named.entry((name, node.rows)).or_insert(next));
            groups.resize(next.max(group + 1), Vec::new());
            groups[group].push(source);
        }
        groups
    }

    /// Those [`Self::datasets`] that may have any size.
    #[doc(hidden)]
    pub fn open_datasets(&self) -> Vec<Vec<usize>> {
        let mut groups = self.datasets();
        groups.retain(|sources| self.nodes()[sources[0]].rows == Rows::Any);
        groups
    }

    /// The sources of any size.
    pub fn open_sources(&self) -> impl Iterator<Item = usize> + '_ {
        let nodes = self.nodes();
        (0..nodes.len()).filter(|&index| nodes[index].is_source() && nodes[index].rows == Rows::Any)
    }
}

impl Queue {
    /// Whether a sender can ever have to wait for it.
    pub fn can_block(&self) -> bool {
        (self.limit > 0 || self.is_rendezvous()) && !self.drops
    }

    /// The most rows in one buffer. One that is a row short of full still takes a whole group.
    #[doc(hidden)]
    pub fn largest_buffer(&self) -> u64 {
        let group = self.groups.iter().copied().fold(1, u64::max);
        self.bufferlen.strict_sub(1).strict_add(group)
    }

    /// Whether it is a channel of capacity 0.
    pub fn is_rendezvous(&self) -> bool {
        self.capacity == Some(Capacity::Items(0))
    }
}
