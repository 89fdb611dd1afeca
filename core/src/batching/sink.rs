//! A writer as a `Sink`.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_sink::Sink;

use super::grouping::{Grouping, Ungrouped};
use super::writer::Writer;
use crate::ends::error::SendError;
use crate::queue::sending::Patience;
use crate::waiting::coop;
use crate::waiting::observer::{Site, here};
use crate::waiting::turns::Kind;

/// Takes rows as a [`Sink`], from [`Writer::into_sink`]. To close it is to finish the writer.
///
/// `SinkExt::send` flushes after each row. To keep whole buffers, use `feed`, `send_all` or `forward`.
#[derive(Debug)]
#[must_use = "a sink that is not closed counts as abandoned"]
pub struct WriterSink<T, G = Ungrouped> {
    writer: Option<Writer<T, G>>,
    site: Site,
}

// Nothing in it is ever pinned.
impl<T, G> Unpin for WriterSink<T, G> {}

impl<T, G: Grouping<T>> Writer<T, G> {
    /// The writer as a `Sink` of rows.
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn into_sink(self) -> WriterSink<T, G> {
        WriterSink {
            writer: Some(self),
            site: here(),
        }
    }
}

impl<T, G: Grouping<T>> WriterSink<T, G> {
    #[inline(never)]
    fn poll_ready_with_care(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), SendError<T>>> {
        match &mut self.writer {
            Some(writer) if !writer.cursor.is_settled() => {
                let patience = Patience::Poll(context, Kind::Poller);
                writer.cursor.batcher_mut().push(&mut None, patience)
            }
            Some(writer) if writer.cursor.is_at_a_buffers_start() => {
                coop::budgeted(context, |_| Poll::Ready(Ok(())))
            }
            _ => Poll::Ready(Ok(())),
        }
    }

    #[inline(never)]
    fn start_send_with_care(&mut self, row: T) -> Result<(), SendError<T>> {
        match &mut self.writer {
            Some(writer) if writer.cursor.is_settled() => {
                let accepted = writer.accept_unwritten(row, self.site);
                if writer.cursor.is_on() {
                    coop::spend_the_rest();
                }
                accepted
            }
            Some(writer) if !writer.sender().is_closed() => {
                panic!("`poll_ready` must succeed before `start_send`")
            }
            _ => Err(SendError::Disconnected([row].into())),
        }
    }
}

impl<T, G: Grouping<T>> Sink<T> for WriterSink<T, G> {
    type Error = SendError<T>;

    #[inline(always)]
    fn poll_ready(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        let is_ready = |Writer { cursor, .. }: &Writer<T, G>| {
            let batcher = cursor.batcher();
            // A grouped writer's cursor is on again from a buffer's first row, which must spend the budget.
            cursor.is_on() && !(G::GROUPED && cursor.is_at_a_buffers_start())
                || !G::GROUPED && batcher.is_simple && coop::try_spend()
                || batcher.loan.is_under_way()
        };
        match self.writer.as_ref().is_some_and(is_ready) {
            true => Poll::Ready(Ok(())),
            false => self.poll_ready_with_care(context),
        }
    }

    #[inline(always)]
    fn start_send(mut self: Pin<&mut Self>, row: T) -> Result<(), Self::Error> {
        let unwritten = match &mut self.writer {
            Some(Writer { cursor, grouping })
                if cursor.is_on() || G::GROUPED && cursor.is_settled() =>
            {
                cursor.write(row, grouping)
            }
            Some(writer) if !G::GROUPED => {
                let batcher = writer.cursor.batcher_mut();
                (batcher.hold_first_row(row)).and_then(|row| batcher.lend_at_a_glance(row))
            }
            _ => Some(row),
        };
        unwritten.map_or(Ok(()), |row| self.start_send_with_care(row))
    }

    #[inline(always)]
    fn poll_flush(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        match &mut self.writer {
            Some(writer) => {
                (writer.cursor.batcher_mut()).flush(|| Patience::Poll(context, Kind::Poller))
            }
            None => Poll::Ready(Ok(())),
        }
    }

    fn poll_close(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        self.writer.iter_mut().for_each(Writer::end_group);
        let result = ready!(self.as_mut().poll_flush(context));
        (self.writer.take().into_iter()).for_each(|writer| writer.conclude(()));
        Poll::Ready(result)
    }
}
