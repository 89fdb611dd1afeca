//! From files to one validated Forebay process, and from a process back to text.
//!
//! ```
//! let loaded = forebay_read::from_yaml("nodes: {load: {out: q}, save: {in: q}}")?;
//! assert_eq!(loaded.process.nodes().len(), 2);
//! # Ok::<(), forebay_read::Error>(())
//! ```
//!
//! Nothing here decides whether a process can hang. The default feature `stream` reads VOR Stream's
//! files; without it, no SQL parser is built.
//!
//! **This crate is internal,** apart from [`process`], [`from_yaml`] and their [`Error`], and any
//! release may change the rest. Use `forebay-sim`, whose module `read` offers the part that is kept.
#![forbid(unsafe_code)]
// Stream files are the only users of some of the shared code.
#![cfg_attr(not(feature = "stream"), allow(dead_code, unused_imports))]

mod assembly;
mod assumption;
mod conduct;
mod doubts;
#[doc(hidden)]
pub mod edit;
mod error;
pub mod export;
mod files;
mod folder;
mod form;
mod keys;
#[doc(hidden)]
pub mod limits;
mod lints;
mod load;
mod loaded;
mod memo;
mod migrations;
#[doc(hidden)]
pub mod recording;
mod remark;
#[doc(hidden)]
pub mod row_sizes;
mod service;
mod settings;
mod sheet;
mod sizes;
mod spaces;
mod split;
#[cfg(feature = "stream")]
mod stream;
mod system;
mod text;
mod tree;
mod witness;
mod words;

pub use assumption::{Alternative, Assumption};
pub use error::Error;
pub use folder::{find_processes, find_skipped};
#[doc(hidden)]
pub use form::bytes;
#[doc(hidden)]
pub use form::flow::scalar as yaml_scalar;
pub use form::schema;
#[doc(hidden)]
pub use load::Loader;
pub use load::{from_texts, from_yaml, load, load_with, process};
pub use loaded::{Format, Loaded, Origin, Setting, Size, SizeBasis};
pub use remark::{Level, Remark};
pub use settings::{Counting, Settings};
#[doc(hidden)]
pub use tree::json_fault;
pub use witness::witness;
