//! What one run of a real program shows.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// No thread can move, and none needs to.
    Done,
    /// No thread can move, and some node must still finish.
    Stuck,
    /// It was stopped, which shows nothing.
    Cut,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// Whether at some moment no node had still to finish.
    pub was_done: bool,
    pub end: End,
}
