//! What the threads of a service share, and what each request does to it.

use std::collections::BTreeSet;

use forebay_model::machine::{Act, Cursor, Machine, Observation, Request, Sizes, State, Want};
use forebay_model::process::{Comparison, Launch};

use super::channels::Channel;
use super::permits::Semaphore;
use crate::run::wiring::Ends;

pub(super) struct Commons<'a> {
    pub machine: &'a Machine<'a>,
    /// For each copy.
    pub channels: Vec<Channel<'a>>,
    pub permits: Vec<Semaphore>,
    values: Vec<i128>,
    started: BTreeSet<usize>,
    /// For each node, the threads that have yet to finish.
    unfinished: Vec<u64>,
    /// Their sum over the nodes that must finish.
    pub owed: u64,
    /// For each spawned node, its threads that have no task.
    pub idle: Vec<BTreeSet<usize>>,
    /// For each thread, the queues that it still writes and the copies that it still reads.
    shares: Vec<(Vec<usize>, Vec<usize>)>,
    /// A double of each thread's own cursor. It moves under the lock, so all can be seen at one instant.
    pub cursors: Vec<Cursor<'a>>,
}

impl<'a> Commons<'a> {
    pub fn new(machine: &'a Machine<'a>, sizes: &Sizes, copies: &'a [Ends]) -> Self {
        let (draft, nodes, threads) = (
            machine.process.draft(),
            sizes.len(),
            0..machine.thread_count(),
        );
        let channel = |(copy, ends)| Channel::new(machine, copy, ends);
        let idle = |thread: usize| Cursor::idle(&machine.programs[machine.node_of(thread)]);
        let mut commons = Self {
            machine,
            channels: copies.iter().enumerate().map(channel).collect(),
            permits: draft
                .permits
                .values()
                .map(|own| Semaphore::new(own.count))
                .collect(),
            values: draft
                .variables
                .values()
                .map(|own| own.first.into())
                .collect(),
            started: BTreeSet::new(),
            unfinished: vec![0; nodes],
            owed: 0,
            idle: vec![BTreeSet::new(); nodes],
            shares: vec![Default::default(); threads.len()],
            cursors: threads.clone().map(idle).collect(),
        };
        for (thread, node) in threads.map(|thread| (thread, machine.node_of(thread))) {
            if machine.is_spawned(node) {
                commons.idle[node].insert(thread);
            } else {
                commons.enlist(thread, sizes[node].unwrap_or(0));
            }
        }
        commons
    }

    /// Gives an idle thread its work. `rows` is the size of a source.
    pub fn enlist(&mut self, thread: usize, rows: u64) {
        let node = self.machine.node_of(thread);
        let wiring = self.machine.process.wiring(node);
        self.idle[node].remove(&thread);
        self.cursors[thread] = Cursor::new(&self.machine.programs[node], rows);
        self.unfinished[node] += 1;
        self.owed += u64::from(wiring.launch != Launch::Started && !self.machine.is_daemon(node));
        for &queue in &wiring.outputs {
            self.each_copy(queue, |channel| channel.writers += 1);
        }
        for &copy in &wiring.inputs {
            self.channels[copy]
                .readers
                .iter_mut()
                .for_each(|readers| *readers += 1);
        }
        self.shares[thread] = (wiring.outputs.clone(), wiring.inputs.clone());
    }

    fn each_copy(&mut self, queue: usize, change: impl Fn(&mut Channel)) {
        let copies = self.machine.process.queues()[queue].copies.iter();
        copies.for_each(|&copy| change(&mut self.channels[copy]));
    }

    /// Whether a thread can take an arm by itself, with no partner.
    pub fn is_ready(&self, arm: Want) -> bool {
        match arm {
            Want::Ready => true,
            Want::Never(_) | Want::GivenUp | Want::Default | Want::Timeout => false,
            Want::Receive(copy) => self.channels[copy].waiting() > 0,
            Want::ReceiveOrEnd(copy) => {
                self.is_ready(Want::Receive(copy)) || self.channels[copy].has_ended()
            }
            Want::End(copy) => self.channels[copy].has_ended(),
            Want::Send { copy, rows } => self.channels[copy].lets_send(rows),
            Want::Acquire { permits, count } => self.permits[permits].has_free(count),
            Want::When {
                variable,
                is,
                value,
            } => {
                let order = self.values[variable].cmp(&value.into());
                match is {
                    Comparison::Equal => order.is_eq(),
                    Comparison::Unequal => order.is_ne(),
                    Comparison::Less => order.is_lt(),
                    Comparison::AtMost => order.is_le(),
                    Comparison::Greater => order.is_gt(),
                    Comparison::AtLeast => order.is_ge(),
                }
            }
        }
    }

    pub fn has_finished(&self, node: usize) -> bool {
        self.unfinished[node] == 0
    }

    pub fn is_started(&self, node: usize) -> bool {
        self.started.contains(&node)
    }

    /// Carries out a request that moves no row and waits for nothing. Returns the rows that are lost by it.
    pub fn apply(&mut self, thread: usize, request: &Request) -> usize {
        match *request {
            Request::CloseInput(copy) => {
                self.shares[thread].1.retain(|&own| own != copy);
                return self.channels[copy].give_up();
            }
            Request::CloseOutput(queue) => {
                self.shares[thread].0.retain(|&own| own != queue);
                self.each_copy(queue, |channel| channel.writers -= 1);
            }
            Request::Act(Act::Close(queue)) => {
                self.each_copy(queue, |channel| channel.closed = true)
            }
            Request::Act(Act::Start(node)) => {
                let is_first = self.started.insert(node);
                if is_first && !self.machine.is_daemon(node) {
                    self.owed += self.unfinished[node];
                }
            }
            Request::Act(Act::Set { variable, value }) => self.values[variable] = value.into(),
            Request::Act(Act::Add { variable, amount }) => {
                self.values[variable] += i128::from(amount)
            }
            Request::Finish => self.finish(thread),
            _ => {}
        }
        0
    }

    fn finish(&mut self, thread: usize) {
        let (node, (written, read)) = (
            self.machine.node_of(thread),
            std::mem::take(&mut self.shares[thread]),
        );
        for queue in written {
            self.each_copy(queue, |channel| channel.writers -= 1);
        }
        for copy in read {
            self.channels[copy]
                .readers
                .iter_mut()
                .for_each(|readers| *readers -= 1);
        }
        self.unfinished[node] -= 1;
        self.owed -= u64::from(!self.machine.is_daemon(node));
        if self.machine.is_spawned(node) {
            self.idle[node].insert(thread);
        }
    }

    /// The same in the simulator's terms.
    pub fn observed(&self) -> State {
        let seen = Observation {
            copies: self
                .channels
                .iter()
                .map(|own| (own.waiting(), own.closed))
                .collect(),
            heads: (self.channels.iter().enumerate())
                .filter_map(|(copy, own)| Some((copy, own.line.front()?.0)))
                .collect(),
            started: self.started.iter().copied().collect(),
            permits: self.permits.iter().map(|own| own.now.clone()).collect(),
            values: self.values.clone(),
        };
        self.machine.observed(&Vec::from_iter(&self.cursors), &seen)
    }
}
