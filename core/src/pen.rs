//! The part of a writer that each row touches: where the next one goes, and how many may follow it
//! with no check.
//!
//! The rest is in a box, and only that box is handed to a call that is not inlined. So the compiler
//! knows that nothing else can change the pen, and keeps it in registers through the caller's loop.

use crate::batcher::Batcher;
use crate::grouping::Grouping;
use crate::prefetch;

pub(crate) struct Pen<T> {
    /// The pen is *down* while `end` is not zero. These two then stand in for the address and length
    /// of the batcher's rows, and nothing else changes those rows.
    first: Address,
    len: usize,
    /// Rows below this need no check. It is within their capacity.
    end: usize,
    /// A group that starts below this row needs no check either.
    starts_end: usize,
    /// From [`Batcher::ahead`].
    ahead: usize,
    batcher: Box<Batcher<T>>,
}

/// It has no type, so that the batcher alone decides whether a writer may cross threads.
struct Address(*mut ());

// SAFETY: it points into memory that the pen's batcher owns, and is used only as that could be.
unsafe impl Send for Address {}
// SAFETY: as for `Send`.
unsafe impl Sync for Address {}

impl<T> Pen<T> {
    #[inline(always)]
    pub(crate) fn new(batcher: Box<Batcher<T>>) -> Self {
        Self {
            first: Address(std::ptr::null_mut()),
            len: 0,
            end: 0,
            starts_end: 0,
            ahead: 0,
            batcher,
        }
    }

    /// Adds a row that needs no check, or hands it back for [`write_checked`](Self::write_checked). If a
    /// row that it hands back starts a new group, it has ended the old one.
    #[inline(always)]
    pub(crate) fn write<G: Grouping<T>>(&mut self, row: T, grouping: &mut G) -> Option<T> {
        let (first, len) = (self.first.0.cast::<T>(), self.len);
        if len >= self.end {
            self.lift().look_for_group(&row, grouping);
            return Some(row);
        }
        // SAFETY: the pen is down, so there are `len` rows at `first`.
        let held = unsafe { std::slice::from_raw_parts(first, len) };
        if grouping.differs(held, &row) {
            if len >= self.starts_end {
                self.starts_end = self.batcher.make_room_to_start(len);
                if len >= self.starts_end {
                    self.lift().end_group();
                    return Some(row);
                }
            }
            self.batcher.starts.insert_in_last_word(len);
        }
        // SAFETY: the pen is still down, and `len` is below `end`, so the rows have room for this one.
        unsafe { first.add(len).write(row) };
        self.len = len + 1;
        prefetch::row_to_write::<T>(self.ahead, len);
        None
    }

    /// Adds a row that [`write`](Self::write) handed back. Returns whether the writer is settled.
    #[inline(always)]
    pub(crate) fn write_checked<G: Grouping<T>>(&mut self, row: T) -> bool {
        // The row goes in a slot of its own. A wide one would otherwise be passed by its address, and
        // the caller's loop would build every row on the stack, at a third of the speed.
        let (batcher, row) = (self.lift(), &mut Some(row));
        if !G::GROUPED && batcher.sends_singly {
            return batcher.send_single(row);
        }
        let unchecked_len = batcher.add::<G>(row);
        let rows = &mut self.batcher.rows;
        (self.first, self.len) = (Address(rows.as_mut_ptr().cast()), rows.len());
        self.end = rows.capacity().min(unchecked_len);
        (self.starts_end, self.ahead) = (0, self.batcher.ahead());
        self.batcher.is_settled()
    }

    #[inline(always)]
    pub(crate) fn is_down(&self) -> bool {
        self.end != 0
    }

    /// Hands the rows back to the batcher.
    #[inline(always)]
    pub(crate) fn lift(&mut self) -> &mut Batcher<T> {
        if std::mem::take(&mut self.end) != 0 {
            // SAFETY: the pen was down, and `write` has filled the rows up to `len`.
            unsafe { self.batcher.rows.set_len(self.len) };
        }
        &mut self.batcher
    }

    /// The batcher, which may not yet count the latest rows as its own.
    #[inline(always)]
    pub(crate) fn batcher(&self) -> &Batcher<T> {
        &self.batcher
    }

    /// All the rows that have not been sent.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        let open = if self.is_down() {
            self.len
        } else {
            self.batcher.rows.len()
        };
        open + self.batcher.backlog.rows()
    }
}

impl<T> Drop for Pen<T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lift();
    }
}
