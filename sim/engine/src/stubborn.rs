//! Partial-order reduction: the few threads whose moves stand for all orders.
//!
//! A set of threads is *stubborn* if nothing that the other threads do can disable, enable or
//! change a move of the set. Trying only its moves keeps every state in which no thread can move,
//! and keeps whether the process can always still finish (Valmari's stubborn sets).

use forebay_model::machine::{Decision, Machine, Request, State, Want};

/// Where no thread is stubborn alone, this many are tried as the seed of a set.
const SEEDS: usize = 6;

pub(super) struct Reducer<'m> {
    machine: &'m Machine<'m>,
    /// Draining comes first, which keeps queues short and states few.
    downstream_first: Vec<usize>,
    in_set: Vec<bool>,
    nodes: Vec<usize>,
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
            looks: 0,
        }
    }

    /// The threads of a small stubborn set that can move. Empty only if none at all can.
    pub fn threads(&mut self, state: &State) -> Vec<usize> {
        let (mut seeds, mut growing_source) = (Vec::new(), None);
        for &thread in &self.downstream_first {
            self.looks += 1;
            let request = self.machine.request(state, thread);
            if self
                .machine
                .choices(state, thread, &request)
                .next()
                .is_none()
            {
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
        smallest.unwrap_or_else(|| growing_source.into_iter().collect())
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
    let own = machine.node_of(thread);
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
            Want::Receive(copy) | Want::End(copy) => rivals.of_receive(copy),
            Want::Send { copy, rows } => rivals.of_send(copy, rows),
            Want::Ready | Want::Never(_) => {}
        }),
        Request::After(nodes) => nodes
            .iter()
            .find(|&&node| !machine.has_finished(state, node))
            .into_iter()
            .for_each(|&node| rivals.add(node)),
        Request::CloseInput(copy) => rivals.of_making_room(copy),
        Request::CloseOutput(queue) => rivals.of_ending(queue),
        Request::Finish => machine
            .process
            .wiring(own)
            .outputs
            .iter()
            .for_each(|&queue| rivals.of_ending(queue)),
        Request::Decide(_) | Request::Done => {}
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
        if self.machine.unfinished_threads(self.state, node) > u64::from(node == self.own) {
            (self.found)(node);
        }
    }

    fn add_all(&mut self, nodes: &[usize]) {
        nodes.iter().for_each(|&node| self.add(node));
    }

    fn of_receive(&mut self, copy: usize) {
        if self.machine.waiting(self.state, copy) > 0 {
            self.add_all(self.machine.readers(copy));
            self.of_making_room(copy);
        } else {
            self.add_all(self.machine.writers(copy));
        }
    }

    /// Room only enables a send, unless it saves a buffer from being dropped or wins a priority.
    fn of_making_room(&mut self, copy: usize) {
        let drops = self.machine.process.queue_of(copy).drops;
        for &writer in self.machine.writers(copy) {
            if drops || self.machine.programs[writer].prefers {
                self.add(writer);
            }
        }
    }

    fn of_send(&mut self, copy: usize, rows: u64) {
        let queue = self.machine.process.queue_of(copy);
        if !self.machine.lets_send(self.state, copy, rows) {
            return self.add_all(self.machine.readers(copy));
        }
        self.add_all(&queue.writers);
        self.add_readers(copy, queue.drops);
    }

    fn of_ending(&mut self, queue: usize) {
        for &copy in &self.machine.process.queues()[queue].copies {
            self.add_readers(copy, false);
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
