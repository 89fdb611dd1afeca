//! Writing from a task with futures that only wait for room.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::coop;
use crate::error::SendError;
use crate::grouping::Grouping;
use crate::pen::Pen;
use crate::record::{self, Act, Call, Outcome, Site};
use crate::recorded;
use crate::writer::Writer;

impl<T, G: Grouping<T>> Writer<T, G> {
    /// Like [`push`](Self::push), for a task. Where it may be cancelled and tried again, use
    /// [`push_from`](Self::push_from).
    ///
    /// The row joins the writer in this call, and the future only waits for room. If it is dropped,
    /// a due buffer or an error stays in the writer, for a later push or flush.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_writer();
    /// out.push_async(1).await.unwrap();
    /// out.finish_async().await.unwrap();
    /// assert_eq!(rx.recv().unwrap(), [1]);
    /// # });
    /// ```
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push_async(&mut self, row: T) -> impl Future<Output = Result<(), SendError<T>>> {
        self.push_async_at(row, record::here())
    }

    #[inline(always)]
    pub(crate) fn push_async_at(&mut self, row: T, site: Site) -> Settle<'_, T> {
        let Some(row) = self.pen.write(row, &mut self.grouping) else {
            return Settle(None);
        };
        self.pen.write_checked::<G>(row);
        // The row is the writer's from here on, so a wait for room is recorded as a call of no rows.
        self.pen
            .batcher()
            .begin(Act::Send, site)
            .end(Outcome::Done, 1);
        self.settle_async(site)
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, the rows that were not
    /// sent stay in the writer.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.flush_async_at(record::here())
    }

    pub(crate) fn flush_async_at(&mut self, site: Site) -> Settle<'_, T> {
        let call = self.pen.batcher().begin(Act::Flush, site);
        self.pen.lift().cut();
        Settle(Some((&mut self.pen, call)))
    }

    #[inline(always)]
    pub(crate) fn settle_async(&mut self, site: Site) -> Settle<'_, T> {
        let call = self.pen.batcher().begin(Act::Send, site);
        Settle(Some((&mut self.pen, call)))
    }

    /// Like [`finish`](Self::finish), for a task. If the future is dropped, every row is still
    /// sent, past the limit if need be, but the writer counts as abandoned.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn finish_async(mut self) -> impl Future<Output = Result<(), SendError<T>>> {
        self.end_group();
        let site = record::here();
        async move {
            let result = self.flush_async_at(site).await;
            self.conclude(result)
        }
    }
}

/// Sends a writer's backlog. Its wait is in the writer, so that a row costs next to nothing.
pub(crate) struct Settle<'a, T>(Option<(&'a mut Pen<T>, Call)>);

impl<T> Future for Settle<'_, T> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Some((pen, call)) = &mut self.0 else {
            return Poll::Ready(Ok(()));
        };
        let result = match pen.batcher().is_settled() {
            true => ready!(coop::budgeted(context, |_| Poll::Ready(Ok(())))),
            false => ready!(pen.lift().poll_settle(context)),
        };
        recorded::written(call, 0, &result);
        Poll::Ready(result)
    }
}

impl<T> Settle<'_, T> {
    /// Whether the row took the slow way, as at least one of each buffer does.
    pub(crate) fn was_checked(&self) -> bool {
        self.0.is_some()
    }
}

impl<T> Drop for Settle<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((pen, _)) = &mut self.0
            && pen.batcher().backlog.is_awaited()
        {
            pen.lift().backlog.end_wait();
        }
    }
}
