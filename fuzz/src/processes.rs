//! The engine against the tests' naive interpreter, on processes that the fuzzer's bytes generate.

use std::ops::{ControlFlow, RangeInclusive};

use arbitrary::{Arbitrary, Unstructured};
use forebay_engine::methods;
use forebay_sim::process::{Like, Step};
use forebay_sim::{Budget, Cause, Draft, Finding, Process, Verdict, Witness};
use forebay_sim::{check_with, export, fix, replay};

use crate::Met;
use forebay_reference::threshold::any_small;
use forebay_reference::{
    Dice, Truth, drifting, explore, medium, opened, run_once, services, with_rows,
};

/// Where the unreduced search gives up.
const MOST_STATES: usize = 600;
/// Where a plain run does.
const MOST_ROUNDS: u64 = 3_000;
/// Where the engine does, without skipping.
const MOST_PLAIN_STEPS: u64 = 200_000;
/// Nested loops can put millions of steps into one round of the interpreter.
const MOST_UNROLLED_STEPS: u64 = 2_000;
const STEPS: u64 = 20_000_000;
/// The first bytes that ask about a service. A further kind of question would change what every
/// stored input means, while these hardly bear on which one is asked.
const OF_A_SERVICE: RangeInclusive<u8> = 56..=84;

#[derive(Arbitrary)]
enum Question {
    Verdict,
    Remedies,
    AllSizes { rows: u8 },
    Periods { drifts: bool, rows: u16 },
}

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    let Ok(question) = input.arbitrary::<Question>() else {
        return Met::new();
    };
    // Some generators try again until they like what they get, so the rolls must go on varying.
    let mut rest = Dice::seeded(0);
    let dice = &mut Dice::new(move |n| match input.is_empty() {
        true => rest.below(n),
        false => input.int_in_range(0..=n - 1).unwrap_or(0),
    });
    let mut met = Met::new();
    if bytes
        .first()
        .is_some_and(|byte| OF_A_SERVICE.contains(byte))
    {
        let draft = services::any_small(dice);
        let asked = match question {
            Question::Verdict | Question::Periods { .. } => verdict(&draft, &mut met),
            Question::Remedies => remedies(&draft, &mut met),
            Question::AllSizes { rows } => all_sizes(
                &services::opened(dice, &draft),
                u64::from(rows % 8),
                &mut met,
            ),
        };
        met.extend(asked.and(draft.like).map(|like| match like {
            Like::Go => "like go",
            _ => "like rust",
        }));
        return met;
    }
    match question {
        Question::Verdict => verdict(&any_small(dice), &mut met),
        Question::Remedies => remedies(&any_small(dice), &mut met),
        Question::AllSizes { rows } => {
            let draft = any_small(dice);
            all_sizes(&opened(dice, &draft), u64::from(rows % 12), &mut met)
        }
        Question::Periods { drifts, rows } => {
            let draft = if drifts { drifting(dice) } else { medium(dice) };
            periods(&with_rows(&draft, u64::from(rows % 1_000)), &mut met)
        }
    };
    met
}

fn build(draft: &Draft) -> Process {
    draft
        .clone()
        .build()
        .expect("generated processes are valid")
}

/// For questions that may be beyond any budget.
pub(crate) fn brief_budget() -> Budget {
    let mut budget = Budget::default();
    (budget.steps, budget.states) = (30_000, 3_000);
    budget
}

/// Checks a process, and that a hang's witness shows the same hang once saved and read again.
pub(crate) fn decide(process: &Process, budget: Budget) -> Finding {
    let finding = check_with(process, budget, &mut |_| ControlFlow::Continue(()));
    let hangs = matches!(finding.verdict, Verdict::Hangs | Verdict::MayHang);
    assert_eq!(
        finding.hang.is_some(),
        hangs,
        "{}",
        export::to_yaml(process)
    );
    if let Some(hang) = &finding.hang {
        let replayed = Witness::from_json(&hang.witness.to_json())
            .and_then(|saved| replay(process, &saved))
            .map(|replayed| replayed.hang);
        assert_eq!(replayed.as_ref(), Ok(hang), "{}", export::to_yaml(process));
    }
    finding
}

