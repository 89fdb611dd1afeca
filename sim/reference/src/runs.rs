//! Single runs, for processes that are too large to search.

use forebay_model::Draft;

use crate::dice::Dice;
use crate::graph::Graph;
use crate::interpreter::State;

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
    let graph = Graph::new(draft);
    let mut state = graph.start();
    for _ in 0..most_rounds {
        let mut moved = false;
        for thread in 0..graph.node_of.len() {
            if let Some(&way) = graph.ways(&state, thread).first() {
                graph.advance(&mut state, thread, way);
                moved = true;
            }
        }
        if !moved {
            return Some(Ending::of(&graph, &state));
        }
    }
    None
}

/// Runs a process that always comes to rest. Hangs need long spells in which some threads are
/// starved and the data leans one way, so each spell has its own ranking and its own leanings.
pub fn run_unfairly(draft: &Draft, dice: &mut Dice) -> Ending {
    let graph = Graph::new(draft);
    let mut state = graph.start();
    let mut ranking: Vec<(usize, usize)> =
        (0..graph.node_of.len()).map(|thread| (thread, 0)).collect();
    let longest_spell = dice.pick(&[1, 6, 40, 400]);
    loop {
        dice.shuffle(&mut ranking);
        ranking
            .iter_mut()
            .for_each(|(_, leaning)| *leaning = dice.index(6));
        for _ in 0..dice.between(1, longest_spell) {
            let next = ranking.iter().find_map(|&(thread, leaning)| {
                let ways = graph.ways(&state, thread);
                Some((thread, ways[leaning.checked_rem(ways.len())?]))
            });
            match next {
                Some((thread, way)) => graph.advance(&mut state, thread, way),
                None => return Ending::of(&graph, &state),
            }
        }
    }
}
