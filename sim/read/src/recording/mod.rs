//! From recordings of a program at several sizes to a process that stands for it at any size.
//!
//! 1. `file` reads a recording, and `pipes` matches the channels of the runs.
//! 2. `crews` finds the threads that do the same work, and `traces` puts each one's calls as ops.
//! 3. `shape` cuts a crew's traces into loops, which `steady` and `varied` find and `fit` counts.
//! 4. `script` and `model` write those as a process.
//!
//! The process is a guess until `forebay_sim::probe` has tried it against the program. What that
//! finds out comes back in as a [`HiddenWait`].

mod crews;
mod file;
mod fit;
mod hidden;
mod model;
mod op;
mod piece;
mod pipes;
mod sample;
mod script;
mod shape;
mod spread;
mod steady;
mod study;
mod traces;
mod varied;

pub use file::{Actor, Event, Made, Recording, Site, Totals};
pub use hidden::{HiddenWait, Mark, Moment, Point};
pub use model::Model;
pub use pipes::{Pipe, pipe_of};
pub use sample::{Gap, Sample};
pub use study::{Standing, Study};
