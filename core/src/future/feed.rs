//! Writing from a task with futures that do nothing until they are polled.

use std::future::poll_fn;

use super::waiting::Waiting;
use crate::error::SendError;
use crate::grouping::Grouping;
use crate::record::{self, Act, Site};
use crate::sync::Arc;
use crate::want::Readiness;
use crate::writer::Writer;

impl<T, G: Grouping<T>> Writer<T, G> {
    /// Like [`push`](Self::push), for a task. It takes the row out of `row` only once there is room
    /// for the buffer that this makes due, so it is safe to cancel and to try again in a `select!` loop.
    ///
    /// If another sender takes that room first, or the buffer is cut by the size cap or the clock, or
    /// the queue is fair, it waits with the row in the writer. `row` is then `None`, and another call
    /// goes on waiting. Either way no row is lost or sent twice.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let (mut out, mut row) = (tx.into_writer(), Some(1));
    /// drop(out.push_from(&mut row));
    /// assert_eq!(row, Some(1));
    /// out.push_from(&mut row).await.unwrap();
    /// assert_eq!((row, out.len()), (None, 1));
    /// # });
    /// ```
    #[inline]
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push_from(
        &mut self,
        row: &mut Option<T>,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        let site = record::here();
        async move {
            *row = row
                .take()
                .and_then(|row| self.pen.write(row, &mut self.grouping));
            if row.is_none() && self.pen.batcher().is_settled() {
                return Ok(());
            }
            self.push_checked_from(row, site).await
        }
    }

    async fn push_checked_from(
        &mut self,
        row: &mut Option<T>,
        site: Site,
    ) -> Result<(), SendError<T>> {
        let due = row
            .as_ref()
            .and_then(|row| self.pen.lift().make_way_for(row, &mut self.grouping));
        if !self.pen.batcher().is_settled() {
            self.settle_async(site).await?;
        }
        let Some(want) = due.filter(|_| !self.sender().shared.options.fair) else {
            return match row.take() {
                Some(row) => self.push_async_at(row, site).await,
                None => Ok(()),
            };
        };
        let shared = Arc::clone(&self.sender().shared);
        let (mut call, mut waiting) = (
            shared.tap.begin(Act::Send, site),
            Waiting::new(&shared, want),
        );
        // The row goes in before the wait ends, or its turn would pass to another for the same room.
        let mut add = || {
            let row = shared.is_ready(want).then(|| row.take())??;
            self.pen.write_checked::<G>(row);
            Some(())
        };
        poll_fn(|context| waiting.poll(context, &mut add)).await;
        call.end(record::Outcome::Done, 1);
        if self.pen.batcher().is_settled() {
            return Ok(());
        }
        self.settle_async(site).await
    }

    /// Like [`push_all`](Self::push_all), for a task. If the future is dropped or fails, the rows that
    /// were not reached are still in `rows`.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new().buffer_len(3));
    /// let mut out = tx.into_writer();
    /// out.push_all_async(&mut (1..=3)).await.unwrap();
    /// assert_eq!(rx.recv().unwrap(), [1, 2, 3]);
    /// # });
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push_all_async(
        &mut self,
        rows: &mut impl Iterator<Item = T>,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        let site = record::here();
        async move {
            self.push_checked_from(&mut None, site).await?;
            for row in rows {
                self.push_async_at(row, site).await?;
            }
            Ok(())
        }
    }

    /// Awaits the producer's own `input`, and meanwhile keeps the [`max_wait`](Self::max_wait) on
    /// tokio's clock. If a flush fails, `input` is dropped.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_writer().max_wait(std::time::Duration::from_millis(1));
    /// out.push_from(&mut Some("request")).await.unwrap();
    /// let answer = out.flushing_while(rx.recv_async()).await.unwrap();
    /// assert_eq!(answer.unwrap(), ["request"]);
    /// # });
    /// ```
    #[cfg(feature = "tokio")]
    pub async fn flushing_while<F: Future>(&mut self, input: F) -> Result<F::Output, SendError<T>> {
        use std::pin::pin;
        use std::task::Poll;

        let mut input = pin!(input);
        if let Some(deadline) = self.flush_deadline() {
            let mut flushing = pin!(async {
                tokio::time::sleep_until(deadline.into()).await;
                self.flush_async().await
            });
            let first = poll_fn(|context| match input.as_mut().poll(context) {
                Poll::Ready(output) => Poll::Ready(Ok(Some(output))),
                Poll::Pending => flushing.as_mut().poll(context).map_ok(|()| None),
            });
            if let Some(output) = first.await? {
                return Ok(output);
            }
        }
        Ok(input.await)
    }
}
