//! A whole process as counters: which moves are legal, and what each does.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::copy::SimulatedCopy;
use super::counters::{Counters, Edit, Slot, State, Watch};
use super::cuts::Cuts;
use super::effect::Effect;
use super::program::Program;
use super::thread::{Decision, Reply, Request, Thread, Want};
use crate::process::{Node, Process, Rows};
use crate::routine::Routine;

/// One thread's request, met in one way. Threads are numbered through the nodes in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub thread: usize,
    pub choice: u64,
}

/// For each node, the rows of a source (`None`: it chooses as it goes), and zero for the others.
pub type Sizes = Vec<Option<u64>>;

/// A process, compiled.
#[derive(Debug)]
pub struct Machine<'a> {
    pub process: &'a Process,
    pub programs: Vec<Program>,
    pub cuts: Vec<Arc<Cuts>>,
    /// For each node, the nodes that have it in their `after`.
    pub awaited_by: Vec<Vec<usize>>,
    pub(super) copies: Vec<SimulatedCopy>,
    /// For each thread, its node and its first counter.
    threads: Vec<(usize, Slot)>,
    first_threads: Vec<usize>,
    pub slots: usize,
}

impl<'a> Machine<'a> {
    /// The counters are: each node's unfinished threads, each queue's writing threads, the copies,
    /// and the threads.
    pub fn new(process: &'a Process) -> Self {
        let nodes = process.nodes().len();
        let cuts: Vec<Arc<Cuts>> = process
            .queues()
            .iter()
            .map(|queue| Arc::new(Cuts::new(queue)))
            .collect();
        let programs: Vec<Program> = (0..nodes)
            .map(|node| Program::new(process, node, &cuts))
            .collect();
        let mut slots = nodes + cuts.len();
        let mut copies = Vec::new();
        for (index, copy) in process.copies().iter().enumerate() {
            copies.push(SimulatedCopy::new(
                process,
                index,
                Arc::clone(&cuts[copy.queue]),
                slots,
                nodes + copy.queue,
            ));
            slots += copies[index].slots();
        }
        let (mut threads, mut first_threads, mut awaited_by) =
            (Vec::new(), vec![0], vec![Vec::new(); nodes]);
        for (index, node) in process.nodes().iter().enumerate() {
            for _ in 0..node.threads {
                threads.push((index, slots));
                slots += programs[index].slots;
            }
            first_threads.push(threads.len());
            process
                .wiring(index)
                .after
                .iter()
                .for_each(|&awaited| awaited_by[awaited].push(index));
        }
        Self {
            process,
            programs,
            cuts,
            awaited_by,
            copies,
            threads,
            first_threads,
            slots,
        }
    }

    /// A machine with the same states, in which the `overrun` copies have no limit.
    pub fn overrunning(process: &'a Process, overrun: &[usize]) -> Self {
        let mut machine = Self::new(process);
        for &copy in overrun {
            machine.copies[copy].ignore_limit();
        }
        machine
    }

    pub fn is_within_limits(&self, state: &State, copies: &[usize]) -> bool {
        let is_within =
            |&copy: &usize| self.waiting(state, copy) <= self.process.queue_of(copy).limit;
        copies.iter().all(is_within)
    }

    /// The sizes that the process gives, with `open` for its sources of any size.
    pub fn sizes(&self, open: Option<u64>) -> Sizes {
        let size = |node: &Node| match node.rows {
            Rows::Exactly(rows) => Some(rows),
            Rows::Any if node.is_source() => open,
            Rows::Any => Some(0),
        };
        self.process.nodes().iter().map(size).collect()
    }

    pub fn start(&self, sizes: &[Option<u64>]) -> State {
        let mut state = State {
            values: vec![0; self.slots],
            ..State::default()
        };
        for (index, copy) in self.copies.iter().enumerate() {
            copy.start(&mut state, self.process.queue_of(index).initial);
        }
        for (index, &(node, _)) in self.threads.iter().enumerate() {
            state.values[node] = state.values[node].strict_add(1);
            for &queue in &self.process.wiring(node).outputs {
                state.values[self.writers_slot(queue)] =
                    state.values[self.writers_slot(queue)].strict_add(1);
            }
            self.thread(index).start(&mut state, sizes[node]);
        }
        state
    }

    pub(super) fn writers_slot(&self, queue: usize) -> Slot {
        self.programs.len() + queue
    }

