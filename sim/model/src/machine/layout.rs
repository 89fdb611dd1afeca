//! A whole process as counters: where each lies, and what it starts as.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::copy::SimulatedCopy;
use super::counters::{Counters, Edit, Slot, State, Watch};
use super::cuts::Cuts;
use super::effect::Panic;
use super::ending::{self, Ending};
use super::op::register;
use super::pool::Pool;
use super::program::Program;
use super::request::Request;
use super::stakes::Stakes;
use super::thread::Thread;
use crate::process::{Launch, Node, Process, Rows};
use crate::routine::Routine;

/// What a variable's counter holds when the variable is 0.
pub const ZERO: u64 = 1 << 61;

/// For each node, the rows of a source (`None`: it chooses as it goes), and zero for the others.
pub type Sizes = Vec<Option<u64>>;

/// A process, compiled.
#[derive(Debug)]
pub struct Machine<'a> {
    pub process: &'a Process,
    pub programs: Vec<Program>,
    pub cuts: Vec<Arc<Cuts>>,
    pub endings: Vec<Ending>,
    /// For each Go channel, the nodes that close it.
    pub closers: Vec<Vec<usize>>,
    /// For each node, the nodes that have it in their `after`, or start, spawn or wait for it.
    pub awaited_by: Vec<Vec<usize>>,
    pub(super) copies: Vec<SimulatedCopy>,
    /// For each copy with a line, the counter that is 1 while a sender has the turn.
    pub(super) turns: Vec<Option<Slot>>,
    pub(super) permits: Vec<Pool>,
    /// The counter of the threads that have yet to finish, leaving out daemons and nodes not started.
    pub owed: Slot,
    /// For each node that waits for a `start`, the counter that is 1 after it.
    pub(super) started: Vec<Option<Slot>>,
    pub variables: Range<Slot>,
    /// The first of the counters that record a panic, if a run can end in one.
    pub(super) panic_record: Option<Slot>,
    /// What the scripts say of a deadlock of daemons, if they allow one.
    pub(super) stakes: OnceLock<Option<Stakes>>,
    /// For each thread, its node and its first counter.
    threads: Vec<(usize, Slot)>,
    first_threads: Vec<usize>,
    /// The threads that each spawned node has. A spawn that finds none idle overflows the state.
    pub tasks: u32,
    /// The counter of each site's remaining moves, in a [rationed](Self::rationed) machine.
    pub(super) rations: Option<HashMap<(usize, u64, u64), Slot>>,
    pub slots: usize,
}

impl<'a> Machine<'a> {
    /// How many of a thread's first counters say where in its program it stands.
    pub const POSITIONS: usize = register::COPY + 1;

    /// With room for one task of each spawned node.
    pub fn new(process: &'a Process) -> Self {
        Self::with_tasks(process, 1)
    }

    pub fn with_tasks(process: &'a Process, tasks: u32) -> Self {
        Self::laid_out(process, tasks, u32::MAX)
    }

    /// For listing the moves that a process has: every node gets two threads at most, nobody
    /// waits in line for permits, and a panic changes nothing. Its other counters start as those of the whole process do.
    pub fn specimen(process: &'a Process) -> Self {
        let mut machine = Self::laid_out(process, 2, 2);
        machine.permits.iter_mut().for_each(|pool| pool.line = None);
        machine.panic_record = None;
        machine
    }

    /// The counters are: each node's unfinished threads, each queue's writers, the copies, the
    /// parts of a service, and the threads.
    fn laid_out(process: &'a Process, tasks: u32, most_threads: u32) -> Self {
        let nodes = process.nodes().len();
        let cuts: Vec<Arc<Cuts>> = process
            .queues()
            .iter()
            .map(|queue| Arc::new(Cuts::new(queue)))
            .collect();
        let (endings, closers) = ending::of_queues(process);
        let programs: Vec<Program> = (0..nodes)
            .map(|node| Program::new(process, node, &cuts, &endings))
            .collect();
        let mut slots = nodes + cuts.len();
        let mut copies = Vec::new();
        let flushes = Vec::from_iter(programs.iter().map(Program::flushes));
        for (index, copy) in process.copies().iter().enumerate() {
            let (cuts, writers) = (Arc::clone(&cuts[copy.queue]), nodes + copy.queue);
            copies.push(SimulatedCopy::new(
                process,
                index,
                &flushes,
                cuts,
                slots,
                writers,
                endings[copy.queue],
            ));
            slots += copies[index].slots();
        }
        let mut take = |count: usize| {
            slots += count;
            slots - count
        };
        let turns = (0..copies.len())
            .map(|copy| process.queue_of(copy).has_line.then(|| take(1)))
            .collect();
        let owed = take(1);
        let started = (0..nodes)
            .map(|node| (process.wiring(node).launch == Launch::Started).then(|| take(1)))
            .collect();
        let pool = |permits: usize| Pool::new(process, &programs, permits, &mut take);
        let permits = (0..process.permits().len()).map(pool).collect();
        let variables = take(process.variables().len())..take(0);
        let may_panic = closers.iter().any(|closers| !closers.is_empty());
        let panic_record = may_panic.then(|| take(Panic::SLOTS));
        let (mut threads, mut first_threads, mut awaited_by) =
            (Vec::new(), vec![0], vec![Vec::new(); nodes]);
        for (index, node) in process.nodes().iter().enumerate() {
            let wiring = process.wiring(index);
            let count = if wiring.launch == Launch::Spawned {
                tasks
            } else {
                node.threads.min(most_threads)
            };
            threads.extend((0..count).map(|_| (index, take(programs[index].slots))));
            first_threads.push(threads.len());
            for &awaited in wiring.after.iter().chain(&wiring.directs) {
                awaited_by[awaited].push(index);
            }
        }
        Self {
            process,
            programs,
            cuts,
            endings,
            closers,
            awaited_by,
            copies,
            turns,
            permits,
            owed,
            started,
            variables,
            panic_record,
            stakes: OnceLock::new(),
            threads,
            first_threads,
            tasks,
            rations: None,
            slots,
        }
    }

