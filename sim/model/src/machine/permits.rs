//! Permits, served in order of arrival.
//!
//! A thread that cannot have its permits at once joins the line, and notes its place in its own
//! ticket. A release hands permits to those at the head that now fit. Each goes on by a move of its own.

use std::ops::Deref;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::effect::Effect;
use super::layout::Machine;
use super::request::{Act, Request};

/// A ticket is 0 before the thread arrives, this once it is served, and one more for each place in line.
pub(super) const SERVED: u64 = 1;
const HEAD: u64 = 2;

/// Where a thread stands with the permits that it asks for. A sender that has the turn at a fair copy counts as served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ticket {
    None,
    InLine,
    Served,
}

impl Machine<'_> {
    pub fn free_permits(&self, state: &State, permits: usize) -> u64 {
        state.values[self.permits[permits].free]
    }

    /// Whether those who wait for these permits form a line.
    pub fn has_line(&self, permits: usize) -> bool {
        self.permits[permits].line.is_some()
    }

    pub fn ticket(&self, state: &State, thread: usize) -> Ticket {
        match self
            .ticket_slot(thread)
            .map_or(0, |slot| state.values[slot])
        {
            0 => Ticket::None,
            SERVED => Ticket::Served,
            _ => Ticket::InLine,
        }
    }

    /// The thread at the head of the line, if there is one.
    pub fn head_of_line(&self, state: &State, permits: usize) -> Option<usize> {
        let line = self.in_line(&mut Counters::new(state, &mut ()), permits);
        line.iter()
            .find(|&&(_, slot, _)| state.values[slot] == HEAD)
            .map(|&(thread, ..)| thread)
    }

    pub(super) fn ticket_slot(&self, thread: usize) -> Option<Slot> {
        let thread = self.thread(thread);
        thread.program.ticket.map(|slot| thread.slot(slot))
    }

    /// Each thread in the line, with its ticket's counter and the number that it asks for.
    fn in_line<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        wanted: usize,
    ) -> Vec<(usize, Slot, u64)> {
        let waiters = self.process.permits()[wanted].waiters.iter();
        let entry = |thread: usize| {
            let slot = self
                .ticket_slot(thread)
                .filter(|&slot| at.pin(slot) >= HEAD)?;
            match self.thread(thread).request(at) {
                Request::Act(Act::Acquire { permits, count }) if permits == wanted => {
                    Some((thread, slot, count))
                }
                _ => None,
            }
        };
        waiters
            .flat_map(|&node| self.threads_of(node))
            .filter_map(entry)
            .collect()
    }

    pub(super) fn are_free<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        permits: usize,
        count: u64,
    ) -> bool {
        let pool = &self.permits[permits];
        pool.line.is_none_or(|line| at.is_zero(line)) && at.at_least(pool.free, count)
    }

    /// Whether a thread at an `acquire` step has a move: to take the permits, or to join the line.
    pub(super) fn may_ask<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        thread: usize,
        permits: usize,
        count: u64,
    ) -> bool {
        match self.ticket_slot(thread).filter(|_| self.has_line(permits)) {
            Some(ticket) => !at.at_least(ticket, HEAD),
            None => self.are_free(at, permits, count),
        }
    }

    pub(super) fn ask<W: Watch>(
        &self,
        at: &mut Edit<W>,
        thread: usize,
        permits: usize,
        count: u64,
    ) -> Effect {
        if let (Some(line), Some(ticket)) = (self.permits[permits].line, self.ticket_slot(thread)) {
            if at.replace(ticket, 0) == SERVED {
                return Effect::Acquired { permits, count };
            } else if !self.are_free(at, permits, count) {
                let place = HEAD.strict_add(at.pin(line));
                at.add(ticket, place);
                at.add(line, 1);
                return Effect::Queued { permits, count };
            }
        }
        self.take_permits(at, permits, count)
    }

    pub(super) fn take_permits<W: Watch>(
        &self,
        at: &mut Edit<W>,
        permits: usize,
        count: u64,
    ) -> Effect {
        at.sub(self.permits[permits].free, count);
        Effect::Acquired { permits, count }
    }

    pub(super) fn release<W: Watch>(&self, at: &mut Edit<W>, permits: usize, count: u64) -> Effect {
        let pool = &self.permits[permits];
        let too_many = at.at_least(pool.free, pool.count.strict_add(1).saturating_sub(count));
        if too_many {
            at.reset(pool.free, pool.count);
        } else {
            at.add(pool.free, count);
        }
        if let Some(line) = pool.line.filter(|&line| !at.is_zero(line)) {
            let mut waiting = self.in_line(at, permits);
            waiting.sort_unstable_by_key(|&(_, ticket, _)| at.peek(ticket));
            let mut served = 0;
            while let Some(&(_, ticket, count)) = waiting.get(served)
                && at.at_least(pool.free, count)
            {
                at.sub(pool.free, count);
                at.replace(ticket, SERVED);
                served += 1;
            }
            at.sub(line, served as u64);
            waiting[served..]
                .iter()
                .for_each(|&(_, ticket, _)| at.sub(ticket, served as u64));
        }
        Effect::Released {
            permits,
            count,
            too_many,
        }
    }
}
