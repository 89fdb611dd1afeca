//! More room for what a hang waits on: a queue's limit, a channel's capacity or a count of permits.

use std::collections::BTreeMap;

use forebay_model::process::script::Mention;
use forebay_model::process::{Capacity, limits};
use forebay_model::{Draft, Process, Wait};

/// Something that has only so much room, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bound {
    Permits(usize),
    /// A queue or a channel.
    Queue(usize),
}

/// The room that some bounds get. `None` is as much as there can be.
pub(crate) type Room = BTreeMap<Bound, Option<u64>>;

impl Bound {
    /// The one that keeps a thread waiting, if any does.
    pub fn of(process: &Process, wait: &Wait) -> Option<Self> {
        match *wait {
            Wait::Send { copy, .. } => Some(Self::Queue(process.copies()[copy].queue)),
            Wait::Acquire { permits, .. } => Some(Self::Permits(permits)),
            _ => None,
        }
    }

    /// All that could.
    pub fn all(process: &Process) -> impl Iterator<Item = Self> {
        let queues =
            (0..process.queues().len()).filter(|&queue| process.queues()[queue].can_block());
        (0..process.permits().len())
            .map(Self::Permits)
            .chain(queues.map(Self::Queue))
    }

    pub fn name(self, process: &Process) -> &String {
        match self {
            Self::Permits(permits) => &process.permits()[permits].name,
            Self::Queue(queue) => &process.queues()[queue].name,
        }
    }

    /// The room that it has.
    pub fn now(self, process: &Process) -> u64 {
        match self {
            Self::Permits(_) => process.draft().permits[self.name(process)].count,
            Self::Queue(queue) => process.queues()[queue].limit,
        }
    }

    /// Whether `--capacity` sets it, as it does for all but a queue.
    pub fn has_capacity(self, process: &Process) -> bool {
        !matches!(self, Self::Queue(queue) if process.queues()[queue].capacity.is_none())
    }

    /// Whether some thread takes all of it to keep the others out. More room would not be the same program.
    pub fn is_lock(self, process: &Process) -> bool {
        let Self::Permits(permits) = self else {
            return false;
        };
        let (shared, all) = (&process.permits()[permits], self.now(process));
        let mut mentions = shared
            .waiters
            .iter()
            .flat_map(|&node| process.nodes()[node].mentions());
        mentions.any(|mention| matches!(mention, Mention::Acquires(name, count, _) if (name, count) == (&shared.name, all)))
    }
}

pub(crate) fn with_room(process: &Process, room: &Room) -> Draft {
    let mut draft = process.to_draft();
    for (&bound, &size) in room {
        let name = bound.name(process);
        if let (Bound::Permits(_), Some(permits)) = (bound, draft.permits.get_mut(name)) {
            permits.count = size.unwrap_or(limits::ROWS);
        } else if let Some(channel) = draft.channels.get_mut(name) {
            channel.capacity = size.map_or(Capacity::Unbounded, Capacity::Items);
        } else {
            draft.set_limit(name, size.unwrap_or(0));
        }
    }
    draft
}
