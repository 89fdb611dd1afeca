//! Single runs, for processes that are too large to search.

use forebay_model::Draft;

use crate::deadlock::Deadlocks;
use crate::dice::Dice;
use crate::graph::Graph;
use crate::interpreter::State;
use crate::ports::with_ports;

/// With more tasks of one node alive, a run gives no answer.
const MOST_TASKS: u32 = 32;

/// Where one run came to rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ending {
    /// The rows in each copy.
    pub waiting: Vec<u64>,
    /// For each node.
    pub finished: Vec<bool>,
}

impl Ending {
    pub(super) fn of(graph: &Graph, state: &State) -> Self {
        let (copies, nodes) = (0..graph.copies.len(), 0..graph.nodes.len());
        Self {
            waiting: copies.map(|copy| state.waiting(copy)).collect(),
            finished: nodes.map(|node| graph.has_finished(state, node)).collect(),
        }
    }
}

/// Lets the threads move in turn until none can, or gives `None` after `most_rounds` turns each.
pub fn run_once(draft: &Draft, most_rounds: u64) -> Option<Ending> {
    let draft = with_ports(draft);
    let graph = Graph::new(&draft, MOST_TASKS);
    let mut state = graph.start();
    for _ in 0..most_rounds {
        let mut moved = false;
        for thread in 0..graph.node_of.len() {
            if let Some(&chosen) = graph.moves(&state, thread).first() {
                graph.advance(&mut state, chosen);
                moved = true;
            }
        }
        if !moved {
            return (!state.common.lacks_a_thread).then(|| Ending::of(&graph, &state));
        }
    }
    None
}

/// Runs a process that always comes to rest.
pub fn run_unfairly(draft: &Draft, dice: &mut Dice) -> Ending {
    let draft = with_ports(draft);
    let graph = Graph::new(&draft, MOST_TASKS);
    let rest = unfair_rest(&graph, dice, u64::MAX).expect("few tasks");
    Ending::of(&graph, &rest)
}

/// Whether an unfair run of at most so many moves stops where some node must still finish.
pub fn stops_dead(draft: &Draft, dice: &mut Dice, most_moves: u64) -> bool {
    let draft = with_ports(draft);
    let graph = Graph::new(&draft, MOST_TASKS);
    unfair_rest(&graph, dice, most_moves).is_some_and(|rest| !graph.is_done(&rest))
}

/// A run also ends in a deadlock of daemons.
///
/// Hangs need long spells in which some threads are starved and the data leans one way, so each
/// spell has its own ranking and its own leanings.
fn unfair_rest<'a>(graph: &Graph<'a>, dice: &mut Dice, mut moves_left: u64) -> Option<State<'a>> {
    let mut state = graph.start();
    let mut ranking: Vec<(usize, usize)> =
        (0..graph.node_of.len()).map(|thread| (thread, 0)).collect();
    let longest_spell = dice.pick(&[1, 6, 40, 400]);
    let deadlocks = Deadlocks::new(graph);
    while !state.common.lacks_a_thread {
        if !deadlocks.among(&state).is_empty() {
            return Some(state);
        }
        dice.shuffle(&mut ranking);
        ranking
            .iter_mut()
            .for_each(|(_, leaning)| *leaning = dice.index(6));
        for _ in 0..dice.between(1, longest_spell) {
            let next = ranking.iter().find_map(|&(thread, leaning)| {
                let moves = graph.moves(&state, thread);
                Some(moves[leaning.checked_rem(moves.len())?])
            });
            match next {
                Some(chosen) => graph.advance(&mut state, chosen),
                None => return (!state.common.lacks_a_thread).then_some(state),
            }
            moves_left = moves_left.checked_sub(1)?;
        }
    }
    None
}
