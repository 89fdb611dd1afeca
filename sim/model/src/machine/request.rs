//! What a thread asks of whoever drives it, and the reply.

use crate::process::Comparison;

/// Where a thread stands with the permits that it asks for. A sender that has the turn at a fair copy counts as served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ticket {
    None,
    Served,
    InLine,
}

/// What a thread needs in order to go on. Each says which [`Reply::choice`] answers it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Request<'p> {
    /// A decision that no queue is involved in.
    Decide(Decision),
    /// A buffer from any of these copies: its position, or their number once all have ended.
    Receive(&'p [usize]),
    /// That a copy admits, or discards, a buffer: 0.
    Send { copy: usize, rows: u64 },
    /// That one of the arms happens: its position, or their number once all are ended receives.
    Select { priority: bool, arms: Vec<Want> },
    /// That these nodes have finished: 0.
    After(&'p [usize]),
    /// That this copy discards its rows from now on, and counts as ended. Of a Rust channel, the
    /// thread only gives up its share: 0.
    CloseInput(usize),
    /// That the thread stops counting as a writer of this queue: 0.
    CloseOutput(usize),
    /// That one of a service's own steps is done: 0, or for a spawn the position of an idle thread.
    Act(Act),
    /// That the thread stops counting as a writer of every queue still open, and gives up its shares: 0.
    Finish,
    /// Nothing: the thread has finished.
    Done,
}

/// A step that only a service has. Permits, variables, nodes and queues go by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    /// Waits until the thread's own node has been started.
    Begin,
    Acquire {
        permits: usize,
        count: u64,
    },
    Release {
        permits: usize,
        count: u64,
    },
    Start(usize),
    Spawn(usize),
    Set {
        variable: usize,
        value: i64,
    },
    Add {
        variable: usize,
        amount: i64,
    },
    /// Closes a Go channel for everybody.
    Close(usize),
}

/// A choice left to the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// How many of these rows `keep: any` drops.
    Drop { rows: u64 },
    /// The output for one row or, from `outputs` up, for as many as fit its open buffer.
    Route { outputs: usize },
    /// The input that one row passes from or, from `inputs` up, all its rows in hand.
    Merge { inputs: usize },
    /// One of a script's branches. A loop that only goes on is a choice of one.
    Branch { branches: usize },
    /// Whether an open-ended source ends (0) or makes one more row (1).
    More,
}

/// What an arm of a select waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Want {
    /// Nothing: it needs no queue.
    Ready,
    /// The end of a copy, which cannot come while a row of it is in hand.
    Never(usize),
    Receive(usize),
    /// An item of a Go channel or, once that has ended, nothing.
    ReceiveOrEnd(usize),
    /// An item of a Rust channel that the thread has given up, which to it has ended.
    GivenUp,
    End(usize),
    Send {
        copy: usize,
        rows: u64,
    },
    /// Permits that are free, with nobody in line for them.
    Acquire {
        permits: usize,
        count: u64,
    },
    /// Permits that the arm waits for in line. Unless they are free, choosing it only joins that.
    InLine {
        permits: usize,
        count: u64,
        /// Its position among the select's arms of this kind.
        line: usize,
        ticket: Ticket,
    },
    When {
        variable: usize,
        is: Comparison,
        value: i64,
    },
    Default,
    Timeout,
}

impl Request<'_> {
    /// The choices that it offers, whether or not they can be met now. Those for many rows at once
    /// are left out, since single rows reach the same states.
    #[inline]
    pub fn arms(&self) -> u64 {
        match self {
            Self::Decide(Decision::Drop { rows }) => rows.strict_add(1),
            Self::Decide(Decision::More) => 2,
            Self::Decide(
                Decision::Route { outputs: count }
                | Decision::Merge { inputs: count }
                | Decision::Branch { branches: count },
            ) => *count as u64,
            Self::Receive(copies) => (copies.len() as u64).strict_add(1),
            Self::Select { arms, .. } => (arms.len() as u64).strict_add(1),
            Self::Send { .. }
            | Self::After(_)
            | Self::CloseInput(_)
            | Self::CloseOutput(_)
            | Self::Act(_)
            | Self::Finish
            | Self::Done => 1,
        }
    }

    /// What a choice waits for, as if the request were a select.
    #[inline]
    pub fn want(&self, arm: usize) -> Option<Want> {
        match *self {
            Self::Receive(copies) => copies.get(arm).map(|&copy| Want::Receive(copy)),
            Self::Send { copy, rows } => (arm == 0).then_some(Want::Send { copy, rows }),
            Self::Select { ref arms, .. } => arms.get(arm).copied(),
            Self::Act(Act::Acquire { permits, count }) => {
                (arm == 0).then_some(Want::Acquire { permits, count })
            }
            _ => None,
        }
    }

    /// Each [`Self::want`], in order.
    pub fn wants(&self) -> impl Iterator<Item = Want> {
        (0..).map_while(|arm| self.want(arm))
    }
}

/// How a request was met.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reply {
    pub choice: u64,
    /// The rows of the buffer that was taken, if one was.
    pub rows: u64,
}

/// One thread's request, met in one way. Threads are numbered through the nodes in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub thread: usize,
    pub choice: u64,
}

/// A send on a channel of capacity 0 together with its receive. It is the sender's move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meeting {
    pub arm: usize,
    pub receiver: usize,
    pub receivers_arm: usize,
}

impl Meeting {
    /// The bits of each part of a choice. Arms and threads are limited to fewer.
    const BITS: u32 = 21;

    /// Witnesses store this. It is larger than any arm.
    pub fn choice(self) -> u64 {
        let receiver = (self.receiver + 1) as u64;
        (receiver << (2 * Self::BITS))
            | ((self.receivers_arm as u64) << Self::BITS)
            | self.arm as u64
    }

    /// The meeting that a choice stands for, if it is one.
    #[inline]
    pub fn of(request: &Request, choice: u64) -> Option<Self> {
        let part = |number: u32| {
            (choice >> Self::BITS.strict_mul(number)) as usize & ((1 << Self::BITS) - 1)
        };
        let receiver = ((choice >> (2 * Self::BITS)) as usize).checked_sub(1)?;
        matches!(request, Request::Send { .. } | Request::Select { .. }).then(|| Self {
            arm: part(0),
            receiver,
            receivers_arm: part(1),
        })
    }
}
