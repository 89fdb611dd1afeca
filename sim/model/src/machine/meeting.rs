//! Channels of capacity 0, where a send and a receive are one move.

use std::ops::Deref;

use super::counters::{Counters, Edit, State, Watch};
use super::effect::Effect;
use super::layout::Machine;
use super::request::{Meeting, Reply, Request, Want};

fn receives(arm: Want, wanted: usize) -> bool {
    matches!(arm, Want::Receive(copy) | Want::ReceiveOrEnd(copy) if copy == wanted)
}

impl Machine<'_> {
    /// The arms of a request that send on a channel of capacity 0, each with that copy.
    pub fn offers<'s>(&'s self, request: &'s Request) -> impl Iterator<Item = (usize, usize)> + 's {
        let may_send = self.process.is_service() && !matches!(request, Request::Receive(_));
        let arms = if may_send { request.wants().count() } else { 0 };
        (0..arms).filter_map(|arm| self.offer(request, arm))
    }

    /// One of the [`Self::offers`], if this arm is one.
    pub fn offer(&self, request: &Request, arm: usize) -> Option<(usize, usize)> {
        match request.want(arm)? {
            Want::Send { copy, .. } if self.copies[copy].is_rendezvous => Some((arm, copy)),
            _ => None,
        }
    }

    /// The ways in which an offer could meet a thread, whether or not the rules allow them now.
    pub fn meetings(
        &self,
        state: &State,
        (arm, copy): (usize, usize),
        receiver: usize,
    ) -> Vec<Meeting> {
        let request = self.request(state, receiver);
        let arms = request
            .wants()
            .enumerate()
            .filter(|&(_, want)| receives(want, copy));
        arms.map(|(receivers_arm, _)| Meeting {
            arm,
            receiver,
            receivers_arm,
        })
        .collect()
    }

    /// Whether another thread has a move that hands this one an item.
    pub(super) fn can_be_met(&self, state: &State, receiver: usize) -> bool {
        let meets = |sender: usize| {
            let request = self.request(state, sender);
            let offers = self.offers(&request);
            let mut meetings = offers.flat_map(|offer| self.meetings(state, offer, receiver));
            meetings.any(|meeting| {
                self.may_meet(
                    &mut Counters::new(state, &mut ()),
                    sender,
                    &request,
                    meeting,
                )
            })
        };
        let inputs = self.programs[self.node_of(receiver)].inputs.iter();
        inputs
            .filter(|&&copy| self.copies[copy].is_rendezvous)
            .flat_map(|&copy| self.writers(copy))
            .any(|&node| self.threads_of(node).any(meets))
    }

    /// The threads that read a copy, leaving out any that is like the one before it.
    pub(super) fn receivers<'s>(
        &'s self,
        state: &'s State,
        copy: usize,
        sender: usize,
    ) -> impl Iterator<Item = usize> + 's {
        let differs = move |thread: usize, node: usize| {
            thread == self.threads_of(node).start
                || thread - 1 == sender
                || state.values[self.block(thread)] != state.values[self.block(thread - 1)]
        };
        self.readers(copy).iter().flat_map(move |&node| {
            self.threads_of(node)
                .filter(move |&thread| differs(thread, node))
        })
    }

    pub(super) fn may_meet<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        sender: usize,
        request: &Request,
        meeting: Meeting,
    ) -> bool {
        let Some(Want::Send { copy, .. }) = request.want(meeting.arm) else {
            return false;
        };
        if !self.copies[copy].is_rendezvous
            || meeting.receiver == sender
            || meeting.receiver >= self.thread_count()
        {
            return false;
        }
        let theirs = self.thread(meeting.receiver).request(at);
        let never_waits = |request: &Request| request.wants().any(|arm| arm == Want::Default);
        let one_waits = !never_waits(request) || !never_waits(&theirs);
        theirs
            .want(meeting.receivers_arm)
            .is_some_and(|arm| receives(arm, copy))
            && one_waits
            && !self.copies[copy].is_closed(at)
            && !self.is_shut_out(at, request, meeting.arm)
            && !self.is_shut_out(at, &theirs, meeting.receivers_arm)
    }

    pub(super) fn meet<W: Watch>(
        &self,
        at: &mut Edit<W>,
        sender: usize,
        request: &Request,
        meeting: Meeting,
    ) -> Effect {
        let Some(Want::Send { copy, .. }) = request.want(meeting.arm) else {
            unreachable!("only a send meets")
        };
        let reply = |arm: usize, rows: u64| Reply {
            choice: arm as u64,
            rows,
        };
        let theirs = self.thread(meeting.receiver).request(at);
        self.leave_lines(at, sender, request);
        self.leave_lines(at, meeting.receiver, &theirs);
        self.thread(sender).answer(at, reply(meeting.arm, 0));
        self.thread(meeting.receiver)
            .answer(at, reply(meeting.receivers_arm, 1));
        let node = self.node_of(meeting.receiver);
        Effect::Met {
            copy,
            node,
            thread: meeting.receiver - self.threads_of(node).start,
        }
    }
}
