//! The places in a fair queue's line that their senders gave up. Their weight is in the list's running totals until
//! a receiver passes them, but it must not count against anyone.

use std::collections::VecDeque;

use crate::list::Totals;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Mutex, lock, try_lock};

/// Each costs a node, so senders that give up and try again could otherwise fill the memory.
const MOST_PLACES: u64 = 1 << 16;

pub(super) struct Withdrawn {
    /// Those that no receiver has passed, and those that are about to be given up.
    count: AtomicU64,
    /// In the list's order. Some may have been passed.
    places: Mutex<VecDeque<Place>>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The list's running total before it.
    before: u64,
    weight: u64,
    /// The running total of the withdrawn weight before it.
    sum: u64,
}

// Ordering: `count` is Relaxed. A sender that misses a place finds less room, and the withdrawal then wakes it.
impl Withdrawn {
    pub(super) fn new() -> Self {
        Self {
            count: AtomicU64::new(0),
            places: Mutex::new(VecDeque::new()),
        }
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        self.count.load(Relaxed) != 0
    }

    pub(super) fn are_too_many(&self) -> bool {
        self.count.load(Relaxed) >= MOST_PLACES
    }

    /// Notes the place that follows the running total `before`, if `withdraw` gives it up. `totals` gives the
    /// list as it is now.
    pub(super) fn add<R>(
        &self,
        (before, weight): (u64, u64),
        withdraw: impl FnOnce() -> Option<R>,
        totals: impl FnOnce() -> Totals,
    ) -> Option<R> {
        self.count.fetch_add(1, Relaxed);
        let Some(withdrawn) = withdraw() else {
            self.pass();
            return None;
        };
        let mut places = lock(&self.places);
        let (is_the_only_one, totals) = (self.count.load(Relaxed) == 1, totals());
        if totals.is_ahead(before) {
            // The totals wrap, so a place that was passed long ago could seem to lie ahead.
            if is_the_only_one {
                places.clear();
            }
            let index = count_before(&mut places, totals, before);
            let sum = sum_at(&places, index);
            (places.range_mut(index..))
                .for_each(|later| later.sum = later.sum.wrapping_add(weight));
            let place = Place {
                before,
                weight,
                sum,
            };
            places.insert(index, place);
        }
        Some(withdrawn)
    }

    /// A receiver has passed one.
    pub(super) fn pass(&self) {
        if self.count.fetch_sub(1, Relaxed) == 1
            && let Some(mut places) = try_lock(&self.places)
            && !self.any()
        {
            *places = VecDeque::new();
        }
    }

    /// The weight that waits before this running total, without what was withdrawn. This never waits, and gives
    /// no result while another thread is at the places.
    #[cold]
    #[inline(never)]
    pub(super) fn try_weight_ahead(&self, of: u64, totals: impl FnOnce() -> Totals) -> Option<u64> {
        Some(weight_ahead(&mut *try_lock(&self.places)?, totals(), of))
    }

    /// The same for the whole list, and for a caller that may wait.
    pub(super) fn weight_waiting(&self, totals: impl FnOnce() -> Totals) -> u64 {
        let (mut places, totals) = (lock(&self.places), totals());
        weight_ahead(&mut places, totals, totals.total)
    }
}

fn weight_ahead(places: &mut VecDeque<Place>, totals: Totals, of: u64) -> u64 {
    let ahead = totals.weight_ahead(of);
    let index = count_before(places, totals, totals.taken().wrapping_add(ahead));
    ahead - sum_at(places, index).wrapping_sub(sum_at(places, 0))
}

/// Forgets the places that have been passed, and counts the others that lie before this running total.
fn count_before(places: &mut VecDeque<Place>, totals: Totals, total: u64) -> usize {
    while (places.front()).is_some_and(|place| !totals.is_ahead(place.before)) {
        places.pop_front();
    }
    places.partition_point(|place| totals.weight_ahead(place.before) < totals.weight_ahead(total))
}

fn sum_at(places: &VecDeque<Place>, index: usize) -> u64 {
    let at_the_end = || (places.back()).map_or(0, |last| last.sum.wrapping_add(last.weight));
    places.get(index).map_or_else(at_the_end, |place| place.sum)
}
