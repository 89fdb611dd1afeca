//! Sending and receiving from tasks, on any runtime.
//!
//! Dropping a future at any point loses no row and no wake-up: its rows are the caller's or the
//! writer's again, and its turn passes on.

mod feed;
mod push;
mod receive;
mod send;
mod waiting;

pub use receive::RecvStream;
