//! Sending a buffer at once, or not at all. Nothing here waits.

use std::mem;

use super::fair::Place;
use super::parcel::Cargo;
use super::shared::Queue;
use crate::buffer::rows::Rows;
use crate::buffer::{Buffer, Held};
use crate::list::push::{Linked, Refusal, Reserved};
use crate::list::{Company, Totals};
use crate::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sync::atomic::fence;
use crate::sync::lock;
use crate::waiting::want::{Side, Want};

/// What a queue needs to know of a buffer to admit it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    pub(crate) rows: usize,
    pub(crate) weight: u64,
    /// Whether sending it keeps a writer's pledge.
    pub(crate) is_pledged: bool,
}

/// Why a buffer was not sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unsent {
    Full,
    Closed,
    /// An observer keeps it out for good.
    Barred,
}

impl Load {
    #[inline]
    pub(crate) fn want(self, behind: Option<u64>) -> Want {
        Want::Room {
            rows: self.rows as u64,
            weight: self.weight,
            behind,
        }
    }
}

impl<T> Queue<T> {
    /// `bytes` is called only if they are limited.
    #[inline(always)]
    pub(crate) fn load(&self, rows: usize, bytes: impl FnOnce() -> usize) -> Load {
        Load {
            rows,
            weight: self.limit.weigh(rows, bytes),
            is_pledged: false,
        }
    }

    /// Sends a lone row in the usual case, and otherwise hands it back for [`offer`](Self::offer).
    #[inline(always)]
    pub(crate) fn offer_row(&self, row: T, is_pledged: bool, company: Company) -> Result<(), T> {
        let reserved = self
            .takes_any_row
            .then(|| self.list.reserve_at_a_glance(1, company));
        let Some(reserved) = reserved.flatten() else {
            return Err(row);
        };
        let linked = reserved.link_row(row, is_pledged)?;
        self.wake_if(linked.was_marked, Side::Receivers);
        Ok(())
    }

    /// The same for several rows that have not been measured. It leaves a spare, or nothing.
    #[inline(always)]
    pub(crate) fn offer_unmeasured(&self, rows: &mut Buffer<T>, company: Company) -> bool {
        let Held::Many(rows) = &mut rows.0 else {
            return false;
        };
        let len = rows.vec.len();
        self.takes_any_row
            && len != 0
            && size_of_val(&rows.vec[..]) <= self.options.size_cap
            && !rows.is_sparse_with(len)
            && self.offer_rows(rows, false, company)
    }

    /// The same for rows that need no look at their size.
    #[inline(always)]
    pub(crate) fn offer_rows(
        &self,
        rows: &mut Rows<T>,
        is_pledged: bool,
        company: Company,
    ) -> bool {
        let reserved = self
            .list
            .reserve_at_a_glance(rows.vec.len() as u64, company);
        let linked = reserved.and_then(
            #[inline(always)]
            |reserved| link_rows(reserved, rows, is_pledged),
        );
        (linked.inspect(|linked| self.wake_if(linked.was_marked, Side::Receivers))).is_some()
    }

    /// Sends the `rows` in the usual case, and returns whether it did. Otherwise [`offer`](Self::offer) has the answer.
    #[inline(always)]
    pub(crate) fn offer_at_a_glance(
        &self,
        rows: &mut Buffer<T>,
        load: Load,
        company: Company,
    ) -> bool {
        if self.observers.see_calls() || self.limit.counts_bytes() {
            return false;
        }
        let reserved = self.list.reserve_at_a_glance(load.weight, company);
        let linked = reserved.and_then(
            #[inline(always)]
            |reserved| link(reserved, rows, load),
        );
        (linked.inspect(|linked| self.wake_if(linked.was_marked, Side::Receivers))).is_some()
    }

    /// Whether a glance is likely to find room for so many rows.
    #[inline(always)]
    pub(crate) fn may_have_room_for(&self, rows: usize) -> bool {
        self.list.knows_of_room_for(rows as u64)
    }

    /// Lets another thread send as cheaply as this one has.
    #[inline]
    pub(crate) fn give_up_ring(&self) {
        self.list.give_up_ring();
    }

