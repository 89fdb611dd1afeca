//! A rough clock for the time that waiters spend in yields.
//!
//! Two readings of the system's clock add a twentieth to a switch of threads, and a fifth to one of tasks. On x86-64
//! the processor's own counter adds next to nothing. Its rate is worked out only when somebody asks for the time.

use std::time::{Duration, Instant};

use super::clock::HAS_CLOCK;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tick(u64);

impl Tick {
    #[inline(always)]
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    pub(crate) fn now() -> Self {
        // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
        Self(unsafe { std::arch::x86_64::_rdtsc() })
    }

    #[inline(always)]
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    pub(crate) fn now() -> Self {
        Self(super::clock::Moment::of(Instant::now()).0)
    }

    /// Another core's counter may be a little behind.
    #[inline(always)]
    pub(crate) fn elapsed(self) -> u64 {
        Self::now().0.saturating_sub(self.0)
    }
}

/// Turns ticks into time, at the rate that the two clocks have shown since it was made.
pub(crate) struct Rate(Option<(Tick, Instant)>);

// The ticks are read first and last. So a thread that stalls between the two clocks makes a time too short, never too long.
impl Rate {
    pub(crate) fn new() -> Self {
        Self(HAS_CLOCK.then(|| (Tick::now(), Instant::now())))
    }

    pub(crate) fn time_of(&self, ticks: u64) -> Duration {
        let time = self.0.and_then(|(tick, instant)| {
            let (seconds, all_ticks) = (instant.elapsed().as_secs_f64(), tick.elapsed());
            Duration::try_from_secs_f64(seconds * ticks as f64 / all_ticks as f64).ok()
        });
        time.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_give_about_the_time_that_the_systems_clock_does() {
        let nap = Duration::from_millis(5);
        let times_a_nap = |_| {
            let (rate, started, tick) = (Rate::new(), Instant::now(), Tick::now());
            std::thread::sleep(nap);
            let time = rate.time_of(tick.elapsed());
            assert!(time <= started.elapsed().mul_f64(1.05));
            time >= nap.mul_f64(0.95)
        };
        assert!((0..20).any(times_a_nap));
    }
}
