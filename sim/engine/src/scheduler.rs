//! Picks the next move of a run, as a [`Policy`] says.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use forebay_model::Effect;
use forebay_model::machine::{Act, Decision, Machine, Move, Request, State};
use forebay_model::period::Audience;

use crate::policy::{Habit, Later, Policy};
use crate::thread_kinds::ThreadKinds;

pub(super) struct Scheduler<'a> {
    machine: &'a Machine<'a>,
    order: Vec<usize>,
    habits: Vec<Habit>,
    /// Kept for a service.
    kinds: Option<ThreadKinds<'a>>,
    rank_of: Vec<usize>,
    /// The ranks of the nodes that may be able to move. In a pipeline no other can.
    awake: BinaryHeap<Reverse<usize>>,
    is_awake: Vec<bool>,
    /// For each node, the thread that moved last, counted within the node.
    latest: Vec<usize>,
    /// For each node, the decisions that it has made.
    decisions: Vec<u64>,
    wild_moves: u64,
    rng: Rng,
    parks: bool,
    /// The nodes that may panic, while they have not been asked since a channel was last closed.
    may_panic: Vec<usize>,
    /// The threads looked at.
    looks: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(machine: &'a Machine<'a>, policy: &Policy) -> Self {
        let nodes = policy.order.len();
        let mut rank_of = vec![0; nodes];
        policy
            .order
            .iter()
            .enumerate()
            .for_each(|(rank, &node)| rank_of[node] = rank);
        Self {
            machine,
            order: policy.order.clone(),
            habits: policy.habits.clone(),
            kinds: machine
                .process
                .is_service()
                .then(|| ThreadKinds::new(machine)),
            rank_of,
            awake: (0..nodes).map(Reverse).collect(),
            is_awake: vec![true; nodes],
            latest: vec![0; nodes],
            decisions: vec![0; nodes],
            wild_moves: policy.wild_moves,
            rng: Rng::with_seed(policy.seed),
            parks: policy.parks,
            may_panic: machine.nodes_that_may_panic().collect(),
            looks: 0,
        }
    }

    /// The steps owed since the last call.
    pub fn take_work(&mut self) -> u64 {
        let steps = self.looks / 6;
        self.looks %= 6;
        steps
    }

    /// Whether the moves are still random, so that a repeat among them is chance.
    pub fn is_wild(&self) -> bool {
        self.wild_moves > 0
    }

    /// `None` once no thread can move, but for spawns that find no idle thread.
    pub fn next(&mut self, state: &State) -> Option<Move> {
        self.looks += 4 * self.kinds.as_mut().map_or(0, |kinds| kinds.update(state));
        if let Some(next) = self.panicking_move(state) {
            return Some(next);
        } else if self.is_wild() {
            self.wild_moves -= 1;
            return self.any_move(state);
        }
        self.next_awake(state).or_else(|| {
            // Two threads may become able to meet through the move of any third.
            self.kinds.as_ref()?;
            (0..self.order.len()).for_each(|node| self.wake(node));
            self.next_awake(state)
        })
    }

    /// Gets a run out of a period that would never end: the nodes that move in it go last and
    /// change their habits, and some random moves follow.
    pub fn shake(&mut self, movers: &[usize], wild_moves: u64) {
        self.order.sort_by_key(|node| movers.contains(node));
        for (rank, &node) in self.order.iter().enumerate() {
            self.rank_of[node] = rank;
        }
        for &node in movers {
            (self.habits[node].input, self.habits[node].output) =
                (self.rng.u32(..).into(), self.rng.u32(..).into());
            self.habits[node].spreads ^= true;
        }
        self.awake = (0..self.order.len()).map(Reverse).collect();
        self.is_awake.fill(true);
        self.wild_moves = wild_moves;
    }

    /// A thread that is at a send when its channel is closed need not be the next to move, nor take that arm.
    fn panicking_move(&mut self, state: &State) -> Option<Move> {
        let kinds = self.kinds.as_ref()?;
        self.looks += self.may_panic.len() as u64;
        let nodes = self.may_panic.drain(..);
        (nodes.flat_map(|node| kinds.one_of_each(node, None)))
            .find_map(|thread| self.machine.panicking_move(state, thread))
    }

    fn next_awake(&mut self, state: &State) -> Option<Move> {
        loop {
            let node = self.order[self.awake.peek()?.0];
            if let Some(next) = self.move_of_node(state, node) {
                return Some(next);
            }
            self.awake.pop();
            self.is_awake[node] = false;
        }
    }

    fn any_move(&mut self, state: &State) -> Option<Move> {
        let threads = self.machine.thread_count();
        let first = self.rng.u64(..threads as u64) as usize;
        let habit = Habit {
            drops: self.rng.u64(..=16),
            output: self.rng.u32(..).into(),
            input: self.rng.u32(..).into(),
            ..Habit::default()
        };
        if self.kinds.is_some() {
            let (nodes, spreads) = (self.order.len(), self.rng.bool());
            let first = self.rng.usize(..nodes);
            return (first..nodes)
                .chain(0..first)
                .find_map(|node| self.move_of_any_kind(state, node, Habit { spreads, ..habit }));
        }
        (first..threads)
            .chain(0..first)
            .find_map(|thread| self.move_of(state, thread, habit))
    }

    fn habit(&self, node: usize) -> Habit {
        let habit = self.habits[node];
        match habit.later {
            Some(Later { ration, output }) if self.decisions[node] >= ration => Habit {
                drops: 16,
                output,
                ..habit
            },
            _ => habit,
        }
    }

    fn move_of_node(&mut self, state: &State, node: usize) -> Option<Move> {
        let (machine, habit, threads) = (
            self.machine,
            self.habit(node),
            self.machine.threads_of(node),
        );
        if self.kinds.is_some() {
            return self.move_of_any_kind(state, node, habit);
        } else if threads.len() == 1 {
            return self.move_of(state, threads.start, habit);
        }
        // A thread goes on until it needs a buffer; which one gets that is the policy's to say.
        let latest = threads.start + self.latest[node];
        if !matches!(machine.request(state, latest), Request::Receive(_))
            && let Some(next) = self.move_of(state, latest, habit)
        {
            return Some(next);
        }
        let mut moves = threads
            .clone()
            .filter_map(|thread| self.move_of(state, thread, habit));
        let next = if habit.spreads {
            moves.min_by_key(|next| machine.thread(next.thread).rows_inside(state))
        } else {
            moves.next()
        }?;
        self.latest[node] = next.thread - threads.start;
        Some(next)
    }

    /// Threads that spread keep abreast of each other. Otherwise the one furthest on runs ahead.
    fn move_of_any_kind(&mut self, state: &State, node: usize, habit: Habit) -> Option<Move> {
        let mut threads = self.kinds.as_ref()?.one_of_each(node, None);
        if !habit.spreads {
            threads.reverse();
        }
        threads
            .into_iter()
            .find_map(|thread| self.move_in_service(state, thread, habit))
    }

    fn move_in_service(&mut self, state: &State, thread: usize, habit: Habit) -> Option<Move> {
        let (machine, kinds) = (self.machine, self.kinds.as_ref()?);
        let request = machine.request(state, thread);
        self.looks += 2 * machine.cost_of_a_move(thread);
        let allowed = |choice: u64| {
            Some(Move { thread, choice }).filter(|&next| machine.allows(state, next, &request))
        };
        let taste = match request {
            Request::Act(Act::Spawn(node)) => {
                // A finished thread stands at the last instruction.
                let last = kinds.one_of_each(node, None).pop()?;
                return allowed((last - machine.threads_of(node).start) as u64).or_else(|| {
                    let is_blocked = |next: &Move| {
                        !machine.can_move(state, next.thread)
                            && machine.allows(state, *next, &request)
                    };
                    kinds
                        .parkings(node)
                        .take_while(|_| self.parks)
                        .find(is_blocked)
                });
            }
            Request::Decide(
                Decision::Drop { .. } | Decision::Route { .. } | Decision::Merge { .. },
            ) => return self.move_of(state, thread, habit),
            Request::Decide(_) => habit.output,
            _ => habit.input,
        };
        // Each select of a script gets a favourite of its own.
        let arms = request.arms();
        let first = (taste >> (machine.thread(thread).position(state) % 13)) % arms;
        (first..arms).chain(0..first).find_map(|arm| {
            allowed(arm).or_else(|| {
                let offer = machine.offer(&request, arm as usize)?;
                let receivers = machine
                    .readers(offer.1)
                    .iter()
                    .flat_map(|&node| kinds.one_of_each(node, Some(thread)));
                let mut meetings =
                    receivers.flat_map(|receiver| machine.meetings(state, offer, receiver));
                meetings.find_map(|meeting| allowed(meeting.choice()))
            })
        })
    }

    fn move_of(&mut self, state: &State, thread: usize, habit: Habit) -> Option<Move> {
        self.looks += self.machine.cost_of_a_move(thread);
        let request = self.machine.request(state, thread);
        // Meetings and spawns are left to `move_in_service`.
        let machine = self.machine;
        let mut choices = (0..request.arms())
            .filter(|&choice| machine.allows(state, Move { thread, choice }, &request));
        let preferred = |choices: &mut dyn Iterator<Item = u64>, count: usize| {
            let (first, count) = (habit.input % count as u64, count as u64 + 1);
            choices.min_by_key(|choice| (choice + count - first) % count)
        };
        let in_bulk = |count: usize| {
            if self.is_wild() && habit.drops < 8 {
                0
            } else {
                count as u64
            }
        };
        let is_decision = matches!(request, Request::Decide(_));
        let choice = match &request {
            Request::Decide(Decision::Drop { rows }) => {
                ((u128::from(*rows) * u128::from(habit.drops) + 8) / 16) as u64
            }
            Request::Decide(Decision::Route { outputs }) => {
                habit.output % *outputs as u64 + in_bulk(*outputs)
            }
            Request::Decide(Decision::Merge { inputs }) => {
                preferred(&mut choices, *inputs)? + in_bulk(*inputs)
            }
            Request::Decide(Decision::Branch { branches }) => habit.output % *branches as u64,
            Request::Receive(copies) if copies.len() > 1 => preferred(&mut choices, copies.len())?,
            Request::Select { arms, .. } => preferred(&mut choices, arms.len())?,
            _ => choices.next()?,
        };
        let wanted = Move { thread, choice };
        if !is_decision {
            return Some(wanted);
        }
        self.decisions[self.machine.node_of(thread)] += 1;
        // In a guided run, the habit's ration may be used up.
        if self.machine.allows(state, wanted, &request) {
            return Some(wanted);
        }
        let choice = machine.choices(state, thread, &request).next()?;
        Some(Move { thread, choice })
    }

    fn wake(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_awake[node], true) {
            self.awake.push(Reverse(self.rank_of[node]));
        }
    }

    fn wake_all(&mut self, nodes: &[usize]) {
        nodes.iter().for_each(|&node| self.wake(node));
    }

    /// Notes that a thread of a service stands somewhere new, where a sender may meet it.
    fn arrived(&mut self, thread: usize) {
        let (machine, node) = (self.machine, self.machine.node_of(thread));
        let Some(kinds) = &mut self.kinds else {
            return;
        };
        kinds.has_moved(thread);
        self.wake(node);
        // It may have left a line.
        for &permits in &machine.programs[node].lines {
            if machine.has_line(permits) {
                self.wake_waiters(permits);
            }
        }
        for &copy in &machine.process.wiring(node).inputs {
            if machine.process.queue_of(copy).is_rendezvous() {
                self.wake_all(machine.writers(copy));
            }
        }
    }

    fn wake_waiters(&mut self, permits: usize) {
        let waiters = &self.machine.process.permits()[permits].waiters;
        self.wake_all(waiters);
        self.kinds
            .iter_mut()
            .for_each(|kinds| kinds.may_be_served(waiters));
    }

    fn wake_readers(&mut self, queue: usize) {
        let machine = self.machine;
        machine.process.queues()[queue]
            .copies
            .iter()
            .for_each(|&copy| self.wake_all(machine.readers(copy)));
    }
}

