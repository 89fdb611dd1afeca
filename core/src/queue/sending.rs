//! The one way for a send to wait: that of a thread or a task, from a sender or a writer.

use std::task::{Context, Poll};
use std::time::Instant;

use super::fair::Place;
use super::send::{Load, Unsent};
use super::shared::Queue;
use crate::buffer::Buffer;
use crate::list::Company;
use crate::waiting::task::Wait;
use crate::waiting::thread::{self, Interest};
use crate::waiting::turns::Kind;
use crate::waiting::waitable::Waitable;
use crate::waiting::want::{Readiness, Side, Want};

/// The queue has closed, and the rows are the caller's.
pub(crate) struct Closed;

/// How a call waits for room.
pub(crate) enum Patience<'a, 'c> {
    None,
    /// It blocks its thread, until the deadline if there is one.
    Block(Option<Instant>),
    Poll(&'a mut Context<'c>, Kind),
    /// The same for a future that must be able to say, whenever it is dropped, that its rows were not sent. In a
    /// fair queue it only reserves a place, and loses that if the receivers get there before its next poll.
    PollAndKeep(&'a mut Context<'c>),
}

/// A send that may have to wait. Between its steps the rows are the caller's, unless they are in a fair queue's line.
/// If it is left unfinished, its owner must [`cancel`](Self::cancel) it.
pub(crate) struct Sending<T> {
    line: InLine<T>,
    wait: Wait,
}

struct InLine<T> {
    place: Option<Box<Place<T>>>,
    /// A writer has accepted its rows, so a close leaves them in line for the receivers to drain.
    is_a_writers: bool,
}

