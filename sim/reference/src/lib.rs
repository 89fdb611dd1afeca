//! A second opinion on what a process means, and seeded processes to ask it about.
//!
//! Nothing here calls the engine or the queue crate's rules: it starts from a `Draft`. The tests,
//! the benchmark and the fuzz targets share it.
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "it is not published")]

mod channel;
mod coordination;
mod deadlock;
mod dice;
mod drifting;
mod graph;
mod interpreter;
mod lines;
mod mesh;
mod moves;
mod natural;
mod outline;
mod permits;
mod playpens;
mod ports;
mod pumps;
mod racy;
mod realistic;
mod respelt;
mod runs;
mod scaled;
mod script;
mod script_task;
mod search;
mod select;
pub mod services;
mod shapes;
mod shared;
mod signalled;
mod sizes;
mod small_scripts;
pub mod threshold;
mod wide;

pub use dice::Dice;
pub use drifting::drifting;
pub use graph::{launch, needs_close};
pub use lines::with_options;
pub use mesh::mesh;
pub use natural::{Natural, natural, natural_in_miniature};
pub use playpens::{Playpen, playpen};
pub use ports::{has_step, parts, sends_to, with_ports};
pub use pumps::with_pumps;
pub use racy::racy;
pub use realistic::{miniature, realistic};
pub use respelt::{misspelt, respelt};
pub use runs::{Ending, run_once, run_unfairly, stops_dead};
pub use scaled::scaled;
pub use search::{Truth, explore};
pub use select::compare;
pub use shapes::{contended, small, tangled, united};
pub use signalled::signalled;
pub use sizes::{opened, with_rows, with_sizes};
pub use small_scripts::{medium, scripted};
pub use wide::{chain, parallel, wide_select};
