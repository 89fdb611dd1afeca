//! The plain step rules: a process as threads that move one at a time on simulated queues.

mod acts;
mod compile;
mod context;
mod copy;
mod counters;
mod cuts;
mod effect;
mod ending;
mod irregular;
mod layout;
mod line;
mod meeting;
mod moves;
mod observed;
mod op;
mod parking;
mod permits;
mod program;
mod rations;
mod ready;
mod request;
mod rows;
mod thread;

pub use counters::{CEILING, Counters, Slot, State, Watch};
pub use cuts::Cuts;
pub use effect::Effect;
pub use ending::Ending;
pub use irregular::Irregulars;
pub use layout::{Machine, Sizes, ZERO};
pub use permits::Ticket;
pub use program::Program;
pub use rations::Site;
pub use request::{Act, Decision, Meeting, Move, Reply, Request, Want};
pub use thread::{Cursor, Thread};
