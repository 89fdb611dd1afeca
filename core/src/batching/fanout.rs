//! One producer that feeds several queues.

use std::error::Error;
use std::fmt;
use std::time::Instant;

use super::grouping::{Grouping, Ungrouped};
use super::writer::Writer;
use crate::ends::error::SendError;
use crate::queue::abandoned::{BoxedError, Cause};
use crate::waiting::coop;
use crate::waiting::observer::{Site, here};

/// Gives each row to several writers, in their order. Each keeps its own queue's buffer length.
///
/// While one queue is full the producer waits, and the others get nothing. A process in which the
/// branches meet again can hang that way, which is what `forebay check` looks for.
///
/// A writer that fails does not keep a row or a flush from the others. One whose queue has closed
/// is reported once, and then left out.
///
/// ```
/// let (left, left_rx) = forebay::queue(forebay::Options::new());
/// let (right, right_rx) = forebay::queue(forebay::Options::new());
/// let mut both = forebay::Fanout::new([left.into_writer(), right.into_writer()]);
/// both.push(7).unwrap();
/// both.finish().unwrap();
/// assert_eq!(left_rx.recv().unwrap(), right_rx.recv().unwrap());
/// ```
#[derive(Debug)]
#[must_use = "writers that are not finished count as abandoned"]
pub struct Fanout<T, G = Ungrouped> {
    /// Each with its place in the original order.
    writers: Vec<(usize, Writer<T, G>)>,
    /// Not yet reported, since the future that met them was dropped.
    failures: Vec<(usize, SendError<T>)>,
}

impl<T: Clone, G: Grouping<T>> Fanout<T, G> {
    /// Takes over `writers`.
    pub fn new(writers: impl IntoIterator<Item = Writer<T, G>>) -> Self {
        let writers = writers.into_iter().enumerate().collect();
        Self {
            writers,
            failures: Vec::new(),
        }
    }

    /// Pushes a clone of `row` to each writer, and the row itself to the last.
    ///
    /// Once no queue is left, the error lists the row as refused by the first.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push(&mut self, row: T) -> Result<(), FanoutError<T>> {
        let site = here();
        self.give(
            row,
            #[inline(always)]
            |writer, row| writer.push_at(row, site),
        );
        self.outcome()
    }

    #[inline(always)]
    fn give(
        &mut self,
        row: T,
        mut push: impl FnMut(&mut Writer<T, G>, T) -> Result<(), SendError<T>>,
    ) {
        let Some(((last_place, last), others)) = self.writers.split_last_mut() else {
            return note(&mut self.failures, 0, SendError::Disconnected([row].into()));
        };
        for (place, writer) in others {
            if let Err(error) = push(writer, row.clone()) {
                note(&mut self.failures, *place, error);
            }
        }
        if let Err(error) = push(last, row) {
            note(&mut self.failures, *last_place, error);
        }
    }

    /// Flushes each writer.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn flush(&mut self) -> Result<(), FanoutError<T>> {
        let site = here();
        for (place, writer) in &mut self.writers {
            if let Err(error) = writer.flush_at(site) {
                note(&mut self.failures, *place, error);
            }
        }
        self.outcome()
    }

    /// Calls [`Writer::end_group`] on each writer.
    pub fn end_group(&mut self) {
        self.writers
            .iter_mut()
            .for_each(|(_, writer)| writer.end_group());
    }

    /// The earliest [`Writer::flush_deadline`].
    pub fn flush_deadline(&self) -> Option<Instant> {
        self.writers
            .iter()
            .filter_map(|(_, writer)| writer.flush_deadline())
            .min()
    }

    /// Sends what each writer holds, in their order, and only then ends them all.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn finish(mut self) -> Result<(), FanoutError<T>> {
        self.end_group();
        let result = self.flush();
        self.conclude(result)
    }

    /// Calls [`Writer::abort`] on each writer.
    pub fn abort(self, error: impl Into<BoxedError>) {
        let cause = Cause::of(error.into());
        (self.writers.iter()).for_each(|(_, writer)| writer.sender().queue.abandon(cause.clone()));
    }

    /// Like [`push`](Self::push), for a task, and safe to cancel as [`Writer::push_from`] is. Once the
    /// buffers of earlier rows are sent, every writer gets the row at the same moment, and `row` is `None`.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn push_from(
        &mut self,
        row: &mut Option<T>,
    ) -> impl Future<Output = Result<(), FanoutError<T>>> {
        let site = here();
        async move {
            self.settle(site, false).await;
            if let Some(row) = row.take() {
                self.give(row, |writer, row| writer.accept(row, site));
                self.leave_out_closed();
            }
            self.settle(site, false).await;
            // So each buffer uses a unit of the budget.
            if (self.writers.first())
                .is_some_and(|(_, writer)| writer.cursor.is_at_a_buffers_start())
            {
                coop::spend().await;
            }
            self.outcome()
        }
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, unsent rows stay in their writers.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), FanoutError<T>>> {
        self.flush_async_at(here())
    }

    async fn flush_async_at(&mut self, site: Site) -> Result<(), FanoutError<T>> {
        self.settle(site, true).await;
        self.outcome()
    }

    /// Like [`finish`](Self::finish), for a task. If the future is dropped, the writers count as abandoned.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn finish_async(mut self) -> impl Future<Output = Result<(), FanoutError<T>>> {
        self.end_group();
        let site = here();
        async move {
            let result = self.flush_async_at(site).await;
            self.conclude(result)
        }
    }

    fn conclude<R>(self, result: R) -> R {
        self.writers
            .into_iter()
            .for_each(|(_, writer)| writer.conclude(()));
        result
    }

    /// Waits for each writer in turn to send what is due, or with `flushes` all that is complete.
    async fn settle(&mut self, site: Site, flushes: bool) {
        let mut next = 0;
        while let Some((place, writer)) = self.writers.get_mut(next) {
            let result = match flushes {
                true => writer.flush_async_at(site).await,
                false if writer.cursor.is_settled() => Ok(()),
                false => writer.push_from_at(&mut None, site).await,
            };
            next += 1;
            if let Err(error) = result {
                next -= usize::from(error.is_disconnected());
                note(&mut self.failures, *place, error);
                self.leave_out_closed();
            }
        }
    }

    #[inline(always)]
    fn outcome(&mut self) -> Result<(), FanoutError<T>> {
        if self.failures.is_empty() {
            return Ok(());
        }
        self.leave_out_closed();
        let failures = std::mem::take(&mut self.failures);
        Err(FanoutError { failures })
    }

    #[inline]
    fn leave_out_closed(&mut self) {
        for (closed, _) in self
            .failures
            .iter()
            .filter(|(_, error)| error.is_disconnected())
        {
            self.writers.retain(|(place, _)| place != closed);
        }
    }
}

#[cold]
fn note<T>(failures: &mut Vec<(usize, SendError<T>)>, place: usize, error: SendError<T>) {
    failures.push((place, error));
}

/// The writers of a [`Fanout`] that failed. The others did as they were asked.
#[non_exhaustive]
pub struct FanoutError<T> {
    /// The place of each writer, from 0, and its error with its rows.
    pub failures: Vec<(usize, SendError<T>)>,
}

impl<T> fmt::Debug for FanoutError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FanoutError").field(&self.failures).finish()
    }
}

impl<T> fmt::Display for FanoutError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self
            .failures
            .iter()
            .map(|(place, error)| format!("output {place}: {error}"))
            .collect();
        f.write_str(&lines.join("; "))
    }
}

impl<T> Error for FanoutError<T> {}
