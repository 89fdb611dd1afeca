//! The rules of a process, one row at a time.
//!
//! A thread is a stack of tasks. A move is one task that touches a queue, looks at another node or
//! makes a choice, followed by the private tasks that no other thread can notice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use forebay_model::process::{Capacity, Hold, Keep, Launch, Node, Read, Rows, Write};

use crate::graph::{Graph, QueueCopy};
use crate::permits::Permits;
use crate::script_task::{Script, Steps};
use crate::shared::Shared;
use forebay_model::process::Passes;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State<'a> {
    pub threads: Vec<Shared<Thread<'a>>>,
    /// The sizes of the buffers waiting in each copy; `None` once its reader has given it up.
    pub copies: Vec<Option<Shared<VecDeque<u64>>>>,
    pub common: Shared<Common<'a>>,
}

/// A thread and, if it is at a select, its arm.
pub type Waiter = (usize, Option<usize>);

/// What the threads of a service share, apart from items.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Common<'a> {
    /// The Go channels that a thread has closed.
    pub closed: BTreeSet<usize>,
    /// Each copy of a fair queue with a thread that waits to send to it, in order of arrival.
    pub in_line: Vec<(usize, usize)>,
    pub permits: BTreeMap<&'a String, Permits<Waiter>>,
    pub variables: BTreeMap<&'a String, i64>,
    /// A thread sent on a closed Go channel, or closed one again. Nothing moves after that.
    pub has_panicked: bool,
    /// A spawn found no free thread, so what follows says nothing about the process.
    pub lacks_a_thread: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Thread<'a> {
    /// The next task is the last. Empty once the thread has finished.
    pub tasks: Vec<Task<'a>>,
    /// For each input, the rows left of the buffer taken.
    pub hand: Vec<u64>,
    pub open: Vec<OpenBuffer>,
    /// The inputs that are Rust channels, and that it has closed.
    pub given_up: BTreeSet<usize>,
    /// The arms of its select that have joined a line for permits, and whether each is served.
    pub claims: BTreeMap<usize, bool>,
    /// For each input of a join that passes its largest, the rows read.
    read: Vec<u64>,
    skipped: u64,
    kept: u64,
    place_in_stretch: u64,
    held: u64,
    place_in_turns: u64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct OpenBuffer {
    pub rows: u64,
    pub closed: bool,
    group: usize,
    rows_of_group: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Task<'a> {
    /// Another thread's `start` ends this wait.
    AwaitStart,
    /// Another thread's `release` ends this one.
    AwaitPermits,
    AwaitNodes,
    Make(u64),
    /// Waits until a row of this input is in hand or the input has ended.
    Fetch(usize),
    TakeAny,
    UseUp(usize),
    /// Follows a `Fetch`.
    ReadToEnd {
        input: usize,
        passes: bool,
    },
    /// Follows a `Fetch`.
    Zip {
        input: usize,
        got_any: bool,
    },
    PickSorted,
    /// Passes rows until the first input seems as large as any.
    TopUp,
    Kept,
    Pass,
    KeepOrNot,
    Copies(u64),
    Release,
    Emit,
    Route,
    Write(usize),
    Add(usize),
    Flush(usize),
    HandOver {
        copy: usize,
        rows: u64,
    },
    Finish,
    Script(Script<'a>),
}

impl<'a> Thread<'a> {
    /// Puts tasks, given in the order in which they are to be done, before the others.
    pub fn next(
        &mut self,
        tasks: impl IntoIterator<Item = Task<'a>, IntoIter: DoubleEndedIterator>,
    ) {
        self.tasks.extend(tasks.into_iter().rev());
    }

    pub fn new(node: &'a Node) -> Self {
        let mut thread = Self {
            hand: vec![0; node.inputs.len()],
            open: vec![OpenBuffer::default(); node.outputs.len()],
            ..Self::default()
        };
        thread.next([Task::Finish]);
        thread.next((0..node.outputs.len()).map(Task::Flush));
        thread.next([Task::Release]);
        if (node.read, node.passes) == (Read::Join, Passes::Largest) && !node.inputs.is_empty() {
            thread.read = vec![0; node.inputs.len()];
            thread.next([Task::TopUp]);
        }
        match (&node.script, node.rows) {
            (Some(steps), _) => thread.next([Task::Script(Script::Run(Steps(steps)))]),
            _ if !node.inputs.is_empty() => thread.start_reading(node.read),
            (_, Rows::Exactly(rows)) => thread.next([Task::Make(rows)]),
            (_, Rows::Any) => panic!("source `{}` needs a size", node.name),
        }
        if !node.after.is_empty() {
            thread.next([Task::AwaitNodes]);
        }
        thread
    }

    fn start_reading(&mut self, read: Read) {
        let inputs = 0..self.hand.len();
        let to_end = |input, passes| [Task::Fetch(input), Task::ReadToEnd { input, passes }];
        match read {
            Read::Any => self.next([Task::TakeAny]),
            Read::Concat => self.next(inputs.flat_map(|input| to_end(input, true))),
            Read::Join => self.next(inputs.rev().flat_map(|input| to_end(input, input == 0))),
            Read::Zip => self.zip_from(0, false),
            Read::Sorted => self.next(inputs.map(Task::Fetch).chain([Task::PickSorted])),
            other => panic!("no rule for {other:?}"),
        }
    }

    fn zip_from(&mut self, input: usize, got_any: bool) {
        if input < self.hand.len() {
            self.next([Task::Fetch(input), Task::Zip { input, got_any }]);
        } else if got_any {
            self.zip_from(0, false);
            self.next([Task::Pass]);
        }
    }

    /// Uses up a row of this input, if one is in hand.
    pub fn use_row(&mut self, input: usize) -> bool {
        let had_one = self.hand[input] > 0;
        self.hand[input] -= u64::from(had_one);
        had_one
    }

    fn pass(&mut self, node: &Node) {
        if self.skipped < node.skip {
            self.skipped += 1;
            return;
        }
        match node.keep {
            Keep::All => self.next([Task::Kept]),
            Keep::Any => self.next([Task::KeepOrNot]),
            Keep::Fraction { kept, of } => {
                if self.place_in_stretch < kept {
                    self.next([Task::Kept]);
                }
                self.place_in_stretch = (self.place_in_stretch + 1) % of;
            }
            other => panic!("no rule for {other:?}"),
        }
    }

    fn emit(&mut self, write: Write) {
        let outputs = self.open.len();
        match write {
            _ if outputs == 0 => {}
            Write::All => self.next((0..outputs).map(Task::Write)),
            Write::Any => self.next([Task::Route]),
            Write::RoundRobin { chunk } => {
                self.next([Task::Write((self.place_in_turns / chunk) as usize)]);
                self.place_in_turns = (self.place_in_turns + 1) % (chunk * outputs as u64);
            }
            other => panic!("no rule for {other:?}"),
        }
    }

    fn next_is_private(&self) -> bool {
        use Task::*;
        match self.tasks.last() {
            None | Some(AwaitNodes | TakeAny | HandOver { .. } | Finish) => false,
            Some(AwaitStart | AwaitPermits | PickSorted | KeepOrNot | Route) => false,
            Some(&Fetch(input)) => self.hand[input] > 0,
            Some(Script(task)) => task.is_private(),
            Some(_) => true,
        }
    }
}

impl<'a> State<'a> {
    pub fn thread(&mut self, thread: usize) -> &mut Thread<'a> {
        self.threads[thread].change()
    }

    pub fn waiting(&self, copy: usize) -> u64 {
        self.copies[copy].iter().flat_map(|rows| rows.iter()).sum()
    }

    pub fn permits(&mut self, name: &String) -> &mut Permits<Waiter> {
        self.common.change().permits.get_mut(name).unwrap()
    }

    pub fn variable(&mut self, name: &String) -> &mut i64 {
        self.common.change().variables.get_mut(name).unwrap()
    }
}

