//! Channels that `forebay probe` can record. Change the import, and nothing else:
//!
//! | in place of | use | feature |
//! | --- | --- | --- |
//! | `std::sync::mpsc` | `forebay_record::sync::mpsc` | |
//! | `tokio::sync` | `forebay_record::tokio` | `tokio` |
//! | `tokio_stream::wrappers` | `forebay_record::tokio::wrappers` | `tokio` |
//! | `crossbeam_channel` | `forebay_record::crossbeam_channel` | `crossbeam` |
//!
//! ```
//! use forebay_record::sync::mpsc;
//!
//! let (tx, rx) = mpsc::sync_channel(2);
//! tx.send("row")?;
//! drop(tx);
//! assert_eq!(Vec::from_iter(rx), ["row"]);
//! # Ok::<(), mpsc::SendError<&str>>(())
//! ```
//!
//! Each end wraps the real one and adds no room. Outside `probe` nothing is recorded, and under it
//! no row's contents are. Every item does what its namesake does, so see that one's documentation.
#![forbid(unsafe_code)]
#![allow(missing_docs)]

mod blocking;
#[cfg(feature = "crossbeam")]
pub mod crossbeam_channel;
mod end;
pub mod sync;
#[cfg(feature = "tokio")]
pub mod tokio;
