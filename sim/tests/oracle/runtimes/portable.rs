//! The services that a real program can be written for.

use forebay_reference::{Dice, has_step, sends_to, with_ports};
use forebay_sim::process::{Arm, Capacity, Draft, Event, Keep, Like, Node, Rows, Step};

/// A service of the family, with an unbounded channel in place of each queue.
pub fn portable(dice: &mut Dice, family: fn(&mut Dice) -> Draft, like: Like) -> Draft {
    loop {
        let mut draft = with_ports(&family(dice));
        draft.queues.clear();
        for node in draft.nodes.clone() {
            for name in node.inputs.iter().chain(&node.outputs) {
                if !draft.channels.contains_key(name) {
                    draft = draft.channel(name, Capacity::Unbounded);
                }
            }
        }
        if draft.like == Some(like) && is_portable(&draft) {
            return draft;
        }
    }
}

pub fn is_portable(draft: &Draft) -> bool {
    let draft = with_ports(draft);
    draft.nodes.iter().all(|node| {
        let is_odd = |step: &Step| match step {
            Step::Select { priority, arms } => !can_select(&draft, *priority, arms),
            _ => false,
        };
        let mut ports = node.inputs.iter().chain(&node.outputs);
        ports.all(|name| draft.channels.contains_key(name))
            && script_of(node).is_some()
            && !has_step(node, is_odd)
    })
}

/// Go has no `prefer`, and its `select` cannot wait for permits. Neither runtime can wait for a
/// channel's end without taking its items.
fn can_select(draft: &Draft, priority: bool, arms: &[Arm]) -> bool {
    let has_items = |name: &String| {
        let sends = |node: &Node| match node.script {
            Some(_) => sends_to(node, name),
            None => node.outputs.contains(name),
        };
        draft
            .channels
            .get(name)
            .is_none_or(|channel| channel.initial > 0)
            || draft.nodes.iter().any(sends)
    };
    let is_go = draft.like == Some(Like::Go);
    let can_wait = |arm: &Arm| match &arm.on {
        Event::End(name) if has_items(name) => {
            !priority && arm_for(arms, &Event::Receive(name.clone())).is_some()
        }
        Event::Acquire { .. } if is_go => arm_for(arms, &Event::Default).is_some(),
        _ => true,
    };
    !(priority && is_go) && arms.iter().all(can_wait)
}

pub fn arm_for(arms: &[Arm], event: &Event) -> Option<usize> {
    arms.iter().position(|arm| arm.on == *event)
}

/// The node's script, or the loop that its keys stand for, if they are the simplest ones.
pub fn script_of(node: &Node) -> Option<Vec<Step>> {
    if node.script.is_some() {
        return node.script.clone();
    }
    let mut simple = node.bare().threads(node.threads);
    (simple.rows, simple.daemon, simple.copies) = (node.rows, node.daemon, node.copies);
    let send = |queue: &String| Step::Send {
        queue: queue.clone(),
        rows: 1,
    };
    let mut body = vec![Step::Repeat {
        times: Some(node.copies),
        body: node.outputs.iter().map(send).collect(),
    }];
    if node.keep == Keep::Any {
        (simple.keep, body) = (Keep::Any, vec![Step::Choose(vec![body, Vec::new()])]);
    }
    let step = match (&node.inputs[..], node.rows) {
        ([], Rows::Exactly(rows)) => Step::Repeat {
            times: Some(rows),
            body,
        },
        ([queue], _) => Step::Each {
            queue: queue.clone(),
            rows: 1,
            body,
        },
        _ => return None,
    };
    (simple == *node).then(|| vec![step])
}
