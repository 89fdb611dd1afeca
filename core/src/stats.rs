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
    /// The time that all senders together have waited for room. A wait counts once it is over.
    pub send_blocked: Duration,
    /// The time that all receivers together have waited for rows. A wait counts once it is over.
    pub recv_blocked: Duration,
}
