//! Every schedule and every choice of the data, up to the order of independent moves and the
//! naming of a node's threads.

use std::collections::BTreeSet;

use forebay_model::Caution;
use forebay_model::graph::Shape;
use forebay_model::knot::{has_failed, stuck_daemons};
use forebay_model::machine::{Machine, Move, State};
use forebay_model::period::Stretch;

use crate::account::{Account, Exhausted};
use crate::sample::{End, Run};
use crate::store::Store;
use crate::stubborn::Reducer;

use hashbrown::HashMap;

/// A state with this many moves, as `keep: any` on a huge source gives, is beyond searching.
const MOST_MOVES: usize = 1 << 17;
const DOOMED_STATES_LOOKED_AT: usize = 20_000;

/// What a search is for. It stops once it has that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Hang,
    Finish,
    Both,
    /// To see all that it can.
    Cautions,
}

pub(crate) struct Explored {
    /// The way from the start to a hang.
    pub hang: Option<Run>,
    pub can_finish: bool,
    /// Whether all states were seen, so that what was not found does not exist.
    pub complete: bool,
    /// Whether it stopped for want of room, so that more steps would not help.
    pub out_of_states: bool,
    pub cautions: BTreeSet<Caution>,
}

pub(crate) fn search(
    machine: &Machine,
    shape: &Shape,
    start: State,
    goal: Goal,
    account: &mut Account,
) -> Explored {
    let mut search = Search {
        machine,
        reducer: Reducer::new(machine, &shape.downstream_first),
        origin: start.values.clone(),
        state: start,
        store: Store::default(),
        parents: Vec::new(),
        edges: (!shape.always_stops).then(Vec::new),
        finished: Vec::new(),
        stuck: None,
        goes_past_done: goal == Goal::Cautions || machine.may_revive(),
        cautions: BTreeSet::new(),
    };
    let explored = search.explore(goal, account);
    let complete = explored.unwrap_or(false);
    account.spent.states = account.spent.states.max(search.store.weight());
    let out_of_states = search.is_full(account) || explored.is_ok();
    let doomed = search
        .stuck
        .or_else(|| complete.then(|| search.first_doomed()).flatten());
    let can_finish = !search.finished.is_empty();
    Explored {
        cautions: std::mem::take(&mut search.cautions),
        hang: doomed
            .filter(|_| matches!(goal, Goal::Hang | Goal::Both))
            .map(|number| search.into_run(number)),
        can_finish,
        complete,
        out_of_states,
    }
}

struct Search<'m> {
    machine: &'m Machine<'m>,
    reducer: Reducer<'m>,
    origin: Vec<u64>,
    state: State,
    store: Store,
    parents: Vec<u32>,
    /// Pairs of (to, from). Kept only where runs can go on for ever.
    edges: Option<Vec<(u32, u32)>>,
    finished: Vec<u32>,
    stuck: Option<usize>,
    goes_past_done: bool,
    cautions: BTreeSet<Caution>,
}

