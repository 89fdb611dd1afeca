//! Which waiters of one side are woken. That is a few at a time, so that a buffer costs the same however many wait.
//!
//! A waiter that is woken has a *turn*, and the room that it needs counts as promised to it. Others
//! are woken only for room beyond that. When it leaves, served or cancelled, it wakes whoever fits.
//!
//! A future may be forgotten with its turn in hand, so promises must not be able to stop the rest:
//!
//! - Of a few with a task among them, all that fit are woken. Only a *crowd* takes turns.
//! - Each call of the opposite side wakes one that fits, whatever has been promised.
//! - A waiter that leaves writes off the promises that were made before its own.
//! - The opposite side does not sleep while one of a crowd could go ahead unwoken.

use std::task::Waker;

use super::blocked::Blocked;
use super::classes::{Classes, State, Ticket};
use super::deferral::wake;
use super::want::{Readiness, Side, Want};
use crate::sync::MODEL;

/// Fewer sleepers than this are no crowd.
const CROWD: usize = if MODEL { 3 } else { 9 };

/// The values of [`Turns::occupancy`].
pub(super) const NOBODY: u64 = 0;
const SOME: u64 = 1;
pub(super) const CROWDED: u64 = 2;

/// So many calls ask for every sleeper to be woken, ready or not.
pub(super) const EVERYONE: u64 = 1 << 32;

/// How far a waiter can be trusted with a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Kind {
    /// It always comes back.
    Thread,
    /// It passes its turn on when it is dropped, but may be forgotten.
    Future,
    /// A stream or a sink, which is not told when its caller stops polling. So it gets no turn, and is
    /// woken whenever it could go ahead.
    Poller,
}

/// A waiter's place in a waitlist.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    ticket: Ticket,
    kind: Kind,
}

impl Seat {
    /// The number of a future in the usual class, which is all that it takes to find the seat again.
    #[inline(always)]
    pub(super) fn usual_future(self) -> Option<u64> {
        (self.ticket.usual_number()).filter(|_| self.kind == Kind::Future)
    }

    #[inline(always)]
    pub(super) fn of_usual_future(number: u64) -> Self {
        let (ticket, kind) = (Ticket::usual(number), Kind::Future);
        Self { ticket, kind }
    }
}

pub(super) struct Turns {
    pub(super) side: Side,
    in_turn: Classes,
    pollers: Classes,
    /// The futures among `in_turn`, woken or not.
    futures: usize,
    /// The running total of the room that turns were given for, and how much of it is settled.
    promised: u128,
    settled: u128,
    pub(super) blocked: Blocked,
}

/// Those to wake once the lock is released. There is seldom more than one.
#[derive(Default)]
pub(super) struct Woken(Option<Waker>, Vec<Waker>);

impl Turns {
    pub(super) fn new(side: Side) -> Self {
        Self {
            side,
            in_turn: Classes::new(),
            pollers: Classes::new(),
            futures: 0,
            promised: 0,
            settled: 0,
            blocked: Blocked::new(),
        }
    }

    /// No [usual future](Seat::usual_future) up to this number is asleep.
    #[inline(always)]
    pub(super) fn last_woken(&self) -> u64 {
        self.in_turn.last_woken()
    }

    #[inline(always)]
    pub(super) fn join(&mut self, want: Want, kind: Kind, waker: Waker) -> Seat {
        self.futures += usize::from(kind == Kind::Future);
        let ticket = self.classes(kind).join(want, waker);
        Seat { ticket, kind }
    }

    #[inline(always)]
    fn classes(&mut self, kind: Kind) -> &mut Classes {
        match kind {
            Kind::Thread | Kind::Future => &mut self.in_turn,
            Kind::Poller => &mut self.pollers,
        }
    }

    #[inline(always)]
    pub(super) fn occupancy(&self) -> u64 {
        match self.in_turn.asleep {
            CROWD.. if self.futures != 0 => CROWDED,
            0 if self.pollers.asleep == 0 => NOBODY,
            _ => SOME,
        }
    }

    /// Whether a turn could be in hands that never pass it on, with no crowd's rules to make up for that.
    #[inline(always)]
    fn takes_no_turns(&self) -> bool {
        self.futures != 0 && self.in_turn.asleep < CROWD
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, seat: Seat) -> State {
        self.futures -= usize::from(seat.kind == Kind::Future);
        let state = self.classes(seat.kind).leave(seat.ticket);
        if let State::Woken(promised) = state {
            self.settled = self.settled.max(promised);
        }
        state
    }

    /// Gives the waker back, if it had not been woken.
    #[inline(always)]
    pub(super) fn leave(
        &mut self,
        queue: &(impl Readiness + ?Sized),
        seat: Seat,
        woken: &mut Woken,
    ) -> Option<Waker> {
        let (unwoken, may_serve) = match self.remove(seat) {
            // What was a crowd may now be a few.
            State::Asleep(waker) => (Some(waker), self.in_turn.asleep == CROWD - 1),
            State::Woken(_) => (None, true),
            State::Gone => (None, false),
        };
        if may_serve {
            self.serve(queue, 0, woken);
        }
        unwoken
    }

    /// Gives turns: one for each of the `calls`, and more for as long as room is left.
    #[inline(always)]
    pub(super) fn serve(
        &mut self,
        queue: &(impl Readiness + ?Sized),
        mut calls: u64,
        woken: &mut Woken,
    ) {
        if self.in_turn.asleep == 0 && self.pollers.asleep == 0 {
            return;
        }
        let (wakes_all, glance) = (calls >= EVERYONE, queue.glance_for(self.side));
        let fits = |promised: u64| {
            #[inline(always)]
            move |want: &Want| wakes_all || queue.is_ready_after(want, promised, glance)
        };
        let looks_at_all = || queue.has_two_limits();
        while self.pollers.asleep != 0
            && let Some(waker) = self.pollers.wake_next(fits(0), looks_at_all, |_| 0)
        {
            woken.push(waker);
        }
        while self.in_turn.asleep != 0 {
            let promised = match calls > 0 || self.takes_no_turns() {
                true => 0,
                false => u64::try_from(self.promised - self.settled).unwrap_or(u64::MAX),
            };
            let promise = |want: &Want| {
                self.promised += u128::from(want.claim());
                self.promised
            };
            match (self.in_turn).wake_next(fits(promised), looks_at_all, promise) {
                Some(waker) => woken.push(waker),
                None => break,
            }
            calls = calls.saturating_sub(1);
        }
    }
}

impl Woken {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline(always)]
    pub(super) fn wake(&mut self) {
        let Self(first, others) = self;
        if let Some(first) = first.take() {
            wake(first);
            if !others.is_empty() {
                others.drain(..).for_each(wake);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, waker: Waker) {
        match self.0 {
            None => self.0 = Some(waker),
            Some(_) => self.1.push(waker),
        }
    }
}