    /// A machine with the same states, in which the `overrun` copies have no limit.
    pub fn overrunning(&self, overrun: &[usize]) -> Self {
        let mut machine = Self::with_tasks(self.process, self.tasks);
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
        for (queue, &ending) in self.endings.iter().enumerate() {
            state.values[self.writers_slot(queue)] = (ending == Ending::GoClose).into();
        }
        self.permits
            .iter()
            .for_each(|pool| state.values[pool.free] = pool.count);
        for (slot, variable) in self
            .variables
            .clone()
            .zip(self.process.draft().variables.values())
        {
            state.values[slot] = ZERO.strict_add_signed(variable.first);
        }
        let unwatched = &mut ();
        let at = &mut Counters::new(&mut state, unwatched);
        for (index, node) in self.process.nodes().iter().enumerate() {
            let threads = self.threads_of(index).map(|thread| self.thread(thread));
            if self.is_spawned(index) {
                threads.for_each(|thread| thread.retire(at.state));
            } else {
                self.enlist(at, index, node.threads.into());
                threads.for_each(|thread| thread.start(at, sizes[index]));
            }
        }
        state
    }

    /// Counts new threads of a node wherever they count.
    pub(super) fn enlist<W: Watch>(&self, at: &mut Edit<W>, node: usize, threads: u64) {
        at.add(node, threads);
        if self.started[node].is_none() && !self.is_daemon(node) {
            at.add(self.owed, threads);
        }
        let program = &self.programs[node];
        for output in program.outputs.iter().filter(|output| output.counted) {
            at.add(self.writers_slot(output.queue), threads);
        }
        for slot in program
            .inputs
            .iter()
            .filter_map(|&copy| self.copies[copy].shares())
        {
            at.add(slot, threads);
        }
    }

    pub fn is_daemon(&self, node: usize) -> bool {
        self.process.nodes()[node].daemon
    }

    pub fn is_spawned(&self, node: usize) -> bool {
        self.process.wiring(node).launch == Launch::Spawned
    }

    /// Whether a node waits for a `start`.
    pub fn is_dormant(&self, state: &State, node: usize) -> bool {
        self.started[node].is_some_and(|slot| state.values[slot] == 0)
    }

    /// Whether a daemon starts or spawns, so that a process that is done may have work again.
    pub fn may_revive(&self) -> bool {
        let mut launchers =
            (0..self.programs.len()).flat_map(|node| &self.process.wiring(node).launchers);
        launchers.any(|&node| self.is_daemon(node))
    }

    pub fn value(&self, state: &State, variable: usize) -> i64 {
        (state.values[self.variables.start + variable] as i64).strict_sub(ZERO as i64)
    }

    pub fn writers_slot(&self, queue: usize) -> Slot {
        self.programs.len() + queue
    }

    pub fn routine(&self, node: usize) -> &Routine {
        &self.programs[node].routine
    }

    /// In steps of the budget. A select of 300 arms looks at each of them.
    #[inline]
    pub fn cost_of_a_move(&self, thread: usize) -> u64 {
        let seen = self.threads.get(thread);
        seen.map_or(1, |&(node, _)| self.programs[node].cost_of_a_move)
    }

    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }

    #[inline]
    pub fn threads_of(&self, node: usize) -> Range<usize> {
        self.first_threads[node]..self.first_threads[node + 1]
    }

    #[inline]
    pub fn node_of(&self, thread: usize) -> usize {
        self.threads[thread].0
    }

    #[inline]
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

    #[inline]
    pub fn readers(&self, copy: usize) -> &'a [usize] {
        self.process.readers(copy)
    }

    #[inline]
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

    /// Whether every node that must finish has.
    pub fn is_done(&self, state: &State) -> bool {
        state.values[self.owed] == 0
    }

    #[inline]
    pub fn request(&self, state: &State, thread: usize) -> Request<'_> {
        self.thread(thread)
            .request(&mut Counters::new(state, &mut ()))
    }
}
