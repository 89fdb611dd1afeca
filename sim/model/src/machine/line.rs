//! The senders that wait for a fair copy.
//!
//! Only the head of the line is kept. A sender whose buffer does not fit *takes the turn*, by a move
//! of its own, and nobody else sends until it has. The others need no order: whichever takes the turn
//! next may as well have been the next to arrive. So each run with a whole line has one here that
//! ends in the same way, and the other way round.

use std::ops::Deref;

use super::counters::{Counters, Edit, Slot, State, Watch};
use super::effect::Effect;
use super::layout::Machine;
use super::op::SERVED;
use super::request::{Request, Ticket};

impl Machine<'_> {
    /// The thread that has the turn at a copy.
    pub fn head_of_senders(&self, state: &State, copy: usize) -> Option<usize> {
        self.turns[copy].filter(|&turn| state.values[turn] > 0)?;
        let mut threads = self
            .writers(copy)
            .iter()
            .flat_map(|&node| self.threads_of(node));
        threads.find(|&thread| {
            self.ticket(state, thread) == Ticket::Served
                && matches!(self.request(state, thread), Request::Send { copy: own, .. } if own == copy)
        })
    }

    fn turn_and_ticket(&self, copy: usize, thread: usize) -> Option<(Slot, Slot)> {
        Some((self.turns[copy]?, self.ticket_slots(thread).next()?))
    }

    /// Whether a new sender would pass nobody.
    #[inline]
    pub(super) fn is_line_clear<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        copy: usize,
    ) -> bool {
        self.turns[copy].is_none_or(|turn| at.is_zero(turn) || self.copies[copy].is_closed(at))
    }

    /// Whether a thread at a send has a move: to send, or to take the turn.
    #[inline]
    pub(super) fn may_offer<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        thread: usize,
        copy: usize,
        rows: u64,
    ) -> bool {
        match self.turn_and_ticket(copy, thread) {
            Some((_, ticket)) if at.is_zero(ticket) => self.is_line_clear(at, copy),
            _ => self.copies[copy].lets_send(at, rows),
        }
    }

    /// Takes the turn, or gives it up. Without an effect, the thread goes on to send.
    #[inline]
    pub(super) fn line_up<W: Watch>(
        &self,
        at: &mut Edit<W>,
        thread: usize,
        copy: usize,
        rows: u64,
    ) -> Option<Effect> {
        let (turn, ticket) = self.turn_and_ticket(copy, thread)?;
        if !at.is_zero(ticket) {
            at.sub(ticket, SERVED);
            at.sub(turn, 1);
        } else if !self.copies[copy].lets_send(at, rows) {
            at.add(ticket, SERVED);
            at.add(turn, 1);
            return Some(Effect::LinedUp { copy, rows });
        }
        None
    }
}
