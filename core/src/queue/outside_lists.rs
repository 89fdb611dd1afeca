//! Where a queue keeps the rows that wait [outside](super::outside) its list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use super::tray::{Tray, Visit};
use crate::buffer::Buffer;
use crate::list::List;
use crate::list::pop::ANY_WEIGHT;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::clock::{Moment, nanos};
use crate::sync::{Arc, Counter, Mutex};
use crate::waiting::observer::Observers;
use crate::waiting::waitable::Alarm;

/// After a claim from a tray that is not fenced, the receivers go on looking at it for so long. A processor makes
/// a store visible within microseconds.
pub(super) const GRACE: Duration = Duration::from_millis(1);

/// Trays that were recalled for good are cleared out when there are twice as many as last time, and at least so many.
const FEW_TRAYS: usize = 16;

pub(crate) struct Outside<T> {
    /// Whole buffers, which come before all that is in the queue's list.
    pub(super) returned: List<(), Buffer<T>>,
    /// The [`Moment`] at which a block began to wait for company with those that were returned last.
    pub(super) lingering_since: Counter,
    /// The trays of writers that found `trays` locked.
    pub(super) unsorted: List<Arc<Tray<T>>, ()>,
    pub(super) trays: Mutex<Trays<T>>,
    /// A [`Moment`] that is no later than any tray's deadline.
    pub(super) earliest: AtomicU64,
    /// A deadline that a sleeper has waited out. It matters where the writer's clock is not the receiver's.
    rung: Counter,
    /// The longest `max_wait` of any writer, in nanoseconds. No alarm is set for longer, for the same reason.
    longest_wait: Counter,
}

pub(super) struct Trays<T> {
    pub(super) by_deadline: BinaryHeap<Listed<T>>,
    after_last_clearing: usize,
}

pub(super) struct Listed<T> {
    pub(super) look_at: Reverse<Moment>,
    pub(super) tray: Arc<Tray<T>>,
    pub(super) first_claim: Option<Instant>,
}

impl<T> PartialEq for Listed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.look_at == other.look_at
    }
}

impl<T> Eq for Listed<T> {}

impl<T> PartialOrd for Listed<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Listed<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.look_at.cmp(&other.look_at)
    }
}

// Ordering: `rung` and `longest_wait` are Relaxed. To miss either only makes a sleeper wait for its alarm again.
impl<T> Outside<T> {
    pub(super) fn new() -> Self {
        Self {
            returned: List::new(0),
            lingering_since: Counter::new(Moment::NEVER.0),
            unsorted: List::new(0),
            trays: Mutex::new(Trays {
                by_deadline: BinaryHeap::new(),
                after_last_clearing: 0,
            }),
            earliest: AtomicU64::new(Moment::NEVER.0),
            rung: Counter::new(0),
            longest_wait: Counter::new(nanos(GRACE)),
        }
    }

    pub(crate) fn expect_waits_of(&self, max_wait: Duration) {
        // The clock's first reading sets it up, which no `try_` call should wait for.
        Moment::now();
        self.longest_wait.fetch_max(nanos(max_wait), Relaxed);
    }

    pub(super) fn returned_rows(&self) -> u64 {
        self.returned.totals().waiting
    }

    #[inline]
    fn earliest(&self) -> Option<Moment> {
        // Ordering: a sleeper has met `announce` at the marked word, or at the waitlist.
        Some(Moment(self.earliest.load(Relaxed))).filter(|&due| due != Moment::NEVER)
    }

    pub(super) fn alarm(&self, observers: &Observers) -> Option<Alarm> {
        let (due, longest) = (self.earliest()?, self.longest_wait.load(Relaxed));
        let left = observers
            .moment()
            .until(due)
            .min(Duration::from_nanos(longest));
        Some(Alarm { due, left })
    }

    pub(super) fn ring(&self, alarm: Alarm) {
        self.rung.store(alarm.due.0, Relaxed);
    }

    /// The time, if a tray is due by it.
    #[inline]
    pub(super) fn time_if_due(&self, observers: &Observers) -> Option<Moment> {
        let due = self.earliest()?;
        let has_rung = self.rung.load(Relaxed) == due.0;
        Some(observers.moment())
            .filter(|&now| has_rung || now >= due)
            .map(|now| now.max(due))
    }
}

impl<T> Trays<T> {
    pub(super) fn add(&mut self, tray: Arc<Tray<T>>, look_at: Moment) {
        if self.by_deadline.len() >= FEW_TRAYS.max(2 * self.after_last_clearing) {
            let visit = |listed: &Listed<T>| listed.tray.visit(Moment(0), |_| false, |_| false);
            (self.by_deadline).retain(|listed| !matches!(visit(listed), Visit::Delisted));
            self.after_last_clearing = self.by_deadline.len();
        }
        self.by_deadline.push(Listed {
            look_at: Reverse(look_at),
            tray,
            first_claim: None,
        });
    }

    /// Adds the unsorted trays, to be looked at at once. Returns whether there were any.
    pub(super) fn sort_in(&mut self, unsorted: &List<Arc<Tray<T>>, ()>) -> bool {
        let pop = || {
            unsorted
                .pop(ANY_WEIGHT, |popped| popped.into_row().ok())
                .ok()?
        };
        let trays = std::iter::from_fn(pop).map(|tray| self.add(tray, Moment(0)));
        trays.count() != 0
    }
}
