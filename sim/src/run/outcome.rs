//! What came of a run.

use forebay_model::Hang;

use super::meters::Meters;
use super::plan::Stop;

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
