//! The programs, over the queue as it ships and the explorer's threads.

#[path = "../../tests/explore/programs.rs"]
pub mod programs;
#[path = "../../tests/explore/written.rs"]
pub mod written;

use ::forebay;
use forebay_explore::{choose, sync, thread};
