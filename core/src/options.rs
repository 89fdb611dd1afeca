//! The settings of a queue.

use crate::rules;

/// The settings of a queue.
///
/// ```
/// let options = forebay::Options::new().buffer_len(200).limit(4_000);
/// let (tx, _rx) = forebay::queue::<u64>(options);
/// assert_eq!(tx.stats().limit, Some(4_000));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) buffer_len: usize,
    pub(crate) limit: usize,
    pub(crate) size_cap: usize,
    pub(crate) spare_bytes: usize,
}

impl Options {
    /// Buffers of 50 rows and at most 512 MiB, no limit, and up to 16 MiB of spare buffers.
    pub const fn new() -> Self {
        Self {
            buffer_len: rules::DEFAULT_BUFFER_LEN as usize,
            limit: 0,
            size_cap: rules::DEFAULT_SIZE_CAP as usize,
            spare_bytes: 16 << 20,
        }
    }

    /// The rows that a writer gathers before it sends them. Zero counts as one.
    pub const fn buffer_len(mut self, rows: usize) -> Self {
        self.buffer_len = if rows == 0 { 1 } else { rows };
        self
    }

    /// The rows that may wait in the queue. **Zero means no limit.**
    ///
    /// A limit below the buffer length is raised to it. A buffer larger than the limit is admitted
    /// when the queue is empty.
    pub const fn limit(mut self, rows: usize) -> Self {
        self.limit = rows;
        self
    }

    /// The most bytes in one buffer. A row counts as `size_of::<T>()`, unless
    /// [`Builder::row_size`](crate::Builder::row_size) says otherwise.
    pub const fn size_cap(mut self, bytes: usize) -> Self {
        self.size_cap = bytes;
        self
    }

    /// The most bytes of emptied buffers that are kept for writers to fill again. Zero keeps none.
    pub const fn spare_bytes(mut self, bytes: usize) -> Self {
        self.spare_bytes = bytes;
        self
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
