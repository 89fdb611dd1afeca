//! From small runs of a real program, the size at which it will hang.
//!
//! The program's channels must be recorded: see the crate `forebay-record`, and the feature `record`
//! of `forebay`. It is run several times, with `{rows}` in its arguments replaced by a size.
//!
//! ```no_run
//! use forebay_sim::{Verdict, probe::Probe};
//!
//! let probed = Probe::new("target/release/report").args(["--rows", "{rows}"]).run()?;
//! assert_eq!(probed.verdict, Verdict::Safe, "{probed}");
//! # Ok::<(), forebay_sim::probe::Error>(())
//! ```

mod answer;
mod confirm;
mod explain;
mod inquiry;
mod plan;
mod predict;
mod request;
mod runner;
mod stall;
mod stop;
mod trials;

pub use answer::{Confirmation, Note, Probed, Purpose, Run};
pub use request::{DEFAULT_SIZES, Probe};
pub use stop::Error;
