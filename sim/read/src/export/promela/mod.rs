//! A process as a Promela model, for an outside opinion from SPIN.
//!
//! The model is written straight from the process and shares nothing with the engine. It moves
//! rows in the longest stretches within which no buffer is sent or taken, so that SPIN's work
//! grows with the buffers and not with the rows.

mod channel;
mod copy;
mod launch;
mod link;
mod model;
mod permits;
mod script;
mod select;
mod thread;
mod writing;

mod queries;
mod size;
mod syntax;
pub use model::{promela_caveat, to_promela};
pub use size::TooLargeForSpin;
