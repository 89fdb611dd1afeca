//! Scripts for the nodes of a stream file whose behaviour the keys cannot say.

use std::collections::HashSet;

use forebay_model::Node;
use forebay_model::process::{Arm, Event, Step};

use super::statement::Statement;

/// A script has steps for each pair of an input and an output.
const MOST_STEPS: usize = 100;

/// Whether a script could stand for the node without losing a key.
pub(super) fn fits(node: &Node, statement: &Statement) -> bool {
    let distinct: HashSet<&String> = node.inputs.iter().collect();
    let steps = (node.inputs.len() + 1) * (node.outputs.len() + 2);
    *node == node.bare().outputs(&statement.outputs)
        && !distinct.is_empty()
        && distinct.len() == node.inputs.len()
        && steps <= MOST_STEPS
}

/// One row to each queue.
pub(super) fn sends(queues: &[String]) -> Vec<Step> {
    let send = |queue: &String| Step::Send {
        queue: queue.clone(),
        rows: 1,
    };
    queues.iter().map(send).collect()
}

/// Runs `body` for each row of whichever of these queues has one, until all have ended.
pub(super) fn for_each_row(queues: &[String], body: Vec<Step>) -> Step {
    if let [queue] = queues {
        return Step::Each {
            queue: queue.clone(),
            rows: 1,
            body,
        };
    }
    let arm = |queue: &String| Arm {
        on: Event::Receive(queue.clone()),
        then: body.clone(),
    };
    let select = Step::Select {
        priority: false,
        arms: queues.iter().map(arm).collect(),
    };
    Step::Repeat {
        times: None,
        body: vec![select],
    }
}
