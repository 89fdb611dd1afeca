//! What a search for remedies can answer.

use forebay_model::Process;
use forebay_model::process::{Capacity, Lineage};

/// What [`search`](super::search) found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fix {
    /// The `system` limit for the process as it stands.
    pub limit: Limit,
    /// The limit for inputs of any size, if every limited queue had the same.
    pub need: Limit,
    /// In the order of [`Remedy::lasts`], and then of cost. Empty unless the process can hang.
    pub remedies: Vec<Remedy>,
    /// Whether it is proved to hang even with no bound on anything but its locks.
    pub hangs_unbounded: bool,
}

/// The result of looking for a positive limit that is safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// One is.
    Found(SafeLimit),
    /// The need grows with the input.
    Outgrown {
        /// Proved: every limit up to this one hangs on some input. It is at least 10^9, and a
        /// thousand times any count in the process.
        up_to: u64,
    },
    /// Proved: the process hangs at every `system` limit, and with none.
    NoneHelps,
    /// None was found, but one may exist.
    #[non_exhaustive]
    NotFound {
        /// A limit as large as that of `Outgrown` which hangs on some input. The need then seems to
        /// grow, but races might still spare some smaller limit.
        hangs_at: Option<u64>,
    },
}

/// A limit that is proved safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SafeLimit {
    /// The limit.
    pub rows: u64,
    /// Whether every smaller one is proved to hang.
    pub smallest: bool,
    /// The limit rounded up to a multiple of the buffer length, if that is proved safe too.
    pub rounded: Option<u64>,
    /// Whether every larger limit is proved safe too.
    pub monotone: bool,
    /// The largest smaller limit that was found to hang.
    pub hangs_below: Option<u64>,
    /// A larger limit that was found to hang.
    pub hangs_again: Option<u64>,
}

/// A change after which the process is proved safe.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remedy {
    /// What to change.
    pub change: Change,
    /// The process that was proved safe.
    pub process: Process,
    /// Whether it was proved for sources of any size.
    pub any_size: bool,
    /// Whether it was found to hang again with sources of other sizes.
    pub hangs_later: bool,
    /// Whether something that was bounded can then grow with the input.
    pub lifts_a_bound: bool,
    #[doc(hidden)]
    pub lineage: Lineage,
}

/// How long a [`Remedy`] holds, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lasts {
    /// At any size, and with every bound kept.
    ForGood,
    /// At the given sizes. It is not proved for others, and may only put the hang off.
    AtThisSize,
    /// Until memory runs out, since it removes a bound.
    WhileMemoryDoes,
}

impl Lasts {
    /// The word for it in reports: `for-good`, `this-size` or `unbounded`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ForGood => "for-good",
            Self::AtThisSize => "this-size",
            Self::WhileMemoryDoes => "unbounded",
        }
    }
}

/// What a [`Remedy`] changes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Sets the `system` limit; zero means none.
    SystemLimit(u64),
    /// Raises the limits of single queues.
    #[non_exhaustive]
    QueueLimits {
        /// Each queue's name and limit; zero means none.
        limits: Vec<(String, u64)>,
        /// Whether each positive one is proved to hang when lowered by one.
        lowest: bool,
    },
    /// Raises the capacities of channels or the counts of permits, but never of a lock, of a channel
    /// that serves as a semaphore, or of permits that leak.
    #[non_exhaustive]
    Capacities {
        /// Each name with its capacity. Permits always get a number.
        capacities: Vec<(String, Capacity)>,
        /// The queues that have to be raised with them, as in `QueueLimits`.
        limits: Vec<(String, u64)>,
        /// Whether each number is proved to hang when lowered by one.
        lowest: bool,
    },
    /// Reverses the inputs of these joins, which then pass as many rows as their largest input has.
    TurnJoins(Vec<String>),
    /// Feeds some queues from a second reading of their sources.
    #[non_exhaustive]
    ReadTwice {
        /// The queues that were full.
        queues: Vec<String>,
        /// The sources to read again.
        sources: Vec<String>,
        /// The nodes between, which run again too.
        nodes: Vec<String>,
    },
    /// Writes some queues to files, which their readers get back once they are complete.
    #[non_exhaustive]
    Spill {
        /// Each queue, with the reader that gets it from the file.
        inputs: Vec<(String, String)>,
    },
    /// Changes what some scripts do.
    Scripts(Vec<Rewrite>),
    /// Sets the buffer length and the limits, so that the queues fit a number of bytes.
    #[non_exhaustive]
    Memory {
        /// The `system` buffer length.
        bufferlen: u64,
        /// The `system` limit.
        queuelimit: u64,
        /// The queues that get a limit of their own.
        limits: Vec<(String, u64)>,
        /// The most that the queues and buffers then hold.
        bytes: u128,
        /// Whether longer buffers are proved not to fit.
        longest: bool,
    },
}

/// One edit of a [`Change::Scripts`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    /// What it does.
    pub kind: RewriteKind,
    /// The node whose script changes, or that is added.
    pub node: String,
    /// The queue, channel or permits that it is about.
    pub subject: String,
}

