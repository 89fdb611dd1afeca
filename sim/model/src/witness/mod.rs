//! A run that hangs, and its file.

mod change;
mod file;
mod fingerprint;
mod saved;

pub use file::{Witness, WitnessError};

pub use change::{Change, apply};
pub use saved::Saved;
