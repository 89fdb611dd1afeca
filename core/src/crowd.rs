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

use std::collections::BTreeMap;
use std::sync::{PoisonError, TryLockError};

use crate::sleepers::Sleeper;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sync::{MODEL, Mutex, MutexGuard};
use crate::want::{Readiness, Want};

/// Fewer waiters than this take no turns.
const MANY: usize = if MODEL { 1 } else { 9 };

/// A waiter's entry, from its joining until it leaves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seat(usize);

pub(crate) struct Crowd {
    /// The length of `Line::asleep`.
    asleep: AtomicU64,
    /// The calls of the opposite side for which nobody has been woken yet.
    owed: AtomicU64,
    line: Mutex<Line>,
}

/// The order of waking: by what is wanted, and then by arrival.
type Rank = (u128, u64);

#[derive(Default)]
struct Line {
    asleep: BTreeMap<Rank, (Seat, Want, Sleeper)>,
    seats: Vec<State>,
    free_seats: Vec<Seat>,
    arrivals: u64,
    /// The running total of the room that turns were given for, and how much of it is settled.
    promised: u128,
    settled: u128,
    /// The place in a fair queue of the last to join there, unwrapped.
    last_place: u64,
}

#[derive(Clone, Copy)]
enum State {
    Asleep(Rank),
    /// With the running total of promises after its own.
    Woken(u128),
}

/// Those to wake once the lock is released. There is seldom more than one.
#[derive(Default)]
struct Woken(Option<Sleeper>, Vec<Sleeper>);

impl Crowd {
    pub(crate) fn new() -> Self {
        Self {
            asleep: AtomicU64::new(0),
            owed: AtomicU64::new(0),
            line: Mutex::new(Line::default()),
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        // Ordering: a caller that must find a waiter has synchronised with it through the marked word.
        self.asleep.load(Relaxed) == 0
    }

    /// The caller then marks the queue and tries once more, as with a slot.
    pub(crate) fn join(&self, queue: &dyn Readiness, want: Want, sleeper: Sleeper) -> Seat {
        let mut line = self.lock();
        let seat = line.join(want, sleeper);
        self.release(line, Woken::default());
        self.pay(queue, 0);
        seat
    }

    pub(crate) fn is_asleep(&self, queue: &dyn Readiness, seat: Seat) -> bool {
        let is_asleep = matches!(self.lock().seats[seat.0], State::Asleep(_));
        self.pay(queue, 0);
        is_asleep
    }

    /// Passes the turn on, and returns whether there was one.
    pub(crate) fn leave(&self, queue: &dyn Readiness, seat: Seat) -> bool {
        let mut line = self.lock();
        line.free_seats.push(seat);
        // A waker is the user's code even as it is dropped, so that waits for the lock to go too.
        let (unwoken, woken) = match line.seats[seat.0] {
            State::Asleep(rank) => (line.asleep.remove(&rank), Woken::default()),
            State::Woken(promised) => {
                line.settled = line.settled.max(promised);
                (None, line.serve(queue, 0))
            }
        };
        self.release(line, woken);
        self.pay(queue, 0);
        unwoken.is_none()
    }

    /// Tells of a call by the opposite side. This never waits.
    #[inline]
    pub(crate) fn call(&self, queue: &dyn Readiness) {
        if !self.is_empty() {
            self.pay(queue, 1);
        }
    }

    /// The same for a caller that may wait for the lock. Returns whether anyone was woken.
    pub(crate) fn rouse(&self, queue: &dyn Readiness) -> bool {
        let mut line = self.lock();
        let woken = line.serve(queue, 1);
        let any = woken.0.is_some();
        self.release(line, woken);
        self.pay(queue, 0);
        any
    }

    /// Adds to the calls that are owed, and serves them unless a holder of the lock will. It follows
    /// every unlock.
    fn pay(&self, queue: &dyn Readiness, mut new_calls: u64) {
        // Ordering: of a caller's and a holder's steps here, the later sees what came before the other.
        // So the holder finds the call and what it did to the queue, or the caller finds the lock free.
        while self.owed.fetch_add(new_calls, AcqRel) + std::mem::take(&mut new_calls) != 0 {
            let mut line = match self.line.try_lock() {
                Ok(line) => line,
                Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => return,
            };
            // Ordering: pairs with the step above, so what each of these calls did to the queue is seen.
            let calls = self.owed.swap(0, Acquire);
            let woken = line.serve(queue, calls);
            self.release(line, woken);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn release(&self, line: MutexGuard<'_, Line>, woken: Woken) {
        // Ordering: the lock orders the writers, and `is_empty` says why readers need no more.
        self.asleep.store(line.asleep.len() as u64, Relaxed);
        drop(line);
        woken.0.into_iter().chain(woken.1).for_each(Sleeper::wake);
    }
}

impl Line {
    fn join(&mut self, want: Want, sleeper: Sleeper) -> Seat {
        self.arrivals += 1;
        let order = match want {
            Want::Room {
                behind: Some(total),
                ..
            } => {
                // Totals wrap, but those in one line lie close together.
                let distance = (total as u32).wrapping_sub(self.last_place as u32) as i32;
                if self.asleep.is_empty() {
                    self.last_place = 1 << 63 | u64::from(total as u32);
                } else {
                    self.last_place = self.last_place.wrapping_add_signed(distance.into());
                }
                u128::from(self.last_place)
            }
            // Those in line come first, and then the lightest.
            _ => 1 << 64 | u128::from(want.claim()),
        };
        let rank = (order, self.arrivals);
        let seat = self.free_seats.pop().unwrap_or_else(|| {
            self.seats.push(State::Woken(0));
            Seat(self.seats.len() - 1)
        });
        self.seats[seat.0] = State::Asleep(rank);
        self.asleep.insert(rank, (seat, want, sleeper));
        seat
    }

    /// Gives turns: one for each of the `calls`, and more for as long as room is left.
    fn serve(&mut self, queue: &dyn Readiness, mut calls: u64) -> Woken {
        let mut woken = Woken::default();
        let Some((_, &(_, want, _))) = self.asleep.first_key_value() else {
            return woken;
        };
        // A call from here on finds the mark, and an earlier one is seen below.
        queue.mark(want);
        while let Some(rank) = self.next(queue, calls > 0 || self.asleep.len() < MANY) {
            let (seat, want, sleeper) = self.asleep.remove(&rank).expect("it was just found");
            self.promised += u128::from(want.claim());
            self.seats[seat.0] = State::Woken(self.promised);
            calls = calls.saturating_sub(1);
            woken.1.extend(woken.0.take());
            woken.0 = Some(sleeper);
        }
        woken
    }

    fn next(&self, queue: &dyn Readiness, ignores_promises: bool) -> Option<Rank> {
        let promised = match ignores_promises {
            true => 0,
            false => u64::try_from(self.promised - self.settled).unwrap_or(u64::MAX),
        };
        let candidates = if queue.has_two_limits() {
            usize::MAX
        } else {
            1
        };
        let mut first = self.asleep.iter().take(candidates);
        let fitting = first.find(|(_, (_, want, _))| queue.is_ready_after(*want, promised));
        fitting.map(|(&rank, _)| rank)
    }
}
