//! Verdicts on services, against real Go programs and real crossbeam channels.
//!
//! Neither judge reads a clock. A run ends when its runtime shows that no thread can move, or
//! after a fixed number of steps, and only the first counts as a hang.

mod conductor;
mod crossbeam;
mod go;
mod go_source;
mod portable;
mod run;

use forebay_reference::{Dice, services, with_rows};
use forebay_sim::process::Like;
use forebay_sim::{Draft, Verdict};

use crate::campaign::{Outcome, Tally, campaign, seeds};
use crate::require;
use crate::sizes::check_briefly;
use go::Programs;
use portable::portable;
use run::{End, Run};

const SCHEDULES: u64 = 16;

fn small(dice: &mut Dice) -> Draft {
    match dice.percent(10) {
        true => with_rows(&services::modest(dice), dice.below(12)),
        false => services::any_small(dice),
    }
}

fn hold_to_runs(draft: &Draft, runs: impl FnOnce() -> Vec<Run>) -> Outcome {
    let verdict = check_briefly(&draft.clone().build().unwrap()).verdict;
    if verdict == Verdict::Unknown {
        return Ok("unknown".into());
    }
    let runs = runs();
    let is_stuck = runs.iter().any(|run| run.end == End::Stuck);
    let finishes = runs.iter().any(|run| run.was_done);
    require!(
        verdict != Verdict::Safe || !is_stuck,
        "safe, but a run is stuck"
    );
    require!(
        verdict != Verdict::Hangs || !finishes,
        "hangs, but a run finishes"
    );
    let seen = match (is_stuck, finishes) {
        (true, true) => "both",
        (true, false) => "stuck",
        (false, true) => "finished",
        (false, false) => "endless",
    };
    Ok(format!("{0} {0}-{seen}", verdict.as_str()))
}

/// A judge that saw no hang, or whose schedules were all alike, would pass any verdict.
fn assert_judged(tally: &Tally) {
    tally.assert_common(&["safe-finished", "hangs-stuck"], 8.0);
    tally.assert_common(&["may-hang-both"], 2.0);
    tally.assert_common(&["safe-finished"], 0.85 * tally.percent("safe"));
}

fn on_go(default_seeds: u64, family: fn(&mut Dice) -> Draft, schedules: u64, steps: u64) -> Tally {
    let generate = |dice: &mut Dice| portable(dice, family, Like::Go);
    let drafts = seeds(default_seeds).map(|seed| generate(&mut Dice::seeded(seed)));
    let programs = Programs::build(drafts);
    campaign(
        default_seeds,
        generate,
        |draft| match portable::is_portable(draft) {
            true => hold_to_runs(draft, || programs.run(draft, schedules, steps)),
            false => Ok("other".into()),
        },
    )
}

#[test]
fn the_go_runtime_agrees() {
    if !go::is_missing() {
        assert_judged(&on_go(80, small, SCHEDULES, 3_000));
    }
}

#[test]
#[ignore = "each run takes about a second"]
fn large_go_programs_agree() {
    // More rows than two of the largest channels hold.
    let large = |dice: &mut Dice| {
        let draft = with_rows(&services::large(dice), 25_000);
        forebay_reference::threshold::resized(&draft, |rows| rows.min(25_000))
    };
    if !go::is_missing() {
        let tally = on_go(40, large, 2, 2_000_000);
        tally.assert_common(&["safe-finished"], 30.0);
        assert!(tally.percent("may-hang-stuck") + tally.percent("hangs-stuck") >= 5.0);
    }
}

#[test]
fn crossbeam_agrees() {
    let generate = |dice: &mut Dice| portable(dice, small, Like::Rust);
    assert_judged(&campaign(80, generate, |draft| {
        let runs = || Vec::from_iter((0..SCHEDULES).map(|seed| conductor::run(draft, seed)));
        match portable::is_portable(draft) {
            true => hold_to_runs(draft, runs),
            false => Ok("other".into()),
        }
    }));
}
