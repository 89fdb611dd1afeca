//! The layout of a recording, for its writer here and its reader in `forebay-read`.
//! docs/recording.md describes it.

#![allow(missing_docs)]

/// Names the folder in which a process records. Without it, nothing is recorded.
pub const FOLDER_VARIABLE: &str = "FOREBAY_RECORD";
/// The file in that folder that changes the channels of a run.
pub const PLAN_FILE: &str = "plan";
/// That of each process's recording, whose stem is the process's id.
pub const EXTENSION: &str = "recording";

pub const MAGIC: u64 = u64::from_le_bytes(*b"FOREBAYR");
/// Raise it with any change to the layout or the plan. No other version is read.
pub const VERSION: u64 = 2;

pub const MOST_BYTES: usize = 64 << 20;
pub const MOST_CHANNELS: usize = 4_096;
/// The channels that one line makes after this many are recorded as one.
pub const MOST_ORDINAL: u64 = 256;

/// The words before the first record.
pub mod header {
    pub const MAGIC: usize = 0;
    pub const VERSION: usize = 1;
    /// The words in use, these included.
    pub const USED: usize = 2;
    /// Grows with each event but a miss.
    pub const PROGRESS: usize = 3;
    /// Why the recording was [given up](super::given_up), or 0.
    pub const GIVEN_UP: usize = 4;
    pub const WORDS: usize = 5;
}

/// Why a recording was given up, with the program left to run on.
pub mod given_up {
    pub const AT_A_LIMIT: u64 = 1;
    /// A queue has an option that a recording cannot hold. A model without it could be wrongly safe.
    pub const FOR_AN_OPTION: u64 = 2;
}

/// The low byte of a record's first word. The rest of it counts the words that follow.
pub mod kind {
    pub const TEXT: u64 = 1;
    pub const SITE: u64 = 2;
    pub const CHANNEL: u64 = 3;
    pub const EVENT: u64 = 4;
    pub const LOOP: u64 = 5;
    pub const ACTOR: u64 = 6;
    pub const STACK: u64 = 7;
    pub const TALLY: u64 = 8;
}

/// The words of a channel's running totals, counted from the record's first. It follows the channel.
pub mod tally {
    /// From the first word of the channel.
    pub const OFFSET: usize = 6;

    pub const SORT: usize = 1;
    pub const SENT: usize = 2;
    pub const RECEIVED: usize = 3;
    /// The sends that gave up for want of room.
    pub const SHED: usize = 4;
    /// The header's progress when the channel was made.
    pub const MADE_AT: usize = 5;
    /// One more than the progress when a receiver first turned to it, or 0.
    pub const READ_AT: usize = 6;
    /// 1 if a sender did anything after that.
    pub const WAS_AWAITED: usize = 7;
    /// The sends under way, and the most that there have been.
    pub const SENDING: usize = 8;
    pub const MOST_SENDING: usize = 9;
}

/// The words of an actor, which is a thread or a task, counted from its first.
pub mod actor {
    pub const NAME: usize = 1;
    pub const FLAGS: usize = 2;
    /// How many actors did just this.
    pub const COPIES: usize = 3;
    /// The event that it is waiting to do, or 0.
    pub const WAITING: usize = 4;
    pub const STACK: usize = 5;
    /// The items in use on that stack.
    pub const HEIGHT: usize = 6;

    pub const IS_TASK: u64 = 1;
    pub const HAS_ENDED: u64 = 2;
    /// It had several calls under way that all completed, as under `join!`.
    pub const IS_CONCURRENT: u64 = 4;
    /// Above these bits of the flags is the system's number for its thread, or 0.
    pub const FLAG_BITS: u32 = 32;
}

/// An item is a count in these low bits, and above them the place of an event or a loop.
pub const COUNT_BITS: u32 = 40;
pub const MOST_COUNT: u64 = (1 << COUNT_BITS) - 1;
/// The capacity of a channel that has none.
pub const UNBOUNDED: u64 = u64::MAX;

/// What an actor does to a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Act {
    /// Rows go into a channel, or into a writer's open buffer.
    Send,
    Receive,
    /// Rows go as one buffer.
    SendBuffer,
    /// A writer is told to send its open buffer.
    Flush,
    /// A writer sends a buffer, told or not.
    Cut,
    DropSender,
    DropReceiver,
    /// Takes room for rows that may never be sent.
    Reserve,
}

/// What is recorded as a channel. To take permits is to send, and to give them back is to receive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Channel,
    Oneshot,
    Semaphore,
    Lock,
}

impl Sort {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Channel, Self::Oneshot, Self::Semaphore, Self::Lock];

    pub fn carries_rows(self) -> bool {
        matches!(self, Self::Channel | Self::Oneshot)
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Outcome {
    Done,
    /// The other side had gone.
    Ended,
    /// It would have had to wait, timed out, or was cancelled.
    Missed,
}

impl Act {
    /// In the order of their numbers.
    pub const ALL: [Self; 8] = [
        Self::Send,
        Self::Receive,
        Self::SendBuffer,
        Self::Flush,
        Self::Cut,
        Self::DropSender,
        Self::DropReceiver,
        Self::Reserve,
    ];

    pub fn is_drop(self) -> bool {
        matches!(self, Self::DropSender | Self::DropReceiver)
    }

    pub fn is_sending(self) -> bool {
        !matches!(self, Self::Receive | Self::DropReceiver)
    }
}

impl Outcome {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Done, Self::Ended, Self::Missed];
}
