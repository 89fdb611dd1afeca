//! From a hang to what removes it.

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
