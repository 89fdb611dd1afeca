//! What one move does that other threads can see.

/// What the rest of a process can see of one step of a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Nothing: the thread started, made a choice or saw an input end.
    Internal,
    /// A copy admitted a buffer.
    Sent {
        /// The copy.
        copy: usize,
        /// The rows of the buffer.
        rows: u64,
    },
    /// A copy that drops, or that its reader has closed, discarded a buffer.
    Discarded {
        /// The copy.
        copy: usize,
        /// The rows of the buffer.
        rows: u64,
    },
    /// The thread took a buffer.
    Took {
        /// The copy.
        copy: usize,
        /// The rows of the buffer.
        rows: u64,
    },
    /// The thread gave up an input.
    ClosedInput {
        /// The copy.
        copy: usize,
    },
    /// The thread ended one output.
    ClosedOutput {
        /// The queue.
        queue: usize,
    },
    /// The thread finished.
    Finished,
    /// The thread handed an item to another, over a channel of capacity 0.
    Met {
        /// The channel's copy.
        copy: usize,
        /// The node that received it.
        node: usize,
        /// Which of that node's threads, from 0.
        thread: usize,
    },
    /// The thread closed a Go channel.
    ClosedChannel {
        /// The channel.
        queue: usize,
    },
    /// The thread sent on a Go channel that was closed, or closed it again. That ends the run.
    Panicked {
        /// The channel.
        queue: usize,
        /// Whether it was a close.
        closes: bool,
    },
    /// The thread joined the line for permits.
    Queued {
        /// The permits.
        permits: usize,
        /// How many it asks for.
        count: u64,
    },
    /// The thread's buffer did not fit a fair copy, so it now waits ahead of all other senders.
    LinedUp {
        /// The copy.
        copy: usize,
        /// The rows of the buffer.
        rows: u64,
    },
    /// The thread got permits.
    Acquired {
        /// The permits.
        permits: usize,
        /// How many.
        count: u64,
    },
    /// The thread gave permits back.
    Released {
        /// The permits.
        permits: usize,
        /// How many.
        count: u64,
        /// Whether that was more than had been taken.
        too_many: bool,
    },
    /// The thread started a node.
    Started {
        /// That node.
        node: usize,
        /// Whether it had been started already.
        again: bool,
    },
    /// The thread spawned a task.
    Spawned {
        /// The task's node.
        node: usize,
        /// Which of that node's threads runs it, from 0. Later tasks reuse it.
        thread: usize,
    },
    /// The thread set a variable, or added to it.
    Changed {
        /// The variable.
        variable: usize,
    },
}

/// What a Go program does not survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The node that panics.
    pub node: usize,
    /// The channel, which is closed.
    pub queue: usize,
    /// Whether the node closes it again. Otherwise it sends on it.
    pub closes: bool,
}

impl Panic {
    /// The counters that record one: 1 more than its node, its channel, and 1 for a close.
    pub(super) const SLOTS: usize = 3;
}
