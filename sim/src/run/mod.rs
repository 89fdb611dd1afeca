//! Runs a process with made-up rows, on real threads and the queue crate's queues.
//!
//! Each `worker` asks the simulator's own `Cursor` what to do next, and does it on its `ports`.
//! The caller's thread is the `supervisor`, which hears of hangs from the queue crate's monitor.
//! That sees only queues, so the workers of a `service` take their requests to the simulator's `Machine`.

mod agenda;
mod ending;
mod flow;
mod forecast;
mod launch;
mod meters;
mod outlet;
mod ports;
mod service;
mod shared;
mod supervisor;
mod timeline;
mod turns;
mod wiring;
mod worker;

pub use meters::Meters;

mod outcome;
mod plan;
pub use launch::run;
pub use outcome::{Outcome, Run};
pub use plan::{Cost, MOST_ENDS, MOST_THREADS, Plan, Refusal, Stop};
