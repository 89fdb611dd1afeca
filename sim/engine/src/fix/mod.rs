//! From a hang to what removes it.
//!
//! ```
//! use forebay_engine::{Budget, fix};
//! use forebay_model::process::{Draft, Node, Read};
//!
//! let process = Draft::new("lookup")
//!     .system(50, 1_000)
//!     .node(Node::new("load").outputs(["probe", "build"]).rows(2_345))
//!     .node(Node::new("join").inputs(["probe", "build"]).read(Read::Join))
//!     .build()?;
//! let fix = fix::search(&process, Budget::default());
//! assert_eq!(fix.limit.rows(), Some(2_345));
//! assert!(matches!(fix.need, fix::Limit::Outgrown { .. }));
//! # Ok::<(), forebay_model::process::Invalid>(())
//! ```

mod answer;
mod bounds;
mod ladder;
mod locking;
#[doc(hidden)]
pub mod memory;
mod proposal;
mod reading;
mod remedies;
mod rewrites;
mod scripts;
mod spill;
mod structure;
mod system;

pub use answer::{Change, Fix, Lasts, Limit, Remedy, Rewrite, RewriteKind, SafeLimit};
pub use remedies::search;

#[doc(hidden)]
pub use remedies::{Searched, Wanted, search_with};
