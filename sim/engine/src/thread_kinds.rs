//! The threads of each node, sorted by where they stand, so that a schedule looks at one of each
//! kind. A move among 10,000 workers then costs what it does among two.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use forebay_model::machine::{Machine, Move, State, Ticket};

/// An instruction, whether the thread waits in line there, and a hash of its request.
type Stand = (u64, bool, u64);

pub(super) struct ThreadKinds<'a> {
    machine: &'a Machine<'a>,
    /// For each node, its threads by their stand. The last to arrive is the first to go on, so the
    /// same threads move again and again, and a steady flow has a short period.
    kinds: Vec<BTreeMap<Stand, Vec<usize>>>,
    /// For each thread, its stand and its position there.
    places: Vec<Option<(Stand, usize)>>,
    moved: Vec<usize>,
}

impl<'a> ThreadKinds<'a> {
    pub fn new(machine: &'a Machine<'a>) -> Self {
        let mut sorted = Self {
            machine,
            kinds: vec![BTreeMap::new(); machine.programs.len()],
            places: vec![None; machine.thread_count()],
            moved: Vec::new(),
        };
        (0..machine.thread_count())
            .rev()
            .for_each(|thread| sorted.has_moved(thread));
        sorted
    }

    pub fn has_moved(&mut self, thread: usize) {
        if self.machine.threads_of(self.machine.node_of(thread)).len() > 1 {
            self.moved.push(thread);
        }
    }

    /// A release may have served any thread of these nodes that was in line.
    pub fn may_be_served(&mut self, nodes: &[usize]) {
        let kinds = nodes.iter().flat_map(|&node| &self.kinds[node]);
        self.moved.extend(
            kinds
                .filter(|(stand, _)| stand.1)
                .flat_map(|(_, threads)| threads),
        );
    }

    /// Sorts in the threads that have moved, and says how many they were.
    pub fn update(&mut self, state: &State) -> u64 {
        let (machine, count) = (self.machine, self.moved.len() as u64);
        for thread in self.moved.drain(..) {
            let ticket = machine.ticket(state, thread);
            let hash = BuildHasherDefault::<DefaultHasher>::new()
                .hash_one((machine.request(state, thread), ticket));
            let stand = (
                machine.thread(thread).position(state),
                ticket == Ticket::InLine,
                hash,
            );
            let kinds = &mut self.kinds[machine.node_of(thread)];
            if let Some((old, position)) = self.places[thread] {
                if old == stand {
                    continue;
                }
                let alike = kinds.get_mut(&old).expect("it stood there");
                alike.swap_remove(position);
                if let Some(&other) = alike.get(position) {
                    self.places[other] = Some((old, position));
                } else if alike.is_empty() {
                    kinds.remove(&old);
                }
            }
            let alike = kinds.entry(stand).or_default();
            self.places[thread] = Some((stand, alike.len()));
            alike.push(thread);
        }
        count
    }

    /// For each kind that has several threads, the move that would park the last behind the first.
    pub fn parkings(&self, node: usize) -> impl Iterator<Item = Move> {
        self.kinds[node]
            .values()
            .filter_map(|alike| match alike[..] {
                [first, .., last] => Some(Move::parking(last, first)),
                _ => None,
            })
    }

    /// One thread of each kind, other than `except`, in the order of the script.
    pub fn one_of_each(&self, node: usize, except: Option<usize>) -> Vec<usize> {
        let threads = self.machine.threads_of(node);
        if threads.len() == 1 {
            return threads.filter(|&thread| Some(thread) != except).collect();
        }
        let last = |alike: &Vec<usize>| {
            alike
                .iter()
                .rev()
                .copied()
                .find(|&thread| Some(thread) != except)
        };
        self.kinds[node].values().filter_map(last).collect()
    }
}
