//! What one move does to the queues.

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
}