    /// Sends the `rows`, of which there are some, if they fit. In their place it leaves a spare, or nothing. A caller
    /// that `may_give_up` needs "full" to be certain, while one that waits will look again anyway.
    #[inline(never)]
    pub(super) fn offer(
        &self,
        rows: &mut Buffer<T>,
        load: Load,
        mut may_give_up: bool,
    ) -> Result<(), Unsent> {
        (self.observers).steer(|steering| steering.step_to_send(load.rows));
        if self.observers.see_calls() && !self.observers.iter().all(|each| each.admits(load.rows)) {
            return Err(self.ending().map_or(Unsent::Barred, |_| Unsent::Closed));
        }
        let admits = |totals: Totals| {
            let waiting = (self.weight_ahead(totals, totals.total)).unwrap_or(totals.waiting);
            let has_room = self.limit.admits(waiting, load.weight)
                && (waiting == totals.waiting
                    || self.limit.with_a_line().admits(totals.waiting, load.weight));
            has_room.then(|| self.limit.rows_of(waiting))
        };
        loop {
            match self.push(rows, load, admits) {
                Ok(_) => return Ok(()),
                Err(Refusal::Full) if mem::take(&mut may_give_up) => {}
                Err(Refusal::Full) => return Err(Unsent::Full),
                Err(Refusal::Closed) => return Err(Unsent::Closed),
            }
            // Ordering: pairs with the fence in `List::pop`. Without the two, a thread that pushed could find the
            // queue full while one that popped finds it empty.
            fence(SeqCst);
        }
    }

    #[inline(always)]
    fn push(
        &self,
        rows: &mut Buffer<T>,
        load: Load,
        admits: impl Fn(Totals) -> Option<u64>,
    ) -> Result<Linked, Refusal> {
        let link = |reserved: Reserved<'_, T, Cargo<T>>| link(reserved, rows, load);
        // A writer that is alone needs no ring of its own. Ordering: any answer is sound.
        let is_only_sender = !self.has_several_senders() && self.writers.alive.load(Relaxed) == 0;
        let linked = self
            .list
            .push(load.weight, &self.limit, admits, is_only_sender, link)?;
        self.wake_if(linked.was_marked, Side::Receivers);
        Ok(linked)
    }

    /// Sends the rows of a writer that is being dropped, and so cannot wait. They may pass the limit, unless as
    /// many writers are past it as have ever been alive at once. Then they are dropped.
    pub(super) fn leave_behind(&self, in_line: Option<&Place<T>>, buffers: [(Buffer<T>, Load); 2]) {
        let mut may_pass = false;
        if let Some(place) = in_line {
            may_pass = self.allow_excess(place.before, place.weight);
            if !may_pass {
                return drop(self.withdraw(place));
            }
        }
        for (mut rows, load) in buffers.into_iter().filter(|(rows, _)| !rows.is_empty()) {
            if !may_pass {
                match self.offer(&mut rows, load, true) {
                    Err(Unsent::Full) if self.allow_excess(self.list.total(), load.weight) => {
                        may_pass = true
                    }
                    Ok(()) => continue,
                    Err(_) => return,
                }
            }
            let _ = self.push(&mut rows, load, |totals| {
                Some(self.limit.rows_of(totals.waiting))
            });
        }
    }

    /// Whether a dropped writer's buffer may follow the running total `before`.
    fn allow_excess(&self, before: u64, weight: u64) -> bool {
        let (mut excess, totals) = (lock(&self.mishaps().excess), self.list.totals());
        let is_in =
            |&(before, weight): &(u64, u64)| self.is_in(totals, before, weight) == Some(true);
        // A close has counted on the rows that were in line.
        if totals.ending.is_some() || is_in(&(before, weight)) {
            return true;
        }
        while excess.front().is_some_and(is_in) {
            excess.pop_front();
        }
        // Ordering: it has counted this writer, and any count is a sound bound.
        let is_allowed = (excess.len() as u64) < self.writers.most_alive.load(Relaxed);
        excess.extend(is_allowed.then_some((before, weight)));
        is_allowed
    }
}

#[inline(always)]
fn link<T>(
    reserved: Reserved<'_, T, Cargo<T>>,
    rows: &mut Buffer<T>,
    load: Load,
) -> Option<Linked> {
    if let Held::Many(many) = &mut rows.0 {
        return link_rows(reserved, many, load.is_pledged);
    }
    let Held::One(row) = mem::take(rows).0 else {
        unreachable!("it is not many rows");
    };
    let linked = reserved.link_row(row, load.is_pledged);
    linked.map_err(|row| *rows = Buffer::one(row)).ok()
}

#[inline(always)]
fn link_rows<T>(
    reserved: Reserved<'_, T, Cargo<T>>,
    rows: &mut Rows<T>,
    is_pledged: bool,
) -> Option<Linked> {
    reserved.link_bulk(
        is_pledged,
        #[inline(always)]
        |cargo| mem::swap(&mut cargo.rows, rows),
    )
}
