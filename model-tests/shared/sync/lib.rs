//! All that the queue's shim asks for: a checker's primitives, and threads and a clock built on them.
//!
//! `loom-sync` and `step-sync` both compile this source, each with its own crate as `checker`.

#![forbid(unsafe_code)]

mod clock;
pub mod thread;

pub use checker::*;
pub use clock::now;
