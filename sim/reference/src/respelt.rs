//! Nodes with keys, written again as scripts: ones that say the same, and ones that nearly do.

use forebay_model::process::{Arm, Event, Hold, Keep, Passes, Read, Step, Write};
use forebay_model::{Draft, Node};

use crate::dice::Dice;

/// The draft with a script for so many percent of the nodes whose keys one can stand for.
pub fn respelt(dice: &mut Dice, draft: &Draft, percent: u64) -> Draft {
    let mut scripted = draft.clone();
    for node in &mut scripted.nodes {
        let is_split = |queue: &String| draft.queues.get(queue).is_some_and(|queue| queue.split);
        if !node.inputs.iter().any(is_split)
            && dice.percent(percent)
            && let Some(steps) = script(dice, node)
        {
            *node = node.bare().threads(node.threads).script(steps);
        }
    }
    scripted
}

/// The draft with a step or two of its scripts changed, added or left out.
pub fn misspelt(dice: &mut Dice, draft: &Draft) -> Draft {
    let mut changed = draft.clone();
    let names = Vec::from_iter(draft.nodes.iter().map(|node| node.name.clone()));
    for _ in 0..dice.between(1, 3) {
        let mut next = changed.clone();
        let mut scripts =
            Vec::from_iter(next.nodes.iter_mut().filter(|node| node.script.is_some()));
        if scripts.is_empty() {
            break;
        }
        let node = scripts.swap_remove(dice.index(scripts.len()));
        let extra = extra_step(dice, node, &names);
        change(dice, node.script.as_mut().unwrap(), extra);
        if next.clone().build().is_ok() {
            changed = next;
        }
    }
    changed
}

fn extra_step(dice: &mut Dice, node: &Node, nodes: &[String]) -> Step {
    let ports = [&node.inputs[..], &node.outputs, &node.outputs].concat();
    let (port, rows) = (dice.index(ports.len().max(1)), dice.pick(&[1, 1, 2, 3]));
    let Some(queue) = ports.get(port).cloned().filter(|_| dice.percent(92)) else {
        return Step::Wait(vec![dice.pick(nodes)]);
    };
    match (port < node.inputs.len(), dice.below(4)) {
        (true, 0) => Step::CloseInput(queue),
        (true, 1) => Step::Drain(queue),
        (true, _) => Step::Receive { queue, rows },
        (false, 0) => Step::CloseOutput(queue),
        (false, 1) => Step::Flush(queue),
        (false, _) => Step::Send { queue, rows },
    }
}

fn change(dice: &mut Dice, steps: &mut Vec<Step>, extra: Step) {
    let at = dice.index(steps.len() + 1);
    let Some(step) = steps.get_mut(at) else {
        return steps.push(extra);
    };
    let mut branches = step.branches_mut();
    if !branches.is_empty() && dice.percent(60) {
        let branch = branches.swap_remove(dice.index(branches.len()));
        return change(dice, branch, extra);
    }
    match (step, dice.below(8)) {
        (Step::Send { rows, .. } | Step::Receive { rows, .. } | Step::Each { rows, .. }, 0..=2) => {
            *rows += dice.between(1, 2)
        }
        (Step::Select { priority, .. }, 0..=2) => *priority = true,
        (step, 3) => *step = Step::Choose(vec![vec![step.clone()], Vec::new()]),
        (step, 4) => *step = repeat(Some(dice.pick(&[2, 3, 1_000])), vec![step.clone()]),
        (_, 5) => steps.swap(0, at),
        (Step::Add { amount: value, .. } | Step::Set { value, .. }, 0..=2) => {
            *value += dice.pick(&[-1, 1])
        }
        (_, 6) => _ = steps.remove(at),
        _ => steps.insert(at, extra),
    }
}

