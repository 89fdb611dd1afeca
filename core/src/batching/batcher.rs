//! Cutting rows into buffers.
//!
//! A writer's rows are one run. The first `due` of them are a buffer that must be sent before another row is
//! accepted. The last may be a group that is still open. With `max_wait`, the complete ones are lent to the
//! receivers between calls.

use std::task::{Poll, ready};

use super::loan::Loan;
use crate::buffer::Buffer;
use crate::buffer::rows::Rows;
use crate::ends::error::SendError;
use crate::ends::sender::Sender;
use crate::queue::sending::{Patience, Sending};
use crate::queue::shared::Queue;
use crate::rules;
use crate::waiting::observer::Call;

pub(super) struct Batcher<T> {
    /// Those that are not lent.
    pub(super) rows: Rows<T>,
    /// The length up to which `rows` may grow with no call of the batcher. It is zero unless the last call was a
    /// push that left the writer settled.
    pub(super) unchecked_len: usize,
    /// The buffer after this one, taken early so that its cache lines are here by its turn.
    pub(super) next: Rows<T>,
    pub(super) buffer_len: usize,
    /// The rows that fit under the size cap, where nothing else need be measured. Otherwise zero.
    pub(super) unmeasured_len: usize,
    /// Whether it is settled, and neither measures nor lends its rows.
    pub(super) is_simple: bool,
    pub(super) is_grouped: bool,
    pub(super) last_group: LastGroup,
    pub(super) due: usize,
    /// Kept only where there is a size function: the bytes that are due, those after them, and those of the open group.
    pub(super) bytes: Bytes,
    /// The queue's pledges that this writer has made, and has yet to keep or take back.
    pub(super) pledges: u32,
    /// Whether observers have heard of the cut that is due.
    pub(super) has_told_of_cut: bool,
    pub(super) state: State,
    pub(super) loan: Loan<T>,
    pub(super) sending: Sending<T>,
    /// The call of a future that is waiting. It is kept here so that the future of each row is small.
    pub(super) pending: Option<Call>,
    pub(super) sender: Sender<T>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastGroup {
    Complete,
    Open,
    /// It was over the size cap, and its remaining rows must not pass for a group.
    Refused,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Open,
    /// The queue has closed, and the writer has handed its rows back.
    Disconnected,
    Finished,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    pub(super) due: usize,
    pub(super) later: usize,
    pub(super) open: usize,
}

impl<T> Batcher<T> {
    pub(super) fn new(sender: Sender<T>, is_grouped: bool) -> Box<Self> {
        let queue = &*sender.queue;
        queue.add_writer();
        // An observer of calls hears of each row, so none may take the fast path.
        let is_heard = queue.observers.see_calls() && queue.observers.steering().is_none();
        let unmeasured_len = match queue.row_size.is_some() || is_heard {
            true => 0,
            false => (queue.options.size_cap.checked_div(size_of::<T>())).unwrap_or(usize::MAX),
        };
        Box::new(Self {
            rows: Rows::default(),
            unchecked_len: 0,
            next: Rows::default(),
            buffer_len: queue.options.buffer_len,
            unmeasured_len,
            is_simple: false,
            is_grouped,
            last_group: LastGroup::Complete,
            due: 0,
            bytes: Bytes::default(),
            pledges: 0,
            has_told_of_cut: false,
            state: State::Open,
            loan: Loan::default(),
            sending: Sending::new(true),
            pending: None,
            sender,
        })
    }

    #[inline(always)]
    pub(super) fn queue(&self) -> &Queue<T> {
        &self.sender.queue
    }

    /// Whether a row could be accepted with no buffer sent first.
    #[inline(always)]
    pub(super) fn is_settled(&self) -> bool {
        self.due == 0 && self.sending.rows_in_line() == 0 && self.state == State::Open
    }

    /// Its rows, with those that are lent, though receivers may have claimed some.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.loan.len() + self.rows.vec.len()
    }

    pub(super) fn unsent_len(&self) -> usize {
        self.len() - self.loan.claimed() + self.sending.rows_in_line()
    }

    /// The rows of the open group.
    #[inline(always)]
    pub(super) fn open_len(&self) -> usize {
        match self.last_group {
            LastGroup::Open => self.rows.vec.len() - self.rows.starts.last(),
            _ => 0,
        }
    }

    #[inline(always)]
    fn is_due(&self, rows: usize) -> bool {
        rules::is_due(rows as u64, self.buffer_len as u64)
    }

    #[inline(always)]
    pub(super) fn end_group(&mut self) {
        (self.last_group, self.unchecked_len) = (LastGroup::Complete, 0);
    }

    /// Readies the starts for a group at `row`, unless that takes a cut, an allocation or a loan. Gives the row
    /// up to which groups may then start.
    #[inline(always)]
    pub(super) fn make_room_to_start(&mut self, row: usize) -> usize {
        match self.is_due(row) || self.loan.is_on() {
            true => 0,
            false => self.rows.starts.try_to_cover(row).min(self.buffer_len),
        }
    }

