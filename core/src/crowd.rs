//! The waiters for whom there was no slot. They are woken a few at a time, so that a buffer costs
//! the same however many wait.
//!
//! A waiter that is woken has a *turn*, and the room that it needs counts as promised to it. Others
//! are woken only for room beyond that. When it leaves, served or cancelled, it wakes whoever fits.
//!
//! A future may be forgotten with its turn in hand, so promises must not be able to stop the rest:
//!
//! - Each call of the opposite side wakes one that fits, whatever has been promised.
//! - A waiter that leaves writes off the promises that were made before its own.
//! - The opposite side does not sleep while there is a crowd: see `wait::rouse`.
//! - Of a few, all that fit are woken.
//!
//! Waiters take the lock. A call that must not wait leaves a count of what it owes and only tries
//! the lock, and whoever holds it pays on the way out.

use std::sync::{PoisonError, TryLockError};
use std::task::Waker;

use crate::blocked::{Blocked, Throng};
use crate::line::{Line, Seat};
use crate::list::Totals;
use crate::sleepers;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sync::{MODEL, Mutex, MutexGuard};
use crate::want::{Readiness, Want};

/// Fewer waiters than this take no turns.
const MANY: usize = if MODEL { 1 } else { 9 };

pub(crate) struct Crowd {
    /// [`Line::asleep`].
    asleep: AtomicU64,
    /// The calls of the opposite side for which nobody has been woken yet.
    owed: AtomicU64,
    turns: Mutex<Turns>,
}

#[derive(Default)]
struct Turns {
    line: Line,
    /// The running total of the room that turns were given for, and how much of it is settled.
    promised: u128,
    settled: u128,
    throng: Throng,
}

/// Those to wake once the lock is released. There is seldom more than one.
#[derive(Default)]
struct Woken(Option<Waker>, Vec<Waker>);

/// Where a waiter's time is counted, if it reads no clock of its own.
pub(crate) type Untimed<'a> = Option<&'a Blocked>;

