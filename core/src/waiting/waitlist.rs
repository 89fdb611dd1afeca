//! The waiters on one side of a queue. They are woken a few at a time, so that a buffer costs the same however
//! many wait.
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
//!
//! While anybody sleeps the queue is marked, so the opposite side tells of each call.
//!
//! Waiters take the lock. A call that must not wait leaves a count of what it owes and only tries
//! the lock, and whoever holds it pays on the way out.

use std::task::Waker;
use std::time::Duration;

use super::backoff::Backoff;
use super::blocked::Blocked;
use super::classes::{Classes, State, Ticket};
use super::contain::contain;
use super::deferral::wake;
use super::want::{Readiness, Side, Want};
use crate::list::Mark;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{MODEL, Mutex, MutexGuard, lock, try_lock};

/// Fewer sleepers than this are no crowd.
const CROWD: usize = if MODEL { 3 } else { 9 };

/// The values of [`Waitlist::occupancy`].
const NOBODY: u64 = 0;
const SOME: u64 = 1;
const CROWDED: u64 = 2;

/// So many calls ask for every sleeper to be woken, ready or not.
const EVERYONE: u64 = 1 << 32;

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

pub(crate) struct Waitlist {
    /// Whether anybody is asleep, and whether they are a crowd.
    occupancy: AtomicU64,
    /// The calls of the opposite side for which nobody has been woken yet.
    owed: AtomicU64,
    /// A copy of [`Classes::last_woken`] for those who take turns.
    last_woken: AtomicU64,
    /// The number of a future that has [slipped away](Self::slip_away), or zero.
    slipped: AtomicU64,
    waiters: Mutex<Waiters>,
    pub(crate) backoff: Backoff,
}

struct Waiters {
    side: Side,
    in_turn: Classes,
    pollers: Classes,
    /// The futures among `in_turn`, woken or not.
    futures: usize,
    /// The running total of the room that turns were given for, and how much of it is settled.
    promised: u128,
    settled: u128,
    blocked: Blocked,
}

/// Those to wake once the lock is released. There is seldom more than one.
#[derive(Default)]
struct Woken(Option<Waker>, Vec<Waker>);

impl Waitlist {
    pub(crate) fn new(side: Side) -> Self {
        Self {
            occupancy: AtomicU64::new(NOBODY),
            owed: AtomicU64::new(0),
            last_woken: AtomicU64::new(0),
            slipped: AtomicU64::new(0),
            waiters: Mutex::new(Waiters {
                side,
                in_turn: Classes::new(),
                pollers: Classes::new(),
                futures: 0,
                promised: 0,
                settled: 0,
                blocked: Blocked::new(),
            }),
            backoff: Backoff::default(),
        }
    }

    #[inline(always)]
    fn occupancy(&self) -> u64 {
        // Ordering: a caller that must find a waiter has synchronised with it through the marked word.
        self.occupancy.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.occupancy() == NOBODY
    }

    #[inline(always)]
    pub(crate) fn is_crowded(&self) -> bool {
        self.occupancy() == CROWDED
    }