impl<'a> Graph<'a> {
    pub fn start(&self) -> State<'a> {
        let initial = |copy: &QueueCopy| {
            let firsts = (0..copy.initial).step_by(copy.bufferlen as usize);
            let sizes = firsts.map(|first| copy.bufferlen.min(copy.initial - first));
            Some(Shared::new(sizes.collect()))
        };
        let thread = |&node: &usize| {
            let mut thread = Thread::new(&self.nodes[node]);
            match self.launches[node] {
                Launch::Started => thread.next([Task::AwaitStart]),
                Launch::Spawned => thread = Thread::default(),
                _ => {}
            }
            Shared::new(thread)
        };
        let (permits, variables) = (self.draft.permits.iter(), self.draft.variables.iter());
        let mut state = State {
            threads: self.node_of.iter().map(thread).collect(),
            copies: self.copies.iter().map(initial).collect(),
            common: Shared::new(Common {
                closed: BTreeSet::new(),
                in_line: Vec::new(),
                permits: (permits.map(|(name, permits)| (name, Permits::new(permits.count))))
                    .collect(),
                variables: variables
                    .map(|(name, variable)| (name, variable.first))
                    .collect(),
                has_panicked: false,
                lacks_a_thread: false,
            }),
        };
        (0..self.node_of.len()).for_each(|thread| self.settle(&mut state, thread));
        state
    }

    fn admits(&self, state: &State, copy: usize, rows: u64) -> bool {
        let (wired, waiting) = (&self.copies[copy], state.waiting(copy));
        let fits = wired.limit.is_none_or(|most| waiting + rows <= most)
            && wired
                .bytes
                .is_none_or(|(most, each)| (waiting + rows) * each <= most);
        waiting == 0 || fits
    }

    fn first_in_line(&self, state: &State, copy: usize) -> Option<usize> {
        let line = &state.common.in_line;
        line.iter()
            .find(|waiter| waiter.0 == copy)
            .map(|waiter| waiter.1)
    }

    /// Whether a thread that may be in line can hand over.
    fn is_served(&self, state: &State, copy: usize, thread: usize, rows: u64) -> bool {
        self.can_hand_over(state, copy, rows)
            || self.first_in_line(state, copy) == Some(thread) && self.admits(state, copy, rows)
    }

    pub fn can_hand_over(&self, state: &State, copy: usize, rows: u64) -> bool {
        match self.copies[copy]
            .channel
            .as_ref()
            .map(|channel| channel.capacity)
        {
            None if self.copies[copy].drops || state.copies[copy].is_none() => true,
            None => self.first_in_line(state, copy).is_none() && self.admits(state, copy, rows),
            Some(Capacity::Unbounded) => true,
            Some(Capacity::Items(room)) => {
                state.waiting(copy) < room || self.loses_items(state, copy)
            }
        }
    }

    /// The ways in which the thread can do its next task alone. None if it waits or has finished.
    pub fn ways(&self, state: &State<'a>, thread: usize) -> Vec<usize> {
        let (node, shared) = (self.node_of[thread], &state.threads[thread]);
        let inputs = &self.inputs[node];
        let ended = |input: usize| self.has_ended(state, thread, input);
        let only_if = |ready: bool| if ready { vec![0] } else { Vec::new() };
        let inputs_with = |rows: &dyn Fn(usize) -> u64| -> Vec<usize> {
            (0..inputs.len()).filter(|&input| rows(input) > 0).collect()
        };
        match shared.tasks.last().copied() {
            None | Some(Task::AwaitStart | Task::AwaitPermits) => Vec::new(),
            Some(Task::AwaitNodes) => only_if(
                self.after[node]
                    .iter()
                    .all(|&n| self.has_finished(state, n)),
            ),
            Some(Task::Fetch(input)) => {
                only_if(self.can_fetch(state, thread, input) || ended(input))
            }
            Some(Task::TakeAny) if (0..inputs.len()).all(ended) => vec![0],
            Some(Task::TakeAny) => inputs_with(&|input| state.waiting(inputs[input])),
            Some(Task::PickSorted) if shared.hand.iter().all(|&rows| rows == 0) => vec![0],
            Some(Task::PickSorted) => inputs_with(&|input| shared.hand[input]),
            Some(Task::KeepOrNot) => vec![0, 1],
            Some(Task::Route) => (0..shared.open.len()).collect(),
            Some(Task::HandOver { copy, rows }) => {
                let may_join =
                    self.copies[copy].is_fair && !state.common.in_line.contains(&(copy, thread));
                only_if(may_join || self.is_served(state, copy, thread, rows))
            }
            Some(Task::Script(task)) => self.script_ways(state, thread, task),
            Some(_) => vec![0],
        }
    }

    /// Does the thread's private tasks.
    pub fn settle(&self, state: &mut State<'a>, thread: usize) {
        while state.threads[thread].next_is_private() {
            self.perform(state, thread, 0);
        }
    }

    /// Takes a buffer, unless a row of this input is in hand or none is waiting.
    pub fn fetch(&self, state: &mut State<'a>, thread: usize, input: usize) {
        let copy = self.inputs[self.node_of[thread]][input];
        if state.threads[thread].hand[input] == 0 && self.can_fetch(state, thread, input) {
            let buffers = state.copies[copy].as_mut().unwrap().change();
            state.thread(thread).hand[input] = buffers.pop_front().unwrap();
        }
    }

    pub fn perform(&self, state: &mut State<'a>, thread: usize, way: usize) {
        match state.thread(thread).tasks.pop().unwrap() {
            Task::Fetch(input) => self.fetch(state, thread, input),
            Task::TakeAny => {
                self.fetch(state, thread, way);
                if state.threads[thread].hand[way] > 0 {
                    state.thread(thread).next([Task::UseUp(way), Task::TakeAny]);
                }
            }
            Task::HandOver { copy, .. } if state.common.closed.contains(&copy) => {
                state.common.change().has_panicked = true
            }
            task @ Task::HandOver { copy, rows }
                if self.copies[copy].is_fair && !self.is_served(state, copy, thread, rows) =>
            {
                let line = &mut state.common.change().in_line;
                line.push((copy, thread));
                // The order of different copies' lines means nothing.
                line.sort_by_key(|waiter| waiter.0);
                state.thread(thread).next([task]);
            }
            Task::HandOver { copy, rows } => {
                if state.common.in_line.contains(&(copy, thread)) {
                    state
                        .common
                        .change()
                        .in_line
                        .retain(|&waiter| waiter != (copy, thread));
                }
                let arrives = match self.copies[copy].channel {
                    Some(_) => !self.loses_items(state, copy),
                    None => self.admits(state, copy, rows),
                };
                if let (true, Some(buffers)) = (arrives, &mut state.copies[copy]) {
                    buffers.change().push_back(rows);
                }
            }
            // Forgetting the counters makes all finished threads equal.
            Task::Finish => *state.thread(thread) = Thread::default(),
            Task::Script(task) => self.perform_script(state, thread, task, way),
            task => self.perform_alone(state.thread(thread), self.node_of[thread], task, way),
        }
    }

    fn perform_alone(&self, own: &mut Thread<'a>, index: usize, task: Task<'a>, way: usize) {
        let node = &self.nodes[index];
        match task {
            Task::Make(left @ 1..) => own.next([Task::Pass, Task::Make(left - 1)]),
            Task::UseUp(input) if own.use_row(input) => own.next([Task::Pass, task]),
            Task::ReadToEnd { input, passes } if own.use_row(input) => {
                own.next([Task::Fetch(input), task]);
                own.next(passes.then_some(Task::Pass));
                if let Some(read) = own.read.get_mut(input) {
                    *read += 1;
                }
            }
            Task::Zip { input, got_any } => {
                let got = own.use_row(input);
                own.zip_from(input + 1, got_any || got);
            }
            Task::PickSorted if own.use_row(way) => {
                own.start_reading(Read::Sorted);
                own.next([Task::Pass]);
            }
            Task::TopUp if own.read.iter().any(|&rows| rows > own.read[0]) => {
                own.read[0] += 1;
                own.next([Task::Pass, task]);
            }
            Task::Kept if node.most != Some(own.kept) => {
                own.kept += u64::from(node.most.is_some());
                own.next([Task::Copies(node.copies)]);
            }
            Task::Pass => own.pass(node),
            Task::KeepOrNot if way == 0 => own.next([Task::Kept]),
            Task::Copies(left @ 1..) => {
                own.next([Task::Copies(left - 1)]);
                match node.hold {
                    Hold::Rows(rows) if own.held == rows => own.next([Task::Emit]),
                    _ => own.held += 1,
                }
            }
            Task::Release if own.held > 0 => {
                own.held -= 1;
                own.next([Task::Emit, task]);
            }
            Task::Emit => own.emit(node.write),
            Task::Route => own.next([Task::Write(way)]),
            Task::Write(port) | Task::Add(port) | Task::Flush(port) => {
                self.write(own, index, port, task)
            }
            _ => {}
        }
    }

    fn write(&self, own: &mut Thread<'a>, node: usize, port: usize, task: Task) {
        let (output, open) = (&self.outputs[node][port], &mut own.open[port]);
        match task {
            _ if open.closed => {}
            Task::Write(_) => {
                let is_due = open.rows_of_group == 0 && open.rows >= output.bufferlen;
                own.next([Task::Add(port)]);
                own.next(is_due.then_some(Task::Flush(port)));
            }
            Task::Add(_) => {
                open.rows += 1;
                if let Some(size) = output.groups.get(open.group) {
                    open.rows_of_group = (open.rows_of_group + 1) % size;
                    if open.rows_of_group == 0 {
                        open.group = (open.group + 1) % output.groups.len();
                    }
                } else if open.rows == output.bufferlen {
                    own.next([Task::Flush(port)]);
                }
            }
            _ if open.rows > 0 => {
                let rows = std::mem::take(&mut open.rows);
                own.next(
                    output
                        .copies
                        .iter()
                        .map(|&copy| Task::HandOver { copy, rows }),
                );
            }
            _ => {}
        }
    }
}
