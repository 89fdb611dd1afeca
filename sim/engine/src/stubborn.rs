//! Partial-order reduction: the few threads whose moves stand for all orders.
//!
//! A set of threads is *stubborn* if nothing that the other threads do can disable, enable or
//! change a move of the set. Trying only its moves keeps every state in which no thread can move,
//! and keeps whether the process can always still finish (Valmari's stubborn sets).
//!
//! With daemons, think of one more move that stops everything once the process is done. The other
//! threads cannot enable it while the set holds a thread that has yet to finish, so each set grows
//! from such a thread. Where a daemon can bring new work, being done stops nothing, and all moves are tried.
//!
//! A daemon's panic, and a deadlock of daemons, count only until the process is done. Both last, so
//! bringing another move forward keeps them, unless that move makes the process done. So where daemons
//! can fail, a set that would let another node's thread finish gives way to all moves.

use forebay_model::machine::{Act, Decision, Ending, Machine, Request, State, Want};
use forebay_model::process::Shared;

/// Where no thread is stubborn alone, this many are tried as the seed of a set.
const SEEDS: usize = 6;

pub(super) struct Reducer<'m> {
    machine: &'m Machine<'m>,
    /// Draining comes first, which keeps queues short and states few.
    downstream_first: Vec<usize>,
    in_set: Vec<bool>,
    nodes: Vec<usize>,
    may_revive: bool,
    daemons_may_fail: bool,
    pub looks: u64,
}

impl<'m> Reducer<'m> {
    pub fn new(machine: &'m Machine<'m>, nodes_downstream_first: &[usize]) -> Self {
        let downstream_first = nodes_downstream_first
            .iter()
            .flat_map(|&node| machine.threads_of(node))
            .collect();
        Self {
            machine,
            downstream_first,
            in_set: vec![false; machine.programs.len()],
            nodes: Vec::new(),
            may_revive: machine.may_revive(),
            daemons_may_fail: machine.daemons_may_fail(),
            looks: 0,
        }
    }

    /// The threads of a small stubborn set that can move. Empty only if none at all can.
    pub fn threads(&mut self, state: &State) -> Vec<usize> {
        if self.may_revive {
            return self.all(state);
        }
        let (machine, threads) = (self.machine, self.stubborn(state));
        let finishes = |&thread: &usize| {
            !machine.is_daemon(machine.node_of(thread))
                && machine.request(state, thread) == Request::Finish
        };
        if self.daemons_may_fail && threads.iter().any(finishes) {
            self.all(state)
        } else {
            threads
        }
    }

    fn stubborn(&mut self, state: &State) -> Vec<usize> {
        let (mut seeds, mut growing_source, mut waiter) = (Vec::new(), None, None);
        for &thread in &self.downstream_first {
            let node = self.machine.node_of(thread);
            if self.machine.is_daemon(node) || self.machine.is_dormant(state, node) {
                continue;
            }
            self.looks += 1;
            let request = self.machine.request(state, thread);
            if self
                .machine
                .choices(state, thread, &request)
                .next()
                .is_none()
            {
                waiter = waiter.or((request != Request::Done).then_some(thread));
                continue;
            }
            // A source that need never end must not starve the rest.
            if request == Request::Decide(Decision::More) {
                growing_source = growing_source.or(Some(thread));
                continue;
            }
            let mut alone = true;
            rivals(self.machine, state, thread, &mut |_| alone = false);
            if alone {
                return vec![thread];
            }
            if seeds.len() < SEEDS
                && seeds
                    .last()
                    .is_none_or(|&last| self.machine.node_of(last) != self.machine.node_of(thread))
            {
                seeds.push(thread);
            }
        }
        let smallest = seeds
            .into_iter()
            .map(|seed| self.closure(state, seed))
            .min_by_key(Vec::len);
        if smallest.is_some() || !self.machine.process.is_service() {
            return smallest.unwrap_or_else(|| growing_source.into_iter().collect());
        }
        let helpers = waiter
            .map(|waiter| self.closure(state, waiter))
            .filter(|movers| !movers.is_empty());
        helpers
            .or(growing_source.map(|source| vec![source]))
            .unwrap_or_else(|| self.all(state))
    }

    fn all(&mut self, state: &State) -> Vec<usize> {
        self.looks += self.downstream_first.len() as u64;
        let threads = self.downstream_first.iter().copied();
        threads
            .filter(|&thread| self.machine.can_move(state, thread))
            .collect()
    }

    fn closure(&mut self, state: &State, seed: usize) -> Vec<usize> {
        let Self {
            machine,
            in_set,
            nodes,
            looks,
            ..
        } = self;
        nodes.push(machine.node_of(seed));
        in_set[nodes[0]] = true;
        let (mut movers, mut done) = (Vec::new(), 0);
        while let Some(&node) = nodes.get(done) {
            done += 1;
            if machine.is_spawned(node) {
                for &spawner in &machine.process.wiring(node).launchers {
                    nodes.extend(
                        (!std::mem::replace(&mut in_set[spawner], true)).then_some(spawner),
                    );
                }
            }
            for thread in machine.threads_of(node) {
                *looks += 2;
                movers.extend(machine.can_move(state, thread).then_some(thread));
                rivals(machine, state, thread, &mut |rival| {
                    nodes.extend((!std::mem::replace(&mut in_set[rival], true)).then_some(rival))
                });
            }
        }
        nodes.drain(..).for_each(|node| in_set[node] = false);
        movers
    }
}

