//! The report of a hang, as data and as text.

use std::fmt;

/// Threads and tasks that wait for each other for ever. As text, it has one line for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hang {
    /// The threads, in the order of their names.
    pub blocked: Vec<Blocked>,
}

/// One thread or task of a [`Hang`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocked {
    /// The name under which the thread entered the monitor.
    pub node: String,
    /// What it waits for. There are several in a [`Select`](crate::Select) or a task. A task that only
    /// awaits [`closed`](crate::Sender::closed) has none.
    pub waits: Vec<Waiting>,
}

/// One operation that cannot go ahead.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Waiting {
    /// The queue's name.
    pub queue: String,
    /// Whether the thread sends or receives.
    pub operation: Operation,
    /// The rows in the queue.
    pub depth: usize,
    /// The queue's limit.
    pub limit: Option<usize>,
    /// The names of the threads that hold the queue's other ends, sorted and without repeats.
    pub peers: Vec<String>,
}

/// What a thread waits to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Send a buffer.
    Send {
        /// The rows in it.
        rows: usize,
    },
    /// Receive a buffer.
    Receive,
}

impl Hang {
    /// Whether a thread waits to send. Otherwise the cause is starvation: all wait for rows.
    pub fn is_backpressure(&self) -> bool {
        let mut waits = self.blocked.iter().flat_map(|blocked| &blocked.waits);
        waits.any(|waiting| waiting.operation != Operation::Receive)
    }
}

impl fmt::Display for Hang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = if self.is_backpressure() {
            "backpressure"
        } else {
            "starvation"
        };
        write!(f, "hang by {cause}")?;
        self.blocked
            .iter()
            .try_for_each(|blocked| write!(f, "\n  {blocked}"))
    }
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waits: Vec<String> = self.waits.iter().map(Waiting::to_string).collect();
        let waits = if waits.is_empty() {
            "for a queue to close".to_owned()
        } else {
            waits.join(", or ")
        };
        write!(f, "{} waits {waits}", quoted(&self.node))
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let queue = quoted(&self.queue);
        let peers: Vec<String> = self.peers.iter().map(|peer| quoted(peer)).collect();
        let peers = peers.join(", ");
        let Operation::Send { rows } = self.operation else {
            return write!(
                f,
                "for rows from {queue}, which is empty (written by {peers})"
            );
        };
        let noun = if rows == 1 { "row" } else { "rows" };
        let [rows, depth, limit] = [rows, self.depth, self.limit.unwrap_or(0)].map(with_commas);
        write!(
            f,
            "to send {rows} {noun} to {queue}, which holds {depth} of {limit} (read by {peers})"
        )
    }
}

/// Control characters are escaped, so that a name cannot drive a terminal.
fn quoted(name: &str) -> String {
    let shown = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    format!("`{}`", name.chars().map(shown).collect::<String>())
}

fn with_commas(number: usize) -> String {
    match number / 1_000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1_000),
    }
}
