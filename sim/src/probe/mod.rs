//! From runs of a real program, the size at which it will hang.
//!
//! Any program will do. It is run many times, with `{rows}` in its arguments replaced by a size. If
//! its channels are recorded, as by the crate `forebay-record`, a hang is told at its lines and a
//! model reaches beyond the sizes that can be run.
//!
//! ```no_run
//! use forebay_sim::probe::{Probe, Verdict};
//!
//! let probed = Probe::new("target/release/report").args(["--rows", "{rows}"]).run()?;
//! assert_eq!(probed.verdict, Verdict::Passed, "{probed}");
//! # Ok::<(), forebay_sim::probe::Error>(())
//! ```
//!
//! On Linux a probe makes the calling process a subreaper (see prctl(2)), so that no descendant of
//! the program can outlive its run. The orphans of the caller's other children then fall to it too.

mod account;
mod advice;
mod answer;
mod blocked;
mod cure;
mod doubts;
mod explain;
mod growth;
mod inquiry;
mod modelling;
mod plan;
mod predict;
mod request;
mod runner;
mod running;
mod squeeze;
mod stop;
mod system;
mod trials;
mod why;

pub use answer::{Confirmation, Cure, Note, Probed, Purpose, Run, Verdict};
pub use blocked::{Blocked, WaitKind};
pub use request::{DEFAULT_RUN_TIME, DEFAULT_SIZES, DEFAULT_TIMEOUT, DEFAULT_UP_TO, Probe};
pub use stop::Error;
pub use why::{Explained, why};
