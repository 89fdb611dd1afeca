//! What a waiter does before it sleeps.
//!
//! Each look at the queue takes a cache line from the other side. So in a fast stream it is best to *linger* before
//! the first, and let that side get far ahead. Between a request and its reply nothing gets ahead, and it is best
//! to look at once.
//!
//! It spins while the awaited thread is running, and otherwise yields, as that thread may need this very core. So
//! of many threads on few cores, a sender and a receiver that meet stay on until their time is up. The threads of
//! a waitlist learn which case they are in. A task spins on the same terms, but yields to its runtime instead. That
//! costs less than to sleep, and lets a runtime with an idle thread run the two sides at once.

use std::time::{Duration, Instant};

use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::clock::nanos;
use crate::sync::ticks::{Rate, Tick};
use crate::sync::{Counter, spin_loop, thread};

/// In nanoseconds: about what it costs to switch threads.
const LONGEST_SPIN: u64 = 2_000;
/// Also in nanoseconds.
const FIRST_LINGER: u64 = 2_000;
const LONGEST_LINGER: u64 = 8_000;

const YIELDS: u32 = 16;
const YIELDS_OF_A_TASK: u32 = 3;

/// On a short-lived queue, the first spins in vain would cost more than all its waits.
const WAITS_BEFORE_TASKS_BACK_OFF: u64 = 32;

/// How far the other side had got when a wait ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lead {
    /// Just far enough for this call.
    None,
    Some,
    /// Any further, and it would have had to wait itself.
    Plenty,
}

/// Those that a task has made in one wait.
#[derive(Clone, Copy, Debug)]
pub(super) struct Yields {
    since: Tick,
    count: u32,
}

/// Something that is tried less and less often while it does not pay.
#[derive(Default)]
struct Trial {
    to_skip: Counter,
    /// Those in a row.
    failures: Counter,
}

// Ordering: Relaxed throughout, as these are guesses and a statistic.
impl Trial {
    const MOST_DOUBLINGS: u64 = 8;

    #[inline]
    fn is_due(&self) -> bool {
        let to_skip = self.to_skip.load(Relaxed).checked_sub(1);
        to_skip
            .inspect(|&left| self.to_skip.store(left, Relaxed))
            .is_none()
    }

    fn has_paid(&self, has_paid: bool) {
        let failures = match has_paid {
            true => 0,
            false => self.failures.load(Relaxed) + 1,
        };
        self.failures.store(failures, Relaxed);
        let to_skip = ((1 << failures.min(Self::MOST_DOUBLINGS)) - 1) / 2;
        self.to_skip.store(to_skip, Relaxed);
    }
}

/// It keeps its last reading, since one more after a wait would delay the reply to a request.
struct Stopwatch {
    started: Instant,
    last_read: u64,
}

impl Stopwatch {
    #[inline]
    fn start() -> Self {
        Self {
            started: Instant::now(),
            last_read: 0,
        }
    }

    #[inline]
    fn read(&mut self) -> u64 {
        self.last_read = nanos(self.started.elapsed());
        self.last_read
    }

    fn spin_until(&mut self, time: u64) {
        while self.last_read < time && self.read() < time {
            spin_loop();
        }
    }
}

#[derive(Default)]
pub(crate) struct Backoff {
    spinning: Trial,
    lingering: Trial,
    yielding: Trial,
    /// In nanoseconds.
    linger: Counter,
    waits_of_tasks: Counter,
    nanos_spun: Counter,
    ticks_yielded: Counter,
}

impl Backoff {
    /// Calls `attempt` after each pause, for some microseconds. Returns whether it succeeded.
    #[inline]
    pub(super) fn retry(
        &self,
        is_ready: impl Fn() -> bool,
        lead: impl FnOnce() -> Lead,
        mut attempt: impl FnMut() -> bool,
    ) -> bool {
        self.pause(&is_ready, lead);
        attempt()
            || (0..YIELDS).any(|_| {
                self.yield_once();
                is_ready() && attempt()
            })
    }

    /// Gives the other side a moment.
    #[inline(always)]
    pub(crate) fn pause(&self, is_ready: impl Fn() -> bool, lead: impl FnOnce() -> Lead) {
        if !self.spin(is_ready, lead) {
            self.yield_once();
        }
    }

    /// Counts a task's wait, and returns whether tasks back off yet.
    #[inline]
    pub(super) fn count_wait_of_task(&self) -> bool {
        let waits = self.waits_of_tasks.load(Relaxed);
        self.waits_of_tasks.store(waits + 1, Relaxed);
        waits >= WAITS_BEFORE_TASKS_BACK_OFF
    }

