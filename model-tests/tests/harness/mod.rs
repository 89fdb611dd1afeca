//! Runs a model under whichever checker this test binary links.

pub mod check;
mod script;

pub use check::{Depth, check};
pub use model_actor::{Op, block_on};
pub use script::Script;

/// Runs each expression as a thread that owns what it names, and gives their results in order.
macro_rules! race {
    ($($body:expr),+ $(,)?) => {
        model_sync::race(0, vec![$(Box::new(move || $body)),+])
    };
}
pub(crate) use race;
