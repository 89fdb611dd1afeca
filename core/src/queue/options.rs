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
    pub(crate) byte_limit: usize,
    pub(crate) fair: bool,
    pub(crate) size_cap: usize,
    pub(crate) spare_bytes: usize,
}

impl Options {
    /// Buffers of 50 rows and at most 512 MiB, no limit, and up to 16 MiB of spare buffers.
    pub const fn new() -> Self {
        Self {
            buffer_len: rules::DEFAULT_BUFFER_LEN as usize,
            limit: 0,
            byte_limit: 0,
            fair: false,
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

    /// The bytes that may wait in the queue, beside the [`limit`](Self::limit) on rows. **Zero means
    /// no limit.** A row counts as under the [`size_cap`](Self::size_cap).
    ///
    /// Rows that need dropping own more than their `size_of`, so for them a byte limit needs
    /// [`Builder::row_size`](crate::Builder::row_size). It is not raised to a buffer's size, but a larger buffer is admitted when the queue is empty.
    /// With a size function, at most 2^30 rows wait, and a limit above 1 GiB rounds each buffer up to
    /// a unit of about a billionth of it.
    pub const fn byte_limit(mut self, bytes: usize) -> Self {
        self.byte_limit = bytes;
        self
    }

    /// Whether senders that wait go in order of arrival, and nobody passes them, `try_send` included.
    ///
    /// A waiting sender's buffer is in the queue already, beyond the limit, so `len` and the statistics
    /// count it. If the send is cancelled or times out, or the queue closes, it gets its rows back
    /// unless a receiver has taken them, in which case they were sent.
    ///
    /// `send_one_async` and `push_async` only reserve their place, since a cancelled one must not have sent its row.
    /// They lose it if the receivers get there first. Their `_from` forms keep it.
    ///
    /// The line is full at 2^30 rows, at 65,536 places that were given up, or at 2 GiB or more by a size function. A
    /// sender then waits outside it, in no order.
    pub const fn fair(mut self, fair: bool) -> Self {
        self.fair = fair;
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