/// What a [`Rewrite`] does with its subject. The usual cures come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RewriteKind {
    /// Receives from it on a thread of its own.
    DrainApart,
    /// Does not acquire a lock that the thread holds already.
    LockOnce,
    /// Takes the outer of two nested permits from a new pool.
    OwnPool,
    /// Releases it on a way out that kept it.
    ReleaseOnExit,
    /// Acquires in one step the permits that a loop gathered.
    AcquireAtOnce,
    /// Acquires it after another lock, and no longer before.
    LockOrder,
    /// Acquires it only after a receive.
    AcquireLater,
    /// Releases it before a step that waits.
    ReleaseEarlier,
    /// Closes it before a step that waits.
    CloseEarlier,
    /// Closes it on a way out.
    CloseOnExit,
    /// Closes it on a thread of its own, which first waits for all its senders.
    CloseBehind,
    /// Drains it on a way out.
    DrainOnExit,
    /// Acquires it before another lock, and no longer after.
    AcquireEarlier,
    /// Releases it for the length of a wait, and then acquires it again.
    ReleaseAround,
    /// Gives a channel of capacity 0 room for one item.
    RoomForOne,
    /// Makes a channel unbounded.
    Unbounded,
}

impl RewriteKind {
    /// The word for it in reports, such as `drain-apart`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::DrainApart => "drain-apart",
            Self::LockOnce => "lock-once",
            Self::OwnPool => "own-pool",
            Self::ReleaseOnExit => "release-on-exit",
            Self::AcquireAtOnce => "acquire-at-once",
            Self::LockOrder => "lock-order",
            Self::AcquireLater => "acquire-later",
            Self::ReleaseEarlier => "release-earlier",
            Self::CloseEarlier => "close-earlier",
            Self::CloseOnExit => "close-on-exit",
            Self::CloseBehind => "close-behind",
            Self::DrainOnExit => "drain-on-exit",
            Self::AcquireEarlier => "acquire-earlier",
            Self::ReleaseAround => "release-around",
            Self::RoomForOne => "room-for-one",
            Self::Unbounded => "unbounded",
        }
    }
}

impl Limit {
    /// The limit, if one was found.
    pub fn rows(&self) -> Option<u64> {
        match self {
            Self::Found(limit) => Some(limit.rows),
            _ => None,
        }
    }
}

impl Fix {
    /// What is known of a `system` limit that a remedy sets.
    #[doc(hidden)]
    pub fn safe_limit(&self, rows: u64) -> Option<SafeLimit> {
        [self.limit, self.need]
            .into_iter()
            .find_map(|limit| match limit {
                Limit::Found(found) if found.rows == rows => Some(found),
                _ => None,
            })
    }
}

impl Change {
    /// Whether it only gives queues, channels or permits more room.
    #[doc(hidden)]
    pub fn is_room(&self) -> bool {
        matches!(
            self,
            Self::SystemLimit(_) | Self::QueueLimits { .. } | Self::Capacities { .. }
        )
    }

    /// Whether it leaves some queue or channel with no bound.
    pub(super) fn lifts_a_bound(&self) -> bool {
        let (capacities, limits) = match self {
            Self::SystemLimit(rows) => return *rows == 0,
            Self::QueueLimits { limits, .. } => (&[][..], limits),
            Self::Capacities {
                capacities, limits, ..
            } => (&capacities[..], limits),
            Self::Scripts(rewrites) => {
                return rewrites
                    .iter()
                    .any(|rewrite| rewrite.kind == RewriteKind::Unbounded);
            }
            Self::TurnJoins(_)
            | Self::ReadTwice { .. }
            | Self::Spill { .. }
            | Self::Memory { .. } => return false,
        };
        limits.iter().any(|&(_, limit)| limit == 0)
            || capacities
                .iter()
                .any(|&(_, capacity)| capacity == Capacity::Unbounded)
    }
}

impl Remedy {
    /// How long it holds.
    pub fn lasts(&self) -> Lasts {
        match (self.lifts_a_bound, self.any_size) {
            (true, _) => Lasts::WhileMemoryDoes,
            (false, true) => Lasts::ForGood,
            (false, false) => Lasts::AtThisSize,
        }
    }

    /// The most rows that can be in the queues and in the buffers that threads are filling or
    /// reading, leaving out what nodes hold. `None` if a queue with a reader has no limit.
    pub fn rows_in_memory(&self) -> Option<u128> {
        in_memory(&self.process, |_| 1)
    }
}

/// The same, where a row of each queue has a `weight`.
pub(super) fn in_memory(process: &Process, weight: impl Fn(usize) -> u64) -> Option<u128> {
    let threads = |nodes: &[usize]| -> u128 {
        nodes
            .iter()
            .map(|&node| u128::from(process.nodes()[node].threads))
            .sum()
    };
    let mut total = 0_u128;
    for (index, queue) in process.queues().iter().enumerate() {
        let buffer = u128::from(queue.largest_buffer());
        // A sender keeps its buffer until the last copy has taken it.
        let mut rows = buffer.strict_mul(threads(&queue.writers));
        for &copy in &queue.copies {
            let limit =
                (queue.limit > 0 || queue.is_rendezvous()).then_some(u128::from(queue.limit))?;
            let in_hand = buffer.strict_mul(threads(process.readers(copy)));
            rows = rows.strict_add(limit.max(buffer).strict_add(in_hand));
        }
        total = total.saturating_add(rows.saturating_mul(weight(index).into()));
    }
    Some(total)
}
