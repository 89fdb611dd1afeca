//! Small processes in which some nodes are scripts that only pass rows on.

use forebay_model::process::{Arm, Event, Read, Step};
use forebay_model::{Draft, Node};

use crate::dice::Dice;
use crate::shapes::{contended, small};

pub fn with_pumps(dice: &mut Dice) -> Draft {
    let mut draft = dice.pick(&[small, contended])(dice);
    for node in &mut draft.nodes {
        let is_distinct = node
            .inputs
            .iter()
            .all(|own| node.inputs.iter().filter(|other| *other == own).count() == 1);
        if node.read == Read::Any && !node.inputs.is_empty() && is_distinct && dice.percent(70) {
            *node = pump(dice, node);
        }
    }
    draft
}

fn pump(dice: &mut Dice, node: &Node) -> Node {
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
    let body = Vec::from_iter(node.outputs.iter().map(send));
    let arm = |queue: &String| Arm {
        on: Event::Receive(queue.clone()),
        then: body.clone(),
    };
    let step = match &node.inputs[..] {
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
    };
    node.bare().script([step])
}
