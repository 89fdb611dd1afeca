//! Varies what a model had to assume, in search of a hang.

mod dials;
mod search;

pub use dials::{Dial, Doubts, Kind, dials};
pub use search::{Found, Outcome, run};