/// The unfinished nodes with another thread that could enable, disable or change this one's moves.
fn rivals(machine: &Machine, state: &State, thread: usize, found: &mut dyn FnMut(usize)) {
    let (own, process) = (machine.node_of(thread), machine.process);
    let mut rivals = Rivals {
        machine,
        state,
        own,
        found,
    };
    match machine.request(state, thread) {
        Request::Receive(copies) => copies.iter().for_each(|&copy| rivals.of_receive(copy)),
        Request::Send { copy, rows } => rivals.of_send(copy, rows),
        Request::Select { arms, .. } => arms.into_iter().for_each(|arm| match arm {
            Want::Receive(copy) | Want::ReceiveOrEnd(copy) | Want::End(copy) => {
                rivals.of_receive(copy)
            }
            Want::Send { copy, rows } => rivals.of_send(copy, rows),
            Want::Acquire { permits, .. } | Want::InLine { permits, .. } => {
                rivals.add_users(&process.permits()[permits])
            }
            Want::When { variable, .. } => rivals.add_users(&process.variables()[variable]),
            Want::Ready | Want::Never(_) | Want::GivenUp | Want::Default | Want::Timeout => {}
        }),
        Request::After(nodes) => {
            let unfinished = nodes
                .iter()
                .find(|&&node| !machine.has_finished(state, node));
            let spawned = nodes.iter().filter(|&&node| machine.is_spawned(node));
            unfinished
                .into_iter()
                .chain(spawned)
                .for_each(|&node| rivals.add(node));
        }
        Request::CloseInput(copy) => rivals.of_making_room(copy),
        Request::CloseOutput(queue) | Request::Act(Act::Close(queue)) => rivals.of_ending(queue),
        Request::Finish => rivals.of_coming_or_going(own),
        Request::Act(Act::Begin) if machine.is_dormant(state, own) => {
            rivals.add_all(&process.wiring(own).launchers)
        }
        Request::Act(Act::Acquire { permits, .. } | Act::Release { permits, .. }) => {
            rivals.add_users(&process.permits()[permits])
        }
        Request::Act(Act::Set { variable, .. } | Act::Add { variable, .. }) => {
            rivals.add_users(&process.variables()[variable])
        }
        Request::Act(Act::Spawn(node)) => {
            rivals.add_all(&machine.awaited_by[node]);
            rivals.of_coming_or_going(node);
        }
        Request::Act(Act::Begin | Act::Start(_)) | Request::Decide(_) | Request::Done => {}
    }
}

struct Rivals<'a> {
    machine: &'a Machine<'a>,
    state: &'a State,
    own: usize,
    found: &'a mut dyn FnMut(usize),
}

impl Rivals<'_> {
    fn add(&mut self, node: usize) {
        if self.machine.unfinished_threads(self.state, node) > u64::from(node == self.own)
            || self.machine.is_spawned(node)
        {
            (self.found)(node);
        }
    }

    fn add_all(&mut self, nodes: &[usize]) {
        nodes.iter().for_each(|&node| self.add(node));
    }

    fn add_users(&mut self, shared: &Shared) {
        self.add_all(&shared.waiters);
        self.add_all(&shared.givers);
    }

    /// Adds all who use a copy if it is a channel's, since either side can close one. Says whether it is.
    fn of_channel(&mut self, copy: usize) -> bool {
        let is_channel = self.machine.process.queue_of(copy).capacity.is_some();
        if is_channel {
            self.add_all(self.machine.readers(copy));
            self.add_all(self.machine.writers(copy));
        }
        is_channel
    }

    /// A thread of a node counts among the users of its queues from its beginning to its end.
    fn of_coming_or_going(&mut self, node: usize) {
        let wiring = self.machine.process.wiring(node);
        wiring
            .outputs
            .iter()
            .for_each(|&queue| self.of_ending(queue));
        for &copy in &wiring.inputs {
            if self.machine.endings[self.machine.process.copies()[copy].queue] == Ending::Shares {
                self.of_channel(copy);
            }
        }
    }

    fn of_receive(&mut self, copy: usize) {
        if self.of_channel(copy) {
            return;
        }
        if self.machine.waiting(self.state, copy) > 0 {
            self.add_all(self.machine.readers(copy));
            self.of_making_room(copy);
        } else {
            self.add_all(self.machine.writers(copy));
        }
    }

    /// Room only enables a send, unless it saves a buffer from being dropped or from a line, or wins a priority.
    fn of_making_room(&mut self, copy: usize) {
        let queue = self.machine.process.queue_of(copy);
        let changes_a_send = self.of_channel(copy) || queue.drops || queue.has_line;
        for &writer in self.machine.writers(copy) {
            if changes_a_send || self.machine.programs[writer].prefers {
                self.add(writer);
            }
        }
    }

    fn of_send(&mut self, copy: usize, rows: u64) {
        let queue = self.machine.process.queue_of(copy);
        if self.of_channel(copy) {
            return;
        } else if !queue.has_line && !self.machine.lets_send(self.state, copy, rows) {
            return self.add_all(self.machine.readers(copy));
        }
        self.add_all(&queue.writers);
        self.add_readers(copy, queue.drops || queue.has_line);
    }

    fn of_ending(&mut self, queue: usize) {
        for &copy in &self.machine.process.queues()[queue].copies {
            if !self.of_channel(copy) {
                self.add_readers(copy, false);
            }
        }
    }

    /// Adds `all` of them, or else those for whom a ready arm shuts out another.
    fn add_readers(&mut self, copy: usize, all: bool) {
        for &reader in self.machine.readers(copy) {
            if all || self.machine.programs[reader].prefers {
                self.add(reader);
            }
        }
    }
}
