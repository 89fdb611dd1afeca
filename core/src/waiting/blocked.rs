//! How long the waiters of one waitlist have waited, in waits that are over and in those under way.

use std::time::{Duration, Instant};

use super::backoff::Backoff;
use crate::sync::clock::HAS_CLOCK;
use crate::sync::ticks::Rate;

/// They are counted together, since two readings of the clock would double the cost of each wait in a crowd.
/// Most who leave one are back at once, so up to a sixteenth of them may be away and still count.
pub(super) struct Blocked {
    waiting: u32,
    /// How many have counted as waiting since when.
    counted: Option<(u32, Instant)>,
    before: Duration,
    rate: Rate,
}

impl Blocked {
    pub(super) fn new() -> Self {
        Self {
            waiting: 0,
            counted: None,
            before: Duration::ZERO,
            rate: Rate::new(),
        }
    }

    #[inline]
    pub(super) fn change(&mut self, by: i64) {
        self.waiting = self.waiting.wrapping_add(by as u32);
        let counted = self.counted.map_or(0, |(waiters, _)| waiters);
        if HAS_CLOCK && !(counted - counted / 16..=counted).contains(&self.waiting) {
            let now = Instant::now();
            self.before = self.until(now);
            self.counted = Some((self.waiting, now));
        }
    }

    fn until(&self, now: Instant) -> Duration {
        let lately = (self.counted).map(|(waiters, since)| (now - since).saturating_mul(waiters));
        self.before.saturating_add(lately.unwrap_or_default())
    }

    /// The time in all, with that of their `backoff`, and the number that wait.
    pub(super) fn read(&mut self, backoff: &Backoff) -> (Duration, usize) {
        self.before = self.before.saturating_add(backoff.take_time(&self.rate));
        let time = HAS_CLOCK.then(|| self.until(Instant::now()));
        (time.unwrap_or_default(), self.waiting as usize)
    }
}
