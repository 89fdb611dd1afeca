//! Daemons that wait only for each other. That is a hang until every other node has finished.
//!
//! A *deadlock* is a set of daemons' threads, none of which can move, such that:
//!
//! 1. No thread outside the set could still end a wait of one inside. To give up a share of a
//!    channel ends none while a member holds a share of the same side.
//! 2. Each waits for a member, which may be itself. So one that waits for a node that has finished,
//!    or stopped reading, is none, and by rule 1 neither are those stuck behind it.
//! 3. One of them is in the middle of its work. Where a member waits for rows that another node
//!    wrote too, that one's waits must lead back to it: else it is only stuck behind that node.
//!
//! No member moves again: the first to do so would have had its wait ended from outside. And what
//! a thread could still do only shrinks as it goes on. So a deadlock lasts, which lets a run look
//! for one only now and then.
//!
//! `needs` says who could end a wait and whom it is for, and `flow` where a script can get to.

mod flow;
mod needs;

use hashbrown::HashMap;

use super::counters::{Counters, State};
use super::layout::Machine;
use super::request::{Act, Request, Ticket};
use super::stakes::{Need, Stakes, Stand};
use flow::Flow;

impl Stakes {
    /// Applies rules 2 and 3 to every place at which a daemon can wait.
    fn find(machine: &Machine) -> Option<Self> {
        let nodes = 0..machine.programs.len();
        let daemons = Vec::from_iter(nodes.clone().filter(|&node| machine.is_daemon(node)));
        if daemons.is_empty() {
            return None;
        }
        let flow = Flow::new(machine);
        let mut stakes = Self {
            numbers: HashMap::new(),
            is_fed: Vec::new(),
            of_node: nodes.map(|_| Vec::new()).collect(),
            sites: HashMap::new(),
        };
        let mut waits = Vec::new();
        for node in daemons {
            for (pc, is_busy) in flow.busy_at(node).into_iter().enumerate() {
                let needs = Need::at(machine, node, pc);
                needs.iter().for_each(|&need| stakes.note(need, &flow));
                waits.extend((!needs.is_empty()).then_some(((node, pc), needs, is_busy)));
            }
        }
        let stand = |&((node, pc), ref needs, is_busy): &((usize, usize), Vec<Need>, bool)| {
            let mut owes = stakes.bearing(node, pc).owes;
            if let [only] = needs[..] {
                let impossible = only.opposite().and_then(|need| stakes.numbers.get(&need));
                owes.retain(|need| Some(need) != impossible);
            }
            // No thread need stand at a place, so rule 1 says nothing here.
            Stand {
                needs: needs.iter().map(|need| stakes.numbers[need]).collect(),
                owes,
                is_busy,
                ..Stand::default()
            }
        };
        let stands = Vec::from_iter(waits.iter().map(stand));
        let (members, busy) = stakes.deadlock(&stands);
        (stakes.sites).extend(members.iter().map(|&member| (waits[member].0, false)));
        (stakes.sites).extend(busy.iter().map(|&member| (waits[member].0, true)));
        (!busy.is_empty()).then_some(stakes)
    }

    fn note(&mut self, need: Need, flow: &Flow) {
        let next = self.numbers.len();
        self.numbers.entry(need).or_insert_with(|| {
            let writers = match need {
                Need::Rows(copy) | Need::End(copy) => flow.machine.writers(copy),
                _ => &[],
            };
            (self.is_fed).push(writers.iter().any(|&node| !flow.machine.is_daemon(node)));
            for (node, stake) in need.stakes(next, flow) {
                self.of_node[node].push(stake);
            }
            next
        });
    }
}

