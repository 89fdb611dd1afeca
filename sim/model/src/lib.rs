//! What a Forebay process means: the validated process, the step rules, and witnesses.
//!
//! Nothing here searches, reads a file or prints.
//!
//! **This crate is internal,** and any release may change it. Use `forebay-sim`, which offers the
//! part that is kept.
#![forbid(unsafe_code)]
// Row counts reach 10^18, and a sum that wraps must stop the check, not change its verdict. A
// profile's overflow checks would not reach the crates that depend on this one.
#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]

#[doc(hidden)]
pub mod causes;
mod caution;
#[doc(hidden)]
pub mod cycles;
#[doc(hidden)]
pub mod graph;
mod hang;
#[doc(hidden)]
pub mod holdings;
#[doc(hidden)]
pub mod knot;
#[doc(hidden)]
pub mod machine;
#[doc(hidden)]
pub mod overrun;
#[doc(hidden)]
pub mod period;
pub mod process;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod routine;
mod story;
#[doc(hidden)]
pub mod witness;
#[doc(hidden)]
pub mod words;

pub use caution::Caution;
pub use hang::{Activity, Blocked, Cause, Frame, Hang, Wait};
pub use machine::{Effect, Panic};
pub use process::{Draft, Node, Process};
pub use replay::frames;
pub use story::{Passage, Replay};
pub use witness::{Witness, WitnessError};
