//! What is learned from a query.

use forebay_model::process::{Passes, Read};
use sqlparser::tokenizer::Span;

use super::habits::Habits;

/// What a query does with its rows.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub read: Read,
    pub passes: Passes,
    /// The most rows that it gives, whatever its tables hold.
    pub most: Option<u64>,
    /// Whether the data decides which rows pass.
    pub filters: bool,
    /// Whether it emits only at the end.
    pub holds: bool,
    /// Whether the number of rows rests on the assumed size of a join.
    pub joins: bool,
    /// The rows of a query that reads no table.
    pub constant_rows: u64,
    pub habits: Habits,
}

/// A table that a query names.
pub(super) struct Table {
    pub name: String,
    /// Where the parts of its name stand.
    pub parts: Vec<Span>,
    pub has_alias: bool,
}

/// Why a query is not understood.
pub(super) struct Fault {
    /// The character of the query at which that shows, from 1. Zero where none is known.
    pub column: u64,
    pub message: String,
}
