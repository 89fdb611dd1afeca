//! The same programs, over shuttle's atomics and threads.
#![allow(clippy::duplicate_mod, reason = "both sides must run the same source")]

#[path = "../../tests/explore/programs.rs"]
#[expect(dead_code, reason = "the other side's names and sizes serve for both")]
pub mod programs;
#[path = "../../tests/explore/written.rs"]
pub mod written;

use shuttle::rand::Rng;
use shuttle::{sync, thread};
use shuttle_queue as forebay;

fn choose(ways: usize) -> usize {
    shuttle::rand::thread_rng().gen_range(0..ways)
}
