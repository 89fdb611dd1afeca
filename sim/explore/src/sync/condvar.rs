//! Waiting for a word from another thread.

use std::sync::{LockResult, PoisonError};
use std::time::{Duration, Instant};

use shuttle::sync::BarrierWaitResult;

use super::locks::{MutexGuard, map};
use crate::outcome::Reason;
use crate::run::current::{self, Waiting};

/// As [`std::sync::Condvar`]. A wait ends only for a notification or its timeout.
#[derive(Debug, Default)]
pub struct Condvar {
    /// The run and the thread of each that has not been notified. It is never held across a switch.
    waiters: std::sync::Mutex<Vec<(u64, usize)>>,
}

/// As [`std::sync::WaitTimeoutResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether the time ran out.
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

type Timed<'a, T> = LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>;

impl Condvar {
    /// One on which nobody waits.
    pub const fn new() -> Self {
        Self {
            waiters: std::sync::Mutex::new(Vec::new()),
        }
    }

    fn waiters(&self) -> std::sync::MutexGuard<'_, Vec<(u64, usize)>> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets the lock go, waits for a notification, and takes the lock again.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        map(self.wait_until(guard, None), |(guard, _)| guard)
    }

    /// The same, for as long as `condition` holds.
    #[track_caller]
    pub fn wait_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: MutexGuard<'a, T>,
        condition: F,
    ) -> LockResult<MutexGuard<'a, T>> {
        map(
            self.wait_timeout_while(guard, Duration::MAX, condition),
            |(guard, _)| guard,
        )
    }

    /// As [`wait`](Self::wait), for so long at most.
    #[track_caller]
    pub fn wait_timeout<'a, T>(&self, guard: MutexGuard<'a, T>, time: Duration) -> Timed<'a, T> {
        self.wait_until(guard, current::deadline_after(time))
    }

    /// As [`wait_while`](Self::wait_while), for so long at most.
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        time: Duration,
        mut condition: F,
    ) -> Timed<'a, T> {
        let deadline = current::deadline_after(time);
        while condition(&mut guard) {
            if current::has_passed(deadline) {
                return Ok((guard, WaitTimeoutResult(true)));
            }
            guard = self.wait_until(guard, deadline)?.0;
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    #[track_caller]
    fn wait_until<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Option<Instant>,
    ) -> Timed<'a, T> {
        // A notifier that takes no lock may come between the caller's look at its condition and this wait.
        current::step(None);
        let (me, lock) = (current::with(|run| (run.id, run.current)), guard.lock);
        self.waiters().push(me);
        drop(guard);
        let waiting = Waiting::new(Reason::Other("for a notification"));
        while self.waiters().contains(&me) && !current::has_passed(deadline) {
            current::park(deadline);
        }
        drop(waiting);
        let timed_out = self
            .waiters()
            .extract_if(.., |waiter| *waiter == me)
            .count()
            != 0;
        map(lock.lock(), |guard| (guard, WaitTimeoutResult(timed_out)))
    }

    /// Wakes one that waits, whichever the schedule chooses.
    pub fn notify_one(&self) {
        self.notify(false);
    }

    /// Wakes all that wait.
    pub fn notify_all(&self) {
        self.notify(true);
    }

    fn notify(&self, wakes_all: bool) {
        current::step(None);
        current::with(|run| {
            let (id, mut waiters) = (run.id, self.waiters());
            let count = waiters.iter().filter(|waiter| waiter.0 == id).count();
            let (chosen, mut numbers) = (run.schedule.choose(count, &mut None), 0..);
            let is_woken = |waiter: &mut (u64, usize)| {
                waiter.0 == id && (wakes_all || numbers.next() == Some(chosen))
            };
            for (_, thread) in waiters.extract_if(.., is_woken) {
                run.wake(thread);
                run.note_progress();
            }
        });
    }
}

/// As [`std::sync::Barrier`].
#[derive(Debug)]
pub struct Barrier(shuttle::sync::Barrier);

impl Barrier {
    /// One for so many threads.
    pub fn new(threads: usize) -> Self {
        Self(shuttle::sync::Barrier::new(threads))
    }

    /// Waits until all have come.
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        let _waiting = Waiting::new(Reason::Other("for the other threads of a barrier"));
        let result = self.0.wait();
        current::with(|run| run.note_progress());
        result
    }
}
