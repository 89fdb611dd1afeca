//! Small processes on the edge between two verdicts, where a fault by one row shows.

use std::cell::RefCell;
use std::collections::VecDeque;

use forebay_engine::Verdict;
use forebay_model::process::{Draft, Read, Rows};

use crate::dice::Dice;
use crate::racy;
use crate::search::{Truth, explore};
use crate::shapes::{contended, small};
use crate::small_scripts::scripted;

/// Where the unreduced search gives up.
const MOST_STATES: usize = 4_000;

thread_local! {
    /// A process is searched once while it is being chosen, and need not be again.
    static RECENT: RefCell<VecDeque<(Draft, Truth)>> = RefCell::default();
}

/// What the unreduced search finds, if it finishes.
pub fn truth(draft: &Draft) -> Option<Truth> {
    truth_within(draft, MOST_STATES)
}

pub(crate) fn truth_within(draft: &Draft, most_states: usize) -> Option<Truth> {
    RECENT.with_borrow_mut(|recent| {
        let is_same =
            |(known, truth): &&(Draft, Truth)| known == draft && truth.states <= most_states;
        if let Some((_, truth)) = recent.iter().find(is_same) {
            return Some(truth.clone());
        }
        let truth = explore(draft, most_states)?;
        recent.truncate(1);
        recent.push_front((draft.clone(), truth.clone()));
        Some(truth)
    })
}

/// One of the small families. Processes with no race, or with nothing to wait for, are thinned out.
pub fn any_small(dice: &mut Dice) -> Draft {
    let families = [small, small, contended, scripted, scripted, racy];
    let family = dice.pick(&families);
    loop {
        let draft = family(dice);
        let can_refuse = draft.nodes.iter().any(|node| {
            node.script.is_some()
                || !node.after.is_empty()
                || node.inputs.len() > 1 && node.read != Read::Any
        });
        let is_dull = !can_refuse || draft.clone().build().unwrap().is_determinate();
        if !is_dull || dice.percent(25) {
            return draft;
        }
    }
}

/// A small process that the unreduced search finishes, often a row or a limit from another verdict.
pub fn near_threshold(dice: &mut Dice) -> Draft {
    // Searches that give up take most of the time, so few may go all the way.
    let most_states = MOST_STATES / dice.pick(&[8, 8, 4, 4, 1]);
    loop {
        let mut draft = any_small(dice);
        let Some(truth) = fit(&mut draft, most_states) else {
            continue;
        };
        let is_safe = truth.verdict == Verdict::Safe;
        if !dice.percent(if is_safe { 70 } else { 60 }) {
            return draft;
        }
        let nudge = dice.pick(match is_safe {
            true => &[lower_limits as fn(&Draft) -> Draft, lower_limits, add_row],
            false => &[raise_limits, remove_row, remove_row],
        });
        for _ in 0..4 {
            let next = nudge(&draft);
            let is_new = next != draft && next.clone().build().is_ok();
            match is_new.then(|| truth_within(&next, most_states)).flatten() {
                Some(other) if other.verdict == truth.verdict => draft = next,
                Some(_) if dice.percent(75) => return next,
                _ => break,
            }
        }
        return draft;
    }
}

fn fit(draft: &mut Draft, most_states: usize) -> Option<Truth> {
    truth_within(draft, most_states).or_else(|| {
        let halved = resized(draft, |rows| rows / 2);
        (std::mem::replace(draft, halved) != *draft).then(|| truth_within(draft, most_states))?
    })
}

pub fn resized(draft: &Draft, resize: impl Fn(u64) -> u64) -> Draft {
    let mut draft = draft.clone();
    for node in &mut draft.nodes {
        if let Rows::Exactly(rows) = &mut node.rows {
            *rows = resize(*rows);
        }
    }
    draft
}

fn add_row(draft: &Draft) -> Draft {
    resized(draft, |rows| rows + 1)
}

fn remove_row(draft: &Draft) -> Draft {
    resized(draft, |rows| rows.saturating_sub(1))
}

fn with_limits(draft: &Draft, change: impl Fn(u64) -> u64) -> Draft {
    let mut draft = draft.clone();
    let given = draft
        .queues
        .values_mut()
        .filter_map(|queue| queue.queuelimit.as_mut());
    for limit in given
        .chain([&mut draft.queuelimit])
        .filter(|limit| **limit > 0)
    {
        *limit = change(*limit);
    }
    draft
}

pub fn raise_limits(draft: &Draft) -> Draft {
    with_limits(draft, |limit| limit + 1)
}

pub fn lower_limits(draft: &Draft) -> Draft {
    with_limits(draft, |limit| (limit - 1).max(1))
}
