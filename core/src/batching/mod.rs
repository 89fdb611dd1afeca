//! Rows into buffers, with groups kept whole.

mod batcher;
#[allow(unsafe_code)]
mod cursor;
mod dispatch;
pub(crate) mod fanout;
pub(crate) mod grouping;
mod lending;
mod loan;
mod push_async;
#[cfg(feature = "sink")]
pub(crate) mod sink;
pub(crate) mod writer;
