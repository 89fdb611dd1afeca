//! Short scripts that race, one of whose paths leads into a trap.
//!
//! Most races change no verdict, so a search could skip one unnoticed. Here the verdict says
//! whether one arm of one `select` can be taken, or one count of rows can arrive.

use forebay_model::process::{Arm, Draft, Event, Node, Step};

use crate::dice::Dice;

/// Two to four scripted nodes with priorities, closed ends and queues that drop.
pub fn racy(dice: &mut Dice) -> Draft {
    let mut draft = Draft::new("racy").system(dice.pick(&[1, 1, 1, 2]), dice.pick(&[1, 1, 2]));
    let count = dice.between(2, 4) as usize;
    draft.nodes = (0..count).map(|n| Node::new(format!("n{n}"))).collect();
    for queue in 0..dice.between(2, 4) {
        add_queue(dice, &mut draft, format!("q{queue}"));
    }
    for (index, node) in draft.nodes.iter_mut().enumerate() {
        if index > 0 && dice.percent(8) {
            node.after.push(format!("n{}", dice.index(index)));
        }
        if !node.inputs.is_empty() && dice.percent(12) {
            node.threads = 2;
            continue;
        }
        let mut steps = steps(dice, node, 2);
        steps.extend(node.inputs.iter().cloned().map(Step::CloseInput));
        node.script = Some(steps);
    }
    set_trap(dice, &mut draft);
    draft
}

fn add_queue(dice: &mut Dice, draft: &mut Draft, queue: String) {
    let last = draft.nodes.len() - 1;
    let writer = dice.index(last);
    let reader = writer + 1 + dice.index(last - writer);
    let (writer, reader) = match dice.percent(12) {
        true => (reader, writer),
        false => (writer, reader),
    };
    draft.nodes[writer].outputs.push(queue.clone());
    draft.nodes[reader].inputs.push(queue.clone());
    let second = dice.index(last);
    if ![writer, reader].contains(&second) && dice.percent(50) {
        draft.nodes[second].outputs.push(queue.clone());
    }
    let queue = draft.queues.entry(queue).or_default();
    queue.drops = dice.percent(25);
    queue.initial = dice.percent(30).into();
}

fn steps(dice: &mut Dice, node: &Node, depth: u64) -> Vec<Step> {
    let least = u64::from(depth == 2);
    (0..dice.between(least, 2 * depth))
        .filter_map(|_| step(dice, node, depth))
        .collect()
}

fn step(dice: &mut Dice, node: &Node, depth: u64) -> Option<Step> {
    let rows = dice.pick(&[1, 1, 2]);
    Some(match (event(dice, node)?, dice.below(12)) {
        (first, 7..) => {
            let events = [first, event(dice, node)?];
            let arms = events.map(|on| Arm {
                on,
                then: steps(dice, node, depth - 1),
            });
            Step::Select {
                priority: dice.percent(65),
                arms: arms.into(),
            }
        }
        (Event::Send(queue), 6) => Step::CloseOutput(queue),
        (Event::Send(queue), _) => Step::Send { queue, rows },
        (Event::End(queue), 4..) => Step::CloseInput(queue),
        (Event::Receive(queue) | Event::End(queue), 2..) => Step::Receive { queue, rows },
        (Event::Receive(queue) | Event::End(queue), _) => Step::Each {
            queue,
            rows,
            body: steps(dice, node, depth - 1),
        },
        _ => return None,
    })
}

fn event(dice: &mut Dice, node: &Node) -> Option<Event> {
    let inputs = node.inputs.iter().cloned();
    let outputs = node.outputs.iter().chain(&node.outputs).cloned();
    let events: Vec<Event> = (inputs.clone().map(Event::Receive))
        .chain(outputs.map(Event::Send))
        .chain(inputs.map(Event::End))
        .collect();
    (!events.is_empty()).then(|| dice.pick(&events))
}

/// The trap is an endless loop, or a wait for a queue that only the node itself writes.
fn set_trap(dice: &mut Dice, draft: &mut Draft) {
    let mut places = Vec::new();
    for (index, node) in draft.nodes.iter_mut().enumerate() {
        let mut found = Vec::new();
        branches(node.script.iter_mut().flatten(), &mut |_| found.push(index));
        places.extend(found.into_iter().enumerate());
    }
    if places.is_empty() {
        return;
    }
    let (place, index) = dice.pick(&places);
    let node = &mut draft.nodes[index];
    let trap = if dice.percent(25) {
        Step::Repeat {
            times: None,
            body: Vec::new(),
        }
    } else {
        node.inputs.push("trap".into());
        node.outputs.push("trap".into());
        Step::Drain("trap".into())
    };
    let mut seen = 0..;
    branches(node.script.iter_mut().flatten(), &mut |branch| {
        branch.extend((seen.next() == Some(place)).then(|| trap.clone()))
    });
}

/// Visits the lists of steps that run only if a race went one way.
fn branches<'a>(
    steps: impl IntoIterator<Item = &'a mut Step>,
    visit: &mut dyn FnMut(&mut Vec<Step>),
) {
    for step in steps {
        let inner = match step {
            Step::Select { arms, .. } => arms.iter_mut().map(|arm| &mut arm.then).collect(),
            Step::Each { body, .. } => vec![body],
            _ => Vec::new(),
        };
        for branch in inner {
            branches(branch.iter_mut(), visit);
            visit(branch);
        }
    }
}
