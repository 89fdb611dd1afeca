//! The threads that have called with a request, and have no reply yet.

use std::collections::VecDeque;
use std::time::Instant;

use forebay_model::machine::{Machine, Move, Request};

use crate::run::outlet::Outlet;

/// A thread's request, with what another thread needs in order to make the move for it.
pub(super) struct Call<'a> {
    pub request: Request<'a>,
    /// What the data chose, if the request is for a decision.
    pub decision: Option<u64>,
    /// Its open buffers, which the reply gives back.
    pub outlets: Vec<Outlet<'a>>,
    /// Whether a buffer that it sends is cut by a flush.
    pub is_flushing: bool,
    /// The time of arrival for a row that a select writes.
    pub arrived: Option<u64>,
}

struct Waiter<'a> {
    call: Call<'a>,
    /// The choices by which it has joined lines during this call.
    lines: Vec<u64>,
    /// Set while it is in a group.
    asleep_since: Option<Instant>,
}

/// Sleepers of one node with the same request, in order of arrival. If the first cannot move, none
/// can, so a move costs no more with 1,000 workers asleep than with one.
type Group = VecDeque<usize>;

pub(super) struct Waitlist<'a> {
    machine: &'a Machine<'a>,
    /// For each thread.
    waiters: Vec<Option<Waiter<'a>>>,
    /// For each node. None is empty.
    groups: Vec<Vec<Group>>,
}

const HAS_CALLED: &str = "only a thread that has called moves or sleeps";

impl<'a> Waitlist<'a> {
    pub fn new(machine: &'a Machine<'a>) -> Self {
        Self {
            machine,
            waiters: (0..machine.thread_count()).map(|_| None).collect(),
            groups: vec![Vec::new(); machine.programs.len()],
        }
    }

    pub fn add(&mut self, thread: usize, call: Call<'a>) {
        self.waiters[thread] = Some(Waiter {
            call,
            lines: Vec::new(),
            asleep_since: None,
        });
    }

    pub fn has(&self, thread: usize) -> bool {
        self.waiters[thread].is_some()
    }

    pub fn call(&self, thread: usize) -> &Call<'a> {
        &self.waiter(thread).call
    }

    pub fn is_in_line(&self, thread: usize) -> bool {
        !self.waiter(thread).lines.is_empty()
    }

    pub fn asleep_since(&self, thread: usize) -> Option<Instant> {
        self.waiter(thread).asleep_since
    }

    /// Puts a thread at the back of its group.
    pub fn put_to_sleep(&mut self, thread: usize) {
        let (node, waiter) = (self.machine.node_of(thread), self.waiter(thread));
        // Two threads that are both in two lines may stand in a different order in each.
        let is_alike = |group: &Group| {
            let first = self.waiter(group[0]);
            first.call.request == waiter.call.request
                && first.lines == waiter.lines
                && waiter.lines.len() < 2
        };
        match self.groups[node].iter().position(is_alike) {
            Some(group) => self.groups[node][group].push_back(thread),
            None => self.groups[node].push([thread].into()),
        }
        let since = &mut self.waiter_mut(thread).asleep_since;
        since.get_or_insert_with(Instant::now);
    }

    /// Notes a move that has put a thread in a line, and left its request unmet.
    pub fn join_line(&mut self, Move { thread, choice }: Move) {
        self.leave_group(thread);
        self.waiter_mut(thread).lines.push(choice);
        self.put_to_sleep(thread);
    }

    /// Gives a thread's call, and when it fell asleep if it did.
    pub fn remove(&mut self, thread: usize) -> (Call<'a>, Option<Instant>) {
        self.leave_group(thread);
        let waiter = self.waiters[thread].take().expect(HAS_CALLED);
        (waiter.call, waiter.asleep_since)
    }

    /// The first sleeper of each group.
    pub fn firsts(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flatten().map(|group| group[0])
    }

    /// The first sleeper of each group of these nodes, other than `thread`.
    pub fn partners(&self, nodes: &[usize], thread: usize) -> impl Iterator<Item = usize> {
        let groups = nodes.iter().flat_map(|&node| &self.groups[node]);
        groups.filter_map(move |group| group.iter().copied().find(|&other| other != thread))
    }

    fn leave_group(&mut self, thread: usize) {
        if self.asleep_since(thread).is_none() {
            return;
        }
        let groups = &mut self.groups[self.machine.node_of(thread)];
        // It is nearly always a first one, and groups may be long.
        let find_within = |depth: usize| {
            groups.iter().enumerate().find_map(|(index, group)| {
                Some((
                    index,
                    group
                        .iter()
                        .take(depth)
                        .position(|&member| member == thread)?,
                ))
            })
        };
        let found = find_within(1).or_else(|| find_within(usize::MAX));
        let (index, position) = found.expect("a sleeper is in a group");
        groups[index].remove(position);
        if groups[index].is_empty() {
            groups.swap_remove(index);
        }
    }

    fn waiter(&self, thread: usize) -> &Waiter<'a> {
        self.waiters[thread].as_ref().expect(HAS_CALLED)
    }

    fn waiter_mut(&mut self, thread: usize) -> &mut Waiter<'a> {
        self.waiters[thread].as_mut().expect(HAS_CALLED)
    }
}
