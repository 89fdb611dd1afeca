//! The query of a `sql` statement: which queues it reads, in what order, and which rows pass.

mod bounds;
pub(super) mod clause;
mod extent;
mod functions;
mod habits;
mod line;
mod parser;
mod plan;
mod query;
mod walk;

mod shape;
pub(super) use query::{STACK_BYTES, Sql, read};
pub(super) use shape::Shape;
