//! Runs a service: real threads, whose moves the simulator's `Machine` allows and makes.
//!
//! A select sees channels, permits and variables at one instant, and a meeting moves two threads at
//! once. So one state lies under one lock. A thread *calls* with its request, and sleeps until it has
//! the reply. Whoever holds the lock makes every move that has become possible, for sleepers too, as
//! Go's runtime hands an item to a sleeping receiver. No rule of a service is written here.
//!
//! From the bottom: `waitlist` has the calls that wait for a reply; `options` lists the moves that
//! would meet one; `buffers` carries the rows of a move; `scheduler` picks and makes the moves;
//! `runtime` is the lock around that; `launch` starts the threads and watches them.

mod buffers;
mod launch;
mod options;
mod runtime;
mod scheduler;
mod waitlist;

pub(super) use launch::run;
