//! Verdicts on services, against real Go programs, and real crossbeam channels with tokio's semaphore.
//!
//! Neither judge reads a clock. A run ends when its runtime shows that no thread can move, or
//! after a fixed number of steps, and only the first counts as a hang.

mod conductor;
mod crossbeam;
mod daemons;
mod go;
mod go_source;
mod portable;
mod run;
mod semaphore;

use std::ops::Range;

use forebay_needs::test_needing;
use forebay_reference::{Dice, services, with_rows};
use forebay_sim::process::Like;
use forebay_sim::{Draft, Verdict};

use crate::campaign::{Outcome, Tally, campaign, seeds};
use crate::require;
use crate::sizes::check_briefly;
use daemons::counting_work;
use go::Programs;
use portable::portable;
use run::{End, Run};

const SCHEDULES: u64 = 16;
const STEPS: u64 = 3_000;

/// Their words in a tally, where they follow the verdict.
const NOTABLE_ENDS: [(End, &str); 5] = [
    (End::Done, "rests"),
    (End::StuckBehindArm, "behind-arm"),
    (End::SendPanic, "send-panic"),
    (End::ClosePanic, "close-panic"),
    (End::LatePanic, "late-panic"),
];

fn small(dice: &mut Dice) -> Draft {
    match dice.percent(10) {
        true => with_rows(&services::modest(dice), dice.below(12)),
        false => services::any_small(dice),
    }
}

fn hold_to_runs(draft: &Draft, runs: impl FnOnce(Verdict) -> Vec<Run>) -> Outcome {
    let verdict = check_briefly(&draft.clone().build().unwrap()).verdict;
    if verdict == Verdict::Unknown {
        return Ok("unknown".into());
    }
    let runs = runs(verdict);
    let is_stuck = runs.iter().any(|run| run.end.is_failure());
    let finishes = runs.iter().any(|run| run.was_done);
    require!(
        verdict != Verdict::Safe || !is_stuck,
        "safe, but a run fails"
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
    let met = NOTABLE_ENDS
        .iter()
        .filter(|(end, _)| runs.iter().any(|run| run.end == *end));
    let met: String = met
        .map(|(_, word)| format!(" {}-{word}", verdict.as_str()))
        .collect();
    Ok(format!("{0} {0}-{seen}{met}", verdict.as_str()))
}

/// A judge that saw no hang, or whose schedules were all alike, would pass any verdict.
fn assert_judged(tally: &Tally) {
    tally.assert_common(&["safe-finished", "hangs-stuck"], 8.0);
    tally.assert_common(&["may-hang-both"], 2.0);
    tally.assert_common(&["safe-finished"], 0.85 * tally.percent("safe"));
}

/// Where hangs are easy to meet, the runs must also show nearly every one that the engine claims.
fn assert_confirmed(tally: &Tally) {
    let shown = tally.percent("may-hang-stuck") + tally.percent("may-hang-both");
    tally.assert_common(&["safe-rests", "may-hang"], 10.0);
    assert!(
        shown >= 0.9 * tally.percent("may-hang"),
        "few hangs were shown"
    );
}

/// A family, and how a real program is made from one of its services. Shrinking may leave the family.
struct Trial {
    default_seeds: u64,
    family: fn(&mut Dice) -> Draft,
    program: fn(&Draft) -> Option<Draft>,
    schedules: u64,
    /// So many are tried for a hang that the engine claims.
    most_schedules: u64,
}

impl Trial {
    fn of(default_seeds: u64, family: fn(&mut Dice) -> Draft) -> Self {
        Self {
            default_seeds,
            family,
            program: |draft| Some(draft.clone()),
            schedules: SCHEDULES,
            most_schedules: SCHEDULES,
        }
    }

    /// For a family whose hangs the runs must show.
    fn thorough(family: fn(&mut Dice) -> Draft) -> Self {
        Self {
            most_schedules: 100 * SCHEDULES,
            ..Self::of(40, family)
        }
    }

    fn of_daemons() -> Self {
        Self {
            program: counting_work,
            ..Self::thorough(services::closed_server)
        }
    }

    fn on_go(&self, steps: u64) -> Tally {
        let draft = |seed| portable(&mut Dice::seeded(seed), self.family, Like::Go);
        let programs = Programs::build(
            seeds(self.default_seeds).filter_map(|seed| (self.program)(&draft(seed))),
        );
        self.judge(Like::Go, |program, schedules| {
            programs.run(program, schedules, steps)
        })
    }

    fn on_crossbeam(&self) -> Tally {
        self.judge(Like::Rust, |program, schedules| {
            Vec::from_iter(schedules.map(|seed| conductor::run(program, seed)))
        })
    }

    fn judge(&self, like: Like, run: impl Fn(&Draft, Range<u64>) -> Vec<Run>) -> Tally {
        let runs = |program: &Draft, verdict| {
            let mut runs = run(program, 0..self.schedules);
            for schedule in self.schedules..self.most_schedules {
                if verdict == Verdict::Safe || runs.iter().any(|run| run.end.is_failure()) {
                    break;
                }
                runs.extend(run(program, schedule..schedule + 1));
            }
            runs
        };
        let generate = |dice: &mut Dice| portable(dice, self.family, like);
        campaign(
            self.default_seeds,
            generate,
            |draft| match (self.program)(draft).filter(portable::is_portable) {
                Some(program) => hold_to_runs(draft, |verdict| runs(&program, verdict)),
                None => Ok("other".into()),
            },
        )
    }
}

#[test_needing(go)]
fn the_go_runtime_agrees() {
    assert_judged(&Trial::of(80, small).on_go(STEPS));
}

#[test_needing(go)]
fn the_go_runtime_agrees_on_panics() {
    let tally = Trial::thorough(services::closers).on_go(STEPS);
    tally.assert_common(
        &[
            "may-hang-send-panic",
            "may-hang-close-panic",
            "safe-late-panic",
        ],
        5.0,
    );
    assert_confirmed(&tally);
}

#[test_needing(go)]
fn the_go_runtime_agrees_on_daemons() {
    assert_confirmed(&Trial::of_daemons().on_go(STEPS));
}

#[test_needing(go)]
#[ignore = "each run takes about a second"]
fn large_go_programs_agree() {
    // More rows than two of the largest channels hold.
    let large = |dice: &mut Dice| {
        let draft = with_rows(&services::large(dice), 25_000);
        forebay_reference::threshold::resized(&draft, |rows| rows.min(25_000))
    };
    let trial = Trial {
        schedules: 2,
        most_schedules: 2,
        ..Trial::of(40, large)
    };
    let tally = trial.on_go(2_000_000);
    tally.assert_common(&["safe-finished"], 30.0);
    assert!(tally.percent("may-hang-stuck") + tally.percent("hangs-stuck") >= 5.0);
}

#[test]
fn crossbeam_agrees() {
    assert_judged(&Trial::of(40, small).on_crossbeam());
}

#[test]
fn crossbeam_agrees_on_daemons() {
    assert_confirmed(&Trial::of_daemons().on_crossbeam());
}

#[test]
fn tokios_semaphore_agrees_on_arms_in_line() {
    let tally = Trial::thorough(services::contenders).on_crossbeam();
    tally.assert_common(&["may-hang-behind-arm"], 10.0);
    assert_confirmed(&tally);
}