    #[inline(always)]
    fn lock(&self) -> MutexGuard<'_, Waiters> {
        self.without_the_slipped(lock(&self.waiters))
    }

    #[inline(always)]
    fn try_lock(&self) -> Option<MutexGuard<'_, Waiters>> {
        try_lock(&self.waiters).map(
            #[inline(always)]
            |waiters| self.without_the_slipped(waiters),
        )
    }

    #[inline(always)]
    fn without_the_slipped<'a>(
        &self,
        mut waiters: MutexGuard<'a, Waiters>,
    ) -> MutexGuard<'a, Waiters> {
        // Ordering: the number is all that is handed over, and only a holder of the lock replaces one.
        if let number @ 1.. = self.slipped.load(Relaxed) {
            self.slipped.store(0, Relaxed);
            let (ticket, kind) = (Ticket::usual(number), Kind::Future);
            waiters.remove(Seat { ticket, kind });
            waiters.blocked.change(-1);
        }
        waiters
    }

    /// Takes a seat, in place of the `old` one, whose turn passes on. The caller then looks at the queue again.
    #[inline(always)]
    pub(super) fn join(
        &self,
        queue: &(impl Readiness + ?Sized),
        old: Option<Seat>,
        (want, kind, waker): (Want, Kind, Waker),
    ) -> Seat {
        let (mut waiters, mut woken) = (self.lock(), Woken::default());
        // A waker is the user's code even as it is dropped, so that waits for the lock to go too.
        let unwoken = old.and_then(|seat| waiters.leave(queue, seat, &mut woken));
        waiters.blocked.change(i64::from(old.is_none()));
        waiters.futures += usize::from(kind == Kind::Future);
        let ticket = waiters.classes(kind).join(want, waker);
        self.unlock(queue, waiters, &mut woken);
        contain(|| drop(unwoken));
        Seat { ticket, kind }
    }

    /// Leaves the seat for the next holder of the lock to clear, if it has had its turn in a crowd and there is nothing
    /// to pass on. Each call that makes room later wakes somebody, who writes this promise off. Returns whether it did.
    #[inline(always)]
    pub(super) fn slip_away(
        &self,
        queue: &(impl Readiness + ?Sized),
        side: Side,
        seat: Seat,
    ) -> bool {
        // Ordering: pairs with `release`, so the look at the queue is no older than that which gave the turn.
        // For `slipped`, see `without_the_slipped`.
        self.is_crowded()
            && seat.kind == Kind::Future
            && seat.ticket.usual_number().is_some_and(|number| {
                number <= self.last_woken.load(Acquire)
                    && !queue.is_ready(side.least_want())
                    && self
                        .slipped
                        .compare_exchange(0, number, Relaxed, Relaxed)
                        .is_ok()
            })
    }

    /// Passes the turn on. Returns whether others are left asleep.
    #[inline(never)]
    pub(super) fn leave(&self, queue: &(impl Readiness + ?Sized), seat: Seat) -> bool {
        let (mut waiters, mut woken) = (self.lock(), Woken::default());
        let unwoken = waiters.leave(queue, seat, &mut woken);
        waiters.blocked.change(-1);
        let others_sleep = waiters.occupancy() != NOBODY;
        self.unlock(queue, waiters, &mut woken);
        contain(|| drop(unwoken));
        others_sleep
    }

    /// Tells of a call by the opposite side that has found the mark, and clears that if nobody is left asleep.
    /// This never waits.
    #[inline]
    pub(crate) fn answer_mark(&self, queue: &(impl Readiness + ?Sized)) {
        let Some(mut waiters) = self.try_lock() else {
            return self.pay(queue, 1);
        };
        let mut woken = Woken::default();
        waiters.serve(queue, 1, &mut woken);
        if waiters.occupancy() == NOBODY {
            queue.mark(waiters.side, Mark::Clear);
        }
        self.unlock(queue, waiters, &mut woken);
    }

    /// The same for any other call, or the end.
    #[inline]
    pub(crate) fn notify(&self, queue: &(impl Readiness + ?Sized)) {
        if self.occupancy() != NOBODY {
            self.pay(queue, 1);
        }
    }

    /// Wakes every sleeper, ready or not. This never waits.
    pub(crate) fn wake_all(&self, queue: &(impl Readiness + ?Sized)) {
        if self.occupancy() != NOBODY {
            self.pay(queue, EVERYONE);
        }
    }

    /// Wakes one more that could go ahead, and returns whether there was one. If so the caller must not sleep,
    /// for those who have the turn may have been forgotten.
    pub(super) fn rouse(&self, queue: &(impl Readiness + ?Sized)) -> bool {
        let (mut waiters, mut woken) = (self.lock(), Woken::default());
        waiters.serve(queue, 1, &mut woken);
        let any = woken.0.is_some();
        self.unlock(queue, waiters, &mut woken);
        any
    }

    /// The time that its waiters have waited, and how many wait now.
    pub(crate) fn blocked(&self, queue: &(impl Readiness + ?Sized)) -> (Duration, usize) {
        let mut waiters = self.lock();
        let blocked = waiters.blocked.read(&self.backoff);
        self.unlock(queue, waiters, &mut Woken::default());
        blocked
    }

    #[inline(always)]
    fn unlock(
        &self,
        queue: &(impl Readiness + ?Sized),
        waiters: MutexGuard<'_, Waiters>,
        woken: &mut Woken,
    ) {
        // Nothing is owed to an empty list, and whoever joins it next pays for itself.
        if self.release(queue, waiters, woken) != NOBODY {
            self.pay(queue, 0);
        }
    }

    /// Adds to the calls that are owed, and serves them unless a holder of the lock will.
    #[inline(always)]
    fn pay(&self, queue: &(impl Readiness + ?Sized), mut new_calls: u64) {
        // Ordering: of a caller's and a holder's steps here, the later sees what came before the other.
        // So the holder finds the call and what it did to the queue, or the caller finds the lock free.
        while (self.owed.fetch_add(new_calls, AcqRel) != 0 || new_calls != 0)
            && self.try_serve(queue)
        {
            new_calls = 0;
        }
    }

    /// Serves the calls that are owed. Returns whether the lock was free, and some are left asleep.
    #[inline(never)]
    fn try_serve(&self, queue: &(impl Readiness + ?Sized)) -> bool {
        let Some(mut waiters) = self.try_lock() else {
            return false;
        };
        // Ordering: pairs with `pay`, so what each of these calls did to the queue is seen.
        let (calls, mut woken) = (self.owed.swap(0, Acquire), Woken::default());
        waiters.serve(queue, calls, &mut woken);
        self.release(queue, waiters, &mut woken) != NOBODY
    }

    /// Gives the occupancy that it leaves.
    #[inline(always)]
    fn release(
        &self,
        queue: &(impl Readiness + ?Sized),
        waiters: MutexGuard<'_, Waiters>,
        Woken(first, others): &mut Woken,
    ) -> u64 {
        let (before, after) = (self.occupancy(), waiters.occupancy());
        // Ordering: the lock orders the writers, and `occupancy` says why readers need no more.
        self.occupancy.store(after, Relaxed);
        // Ordering: see `slip_away`.
        self.last_woken.store(waiters.in_turn.last_woken(), Release);
        // Under the lock, so that later sleepers can count on it.
        if before == NOBODY && after != NOBODY {
            queue.mark(waiters.side, Mark::Set);
        }
        drop(waiters);
        if let Some(first) = first.take() {
            wake(first);
            if !others.is_empty() {
                others.drain(..).for_each(wake);
            }
        }
        after
    }
}

impl Waiters {
    #[inline(always)]
    fn classes(&mut self, kind: Kind) -> &mut Classes {
        match kind {
            Kind::Thread | Kind::Future => &mut self.in_turn,
            Kind::Poller => &mut self.pollers,
        }
    }

    #[inline(always)]
    fn occupancy(&self) -> u64 {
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
    fn remove(&mut self, seat: Seat) -> State {
        self.futures -= usize::from(seat.kind == Kind::Future);
        let state = self.classes(seat.kind).leave(seat.ticket);
        if let State::Woken(promised) = state {
            self.settled = self.settled.max(promised);
        }
        state
    }

    /// Gives the waker back, if it had not been woken.
    #[inline(always)]
    fn leave(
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
    fn serve(&mut self, queue: &(impl Readiness + ?Sized), mut calls: u64, woken: &mut Woken) {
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
    #[inline(always)]
    fn push(&mut self, waker: Waker) {
        match self.0 {
            None => self.0 = Some(waker),
            Some(_) => self.1.push(waker),
        }
    }
}
