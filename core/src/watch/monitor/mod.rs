//! Finding a hang in a running program, from the states of its threads and tasks and with no timeout.
//!
//! A thread is *hung* when it sleeps without a deadline, none of its operations could go ahead,
//! and every end that could change that is held by a hung thread. A waiting sender is released by
//! the queue's receivers, and a waiting receiver by its senders. An end that nobody has declared,
//! or whose thread is running, in a timed wait or waiting on anything else, may still release its
//! peers, so a node that is merely slow is never reported.
//!
//! The search runs in each thread that goes to sleep, drops an end, or wakes and leaves a queue
//! empty for the other sleepers, since only those steps can complete a hang. It holds a lock that
//! sleepers must take before they carry on, so what it sees stands still. No `try_` call takes
//! that lock.
//!
//! A task is treated as a thread that sleeps between two polls, if only these queues can wake it.

mod alarm;
mod hang;
mod state;
mod task;
mod watcher;

pub use hang::{Blocked, Hang, Operation, Waiting};
pub use task::Task;
pub use watcher::{End, Monitor, Node};
