//! From a Forebay process to a verdict, and from a hang to its remedies.
//!
//! Nothing here knows a file format, prints or reads a clock.
//!
//! **This crate is internal,** apart from [`assert_safe`], and any release may change the rest. Use
//! `forebay-sim`, which offers the part that is kept.
//!
//! The methods, cheapest first: the shape of the graph, `counting` and `balance` prove safety without a run;
//! `sample` runs one schedule with its periods skipped; `search` tries them all.
#![forbid(unsafe_code)]

// The modules whose sums of rows bear on a claim must check them, whatever the profile. The others
// only add up steps and pick schedules.

mod account;
mod aim;
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
mod any_size;
mod apart;
mod assert;
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
mod balance;
#[doc(hidden)]
pub mod bearing;
mod budget;
mod cautions;
mod check;
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
mod counting;
mod decide;
#[doc(hidden)]
pub mod doubts;
mod finding;
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
pub mod fix;
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
mod linear;
#[doc(hidden)]
pub mod methods;
#[doc(hidden)]
pub mod other_hangs;
mod policy;
mod proofs;
mod replay;
mod retell;
mod room;
mod sample;
mod scheduler;
mod search;
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
mod size_ranges;
mod store;
mod stubborn;
mod tasks;
mod thread_kinds;
mod trace;
mod unfed;
mod variants;
#[doc(hidden)]
pub mod vary;
#[doc(hidden)]
#[cfg_attr(not(test), deny(clippy::arithmetic_side_effects))]
pub mod what_if;

#[doc(hidden)]
pub use account::Account;
pub use assert::assert_safe;
pub use budget::{Budget, Spent};
pub use doubts::{check, check_with};
pub use finding::{Basis, Finding, Verdict, Withheld};
pub use replay::{replay, replay_with};
