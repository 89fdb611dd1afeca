//! A writer as a `Sink`.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_sink::Sink;

use crate::coop;
use crate::error::SendError;
use crate::grouping::{Grouping, Ungrouped};
use crate::record::{self, Act, Outcome, Site};
use crate::writer::Writer;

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
    #[cfg_attr(feature = "record", track_caller)]
    pub fn into_sink(self) -> WriterSink<T, G> {
        WriterSink {
            writer: Some(self),
            site: record::here(),
        }
    }
}

impl<T, G: Grouping<T>> Sink<T> for WriterSink<T, G> {
    type Error = SendError<T>;

    fn poll_ready(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        match &mut self.writer {
            Some(writer) if !writer.pen.batcher().is_settled() => {
                writer.pen.lift().poll_settle(context)
            }
            Some(writer) if writer.len() <= 1 => coop::budgeted(context, |_| Poll::Ready(Ok(()))),
            _ => Poll::Ready(Ok(())),
        }
    }

    fn start_send(mut self: Pin<&mut Self>, row: T) -> Result<(), Self::Error> {
        let site = self.site;
        let Some(writer) = &mut self.writer else {
            return Err(SendError::Disconnected([row].into()));
        };
        if let Some(row) = writer.pen.write(row, &mut writer.grouping) {
            writer.pen.write_checked::<G>(row);
            writer
                .pen
                .batcher()
                .begin(Act::Send, site)
                .end(Outcome::Done, 1);
        }
        Ok(())
    }

    fn poll_flush(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        self.writer
            .iter_mut()
            .for_each(|writer| writer.pen.lift().cut());
        self.poll_ready(context)
    }

    fn poll_close(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        self.writer.iter_mut().for_each(Writer::end_group);
        ready!(self.as_mut().poll_flush(context))?;
        self.writer
            .take()
            .into_iter()
            .for_each(|writer| writer.conclude(()));
        Poll::Ready(Ok(()))
    }
}
