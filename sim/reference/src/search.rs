//! Every move of every thread from every state, with no reduction.

use std::collections::HashSet;
use std::fmt;
use std::rc::Rc;

use forebay_engine::Verdict;
use forebay_model::{Cause, Draft};

use crate::graph::Graph;
use crate::interpreter::State;
use crate::runs::Ending;

/// A copy with more rows than this is taken to grow without end.
const MOST_WAITING: u64 = 200;

/// What holds for a process of known sizes.
#[derive(Clone)]
pub struct Truth {
    /// Never `Unknown`.
    pub verdict: Verdict,
    /// Each cause that some witness could show.
    pub causes: HashSet<Cause>,
    /// Whether some run ends with unfinished threads of which none can move.
    pub can_stop_dead: bool,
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
            if overflows || space.states.len() > most_states {
                return None;
            }
            let mut moved = false;
            for thread in 0..graph.node_of.len() {
                for way in graph.ways(&state, thread) {
                    let mut next = State::clone(&state);
                    graph.advance(&mut next, thread, way);
                    let to = *known.entry(Rc::new(next)).or_insert_with_key(|next| {
                        space.states.push(next.clone());
                        space.predecessors.push(Vec::new());
                        space.states.len() - 1
                    });
                    space.predecessors[to].push(from);
                    space.can_move[thread].push(from);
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

    fn causes(&self, graph: &Graph<'a>, dead: &[usize], rests: &[bool]) -> HashSet<Cause> {
        let threads = || 0..graph.node_of.len();
        let sends = |state: usize, thread| graph.waits_to_send(&self.states[state], thread);
        let cause = |&state: &usize| match threads().any(|thread| sends(state, thread)) {
            true => Cause::Backpressure,
            false => Cause::Starvation,
        };
        let mut causes: HashSet<Cause> = dead.iter().map(cause).collect();
        if rests.contains(&false) {
            causes.insert(Cause::Livelock);
            for thread in threads() {
                let moves_again = self.reaches(&self.can_move[thread]);
                if (0..rests.len()).any(|state| !moves_again[state] && sends(state, thread)) {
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
    let graph = Graph::new(draft);
    let space = Space::of(&graph, most_states)?;
    let (finished, dead): (Vec<usize>, Vec<usize>) =
        (space.at_rest.iter()).partition(|&&state| space.states[state].all_finished());
    let can_finish = space.reaches(&finished);
    let rests = space.reaches(&space.at_rest);
    let restless = (0..rests.len()).filter(|&state| !rests[state]);
    let ending = |state: usize| Ending::of(&graph, &space.states[state]);
    Some(Truth {
        hung: restless.chain(dead.iter().copied()).map(ending).collect(),
        verdict: match (can_finish[0], can_finish.contains(&false)) {
            (false, _) => Verdict::Hangs,
            (true, true) => Verdict::MayHang,
            (true, false) => Verdict::Safe,
        },
        causes: space.causes(&graph, &dead, &rests),
        can_stop_dead: !dead.is_empty(),
        states: space.states.len(),
    })
}