impl Machine<'_> {
    fn stakes(&self) -> Option<&Stakes> {
        self.stakes.get_or_init(|| Stakes::find(self)).as_ref()
    }

    /// Whether the scripts leave a deadlock of daemons possible.
    pub fn may_deadlock(&self) -> bool {
        self.stakes().is_some()
    }

    /// Whether a daemon can fail a run, by a panic or a deadlock, though no other node waits for it.
    pub fn daemons_may_fail(&self) -> bool {
        self.may_deadlock() || self.nodes_that_may_panic().any(|node| self.is_daemon(node))
    }

    /// How a thread bears on a deadlock, if it cannot move. `None` where the process can have none.
    pub fn stand(&self, state: &State, thread: usize) -> Option<Stand> {
        let (stakes, node) = (self.stakes()?, self.node_of(thread));
        let request = self.request(state, thread);
        if request == Request::Act(Act::Begin) && self.is_dormant(state, node) {
            // What it could do counts for those that could start it.
            return Some(Stand::default());
        }
        let pc = self.thread(thread).position(state) as usize;
        let mut stand = stakes.bearing(node, pc);
        let number = |need: Need| stakes.numbers.get(&need).copied();
        if let Some(&is_busy) = stakes.sites.get(&(node, pc)) {
            let needs = match request {
                Request::Send { copy, .. } => vec![Need::Room(copy)],
                _ => Need::at(self, node, pc),
            };
            stand.needs = needs.into_iter().filter_map(number).collect();
            stand.is_busy = is_busy;
            let (stepper, unwatched) = (self.thread(thread), &mut ());
            let at = &mut Counters::new(state, unwatched);
            let written = stepper.open_queues(at).into_iter();
            let written = written.flat_map(|queue| &self.process.queues()[queue].copies);
            let kept = written.flat_map(|&copy| [Need::Rows(copy), Need::End(copy)]);
            let kept = kept.chain(stepper.shares(at).into_iter().map(Need::Room));
            stand.keeps_open = kept.filter_map(number).collect();
        }
        // One that was served is past its `acquire`, and an arm can leave the line to the next.
        let is_select = matches!(request, Request::Select { .. });
        for (permits, _, ticket) in self.claims(state, thread) {
            if ticket == Ticket::Served || (ticket == Ticket::InLine && is_select) {
                stand.could_meet.extend(number(Need::Permits(permits)));
            }
        }
        Some(stand)
    }

    /// The threads of the daemons that wait only for each other, in order. None once the run is over.
    pub fn deadlocked(&self, state: &State) -> Vec<usize> {
        let is_over = self.is_done(state) || self.panic(state).is_some();
        let Some(stakes) = self.stakes().filter(|_| !is_over) else {
            return Vec::new();
        };
        let site = |thread: usize| {
            let pc = self.thread(thread).position(state) as usize;
            (self.node_of(thread), pc)
        };
        let threads = 0..self.thread_count();
        let is_busy = |thread: usize| stakes.sites.get(&site(thread)) == Some(&true);
        if !threads.clone().any(is_busy) {
            return Vec::new();
        }
        let (mut stands, mut kinds) = (Vec::new(), HashMap::new());
        let mut kind_of = |thread: usize| {
            let kind = (
                site(thread),
                self.request(state, thread),
                self.ticket(state, thread),
            );
            *kinds.entry(kind).or_insert_with(|| {
                let mut stand = self.stand(state, thread).unwrap_or_default();
                if !stand.needs.is_empty() && self.is_mobile(state, thread) {
                    stand.needs.clear();
                }
                stands.push(stand);
                stands.len() - 1
            })
        };
        let kinds: Vec<usize> = threads.clone().map(&mut kind_of).collect();
        let (members, busy) = stakes.deadlock(&stands);
        let is_member = |thread: &usize| members.binary_search(&kinds[*thread]).is_ok();
        threads
            .filter(|_| !busy.is_empty())
            .filter(is_member)
            .collect()
    }

    /// Whether a thread has a move, or another has one that meets it.
    fn is_mobile(&self, state: &State, thread: usize) -> bool {
        self.can_move(state, thread) || self.can_be_met(state, thread)
    }
}
