//! Counts the identical readers of split queues as the threads of one node, which is how they act.
//!
//! Alone, each such reader may have got no row at all. Together they got all that was sent, and for
//! threads, counting can say so.

use hashbrown::HashMap;

use forebay_model::machine::Machine;
use forebay_model::routine::Routine;
use forebay_model::{Node, Process};

/// The process with each pool as one node, and for each of its nodes the first that it stands for.
/// `None` if there is no pool.
pub(super) fn pooled(machine: &Machine) -> Option<(Process, Vec<usize>)> {
    let process = machine.process;
    process.queues().iter().find(|queue| queue.split)?;
    let (mut nodes, mut firsts): (Vec<Node>, Vec<usize>) = (Vec::new(), Vec::new());
    let mut pools: HashMap<Node, usize> = HashMap::new();
    for (index, node) in process.nodes().iter().enumerate() {
        let inputs = &process.wiring(index).inputs;
        let acts_as_a_thread = !inputs.is_empty()
            && inputs.iter().all(|&copy| process.queue_of(copy).split)
            && !Routine::of(node).intake.refuses_an_input()
            && machine.awaited_by[index].is_empty();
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
