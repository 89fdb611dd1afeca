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
use crate::waiting::waitlist::Kind;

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

impl<T, G: Grouping<T>> Sink<T> for WriterSink<T, G> {
    type Error = SendError<T>;

    #[inline(always)]
    fn poll_ready(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        match &mut self.writer {
            Some(writer) if !writer.cursor.is_settled() => {
                let patience = Patience::Poll(context, Kind::Poller);
                writer.cursor.batcher_mut().push(&mut None, patience)
            }
            Some(writer) if writer.cursor.is_at_a_buffers_start() => {
                if writer.cursor.is_on() {
                    coop::spend_the_rest();
                } else if !coop::try_spend() {
                    return coop::budgeted(context, |_| Poll::Ready(Ok(())));
                }
                Poll::Ready(Ok(()))
            }
            _ => Poll::Ready(Ok(())),
        }
    }

    #[inline(always)]
    fn start_send(mut self: Pin<&mut Self>, row: T) -> Result<(), Self::Error> {
        let site = self.site;
        match &mut self.writer {
            Some(writer) if writer.cursor.is_settled() => writer.accept(row, site),
            Some(writer) if !writer.sender().is_closed() => {
                panic!("`poll_ready` must succeed before `start_send`")
            }
            _ => Err(SendError::Disconnected([row].into())),
        }
    }

    #[inline(always)]
    fn poll_flush(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        match &mut self.writer {
            Some(writer) => {
                (writer.cursor.batcher_mut()).flush(Patience::Poll(context, Kind::Poller))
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
