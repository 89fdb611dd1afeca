//! Sending a writer's due buffer, finding memory for the next, and ending the writer.

use std::mem;
use std::task::Poll;

use super::batcher::{Batcher, Bytes, State};
use crate::buffer::rows::Rows;
use crate::buffer::{Buffer, Held};
use crate::ends::error::SendError;
use crate::queue::abandoned::Cause;
use crate::queue::send::Load;
use crate::queue::sending::{Closed, Patience};
use crate::sync::prefetch::{self, LINE};

/// A new buffer starts no larger than this, however long buffers may get.
const FIRST_ALLOCATION: usize = 1 << 20;

impl<T> Batcher<T> {
    /// Sends the buffer that is due, if there is one.
    #[inline(always)]
    pub(super) fn settle(
        &mut self,
        patience: &mut Patience<'_, '_>,
    ) -> Poll<Result<(), SendError<T>>> {
        match self.is_settled() {
            true => Poll::Ready(Ok(())),
            false => self.send_due(patience),
        }
    }

    #[inline(never)]
    fn send_due(&mut self, patience: &mut Patience<'_, '_>) -> Poll<Result<(), SendError<T>>> {
        if self.state != State::Open {
            return Poll::Ready(Err(SendError::Disconnected(Buffer::default())));
        }
        self.recall();
        if self.is_settled() {
            return Poll::Ready(Ok(()));
        }
        let (mut rows, load) = self.take_due();
        let (company, queue) = (self.sender.company(), &*self.sender.queue);
        if queue.observers.see_calls() && !mem::replace(&mut self.has_told_of_cut, true) {
            queue.observers.each(|each| each.cut(load.rows));
        }
        let sent = if !self.sending.has_begun() && queue.offer_at_a_glance(&mut rows, load, company)
        {
            self.pledges -= u32::from(load.is_pledged);
            Poll::Ready(Ok(()))
        } else {
            self.step(&mut rows, load, patience)
        };
        match sent {
            Poll::Ready(Ok(())) => {
                self.has_told_of_cut = false;
                self.clear_deadline();
                if let Held::Many(spare) = rows.0 {
                    self.keep_spare(spare.into_inner());
                }
                self.fetch_ahead();
                Poll::Ready(Ok(()))
            }
            Poll::Ready(Err(Closed)) => Poll::Ready(Err(self.disconnect(rows))),
            Poll::Pending => {
                self.put_back(rows);
                Poll::Pending
            }
        }
    }

    /// One step of a send that may wait.
    #[inline(never)]
    fn step(
        &mut self,
        rows: &mut Buffer<T>,
        load: Load,
        patience: &mut Patience<'_, '_>,
    ) -> Poll<Result<(), Closed>> {
        /// If a waker or an observer panics in the wait, the writer keeps the rows that it has accepted.
        struct Step<'a, T> {
            batcher: &'a mut Batcher<T>,
            rows: &'a mut Buffer<T>,
            load: Load,
            had_pledge: bool,
            has_returned: bool,
        }

