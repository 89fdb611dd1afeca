//! Receiving row by row.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use super::error::{RecvError, RecvTimeoutError, TryRecvError};
use super::receiver::{Receiver, Wait};
use super::recv_async::Receiving;
use super::stream::Polling;
use crate::buffer::Buffer;
use crate::buffer::into_rows::IntoRows;
use crate::list::Ending;
use crate::queue::abandoned::Abandoned;
use crate::sync::clock::Moment;
use crate::waiting::observer::{Site, here};

/// Receives row by row, as a [`Writer`](crate::Writer) sends. It takes one buffer at a time, so a group
/// reaches one reader whole. If it is dropped in the middle of one, the rest goes back to the other receivers.
///
/// As an iterator it panics at an abandoned end, as [`Receiver::iter`] does.
///
/// ```
/// let (tx, rx) = forebay::bounded(100);
/// std::thread::spawn(move || (1..=3).try_for_each(|row| tx.send_one(row)));
/// assert_eq!(rx.into_reader().sum::<u32>(), 6);
/// ```
pub struct Reader<T> {
    rows: IntoRows<T>,
    receiver: Receiver<T>,
    site: Site,
}

impl<T> Receiver<T> {
    /// A reader that gives the rows one at a time.
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn into_reader(self) -> Reader<T> {
        Reader {
            rows: IntoRows::default(),
            receiver: self,
            site: here(),
        }
    }
}

impl<T> Reader<T> {
    /// Takes the next row, and waits for one if need be.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv(&mut self) -> Result<T, RecvError> {
        self.receive(&Wait::ForEver, here()).map_err(RecvError::of)
    }

    /// Takes the next row if one is waiting. This is lock-free.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        self.receive(&Wait::Not, here()).map_err(TryRecvError::of)
    }

    /// Like [`recv`](Self::recv), but waits no longer than `timeout`.
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.receive(&Wait::For(timeout), here())
            .map_err(RecvTimeoutError::of)
    }

    /// Like [`recv`](Self::recv), but waits no later than `deadline`. It tries at least once.
    #[inline]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_deadline(&mut self, deadline: Instant) -> Result<T, RecvTimeoutError> {
        self.receive(&Wait::Until(deadline), here())
            .map_err(RecvTimeoutError::of)
    }

    /// Like [`recv`](Self::recv), for a task. If the future is dropped, no row was taken.
    #[inline(always)]
    #[cfg_attr(feature = "_sites", track_caller)]
    pub fn recv_async(&mut self) -> impl Future<Output = Result<T, RecvError>> {
        RowFuture {
            receiving: self.receiver.receiving(None, here()),
            rows: &mut self.rows,
        }
    }

    /// The rows until the queue ends, and then an error if rows may be missing.
    pub fn results(&mut self) -> impl Iterator<Item = Result<T, Abandoned>> {
        let mut has_ended = false;
        std::iter::from_fn(move || {
            let received = (!has_ended).then(|| self.receive(&Wait::ForEver, self.site))?;
            has_ended = received.is_err();
            self.receiver.result_of(received)
        })
    }

    /// The rows until the queue ends. With the feature `stream`, this is a `Stream`, which is woken and
    /// ends as [`Receiver::into_stream`] says.
    pub fn into_stream(self) -> RowStream<T> {
        RowStream {
            polling: Polling::new(self.site),
            reader: self,
        }
    }

    /// The receiver inside, for the queue's statistics or to clone.
    pub fn receiver(&self) -> &Receiver<T> {
        &self.receiver
    }

    #[inline(always)]
    fn receive(&mut self, wait: &Wait, site: Site) -> Result<T, Option<Ending>> {
        if let Some(row) = self.rows.next() {
            return Ok(row);
        }
        let buffer = self.receiver.receive(wait, site)?;
        Ok(first_row(buffer, &mut self.rows))
    }
}

struct RowFuture<'a, T> {
    receiving: Receiving<'a, T>,
    rows: &'a mut IntoRows<T>,
}

impl<T> Future for RowFuture<'_, T> {
    type Output = Result<T, RecvError>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { receiving, rows } = self.get_mut();
        match rows.next() {
            Some(row) => Poll::Ready(Ok(row)),
            None => Pin::new(receiving)
                .poll(context)
                .map_ok(|buffer| first_row(buffer, rows)),
        }
    }
}

/// Leaves the others in `rest`.
#[inline(always)]
fn first_row<T>(buffer: Buffer<T>, rest: &mut IntoRows<T>) -> T {
    #[inline(never)]
    fn of_many<T>(buffer: Buffer<T>, rest: &mut IntoRows<T>) -> T {
        *rest = buffer.into_iter();
        rest.next().expect("no buffer is sent empty")
    }
    buffer
        .into_lone_row()
        .unwrap_or_else(|many| of_many(many, rest))
}

impl<T> Iterator for Reader<T> {
    type Item = T;

    #[inline(always)]
    #[track_caller]
    fn next(&mut self) -> Option<T> {
        let received = self.receive(&Wait::ForEver, self.site);
        self.receiver.item_of(received)
    }

    #[inline]
    #[track_caller]
    fn fold<A, F: FnMut(A, T) -> A>(mut self, mut folded: A, mut fold: F) -> A {
        while let Some(row) = self.next() {
            folded = fold(folded, row);
            folded = self.rows.fold_in_place(folded, &mut fold);
        }
        folded
    }
}

impl<T> Drop for Reader<T> {
    #[inline]
    fn drop(&mut self) {
        if self.rows.len() != 0 {
            let rest = std::mem::take(&mut self.rows).into_rest();
            self.receiver
                .queue
                .give_back(Buffer::many(rest), Moment::NEVER);
        }
    }
}

impl<T> fmt::Debug for Reader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.receiver).finish()
    }
}

/// The rows until the queue ends, from [`Reader::into_stream`].
#[must_use = "a stream does nothing unless it is polled"]
pub struct RowStream<T> {
    polling: Polling,
    reader: Reader<T>,
}

// Nothing in it is ever pinned.
impl<T> Unpin for RowStream<T> {}

impl<T> RowStream<T> {
    /// Takes the next row, or arranges for the task to be woken when there may be one.
    #[inline]
    pub fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<T, RecvError>> {
        self.poll(context).map_err(RecvError::of)
    }

    /// The same rows, with an abandoned end as a last item.
    #[cfg(feature = "stream")]
    pub fn results(mut self) -> impl futures_core::Stream<Item = Result<T, Abandoned>> + Unpin {
        super::stream::Results(Some(move |context: &mut Context<'_>| {
            self.poll(context)
                .map(|received| self.reader.receiver.result_of(received))
        }))
    }

    #[inline(always)]
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<T, Option<Ending>>> {
        let Reader { rows, receiver, .. } = &mut self.reader;
        match rows.next() {
            Some(row) => Poll::Ready(Ok(row)),
            None => (self.polling.poll(receiver, context)).map_ok(|buffer| first_row(buffer, rows)),
        }
    }
}

#[cfg(feature = "stream")]
impl<T> futures_core::Stream for RowStream<T> {
    type Item = T;

    #[inline(always)]
    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<T>> {
        self.poll(context)
            .map(|received| self.reader.receiver.item_of(received))
    }
}

impl<T> Drop for RowStream<T> {
    fn drop(&mut self) {
        self.polling.cancel(&self.reader.receiver);
    }
}

impl<T> fmt::Debug for RowStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RowStream").field(&self.reader).finish()
    }
}
