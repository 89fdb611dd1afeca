//! A fair queue's waiting senders.
//!
//! One that finds no room links its buffer at once, past the limit, and then waits until the running
//! totals say that it is in. So the list itself is the line, nobody can pass, and a sender that is
//! frozen holds nobody up. The buffer travels in a parcel, from which the sender can take it back.

use super::parcel::{Cargo, Parcel};
use super::shared::Queue;
use super::withdrawn::Withdrawn;
use crate::buffer::Buffer;
use crate::list::push::Reserved;
use crate::list::{Mark, Totals};
use crate::sync::Arc;
use crate::waiting::want::Side;

/// A sender's place in the line.
pub(super) struct Place<T> {
    pub(super) parcel: Arc<Parcel<T>>,
    /// The running total before it.
    pub(super) before: u64,
    pub(super) weight: u64,
    /// The rows in the parcel. With none, the place is only reserved.
    pub(super) rows: usize,
}

impl<T> Queue<T> {
    /// Moves `rows` into the line, unless the queue is not fair, is closed or has a full line.
    pub(super) fn line_up(
        &self,
        rows: &mut Buffer<T>,
        weight: u64,
        tallied: bool,
    ) -> Option<Place<T>> {
        if !self.options.fair || self.withdrawn().is_some_and(Withdrawn::are_too_many) {
            return None;
        }
        let (len, parcel) = (rows.len(), Parcel::new(std::mem::take(rows)));
        let mut listed = Some(Arc::clone(&parcel));
        let admits = |totals: Totals| {
            let waiting = || {
                self.weight_ahead(totals, totals.total)
                    .unwrap_or(totals.waiting)
            };
            let has_room = self.limit.with_a_line().admits(totals.waiting, weight);
            has_room.then(|| self.limit.rows_of(waiting()))
        };
        let link = |reserved: Reserved<'_, T, Cargo<T>>| {
            reserved.link_bulk(tallied, |cargo| {
                std::mem::swap(&mut cargo.parcel, &mut listed)
            })
        };
        let Ok(linked) = self.list.push(weight, &self.limit, admits, false, link) else {
            *rows = parcel.withdraw().expect("nobody else has had the parcel");
            return None;
        };
        self.wake_if(linked.was_marked, Side::Receivers);
        Some(Place {
            parcel,
            before: linked.before,
            weight,
            rows: len,
        })
    }

    /// Takes a place's rows back, unless a receiver has passed it.
    pub(super) fn withdraw(&self, place: &Place<T>) -> Option<Buffer<T>> {
        let withdrawn = &self.mishaps().withdrawn;
        let (withdraw, totals) = (|| place.parcel.withdraw(), || self.list.totals());
        let rows = withdrawn.add((place.before, place.weight), withdraw, totals)?;
        // As a closer does, since no pop has made this room.
        self.list.mark_head(Mark::Keep);
        self.wake(Side::Senders);
        Some(rows)
    }

    /// `None` while the list has no withdrawn place.
    #[inline]
    pub(super) fn withdrawn(&self) -> Option<&Withdrawn> {
        Some(&self.mishaps.get()?.withdrawn).filter(|withdrawn| withdrawn.any())
    }

    /// The weight that waits before a running total, unless that cannot be told without a wait.
    #[inline(always)]
    pub(super) fn weight_ahead(&self, totals: Totals, of: u64) -> Option<u64> {
        match self.withdrawn() {
            Some(withdrawn) => withdrawn.try_weight_ahead(of, || self.list.totals()),
            None => Some(totals.weight_ahead(of)),
        }
    }

    /// Whether the buffer that follows a running total is within the limit, or has been taken.
    pub(super) fn is_in(&self, totals: Totals, before: u64, weight: u64) -> Option<bool> {
        Some(
            self.limit
                .admits(self.weight_ahead(totals, before)?, weight),
        )
    }
}
