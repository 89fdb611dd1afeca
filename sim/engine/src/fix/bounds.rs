//! Limits for single queues: take them off where the hangs lay the blame, then lower them again.

use std::collections::BTreeMap;

use forebay_model::{Draft, Hang, Process, Wait};

use super::answer::Change;
use super::ladder::Ladder;
use super::system;
use crate::finding::Verdict;
use crate::probes::{Outcome, Probes};

/// Queues by their index, each with a limit; zero means none.
type Limits = BTreeMap<usize, u64>;

/// Limits that make a hanging process safe, of which none can be lowered by one where the budget
/// allows. A queue whose need has no bound is left unlimited.
pub(super) fn raise(
    process: &Process,
    hang: &Hang,
    probes: &mut Probes<'_>,
) -> Option<(Change, Draft)> {
    let mut limits = unlimit(process, hang, probes)?;
    let unlimited: Vec<usize> = limits.keys().copied().collect();
    restore(process, &mut limits, &unlimited, probes);
    let mut lowest = lower_each(process, &mut limits, probes);
    // Without monotony, lowering one queue can let an earlier one go lower too.
    while !system::is_monotone(process) {
        let before = limits.clone();
        lowest = lower_each(process, &mut limits, probes);
        if limits == before {
            break;
        }
    }
    let named = limits
        .iter()
        .map(|(&queue, &limit)| (process.queues()[queue].name.clone(), limit));
    Some((
        Change::QueueLimits {
            limits: named.collect(),
            lowest,
        },
        with_limits(process, &limits),
    ))
}

/// The copies that the cycle of a hang waits to send to. Where that cycle has no sender, those that
/// any thread does.
pub(super) fn blamed(hang: &Hang) -> Vec<usize> {
    let full = |index: usize| match hang.blocked[index].on {
        Wait::Send { copy, .. } => Some(copy),
        _ => None,
    };
    let in_cycle: Vec<usize> = hang.cycle.iter().filter_map(|&index| full(index)).collect();
    if in_cycle.is_empty() {
        (0..hang.blocked.len()).filter_map(full).collect()
    } else {
        in_cycle
    }
}

fn with_limits(process: &Process, limits: &Limits) -> Draft {
    let mut draft = process.to_draft();
    for (&queue, &limit) in limits {
        let name = process.queues()[queue].name.clone();
        draft.queues.entry(name).or_default().queuelimit = Some(limit);
    }
    draft
}

/// Takes the limit off the blamed queues, hang after hang, until the process is safe.
fn unlimit(process: &Process, hang: &Hang, probes: &mut Probes<'_>) -> Option<Limits> {
    let mut limits = Limits::new();
    let mut full = blamed(hang);
    while !full.is_empty() {
        limits.extend(full.iter().map(|&copy| (process.copies()[copy].queue, 0)));
        let finding = probes.first_hang(&with_limits(process, &limits).build().ok()?)?;
        if finding.verdict == Verdict::Safe {
            return Some(limits);
        }
        full = blamed(&finding.hang?);
    }
    None
}

/// Gives their own limits back to as many of `queues` as stay safe, trying them by halves.
fn restore(process: &Process, limits: &mut Limits, queues: &[usize], probes: &mut Probes<'_>) {
    let mut fewer = limits.clone();
    fewer.retain(|queue, _| !queues.contains(queue));
    if !fewer.is_empty() && probes.outcome(with_limits(process, &fewer)) == Outcome::Safe {
        *limits = fewer;
    } else if queues.len() > 1 && !probes.is_spent() {
        let (first, second) = queues.split_at(queues.len() / 2);
        restore(process, limits, first, probes);
        restore(process, limits, second, probes);
    }
}

/// Lowers each limit in turn, and tells whether each is proved to hang when lowered by one more.
fn lower_each(process: &Process, limits: &mut Limits, probes: &mut Probes<'_>) -> bool {
    let (top, mut tight, mut last) = (system::top(process), true, None);
    for (queue, current) in limits.clone() {
        let own = &process.queues()[queue];
        let mut ladder = Ladder::new(own.limit, own.bufferlen, |limit| {
            let mut tried = limits.clone();
            tried.insert(queue, limit);
            with_limits(process, &tried)
        });
        ladder.safe = Some(current).filter(|&limit| limit > 0);
        // Queues on the same cut of the graph tend to need the same.
        if let Some(guess) = ladder.safe.or(last) {
            ladder.attempt(guess, probes);
            ladder.attempt(guess.strict_sub(1), probes);
        }
        ladder.climb(top, probes);
        ladder.narrow(probes);
        tight &= ladder.is_tight() || (ladder.passed(top) && ladder.hangs.is_some());
        last = ladder.safe.or(last);
        match ladder.safe {
            Some(limit) if limit == own.limit => limits.remove(&queue),
            safe => limits.insert(queue, safe.unwrap_or(0)),
        };
    }
    tight
}
