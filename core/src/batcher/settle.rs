//! Sending what a writer could not send at once, reporting what it refused, and ending it.

use std::task::{Context, Poll, ready};

use super::Batcher;
use crate::buffer::{Batch, Buffer};
use crate::error::SendError;
use crate::list::Refusal;
use crate::sender::Sender;
use crate::sync::atomic::Ordering::Relaxed;
use crate::waitable::gave_up;
use crate::want::Want;

impl<T> Batcher<T> {
    /// Whether there is neither a backlog to send nor an error to report.
    #[inline]
    pub(crate) fn is_settled(&self) -> bool {
        self.backlog.is_empty() && self.refused.is_none()
    }

    /// Sends the backlog, waiting for room if need be, and reports any refusal.
    #[inline(never)]
    pub(crate) fn settle(&mut self) -> Result<(), SendError<T>> {
        self.settle_by(|sender, batch| sender.wait_to_send(batch, None))
            .expect("only a deadline cuts a wait short")
    }

    /// The same without waiting. Gives no result if the queue is full.
    #[inline]
    pub(crate) fn try_settle(&mut self) -> Option<Result<(), SendError<T>>> {
        if self.is_settled() {
            return Some(Ok(()));
        }
        let result = self.settle_by(Sender::try_send_batch);
        if result.is_none() {
            gave_up(self.shared(), Want::ANY_ROOM);
        }
        result
    }

    /// The same for a task.
    #[cold]
    pub(crate) fn poll_settle(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), SendError<T>>> {
        // An error comes before a wait, and each batch has a wait of its own.
        loop {
            if (!self.backlog.is_awaited() || self.refused.is_some())
                && let Some(result) = self.settle_by(Sender::try_send_batch)
            {
                return Poll::Ready(result);
            }
            ready!(self.backlog.poll_first(context));
        }
    }

    fn settle_by(
        &mut self,
        send: impl Fn(&Sender<T>, Batch<T>) -> Result<(), (Refusal, Batch<T>)>,
    ) -> Option<Result<(), SendError<T>>> {
        let sent = self.backlog.send(send);
        if sent == Err(Refusal::Closed) {
            return Some(Err(SendError::Disconnected(self.take_all())));
        }
        match self.refused.take() {
            Some(rows) => Some(Err(SendError::TooLarge(rows))),
            None => sent.ok().map(Ok),
        }
    }

    #[cold]
    fn take_all(&mut self) -> Buffer<T> {
        self.fell_short = true;
        let (rows, starts) = self.take_rows();
        let batches = self
            .backlog
            .take()
            .into_iter()
            .chain([Batch::Many(rows, starts)]);
        let mut all = Buffer::default();
        batches
            .map(Buffer::loose)
            .chain(self.refused.take())
            .for_each(|rows| all.append(rows));
        all
    }

    /// Ends the writer cleanly: each of its rows has been sent or handed back.
    pub(crate) fn finish(&mut self) {
        self.is_finished = true;
        // Ordering: see `Receiver::may_have_missed_rows`.
        self.shared()
            .unfinished
            .fetch_sub(u64::from(!self.fell_short), Relaxed);
    }
}

impl<T> Drop for Batcher<T> {
    /// Unless it has finished, sends all but the open group, past the limit, and tells the receivers
    /// that rows may be missing.
    fn drop(&mut self) {
        self.backlog.end_wait();
        if self.is_finished {
            return;
        }
        self.shared().abandon();
        self.cut();
        for batch in self.backlog.take() {
            let shared = self.shared();
            let weight = shared.weigh(batch.rows());
            drop(shared.push_under(&shared.limit.lifted(), batch, weight));
        }
    }
}
