//! A hang, and a process at one moment. Nodes and copies go by their index in the [`Process`](crate::Process).

use crate::machine::Panic;
use crate::process::Comparison;
use crate::witness::Witness;

/// A state in which a run has failed, and the way there: some node can never finish, daemons wait
/// only for each other, or a thread has panicked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hang {
    /// The kind of hang.
    pub cause: Cause,
    /// The waits that never end. Threads of a node that wait alike share an entry.
    pub blocked: Vec<Blocked>,
    /// Indices into `blocked`: each waits for the next, and the last for the first. Where the
    /// waits end at a node that has stopped reading, this is the chain that leads to it.
    pub cycle: Vec<usize>,
    /// In a livelock, the nodes that move for ever.
    pub circling: Vec<usize>,
    /// What ended the run, where the cause is a panic. No wait is then listed.
    pub panic: Option<Panic>,
    /// The whole process at that moment.
    pub last: Frame,
    /// The run that leads there.
    pub witness: Witness,
}

/// The kind of a hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A thread waits to send for ever.
    Backpressure,
    /// Threads only wait for rows, other nodes, permits or variables.
    Starvation,
    /// Rows circle for ever.
    Livelock,
    /// A thread sends on a closed Go channel, or closes it again.
    Panic,
}

/// Threads of one node that wait for the same thing. A node that waits for any of several
/// queues has an entry for each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Blocked {
    /// The node.
    pub node: usize,
    /// What they wait for.
    pub on: Wait,
    /// How many of the node's threads wait so. Tasks may be more than this can say.
    pub threads: u32,
}

/// What a thread waits for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Wait {
    /// Room in a copy.
    Send {
        /// The copy.
        copy: usize,
        /// The rows in the buffer to be sent.
        rows: u64,
    },
    /// A buffer from a copy, or its end.
    Receive {
        /// The copy.
        copy: usize,
    },
    /// The end of other nodes.
    After {
        /// Those that have not finished.
        nodes: Vec<usize>,
    },
    /// Permits.
    Acquire {
        /// Which.
        permits: usize,
        /// How many it asks for.
        count: u64,
        /// The nodes that have taken some and not given them back. Empty where that is not known,
        /// since one node releases what another took.
        holders: Vec<usize>,
        /// Where enough are free, the node whose larger request is ahead in the line.
        behind: Option<usize>,
    },
    /// That a variable compares so with a value.
    When {
        /// The variable.
        variable: usize,
        /// How it must stand to `value`.
        is: Comparison,
        /// The right-hand side.
        value: i64,
    },
}

/// A process at one moment of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The rows waiting in each copy.
    pub waiting: Vec<u64>,
    /// What each node is doing.
    pub nodes: Vec<Activity>,
    /// For each node, the rows that it has written if it is a source, and otherwise zero.
    pub made: Vec<u64>,
    /// How many of each set of permits are free.
    pub free: Vec<u64>,
    /// The value of each variable.
    pub values: Vec<i64>,
}

/// What a node is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// One of its threads can move.
    Running,
    /// None can, and these are their waits.
    Waiting(Vec<Wait>),
    /// All have finished.
    Finished,
    /// Nobody has started it.
    Unstarted,
}

impl Cause {
    /// The word for it in reports: `backpressure`, `starvation`, `livelock` or `panic`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Backpressure => "backpressure",
            Self::Starvation => "starvation",
            Self::Livelock => "livelock",
            Self::Panic => "panic",
        }
    }
}
