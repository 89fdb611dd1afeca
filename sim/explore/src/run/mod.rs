//! One run of a program, under one schedule.
//!
//! Shuttle gives each thread a stack, and asks [`Run::pick`](state::Run::pick) whose turn it is. A thread that waits
//! for a queue or for the clock is one that is not picked. Thread 0 is the *supervisor*, which can always move: it
//! keeps the time, and tells a deadlock. So shuttle never sees one, and has nothing to print.

pub(crate) mod clock;
pub(crate) mod current;
mod ending;
pub(crate) mod holds;
mod panics;
mod picking;
mod queues;
pub(crate) mod runner;
pub(crate) mod state;
mod steering;
pub(crate) mod threads;
