//! Notes what threads and tasks do to channels, for `forebay probe`. It never sees a row.
//!
//! This serves the queue and `forebay-record`, and is no part of the API. Without the feature
//! `record`, each hook compiles to nothing.

#![allow(missing_docs)]

#[cfg(feature = "record")]
mod actors;
#[cfg(feature = "record")]
#[allow(unsafe_code)]
mod file;
#[cfg(feature = "record")]
mod fold;
pub mod format;
#[cfg(feature = "record")]
mod plan;
#[cfg(feature = "record")]
mod recorder;
#[cfg(feature = "record")]
mod site;
#[cfg(feature = "record")]
mod tally;
#[cfg_attr(not(feature = "record"), path = "no_tap.rs")]
mod tap;

pub use format::{Act, Outcome, Sort};
pub use tap::{Call, Site, Tap, here};
