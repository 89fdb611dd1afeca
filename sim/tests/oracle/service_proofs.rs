//! Each proof for scripts and services alone. These say `safe` without a run.

use forebay_engine::methods;
use forebay_reference::threshold::{near_threshold, truth};
use forebay_reference::{Dice, opened, scripted, services, with_rows, with_sizes};
use forebay_sim::{Draft, Process, Verdict};

use crate::campaign::{Outcome, campaign};
use crate::require;
use crate::services::{open, server, stuck_below};

/// Gives the size below which it proves the process safe.
type Proof = fn(&Process) -> u64;

fn net(process: &Process) -> u64 {
    methods::net(process).unwrap_or(0)
}

fn apart(process: &Process) -> u64 {
    if methods::apart(process) { u64::MAX } else { 0 }
}

fn any_family(dice: &mut Dice) -> Draft {
    match dice.below(8) {
        0..=2 => services::searchable(dice),
        3 | 4 => open(dice),
        5 => scripted(dice),
        6 => near_threshold(dice),
        _ => {
            let draft = scripted(dice);
            opened(dice, &draft)
        }
    }
}

fn hold_to_search(proof: Proof, draft: &Draft) -> Outcome {
    let process = draft.clone().build().unwrap();
    let (safe_below, open) = (proof(&process), process.open_sources().count());
    let mut outcome = if safe_below == 0 {
        "unproved"
    } else {
        "unexplored"
    };
    // A proof errs at its edge, if anywhere, so the sizes go up to it.
    for rows in 0..safe_below.min(if open == 0 { 1 } else { 8 }) {
        let Some(truth) = truth(&with_rows(draft, rows)) else {
            break;
        };
        require!(
            truth.verdict == Verdict::Safe,
            "{truth:?} at {rows} rows, proved below {safe_below}"
        );
        outcome = if safe_below == u64::MAX {
            "proved"
        } else {
            "proved in part"
        };
    }
    let mut dice = Dice::seeded(0);
    for _ in (0..4).filter(|_| open > 1 && safe_below == u64::MAX) {
        let truth = truth(&with_sizes(draft, || dice.below(5)));
        require!(
            truth.is_none_or(|truth| truth.verdict == Verdict::Safe),
            "unequal sizes hang"
        );
    }
    Ok(outcome.into())
}

fn hold_to_unfair_runs(proof: Proof, draft: &Draft) -> Outcome {
    let safe_below = proof(&draft.clone().build().unwrap());
    let stuck = stuck_below(draft, safe_below);
    require!(
        stuck.is_none(),
        "stuck at {stuck:?} rows, proved below {safe_below}"
    );
    Ok(if safe_below == u64::MAX {
        "proved"
    } else {
        "other"
    }
    .into())
}

#[test]
fn what_the_net_proves_is_safe() {
    campaign(150, any_family, |draft| hold_to_search(net, draft)).assert_common(&["proved"], 10.0);
    campaign(60, server, |draft| hold_to_search(net, draft)).assert_common(&["proved"], 10.0);
    campaign(8, services::modest, |draft| hold_to_unfair_runs(net, draft))
        .assert_common(&["proved"], 10.0);
}

#[test]
fn what_taking_apart_proves_is_safe() {
    campaign(150, any_family, |draft| hold_to_search(apart, draft)).assert_common(&["proved"], 3.0);
    campaign(60, server, |draft| hold_to_search(apart, draft)).assert_common(&["proved"], 3.0);
    campaign(8, services::modest, |draft| {
        hold_to_unfair_runs(apart, draft)
    });
}
