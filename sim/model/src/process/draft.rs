//! A process that is still being put together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::limits;
use super::node::Node;
use super::place::Place;
use super::service::{Capacity, Channel, Like, Permits, Variable};

/// A process before validation. [`Process::to_draft`](super::Process::to_draft) gives one back, to
/// try a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Draft {
    /// Shown in reports.
    pub name: String,
    /// The `system` buffer length.
    pub bufferlen: u64,
    /// The `system` limit; zero means none.
    pub queuelimit: u64,
    /// The `system` limit in bytes; zero means none.
    pub bytelimit: u64,
    /// The `system` size of a row in bytes.
    pub rowbytes: Option<u64>,
    /// Whether queues that do not say are [fair](QueueSettings::fair).
    pub fair: bool,
    /// The settings of single queues.
    pub queues: BTreeMap<String, QueueSettings>,
    /// Whose rules the channels follow. A process with channels must say.
    pub like: Option<Like>,
    /// They share one set of names with the queues.
    pub channels: BTreeMap<String, Channel>,
    /// By name.
    pub permits: BTreeMap<String, Permits>,
    /// By name.
    pub variables: BTreeMap<String, Variable>,
    /// In the order of declaration, which is the order in which a queue's copies are served.
    pub nodes: Vec<Node>,
}

/// What one queue sets for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct QueueSettings {
    /// Replaces the `system` buffer length.
    pub bufferlen: Option<u64>,
    /// Replaces the `system` limit; zero means none.
    pub queuelimit: Option<u64>,
    /// Replaces the `system` limit in bytes; zero means none. It needs a `rowbytes`, and is not
    /// raised to the buffer length.
    pub bytelimit: Option<u64>,
    /// Replaces the `system` size of a row.
    pub rowbytes: Option<u64>,
    /// Whether senders that wait go in order of arrival, and no new one passes them.
    pub fair: Option<bool>,
    /// The group sizes that each writing thread produces, repeated. Empty on a plain queue.
    pub groups: Vec<u64>,
    /// Whether a buffer that a copy does not admit is discarded, so that its sender never waits.
    pub drops: bool,
    /// The rows waiting in each copy at the start, in buffers of `bufferlen` with the partial one
    /// last. They must fit the limit, and the queue must have no groups. A queue that has some
    /// needs no writer.
    pub initial: u64,
    /// Whether the nodes that read it share one copy and compete for its buffers, as the threads of
    /// one node do. Some node must write it, and no script may read it.
    pub split: bool,
    /// Where these settings stand.
    #[serde(skip)]
    pub place: Option<Place>,
}

impl Draft {
    /// A process with no nodes, the default buffer length and no limit.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            bufferlen: forebay::rules::DEFAULT_BUFFER_LEN,
            queuelimit: 0,
            bytelimit: 0,
            rowbytes: None,
            fair: false,
            queues: BTreeMap::new(),
            like: None,
            channels: BTreeMap::new(),
            permits: BTreeMap::new(),
            variables: BTreeMap::new(),
            nodes: Vec::new(),
        }
    }

    /// Sets the `system` buffer length and limit.
    pub fn system(self, bufferlen: u64, queuelimit: u64) -> Self {
        Self {
            bufferlen,
            queuelimit,
            ..self
        }
    }

    /// The size of a queue's rows, if it or `system` gives one.
    #[doc(hidden)]
    pub fn rowbytes_of(&self, queue: &str) -> Option<u64> {
        let given = self.queues.get(queue).and_then(|queue| queue.rowbytes);
        given.or(self.rowbytes)
    }

    /// A queue's limit in bytes; zero means none.
    #[doc(hidden)]
    pub fn bytelimit_of(&self, queue: &str) -> u64 {
        let given = self.queues.get(queue).and_then(|queue| queue.bytelimit);
        given.unwrap_or(self.bytelimit)
    }

    /// Gives one queue a limit of so many rows, or none for zero. Its `bytelimit` is raised as far
    /// as that needs.
    #[doc(hidden)]
    pub fn set_limit(&mut self, queue: &str, rows: u64) {
        let (bytes, each) = (self.bytelimit_of(queue), self.rowbytes_of(queue));
        let needed = rows.saturating_mul(each.unwrap_or(1));
        let queue = self.queues.entry(queue.to_owned()).or_default();
        queue.queuelimit = Some(rows);
        if bytes > 0 && (rows == 0 || bytes < needed) {
            queue.bytelimit = Some(if needed > limits::ROWS { 0 } else { needed });
        }
    }

    /// The draft without the places of its parts, so that it equals the same process from another text.
    #[doc(hidden)]
    pub fn placeless(mut self) -> Self {
        let places = (self.nodes.iter_mut().map(|node| &mut node.place))
            .chain(self.queues.values_mut().map(|queue| &mut queue.place))
            .chain(self.channels.values_mut().map(|channel| &mut channel.place))
            .chain(self.permits.values_mut().map(|permits| &mut permits.place))
            .chain(
                self.variables
                    .values_mut()
                    .map(|variable| &mut variable.place),
            );
        places.for_each(|place| *place = None);
        self
    }

    /// Says whose rules the channels follow.
    pub fn like(self, like: Like) -> Self {
        Self {
            like: Some(like),
            ..self
        }
    }

    /// Declares an empty channel.
    pub fn channel(mut self, name: impl Into<String>, capacity: Capacity) -> Self {
        self.channels.insert(name.into(), Channel::new(capacity));
        self
    }

    /// Declares permits: 1 for a mutex.
    pub fn permits(mut self, name: impl Into<String>, count: u64) -> Self {
        self.permits.insert(name.into(), Permits::new(count));
        self
    }

    /// Declares a variable.
    pub fn variable(mut self, name: impl Into<String>, first: i64) -> Self {
        self.variables.insert(name.into(), Variable::new(first));
        self
    }

    /// Adds a node.
    pub fn node(mut self, node: Node) -> Self {
        self.nodes.push(node);
        self
    }
}