impl<T> Sending<T> {
    #[inline(always)]
    pub(crate) fn new(is_a_writers: bool) -> Self {
        Self {
            line: InLine {
                place: None,
                is_a_writers,
            },
            wait: Wait::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn has_begun(&self) -> bool {
        self.wait.has_begun() || self.line.place.is_some()
    }

    #[inline(always)]
    pub(crate) fn rows_in_line(&self) -> usize {
        self.line.place.as_ref().map_or(0, |place| place.rows)
    }

    /// Sends the rows that are in line, or else `rows`. It is pending if its patience ran out, or it must be polled
    /// again. `load` says afterwards whether a pledge is still to be kept.
    #[inline(always)]
    pub(crate) fn step(
        &mut self,
        queue: &Queue<T>,
        rows: &mut Buffer<T>,
        load: &mut Load,
        patience: &mut Patience<'_, '_>,
    ) -> Poll<Result<(), Closed>> {
        let (context, kind, lines_up) = match patience {
            Patience::Poll(context, kind) => (context, *kind, LinesUp::WithRows),
            Patience::PollAndKeep(context) => (context, Kind::Future, LinesUp::Reserving),
            Patience::Block(deadline) => return self.block(queue, rows, load, *deadline),
            Patience::None => return self.try_once(queue, rows, load),
        };
        let Self { line, wait } = self;
        wait.poll(
            queue,
            kind,
            context,
            #[inline(always)]
            || match attempt_at_a_glance(queue, rows, load) {
                Some(attempted) => attempted.map(Ok),
                None => line.attempt(queue, rows, load, lines_up, false),
            },
        )
    }

    #[inline(never)]
    fn try_once(
        &mut self,
        queue: &Queue<T>,
        rows: &mut Buffer<T>,
        load: &mut Load,
    ) -> Poll<Result<(), Closed>> {
        self.wait.finish(queue);
        let attempted = self.line.attempt(queue, rows, load, LinesUp::No, true);
        (attempted.inspect_err(|_| queue.gave_up(Side::Senders))).map_or(Poll::Pending, Poll::Ready)
    }

    #[inline(never)]
    fn block(
        &mut self,
        queue: &Queue<T>,
        rows: &mut Buffer<T>,
        load: &mut Load,
        deadline: Option<Instant>,
    ) -> Poll<Result<(), Closed>> {
        self.wait.finish(queue);
        let mut attempt = |lines_up: LinesUp| {
            (self.line).attempt(queue, rows, load, lines_up, deadline.is_some())
        };
        let result = attempt(LinesUp::WithRows).map_or_else(
            |want| {
                let again = || attempt(LinesUp::No).ok();
                thread::block(&[Interest { queue, want }], deadline, again)
            },
            Some,
        );
        result.map_or(Poll::Pending, Poll::Ready)
    }

    /// Stops waiting. Rows that are in line stay there, for a later step.
    #[inline(always)]
    pub(crate) fn pause(&mut self, queue: &Queue<T>) {
        if self.has_begun() {
            self.give_up(queue, false);
        }
    }

    /// Stops waiting, and gives the rows that were in line, unless a receiver has taken them.
    #[inline(always)]
    pub(crate) fn cancel(&mut self, queue: &Queue<T>) -> Option<Buffer<T>> {
        self.has_begun().then(|| self.give_up(queue, true))?
    }

    /// Ends a writer that has not finished, with the `buffers` that follow any that it has in line.
    pub(crate) fn leave_behind(&mut self, queue: &Queue<T>, buffers: [(Buffer<T>, Load); 2]) {
        self.pause(queue);
        queue.leave_behind(self.line.place.take().as_deref(), buffers);
    }

    #[cold]
    fn give_up(&mut self, queue: &Queue<T>, takes_rows_back: bool) -> Option<Buffer<T>> {
        self.wait.cancel(queue);
        let place = (self.line.place).take_if(|place| takes_rows_back || place.rows == 0)?;
        queue.withdraw(&place).filter(|rows| !rows.is_empty())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LinesUp {
    No,
    WithRows,
    Reserving,
}

/// Sends the rows if there is plainly room, or says what to wait for if there is plainly none.
#[inline(always)]
fn attempt_at_a_glance<T>(
    queue: &Queue<T>,
    rows: &mut Buffer<T>,
    load: &mut Load,
) -> Option<Result<(), Want>> {
    if queue.options.fair || queue.observers.see_calls() {
        return None;
    }
    queue.list.look_for_room(&queue.limit);
    if queue.offer_at_a_glance(rows, *load, Company::POSSIBLE) {
        load.is_pledged = false;
        return Some(Ok(()));
    }
    let has_room = queue.limit.admits(queue.glance_for_room()?, load.weight);
    (!has_room).then(|| Err(load.want(None)))
}

impl<T> InLine<T> {
    /// Gives the result, or else what to wait for.
    #[inline(never)]
    fn attempt(
        &mut self,
        queue: &Queue<T>,
        rows: &mut Buffer<T>,
        load: &mut Load,
        lines_up: LinesUp,
        may_give_up: bool,
    ) -> Result<Result<(), Closed>, Want> {
        if self.place.is_some()
            && let Some(result) = self.look_at_place(queue, rows, load, lines_up)?
        {
            return Ok(result);
        }
        match queue.offer(rows, *load, may_give_up) {
            Ok(()) => {
                load.is_pledged = false;
                Ok(Ok(()))
            }
            Err(Unsent::Closed) => Ok(Err(Closed)),
            Err(Unsent::Barred) => Err(Want::End),
            Err(Unsent::Full) if lines_up == LinesUp::No || !queue.options.fair => {
                Err(load.want(None))
            }
            Err(Unsent::Full) => {
                let place = match lines_up {
                    LinesUp::Reserving => queue.line_up(&mut Buffer::default(), load.weight, false),
                    _ => queue.line_up(rows, load.weight, load.is_pledged),
                };
                load.is_pledged &= !rows.is_empty();
                self.place = place.map(Box::new);
                Err(load.want(self.place.as_ref().map(|place| place.before)))
            }
        }
    }

    /// Gives no result if the place has been given up, and the rows are still to be sent.
    #[cold]
    fn look_at_place(
        &mut self,
        queue: &Queue<T>,
        rows: &mut Buffer<T>,
        load: &Load,
        lines_up: LinesUp,
    ) -> Result<Option<Result<(), Closed>>, Want> {
        let Some(place) = &self.place else {
            return Ok(None);
        };
        let totals = queue.list.totals();
        let is_reserved = place.rows == 0;
        // A forgotten future may have left a reservation for other rows.
        let is_stale =
            is_reserved && (lines_up != LinesUp::Reserving || place.weight != load.weight);
        let is_in = queue.is_in(totals, place.before, place.weight) == Some(true);
        // After `is_in`, since the last receiver makes room as it drops the rows of a closed queue.
        let is_closed = queue.ending().is_some();
        let result = if is_closed && !is_reserved && self.is_a_writers && queue.has_receivers() {
            Some(Ok(()))
        } else if is_closed || is_stale {
            // With no receiver left, nobody counts the places, and a writer's `try_` call takes no lock.
            let withdrawn = match queue.has_receivers() {
                true => queue.withdraw(place),
                false => place.parcel.withdraw(),
            };
            match withdrawn {
                _ if is_reserved => None,
                Some(withdrawn) => {
                    *rows = withdrawn;
                    Some(Err(Closed))
                }
                None => Some(Ok(())),
            }
        } else if is_in {
            (!is_reserved || place.parcel.fill(rows)).then_some(Ok(()))
        } else {
            let rows = place.rows.max(load.rows) as u64;
            let (weight, behind) = (place.weight, Some(place.before));
            return Err(Want::Room {
                rows,
                weight,
                behind,
            });
        };
        self.place = None;
        Ok(result)
    }
}
