//! A test that finds the size and the schedule at which code that embeds the [`forebay`] queue hangs.
//!
//! It runs the real code with its real limits, on [shuttle](https://docs.rs/shuttle), and fails only for a run that
//! it has made. The code takes [`thread`], [`sync`] and [`future`] from here while it is explored.
//!
//! ```
//! use forebay_explore::thread;
//!
//! fn report(rows: u64) {
//!     let (priced, priced_rx) = forebay::bounded(1_000);
//!     let (total, total_rx) = forebay::bounded(1);
//!     let price = thread::spawn(move || {
//!         (0..rows).for_each(|row| priced.send_one(row).unwrap());
//!         total.send_one(rows).unwrap();
//!     });
//!     total_rx.recv().unwrap();
//!     priced_rx.iter().for_each(drop);
//!     price.join().unwrap();
//! }
//!
//! assert_eq!(forebay_explore::find_hang(report).unwrap().rows(), 1_001);
//! ```
#![forbid(unsafe_code)]

mod explorer;
pub mod future;
mod outcome;
mod plan;
mod report;
mod run;
mod schedule;
mod search;
pub mod sync;
pub mod thread;
pub mod time;

pub use explorer::{Explorer, assert_finishes, assert_schedule_finishes, choose, find_hang};
pub use outcome::Cause;
pub use report::hang::Hang;
pub use report::tried::Tried;
pub use shuttle::{hint, lazy_static, thread_local};

#[cfg(doctest)]
#[doc = include_str!("../GUIDE.md")]
struct Guide;
