//! A machine in which each move may be made only so often.
//!
//! The rations are counters like any other, so a run that skips periods keeps to them. Its moves
//! are legal without them too.

use std::ops::Deref;

use super::counters::{Counters, Slot, State, Watch};
use super::layout::Machine;
use super::request::{Act, Meeting, Move, Request, Ticket, Want};

/// A node, an instruction of its program, and an arm of the request there.
pub type Site = (usize, u64, u64);

impl Machine<'_> {
    /// A machine with the same threads, and its first state. Sources are not rationed, and other
    /// nodes have no moves at a site that is left out.
    pub fn rationed(&self, rations: &[(Site, u64)], sizes: &[Option<u64>]) -> (Self, State) {
        let mut machine = Self::with_tasks(self.process, self.tasks);
        let mut state = machine.start(sizes);
        machine.rations = Some(
            rations
                .iter()
                .map(|&(site, _)| site)
                .zip(machine.slots..)
                .collect(),
        );
        machine.slots += rations.len();
        state.values.extend(rations.iter().map(|&(_, moves)| moves));
        (machine, state)
    }

    /// The sites that a move uses: its thread's and, in a meeting, the receiver's.
    pub fn sites(&self, state: &State, next: Move, request: &Request) -> Vec<Site> {
        let site = |thread: usize, arm: u64| {
            (
                self.node_of(thread),
                self.thread(thread).position(state),
                arm,
            )
        };
        match Meeting::of(request, next.choice) {
            Some(meeting) => vec![
                site(next.thread, meeting.arm as u64),
                site(meeting.receiver, meeting.receivers_arm as u64),
            ],
            None if matches!(request, Request::Act(Act::Spawn(_))) => vec![site(next.thread, 0)],
            None => vec![site(next.thread, next.choice)],
        }
    }

    /// The counters that a legal move draws on. `None` if one is used up.
    pub(super) fn rations_for<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        next: Move,
        request: &Request,
    ) -> Option<Vec<Slot>> {
        let mut sites = self.sites(&at.state, next, request);
        // To join a line and to be served are one move of the net.
        let ticket = match (request, request.want(next.choice as usize)) {
            (_, Some(Want::InLine { ticket, .. })) => ticket,
            (Request::Select { .. }, _) => Ticket::None,
            _ => self.ticket(&at.state, next.thread),
        };
        let has_paid = ticket == Ticket::Served;
        sites.retain(|site| !has_paid && !self.process.nodes()[site.0].is_source());
        let slot = |site: &Site| {
            self.rations
                .as_ref()?
                .get(site)
                .copied()
                .filter(|&slot| !at.is_zero(slot))
        };
        sites.iter().map(slot).collect()
    }
}
