//! One validated process: what every reader produces and every engine takes.

mod build;
mod doubt;
mod draft;
mod feature;
pub mod limits;
mod lineage;
mod node;
mod place;
mod ports;
mod readings;
mod rules;
#[doc(hidden)]
pub mod script;
mod service;
#[doc(hidden)]
pub mod soundness;
mod validate;
mod validate_script;
mod validate_service;
mod wired;

#[doc(hidden)]
pub use doubt::Scope;
pub use doubt::{Doubt, DoubtKind, Reading};
pub use draft::{Draft, QueueSettings};
pub use node::{Hold, Keep, Node, Passes, Read, Rows, Write};
pub use place::Place;
pub use rules::Invalid;
pub use script::{Arm, Comparison, Event, Step};
pub use service::{Capacity, Channel, Launch, Like, Permits, Variable};
pub use wired::{Process, Queue, QueueCopy, Shared, Wiring};

#[doc(hidden)]
pub use lineage::{Added, Lineage};