impl Search<'_> {
    /// Breadth first, so that witnesses are short. Says whether it saw everything.
    fn explore(&mut self, goal: Goal, account: &mut Account) -> Result<bool, Exhausted> {
        let mut current = self.state.values.clone();
        self.arrive(0, account)?;
        let (mut number, mut saw_all) = (0, true);
        while number < self.store.len() {
            self.store.load(number, &mut current);
            self.state.values.copy_from_slice(&current);
            let is_done = self.machine.is_done(&self.state);
            let moves = if is_done && !self.goes_past_done {
                Vec::new()
            } else {
                self.moves()?
            };
            account.charge(1 + std::mem::take(&mut self.reducer.looks) / 4)?;
            if is_done {
                self.finished.push(number as u32);
            } else if moves.is_empty() || self.shows_a_deadlock(goal, account)? {
                self.stuck.get_or_insert(number);
            }
            if goal == Goal::Cautions {
                if moves.is_empty() {
                    self.cautions
                        .extend(stuck_daemons(self.machine, &self.state));
                }
            } else if (goal == Goal::Finish || self.stuck.is_some())
                && (goal == Goal::Hang || !self.finished.is_empty())
            {
                return Ok(false);
            }
            for next in moves {
                self.state.values.copy_from_slice(&current);
                let effect = self
                    .machine
                    .step(&mut self.state, next, &mut ())
                    .expect("the search picks legal moves");
                account.charge(self.machine.cost_of_a_move(next.thread) - 1)?;
                if goal == Goal::Cautions {
                    self.cautions
                        .extend(Caution::of(self.machine.node_of(next.thread), effect));
                }
                // A hang may still lie elsewhere, though no proof can come of it.
                if std::mem::take(&mut self.state.overflowed) {
                    saw_all = false;
                } else {
                    self.arrive(number, account)?;
                }
            }
            number += 1;
        }
        Ok(saw_all)
    }

    /// A deadlock of daemons keeps nobody else from finishing, so the search goes on past it.
    fn shows_a_deadlock(&self, goal: Goal, account: &mut Account) -> Result<bool, Exhausted> {
        let is_wanted = matches!(goal, Goal::Hang | Goal::Both) && self.stuck.is_none();
        if !is_wanted || !self.machine.may_deadlock() {
            return Ok(false);
        }
        account.charge(self.machine.thread_count() as u64 / 2)?;
        Ok(!self.machine.deadlocked(&self.state).is_empty())
    }

    fn moves(&mut self) -> Result<Vec<Move>, Exhausted> {
        let (machine, state) = (self.machine, &self.state);
        let mut moves = Vec::new();
        let mut previous: Option<usize> = None;
        for thread in self.reducer.threads(state) {
            let is_twin = |other: usize| {
                machine.node_of(other) == machine.node_of(thread)
                    && state.values[machine.block(other)] == state.values[machine.block(thread)]
            };
            if !previous.replace(thread).is_some_and(is_twin) {
                let request = machine.request(state, thread);
                moves.extend(
                    machine
                        .choices(state, thread, &request)
                        .take(MOST_MOVES)
                        .map(|choice| Move { thread, choice }),
                );
            }
        }
        if moves.len() < MOST_MOVES {
            Ok(moves)
        } else {
            Err(Exhausted)
        }
    }

    fn is_full(&self, account: &Account) -> bool {
        let stored = self.store.weight() + self.edges.as_ref().map_or(0, Vec::len) as u64 / 16;
        stored >= account.budget.states.min(u32::MAX.into())
    }

    fn arrive(&mut self, parent: usize, account: &mut Account) -> Result<(), Exhausted> {
        account.charge(2 + self.state.irregulars.take_work())?;
        account.charge_counters(2 * self.machine.slots)?;
        if self.state.overflowed || self.is_full(account) {
            return Err(Exhausted);
        }
        sort_threads(self.machine, &mut self.state.values);
        let number = self.store.insert(&self.state.values);
        if number == self.parents.len() {
            self.parents.push(parent as u32);
        }
        if let Some(edges) = &mut self.edges {
            edges.push((number as u32, parent as u32));
        }
        Ok(())
    }

    /// The first state from which the process cannot finish. With daemons, one in which some node
    /// waits for ever says more, though a daemon may tick on.
    fn first_doomed(&mut self) -> Option<usize> {
        let edges = self.edges.as_mut()?;
        edges.sort_unstable();
        let mut can_finish = vec![false; self.store.len()];
        let mut open = self.finished.clone();
        while let Some(number) = open.pop() {
            if !std::mem::replace(&mut can_finish[number as usize], true) {
                let first = edges.partition_point(|&(to, _)| to < number);
                open.extend(
                    edges[first..]
                        .iter()
                        .take_while(|&&(to, _)| to == number)
                        .map(|&(_, from)| from),
                );
            }
        }
        let doomed = (0..can_finish.len()).filter(|&number| !can_finish[number]);
        let looked_at = if self.machine.process.nodes().iter().any(|node| node.daemon) {
            DOOMED_STATES_LOOKED_AT
        } else {
            0
        };
        self.stuck = doomed.clone().take(looked_at).find(|&number| {
            self.store.load(number, &mut self.state.values);
            has_failed(self.machine, &self.state)
        });
        self.stuck.or_else(|| doomed.clone().next())
    }

    /// Walks the stored path again with the threads under their real names.
    fn into_run(mut self, target: usize) -> Run {
        let mut path: Vec<usize> = std::iter::successors(Some(target), |&number| {
            (number > 0).then(|| self.parents[number] as usize)
        })
        .collect();
        path.pop();
        self.state.values.clone_from(&self.origin);
        self.state.overflowed = false;
        let mut wanted = self.origin.clone();
        let mut stretches = Vec::new();
        for &number in path.iter().rev() {
            self.store.load(number, &mut wanted);
            stretches.push(Stretch::Move(self.move_to(&wanted)));
        }
        let end = if self.stuck.is_some() {
            End::Stuck
        } else {
            self.circle(&mut stretches)
        };
        Run {
            stretches,
            overrun: Vec::new(),
            end,
            state: self.state,
        }
    }

    fn move_to(&mut self, wanted: &[u64]) -> Move {
        let machine = self.machine;
        let before = State {
            values: self.state.values.clone(),
            ..State::default()
        };
        for thread in 0..machine.thread_count() {
            let request = machine.request(&before, thread);
            for choice in machine.choices(&before, thread, &request).take(MOST_MOVES) {
                let next = Move { thread, choice };
                machine.step(&mut self.state, next, &mut ());
                let mut sorted = self.state.values.clone();
                sort_threads(machine, &mut sorted);
                if !std::mem::take(&mut self.state.overflowed) && sorted == wanted {
                    return next;
                }
                self.state.values.copy_from_slice(&before.values);
            }
        }
        unreachable!("a stored state follows from its parent")
    }

    /// From a doomed state in a space without dead ends, goes on until a state comes again.
    fn circle(&mut self, stretches: &mut Vec<Stretch>) -> End {
        let mut seen = HashMap::new();
        loop {
            if let Some(first) = seen.insert(self.state.values.clone(), stretches.len()) {
                return End::Circling(stretches.split_off(first).into());
            }
            // The search chose its moves with the threads sorted, so look there and map back.
            let real = self.state.values.clone();
            sort_threads(self.machine, &mut self.state.values);
            let next = self.moves().expect("the search went through here")[0];
            self.machine.step(&mut self.state, next, &mut ());
            let mut wanted = std::mem::replace(&mut self.state.values, real);
            sort_threads(self.machine, &mut wanted);
            stretches.push(Stretch::Move(self.move_to(&wanted)));
        }
    }
}

/// Puts each node's threads in order, so that states that differ only in naming are one.
fn sort_threads(machine: &Machine, values: &mut [u64]) {
    for node in 0..machine.programs.len() {
        let threads = machine.threads_of(node);
        for unsorted in threads.start + 1..threads.end {
            for thread in (threads.start + 1..=unsorted).rev() {
                let pair = &mut values[machine.block(thread - 1).start..machine.block(thread).end];
                let (left, right) = pair.split_at_mut(pair.len() / 2);
                if left <= right {
                    break;
                }
                left.swap_with_slice(right);
            }
        }
    }
}
