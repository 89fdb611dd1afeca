//! Processing a block without risk to its rows.

use std::any::Any;
use std::error::Error;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Buffer;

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
