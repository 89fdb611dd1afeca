//! The moves that would meet a call now.
//!
//! `Machine::choices` looks through all threads for a partner or an idle task. Here only a thread
//! that sleeps in a call is a partner, since the others are still at work, and the idle ones are known.

use std::collections::BTreeSet;

use fastrand::Rng;
use forebay_model::machine::{Act, Machine, Move, Request, State, Want};

use super::waitlist::Waitlist;

/// One in so many selects times out at once, or overlooks a partner and takes its `default`. The
/// rules allow both, and a loop may have no other way out.
const ODDS: u8 = 16;

#[derive(Clone, Copy)]
pub(super) struct Options<'s, 'a> {
    pub machine: &'a Machine<'a>,
    pub state: &'s State,
    pub waitlist: &'s Waitlist<'a>,
    /// For each node, its threads that wait for a task.
    pub idle: &'s [BTreeSet<usize>],
}

impl Options<'_, '_> {
    /// A random move for a thread that has just called, unless it is to sleep.
    pub fn pick(self, thread: usize, rng: &mut Rng) -> Option<Move> {
        let by_chance = (rng.u8(..ODDS) == 0).then(|| {
            self.by_arm(thread, Want::Timeout, rng)
                .or_else(|| self.by_arm(thread, Want::Default, rng))
        });
        by_chance.flatten().or_else(|| self.ready(thread, rng))
    }

    /// A random move other than a timeout, and a `default` only if there is no other.
    pub fn ready(self, thread: usize, rng: &mut Rng) -> Option<Move> {
        let (mut picked, mut seen, mut has_default) = (None, 0, false);
        let mut consider = |next: Move| {
            seen += 1;
            if seen == 1 || rng.usize(..seen) == 0 {
                picked = Some(next);
            }
        };
        let request = &self.waitlist.call(thread).request;
        for choice in self.choices_alone(thread) {
            match request.want(choice as usize) {
                Some(Want::Timeout) => {}
                Some(Want::Default) => has_default = true,
                _ if !self.allows(Move { thread, choice }) => {}
                _ => consider(Move { thread, choice }),
            }
        }
        self.meetings(thread, &mut consider);
        picked.or_else(|| has_default.then(|| self.by_arm(thread, Want::Default, rng))?)
    }

    /// By one of the arms of this kind, if the rules allow it.
    pub fn by_arm(self, thread: usize, kind: Want, rng: &mut Rng) -> Option<Move> {
        let arms = (0..).zip(self.waitlist.call(thread).request.wants());
        let choices = arms.filter_map(|(choice, arm)| (arm == kind).then_some(choice));
        let choice = rng.choice(Vec::from_iter(choices))?;
        Some(Move { thread, choice }).filter(|&next| self.allows(next))
    }

    fn allows(self, next: Move) -> bool {
        let (machine, state) = (self.machine, self.state);
        match self.waitlist.is_in_line(next.thread) {
            // A request tells where its arms stand in their lines, which has changed since the call.
            true => machine.allows(state, next, &machine.request(state, next.thread)),
            false => machine.allows(state, next, &self.waitlist.call(next.thread).request),
        }
    }

    /// Those that need no partner, whether or not the rules allow them now.
    fn choices_alone(self, thread: usize) -> std::ops::Range<u64> {
        let call = self.waitlist.call(thread);
        let only = match call.request {
            Request::Decide(_) => call.decision,
            Request::Act(Act::Spawn(node)) => {
                let first = self.machine.threads_of(node).start;
                self.idle[node].first().map(|task| (task - first) as u64)
            }
            _ => return 0..call.request.arms(),
        };
        only.map_or(0..0, |choice| choice..choice + 1)
    }

    /// Tells `each` of the meetings with sleepers, in which the thread may be on either side.
    fn meetings(self, thread: usize, each: &mut impl FnMut(Move)) {
        let (machine, waitlist) = (self.machine, self.waitlist);
        let mut between = |sender: usize, receiver: usize, copy: usize| {
            let offers = machine.offers(&waitlist.call(sender).request);
            for offer in offers.filter(|offer| offer.1 == copy) {
                let meetings = machine.meetings(self.state, offer, receiver).into_iter();
                let moves = meetings.map(|meeting| Move {
                    thread: sender,
                    choice: meeting.choice(),
                });
                moves.filter(|&next| self.allows(next)).for_each(&mut *each);
            }
        };
        let is_rendezvous = |copy: usize| machine.process.queue_of(copy).is_rendezvous();
        for arm in waitlist.call(thread).request.wants() {
            match arm {
                Want::Send { copy, .. } if is_rendezvous(copy) => waitlist
                    .partners(machine.readers(copy), thread)
                    .for_each(|receiver| between(thread, receiver, copy)),
                Want::Receive(copy) | Want::ReceiveOrEnd(copy) if is_rendezvous(copy) => waitlist
                    .partners(machine.writers(copy), thread)
                    .for_each(|sender| between(sender, thread, copy)),
                _ => {}
            }
        }
    }
}
