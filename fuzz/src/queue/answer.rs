//! The queue's results, in the terms of the sequential queue.

use forebay_model_tests::Reply;
use std_queue::Buffer;

use super::row::{Row, buffers};

/// What the queue said, and the rows that it handed over or back.
pub type Answer = (Reply, Buffer<Row>);

/// An error is whether the queue is closed, and the rows.
pub fn sent(result: Result<(), (bool, Buffer<Row>)>) -> Answer {
    match result {
        Ok(()) => (Reply::Done, Buffer::default()),
        Err((true, rows)) => (Reply::Closed, rows),
        Err((false, rows)) => (Reply::Full, rows),
    }
}

pub fn received(result: Result<Buffer<Row>, Reply>) -> Answer {
    match result {
        Ok(rows) => (Reply::Received(buffers(&rows)[0]), rows),
        Err(reply) => (reply, Buffer::default()),
    }
}

pub fn miss(ended: bool, abandoned: bool) -> Reply {
    if ended {
        Reply::Ended { abandoned }
    } else {
        Reply::Empty
    }
}
