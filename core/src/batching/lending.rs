//! `max_wait`: between its calls, a writer's complete rows lie in a tray, where receivers can take them.

use std::mem;
use std::time::Duration;

use super::batcher::Batcher;
use super::loan::Loan;
use crate::buffer::rows::Rows;
use crate::queue::tray::Lender;
use crate::sync::clock::HAS_CLOCK;

impl<T> Batcher<T> {
    pub(super) fn set_max_wait(&mut self, max_wait: Duration) {
        // With no clock, rows can only be early.
        let max_wait = if HAS_CLOCK { max_wait } else { Duration::ZERO };
        self.queue().outside().expect_waits_of(max_wait);
        self.recall();
        self.loan = Loan {
            max_wait: Some(max_wait),
            ..Loan::default()
        };
        self.unchecked_len = 0;
        self.end_call(false);
    }

    /// Adds a plain writer's row to its tray, or hands it back.
    #[inline(always)]
    pub(super) fn lend_at_a_glance(&mut self, row: T) -> Option<T> {
        let Some(lender) = &mut self.loan.lender else {
            return Some(row);
        };
        match lender.add_at_a_glance(row) {
            Ok(true) => {}
            Ok(false) => self.lend_anew(),
            Err(row) => return Some(row),
        }
        None
    }

    /// Does what a push would with the first row of a plain writer's tray, or with the last where there is plainly
    /// room. Otherwise it leaves the row.
    #[inline(never)]
    pub(super) fn turn_loan_at_a_glance(&mut self, slot: &mut Option<T>) {
        let len = self.loan.len();
        let is_first_row =
            len == 0 && self.rows.vec.is_empty() && self.is_settled() && !self.sending.has_begun();
        let is_last_row = self.loan.end() != 0 && len + 1 == self.buffer_len;
        // To recall the rows in vain would cost two copies.
        if is_last_row && !self.queue().may_have_room_for(self.buffer_len) {
            return;
        }
        let is_heard = self.queue().observers.see_calls();
        let Some(lender) = (self.loan.lender.as_mut()).filter(|lender| {
            (is_first_row || is_last_row)
                && !is_heard
                && len < lender.capacity().min(self.unmeasured_len)
        }) else {
            return;
        };
        slot.take().into_iter().for_each(|row| lender.write(row));
        if is_first_row {
            return self.open_tray();
        }
        self.recall();
        if self.rows.vec.len() == self.buffer_len && !self.send_all_at_a_glance() {
            *slot = self.rows.vec.pop();
        }
        match self.rows.vec.is_empty() {
            true => self.clear_deadline(),
            false => self.end_call(false),
        }
    }

    #[cold]
    #[inline(never)]
    fn lend_anew(&mut self) {
        self.recall();
        self.end_call(false);
    }

    /// Moves the complete rows to the tray.
    #[inline(never)]
    pub(super) fn lend(&mut self) {
        loop {
            let complete = self.rows.vec.len() - self.open_len();
            if complete == 0 || !self.loan.is_on() {
                return;
            }
            let rows = self.loan.len() + complete;
            if (self.loan.lender.as_ref()).is_some_and(|lender| lender.capacity() < rows) {
                self.recall();
                self.loan.lender = None;
                continue;
            }
            let capacity = self.first_capacity().max(rows.saturating_add(rows / 2));
            let lender =
                (self.loan.lender).get_or_insert_with(|| Lender::new(capacity, self.is_grouped));
            let is_open = lender.len() != 0;
            move_rows(&mut self.rows, complete, self.is_grouped, lender);
            if !is_open {
                return self.open_tray();
            }
            if lender.publish() {
                return self.set_loans_end();
            }
            self.recall();
        }
    }

    /// Shows the receivers the first rows of the tray.
    #[inline(always)]
    fn open_tray(&mut self) {
        let (loan, queue) = (&mut self.loan, &*self.sender.queue);
        if let (Some(lender), Some(max_wait)) = (&mut loan.lender, loan.max_wait) {
            let due = match loan.deadline {
                Some(due) => due,
                None if loan.is_fast && queue.observers.have_real_time() => {
                    loan.lately.now().after(max_wait)
                }
                None => queue.observers.moment().after(max_wait),
            };
            loan.deadline = Some(due);
            queue.open_tray(lender, due, !loan.is_fast);
        }
        self.set_loans_end();
    }

    #[inline(always)]
    fn set_loans_end(&mut self) {
        let has_fast_path = !self.is_grouped && self.due == 0 && !self.sending.has_begun();
        let unchecked_len = self.unmeasured_len.min(self.buffer_len - 1);
        if let Some(lender) = &mut self.loan.lender {
            lender.set_end(if has_fast_path { unchecked_len } else { 0 });
        }
    }

    /// The rows that receivers have taken must not count towards the next buffer.
    #[inline(always)]
    pub(super) fn recall_if_claimed(&mut self) {
        if self.loan.is_on() && self.loan.claimed() != 0 {
            self.recall();
        }
    }

    /// Takes back the rows that are lent, and that no receiver has claimed.
    #[inline(always)]
    pub(super) fn recall(&mut self) {
        if self.loan.len() != 0 {
            self.recall_lent_rows();
        }
    }

    #[inline(never)]
    fn recall_lent_rows(&mut self) {
        self.make_pledges(1);
        let later = (!self.rows.vec.is_empty())
            .then(|| mem::replace(&mut self.rows, mem::take(&mut self.next)));
        self.grow(self.loan.len() + later.as_ref().map_or(0, |later| later.vec.len()));
        let claimed = Lender::recall(&mut self.loan.lender, &mut self.rows);
        if let Some(mut later) = later {
            self.rows.append(&mut later);
            self.next = later;
        }
        self.loan.is_fast = claimed == 0 && self.rows.vec.len() >= self.buffer_len;
        if claimed != 0 {
            self.forget_claimed(claimed);
        }
    }

    #[cold]
    fn forget_claimed(&mut self, claimed: usize) {
        self.loan.deadline = None;
        self.due = self.due.saturating_sub(claimed);
        let (due, later) = self.rows.vec.split_at(self.due);
        (self.bytes.due, self.bytes.later) =
            (self.queue().bytes_of(due), self.queue().bytes_of(later));
    }

    /// The complete rows have been sent.
    #[inline(always)]
    pub(super) fn clear_deadline(&mut self) {
        self.loan.deadline = None;
    }
}

/// Moves so many `rows` to the tray. What stays is the open group.
#[inline]
fn move_rows<T>(rows: &mut Rows<T>, count: usize, is_grouped: bool, lender: &mut Lender<T>) {
    if !is_grouped {
        return rows.vec.drain(..).for_each(|row| lender.write(row));
    }
    let mut moved = rows.vec.drain(..count);
    for len in rows.starts.lengths(count) {
        (moved.by_ref().take(len).enumerate())
            .for_each(|(index, row)| lender.write_in_group(row, index == 0));
    }
    drop(moved);
    rows.starts.clear();
    if !rows.vec.is_empty() {
        rows.starts.insert(0);
    }
}
