//! The one instruction set that node keys and scripts both compile to.

use std::ops::Range;

use super::counters::Slot;
use super::request::{Act, Want};

/// The counters that every thread has, from the start of its block.
pub(super) mod register {
    use crate::machine::counters::Slot;

    pub const PC: Slot = 0;
    /// The output, and then its copy, that a `Deliver` has reached.
    pub const OUTPUT: Slot = 1;
    pub const COPY: Slot = 2;
    /// Rows read and not yet through `Pass`; in a script, rows still to receive.
    pub const PASSING: Slot = 3;
    /// Rows to write.
    pub const PENDING: Slot = 4;
    /// The room left under `hold: n`, or the rows held under `hold: all`.
    pub const HOLD: Slot = 5;
    pub const TURN: Slot = 6;
    /// 1 in a source that chooses its size as it goes.
    pub const OPEN_ENDED: Slot = 7;
    pub const COUNT: usize = 8;
}

/// A ticket's counter is 0 before its thread arrives, this once it is served, and one more for each place in line.
pub(super) const SERVED: u64 = 1;
pub(super) const HEAD: u64 = 2;

pub(super) type Pc = usize;

/// An instruction. Unless it jumps, the next one follows.
#[derive(Debug)]
pub(super) enum Op {
    /// Waits until these nodes have finished.
    Await(Vec<usize>),
    Act(Act),
    /// Jumps if a counter is not zero.
    JumpIf {
        slot: Slot,
        to: Pc,
    },
    /// Unless `hand` holds rows, takes a buffer into it from any of these inputs.
    Take {
        inputs: Range<usize>,
        hand: Slot,
        ended: Pc,
    },
    /// Passes as many rounds of `zip` as the rows in hand allow.
    Zip {
        ended: Pc,
    },
    /// Passes rows from the hand that the data chooses.
    Merge {
        ended: Pc,
    },
    /// Lets an open-ended source make one more row, or end.
    More {
        again: Pc,
    },
    /// Takes the passing rows through the stages, and holds them or makes them pending.
    Pass,
    /// Makes the held rows pending.
    Release,
    /// Moves pending rows to open buffers, until one is due.
    Write {
        to: Target,
        done: Pc,
    },
    /// Sends each due buffer, or each partial one, to each copy.
    Deliver {
        outputs: Range<usize>,
        partial: bool,
        next: Pc,
    },
    /// Uses rows in hand for a script's `receive`.
    Consume {
        hand: Slot,
        again: Pc,
    },
    /// Ends a `receive` of `rows`.
    Received {
        rows: u64,
        nothing: Pc,
    },
    Select {
        priority: bool,
        arms: Vec<(Trigger, Pc)>,
        ended: Pc,
    },
    Choose(Vec<Pc>),
    CloseInput(usize),
    CloseOutput(usize),
    Load(Slot, u64),
    /// Takes the passing rows off a counter, as far as it has any.
    Offset(Slot),
    /// Empties one counter into another.
    Pour {
        from: Slot,
        to: Slot,
    },
    CountDown {
        slot: Slot,
        done: Pc,
    },
    Jump(Pc),
    /// A jump that closes a loop which might never touch a queue. A move ends at its second.
    Again(Pc),
    Finish,
    Done,
}

impl Op {
    /// Whether a flush just before it is the last of its output.
    pub fn ends_an_output(&self) -> bool {
        matches!(self, Self::Finish | Self::CloseOutput(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    All,
    RoundRobin { chunk: u64 },
    Any,
    One(usize),
}

/// A script's event, by the position of its input or output.
#[derive(Clone, Copy, Debug)]
pub(super) enum Trigger {
    Receive(usize),
    ReceiveOrEnd(usize),
    Send(usize),
    End(usize),
    /// An `acquire` arm with no `default` beside it, and its position among such arms.
    InLine {
        permits: usize,
        count: u64,
        line: usize,
    },
    /// An event that is the same for every thread at any time.
    Fixed(Want),
}

/// The counter of the rows in hand from an input.
pub(super) fn hand(input: usize) -> Slot {
    register::COUNT + input
}