impl Crowd {
    pub(crate) fn new() -> Self {
        Self {
            asleep: AtomicU64::new(0),
            owed: AtomicU64::new(0),
            turns: Mutex::new(Turns::default()),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        // Ordering: a caller that must find a waiter has synchronised with it through the marked word.
        self.asleep.load(Relaxed) == 0
    }

    /// The caller then marks the queue and tries once more, as with a slot.
    pub(crate) fn join(
        &self,
        queue: &(impl Readiness + ?Sized),
        want: Want,
        sleeper: Waker,
        untimed: Untimed<'_>,
    ) -> Seat {
        let mut turns = self.lock();
        let seat = turns.line.join(want, sleeper);
        untimed.inspect(|blocked| turns.throng.change(1, blocked));
        self.release(turns, &mut Woken::default());
        self.pay(queue, 0);
        seat
    }

    /// Leaves and joins again, for a task that was polled in vain.
    pub(crate) fn rejoin(
        &self,
        queue: &(impl Readiness + ?Sized),
        seat: Seat,
        want: Want,
        sleeper: Waker,
    ) -> Seat {
        let (mut turns, mut woken) = (self.lock(), Woken::default());
        let unwoken = turns.leave(queue, seat, &mut woken);
        let seat = turns.line.join(want, sleeper);
        self.release(turns, &mut woken);
        self.pay(queue, 0);
        drop(unwoken);
        seat
    }

    pub(crate) fn is_asleep(&self, queue: &(impl Readiness + ?Sized), seat: Seat) -> bool {
        let is_asleep = self.lock().line.is_asleep(seat);
        self.pay(queue, 0);
        is_asleep
    }

    /// Passes the turn on, and returns whether there was one.
    pub(crate) fn leave(
        &self,
        queue: &(impl Readiness + ?Sized),
        seat: Seat,
        untimed: Untimed<'_>,
    ) -> bool {
        let (mut turns, mut woken) = (self.lock(), Woken::default());
        // A waker is the user's code even as it is dropped, so that waits for the lock to go too.
        let unwoken = turns.leave(queue, seat, &mut woken);
        untimed.inspect(|blocked| turns.throng.change(-1, blocked));
        self.release(turns, &mut woken);
        self.pay(queue, 0);
        unwoken.is_none()
    }

    /// Tells of a call by the opposite side. This never waits.
    #[inline]
    pub(crate) fn call(&self, queue: &(impl Readiness + ?Sized)) {
        if !self.is_empty() {
            let is_served = self.try_serve(queue, || 1);
            self.pay(queue, u64::from(!is_served));
        }
    }

    /// The same for a caller that may wait for the lock. Returns whether anyone was woken.
    pub(crate) fn rouse(&self, queue: &(impl Readiness + ?Sized)) -> bool {
        let (mut turns, mut woken) = (self.lock(), Woken::default());
        turns.serve(queue, 1, &mut woken);
        let any = woken.0.is_some();
        self.release(turns, &mut woken);
        self.pay(queue, 0);
        any
    }

    /// Adds to the calls that are owed, and serves them unless a holder of the lock will. It follows
    /// every unlock.
    #[inline]
    fn pay(&self, queue: &(impl Readiness + ?Sized), mut new_calls: u64) {
        // Ordering: of a caller's and a holder's steps here, the later sees what came before the other.
        // So the holder finds the call and what it did to the queue, or the caller finds the lock free.
        while self.owed.fetch_add(new_calls, AcqRel) + std::mem::take(&mut new_calls) != 0 {
            // Ordering: pairs with the step above, so what each of these calls did to the queue is seen.
            if !self.try_serve(queue, || self.owed.swap(0, Acquire)) {
                return;
            }
        }
    }

    /// Returns whether the lock was free.
    #[inline(always)]
    fn try_serve(&self, queue: &(impl Readiness + ?Sized), calls: impl FnOnce() -> u64) -> bool {
        let mut turns = match self.turns.try_lock() {
            Ok(turns) => turns,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return false,
        };
        let (calls, mut woken) = (calls(), Woken::default());
        // These calls took the mark away. One from here on finds it again, and an earlier one is seen below.
        if let Some(first) = turns.line.first() {
            queue.mark(*turns.line.want(first));
        }
        turns.serve(queue, calls, &mut woken);
        self.release(turns, &mut woken);
        true
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, Turns> {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    fn release(&self, turns: MutexGuard<'_, Turns>, woken: &mut Woken) {
        // Ordering: the lock orders the writers, and `is_empty` says why readers need no more.
        self.asleep.store(turns.line.asleep() as u64, Relaxed);
        drop(turns);
        if let Some(first) = woken.0.take() {
            sleepers::wake(first);
            if !woken.1.is_empty() {
                woken.1.drain(..).for_each(sleepers::wake);
            }
        }
    }
}

impl Turns {
    /// Gives the sleeper back, if it had no turn to pass on.
    #[inline(always)]
    fn leave(
        &mut self,
        queue: &(impl Readiness + ?Sized),
        seat: Seat,
        woken: &mut Woken,
    ) -> Option<Waker> {
        let left = self.line.leave(seat);
        if let Err(promised) = left {
            self.settled = self.settled.max(promised);
            self.serve(queue, 0, woken);
        }
        left.ok()
    }

    /// Gives turns: one for each of the `calls`, and more for as long as room is left.
    #[inline]
    fn serve(&mut self, queue: &(impl Readiness + ?Sized), mut calls: u64, woken: &mut Woken) {
        let mut seen = None;
        while let Some(seat) = self.next(queue, calls > 0 || self.line.asleep() < MANY, &mut seen) {
            self.promised += u128::from(self.line.want(seat).claim());
            let sleeper = self.line.take(seat, self.promised);
            calls = calls.saturating_sub(1);
            match woken.0 {
                None => woken.0 = sleeper,
                Some(_) => woken.1.extend(sleeper),
            }
        }
    }

    #[inline(always)]
    fn next(
        &self,
        queue: &(impl Readiness + ?Sized),
        ignores_promises: bool,
        seen: &mut Option<Totals>,
    ) -> Option<Seat> {
        let promised = match ignores_promises {
            true => 0,
            false => u64::try_from(self.promised - self.settled).unwrap_or(u64::MAX),
        };
        let mut fits = |&seat: &Seat| queue.is_ready_after(self.line.want(seat), promised, seen);
        let first = self.line.first()?;
        match fits(&first) {
            true => Some(first),
            false if queue.has_two_limits() => self.line.iter().skip(1).find(fits),
            false => None,
        }
    }
}
