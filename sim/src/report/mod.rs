//! A verdict with the answers to the questions that follow it.

mod assemble;
mod assumptions;
mod callers;
mod cautions;
mod cures;

pub use assemble::{Depth, Report, SOFT_BUFFERS};
pub use assumptions::Relevant;

pub use callers::callers;
pub use cures::{Cures, Patched};
