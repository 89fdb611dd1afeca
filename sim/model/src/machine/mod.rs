//! The plain step rules: a process as threads that move one at a time on simulated queues.

mod compile;
mod copy;
mod counters;
mod cuts;
mod effect;
mod irregular;
mod moves;
mod observed;
mod op;
mod program;
mod rows;
mod thread;

pub use counters::{CEILING, Counters, Slot, State, Watch};
pub use cuts::Cuts;
pub use effect::Effect;
pub use irregular::Irregulars;
pub use moves::{Machine, Move, Sizes};
pub use program::Program;
pub use thread::{Cursor, Decision, Reply, Request, Thread, Want};
