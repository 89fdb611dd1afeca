//! A run's clock, which moves only when it is told to.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::task::Waker;
use std::time::{Duration, Instant};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3_600);
/// No thread is taken to stall for so long.
const LONG: Duration = Duration::from_secs(1);

/// So far ahead that an instant from the system's clock can be told from one of these.
static EPOCH: LazyLock<Instant> = LazyLock::new(|| Instant::now() + 10 * YEAR);

/// When a timer is due, and a number that tells it from others.
pub(crate) type TimerId = (Duration, u64);

pub(crate) enum Sleeper {
    Thread(usize),
    Task(Waker),
}

/// The longest timer that has run out while a thread could have moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stall {
    #[default]
    None,
    Short,
    Long,
}

#[derive(Default)]
pub(crate) struct Clock {
    elapsed: Duration,
    timers: BTreeMap<TimerId, (Sleeper, Stall)>,
    timers_set: u64,
    pub(super) stall: Stall,
}

impl Clock {
    pub(crate) fn now(&self) -> Instant {
        *EPOCH + self.elapsed
    }

    /// A deadline from the system's clock keeps the time that is left to it, in whole milliseconds so that
    /// each run finds the same.
    pub(crate) fn adopt(&self, deadline: Instant) -> Instant {
        if EPOCH.saturating_duration_since(deadline) < 5 * YEAR {
            return deadline;
        }
        let left = deadline.saturating_duration_since(Instant::now());
        self.now() + Duration::from_millis(left.as_nanos().div_ceil(1_000_000) as u64)
    }

    /// A deadline that is a lifetime away gets no timer.
    pub(crate) fn set(&mut self, deadline: Instant, sleeper: Sleeper) -> Option<TimerId> {
        let left = Some(deadline.saturating_duration_since(self.now()))
            .filter(|&left| left < 50 * YEAR)?;
        self.timers_set += 1;
        let id = (self.elapsed + left, self.timers_set);
        let stall = if left < LONG {
            Stall::Short
        } else {
            Stall::Long
        };
        self.timers.insert(id, (sleeper, stall));
        Some(id)
    }

    /// Whether a timer wakes this task at this deadline.
    pub(super) fn wakes(&self, deadline: Instant, task: &Waker) -> bool {
        let due = deadline.saturating_duration_since(*EPOCH);
        (self.timers.range((due, 0)..=(due, u64::MAX)))
            .any(|(_, (sleeper, _))| matches!(sleeper, Sleeper::Task(set) if set.will_wake(task)))
    }

    /// A waker is the user's code as it is dropped, so it is handed back.
    pub(crate) fn cancel(&mut self, timer: Option<TimerId>) -> Option<Sleeper> {
        Some(self.timers.remove(&timer?)?.0)
    }

    pub(super) fn until_next(&self) -> Option<Duration> {
        Some(
            self.timers
                .first_key_value()?
                .0
                .0
                .saturating_sub(self.elapsed),
        )
    }

    #[inline]
    pub(super) fn next_is_short(&self) -> bool {
        (self.timers.first_key_value()).is_some_and(|(_, (_, stall))| *stall == Stall::Short)
    }

    /// Lets so much time pass, or less, so that no timer runs out.
    pub(super) fn advance_short_of_timers(&mut self, time: Duration) {
        let most = self.until_next().unwrap_or(Duration::MAX);
        self.elapsed += time.min(most.saturating_sub(Duration::from_nanos(1)));
        self.stall = self.stall.max(Stall::Short);
    }

    /// Returns those whose time has come. That counts as a stall of their timer's kind, up to the `worst`.
    pub(super) fn advance(&mut self, time: Duration, worst: Stall) -> Vec<Sleeper> {
        self.elapsed += time;
        let mut due = Vec::new();
        while let Some(timer) = self
            .timers
            .first_entry()
            .filter(|timer| timer.key().0 <= self.elapsed)
        {
            let (sleeper, stall) = timer.remove();
            self.stall = self.stall.max(stall.min(worst));
            due.push(sleeper);
        }
        due
    }
}
