//! One small change to a service.

use forebay_model::process::{Capacity, Draft, Event, Like, Step};

use super::random::insert;
use crate::dice::Dice;
use crate::ports::{parts, with_ports};
use crate::sizes::with_rows;

/// The draft with one change that leaves it valid and its sizes known, if the dice find one.
pub fn mutated(dice: &mut Dice, draft: &Draft) -> Draft {
    for _ in 0..8 {
        let mut changed = draft.clone();
        mutate(dice, &mut changed);
        let is_sized = with_rows(&changed, 0) == with_ports(&changed);
        if changed != *draft && is_sized && changed.clone().build().is_ok() {
            return changed;
        }
    }
    draft.clone()
}

fn mutate(dice: &mut Dice, draft: &mut Draft) -> Option<()> {
    let node = dice.index(draft.nodes.len());
    let node = &mut draft.nodes[node];
    match dice.below(14) {
        0 | 1 => {
            let which = dice.index(draft.channels.len().max(1));
            let channel = draft.channels.values_mut().nth(which)?;
            channel.capacity = Capacity::Items(dice.below(2));
        }
        2 => {
            let which = dice.index(draft.permits.len().max(1));
            draft.permits.values_mut().nth(which)?.count = dice.between(1, 2);
        }
        3 => node.daemon = !node.daemon,
        4 => node.threads = 3 - node.threads.min(2),
        5 => draft.like = Some(dice.pick(&[Like::Go, Like::Rust])),
        6 => {
            let script = node.script.as_mut()?;
            let steps = some_list(dice, script);
            let step = steps.get(dice.index(steps.len().max(1)))?.clone();
            insert(dice, script, step);
        }
        _ => change_a_step(dice, node.script.as_mut()?)?,
    }
    Some(())
}

/// The script, or a list of steps somewhere inside it.
fn some_list<'a>(dice: &mut Dice, steps: &'a mut Vec<Step>) -> &'a mut Vec<Step> {
    let inner = steps.iter_mut().flat_map(parts).count();
    if inner == 0 || !dice.percent(65) {
        return steps;
    }
    let part = steps.iter_mut().flat_map(parts).nth(dice.index(inner));
    some_list(dice, part.unwrap())
}

fn change_a_step(dice: &mut Dice, script: &mut Vec<Step>) -> Option<()> {
    let steps = some_list(dice, script);
    let at = dice.index(steps.len().max(1));
    match (dice.below(6), steps.get_mut(at)?) {
        (0..=3, Step::Select { priority, arms }) => {
            let arm = dice.index(arms.len());
            match dice.below(4) {
                0 => *priority = true,
                1 => arms[arm].on = dice.pick(&[Event::Default, Event::Timeout]),
                _ => drop(arms.remove(arm)),
            }
        }
        (0, _) => drop(steps.remove(at)),
        (1 | 2, step) => *step = Step::Choose(vec![vec![step.clone()], Vec::new()]),
        (3, _) => steps.insert(at, Step::Choose(vec![Vec::new(), vec![Step::Stop]])),
        _ => steps.swap(at, at.checked_sub(1)?),
    }
    Some(())
}
