//! What a node's keys mean. [`Routine::of`] is the one place that says so.
//!
//! It puts the keys in terms of a few parts: how rows are taken in, the stages that they go
//! through, and how they are spread over the outputs. The machine, counting, the schedules' aim and
//! the Promela export know only those parts, and match on them exhaustively.

mod intake;
mod keys;
mod stage;
mod window;

pub use intake::{Intake, Phase, Phases, Use};
pub use keys::{Holding, Routine, Spread};
pub use stage::Stage;
pub use window::Window;
