//! The whole engine, on processes of known sizes.

use forebay_engine::methods;
use forebay_reference::threshold::{near_threshold, resized, truth};
use forebay_sim::{Basis, Draft, Finding, Process, Verdict, check, replay};

use crate::campaign::{Outcome, campaign};
use crate::methods::{STEPS, ending};
use crate::require;

use forebay_reference::{Dice, realistic, scaled, with_options};

/// A hang must come with a witness that replays, and nothing else may.
pub fn witness_holds(process: &Process, finding: &Finding) -> Result<(), String> {
    let hangs = matches!(finding.verdict, Verdict::Hangs | Verdict::MayHang);
    require!(finding.hang.is_some() == hangs, "{finding:?}");
    if let Some(hang) = &finding.hang {
        replay(process, &hang.witness).map_err(|why| format!("the witness fails: {why}"))?;
        require!(
            !hang.blocked.is_empty() || !hang.circling.is_empty() || hang.panic.is_some(),
            "nobody hangs: {hang:?}"
        );
    }
    Ok(())
}

pub fn compare_known_sizes(draft: &Draft) -> Outcome {
    let Some(truth) = truth(draft) else {
        return Ok("unexplored".into());
    };
    let process = draft.clone().build().unwrap();
    let searched = methods::search(&process, STEPS);
    require!(
        searched == truth.verdict,
        "the search alone says {searched:?} against {truth:?}"
    );
    let finding = check(&process);
    let (verdict, basis) = (finding.verdict, finding.basis);
    require!(
        verdict == truth.verdict,
        "{verdict:?} by {basis:?} against {truth:?}"
    );
    witness_holds(&process, &finding)?;
    let Some(hang) = finding.hang else {
        return Ok(format!("safe by {basis:?}"));
    };
    // The rules do not say whether a daemon that goes on moving makes a hang a livelock.
    if !draft.nodes.iter().any(|node| node.daemon) {
        require!(
            truth.causes.contains(&hang.cause),
            "{:?} against {truth:?}",
            hang.cause
        );
        let last = ending(&hang.last);
        require!(truth.hung.contains(&last), "no run ends in {:?}", hang.last);
    }
    Ok(format!("{} from {}", verdict.as_str(), hang.cause.as_str()))
}

#[test]
fn small_processes_get_the_exact_verdict() {
    let tally = campaign(500, near_threshold, compare_known_sizes);
    tally.assert_common(&["safe", "hangs", "may-hang"], 12.0);
    tally.assert_common(&["backpressure", "starvation", "livelock"], 0.3);
    assert_eq!(tally.percent("unexplored"), 0.0);
}

#[test]
fn fair_queues_and_byte_limits_get_the_exact_verdict() {
    let tally = campaign(300, with_options, |draft| {
        let verdict = |draft: &Draft| check(&draft.clone().build().unwrap()).verdict;
        let (mut unfair, mut weightless) = (draft.clone(), draft.clone());
        (unfair.fair, weightless.bytelimit) = (false, 0);
        let turned = [("by-fairness", unfair), ("by-bytes", weightless)];
        let turned = turned
            .iter()
            .filter(|(_, other)| verdict(other) != verdict(draft));
        Ok(turned.fold(compare_known_sizes(draft)?, |told, (word, _)| {
            told + " " + word
        }))
    });
    tally.assert_common(&["safe", "hangs", "may-hang"], 10.0);
    tally.assert_common(&["by-fairness", "by-bytes"], 0.5);
}

#[test]
fn scripts_that_only_pass_rows_on_get_the_exact_verdict() {
    let generate = |dice: &mut Dice| loop {
        let draft = forebay_reference::with_rows(&forebay_reference::with_pumps(dice), 5);
        if draft
            .clone()
            .build()
            .is_ok_and(|process| !process.is_plain())
        {
            return draft;
        }
    };
    campaign(60, generate, compare_known_sizes).assert_common(&["Structure", "backpressure"], 5.0);
}

#[test]
fn a_line_can_hang_a_process_of_any_size() {
    let verdict = |fair: bool, rows: u64| {
        let yaml = format!(
            "system: {{bufferlen: 50, queuelimit: 1010, fair: {fair}}}
nodes:
  large: {{out: shared, rows: {rows}}}
  small: {{out: [shared, awaited], rows: 10}}
  reader: {{in: [shared, awaited], read: join}}"
        );
        check(&forebay_sim::read::from_yaml(&yaml).unwrap().process).verdict
    };
    assert_eq!(verdict(false, 2_000), Verdict::Safe);
    assert_eq!(verdict(true, 2_000), Verdict::MayHang);
    assert_eq!(verdict(true, 1_000_000_000), Verdict::MayHang);
}

#[test]
fn a_billion_rows_for_each_row_change_no_verdict() {
    let generate = |dice: &mut Dice| loop {
        let draft = near_threshold(dice);
        if scaled(&draft, 1).is_some() {
            return draft;
        }
    };
    let tally = campaign(40, generate, |draft| {
        let Some(truth) = truth(draft) else {
            return Ok("unexplored".into());
        };
        for factor in [3, 1_000_000_007] {
            let process = scaled(draft, factor).unwrap().build().unwrap();
            let finding = check(&process);
            require!(
                finding.verdict == truth.verdict,
                "{:?} at {factor} times against {truth:?}",
                finding.verdict
            );
            witness_holds(&process, &finding)?;
        }
        Ok(truth.verdict.as_str().into())
    });
    tally.assert_common(&["safe", "hangs"], 5.0);
    // Few processes that can be scaled have a race: 3.2% of the first 2,000 seeds may hang.
    tally.assert_common(&["may-hang"], 2.0);
}

/// What counting proves holds for fewer rows too, so random schedules must finish on those.
fn random_runs_finish(draft: &Draft) -> Result<(), String> {
    let fewer = resized(draft, |rows| rows.min(300 * draft.bufferlen + 7));
    let process = fewer.build().unwrap();
    for frame in (1..=4).filter_map(|schedule| methods::one_run(&process, schedule, true, 500_000))
    {
        require!(!ending(&frame).finished.contains(&false), "a run hangs");
    }
    Ok(())
}

/// No search reaches these, so a hang is held to its witness, and a `safe` to a few runs.
#[test]
fn realistic_processes_are_decided() {
    let tally = campaign(10, realistic, |draft| {
        let process = draft.clone().build().unwrap();
        let finding = check(&process);
        witness_holds(&process, &finding)?;
        if finding.verdict == Verdict::Safe && finding.basis == Basis::Counting {
            random_runs_finish(draft)?;
        }
        let is_easy = process.is_determinate() || finding.basis == Basis::Structure;
        Ok(match finding.verdict {
            Verdict::Safe if is_easy => "easily-safe".into(),
            Verdict::Hangs | Verdict::MayHang => format!("hanging ({})", finding.verdict.as_str()),
            other => other.as_str().into(),
        })
    });
    tally.assert_common(&["safe", "hanging"], 30.0);
    assert!(tally.percent("unknown") <= 1.0);
}
