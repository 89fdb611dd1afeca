//! One way in which reality may differ from a process's model.

use serde::{Deserialize, Serialize};

use crate::process::{Draft, Keep, Node, Process, Read, Rows, Write};

/// A change to the node or queue of this name. Its JSON form is in the reports of `fuzz`, and in
/// stored witnesses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Change {
    Size {
        node: String,
        rows: u64,
    },
    Keep {
        node: String,
        kept: u64,
        of: u64,
    },
    Copies {
        node: String,
        copies: u64,
    },
    /// The outputs get `chunk` rows in turn.
    Skew {
        node: String,
        chunk: u64,
    },
    /// The queue's largest group has this many rows.
    Group {
        queue: String,
        rows: u64,
    },
    Threads {
        node: String,
        threads: u64,
    },
    /// The inputs are read to their ends one after another, from the one at this position on.
    ReadOrder {
        node: String,
        first: usize,
    },
}

/// The process with these changes, or why they do not fit it.
pub fn apply(process: &Process, changes: &[Change]) -> Result<Process, String> {
    let mut draft = process.to_draft();
    for change in changes {
        let unfit = || format!("a change does not fit `{}`", change.subject());
        change.apply(&mut draft).ok_or_else(unfit)?;
    }
    draft.build().map_err(|invalid| invalid.message)
}

impl Change {
    /// The name of the node or queue.
    pub fn subject(&self) -> &str {
        match self {
            Self::Group { queue, .. } => queue,
            Self::Size { node, .. }
            | Self::Keep { node, .. }
            | Self::Copies { node, .. }
            | Self::Skew { node, .. }
            | Self::Threads { node, .. }
            | Self::ReadOrder { node, .. } => node,
        }
    }

    /// The node that is changed.
    pub fn node<'a>(&self, process: &'a Process) -> Option<&'a Node> {
        let node = process
            .nodes()
            .iter()
            .find(|node| node.name == self.subject());
        node.filter(|_| !matches!(self, Self::Group { .. }))
    }

    /// The number that says how large the change is.
    pub fn amount(&mut self) -> Option<&mut u64> {
        match self {
            Self::Size { rows: amount, .. }
            | Self::Keep { kept: amount, .. }
            | Self::Copies { copies: amount, .. }
            | Self::Skew { chunk: amount, .. }
            | Self::Group { rows: amount, .. }
            | Self::Threads {
                threads: amount, ..
            } => Some(amount),
            Self::ReadOrder { .. } => None,
        }
    }

    /// The amount that comes nearest to the process as it is.
    pub fn least(&self, process: &Process) -> u64 {
        let Some(node) = self.node(process) else {
            let settings = process.draft().queues.get(self.subject());
            return settings
                .and_then(|queue| queue.groups.iter().copied().max())
                .unwrap_or(1);
        };
        match (self, node.rows, node.keep, node.write) {
            (Self::Size { .. }, Rows::Exactly(rows), ..) => rows,
            (Self::Keep { .. }, _, Keep::Fraction { kept, .. }, _) => kept,
            (Self::Keep { of, .. }, ..) => *of,
            (Self::Copies { .. }, ..) => node.copies,
            (Self::Skew { .. }, .., Write::RoundRobin { chunk }) => chunk,
            (Self::Skew { .. }, ..) => 1,
            (Self::Threads { .. }, ..) => node.threads.into(),
            _ => 0,
        }
    }

    fn apply(&self, draft: &mut Draft) -> Option<()> {
        if let Self::Group { queue, rows } = self {
            let groups = &mut draft.queues.entry(queue.clone()).or_default().groups;
            match groups.iter_mut().max() {
                Some(largest) => *largest = *rows,
                None => groups.push(*rows),
            }
            return Some(());
        }
        let node = draft
            .nodes
            .iter_mut()
            .find(|node| node.name == self.subject())?;
        match *self {
            Self::Size { rows, .. } => {
                node.rows = Rows::Exactly(rows);
                let dataset = node.dataset.clone();
                let is_alike = |other: &&mut Node| {
                    dataset.is_some() && other.dataset == dataset && other.is_source()
                };
                let alike = draft.nodes.iter_mut().filter(is_alike);
                alike.for_each(|other| other.rows = Rows::Exactly(rows));
            }
            Self::Keep { kept, of, .. } => node.keep = Keep::Fraction { kept, of },
            Self::Copies { copies, .. } => node.copies = copies,
            Self::Skew { chunk, .. } => node.write = Write::RoundRobin { chunk },
            Self::Threads { threads, .. } => node.threads = threads.try_into().ok()?,
            Self::ReadOrder { first, .. } => {
                node.inputs.get(first)?;
                node.inputs.rotate_left(first);
                (node.read, node.threads) = (Read::Concat, 1);
            }
            Self::Group { .. } => {}
        }
        Some(())
    }
}
