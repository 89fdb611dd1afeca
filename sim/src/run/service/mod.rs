//! Runs a service: real threads, and a real queue for each queue and buffered channel.
//!
//! A select sees channels, permits and variables at one instant, and a meeting moves two threads at
//! once. So each move is made under one lock, and a thread that cannot move sleeps on a condition
//! variable. The lock also tells exactly who sleeps, so no clock is needed to find a hang.
//!
//! From the bottom: `commons` is what the threads share, with its `channels` and `permits`; `benches`
//! has the sleepers; `ways` finds how a request can be met; `floor` makes the move and wakes others;
//! `hall` is the lock around that; `launch` starts the threads and watches them.

mod benches;
mod channels;
mod commons;
mod floor;
mod hall;
mod launch;
mod permits;
mod ways;

pub(super) use launch::run;
