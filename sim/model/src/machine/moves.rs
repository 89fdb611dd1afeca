//! Which moves are legal, and what each does.

use std::ops::Deref;

use super::counters::{Counters, Edit, State, Watch};
use super::effect::Effect;
use super::layout::Machine;
use super::request::{Act, Decision, Meeting, Move, Reply, Request, Want};

impl Machine<'_> {
    /// The choices that meet a request now. Of threads that are alike, it meets or spawns only one.
    pub fn choices<'s>(
        &'s self,
        state: &'s State,
        thread: usize,
        request: &'s Request<'s>,
    ) -> impl Iterator<Item = u64> + 's {
        let alone = match *request {
            Request::Act(Act::Spawn(node)) => {
                let idle = self.idle_task(state, node);
                idle..idle.strict_add(1)
            }
            _ => 0..request.arms(),
        };
        let meetings = self.offers(request).flat_map(move |offer| {
            self.receivers(state, offer.1, thread)
                .flat_map(move |receiver| self.meetings(state, offer, receiver))
        });
        alone
            .chain(meetings.map(Meeting::choice))
            .filter(move |&choice| self.allows(state, Move { thread, choice }, request))
    }

    pub fn can_move(&self, state: &State, thread: usize) -> bool {
        self.choices(state, thread, &self.request(state, thread))
            .next()
            .is_some()
    }

    /// Whether a move meets its thread's request.
    #[inline]
    pub fn allows(&self, state: &State, next: Move, request: &Request) -> bool {
        let unwatched = &mut ();
        let at = &mut Counters::new(state, unwatched);
        if let Some(behind) = next.parks_behind() {
            return self.may_park(at, next.thread, behind);
        }
        self.meets(at, next, request)
            && (self.rations.is_none() || self.rations_for(at, next, request).is_some())
    }

    #[inline]
    fn meets<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        next: Move,
        request: &Request,
    ) -> bool {
        if self.has_panicked(at) {
            return false;
        } else if let Some(meeting) = Meeting::of(request, next.choice) {
            return self.may_meet(at, next.thread, request, meeting);
        }
        let Ok(choice) = usize::try_from(next.choice) else {
            return matches!(request, Request::Decide(Decision::Drop { rows }) if next.choice <= *rows);
        };
        match request {
            Request::Decide(decision) => {
                self.thread(next.thread).allows(at, *decision, next.choice)
            }
            Request::Receive(copies) => match copies.get(choice) {
                Some(&copy) => self.copies[copy].has_rows(at),
                None => {
                    choice == copies.len()
                        && copies.iter().all(|&copy| self.copies[copy].has_ended(at))
                }
            },
            Request::Select { arms, .. } => self.may_select(at, request, arms, choice),
            Request::Act(act) => self.may_act(at, next, *act),
            _ if choice != 0 => false,
            Request::Send { copy, rows } => self.may_offer(at, next.thread, *copy, *rows),
            Request::After(nodes) => nodes.iter().all(|&node| at.is_zero(node)),
            Request::CloseInput(_) | Request::CloseOutput(_) | Request::Finish => true,
            Request::Done => false,
        }
    }

    /// Makes a move. If the rules do not allow it, returns `None` and changes nothing.
    pub fn step<W: Watch>(&self, state: &mut State, next: Move, watch: &mut W) -> Option<Effect> {
        if next.thread >= self.thread_count() || state.overflowed {
            return None;
        }
        let thread = self.thread(next.thread);
        let at = &mut Counters::new(state, watch);
        if let Some(behind) = next.parks_behind() {
            return self
                .may_park(at, next.thread, behind)
                .then(|| self.park(at, next.thread, behind))
                .map(|()| Effect::Internal);
        }
        let request = thread.request(at);
        if !self.meets(at, next, &request) {
            return None;
        }
        if self.rations.is_some() {
            for slot in self.rations_for(at, next, &request)? {
                at.sub_up_to(slot, 1);
            }
        }
        self.leave_parked(at, next.thread);
        if let Some(meeting) = Meeting::of(&request, next.choice) {
            self.leave_parked(at, meeting.receiver);
            return Some(self.meet(at, next.thread, &request, meeting));
        }
        if let Some(panic) = self.panic_of(at, next, &request) {
            return Some(self.record_panic(at, panic));
        }
        if let Request::Send { copy, rows } = request
            && let Some(effect) = self.line_up(at, next.thread, copy, rows)
        {
            return Some(effect);
        }
        let effect = self.carry_out(at, next, &request);
        let rows = match effect {
            Effect::Queued { .. } => return Some(effect),
            Effect::Took { rows, .. } => rows,
            _ => 0,
        };
        self.leave_lines(at, next.thread, &request);
        thread.answer(
            at,
            Reply {
                choice: next.choice,
                rows,
            },
        );
        Some(effect)
    }

    fn carry_out<W: Watch>(&self, at: &mut Edit<W>, next: Move, request: &Request) -> Effect {
        match *request {
            Request::Receive(_) | Request::Send { .. } | Request::Select { .. } => request
                .want(next.choice as usize)
                .map_or(Effect::Internal, |arm| self.take_arm(at, next.thread, arm)),
            Request::CloseInput(copy) => {
                match self.copies[copy].shares() {
                    Some(shares) => at.sub(shares, 1),
                    None => self.copies[copy].close(at),
                }
                Effect::ClosedInput { copy }
            }
            Request::CloseOutput(queue) => {
                at.sub(self.writers_slot(queue), 1);
                Effect::ClosedOutput { queue }
            }
            Request::Act(act) => self.act(at, next, act),
            Request::Finish => self.finish(at, next.thread),
            Request::Decide(_) | Request::After(_) | Request::Done => Effect::Internal,
        }
    }

    fn take_arm<W: Watch>(&self, at: &mut Edit<W>, thread: usize, arm: Want) -> Effect {
        match arm {
            Want::ReceiveOrEnd(copy) if !self.copies[copy].has_rows(at) => Effect::Internal,
            Want::Receive(copy) | Want::ReceiveOrEnd(copy) => Effect::Took {
                copy,
                rows: self.copies[copy].take(at),
            },
            Want::Send { copy, rows } if self.copies[copy].send(at, rows) => {
                Effect::Sent { copy, rows }
            }
            Want::Send { copy, rows } => Effect::Discarded { copy, rows },
            Want::Acquire { permits, count } => self.take_permits(at, permits, count),
            Want::InLine {
                permits,
                count,
                line,
                ..
            } => self.ask(at, self.ticket_slots(thread).start + line, permits, count),
            Want::Ready
            | Want::Never(_)
            | Want::GivenUp
            | Want::End(_)
            | Want::When { .. }
            | Want::Default
            | Want::Timeout => Effect::Internal,
        }
    }

    fn finish<W: Watch>(&self, at: &mut Edit<W>, thread: usize) -> Effect {
        let (node, thread) = (self.node_of(thread), self.thread(thread));
        for queue in thread.open_queues(at) {
            at.sub(self.writers_slot(queue), 1);
        }
        for copy in thread.shares(at) {
            at.sub(self.copies[copy].shares().expect("somebody reads it"), 1);
        }
        at.sub(node, 1);
        if !self.is_daemon(node) {
            at.sub(self.owed, 1);
        }
        Effect::Finished
    }
}