    /// Where others sleep the waits are many and cheap, so a spin that has long been in vain is tried even less.
    #[inline]
    pub(super) fn may_pass_sleepers(&self) -> bool {
        const HOPELESS: u64 = 32;
        const SLOWER: u64 = 16;
        let waits = self.waits_of_tasks.load(Relaxed);
        self.spinning.failures.load(Relaxed) < HOPELESS || waits.is_multiple_of(SLOWER)
    }

    /// A waker found the lock held, which mostly means that the two sides run at once. So a spin is worth a try.
    #[inline]
    pub(super) fn note_a_race(&self) {
        self.spinning.has_paid(true);
    }

    /// Gives none if the task had better sleep at once.
    #[inline]
    pub(super) fn begin_yields(&self) -> Option<Yields> {
        let (since, count) = (self.yielding.is_due().then(Tick::now)?, 1);
        Some(Yields { since, count })
    }

    #[inline]
    pub(super) fn yield_again(&self, yields: Yields) -> Option<Yields> {
        if yields.count == YIELDS_OF_A_TASK {
            self.end_yields(yields, false);
            return None;
        }
        let count = yields.count + 1;
        Some(Yields { count, ..yields })
    }

    #[inline]
    pub(super) fn end_yields(&self, yields: Yields, have_paid: bool) {
        self.yielding.has_paid(have_paid);
        self.ticks_yielded
            .fetch_add(yields.since.elapsed(), Relaxed);
    }

    #[inline(always)]
    fn yield_once(&self) {
        let since = Tick::now();
        thread::yield_now();
        self.ticks_yielded.fetch_add(since.elapsed(), Relaxed);
    }

    /// Returns whether the queue came to be ready, which shows that the awaited thread is running.
    #[inline(always)]
    pub(super) fn spin(&self, is_ready: impl Fn() -> bool, lead: impl FnOnce() -> Lead) -> bool {
        self.spinning.is_due() && self.spin_on_trial(is_ready, lead)
    }

    #[inline(never)]
    fn spin_on_trial(&self, is_ready: impl Fn() -> bool, lead: impl FnOnce() -> Lead) -> bool {
        let (mut stopwatch, linger) = (Stopwatch::start(), self.linger_if_due());
        linger.inspect(|&linger| stopwatch.spin_until(linger.min(LONGEST_SPIN)));
        // Several for each reading of the clock, which takes longer than a look.
        let looks = || {
            (0..4).any(|_| {
                is_ready() || {
                    spin_loop();
                    false
                }
            })
        };
        let mut has_paid = looks();
        while !has_paid && stopwatch.read() < LONGEST_SPIN {
            has_paid = looks();
        }
        self.spinning.has_paid(has_paid);
        if let Some(linger) = linger.filter(|_| has_paid) {
            stopwatch.spin_until(linger);
            self.learn(linger, lead());
        }
        self.nanos_spun.fetch_add(stopwatch.last_read, Relaxed);
        has_paid
    }

    /// Lets the other side get further ahead, if that has been paying. It is idle unless the queue's `level` changes.
    #[inline(never)]
    pub(crate) fn linger(&self, level: impl Fn() -> Option<u64>, lead: impl FnOnce() -> Lead) {
        let Some(linger) = self.linger_if_due() else {
            return;
        };
        let (before, mut stopwatch) = (level(), Stopwatch::start());
        stopwatch.spin_until(linger);
        if level() == before {
            return self.learn(linger, Lead::None);
        }
        self.learn(linger, lead());
        self.nanos_spun.fetch_add(stopwatch.last_read, Relaxed);
    }

    fn linger_if_due(&self) -> Option<u64> {
        (self.lingering.is_due()).then(|| self.linger.load(Relaxed))
    }

    fn learn(&self, linger: u64, lead: Lead) {
        self.lingering.has_paid(lead != Lead::None);
        let linger = match lead {
            Lead::None => FIRST_LINGER,
            Lead::Some => (linger + linger / 2 + 100).min(LONGEST_LINGER),
            Lead::Plenty => linger - linger / 4,
        };
        self.linger.store(linger, Relaxed);
    }

    /// The time that has gone in spins and yields since the last call.
    pub(super) fn take_time(&self, rate: &Rate) -> Duration {
        let spun = Duration::from_nanos(self.nanos_spun.swap(0, Relaxed));
        spun.saturating_add(rate.time_of(self.ticks_yielded.swap(0, Relaxed)))
    }
}
