//! The rules of admission and batching, shared by the queue and the simulator.
//!
//! Counts are `u64` on every target, since a simulated queue may hold more than memory could.

/// The rows in a buffer where no length is set.
pub const DEFAULT_BUFFER_LEN: u64 = 50;

/// The bytes that a buffer stays under where no cap is set: 512 MiB.
pub const DEFAULT_SIZE_CAP: u64 = 512 << 20;

/// The limit in force: zero means none, and any other is raised to the buffer length.
///
/// ```
/// assert_eq!(forebay::rules::effective_limit(10, 50), 50);
/// assert_eq!(forebay::rules::effective_limit(0, 50), 0);
/// ```
#[inline]
pub const fn effective_limit(limit: u64, buffer_len: u64) -> u64 {
    if limit != 0 && limit < buffer_len {
        buffer_len
    } else {
        limit
    }
}

/// The one limit that does the work of a limit in rows and one in bytes, where each row has
/// `row_bytes`. Zero means none.
///
/// ```
/// use forebay::rules::limit_in_rows;
/// assert_eq!((limit_in_rows(100, 500, 8), limit_in_rows(100, 0, 8)), (62, 100));
/// ```
pub const fn limit_in_rows(limit: u64, byte_limit: u64, row_bytes: u64) -> u64 {
    match byte_limit.checked_div(row_bytes) {
        Some(_) if byte_limit == 0 => limit,
        // A limit of one row admits nothing but into an empty queue, as one of no rows would.
        Some(0) => 1,
        Some(rows) if limit == 0 || rows < limit => rows,
        _ => limit,
    }
}

/// Whether a buffer of `rows` may join the `waiting` rows, under a `limit` of zero for none.
///
/// An empty queue admits any buffer, or a group larger than the limit would wait for ever.
///
/// ```
/// use forebay::rules::admits;
/// assert!(admits(50, 50, 100) && !admits(51, 50, 100) && admits(0, 500, 100));
/// ```
#[inline]
pub const fn admits(waiting: u64, rows: u64, limit: u64) -> bool {
    limit == 0 || waiting == 0 || (waiting <= limit && rows <= limit - waiting)
}

/// Whether an open buffer of `rows` is due. A plain writer then sends it at once, and a grouped
/// writer before the next row that starts a group.
///
/// ```
/// assert!(forebay::rules::is_due(50, 50) && !forebay::rules::is_due(49, 50));
/// ```
#[inline]
pub const fn is_due(rows: u64, buffer_len: u64) -> bool {
    rows >= buffer_len
}
