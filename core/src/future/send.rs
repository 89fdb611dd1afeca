//! Sending a buffer from a task.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::waiting::Waiting;
use crate::buffer::{Batch, Buffer};
use crate::coop;
use crate::error::SendError;
use crate::fair::InLine;
use crate::list::Refusal;
use crate::record::{self, Act, Call, Outcome};
use crate::sender::Sender;
use crate::shared::Shared;
use crate::want::Want;

impl<T> Sender<T> {
    /// Like [`send`](Self::send), for a task. `rows` is a `Vec` or a [`Buffer`].
    ///
    /// The rows stay in `rows` while the send waits, so if the future is dropped they are still
    /// there. Once it completes `rows` is empty: they were sent, or are in the error.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut rows = vec![1, 2];
    /// tx.send_async(&mut rows).await.unwrap();
    /// assert!(rows.is_empty() && rx.len() == 2);
    /// # });
    /// ```
    #[cfg_attr(feature = "record", track_caller)]
    pub fn send_async<R>(&self, rows: &mut R) -> impl Future<Output = Result<(), SendError<T>>>
    where
        R: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>>,
    {
        Sending {
            outgoing: Outgoing {
                shared: &self.shared,
                rows,
                count: 0,
                weight: 0,
                in_line: None,
            },
            waiting: None,
            call: self.shared.tap.call(Act::SendBuffer, record::here()),
        }
    }

    /// Waits until the queue is closed, as it is once the last receiver has gone.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let (tx, rx) = forebay::queue::<u32>(forebay::Options::new());
    /// std::thread::spawn(move || drop(rx));
    /// tx.closed().await;
    /// # });
    /// ```
    pub async fn closed(&self) {
        let mut waiting = Waiting::new(&self.shared, Want::End);
        poll_fn(|context| waiting.poll(context, || self.is_closed().then_some(()))).await;
    }
}

/// The kinds of rows that a task can send.
trait Rows<T>: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>> {}

impl<T, R: AsRef<[T]> + Default + Into<Buffer<T>> + From<Buffer<T>>> Rows<T> for R {}

/// Unlike that of an `async` block, its `poll` can be inlined, so neither rows nor result are copied about.
struct Sending<'s, 'r, T, R: Rows<T>> {
    outgoing: Outgoing<'s, 'r, T, R>,
    /// `None` until the first try has failed. It is dropped once the rows are back.
    waiting: Option<Waiting<'s, T>>,
    call: Call,
}

/// The caller's rows. Unless they have been sent, they end up where they came from.
struct Outgoing<'s, 'r, T, R: Rows<T>> {
    shared: &'s Shared<T>,
    rows: &'r mut R,
    /// Their number and weight, from the first poll on.
    count: usize,
    weight: u64,
    /// They are here while they wait in a fair queue's line.
    in_line: Option<InLine<T>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Sent,
    Disconnected,
    TooLarge,
}

impl<T, R: Rows<T>> Outgoing<'_, '_, T, R> {
    /// Gives the fate of rows that are not to be offered to the queue.
    #[inline(always)]
    fn measure(&mut self) -> Option<Fate> {
        // The user's size function runs while the rows are still the caller's.
        let rows = self.rows.as_ref();
        if self.shared.exceeds_size_cap(rows) {
            Some(Fate::TooLarge)
        } else if rows.is_empty() {
            Some(
                self.shared
                    .ending()
                    .map_or(Fate::Sent, |_| Fate::Disconnected),
            )
        } else {
            (self.count, self.weight) = (rows.len(), self.shared.room_for(rows).claim());
            None
        }
    }

    /// Gives no result while the queue is full.
    #[inline(never)]
    fn attempt(&mut self) -> Option<Fate> {
        let Self {
            shared,
            count,
            weight,
            ..
        } = *self;
        let result = match &self.in_line {
            Some(own) => {
                let turn = shared.turn_of(own)?;
                self.in_line = None;
                turn.map_err(|batch| (Refusal::Closed, batch))
            }
            None => shared.push_made(
                &shared.limit,
                count,
                #[inline(always)]
                || self.take(),
                weight,
            ),
        };
        let Err((refusal, batch)) = result else {
            return Some(Fate::Sent);
        };
        self.put_back(batch);
        (refusal == Refusal::Closed).then_some(Fate::Disconnected)
    }

    /// What the rows wait for. In a fair queue, they take their place in line.
    #[inline(always)]
    fn begin_to_wait(&mut self) -> Want {
        let Self {
            shared,
            count,
            weight,
            ..
        } = *self;
        if shared.options.fair {
            match shared.line_up(self.take(), weight) {
                Ok(own) => return self.in_line.insert(own).want,
                Err(batch) => self.put_back(batch),
            }
        }
        Want::Room {
            rows: count as u64,
            weight,
            behind: None,
        }
    }

    #[inline(always)]
    fn take(&mut self) -> Batch<T> {
        mem::take(self.rows).into().into_batch()
    }

    #[inline(always)]
    fn put_back(&mut self, batch: Batch<T>) {
        *self.rows = Buffer::loose(batch).into();
    }
}

impl<T, R: Rows<T>> Sending<'_, '_, T, R> {
    #[inline(always)]
    fn poll_fate(&mut self, context: &Context<'_>) -> Poll<Fate> {
        let Self {
            outgoing,
            waiting,
            call,
        } = self;
        let shared = outgoing.shared;
        let fate = if let Some(Waiting { wait, .. }) = waiting {
            ready!(wait.poll_again(shared, context, &mut || outgoing.attempt()))
        } else if let Some(fate) = outgoing.measure() {
            return Poll::Ready(fate);
        } else {
            call.begin();
            match outgoing.attempt() {
                Some(fate) => fate,
                None => {
                    let Waiting { wait, .. } =
                        waiting.insert(Waiting::new(shared, outgoing.begin_to_wait()));
                    ready!(wait.poll_in_vain(shared, context, &mut || outgoing.attempt()))
                }
            }
        };
        *waiting = None;
        let outcome = if fate == Fate::Sent {
            Outcome::Done
        } else {
            Outcome::Ended
        };
        call.end(outcome, outgoing.count);
        Poll::Ready(fate)
    }
}

impl<T, R: Rows<T>> Future for Sending<'_, '_, T, R> {
    type Output = Result<(), SendError<T>>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let sending = self.get_mut();
        let fate = ready!(coop::budgeted(context, |context| sending.poll_fate(context)));
        let mut unsent = || mem::take(sending.outgoing.rows).into();
        Poll::Ready(match fate {
            Fate::Sent => Ok(()),
            Fate::Disconnected => Err(SendError::Disconnected(unsent())),
            Fate::TooLarge => Err(SendError::TooLarge(unsent())),
        })
    }
}

impl<T, R: Rows<T>> Drop for Outgoing<'_, '_, T, R> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(own) = &self.in_line
            && let Some(batch) = self.shared.withdraw(own)
        {
            self.put_back(batch);
        }
    }
}