fn script(dice: &mut Dice, node: &Node) -> Option<Vec<Step>> {
    let inputs = &node.inputs;
    let is_repeated = |input: &String| inputs.iter().filter(|other| *other == input).count() > 1;
    let has_script = node.script.is_some() || node.daemon;
    let counts_rows =
        node.hold != Hold::Rows(0) || node.most.is_some() || node.passes != Passes::First;
    if has_script || counts_rows || inputs.is_empty() || inputs.iter().any(is_repeated) {
        return None;
    }
    let emit = emit(dice, node)?;
    let has_one_stream = inputs.len() == 1 || node.read == Read::Join;
    let mut steps = Vec::new();
    if has_one_stream {
        steps.extend(inputs[1..].iter().rev().cloned().map(Step::Drain));
        steps.extend((node.skip > 0).then(|| receive(&inputs[0], node.skip)));
        steps.push(match node.keep {
            Keep::Fraction { kept, of } => fraction(&inputs[0], kept, of, emit),
            _ => each(dice, &inputs[0], emit),
        });
    } else if node.skip > 0 || matches!(node.keep, Keep::Fraction { .. }) {
        return None;
    } else if node.read == Read::Any {
        let arms = inputs.iter().map(|queue| on_row(queue, emit.clone()));
        steps.push(repeat(None, vec![select(arms.collect())]));
    } else if matches!(node.read, Read::Concat | Read::Zip) {
        for (input, queue) in inputs.iter().enumerate() {
            let later = inputs[input + 1..]
                .iter()
                .filter(|_| node.read == Read::Zip);
            let body = later.map(|other| receive(other, 1)).chain(emit.clone());
            steps.push(each(dice, queue, body.collect()));
        }
    } else {
        return None;
    }
    if let [only] = &node.outputs[..] {
        steps.extend(dice.percent(20).then(|| Step::CloseOutput(only.clone())));
    }
    Some(steps)
}

/// What follows a row that has passed.
fn emit(dice: &mut Dice, node: &Node) -> Option<Vec<Step>> {
    let send = |queue: &String, rows: u64| Step::Send {
        queue: queue.clone(),
        rows,
    };
    let sends = node.outputs.iter().map(|queue| send(queue, 1));
    let one = match node.write {
        _ if node.outputs.len() < 2 => sends.collect(),
        Write::All => sends.collect(),
        Write::Any => vec![Step::Choose(sends.map(|step| vec![step]).collect())],
        _ => return None,
    };
    let all = match (&node.outputs[..], node.copies) {
        (_, 1) => one,
        ([only], copies @ 2..) if dice.percent(60) => vec![send(only, copies)],
        (_, copies) => vec![repeat(Some(copies), one)],
    };
    Some(match node.keep {
        Keep::Any => {
            let mut branches = vec![all, Vec::new()];
            dice.shuffle(&mut branches);
            vec![Step::Choose(branches)]
        }
        _ => all,
    })
}

fn each(dice: &mut Dice, queue: &str, body: Vec<Step>) -> Step {
    let queue = queue.to_owned();
    match dice.below(8) {
        0..=5 if body.is_empty() => Step::Drain(queue),
        0..=5 => Step::Each {
            queue,
            rows: 1,
            body,
        },
        6 => repeat(None, vec![select(vec![on_row(&queue, body)])]),
        _ => repeat(None, vec![row_or(&queue, body, Step::Break)]),
    }
}

/// It is the last step that reads, so it may stop at the end of its input.
fn fraction(queue: &str, kept: u64, of: u64, emit: Vec<Step>) -> Step {
    let mut body = vec![repeat(Some(kept), vec![row_or(queue, emit, Step::Stop)])];
    body.extend((kept < of).then(|| receive(queue, of - kept)));
    match kept {
        0 => Step::Drain(queue.to_owned()),
        _ => repeat(None, body),
    }
}

fn row_or(queue: &str, body: Vec<Step>, at_end: Step) -> Step {
    let (on, then) = (Event::End(queue.to_owned()), vec![at_end]);
    select(vec![on_row(queue, body), Arm { on, then }])
}

fn on_row(queue: &str, then: Vec<Step>) -> Arm {
    let on = Event::Receive(queue.to_owned());
    Arm { on, then }
}

fn select(arms: Vec<Arm>) -> Step {
    let priority = false;
    Step::Select { priority, arms }
}

fn repeat(times: Option<u64>, body: Vec<Step>) -> Step {
    Step::Repeat { times, body }
}

fn receive(queue: &str, rows: u64) -> Step {
    let queue = queue.to_owned();
    Step::Receive { queue, rows }
}
