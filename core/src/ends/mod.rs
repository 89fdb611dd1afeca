//! The ends of a queue that users hold, and what is built on them.

mod block;
pub(crate) mod error;
pub(crate) mod iter;
pub(crate) mod ordered;
pub(crate) mod reader;
pub(crate) mod receiver;
pub(crate) mod recv_async;
pub(crate) mod select;
mod send_async;
pub(crate) mod sender;
pub(crate) mod stage;
pub(crate) mod stream;
