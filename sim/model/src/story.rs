//! What a true witness tells.

use crate::hang::Hang;
use crate::machine::Effect;

/// A witness that was found true.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// Where it ends.
    pub hang: Hang,
    /// What happens on the way.
    pub story: Vec<Passage>,
}

/// A part of the story of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passage {
    /// One thread did something that others can see.
    Event {
        /// Its node.
        node: usize,
        /// Which of that node's threads, from 0.
        thread: usize,
        /// What it did.
        effect: Effect,
    },
    /// The same happened again and again.
    Repeat {
        /// How often in all.
        times: u64,
        /// One round.
        passages: Vec<Passage>,
    },
    /// The round that a livelock never leaves.
    Forever(Vec<Passage>),
}
