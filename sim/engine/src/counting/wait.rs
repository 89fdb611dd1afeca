//! The ways in which a node can wait.

use forebay_model::Process;

use super::chain::Chain;
use super::totals::{Most, Totals, largest};

/// One copy of one of a node's outputs. Ports compare in the order in which a thread serves them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Port {
    pub output: usize,
    pub copy: usize,
}

/// A way for a node to wait. Each has a *count*, in rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// Counts the rows received from that input. In a node of several threads it counts only those that
    /// came in full buffers.
    ///
    /// There are two such waits for an input. The count of the first is whole buffers, which makes its
    /// bounds sharper. The second is `ragged`: a partial buffer may have come.
    Receive { input: usize, ragged: bool },
    /// Counts the rows sent to that port, with the buffer that waits.
    ///
    /// There are two of these as well. A `flushing` node is sending its last, partial buffers, so its inputs
    /// have ended. Otherwise the count is whole buffers.
    Send { port: Port, flushing: bool },
    /// Waits for that node to finish, and counts nothing.
    After { node: usize },
    /// A script has finished, and left an input unread. `abandoned` says what it counts.
    Finished,
}

pub(super) struct Wait {
    pub node: usize,
    pub kind: Kind,
    /// Further waits of a node with many ports, which this one stands for too.
    pub alike: Vec<Kind>,
    /// Whether the node has several threads.
    pub threaded: bool,
    /// The count is a multiple of this.
    pub step: i128,
    pub edges: Vec<Edge>,
}

/// A wait could be for a node that is in the wait `to`.
pub(super) struct Edge {
    pub to: usize,
    /// From the count of `to`, a lower bound on the count of the wait that has this edge.
    pub chain: Chain,
    /// The output of that node that is awaited, if one is.
    pub output: Option<usize>,
}

impl Wait {
    /// What its count is without any edge: a send has at least the buffer that waits.
    pub fn least(&self) -> i128 {
        if matches!(self.kind, Kind::Send { .. }) {
            self.step
        } else {
            0
        }
    }

    /// All the rows that can ever cross its input or output.
    pub fn most(&self, process: &Process, totals: &Totals) -> Most {
        let wiring = process.wiring(self.node);
        let most = |kind: &Kind| match *kind {
            Kind::Receive { input, .. } => {
                totals.queues[process.copies()[wiring.inputs[input]].queue]
            }
            Kind::Send { port, .. } => totals.written[self.node][port.output],
            Kind::After { .. } | Kind::Finished => None,
        };
        largest(self.alike.iter().chain([&self.kind]).map(most))
    }
}
