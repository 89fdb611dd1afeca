//! What one run of a real program shows.

/// A variable of this name counts work in hand. No run is done while it is above 0.
pub const AT_WORK: &str = "at_work";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// No thread can move, and none needs to.
    Done,
    /// No thread can move, and some node must still finish.
    Stuck,
    /// The same, with a thread that would have its permits but for an arm ahead of it in the line.
    StuckBehindArm,
    /// Go panicked at a send, while some node had still to finish.
    SendPanic,
    /// The same at a close.
    ClosePanic,
    /// Go panicked when no node had still to finish.
    LatePanic,
    /// It was stopped, which shows nothing.
    Cut,
}

impl End {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Done | Self::LatePanic | Self::Cut)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// Whether at some moment no node had still to finish.
    pub was_done: bool,
    pub end: End,
}
