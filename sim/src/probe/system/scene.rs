//! The threads of a program at one moment, and what each waits for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::probe::blocked::WaitKind;

/// What a program's processes take together.
#[derive(Clone, Copy, Default)]
pub(in crate::probe) struct Usage {
    pub(in crate::probe) threads: u64,
    /// Resident bytes.
    pub(in crate::probe) memory: u64,
    pub(in crate::probe) processor: Duration,
    /// The bytes read and written.
    pub(in crate::probe) traffic: u64,
    /// It has a pipe open, or has several processes and so may have had one.
    pub(in crate::probe) has_pipes: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::probe) struct Scene {
    /// By the system's numbers.
    pub(in crate::probe) threads: BTreeMap<u32, Thread>,
    /// A language's runtime has threads that tick for ever, which are left out.
    pub(in crate::probe) has_housekeepers: bool,
    /// The system would not say what some thread does.
    pub(in crate::probe) is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::probe) struct Thread {
    pub(in crate::probe) process: u32,
    /// The name of that process.
    pub(in crate::probe) command: String,
    pub(in crate::probe) name: String,
    /// How often it has left the processor.
    pub(in crate::probe) switches: u64,
    /// Any one of these would wake it. There is none if it is running.
    pub(in crate::probe) waits: Vec<Wait>,
    /// Its wait has a time limit.
    pub(in crate::probe) is_timed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::probe) struct Wait {
    pub(in crate::probe) kind: WaitKind,
    /// The pipe or the file, in words.
    pub(in crate::probe) object: Option<String>,
    /// The bytes in a pipe, and its capacity.
    pub(in crate::probe) level: Option<(u64, u64)>,
    /// The threads that could end it.
    pub(in crate::probe) wakers: Vec<u32>,
}

impl Wait {
    pub(super) fn new(kind: WaitKind, wakers: Vec<u32>) -> Self {
        Self {
            kind,
            object: None,
            level: None,
            wakers,
        }
    }
}

impl Thread {
    fn can_move_alone(&self) -> bool {
        let is_outside = |wait: &Wait| wait.kind == WaitKind::Outside;
        self.is_timed || self.waits.is_empty() || self.waits.iter().any(is_outside)
    }
}

impl Scene {
    /// Whether each thread waits, with no time limit, for another of them.
    pub(in crate::probe) fn is_at_rest(&self) -> bool {
        !self.threads.is_empty() && !self.threads.values().any(Thread::can_move_alone)
    }

    /// Whether a thread that is not in the scene might yet end a wait: a runtime's, or that of a
    /// stranger who opens a FIFO.
    pub(in crate::probe) fn needs_time(&self) -> bool {
        let mut waits = self.threads.values().flat_map(|thread| &thread.waits);
        self.has_housekeepers
            || waits.any(|wait| matches!(wait.kind, WaitKind::OpenToRead | WaitKind::OpenToWrite))
    }

    /// The threads that have not run since `before`, and wait only for others of which that is true.
    /// One look may miss a thread that another wakes meanwhile. Two that agree cannot.
    pub(in crate::probe) fn stuck_since(&self, before: &Self) -> BTreeSet<u32> {
        let is_still = |(id, thread): &(&u32, &Thread)| {
            !thread.can_move_alone() && before.threads.get(id) == Some(thread)
        };
        let mut stuck =
            BTreeSet::from_iter(self.threads.iter().filter(is_still).map(|entry| *entry.0));
        loop {
            let is_free = |id: &u32| self.threads.contains_key(id) && !stuck.contains(id);
            let may_wake = |id: &u32| {
                self.threads[id]
                    .waits
                    .iter()
                    .flat_map(|wait| &wait.wakers)
                    .any(is_free)
            };
            let freed = BTreeSet::from_iter(stuck.iter().copied().filter(may_wake));
            if freed.is_empty() {
                return stuck;
            }
            stuck = &stuck - &freed;
        }
    }
}
