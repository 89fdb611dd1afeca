//! Permits, served in order of arrival.
//!
//! A thread that cannot have its permits at once joins the line, and notes its place in its own
//! ticket. A release hands permits to those at the head that now fit. Each goes on by a move of its own.
//! An arm waits likewise. When its thread takes another, it leaves the line and gives back what it was handed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Deref, Range};

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::effect::Effect;
use super::layout::Machine;
use super::op::{HEAD, Op, SERVED, Trigger, register};
use super::request::{Act, Request, Ticket, Want};

/// The permits and the number that a request waits for in line, in the order of the thread's tickets.
fn asked_for<'r>(request: &'r Request) -> impl Iterator<Item = (usize, u64)> + 'r {
    request
        .wants()
        .filter_map(move |want| match (want, request) {
            (Want::InLine { permits, count, .. }, _)
            | (Want::Acquire { permits, count }, Request::Act(Act::Acquire { .. })) => {
                Some((permits, count))
            }
            _ => None,
        })
}

impl Machine<'_> {
    pub fn free_slot(&self, permits: usize) -> Slot {
        self.permits[permits].free
    }

    pub fn free_permits(&self, state: &State, permits: usize) -> u64 {
        state.values[self.permits[permits].free]
    }

    /// Whether those who wait for these permits form a line.
    pub fn has_line(&self, permits: usize) -> bool {
        self.permits[permits].line.is_some()
    }

    /// Whether a try-lock or a `prefer` can find these permits handed to an arm that will not take them.
    pub fn shows_handing(&self, permits: usize) -> bool {
        self.permits[permits].shows_handing
    }

    /// Of several tickets, one in line counts before one that is served.
    pub fn ticket(&self, state: &State, thread: usize) -> Ticket {
        let thread = self.thread(thread);
        let lines = 0..thread.program.tickets.len();
        let tickets = lines.map(|line| thread.ticket(&mut Counters::new(state, &mut ()), line));
        tickets.max().unwrap_or(Ticket::None)
    }

    /// The permits that a thread is about to wait for in line, how many, and how far it has got.
    pub fn claims(&self, state: &State, thread: usize) -> Vec<(usize, u64, Ticket)> {
        let request = self.request(state, thread);
        let claim = |(line, (permits, count)): (usize, (usize, u64))| {
            let ticket = (self.thread(thread)).ticket(&mut Counters::new(state, &mut ()), line);
            (permits, count, ticket)
        };
        asked_for(&request).enumerate().map(claim).collect()
    }

    /// The nodes whose moves may let another thread of a line go on, though they release nothing.
    pub fn line_leavers(&self, permits: usize) -> &[usize] {
        &self.permits[permits].leavers
    }

    /// The thread at the head of the line, if there is one.
    pub fn head_of_line(&self, state: &State, permits: usize) -> Option<usize> {
        let line = self.in_line(&mut Counters::new(state, &mut ()), permits);
        line.iter()
            .find(|&&(_, slot, _)| state.values[slot] == HEAD)
            .map(|&(thread, ..)| thread)
    }

    pub(super) fn ticket_slots(&self, thread: usize) -> Range<Slot> {
        let thread = self.thread(thread);
        thread.slot(thread.program.tickets.start)..thread.slot(thread.program.tickets.end)
    }

    /// Each thread in the line, with its ticket's counter and the number that it asks for.
    fn in_line<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        wanted: usize,
    ) -> Vec<(usize, Slot, u64)> {
        let waiters = self.process.permits()[wanted].waiters.iter();
        let mut line = Vec::new();
        for thread in waiters.flat_map(|&node| self.threads_of(node)) {
            let tickets = self.ticket_slots(thread);
            if !tickets.clone().any(|ticket| at.pin(ticket) >= HEAD) {
                continue;
            }
            // A long line is walked at every release, and a request is slow to build.
            let running = self.thread(thread);
            let op = &running.program.ops[at.pin(running.slot(register::PC)) as usize];
            let mut note = |ticket: Slot, permits: usize, count: u64| {
                if permits == wanted && at.pin(ticket) >= HEAD {
                    line.push((thread, ticket, count));
                }
            };
            match *op {
                Op::Act(Act::Acquire { permits, count }) => note(tickets.start, permits, count),
                Op::Select { ref arms, .. } => {
                    for (arm, _) in arms {
                        if let Trigger::InLine {
                            permits,
                            count,
                            line,
                        } = *arm
                        {
                            note(tickets.start + line, permits, count);
                        }
                    }
                }
                _ => {}
            }
        }
        line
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
        match self.has_line(permits) {
            true => !at.at_least(self.ticket_slots(thread).start, HEAD),
            false => self.are_free(at, permits, count),
        }
    }

    pub(super) fn ask<W: Watch>(
        &self,
        at: &mut Edit<W>,
        ticket: Slot,
        permits: usize,
        count: u64,
    ) -> Effect {
        if let Some(line) = self.permits[permits].line {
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
        self.serve(at, permits);
        Effect::Released {
            permits,
            count,
            too_many,
        }
    }

    /// Withdraws the other arms of a select that is going on by one.
    #[inline]
    pub(super) fn leave_lines<W: Watch>(&self, at: &mut Edit<W>, thread: usize, request: &Request) {
        if !matches!(request, Request::Select { .. }) {
            return;
        }
        for (ticket, (permits, count)) in self.ticket_slots(thread).zip(asked_for(request)) {
            let Some(line) = self.permits[permits].line else {
                continue;
            };
            match at.replace(ticket, 0) {
                0 => {}
                SERVED => _ = self.release(at, permits, count),
                place => {
                    at.sub(line, 1);
                    for (_, other, _) in self.in_line(at, permits) {
                        at.sub(other, (at.peek(other) > place).into());
                    }
                    self.serve(at, permits);
                }
            }
        }
    }

    /// Hands permits to those at the head of the line that fit.
    fn serve<W: Watch>(&self, at: &mut Edit<W>, permits: usize) {
        let pool = &self.permits[permits];
        let Some(line) = pool.line.filter(|&line| !at.is_zero(line)) else {
            return;
        };
        let waiting = self.in_line(at, permits).into_iter();
        let by_place = waiting.map(|(_, ticket, count)| Reverse((at.peek(ticket), ticket, count)));
        let mut waiting = BinaryHeap::from_iter(by_place);
        let mut served = 0_u64;
        while let Some(&Reverse((_, ticket, count))) = waiting.peek()
            && at.at_least(pool.free, count)
        {
            at.sub(pool.free, count);
            at.replace(ticket, SERVED);
            waiting.pop();
            served = served.strict_add(1);
        }
        at.sub(line, served);
        waiting
            .iter()
            .for_each(|&Reverse((_, ticket, _))| at.sub(ticket, served));
    }
}
