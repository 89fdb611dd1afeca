//! How the results of the queue's calls appear in a recording.

use crate::buffer::Buffer;
use crate::error::SendError;
use crate::list::{Ending, Refusal};
use crate::record::{Call, Outcome};

#[inline(always)]
pub(crate) fn received<T>(call: &mut Call, result: Option<&Result<Buffer<T>, Ending>>) {
    match result {
        Some(Ok(buffer)) => call.end(Outcome::Done, buffer.len()),
        Some(Err(_)) => call.end(Outcome::Ended, 0),
        None => call.end(Outcome::Missed, 0),
    }
}

#[inline(always)]
pub(crate) fn sent<B>(mut call: Call, rows: usize, result: &Result<(), (Refusal, B)>) {
    match result {
        Ok(()) => call.end(Outcome::Done, rows),
        Err((Refusal::Closed, _)) => call.end(Outcome::Ended, rows),
        Err((Refusal::Full, _)) => call.end(Outcome::Missed, 0),
    }
}

#[inline(always)]
pub(crate) fn written<T>(call: &mut Call, rows: usize, result: &Result<(), SendError<T>>) {
    match result {
        Err(SendError::Disconnected(_)) => call.end(Outcome::Ended, rows),
        _ => call.end(Outcome::Done, rows),
    }
}