    /// Does what [`push`](Self::push) would for a plain writer that [`is_simple`](Self::is_simple), where there is plainly
    /// room. Otherwise it leaves the row.
    #[inline(always)]
    pub(super) fn push_at_a_glance(&mut self, slot: &mut Option<T>) {
        let len = self.rows.vec.len();
        if len == self.rows.vec.capacity() {
            return;
        }
        let Some(row) = slot.take() else { return };
        self.rows.vec.push(row);
        if len + 1 < self.buffer_len {
            self.make_pledges(1);
            self.unchecked_len = self.buffer_len - 1;
        } else if !self.send_all_at_a_glance() {
            *slot = self.rows.vec.pop();
        }
    }

    /// The same for a row that may well be flushed next, so that it leaves the cursor off. It hands back any row but the first.
    #[cfg(feature = "sink")]
    #[inline(always)]
    pub(super) fn hold_first_row(&mut self, row: T) -> Option<T> {
        let rows = &mut self.rows.vec;
        if !(self.is_simple && rows.is_empty() && rows.capacity() != 0 && self.buffer_len != 1) {
            return Some(row);
        }
        rows.push(row);
        self.make_pledges(1);
        None
    }

    /// The same for a grouped writer, and the row that starts its next buffer.
    #[inline(never)]
    pub(super) fn start_buffer_at_a_glance(&mut self, slot: &mut Option<T>) {
        if self.is_simple
            && self.is_about_to_send()
            && self.send_all_at_a_glance()
            && self.rows.vec.capacity() != 0
            && let Some(row) = slot.take()
        {
            self.add(row, size_of::<T>());
            self.make_pledges(1);
            self.unchecked_len = self.unmeasured_len;
        }
    }

    /// Whether the next row makes a buffer due by its length.
    #[inline(always)]
    pub(super) fn is_about_to_send(&self) -> bool {
        match self.is_grouped {
            true => self.last_group == LastGroup::Complete && self.is_due(self.len()),
            false => self.is_due(self.len() + 1),
        }
    }

    /// The same where each row is a buffer.
    #[inline(always)]
    pub(super) fn send_single(&mut self, row: T) -> Result<(), T> {
        let company = self.sender.company();
        match self.is_simple {
            true => self.queue().offer_row(row, false, company),
            false => Err(row),
        }
    }

    /// Takes the row out of `row`, and sends the buffers that this makes due. It belongs to the last group unless
    /// that has been ended.
    ///
    /// A task that must wait still has its row, unless that is in a fair queue's line. A call with no patience is
    /// pending only if an earlier buffer is still due, and otherwise leaves one that finds no room for the next call.
    #[inline(never)]
    pub(super) fn push(
        &mut self,
        row: &mut Option<T>,
        mut patience: Patience<'_, '_>,
    ) -> Poll<Result<(), SendError<T>>> {
        self.unchecked_len = 0;
        self.recall_if_claimed();
        let pushed = match self.try_push(row, &mut patience) {
            Poll::Ready(Err(error)) => {
                Poll::Ready(Err(error.and(row.take().into_iter().collect())))
            }
            pushed => pushed,
        };
        self.end_call(pushed.is_ready());
        if self.is_settled() && !self.rows.vec.is_empty() && !self.sending.has_begun() {
            self.unchecked_len = match self.last_group {
                _ if !self.is_grouped => self.unmeasured_len.min(self.buffer_len - 1),
                LastGroup::Open => self.unmeasured_len.saturating_sub(self.loan.len()),
                LastGroup::Complete | LastGroup::Refused => 0,
            };
        }
        pushed
    }

