//! How long one side of a queue has waited, in waits that are over and in those under way.

use std::time::{Duration, Instant};

use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Counter, now};

/// In nanoseconds, 10,000 waiters would wrap the sum in three weeks.
const NANOS_IN_A_TICK: u64 = 256;
/// The low bits of `asleep` count the sleepers.
const COUNT_BITS: u32 = 22;

// Ordering: Relaxed throughout, as these are statistics.
pub(crate) struct Blocked {
    epoch: Instant,
    /// The ticks of the waits that are over.
    over: Counter,
    /// Above the count, the sum of the milliseconds at which they began. One word keeps the two in step.
    asleep: Counter,
    /// How many of those are away from a [`Throng`].
    away: Counter,
}

/// The tasks in a crowd, counted together, since two readings of the clock would double the cost of each wait.
///
/// Most who leave are back at once, so up to a sixteenth of them may be away and still count as waiting.
#[derive(Default)]
pub(crate) struct Throng {
    waiting: u64,
    counted: Option<(u64, Instant)>,
}

impl Throng {
    #[inline]
    pub(crate) fn change(&mut self, by: i64, blocked: &Blocked) {
        self.waiting = self.waiting.wrapping_add_signed(by);
        let mut counted = self.counted.map_or(0, |(waits, _)| waits);
        if !(counted - counted / 16..=counted).contains(&self.waiting) {
            let now = now();
            if let Some((waits, since)) = self.counted.replace((self.waiting, now)) {
                blocked.add_ended(waits, since, now, true);
            }
            blocked.add_asleep(self.waiting, now);
            counted = self.waiting;
        }
        blocked.away.store(counted - self.waiting, Relaxed);
    }
}

impl Blocked {
    pub(crate) fn new() -> Self {
        Self {
            epoch: now(),
            over: Counter::new(0),
            asleep: Counter::new(0),
            away: Counter::new(0),
        }
    }

    fn millis(&self, at: Instant) -> u64 {
        at.saturating_duration_since(self.epoch).as_millis() as u64
    }

    /// Rounded up, so that a wait never counts for less once it is over.
    fn entry(&self, since: Instant) -> u64 {
        (self.millis(since) + 1) << COUNT_BITS | 1
    }

    pub(crate) fn falls_asleep(&self, since: Instant) {
        self.add_asleep(1, since);
    }

    fn add_asleep(&self, waits: u64, since: Instant) {
        self.asleep
            .fetch_add(self.entry(since).wrapping_mul(waits), Relaxed);
    }

    /// Gives the time that the wait took.
    #[inline]
    pub(crate) fn ends(&self, since: Instant, has_slept: bool) -> Duration {
        self.add_ended(1, since, now(), has_slept)
    }

    #[inline]
    fn add_ended(&self, waits: u64, since: Instant, until: Instant, have_slept: bool) -> Duration {
        let time = until.saturating_duration_since(since);
        if have_slept {
            self.asleep
                .fetch_sub(self.entry(since).wrapping_mul(waits), Relaxed);
        }
        let ticks = (time.as_nanos() * u128::from(waits) + u128::from(NANOS_IN_A_TICK / 2))
            / u128::from(NANOS_IN_A_TICK);
        self.over.fetch_add(ticks as u64, Relaxed);
        time
    }

    /// The time in all, and the number that wait.
    pub(crate) fn read(&self) -> (Duration, usize) {
        let (over, asleep) = (self.over.load(Relaxed), self.asleep.load(Relaxed));
        let count = asleep & ((1 << COUNT_BITS) - 1);
        let until_now = count.wrapping_mul(self.millis(now())) << COUNT_BITS;
        // The sums wrap together, and the rounding can make their difference negative.
        let millis = until_now.wrapping_sub(asleep - count).cast_signed() >> COUNT_BITS;
        let under_way = Duration::from_millis(millis.try_into().unwrap_or(0));
        (
            Duration::from_nanos(over) * NANOS_IN_A_TICK as u32 + under_way,
            count.saturating_sub(self.away.load(Relaxed)) as usize,
        )
    }
}