    pub fn routine(&self, node: usize) -> &Routine {
        &self.programs[node].routine
    }

    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }

    pub fn threads_of(&self, node: usize) -> Range<usize> {
        self.first_threads[node]..self.first_threads[node + 1]
    }

    pub fn node_of(&self, thread: usize) -> usize {
        self.threads[thread].0
    }

    pub fn thread(&self, thread: usize) -> Thread<'_> {
        let (node, base) = self.threads[thread];
        Thread {
            program: &self.programs[node],
            base,
        }
    }

    /// The counters of one thread. Those of a node's threads follow each other.
    pub fn block(&self, thread: usize) -> Range<Slot> {
        let (node, base) = self.threads[thread];
        base..base + self.programs[node].slots
    }

    pub fn readers(&self, copy: usize) -> &'a [usize] {
        self.process.readers(copy)
    }

    pub fn writers(&self, copy: usize) -> &'a [usize] {
        &self.process.queue_of(copy).writers
    }

    pub fn waiting(&self, state: &State, copy: usize) -> u64 {
        self.copies[copy].waiting(state)
    }

    pub fn has_ended(&self, state: &State, copy: usize) -> bool {
        self.copies[copy].has_ended(&mut Counters::new(state, &mut ()))
    }

    pub fn lets_send(&self, state: &State, copy: usize, rows: u64) -> bool {
        self.copies[copy].lets_send(&mut Counters::new(state, &mut ()), rows)
    }

    pub fn unfinished_threads(&self, state: &State, node: usize) -> u64 {
        state.values[node]
    }

    pub fn has_finished(&self, state: &State, node: usize) -> bool {
        self.unfinished_threads(state, node) == 0
    }

    pub fn all_finished(&self, state: &State) -> bool {
        (0..self.programs.len()).all(|node| self.has_finished(state, node))
    }

    pub fn request(&self, state: &State, thread: usize) -> Request<'_> {
        self.thread(thread)
            .request(&mut Counters::new(state, &mut ()))
    }

    /// The choices that meet a request now. Those for many rows at once are left out, since
    /// single rows reach the same states.
    pub fn choices<'s>(
        &'s self,
        state: &'s State,
        thread: usize,
        request: &'s Request<'s>,
    ) -> impl Iterator<Item = u64> + 's {
        let count = match request {
            Request::Decide(Decision::Drop { rows }) => rows.strict_add(1),
            Request::Decide(Decision::More) => 2,
            Request::Decide(
                Decision::Route { outputs: count }
                | Decision::Merge { inputs: count }
                | Decision::Branch { branches: count },
            ) => *count as u64,
            Request::Receive(copies) => (copies.len() as u64).strict_add(1),
            Request::Select { arms, .. } => (arms.len() as u64).strict_add(1),
            _ => 1,
        };
        (0..count).filter(move |&choice| {
            self.meets(
                &mut Counters::new(state, &mut ()),
                Move { thread, choice },
                request,
            )
        })
    }

    pub fn can_move(&self, state: &State, thread: usize) -> bool {
        self.choices(state, thread, &self.request(state, thread))
            .next()
            .is_some()
    }

    fn meets<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        next: Move,
        request: &Request,
    ) -> bool {
        let Ok(choice) = usize::try_from(next.choice) else {
            return matches!(request, Request::Decide(Decision::Drop { rows }) if next.choice <= *rows);
        };
        match request {
            Request::Decide(decision) => self.thread(next.thread).allows(at, *decision, next.choice),
            Request::Receive(copies) => match copies.get(choice) {
                Some(&copy) => self.copies[copy].has_rows(at),
                None => choice == copies.len() && copies.iter().all(|&copy| self.copies[copy].has_ended(at)),
            },
            Request::Select { priority, arms } => match arms.get(choice) {
                Some(&arm) => self.is_ready(at, arm) && !(*priority && arms[..choice].iter().any(|&arm| self.is_ready(at, arm))),
                None => choice == arms.len() && arms.iter().all(|arm| matches!(arm, Want::Receive(copy) if self.copies[*copy].has_ended(at))),
            },
            _ if choice != 0 => false,
            Request::Send { copy, rows } => self.copies[*copy].lets_send(at, *rows),
            Request::After(nodes) => nodes.iter().all(|&node| at.is_zero(node)),
            Request::CloseInput(_) | Request::CloseOutput(_) | Request::Finish => true,
            Request::Done => false,
        }
    }

    fn is_ready<S: Deref<Target = State>, W: Watch>(
        &self,
        at: &mut Counters<S, W>,
        arm: Want,
    ) -> bool {
        match arm {
            Want::Ready => true,
            Want::Never(_) => false,
            Want::Receive(copy) => self.copies[copy].has_rows(at),
            Want::End(copy) => self.copies[copy].has_ended(at),
            Want::Send { copy, rows } => self.copies[copy].lets_send(at, rows),
        }
    }

    /// Makes a move. If the rules do not allow it, returns `None` and changes nothing.
    pub fn step<W: Watch>(&self, state: &mut State, next: Move, watch: &mut W) -> Option<Effect> {
        if next.thread >= self.threads.len() || state.overflowed {
            return None;
        }
        let thread = self.thread(next.thread);
        let at = &mut Counters::new(state, watch);
        let request = thread.request(at);
        if !self.meets(at, next, &request) {
            return None;
        }
        let effect = self.carry_out(at, next, &request);
        let rows = if let Effect::Took { rows, .. } = effect {
            rows
        } else {
            0
        };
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
        let arm = match *request {
            Request::Receive(copies) => copies
                .get(next.choice as usize)
                .map(|&copy| Want::Receive(copy)),
            Request::Send { copy, rows } => Some(Want::Send { copy, rows }),
            Request::Select { ref arms, .. } => arms.get(next.choice as usize).copied(),
            Request::CloseInput(copy) => {
                self.copies[copy].close(at);
                return Effect::ClosedInput { copy };
            }
            Request::CloseOutput(queue) => {
                at.sub(self.writers_slot(queue), 1);
                return Effect::ClosedOutput { queue };
            }
            Request::Finish => {
                for queue in self.thread(next.thread).open_queues(at) {
                    at.sub(self.writers_slot(queue), 1);
                }
                at.sub(self.node_of(next.thread), 1);
                return Effect::Finished;
            }
            Request::Decide(_) | Request::After(_) | Request::Done => None,
        };
        match arm {
            Some(Want::Receive(copy)) => Effect::Took {
                copy,
                rows: self.copies[copy].take(at),
            },
            Some(Want::Send { copy, rows }) if self.copies[copy].send(at, rows) => {
                Effect::Sent { copy, rows }
            }
            Some(Want::Send { copy, rows }) => Effect::Discarded { copy, rows },
            _ => Effect::Internal,
        }
    }
}