impl Audience for Scheduler<'_> {
    fn moved(&mut self, next: Move, effect: Effect) {
        let (machine, node) = (self.machine, self.machine.node_of(next.thread));
        self.wake(node);
        if self.kinds.is_some() {
            self.arrived(next.thread);
        }
        match effect {
            Effect::Sent { copy, .. } => {
                self.wake_all(machine.readers(copy));
                if machine.process.queue_of(copy).has_line {
                    self.wake_all(machine.writers(copy));
                }
            }
            Effect::Took { copy, .. } | Effect::ClosedInput { copy } => {
                self.wake_all(machine.writers(copy));
                // Its last buffer ends a copy for all who share it.
                self.wake_all(machine.readers(copy));
            }
            Effect::ClosedOutput { queue } => self.wake_readers(queue),
            Effect::Finished => {
                machine
                    .process
                    .wiring(node)
                    .outputs
                    .iter()
                    .for_each(|&queue| self.wake_readers(queue));
                self.wake_all(&machine.awaited_by[node]);
            }
            Effect::Met { node, thread, .. } | Effect::Spawned { node, thread } => {
                machine
                    .threads_of(node)
                    .nth(thread)
                    .into_iter()
                    .for_each(|thread| self.arrived(thread));
            }
            Effect::ClosedChannel { queue } => {
                let writers = &machine.process.queues()[queue].writers;
                self.wake_readers(queue);
                self.wake_all(writers);
                self.may_panic
                    .extend(writers.iter().chain(&machine.closers[queue]));
            }
            Effect::Released { permits, .. } => self.wake_waiters(permits),
            Effect::Started { node, .. } => self.wake(node),
            Effect::Changed { variable } => {
                self.wake_all(&machine.process.variables()[variable].waiters)
            }
            Effect::Internal
            | Effect::Discarded { .. }
            | Effect::Panicked { .. }
            | Effect::Queued { .. }
            | Effect::LinedUp { .. }
            | Effect::Acquired { .. } => {}
            other => unreachable!("{other:?} wakes nobody"),
        }
    }
}
