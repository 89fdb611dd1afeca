//! The inputs and outputs that a script has without listing them.

use forebay_model::process::{Draft, Event, Like, Node, Step};

/// The lists of steps inside a step.
pub fn parts(step: &mut Step) -> Vec<&mut Vec<Step>> {
    match step {
        Step::Repeat { body, .. } | Step::Each { body, .. } => vec![body],
        Step::Select { arms, .. } => arms.iter_mut().map(|arm| &mut arm.then).collect(),
        Step::Choose(branches) => branches.iter_mut().collect(),
        _ => Vec::new(),
    }
}

/// Whether some step of the node's script, at any depth, is so.
pub fn has_step(node: &Node, is_so: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    node.each_step(|step| found |= is_so(step));
    found
}

/// Whether the node's script sends to this queue, by a step or by an arm. A `flush` counts.
pub fn sends_to(node: &Node, name: &str) -> bool {
    has_step(node, |step| match step {
        Step::Send { queue, .. } | Step::Flush(queue) => queue == name,
        Step::Select { arms, .. } => {
            (arms.iter()).any(|arm| matches!(&arm.on, Event::Send(queue) if queue == name))
        }
        _ => false,
    })
}

pub fn spawns(spawner: &Node, task: &Node) -> bool {
    has_step(
        spawner,
        |step| matches!(step, Step::Spawn(name) if *name == task.name),
    )
}

pub fn starts(starter: &Node, node: &Node) -> bool {
    has_step(
        starter,
        |step| matches!(step, Step::Start(name) if *name == node.name),
    )
}

/// The draft with every input and output listed.
pub fn with_ports(draft: &Draft) -> Draft {
    let mut draft = draft.clone();
    for node in &mut draft.nodes {
        let mut used = Node::new("");
        note_ports(node.script.as_deref().unwrap_or_default(), &mut used);
        if node.inputs.is_empty() {
            node.inputs = used.inputs;
        }
        if node.outputs.is_empty() {
            node.outputs = used.outputs;
        }
    }
    while draft.like == Some(Like::Rust) && give_spawners_shares(&mut draft) {}
    draft
}

/// Says whether the name is new.
fn note(list: &mut Vec<String>, name: &String) -> bool {
    let is_new = !list.contains(name);
    list.extend(is_new.then(|| name.clone()));
    is_new
}

fn note_ports(steps: &[Step], used: &mut Node) {
    for step in steps {
        match step {
            Step::Receive { queue, .. } | Step::Drain(queue) | Step::CloseInput(queue) => {
                note(&mut used.inputs, queue);
            }
            Step::Send { queue, .. } | Step::Flush(queue) | Step::CloseOutput(queue) => {
                note(&mut used.outputs, queue);
            }
            Step::Each { queue, body, .. } => {
                note(&mut used.inputs, queue);
                note_ports(body, used);
            }
            Step::Repeat { body, .. } => note_ports(body, used),
            Step::Choose(branches) => branches.iter().for_each(|steps| note_ports(steps, used)),
            Step::Select { arms, .. } => {
                for arm in arms {
                    match &arm.on {
                        Event::Receive(queue) | Event::End(queue) => note(&mut used.inputs, queue),
                        Event::Send(queue) => note(&mut used.outputs, queue),
                        _ => false,
                    };
                    note_ports(&arm.then, used);
                }
            }
            _ => {}
        }
    }
}

/// Says whether any spawner gained a share, which its own spawner then needs too.
fn give_spawners_shares(draft: &mut Draft) -> bool {
    let mut gained = false;
    for task in draft.nodes.clone() {
        for spawner in draft.nodes.iter_mut().filter(|node| spawns(node, &task)) {
            for (held, names) in [
                (&mut spawner.inputs, &task.inputs),
                (&mut spawner.outputs, &task.outputs),
            ] {
                for name in names {
                    gained |= draft.channels.contains_key(name) && note(held, name);
                }
            }
        }
    }
    gained
}
