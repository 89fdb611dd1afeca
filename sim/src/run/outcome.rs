//! What came of a run.

use forebay_model::Hang;

use super::meters::Meters;

/// What happened. Every thread has been joined.
#[derive(Debug)]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    /// The threads that ran.
    pub threads: usize,
    /// The moves that they made together.
    pub moves: u64,
    /// What was measured.
    pub meters: Meters,
}

/// How a run ended.
#[derive(Debug)]
pub enum Outcome {
    /// Every node finished.
    Finished,
    /// Some node never can. Unless a witness was followed, the hang's has only the sizes.
    Hung(Box<Hang>),
    /// Neither had been seen when the run was stopped.
    Stopped(Stop),
}

/// Why a run was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It passed [`Plan::most_moves`](super::Plan::most_moves).
    Moves,
    /// It would have passed [`Plan::most_rows`](super::Plan::most_rows).
    Rows,
    /// It would have had more than [`MOST_THREADS`](super::MOST_THREADS) threads and tasks alive.
    Tasks,
    /// A variable left the range that the simulator keeps, about ±2.3 × 10^18.
    Variable,
    /// The caller asked.
    Interrupted,
}