fn verdict(draft: &Draft, met: &mut Met) -> Option<()> {
    let (truth, process) = (explore(draft, MOST_STATES)?, build(draft));
    let finding = decide(&process, Budget::default());
    // The rules do not say whether a daemon that goes on moving makes a hang a livelock.
    let has_daemon = draft.nodes.iter().any(|node| node.daemon);
    let cause = finding.hang.filter(|_| !has_daemon).map(|hang| hang.cause);
    let found = [finding.verdict, methods::search(&process, STEPS)];
    assert!(
        found == [truth.verdict; 2] && cause.is_none_or(|cause| truth.causes.contains(&cause)),
        "{found:?} from {cause:?} against {truth:?} for\n{}",
        export::to_yaml(&process)
    );
    met.insert(truth.verdict.as_str());
    met.extend(cause.map(Cause::as_str));
    Some(())
}

fn is_safe(truth: Truth) -> bool {
    truth.verdict == Verdict::Safe
}

fn remedies(draft: &Draft, met: &mut Met) -> Option<()> {
    explore(draft, MOST_STATES)
        .map(is_safe)
        .filter(|safe| !safe)?;
    let process = build(draft);
    for remedy in fix::search(&process, brief_budget()).remedies {
        let sized = with_rows(remedy.process.draft(), 5);
        let larger = with_rows(
            forebay_engine::what_if::with_any_size(&remedy.process).draft(),
            9,
        );
        for fixed in [sized].iter().chain(remedy.any_size.then_some(&larger)) {
            let Some(safe) = explore(fixed, MOST_STATES).map(is_safe) else {
                continue;
            };
            assert!(
                safe,
                "{:?} is no remedy for\n{}",
                remedy.change,
                export::to_yaml(&process)
            );
            met.insert("remedy");
        }
    }
    Some(())
}

fn all_sizes(draft: &Draft, rows: u64, met: &mut Met) -> Option<()> {
    let (truth, process) = (explore(&with_rows(draft, rows), MOST_STATES)?, build(draft));
    process.open_sources().next()?;
    let finding = decide(&process, brief_budget());
    let is_claimed_safe = rows < finding.safe_below.max(finding.hangs_from.unwrap_or(0));
    let holds = match truth.verdict {
        Verdict::Safe => finding.verdict != Verdict::Hangs && finding.hangs_from != Some(rows),
        Verdict::MayHang if finding.verdict == Verdict::Hangs => false,
        _ => finding.verdict != Verdict::Safe && !is_claimed_safe,
    };
    assert!(
        holds,
        "{finding:?} against {truth:?} at {rows} rows for\n{}",
        export::to_yaml(&process)
    );
    met.insert("all sizes");
    Some(())
}

fn unrolled(steps: &[Step]) -> u64 {
    let length = |step: &Step| match step {
        Step::Repeat { times, body } => times.unwrap_or(1) * (1 + unrolled(body)),
        Step::Each { body, .. } => 1 + unrolled(body),
        Step::Send { rows, .. } => *rows,
        _ => 1,
    };
    steps.iter().map(length).sum()
}

/// These processes are determinate, so all runs end alike.
fn periods(draft: &Draft, met: &mut Met) -> Option<()> {
    let mut scripts = draft.nodes.iter().filter_map(|node| node.script.as_deref());
    if scripts.any(|script| unrolled(script) > MOST_UNROLLED_STEPS) {
        return None;
    }
    let (expected, process) = (run_once(draft, MOST_ROUNDS)?, build(draft));
    for schedule in [0, 1] {
        let skipped = methods::one_run(&process, schedule, true, STEPS);
        if let Some(plain) = methods::one_run(&process, schedule, false, MOST_PLAIN_STEPS) {
            assert_eq!(skipped, Some(plain), "{}", export::to_yaml(&process));
        }
        let waiting = skipped.map(|last| last.waiting);
        assert_eq!(
            waiting.as_ref(),
            Some(&expected.waiting),
            "{}",
            export::to_yaml(&process)
        );
    }
    let verdict = if expected.finished.contains(&false) {
        Verdict::Hangs
    } else {
        Verdict::Safe
    };
    let finding = decide(&process, Budget::default());
    assert_eq!(finding.verdict, verdict, "{}", export::to_yaml(&process));
    met.insert("periods");
    Some(())
}