        impl<T> Drop for Step<'_, T> {
            fn drop(&mut self) {
                self.batcher.pledges -= u32::from(self.had_pledge && !self.load.is_pledged);
                if !self.has_returned {
                    self.batcher.put_back(mem::take(self.rows));
                    self.batcher.end_call(true);
                }
            }
        }

        let mut step = Step {
            batcher: self,
            rows,
            load,
            had_pledge: load.is_pledged,
            has_returned: false,
        };
        let Batcher {
            sending, sender, ..
        } = &mut *step.batcher;
        let sent = sending.step(&sender.queue, step.rows, &mut step.load, patience);
        step.has_returned = true;
        sent
    }

    /// Sends all its rows, which are pledged and not measured, if there is plainly room. Returns whether it did.
    #[inline(never)]
    pub(super) fn send_all_at_a_glance(&mut self) -> bool {
        let company = self.sender.company();
        let is_sent = !self.rows.is_sparse_with(self.rows.vec.len())
            && self.sender.queue.offer_rows(&mut self.rows, true, company);
        if is_sent {
            if !self.suits(&self.rows) {
                self.rows = Rows::default();
            }
            mem::swap(&mut self.rows, &mut self.next);
            (self.pledges, self.unchecked_len) = (0, 0);
            self.fetch_ahead();
        }
        is_sent
    }

    /// Takes the due rows out, of which none is lent. What stays is one group, or one row.
    #[inline(always)]
    fn take_due(&mut self) -> (Buffer<T>, Load) {
        let due = mem::take(&mut self.due);
        let mut load = self.queue().load(due, || self.bytes.due);
        if due == 0 {
            return (Buffer::default(), load);
        }
        let staying = self.rows.vec.len() - due;
        // With no pledge, it has only the row of this call, which has not been accepted yet.
        load.is_pledged = self.pledges != 0;
        self.make_pledges(u32::from(load.is_pledged) + u32::from(staying != 0));
        let is_sparse = self.rows.is_sparse_with(due);
        let taken = if staying == 0 && due != 1 && !is_sparse {
            Buffer::many(mem::replace(&mut self.rows, mem::take(&mut self.next)))
        } else {
            self.split_off_due(due, is_sparse)
        };
        (taken, load)
    }

    #[inline(never)]
    fn split_off_due(&mut self, due: usize, is_sparse: bool) -> Buffer<T> {
        let taken = if due == 1 || is_sparse {
            Buffer::drained_from(&mut self.rows, due)
        } else {
            let mut taken = mem::replace(&mut self.rows, mem::take(&mut self.next));
            self.grow(taken.vec.len() - due);
            self.rows.vec.extend(taken.vec.drain(due..));
            Buffer::many(taken)
        };
        if self.is_grouped && !self.rows.vec.is_empty() {
            self.rows.starts.insert(0);
        }
        // A rare large group has left its memory behind.
        let usual = self.buffer_len.saturating_add(rows_in::<T>(LINE));
        if is_sparse && self.rows.vec.capacity() / 2 > usual.max(self.rows.vec.len()) {
            self.rows.vec.shrink_to(usual);
        }
        taken
    }

    /// Puts rows that were not sent before the others again, as due.
    #[inline(never)]
    pub(super) fn put_back(&mut self, rows: Buffer<T>) {
        self.due = rows.len();
        match rows.0 {
            Held::One(row) if self.rows.vec.is_empty() => self.rows.vec.push(row),
            _ if rows.is_empty() => {}
            _ => {
                let mut later = mem::replace(&mut self.rows, rows.into_rows());
                if !later.vec.is_empty() {
                    self.rows.append(&mut later);
                }
                self.keep_spare(later);
            }
        }
    }

    #[inline(always)]
    fn suits(&self, spare: &Rows<T>) -> bool {
        spare.vec.capacity() >= self.buffer_len.min(rows_in::<T>(FIRST_ALLOCATION))
    }

    /// Uses the memory that a send has left.
    #[inline(always)]
    fn keep_spare(&mut self, spare: Rows<T>) {
        if self.suits(&spare) {
            self.next = spare;
        }
    }

    /// Makes room for so many more rows.
    #[inline(never)]
    pub(super) fn grow(&mut self, more: usize) {
        let (len, capacity) = (self.rows.vec.len(), self.rows.vec.capacity());
        if capacity - len < more {
            // With a line to spare, no two buffers' rows share one. Small steps keep a buffer more than half full.
            let step = match capacity {
                0 => self.first_capacity() + rows_in::<T>(LINE),
                _ => capacity / 4,
            };
            self.rows.vec.reserve_exact(more.max(capacity - len + step));
        }
    }

    pub(super) fn first_capacity(&self) -> usize {
        let bytes = FIRST_ALLOCATION.min(self.queue().options.size_cap);
        self.buffer_len.min(rows_in::<T>(bytes))
    }

    /// Asks for the memory that is to be filled next, which a receiver's core read last.
    #[inline(always)]
    pub(super) fn fetch_ahead(&self) {
        let next = if self.loan.is_on() {
            &self.rows
        } else {
            &self.next
        };
        prefetch::rows_to_write(next.vec.as_ptr(), self.buffer_len.min(next.vec.capacity()));
    }

    /// Hands back the `unsent` rows, and all that follow them.
    #[cold]
    fn disconnect(&mut self, mut unsent: Buffer<T>) -> SendError<T> {
        unsent.append(Buffer::many(mem::take(&mut self.rows)));
        self.end_group();
        (self.state, self.bytes) = (State::Disconnected, Bytes::default());
        SendError::Disconnected(unsent)
    }

    /// Ends the writer cleanly: each of its rows has been sent or handed back.
    pub(super) fn finish(&mut self) {
        if self.state == State::Open {
            self.state = State::Finished;
        }
        self.sender.finish();
    }
}

#[inline(always)]
fn rows_in<T>(bytes: usize) -> usize {
    bytes / size_of::<T>().max(1)
}

impl<T> Drop for Batcher<T> {
    /// Unless it has finished, it sends all but the open group, and tells the receivers that rows may be missing.
    fn drop(&mut self) {
        self.queue().remove_writer(self.state == State::Finished);
        if !self.sender.is_finished() {
            self.queue().abandon(Cause::of_this_thread());
            self.recall();
            let first = self.take_due();
            self.cut();
            let second = self.take_due();
            self.sending
                .leave_behind(&self.sender.queue, [first, second]);
        }
    }
}
