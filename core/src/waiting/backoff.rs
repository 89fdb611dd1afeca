//! What a thread does before it sleeps.
//!
//! Each look at the queue takes a cache line from the other side. So in a fast stream it is best to *linger* before
//! the first, and let that side get far ahead. It lingers by yielding, in case the awaited thread needs this very
//! core. Between a request and its reply nothing gets ahead, and it is best to spin and look at once. That pays
//! only while the awaited thread has a core of its own. The threads of a waitlist learn which case they are in.

use std::time::{Duration, Instant};

use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::clock::nanos;
use crate::sync::{Counter, spin_loop, thread};

/// In nanoseconds: about what it costs to switch threads.
const LONGEST_SPIN: u64 = 2_000;
/// Also in nanoseconds.
const FIRST_LINGER: u64 = 2_000;
const LONGEST_LINGER: u64 = 8_000;

const YIELDS: u32 = 16;

/// How far the other side had got when a wait ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lead {
    /// Just far enough for this call.
    None,
    Some,
    /// Any further, and it would have had to wait itself.
    Plenty,
}

/// Something that is tried less and less often while it does not pay.
#[derive(Default)]
struct Trial {
    to_skip: Counter,
    skipped: Counter,
}

// Ordering: Relaxed throughout, as these are guesses and a statistic.
impl Trial {
    const MOST_SKIPPED: u64 = 255;

    fn is_due(&self) -> bool {
        let to_skip = self.to_skip.load(Relaxed).checked_sub(1);
        to_skip
            .inspect(|&left| self.to_skip.store(left, Relaxed))
            .is_none()
    }

    fn has_paid(&self, has_paid: bool) {
        let skipped = match has_paid {
            true => 0,
            false => (2 * self.skipped.load(Relaxed) + 1).min(Self::MOST_SKIPPED),
        };
        self.skipped.store(skipped, Relaxed);
        self.to_skip.store(skipped / 2, Relaxed);
    }
}

#[derive(Default)]
pub(super) struct Backoff {
    spinning: Trial,
    lingering: Trial,
    linger: Counter,
    nanos_spent: Counter,
}

impl Backoff {
    /// Calls `look` until it says yes, for some microseconds. Returns whether it did.
    #[inline]
    pub(super) fn retry(
        &self,
        mut look: impl FnMut() -> bool,
        lead: impl FnOnce() -> Lead,
    ) -> bool {
        let (start, mut spent) = (Instant::now(), 0);
        let mut tick = || {
            spent = nanos(start.elapsed());
            spent
        };
        let is_done = if self.lingering.is_due() {
            self.linger(lead, &mut tick);
            look()
        } else {
            self.spinning.is_due() && self.spin(&mut look, &mut tick)
        };
        let is_done = is_done
            || (0..YIELDS).any(|_| {
                thread::yield_now();
                tick();
                look()
            });
        self.nanos_spent.fetch_add(spent, Relaxed);
        is_done
    }

    fn linger(&self, lead: impl FnOnce() -> Lead, tick: &mut impl FnMut() -> u64) {
        let linger = Some(self.linger.load(Relaxed))
            .filter(|&linger| linger != 0)
            .unwrap_or(FIRST_LINGER);
        thread::yield_now();
        while tick() < linger {
            thread::yield_now();
        }
        let lead = lead();
        self.lingering.has_paid(lead != Lead::None);
        let linger = match lead {
            Lead::None => FIRST_LINGER,
            Lead::Some => (linger + linger / 2 + 100).min(LONGEST_LINGER),
            Lead::Plenty => linger - linger / 4,
        };
        self.linger.store(linger, Relaxed);
    }

    fn spin(&self, look: &mut impl FnMut() -> bool, tick: &mut impl FnMut() -> u64) -> bool {
        let mut has_paid = false;
        while !has_paid && tick() < LONGEST_SPIN {
            has_paid = (0..4).any(|_| {
                spin_loop();
                look()
            });
        }
        self.spinning.has_paid(has_paid);
        has_paid
    }

    pub(super) fn time_spent(&self) -> Duration {
        Duration::from_nanos(self.nanos_spent.load(Relaxed))
    }
}
