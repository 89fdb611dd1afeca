//! The waiters on one side of a queue, as threads share them. [`Turns`] decides who is woken.
//!
//! While anybody sleeps the queue is marked, so the opposite side tells of each call.
//!
//! Waiters take the lock. A call that must not wait leaves a count of what it owes and only tries
//! the lock, and whoever holds it pays on the way out.

use std::task::Waker;
use std::time::Duration;

use super::backoff::Backoff;
use super::contain::contain;
use super::turns::{CROWDED, EVERYONE, Kind, NOBODY, Seat, Turns, Woken};
use super::want::{Readiness, Side, Want};
use crate::list::Mark;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{Mutex, MutexGuard, lock, try_lock};

pub(crate) struct Waitlist {
    /// Whether anybody is asleep, and whether they are a crowd.
    occupancy: AtomicU64,
    /// The calls of the opposite side for which nobody has been woken yet.
    owed: AtomicU64,
    /// A copy of [`Turns::last_woken`].
    last_woken: AtomicU64,
    /// The number of a future that has [slipped away](Self::slip_away), or zero.
    slipped: AtomicU64,
    waiters: Mutex<Turns>,
    pub(crate) backoff: Backoff,
}

impl Waitlist {
    pub(crate) fn new(side: Side) -> Self {
        Self {
            occupancy: AtomicU64::new(NOBODY),
            owed: AtomicU64::new(0),
            last_woken: AtomicU64::new(0),
            slipped: AtomicU64::new(0),
            waiters: Mutex::new(Turns::new(side)),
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
    fn lock(&self) -> MutexGuard<'_, Turns> {
        self.without_the_slipped(lock(&self.waiters))
    }

    #[inline(always)]
    fn try_lock(&self) -> Option<MutexGuard<'_, Turns>> {
        try_lock(&self.waiters).map(
            #[inline(always)]
            |waiters| self.without_the_slipped(waiters),
        )
    }

    #[inline(always)]
    fn without_the_slipped<'a>(&self, mut waiters: MutexGuard<'a, Turns>) -> MutexGuard<'a, Turns> {
        // Ordering: the number is all that is handed over, and only a holder of the lock replaces one.
        if let number @ 1.. = self.slipped.load(Relaxed) {
            self.slipped.store(0, Relaxed);
            waiters.remove(Seat::of_usual_future(number));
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
        let seat = waiters.join(want, kind, waker);
        self.unlock(queue, waiters, &mut woken);
        contain(|| drop(unwoken));
        seat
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
        let Some(number) = seat.usual_future().filter(|_| self.is_crowded()) else {
            return false;
        };
        // Ordering: pairs with `release`, so the look at the queue is no older than that which gave the turn.
        let is_woken = number <= self.last_woken.load(Acquire);
        // Ordering: see `without_the_slipped`.
        let slips = || (self.slipped.compare_exchange(0, number, Relaxed, Relaxed)).is_ok();
        is_woken && !queue.is_ready(side.least_want()) && slips()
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
            self.backoff.note_a_race();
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
        let any = !woken.is_empty();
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
        waiters: MutexGuard<'_, Turns>,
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
        waiters: MutexGuard<'_, Turns>,
        woken: &mut Woken,
    ) -> u64 {
        let (before, after) = (self.occupancy(), waiters.occupancy());
        // Ordering: the lock orders the writers, and `occupancy` says why readers need no more.
        self.occupancy.store(after, Relaxed);
        // Ordering: see `slip_away`.
        self.last_woken.store(waiters.last_woken(), Release);
        // Under the lock, so that later sleepers can count on it.
        if before == NOBODY && after != NOBODY {
            queue.mark(waiters.side, Mark::Set);
        }
        drop(waiters);
        woken.wake();
        after
    }
}
