//! One producer that feeds several queues.

use std::error::Error;
use std::fmt;
use std::time::Instant;

use crate::coop;
use crate::error::SendError;
use crate::grouping::{Grouping, Ungrouped};
use crate::record::{self, Site};
use crate::writer::Writer;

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
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push(&mut self, row: T) -> Result<(), FanoutError<T>> {
        if self.writers.is_empty() {
            self.failures
                .push((0, SendError::Disconnected([row].into())));
            return outcome(std::mem::take(&mut self.failures));
        }
        let mut rows = std::iter::repeat_n(row, self.writers.len());
        let site = record::here();
        self.for_each(|writer| rows.next().map_or(Ok(()), |row| writer.push_at(row, site)))
    }

    /// Flushes each writer.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush(&mut self) -> Result<(), FanoutError<T>> {
        let site = record::here();
        self.for_each(|writer| writer.flush_at(site))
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
    #[cfg_attr(feature = "record", track_caller)]
    pub fn finish(mut self) -> Result<(), FanoutError<T>> {
        self.end_group();
        let result = self.flush();
        self.conclude(result)
    }

    /// Like [`push`](Self::push), for a task, and safe to cancel as [`Writer::push_from`] is. Once the
    /// buffers of earlier rows are sent, every writer gets the row at the same moment, and `row` is `None`.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn push_from(
        &mut self,
        row: &mut Option<T>,
    ) -> impl Future<Output = Result<(), FanoutError<T>>> {
        let site = record::here();
        async move {
            self.settle(site).await;
            match row.take() {
                Some(row) if self.writers.is_empty() => self
                    .failures
                    .push((0, SendError::Disconnected([row].into()))),
                Some(row) => {
                    let rows = std::iter::repeat_n(row, self.writers.len());
                    let mut was_checked = false;
                    for ((_, writer), row) in self.writers.iter_mut().zip(rows) {
                        was_checked |= writer.push_async_at(row, site).was_checked();
                    }
                    if was_checked {
                        coop::spend().await;
                    }
                }
                None => {}
            }
            self.settle(site).await;
            outcome(std::mem::take(&mut self.failures))
        }
    }

    /// Like [`flush`](Self::flush), for a task. If the future is dropped, unsent rows stay in their writers.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn flush_async(&mut self) -> impl Future<Output = Result<(), FanoutError<T>>> {
        self.flush_async_at(record::here())
    }

    async fn flush_async_at(&mut self, site: Site) -> Result<(), FanoutError<T>> {
        self.writers
            .iter_mut()
            .for_each(|(_, writer)| drop(writer.flush_async_at(site)));
        self.settle(site).await;
        outcome(std::mem::take(&mut self.failures))
    }

    /// Like [`finish`](Self::finish), for a task. If the future is dropped, the writers count as abandoned.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn finish_async(mut self) -> impl Future<Output = Result<(), FanoutError<T>>> {
        self.end_group();
        let site = record::here();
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

    /// Waits for each writer in turn to send what is due.
    async fn settle(&mut self, site: Site) {
        let mut next = 0;
        while let Some((place, writer)) = self.writers.get_mut(next) {
            if writer.pen.batcher().is_settled() {
                next += 1;
            } else if let Err(error) = writer.settle_async(site).await {
                let is_closed = error.is_disconnected();
                self.failures.push((*place, error));
                if is_closed {
                    drop(self.writers.remove(next));
                }
            }
        }
    }

    fn for_each(
        &mut self,
        mut act: impl FnMut(&mut Writer<T, G>) -> Result<(), SendError<T>>,
    ) -> Result<(), FanoutError<T>> {
        let mut failures = std::mem::take(&mut self.failures);
        self.writers.retain_mut(|(place, writer)| {
            let Err(error) = act(writer) else {
                return true;
            };
            let open = !error.is_disconnected();
            failures.push((*place, error));
            open
        });
        outcome(failures)
    }
}

fn outcome<T>(failures: Vec<(usize, SendError<T>)>) -> Result<(), FanoutError<T>> {
    if failures.is_empty() {
        Ok(())
    } else {
        Err(FanoutError { failures })
    }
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
