//! A script in its YAML form.

use forebay_model::Node;
use forebay_model::process::{Arm, Event, Step};

use super::keys::{ArmKeys, Counted, Jump, NameOr, Side, StepKeys, Steps};
use crate::form::scalars::{Condition, Count, Name, Number, Test, Times, name};
use crate::form::shapes::Either::{self, Keys, Word};
use crate::form::shapes::Named;
use crate::tree::At;

pub(crate) fn write(steps: &[Step], node: &Node) -> Steps {
    steps
        .iter()
        .map(|written| At::nowhere(step(written, node)))
        .collect()
}

fn counted<K: Counted>(text: &str, count: u64) -> Option<NameOr<K>> {
    Some(At::nowhere(match count {
        1 => Word(Name(text.to_owned())),
        _ => Keys(K::new(name(text), Some(Count(count)))),
    }))
}

fn change(variable: &str, number: i64) -> Option<Named<Number>> {
    Some(Named(vec![(name(variable), Number(number))]))
}

fn close(queue: &String, is_input: bool, node: &Node) -> Option<NameOr<Side>> {
    let has_both_ends = node.inputs.contains(queue) && node.outputs.contains(queue);
    Some(At::nowhere(if has_both_ends {
        Keys(Side {
            input: is_input.then(|| name(queue)),
            output: (!is_input).then(|| name(queue)),
        })
    } else {
        Word(Name(queue.clone()))
    }))
}

fn step(step: &Step, node: &Node) -> Either<Jump, Box<StepKeys>> {
    let mut keys = StepKeys::default();
    match step {
        Step::Stop => return Word(Jump::Stop),
        Step::Break => return Word(Jump::Break),
        Step::Receive { queue, rows } => keys.receive = counted(queue, *rows),
        Step::Drain(queue) => keys.drain = Some(name(queue)),
        Step::Send { queue, rows } => keys.send = counted(queue, *rows),
        Step::Flush(queue) => keys.flush = Some(name(queue)),
        Step::CloseInput(queue) => keys.close = close(queue, true, node),
        Step::CloseOutput(queue) => keys.close = close(queue, false, node),
        Step::Repeat { times, body } => {
            (keys.repeat, keys.body) = (Some(Times(*times)), Some(write(body, node)))
        }
        Step::Each { queue, rows, body } => {
            (keys.each, keys.body) = (counted(queue, *rows), Some(write(body, node)))
        }
        Step::Select { priority, arms } => {
            let key = if *priority {
                &mut keys.prefer
            } else {
                &mut keys.select
            };
            *key = Some(arms.iter().map(|each_arm| arm(each_arm, node)).collect());
        }
        Step::Choose(lists) => {
            keys.choose = Some(lists.iter().map(|steps| write(steps, node)).collect())
        }
        Step::Acquire { permits, count } => keys.acquire = counted(permits, *count),
        Step::Release { permits, count } => keys.release = counted(permits, *count),
        Step::Start(started) => keys.start = Some(name(started)),
        Step::Spawn(spawned) => keys.spawn = Some(name(spawned)),
        Step::Wait(nodes) => keys.wait = Some(nodes.iter().map(|awaited| name(awaited)).collect()),
        Step::Set { variable, value } => keys.set = change(variable, *value),
        Step::Add { variable, amount } => keys.add = change(variable, *amount),
        other => unreachable!("{other:?} has no YAML"),
    }
    Keys(Box::new(keys))
}

fn arm(arm: &Arm, node: &Node) -> At<ArmKeys> {
    let (mut keys, mut steps) = (ArmKeys::default(), Some(write(&arm.then, node)));
    match &arm.on {
        Event::Receive(queue) => keys.receive = Some(name(queue)),
        Event::Send(queue) => keys.send = Some(name(queue)),
        Event::End(queue) => keys.end = Some(name(queue)),
        Event::Acquire { permits, count } => keys.acquire = counted(permits, *count),
        Event::When {
            variable,
            is,
            value,
        } => {
            let test = Test {
                variable: variable.clone(),
                is: *is,
                value: *value,
            };
            keys.when = Some(At::nowhere(Condition(test)));
        }
        Event::Default => keys.default = steps.take(),
        Event::Timeout => keys.timeout = steps.take(),
        other => unreachable!("{other:?} has no YAML"),
    }
    keys.then = steps.filter(|steps| !steps.0.is_empty());
    At::nowhere(keys)
}
