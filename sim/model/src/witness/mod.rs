//! A run that hangs, and its file.

mod change;
mod difference;
mod error;
mod file;
pub mod json;
mod run;

pub use change::{Change, apply};
pub use difference::difference;
pub use error::WitnessError;
pub use run::{RULES, Witness};
