//! One wait on one queue, as threads and tasks share it.

use std::task::Waker;
use std::time::Instant;

use super::turns::{Kind, Seat};
use super::waitable::Waitable;
use super::want::{Side, Want};
use crate::sync::clock::HAS_CLOCK;

/// Its owner must call [`leave`](Self::leave).
#[derive(Debug, Default)]
pub(super) struct Waiter {
    seated: Option<(Side, Seat)>,
    /// When it first fell asleep, if an observer wants to know.
    stalled: Option<(Want, Instant)>,
}

impl Waiter {
    /// Arranges for `waker` to be woken, and returns whether the caller may then sleep.
    #[inline(always)]
    pub(super) fn join(
        &mut self,
        queue: &(impl Waitable + ?Sized),
        want: Want,
        kind: Kind,
        waker: Waker,
    ) -> bool {
        let side = want.side();
        if self.seated.is_some_and(|(old, _)| old != side) {
            self.vacate(queue);
        }
        let old = self.seated.take().map(|(_, seat)| seat);
        let seat = (queue.waitlist_or_new(side)).join(queue, old, (want, kind, waker));
        self.seated = Some((side, seat));
        if queue.is_ready(want) {
            return false;
        }
        if !queue.observers().is_empty() && self.stalled.is_none() && HAS_CLOCK {
            self.tell_of_stall(queue, want);
        }
        true
    }

    fn tell_of_stall(&mut self, queue: &(impl Waitable + ?Sized), want: Want) {
        let observers = queue.observers();
        for observer in observers.iter().filter(|each| each.times_waits()) {
            self.stalled = Some((want, Instant::now()));
            observer.stalled(&observers.name, want);
        }
    }

    /// Gives up the seat, and with it any turn.
    #[inline]
    pub(super) fn vacate(&mut self, queue: &(impl Waitable + ?Sized)) {
        if let Some((side, seat)) = self.seated.take()
            && let waitlist = queue.waitlist_or_new(side)
            && (waitlist.slip_away(queue, side, seat) || waitlist.leave(queue, seat))
        {
            queue.observers().each(|each| each.waiter_left(side));
        }
    }

    #[inline]
    pub(super) fn leave(&mut self, queue: &(impl Waitable + ?Sized)) {
        self.vacate(queue);
        if let Some((want, since)) = self.stalled.take() {
            let observers = queue.observers();
            observers.each(|each| each.resumed(&observers.name, want, since.elapsed()));
        }
    }
}
