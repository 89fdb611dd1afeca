//! The largest process that is accepted.

/// The rows of a source, and any other count of rows in a process.
pub const ROWS: u64 = 1_000_000_000_000_000_000;
/// The nodes of a process.
pub const NODES: usize = 100_000;
/// The threads of one node.
pub const THREADS: u32 = 10_000;
/// The tasks of one node that a witness may follow at once.
pub const TASKS: usize = 100_000;
/// The inputs and outputs of all threads together.
pub const PORTS: usize = 2_000_000;
/// A buffer length, a group size, a `chunk`, and the `n` of `keep: k/n`.
pub const STRETCH: u64 = 1_000_000_000_000;
/// The entries in one queue's `groups`.
pub const GROUPS: usize = 10_000;
/// The steps in one script.
pub const SCRIPT_STEPS: usize = 10_000;
/// How deep the steps of a script may nest.
pub const SCRIPT_DEPTH: usize = 32;
