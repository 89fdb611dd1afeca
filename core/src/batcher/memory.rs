//! Where a writer's buffers get their memory.

use std::mem;

use super::Batcher;
use crate::groups::Starts;
use crate::prefetch::LINE;

/// A new buffer starts no larger than this, however long buffers may get.
const FIRST_ALLOCATION: usize = 1 << 20;

/// A receiver's core read a recycled buffer last. So with each row, a writer asks for the memory of the same
/// row in the next buffer, unless buffers have more bytes than this.
const LONGEST_FETCHED_WHOLE: usize = 8 << 10;
/// Then it asks for that which is so many bytes ahead in the same buffer.
const FETCHED_AHEAD: usize = 1 << 10;

impl<T> Batcher<T> {
    /// The memory to ask for as the first row is written.
    #[inline(always)]
    pub(crate) fn ahead(&self) -> usize {
        match self.buffer_len.saturating_mul(size_of::<T>()) <= LONGEST_FETCHED_WHOLE {
            true => self.next.0.as_ptr().addr(),
            false => self.rows.as_ptr().addr().wrapping_add(FETCHED_AHEAD),
        }
    }

    /// Opens the next buffer, and gives the one that was open.
    #[inline(always)]
    pub(super) fn turn_over(&mut self) -> (Vec<T>, Starts) {
        let (rows, starts) = mem::take(&mut self.next);
        (
            mem::replace(&mut self.rows, rows),
            mem::replace(&mut self.starts, starts),
        )
    }

    /// Finds memory for the open buffer, if it has none, and for the next.
    #[inline(always)]
    pub(super) fn refill(&mut self) {
        if self.rows.capacity() == 0 {
            self.allocate();
        }
        self.backlog.sender.shared.spares.take_into(&mut self.next);
    }

    /// Gives the open buffer, which has no memory, that of a spare or else new memory.
    #[cold]
    #[inline(never)]
    pub(super) fn allocate(&mut self) {
        let shared = &self.backlog.sender.shared;
        if self.next.0.capacity() == 0 {
            shared.spares.take_into(&mut self.next);
        }
        (self.rows, self.starts) = mem::take(&mut self.next);
        if self.rows.capacity() == 0 {
            let rows_in = |bytes: usize| bytes / size_of::<T>().max(1);
            let most = rows_in(FIRST_ALLOCATION.min(shared.options.size_cap));
            // With a line to spare, no two buffers' rows share one.
            self.rows
                .reserve_exact(self.buffer_len.min(most) + rows_in(LINE));
        }
    }
}
