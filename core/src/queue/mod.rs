//! One queue, as all its ends share it: what it admits, what it hands out, and how it ends.

pub(crate) mod abandoned;
mod ending;
mod fair;
pub(crate) mod options;
mod outside;
mod outside_lists;
pub(crate) mod pacing;
mod parcel;
mod readiness;
pub(crate) mod receive;
pub(crate) mod send;
pub(crate) mod sending;
#[cfg(feature = "serde")]
mod settings;
pub(crate) mod shared;
pub(crate) mod stats;
#[allow(unsafe_code)]
pub(crate) mod tray;
mod withdrawn;
