//! What the new parts of a changed process stand for, which an editor of its text needs to know.

use std::collections::BTreeMap;

/// Nodes and queues go by their names. Those of the process before the change have no entry.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    pub nodes: BTreeMap<String, Added>,
    /// For each new queue, the old one whose rows it carries.
    pub queues: BTreeMap<String, String>,
}

/// The job of a new node.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Added {
    /// It does again what this old node does.
    Again(String),
    /// It writes its input to a file, for the source that comes next in the process.
    Saves,
    /// It reads that file back.
    Loads,
}

impl Lineage {
    /// The old queue that this one is, or stands for.
    pub fn queue<'a>(&'a self, name: &'a String) -> &'a String {
        self.queues.get(name).unwrap_or(name)
    }

    /// The old node that this one is, or repeats.
    pub fn node<'a>(&'a self, name: &'a String) -> &'a String {
        match self.nodes.get(name) {
            Some(Added::Again(old)) => old,
            _ => name,
        }
    }
}
