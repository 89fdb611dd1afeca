//! The engine's claims about all sizes, against one size at a time.

use std::ops::ControlFlow;

use forebay_engine::methods;
use forebay_reference::threshold::{any_small, truth};
use forebay_sim::{Budget, Draft, Finding, Process, Verdict, check, check_with};

use crate::campaign::{Outcome, campaign};
use crate::engine::witness_holds;
use crate::methods::{STEPS, ending};
use crate::require;

use forebay_reference::{Dice, drifting, medium, opened, run_once, with_rows, with_sizes};

/// Open sizes may be beyond any budget, and the default one takes seconds to spend.
pub fn check_briefly(process: &Process) -> Finding {
    let mut budget = Budget::default();
    (budget.steps, budget.states) = (1_000_000, 50_000);
    check_with(process, budget, &mut |_| ControlFlow::Continue(()))
}

/// Holds the claims about all sizes against the verdict at one, which is `equal` if all are that.
fn claims_hold(finding: &Finding, equal: Option<u64>, truth: Verdict) -> Result<(), String> {
    let Finding {
        verdict,
        basis,
        hangs_from,
        safe_below,
        ..
    } = *finding;
    let is_safe = truth == Verdict::Safe;
    let holds = (verdict == truth || matches!(verdict, Verdict::MayHang | Verdict::Unknown))
        && equal.is_none_or(|rows| is_safe || rows >= safe_below.max(hangs_from.unwrap_or(0)))
        && (hangs_from.is_none() || hangs_from != equal || !is_safe);
    require!(
        holds,
        "{verdict:?} by {basis:?}, from {hangs_from:?}, safe below {safe_below}, but {truth:?} at {equal:?}"
    );
    Ok(())
}

fn outcome_for_all_sizes(finding: &Finding) -> Outcome {
    let from = if finding.hangs_from.is_some() {
        " hangs_from"
    } else {
        ""
    };
    Ok(format!("{}{from}", finding.verdict.as_str()))
}

pub fn compare_open_sizes(draft: &Draft) -> Outcome {
    let process = draft.clone().build().unwrap();
    if process.open_sources().count() == 0 {
        return Ok("sized".into());
    }
    let finding = check_briefly(&process);
    witness_holds(&process, &finding)?;
    let mut first_hang = None;
    for rows in 0..=16 {
        let Some(truth) = truth(&with_rows(draft, rows)) else {
            break;
        };
        claims_hold(&finding, Some(rows), truth.verdict)?;
        first_hang = first_hang.or((truth.verdict != Verdict::Safe).then_some(rows));
    }
    if first_hang.is_some() && finding.hangs_from.is_none() {
        let hangs_from = check(&process).hangs_from;
        require!(
            hangs_from == first_hang,
            "hangs from {first_hang:?}, not {hangs_from:?}"
        );
    }
    let mut dice = Dice::seeded(0);
    for _ in 1..4 * process.open_sources().count() - 3 {
        if let Some(truth) = truth(&with_sizes(draft, || dice.below(8))) {
            claims_hold(&finding, None, truth.verdict)?;
        }
    }
    outcome_for_all_sizes(&finding)
}

#[test]
fn claims_about_all_sizes_hold_at_each_small_size() {
    let generate = |dice: &mut Dice| {
        loop {
            let draft = any_small(dice);
            if draft.nodes.iter().any(|node| node.is_source()) {
                return opened(dice, &draft);
            }
        }
    };
    campaign(50, generate, compare_open_sizes).assert_common(&["safe", "hangs_from"], 15.0);
}

fn verdict_of_one_run(draft: &Draft) -> Option<Verdict> {
    let hangs = run_once(draft, 1_000_000)?.finished.contains(&false);
    Some(if hangs { Verdict::Hangs } else { Verdict::Safe })
}

#[test]
fn claims_about_all_sizes_hold_at_thousands_of_rows() {
    let generate = |dice: &mut Dice| {
        let draft = medium(dice);
        opened(dice, &draft)
    };
    let tally = campaign(20, generate, |draft| {
        let process = draft.clone().build().unwrap();
        if process.open_sources().count() == 0 {
            return Ok("sized".into());
        }
        let finding = check_briefly(&process);
        witness_holds(&process, &finding)?;
        let mut dice = Dice::seeded(0);
        let edge = finding.hangs_from.unwrap_or(3_000).min(20_000);
        let below: Vec<u64> = (0..5).map(|_| dice.below(edge + 1)).collect();
        for rows in [0, edge.saturating_sub(1), edge].into_iter().chain(below) {
            if let Some(truth) = verdict_of_one_run(&with_rows(draft, rows)) {
                claims_hold(&finding, Some(rows), truth)?;
            }
        }
        for _ in 1..4 * process.open_sources().count() - 3 {
            if let Some(truth) = verdict_of_one_run(&with_sizes(draft, || dice.below(edge + 1))) {
                claims_hold(&finding, None, truth)?;
            }
        }
        outcome_for_all_sizes(&finding)
    });
    tally.assert_common(&["safe", "hangs_from"], 15.0);
}

/// Single runs of the engine, which another test holds to the interpreter, find the first size
/// that hangs. The interpreter confirms it.
#[test]
fn no_size_below_hangs_from_hangs() {
    const MOST_ROWS: u64 = 1_500;
    let tally = campaign(4, drifting, |draft| {
        let process = draft.clone().build().unwrap();
        let finding = check_briefly(&process);
        witness_holds(&process, &finding)?;
        let hangs = |&rows: &u64| {
            let sized = with_rows(draft, rows).build().unwrap();
            let frame = methods::one_run(&sized, 0, true, STEPS).unwrap();
            ending(&frame).finished.contains(&false)
        };
        let last = if finding.verdict == Verdict::Safe {
            300
        } else {
            MOST_ROWS
        };
        let Some(first) = (0..=last).find(hangs) else {
            let is_later = finding.hangs_from.is_none_or(|rows| rows > last);
            require!(is_later, "no hang at {:?}", finding.hangs_from);
            return outcome_for_all_sizes(&finding);
        };
        let confirmed = verdict_of_one_run(&with_rows(draft, first));
        require!(confirmed == Some(Verdict::Hangs), "no hang at {first}");
        claims_hold(&finding, Some(first), Verdict::Hangs)?;
        if finding.hangs_from.is_none() {
            let found = check(&process).hangs_from;
            require!(found == Some(first), "hangs from {first}, not {found:?}");
        }
        let recovers = !(first..first + 12).all(|rows| hangs(&rows));
        Ok(format!(
            "may-hang hangs_from{}",
            if recovers { " then-finishes" } else { "" }
        ))
    });
    tally.assert_common(&["hangs_from", "then-finishes"], 5.0);
}
