//! Every move of every thread from every state, with no reduction.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

use forebay_engine::Verdict;
use forebay_model::{Cause, Draft};

use crate::deadlock::Deadlocks;
use crate::graph::Graph;
use crate::interpreter::State;
use crate::ports::with_ports;
use crate::runs::Ending;

/// A copy with more rows than this is taken to grow without end.
const MOST_WAITING: u64 = 200;
/// So is a variable that is this far from where it began.
const MOST_CHANGE: u64 = 20;
/// With more tasks of one node alive, the search gives no answer.
const MOST_TASKS: u32 = 5;

/// What holds for a process of known sizes.
#[derive(Clone)]
pub struct Truth {
    /// Never `Unknown`.
    pub verdict: Verdict,
    /// Each cause that some witness could show.
    pub causes: HashSet<Cause>,
    /// Whether some run ends where no thread can move, though some must still finish.
    pub can_stop_dead: bool,
    /// Whether daemons can come to wait only for each other, before the rest have finished.
    pub can_deadlock: bool,
    pub states: usize,
    /// How a hang can look once it is at rest, or can never come to rest.
    pub hung: HashSet<Ending>,
}

impl fmt::Debug for Truth {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} {:?}", self.verdict, self.causes)
    }
}

struct Space<'a> {
    states: Vec<Rc<State<'a>>>,
    predecessors: Vec<Vec<usize>>,
    /// For each thread, the states in which it can move.
    can_move: Vec<Vec<usize>>,
    at_rest: Vec<usize>,
}

impl<'a> Space<'a> {
    fn of(graph: &Graph<'a>, most_states: usize) -> Option<Self> {
        let start = Rc::new(graph.start());
        let mut known = hashbrown::HashMap::new();
        known.insert(start.clone(), 0);
        let mut space = Self {
            states: vec![start],
            predecessors: vec![Vec::new()],
            can_move: vec![Vec::new(); graph.node_of.len()],
            at_rest: Vec::new(),
        };
        let mut from = 0;
        while let Some(state) = space.states.get(from).cloned() {
            let overflows = (0..graph.copies.len()).any(|copy| state.waiting(copy) > MOST_WAITING);
            let drifts = (state.common.variables.iter())
                .any(|(name, now)| now.abs_diff(graph.draft.variables[*name].first) > MOST_CHANGE);
            if overflows
                || drifts
                || state.common.lacks_a_thread
                || space.states.len() > most_states
            {
                return None;
            }
            let mut moved = false;
            for thread in 0..graph.node_of.len() {
                for chosen in graph.moves(&state, thread) {
                    let mut next = State::clone(&state);
                    graph.advance(&mut next, chosen);
                    let to = *known.entry(Rc::new(next)).or_insert_with_key(|next| {
                        space.states.push(next.clone());
                        space.predecessors.push(Vec::new());
                        space.states.len() - 1
                    });
                    space.predecessors[to].push(from);
                    for part in [chosen.mover].into_iter().chain(chosen.receiver) {
                        space.can_move[part.thread].push(from);
                    }
                    moved = true;
                }
            }
            space.at_rest.extend((!moved).then_some(from));
            from += 1;
        }
        Some(space)
    }

    /// For each state, whether one of `goals` can be reached from it.
    fn reaches(&self, goals: &[usize]) -> Vec<bool> {
        let mut reaches = vec![false; self.states.len()];
        let mut pending = goals.to_vec();
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut reaches[state], true) {
                pending.extend(&self.predecessors[state]);
            }
        }
        reaches
    }

    /// Also holds the rule to what it claims: the threads of a deadlock never move again.
    fn has_deadlock(&self, graph: &Graph<'a>) -> bool {
        let deadlocks = Deadlocks::new(graph);
        let mut moves_again = HashMap::new();
        for (number, state) in self.states.iter().enumerate() {
            for thread in deadlocks.among(state) {
                let from = moves_again.entry(thread);
                let from = from.or_insert_with(|| self.reaches(&self.can_move[thread]));
                assert!(!from[number], "thread {thread} gets out of a deadlock");
            }
        }
        !moves_again.is_empty()
    }

    fn causes(
        &self,
        graph: &Graph<'a>,
        dead: &[usize],
        restless: &[usize],
        can_finish: &[bool],
    ) -> HashSet<Cause> {
        let threads = || 0..graph.node_of.len();
        let sends = |state: usize, thread| graph.waits_to_send(&self.states[state], thread);
        let cause = |&state: &usize| match threads().any(|thread| sends(state, thread)) {
            _ if self.states[state].common.has_panicked => Cause::Panic,
            true => Cause::Backpressure,
            false => Cause::Starvation,
        };
        let mut causes: HashSet<Cause> = dead.iter().map(cause).collect();
        if !restless.is_empty() {
            causes.insert(Cause::Livelock);
            for thread in threads() {
                let moves_again = self.reaches(&self.can_move[thread]);
                let is_stuck = |state: usize| !can_finish[state] && !moves_again[state];
                if (0..can_finish.len()).any(|state| is_stuck(state) && sends(state, thread)) {
                    causes.insert(Cause::Backpressure);
                }
            }
        }
        causes
    }
}

/// The exact verdict on a valid draft whose sources all have sizes (see `with_rows`), or `None`
/// if it has more states than `most_states`.
pub fn explore(draft: &Draft, most_states: usize) -> Option<Truth> {
    let draft = with_ports(draft);
    let graph = Graph::new(&draft, MOST_TASKS);
    let space = Space::of(&graph, most_states)?;
    let states = || 0..space.states.len();
    let done = Vec::from_iter(states().filter(|&state| graph.is_done(&space.states[state])));
    let can_finish = space.reaches(&done);
    let rests = space.reaches(&space.at_rest);
    let dead = Vec::from_iter((space.at_rest.iter().copied()).filter(|&state| !can_finish[state]));
    let restless = Vec::from_iter(states().filter(|&state| !rests[state] && !can_finish[state]));
    let ending = |&state: &usize| Ending::of(&graph, &space.states[state]);
    let can_deadlock = space.has_deadlock(&graph);
    Some(Truth {
        can_deadlock,
        hung: restless.iter().chain(&dead).map(ending).collect(),
        verdict: match (can_finish[0], can_deadlock || can_finish.contains(&false)) {
            (false, _) => Verdict::Hangs,
            (true, true) => Verdict::MayHang,
            (true, false) => Verdict::Safe,
        },
        causes: space.causes(&graph, &dead, &restless, &can_finish),
        can_stop_dead: !dead.is_empty(),
        states: space.states.len(),
    })
}
