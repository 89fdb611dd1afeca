//! Threads that make calls on the queue and record them, for the models and for the fuzzer.
//!
//! `loom-actor` and `step-actor` both compile this source, each over its own build of the queue.

#![forbid(unsafe_code)]

mod actor;
mod executor;

pub use actor::{Actor, Op, Row, Stage};
pub use executor::{block_on, poll_once};
