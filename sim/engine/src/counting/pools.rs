//! Counts the identical readers of split queues as the threads of one node, which is how they act.
//!
//! Alone, each such reader may have got no row at all. Together they got all that was sent, and for
//! threads, counting can say so.

use hashbrown::{HashMap, HashSet};

use forebay_model::routine::Routine;
use forebay_model::{Node, Process};

/// The process with each pool as one node, and for each of its nodes the first that it stands for.
/// `None` if there is no pool.
pub(super) fn pooled(process: &Process) -> Option<(Process, Vec<usize>)> {
    process.queues().iter().find(|queue| queue.split)?;
    let awaited: HashSet<&String> = process
        .nodes()
        .iter()
        .flat_map(|node| &node.after)
        .collect();
    let (mut nodes, mut firsts): (Vec<Node>, Vec<usize>) = (Vec::new(), Vec::new());
    let mut pools: HashMap<Node, usize> = HashMap::new();
    for (index, node) in process.nodes().iter().enumerate() {
        let inputs = &process.wiring(index).inputs;
        let acts_as_a_thread = !inputs.is_empty()
            && inputs.iter().all(|&copy| process.queue_of(copy).split)
            && !Routine::of(node).intake.refuses_an_input()
            && !awaited.contains(&node.name);
        let mut keys = node.clone().at(None);
        (keys.name, keys.threads) = (String::new(), 1);
        let pool = acts_as_a_thread.then(|| *pools.entry(keys).or_insert(nodes.len()));
        match pool.and_then(|pool| nodes.get_mut(pool)) {
            Some(first) => first.threads = first.threads.saturating_add(node.threads),
            None => {
                nodes.push(node.clone());
                firsts.push(index);
            }
        }
    }
    let mut draft = process.to_draft();
    draft.nodes = nodes;
    (firsts.len() < process.nodes().len()).then_some((draft.build().ok()?, firsts))
}
