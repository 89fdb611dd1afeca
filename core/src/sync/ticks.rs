//! A rough clock for the time that waiters spend in yields, and to tell that hardly any has passed.
//!
//! Two readings of the system's clock add a twentieth to a switch of threads, and a fifth to one of tasks. On x86-64
//! the processor's own counter costs a third as much. Its rate is worked out only when somebody asks for the time.

use std::time::{Duration, Instant};

use super::clock::{HAS_CLOCK, Moment};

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
        Self(Moment::of(Instant::now()).0)
    }

    /// Another core's counter may be a little behind.
    #[inline(always)]
    pub(crate) fn elapsed(self) -> u64 {
        Self::now().0.saturating_sub(self.0)
    }
}

/// The last reading of [`Moment::now`], which stands for the next ones for some microseconds.
#[derive(Default)]
pub(crate) struct Lately {
    moment: Moment,
    /// When it was read, unless the clock may be one that a test has paused.
    tick: Option<Tick>,
}

impl Lately {
    const FRESH_TICKS: u64 = 1 << 13;
    /// Between readings, a paused clock stands still or jumps. One that a test moves by less can only bring rows early.
    const LONGEST_STEP: Duration = Duration::from_micros(50);

    #[inline(always)]
    pub(crate) fn now(&mut self) -> Moment {
        self.at(Tick::now(), Moment::now)
    }

    #[inline(always)]
    fn at(&mut self, tick: Tick, read: impl FnOnce() -> Moment) -> Moment {
        // It wraps if this core's counter is behind.
        if (self.tick).is_none_or(|then| tick.0.wrapping_sub(then.0) >= Self::FRESH_TICKS) {
            let before = std::mem::replace(&mut self.moment, read());
            let is_running = before < self.moment && self.moment < before.after(Self::LONGEST_STEP);
            self.tick = is_running.then_some(tick);
        }
        self.moment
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
    fn a_reading_is_used_again_only_while_it_is_fresh_and_the_clock_runs() {
        let mut lately = Lately::default();
        let mut at = |tick, nanos| lately.at(Tick(tick), || Moment(nanos)).0;
        let (start, fresh) = (1 << 40, Lately::FRESH_TICKS);
        // Paused, and then advanced.
        assert_eq!([at(10, start), at(11, start)], [start; 2]);
        assert_eq!(at(12, 2 * start), 2 * start);
        // Running.
        assert_eq!(at(13, 2 * start + 1), 2 * start + 1);
        assert_eq!(at(12 + fresh, 2 * start + 2), 2 * start + 1);
        assert_eq!(at(13 + fresh, 2 * start + 3), 2 * start + 3);
        // On a core whose counter is behind.
        assert_eq!(at(12 + fresh, 2 * start + 4), 2 * start + 4);
    }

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
