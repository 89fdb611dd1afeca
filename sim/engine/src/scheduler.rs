//! Picks the next move of a run, as a [`Policy`] says.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use forebay_model::Effect;
use forebay_model::machine::{Decision, Machine, Move, Request, State};
use forebay_model::period::Audience;

use crate::policy::{Habit, Later, Policy};

pub(super) struct Scheduler<'a> {
    machine: &'a Machine<'a>,
    policy: &'a Policy,
    rank_of: Vec<usize>,
    /// The ranks of the nodes that may be able to move. No other can.
    awake: BinaryHeap<Reverse<usize>>,
    is_awake: Vec<bool>,
    /// For each node, the thread that moved last, counted within the node.
    latest: Vec<usize>,
    /// For each node, the decisions that it has made.
    decisions: Vec<u64>,
    wild_moves: u64,
    rng: Rng,
    /// The threads looked at.
    looks: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(machine: &'a Machine<'a>, policy: &'a Policy) -> Self {
        let nodes = policy.order.len();
        let mut rank_of = vec![0; nodes];
        policy
            .order
            .iter()
            .enumerate()
            .for_each(|(rank, &node)| rank_of[node] = rank);
        Self {
            machine,
            policy,
            rank_of,
            awake: (0..nodes).map(Reverse).collect(),
            is_awake: vec![true; nodes],
            latest: vec![0; nodes],
            decisions: vec![0; nodes],
            wild_moves: policy.wild_moves,
            rng: Rng::with_seed(policy.seed),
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

    /// `None` once no thread can move.
    pub fn next(&mut self, state: &State) -> Option<Move> {
        if self.is_wild() {
            self.wild_moves -= 1;
            return self.any_move(state);
        }
        loop {
            let node = self.policy.order[self.awake.peek()?.0];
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
        (first..threads)
            .chain(0..first)
            .find_map(|thread| self.move_of(state, thread, habit))
    }

    fn habit(&self, node: usize) -> Habit {
        let habit = self.policy.habits[node];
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
        if threads.len() == 1 {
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

    fn move_of(&mut self, state: &State, thread: usize, habit: Habit) -> Option<Move> {
        self.looks += 1;
        let request = self.machine.request(state, thread);
        let mut choices = self.machine.choices(state, thread, &request);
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
        self.decisions[self.machine.node_of(thread)] += u64::from(is_decision);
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
        match effect {
            Effect::Sent { copy, .. } => self.wake_all(machine.readers(copy)),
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
            Effect::Internal | Effect::Discarded { .. } => {}
            other => unreachable!("{other:?} wakes nobody"),
        }
    }
}
