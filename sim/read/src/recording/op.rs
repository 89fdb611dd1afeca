//! The alphabet in which a thread's work is compared across runs: single rows, and no sites.

/// What is done to a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Deed {
    Send,
    Receive,
    /// A receive found that the pipe had ended.
    End,
    Flush,
    CloseOutput,
    CloseInput,
    /// Sends a row if there is room, and goes on either way.
    TrySend,
    TryReceive,
    /// Receives until the pipe is empty.
    Sweep,
    /// In a loop's body: takes a row of what drives the loop. It is in no trace.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Op {
    pub(super) deed: Deed,
    pipe: u32,
    /// Its line has been seen to give up on the pipe and do something else, as a select does.
    pub(super) is_polled: bool,
}

impl Op {
    pub(super) const TICK: Self = Self::new(Deed::Tick, 0);

    pub(super) const fn new(deed: Deed, pipe: usize) -> Self {
        Self {
            deed,
            pipe: pipe as u32,
            is_polled: false,
        }
    }

    pub(super) fn pipe(self) -> usize {
        self.pipe as usize
    }

    pub(super) fn is(self, deed: Deed, pipe: usize) -> bool {
        self.deed == deed && self.pipe() == pipe
    }

    pub(super) fn is_close(self) -> bool {
        matches!(self.deed, Deed::CloseOutput | Deed::CloseInput)
    }
}

/// What one thread or task did in one run.
#[derive(Clone, Debug)]
pub(super) struct Trace {
    pub(super) ops: Vec<Op>,
    /// The index of its run.
    pub(super) sample: usize,
    /// The size of that run.
    pub(super) rows: u64,
    pub(super) copies: u64,
    /// It may have had more to do, when the program ended or its reader left.
    pub(super) is_cut: bool,
}
