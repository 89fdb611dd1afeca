//! The parts of a Go or Rust service: channels, permits and variables.

use serde::{Deserialize, Serialize};

use super::place::Place;

/// The language whose channels a process has. They differ in how they end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Like {
    /// A channel ends once any thread has closed it.
    Go,
    /// A channel ends once every sender is gone, and a send fails once every receiver is.
    Rust,
}

/// The items that can wait in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capacity {
    /// So many. With none, a send and a receive happen together.
    Items(u64),
    /// Any number.
    Unbounded,
}

/// A queue whose items travel singly, and whose readers all compete for each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Channel {
    /// The items that can wait.
    pub capacity: Capacity,
    /// The items waiting at the start.
    pub initial: u64,
    /// Where it is declared.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// A mutex, a semaphore or a pool. Waiters are served in order of arrival.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Permits {
    /// How many there are: 1 for a mutex.
    pub count: u64,
    /// Where they are declared.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// A whole number that all threads share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Variable {
    /// Its value at the start.
    pub first: i64,
    /// Where it is declared.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// How a node's threads come to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Launch {
    /// They run from the beginning.
    #[default]
    AtOnce,
    /// They wait for a script's `start`.
    Started,
    /// It has none at first, and each `spawn` adds one: a *task*.
    Spawned,
}

impl Channel {
    /// An empty channel.
    pub fn new(capacity: Capacity) -> Self {
        Self {
            capacity,
            initial: 0,
            place: None,
        }
    }
}

impl Permits {
    /// All free.
    pub fn new(count: u64) -> Self {
        Self { count, place: None }
    }
}

impl Variable {
    /// With this value at the start.
    pub fn new(first: i64) -> Self {
        Self { first, place: None }
    }
}
