//! Receiving several buffers as one block, and processing it without risk to its rows.

use std::any::Any;
use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::buffer::Buffer;
use crate::error::{RecvError, RecvTimeoutError, TryRecvError};
use crate::receiver::Receiver;
use crate::{record, wait};

impl<T> Receiver<T> {
    /// Receives a block of up to `max_rows` rows, for work that has a cost for each call.
    ///
    /// It waits for the first buffer only, which may be larger than `max_rows`. It then adds the
    /// whole buffers that are already there and fit. Groups stay as they were.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// for rows in [[1, 2], [3, 4], [5, 6]] {
    ///     tx.send(rows).unwrap();
    /// }
    /// assert_eq!(rx.recv_block(5).unwrap(), [1, 2, 3, 4]);
    /// assert_eq!(rx.recv_block(5).unwrap(), [5, 6]);
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_block(&self, max_rows: usize) -> Result<Buffer<T>, RecvError> {
        self.recv_at(record::here(), |first| self.top_up(first, max_rows))
    }

    /// Like [`recv_block`](Self::recv_block), but does not wait. This is lock-free.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn try_recv_block(&self, max_rows: usize) -> Result<Buffer<T>, TryRecvError> {
        self.try_recv_at(record::here(), |first| self.top_up(first, max_rows))
    }

    /// Like [`recv_block`](Self::recv_block), but waits no longer than `timeout`.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_block_timeout(
        &self,
        max_rows: usize,
        timeout: Duration,
    ) -> Result<Buffer<T>, RecvTimeoutError> {
        self.recv_until(wait::deadline_after(timeout), |first| {
            self.top_up(first, max_rows)
        })
    }

    /// Like [`recv_block`](Self::recv_block), but waits no later than `deadline`.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_block_deadline(
        &self,
        max_rows: usize,
        deadline: Instant,
    ) -> Result<Buffer<T>, RecvTimeoutError> {
        self.recv_until(Some(deadline), |first| self.top_up(first, max_rows))
    }

    /// Like [`recv_block`](Self::recv_block), for a task. If the future is dropped, no buffer was
    /// taken.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn recv_block_async(
        &self,
        max_rows: usize,
    ) -> impl Future<Output = Result<Buffer<T>, RecvError>> {
        self.recv_async_at(record::here(), move |first| self.top_up(first, max_rows))
    }

    fn top_up(&self, mut block: Buffer<T>, max_rows: usize) -> Buffer<T> {
        while block.len() < max_rows {
            let Ok(next) = self.shared.pop(Some((max_rows - block.len()) as u64)) else {
                break;
            };
            block.append(next);
        }
        block
    }
}

impl<T> Buffer<T> {
    /// Runs `work` on the rows. If it fails or panics, the error holds all of them, to retry or to
    /// set aside. They never go back into the queue.
    ///
    /// What else `work` had changed before a panic is for the caller to put right.
    ///
    /// ```
    /// let block = forebay::Buffer::from(["1", "two"]);
    /// let total = |rows: &forebay::Buffer<&str>| rows.iter().map(|row| row.parse::<u32>()).sum();
    /// let failed: forebay::BlockError<_, _> = block.process::<u32, _>(total).unwrap_err();
    /// assert_eq!(failed.block, ["1", "two"]);
    /// ```
    pub fn process<R, E>(
        self,
        work: impl FnOnce(&Self) -> Result<R, E>,
    ) -> Result<R, BlockError<T, E>> {
        let cause = match catch_unwind(AssertUnwindSafe(|| work(&self))) {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => BlockFailure::Error(error),
            Err(payload) => BlockFailure::Panic(payload),
        };
        Err(BlockError { block: self, cause })
    }
}

/// A block that [`Buffer::process`] could not process.
#[non_exhaustive]
pub struct BlockError<T, E> {
    /// Every row of the block.
    pub block: Buffer<T>,
    /// What went wrong.
    pub cause: BlockFailure<E>,
}

/// How the work on a block went wrong.
#[derive(Debug)]
pub enum BlockFailure<E> {
    /// It returned this error.
    Error(E),
    /// It panicked. [`std::panic::resume_unwind`] carries on with the panic.
    Panic(Box<dyn Any + Send>),
}

impl<T, E: fmt::Debug> fmt::Debug for BlockError<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockError")
            .field("cause", &self.cause)
            .finish_non_exhaustive()
    }
}

impl<T, E: fmt::Display> fmt::Display for BlockError<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            BlockFailure::Error(error) => write!(f, "the work on a block failed: {error}"),
            BlockFailure::Panic(_) => f.write_str("the work on a block panicked"),
        }
    }
}

impl<T, E: Error> Error for BlockError<T, E> {}