    #[inline(always)]
    fn try_push(
        &mut self,
        row: &mut Option<T>,
        patience: &mut Patience<'_, '_>,
    ) -> Poll<Result<(), SendError<T>>> {
        ready!(self.settle(patience))?;
        let Some(size) = row.as_ref().map(|row| self.make_way_for(row)) else {
            return Poll::Ready(Ok(()));
        };
        let waits = !matches!(patience, Patience::None);
        if self.settle(patience)?.is_pending() && waits {
            return Poll::Pending;
        }
        let Some(size) = size else {
            return Poll::Ready(Err(SendError::TooLarge(self.refuse(row.take()))));
        };
        row.take().into_iter().for_each(|row| self.add(row, size));
        if !self.is_grouped && self.due == 0 && self.is_due(self.len()) {
            self.cut();
            if self.settle(patience)?.is_pending() && waits {
                *row = self.retract(size);
                return Poll::Pending;
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Cuts the buffer that `row` may not join. Gives its size, unless it is to be refused.
    #[inline(always)]
    fn make_way_for(&mut self, row: &T) -> Option<usize> {
        if self.last_group == LastGroup::Refused {
            return None;
        }
        if self.is_grouped && self.is_about_to_send() {
            self.cut();
        }
        if self.len() < self.unmeasured_len {
            return Some(size_of::<T>());
        }
        let size = self.queue().bytes_of(std::slice::from_ref(row));
        if !self.fits(size) {
            self.cut();
        }
        self.fits(size).then_some(size)
    }

    fn fits(&self, size: usize) -> bool {
        let bytes = match self.queue().row_size {
            Some(_) => self.bytes.later,
            None => (self.len() - self.due) * size_of::<T>(),
        };
        size <= self.queue().options.size_cap.saturating_sub(bytes)
    }

    #[inline(always)]
    fn add(&mut self, row: T, size: usize) {
        if self.rows.vec.len() == self.rows.vec.capacity() {
            self.grow(1);
        }
        if self.is_grouped && self.last_group == LastGroup::Complete {
            self.rows.starts.insert(self.rows.vec.len());
            (self.last_group, self.bytes.open) = (LastGroup::Open, 0);
        }
        self.rows.vec.push(row);
        self.bytes.later = self.bytes.later.wrapping_add(size);
        self.bytes.open = self.bytes.open.wrapping_add(size);
    }

    /// Takes back the row that has just made a plain writer's buffer due, unless it has gone into a line.
    fn retract(&mut self, size: usize) -> Option<T> {
        self.due = 0;
        let row = self.rows.vec.pop()?;
        self.bytes.later = self.bytes.due.wrapping_sub(size);
        Some(row)
    }

    /// Gives the open group with its latest `row`.
    #[cold]
    fn refuse(&mut self, row: Option<T>) -> Buffer<T> {
        let complete = self.rows.vec.len() - self.open_len();
        let mut refused = Rows::ungrouped(self.rows.vec.split_off(complete));
        refused.vec.extend(row);
        if self.is_grouped {
            refused.starts.insert(0);
            self.last_group = LastGroup::Refused;
        }
        if self.rows.vec.is_empty() {
            self.rows.starts.clear();
        }
        self.bytes.later = 0;
        Buffer::many(refused)
    }

    /// Makes the complete rows due, unless some already are.
    #[inline(always)]
    pub(super) fn cut(&mut self) {
        if self.due == 0 {
            self.due = self.len() - self.open_len();
            let open = match self.last_group {
                LastGroup::Open => self.bytes.open,
                _ => 0,
            };
            (self.bytes.due, self.bytes.later) = (self.bytes.later.wrapping_sub(open), open);
        }
    }

    /// Sends the complete rows. A `patience` by value would be stored for each row that a sink flushes.
    #[inline(always)]
    pub(super) fn flush<'a, 'c: 'a>(
        &mut self,
        patience: impl FnOnce() -> Patience<'a, 'c>,
    ) -> Poll<Result<(), SendError<T>>> {
        match self.flush_at_a_glance() {
            true => Poll::Ready(Ok(())),
            false => self.flush_with_care(patience()),
        }
    }

    /// A flush after each row is common, and costs little more than to send the row.
    #[inline(always)]
    fn flush_at_a_glance(&mut self) -> bool {
        if !self.is_simple || self.is_grouped || self.rows.vec.len() > 1 {
            return false;
        }
        self.unchecked_len = 0;
        let Some(row) = self.rows.vec.pop() else {
            return true;
        };
        let company = self.sender.company();
        match self.sender.queue.offer_row(row, true, company) {
            Ok(()) => self.pledges = 0,
            Err(row) => self.rows.vec.push(row),
        }
        self.pledges == 0
    }

    /// A writer that has handed its rows back has none to send.
    #[inline(never)]
    fn flush_with_care(
        &mut self,
        mut patience: Patience<'_, '_>,
    ) -> Poll<Result<(), SendError<T>>> {
        self.unchecked_len = 0;
        if self.state == State::Disconnected {
            return Poll::Ready(Ok(()));
        }
        let mut flush = || {
            ready!(self.settle(&mut patience))?;
            self.cut();
            self.settle(&mut patience)
        };
        let flushed = flush();
        self.end_call(flushed.is_ready());
        flushed
    }

    /// Leaves the writer as it must be between calls.
    #[inline(always)]
    pub(super) fn end_call(&mut self, is_over: bool) {
        if is_over {
            self.sending.pause(&self.sender.queue);
        }
        if self.loan.is_on() {
            self.lend();
        }
        self.is_simple = self.queue().observers.steering().is_none()
            && self.buffer_len <= self.unmeasured_len
            && !self.loan.is_on()
            && self.is_settled()
            && !self.sending.has_begun();
        let pledges = u32::from(!self.rows.vec.is_empty());
        self.make_pledges(pledges);
        while self.pledges > pledges {
            self.queue().take_back_pledge();
            self.pledges -= 1;
        }
    }

    /// Brings its pledges up to this number.
    #[inline(always)]
    pub(super) fn make_pledges(&mut self, number: u32) {
        while self.pledges < number {
            let company = self.sender.company();
            self.queue().pledge(company);
            self.pledges += 1;
        }
    }
}
