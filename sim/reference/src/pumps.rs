//! Small processes in which some nodes are scripts that only pass rows on.

use forebay_model::process::{Arm, Event, Read, Step};
use forebay_model::{Draft, Node};

use crate::dice::Dice;
use crate::shapes::{contended, small};

pub fn with_pumps(dice: &mut Dice) -> Draft {
    let mut draft = dice.pick(&[small, contended])(dice);
    let names = Vec::from_iter(draft.nodes.iter().map(|node| node.name.clone()));
    for node in &mut draft.nodes {
        let is_distinct = node
            .inputs
            .iter()
            .all(|input| node.inputs.iter().filter(|other| *other == input).count() == 1);
        if node.read == Read::Any && !node.inputs.is_empty() && is_distinct && dice.percent(70) {
            *node = node.bare().script(phases(dice, node, &names));
        }
    }
    draft
}

/// One pump for all inputs or one for each, and now and then a send, a close or a wait among them.
fn phases(dice: &mut Dice, node: &Node, nodes: &[String]) -> Vec<Step> {
    let width = dice.pick(&[1, node.inputs.len(), node.inputs.len()]);
    let pumps = node.inputs.chunks(width);
    let mut steps = Vec::from_iter(pumps.map(|inputs| pump(dice, inputs, &node.outputs)));
    for _ in 0..dice.pick(&[0, 0, 1, 2, 3]) {
        let output = node.outputs.get(dice.index(node.outputs.len() + 1));
        let other = &nodes[dice.index(nodes.len())];
        let step = match output.cloned() {
            Some(queue) if dice.percent(60) => Step::CloseOutput(queue),
            Some(queue) => Step::Repeat {
                times: Some(dice.between(1, 3)),
                body: vec![Step::Send { queue, rows: 1 }],
            },
            None if *other == node.name => continue,
            None => Step::Wait(vec![other.clone()]),
        };
        let anywhere = dice.index(steps.len() + 1);
        steps.insert(dice.pick(&[anywhere, steps.len()]), step);
    }
    steps
}

fn pump(dice: &mut Dice, inputs: &[String], outputs: &[String]) -> Step {
    let send = |queue: &String| {
        let send = Step::Send {
            queue: queue.clone(),
            rows: 1,
        };
        if dice.percent(40) {
            Step::Choose(vec![vec![send], Vec::new()])
        } else {
            send
        }
    };
    let body = Vec::from_iter(outputs.iter().map(send));
    let arm = |queue: &String| Arm {
        on: Event::Receive(queue.clone()),
        then: body.clone(),
    };
    match inputs {
        [queue] if body.is_empty() => Step::Drain(queue.clone()),
        [queue] => Step::Each {
            queue: queue.clone(),
            rows: dice.between(1, 2),
            body,
        },
        inputs => Step::Repeat {
            times: None,
            body: vec![Step::Select {
                priority: dice.percent(30),
                arms: inputs.iter().map(arm).collect(),
            }],
        },
    }
}
