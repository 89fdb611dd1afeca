//! One validated process: what every reader produces and every engine takes.

mod build;
mod corrections;
mod dealer;
mod draft;
mod earlier;
#[doc(hidden)]
pub mod feature;
pub mod limits;
mod node;
mod place;
#[doc(hidden)]
pub mod script;
mod validate;
mod wired;

pub use draft::{Draft, QueueSettings};
pub use node::{Hold, Keep, Node, Passes, Read, Rows, Write};
pub use place::Place;
pub use script::{Arm, Event, Step};
pub use validate::Invalid;
pub use wired::{Process, Queue, QueueCopy, Wiring};

#[doc(hidden)]
pub use {
    corrections::Correction,
    dealer::{deal, dealt_queue},
};
