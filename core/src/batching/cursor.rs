//! The part of a writer that each row touches: where the next one goes, and how many may follow it
//! with no check.
//!
//! The rest is in a box, and only that box is handed to a call that is not inlined. So the compiler
//! knows that nothing else can change the cursor, and keeps it in registers through the caller's loop.

use std::mem::ManuallyDrop;

use super::batcher::Batcher;
use super::grouping::Grouping;
use crate::sync::prefetch;

/// `first` and `len` lie apart, or they are copied from the `Vec` in one wide load, which waits for its last push.
#[repr(C)]
pub(super) struct Cursor<T> {
    /// The fast path is on while `end` is not zero. This and `len` then stand in for the address and length
    /// of the batcher's rows, and nothing else changes those rows.
    first: Address,
    /// Rows below this need no check. It is within their capacity.
    end: usize,
    len: usize,
    /// A group that starts below this row needs no check either.
    starts_end: usize,
    batcher: ManuallyDrop<Box<Batcher<T>>>,
}

/// It has no type, so that the batcher alone decides whether a writer may cross threads.
struct Address(*mut ());

// SAFETY: it points into memory that the cursor's batcher owns, and is used only as that could be.
unsafe impl Send for Address {}
// SAFETY: as for `Send`.
unsafe impl Sync for Address {}

impl<T> Cursor<T> {
    #[inline(always)]
    pub(super) fn new(batcher: Box<Batcher<T>>) -> Self {
        Self {
            first: Address(std::ptr::null_mut()),
            len: 0,
            end: 0,
            starts_end: 0,
            batcher: ManuallyDrop::new(batcher),
        }
    }

    /// Adds a row that needs no check, or hands it back for the batcher. If a row that it hands back
    /// starts a new group, it has ended the old one.
    #[inline(always)]
    pub(super) fn write<G: Grouping<T>>(&mut self, row: T, grouping: &mut G) -> Option<T> {
        let (first, len) = (self.first.0.cast::<T>(), self.len);
        if len >= self.end {
            if !G::GROUPED {
                // A plain writer that lends its rows holds none, so the fast path is off.
                return self.batcher.lend_at_a_glance(row);
            }
            let batcher = self.batcher_mut();
            if grouping.differs(&batcher.rows.vec, &row) {
                batcher.end_group();
            }
            return Some(row);
        }
        // SAFETY: the fast path is on, so there are `len` rows at `first`.
        let held = unsafe { std::slice::from_raw_parts(first, len) };
        if grouping.differs(held, &row) {
            if len >= self.starts_end {
                self.starts_end = self.batcher.make_room_to_start(len);
                if len >= self.starts_end {
                    self.batcher_mut().end_group();
                    return Some(row);
                }
            }
            self.batcher.rows.starts.insert_in_last_word(len);
        }
        // SAFETY: the fast path is still on, and `len` is below `end`, so the rows have room for this one.
        unsafe { first.add(len).write(row) };
        self.len = len + 1;
        prefetch::after_row(first.wrapping_add(len));
        None
    }

    /// Hands the rows to the batcher for one call, and then turns the fast path on if that is allowed.
    #[inline(always)]
    pub(super) fn with_batcher<R>(&mut self, call: impl FnOnce(&mut Batcher<T>) -> R) -> R {
        let result = call(self.batcher_mut());
        let unchecked_len = self.batcher.unchecked_len;
        if unchecked_len != 0 {
            let rows = &mut self.batcher.rows.vec;
            (self.first, self.len) = (Address(rows.as_mut_ptr().cast()), rows.len());
            self.end = rows.capacity().min(unchecked_len);
            self.starts_end = 0;
        }
        result
    }

    /// Whether the fast path is on, so that more rows will follow with no call of the batcher.
    #[inline(always)]
    pub(super) fn is_on(&self) -> bool {
        self.end != 0
    }

    /// The fast path is on only while no buffer is waiting to be sent.
    #[inline(always)]
    pub(super) fn is_settled(&self) -> bool {
        self.end != 0 || self.batcher.is_settled()
    }

    /// This holds for one or two rows of each buffer.
    #[inline(always)]
    pub(super) fn is_at_a_buffers_start(&self) -> bool {
        match self.end {
            0 => self.batcher.len() <= 1,
            _ => self.len <= 1,
        }
    }

    /// Turns the fast path off, and hands the rows back to the batcher.
    #[inline(always)]
    pub(super) fn batcher_mut(&mut self) -> &mut Batcher<T> {
        if self.end != 0 {
            self.end = 0;
            // SAFETY: the fast path was on, and `write` has filled the rows up to `len`.
            unsafe { self.batcher.rows.vec.set_len(self.len) };
        }
        &mut self.batcher
    }

    /// The batcher, which may not yet count the latest rows as its own.
    #[inline(always)]
    pub(super) fn batcher(&self) -> &Batcher<T> {
        &self.batcher
    }

    /// All the rows that have not been sent.
    #[inline]
    pub(super) fn len(&self) -> usize {
        let latest = match self.end {
            0 => 0,
            _ => self.len - self.batcher.rows.vec.len(),
        };
        self.batcher.unsent_len() + latest
    }
}

impl<T> Drop for Cursor<T> {
    /// It is one call that takes values. A longer one is not inlined where a panic drops the writer, and would
    /// take the cursor's address.
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn drop_parts<T>(mut batcher: Box<Batcher<T>>, end: usize, len: usize) {
            if end != 0 {
                // SAFETY: as in `batcher_mut`.
                unsafe { batcher.rows.vec.set_len(len) };
            }
        }
        // SAFETY: nothing follows a drop.
        let batcher = unsafe { ManuallyDrop::take(&mut self.batcher) };
        drop_parts(batcher, self.end, self.len);
    }
}
