//! Who waits for whom.

use std::fmt;

use forebay_model::process::Place;
use forebay_model::words::{count, list, name, number};

/// The threads of one kind that are in the same wait. Its `Display` form is a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocked {
    /// The command, then the thread if it is not the first. A recorded thread or task has its own name.
    pub node: String,
    /// What they wait for.
    pub on: WaitKind,
    /// The pipe, channel or lock, in words.
    pub object: Option<String>,
    /// What that holds and what it can hold: bytes for a pipe, and rows for a channel.
    pub level: Option<(u64, u64)>,
    /// Those who could end the wait, where that is known.
    pub nodes: Vec<String>,
    /// How many threads or tasks wait so.
    pub threads: u64,
    /// The processes that they are in. It is empty for recorded ones.
    pub processes: Vec<u32>,
    /// The call, if it is recorded.
    pub place: Option<Place>,
    /// The waits of `nodes`, as indices into the list that this is in.
    pub(super) awaits: Vec<usize>,
}

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum WaitKind {
    /// Room in a recorded channel.
    Send,
    /// A row of a recorded channel.
    Receive,
    /// Room in a pipe or a Unix socket.
    Write,
    /// Bytes from one.
    Read,
    /// A reader to open a FIFO.
    OpenToWrite,
    /// A writer to open one.
    OpenToRead,
    /// The end of a child process.
    Child,
    /// The end of a thread.
    Join,
    /// A mutex, or a lock on a file.
    Lock,
    /// A recorded semaphore's permits.
    Permits,
    /// Another thread, in a way that the system does not show.
    Thread,
    /// Something beyond the program, such as a clock, a terminal or the network.
    Outside,
}

impl WaitKind {
    /// The word for it in JSON, which is that of `check` where there is one.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Send | Self::Write => "send",
            Self::Receive | Self::Read => "receive",
            Self::OpenToWrite | Self::OpenToRead => "open",
            Self::Child | Self::Join => "after",
            Self::Lock | Self::Permits => "acquire",
            Self::Thread => "thread",
            Self::Outside => "outside",
        }
    }
}

impl Blocked {
    /// Indices of waits of which each waits for the next, and the last for the first. Empty if there
    /// are none. A wait for room begins it, if one can.
    pub fn cycle(all: &[Self]) -> Vec<usize> {
        let mut starts = Vec::from_iter(0..all.len());
        starts.sort_by_key(|&start| !all[start].wants_room());
        starts
            .into_iter()
            .find_map(|start| shortest_cycle(all, start))
            .unwrap_or_default()
    }

    pub(super) fn wants_room(&self) -> bool {
        matches!(self.on, WaitKind::Send | WaitKind::Write)
    }
}

fn shortest_cycle(all: &[Blocked], start: usize) -> Option<Vec<usize>> {
    let (mut paths, mut seen) = (
        std::collections::VecDeque::from([vec![start]]),
        vec![false; all.len()],
    );
    while let Some(path) = paths.pop_front() {
        for &next in &all[*path.last()?].awaits {
            if next == start {
                return Some(path);
            } else if !std::mem::replace(&mut seen[next], true) {
                paths.push_back([&path[..], &[next]].concat());
            }
        }
    }
    None
}

/// Whether a program that has come to rest so is stuck. One that has done its work and stays up
/// only waits for more.
pub(super) fn is_deadlock(all: &[Blocked]) -> bool {
    use WaitKind::*;
    let threads = |kinds: &[WaitKind]| -> u64 {
        all.iter()
            .filter(|blocked| kinds.contains(&blocked.on))
            .map(|blocked| blocked.threads)
            .sum()
    };
    // Idle workers may wait for a lock too, behind one that waits for work.
    let is_knot = threads(&[Lock]) > 1 || !Blocked::cycle(all).is_empty();
    threads(&[Send, Write, OpenToWrite]) > 0
        || threads(&[OpenToRead]) > 1
        || (threads(&[Thread, Receive]) == 0 && is_knot)
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", name(&self.node))?;
        if self.threads > 1 {
            write!(f, " ({} of them)", number(self.threads))?;
        }
        let (others, object) = (
            list(self.nodes.iter().map(|node| name(node))),
            self.object.as_deref(),
        );
        let who = if others.is_empty() {
            "someone"
        } else {
            &others
        };
        let what = object.unwrap_or_default();
        f.write_str(" waits for ")?;
        match self.on {
            WaitKind::Send | WaitKind::Write => write!(f, "{who} to make room in {what}"),
            WaitKind::Receive => write!(f, "{who} to send to or close {what}"),
            WaitKind::Read => write!(f, "{who} to write to or close {what}"),
            WaitKind::OpenToWrite => write!(f, "a reader to open {what}"),
            WaitKind::OpenToRead => write!(f, "a writer to open {what}"),
            WaitKind::Child => write!(f, "{who} to exit"),
            WaitKind::Join => write!(f, "{who} to end, in a join"),
            WaitKind::Lock => write!(
                f,
                "{}",
                object.map_or("a lock".into(), |what| format!("the lock {what}"))
            ),
            WaitKind::Permits => write!(f, "a permit of {what}"),
            WaitKind::Thread => write!(f, "another thread, as at a channel, a lock or a condition"),
            WaitKind::Outside => write!(
                f,
                "{}",
                object.map_or(
                    "a clock, a signal or input from outside".into(),
                    |what| format!("{what}, which leads outside")
                )
            ),
        }?;
        match (self.on, self.level) {
            (WaitKind::Send, Some((rows, limit))) => {
                write!(f, " ({} of {})", number(rows), count(limit, "row"))
            }
            (WaitKind::Write, Some((bytes, limit))) => {
                write!(f, " ({} of {})", number(bytes), count(limit, "byte"))
            }
            (WaitKind::Lock | WaitKind::Permits, _) if !others.is_empty() => {
                write!(f, ", held by {others}")
            }
            _ => Ok(()),
        }
    }
}
