//! What one run did.

use std::collections::BTreeMap;
use std::panic::Location;

use forebay::explore::{Awaited, Level};

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;

/// How a run failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Threads wait, and nothing is left that could wake them.
    Deadlock,
    /// Threads were still moving under a fair schedule, long after the run should have ended.
    Endless,
    /// A thread or a task panicked, and nothing caught it.
    Panic,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) ending: Ending,
    /// About how many steps the program needs at this size.
    pub(crate) steps: u64,
    /// The work that it took, in steps or their like.
    pub(crate) cost: u64,
    pub(crate) loads: Loads,
}

#[derive(Debug)]
pub(crate) enum Ending {
    Finished,
    /// It failed only after threads had been stalled for longer than is fair to ask.
    Excused,
    /// It had more threads than a run can hold.
    TooManyThreads,
    Failed(Box<Failure>),
    /// The program does what cannot be explored.
    Refused(&'static str),
}

/// A queue across runs: the line that makes it, and how many that line has made before.
pub(crate) type QueueKey = (Site, usize);
pub(crate) type Loads = BTreeMap<QueueKey, Load>;

/// What a queue with a limit had to bear, in rows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    /// Under a limit in bytes, as many rows as fit it at their mean size.
    pub(crate) limit: u64,
    pub(crate) sent: u64,
    /// How far a shrunk limit had to be raised.
    pub(crate) needed: u64,
    pub(crate) was_full: bool,
}

impl Load {
    pub(crate) fn merge(&mut self, other: Self) {
        self.limit = self.limit.max(other.limit);
        self.sent = self.sent.max(other.sent);
        self.needed = self.needed.max(other.needed);
        self.was_full |= other.was_full;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    pub(crate) threads: Vec<Identity>,
    pub(crate) queues: Vec<(Identity, Level)>,
    /// Each thread that has not ended, with all that it waits for.
    pub(crate) waits: Vec<(usize, Vec<Wait>)>,
    pub(crate) panic: Option<Panic>,
    /// Whether time passed while a thread could have moved.
    pub(crate) has_stalled: bool,
}

/// What is known of a thread or a queue without a word from the user.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    /// Such as "thread".
    pub(crate) noun: &'static str,
    pub(crate) name: Option<String>,
    pub(crate) made_at: Option<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    pub(crate) site: Option<Site>,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reason {
    Queue(usize, Awaited),
    /// For a buffer to leave an ordered stage, whose window this queue is.
    Window(usize),
    /// With a thread that holds it, and where it took it.
    Lock(Option<(usize, Site)>),
    Join(usize),
    /// For a future, which may say more itself.
    Future,
    /// For the threads of a scope, if it is not still inside that.
    Scope,
    /// It reads on from "waits", as "for a notification" does.
    Other(&'static str),
    /// It does not wait. Its last call was of this queue.
    Busy(Option<usize>),
}

#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub(crate) thread: usize,
    pub(crate) place: String,
    pub(crate) message: String,
}
