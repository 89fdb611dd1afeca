//! What a queue reports of itself.

use std::time::Duration;

/// How full a queue is and has been, and how long its ends have waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The rows waiting.
    pub depth: usize,
    /// The most rows that a send found waiting, its own included.
    pub high_water: usize,
    /// The limit in force, in rows.
    pub limit: Option<usize>,
    /// The time that all senders together have waited for room, waits under way included.
    pub send_blocked: Duration,
    /// The time that all receivers together have waited for rows, waits under way included.
    pub recv_blocked: Duration,
    /// The threads and tasks that are asleep in a send.
    pub senders_waiting: usize,
    /// The threads and tasks that are asleep in a receive.
    pub receivers_waiting: usize,
}
