//! Each of the engine's methods alone, so that one cannot cover for another's fault.

use forebay_engine::methods;
use forebay_reference::threshold::{any_small, near_threshold, resized, truth};
use forebay_sim::process::{Draft, Read, Rows};
use forebay_sim::{Activity, Frame, Verdict};

use crate::campaign::{Outcome, campaign};
use crate::require;

use forebay_reference::*;

pub const STEPS: u64 = 20_000_000;

pub fn ending(frame: &Frame) -> Ending {
    Ending {
        waiting: frame.waiting.clone(),
        finished: frame
            .nodes
            .iter()
            .map(|node| *node == Activity::Finished)
            .collect(),
    }
}

#[test]
fn the_reduced_search_misses_no_race() {
    let tally = campaign(1_500, racy, |draft| {
        let Some(truth) = truth(draft) else {
            return Ok("unexplored".into());
        };
        let verdict = methods::search(&draft.clone().build().unwrap(), STEPS);
        require!(verdict == truth.verdict, "{verdict:?} against {truth:?}");
        Ok(verdict.as_str().into())
    });
    tally.assert_common(&["safe", "hangs", "may-hang"], 8.0);
}

#[test]
fn skipping_periods_ends_where_plain_stepping_does() {
    let tally = campaign(120, medium, |draft| {
        let Some(expected) = run_once(draft, 1_000_000) else {
            return Ok("long".into());
        };
        let process = draft.clone().build().unwrap();
        for schedule in [0, 1] {
            let [plain, skipped] =
                [false, true].map(|skips| methods::one_run(&process, schedule, skips, STEPS));
            let found = skipped.as_ref().map(ending);
            require!(
                found.as_ref() == Some(&expected),
                "{found:?} against {expected:?}"
            );
            // A script's empty loops cost the interpreter nothing, and plain stepping millions.
            if plain.is_none() {
                return Ok("long".into());
            }
            require!(
                plain == skipped,
                "stepping gives {plain:?}, skipping {skipped:?}"
            );
        }
        Ok(if expected.finished.contains(&false) {
            "hangs"
        } else {
            "safe"
        }
        .into())
    });
    tally.assert_common(&["safe", "hangs"], 15.0);
}

#[test]
fn a_single_run_never_contradicts_the_search() {
    campaign(300, any_small, |draft| {
        let Some(truth) = truth(draft) else {
            return Ok("unexplored".into());
        };
        let process = draft.clone().build().unwrap();
        for frame in
            (0..8).filter_map(|run| methods::one_run(&process, run / 2, run % 2 == 0, 20_000))
        {
            let is_possible = match ending(&frame).finished.contains(&false) {
                true => truth.can_stop_dead,
                false => truth.verdict != Verdict::Hangs,
            };
            require!(is_possible, "{frame:?} against {truth:?}");
        }
        Ok(truth.verdict.as_str().into())
    });
}

fn compare_overruns(draft: &Draft) -> Outcome {
    let process = draft.clone().build().unwrap();
    let (ahead, overrun): (Vec<Frame>, Vec<Vec<usize>>) = (0..6)
        .filter_map(|schedule| methods::run_ahead(&process, schedule, 20_000))
        .filter(|(_, overrun)| !overrun.is_empty())
        .unzip();
    let Some(truth) = (!ahead.is_empty()).then(|| truth(draft)).flatten() else {
        return Ok("other".into());
    };
    for end in ahead.iter().map(ending) {
        let is_possible = match end.finished.contains(&false) {
            true => truth.hung.contains(&end),
            false => truth.verdict != Verdict::Hangs,
        };
        require!(is_possible, "no run ends in {end:?}");
    }
    let enters_a_union = |&copy: &usize| {
        let reader = &process.nodes()[process.copies()[copy].reader];
        reader.read == Read::Any && reader.inputs.len() > 1
    };
    Ok(match overrun.concat().iter().any(enters_a_union) {
        true => format!("{}-with-a-union", truth.verdict.as_str()),
        false => truth.verdict.as_str().into(),
    })
}

#[test]
fn a_run_that_overruns_copies_ends_where_some_real_run_does() {
    let tally = campaign(400, near_threshold, compare_overruns);
    tally.assert_common(&["safe", "hangs", "may-hang"], 2.0);
}

#[test]
fn a_run_that_overruns_the_inputs_of_a_union_ends_where_some_real_run_does() {
    let tally = campaign(400, united, compare_overruns);
    tally.assert_common(&["safe-with-a-union", "may-hang-with-a-union"], 1.0);
}

fn is_proved(draft: &Draft) -> bool {
    draft
        .clone()
        .build()
        .is_ok_and(|process| methods::counting(&process))
}

#[test]
fn counting_takes_a_routed_row_down_one_branch() {
    let text = "system: {bufferlen: 1, queuelimit: 3000}
nodes:
  route: {out: [left, right], write: any}
  split: {in: left, out: parts, copies: 3}
  unite: {in: [parts, right], out: [probe, build]}
  join:  {in: [probe, build], read: join}
";
    let draft = forebay_sim::read::from_yaml(text)
        .unwrap()
        .process
        .to_draft();
    assert!(is_proved(&with_rows(&draft, 1_000)));
    assert!(!is_proved(&with_rows(&draft, 1_001)));
}

/// Bisects to a value that is proved safe next to one that is not.
fn edge(mut proved: u64, mut unproved: u64, with: impl Fn(u64) -> Draft) -> Option<Draft> {
    if !is_proved(&with(proved)) || is_proved(&with(unproved)) {
        return None;
    }
    while proved.abs_diff(unproved) > 1 {
        let middle = proved.midpoint(unproved);
        *(if is_proved(&with(middle)) {
            &mut proved
        } else {
            &mut unproved
        }) = middle;
    }
    Some(with(proved))
}

/// A process that counting proves safe, but not with one more row or a limit lower by one. If the
/// proof ever claims too much, it does so here.
pub fn barely_proved(dice: &mut Dice, family: fn(&mut Dice) -> Draft, most: u64) -> Draft {
    loop {
        let mut draft = family(dice);
        if dice.percent(8) {
            drop_or_prefill_a_queue(dice, &mut draft);
        }
        let found = match dice.below(3) {
            0 => edge(0, most, |rows| resized(&draft, |_| rows)),
            1 => edge(most, 1, |limit| {
                draft.clone().system(draft.bufferlen, limit)
            }),
            _ => {
                let open = opened(dice, &draft);
                edge(most, 1, |limit| open.clone().system(open.bufferlen, limit))
            }
        };
        if let Some(draft) = found {
            return draft;
        }
    }
}

fn drop_or_prefill_a_queue(dice: &mut Dice, draft: &mut Draft) {
    let read: Vec<String> = draft
        .nodes
        .iter()
        .flat_map(|node| node.inputs.clone())
        .collect();
    let settings = draft.queues.entry(dice.pick(&read)).or_default();
    match dice.percent(50) {
        true => settings.drops = true,
        false => settings.initial = dice.between(1, 2),
    }
}

/// The draft with each source at its own size or below. Open ones get at most `open_rows`.
fn no_larger(dice: &mut Dice, draft: &Draft, open_rows: u64) -> Draft {
    let mut smaller = with_rows(draft, open_rows);
    for node in &mut smaller.nodes {
        if let Rows::Exactly(rows) = &mut node.rows {
            *rows -= dice.between(0, *rows).min(dice.between(0, *rows));
        }
    }
    smaller
}

pub fn has_no_hang_at_any_smaller_size(draft: &Draft) -> Outcome {
    if !is_proved(draft) {
        return Ok("unproved".into());
    }
    let mut outcome = "unexplored";
    for rows in 0..=12 {
        let sized = resized(&with_rows(draft, rows), |size| size.min(rows));
        let Some(truth) = truth(&sized) else {
            break;
        };
        require!(truth.verdict == Verdict::Safe, "{truth:?} at {rows} rows");
        if rows > 0 && sized == resized(&sized, |size| size.min(rows - 1)) {
            outcome = "explored";
            break;
        }
        outcome = "explored in part";
    }
    survives_unfair_runs(draft, 30).map(|()| outcome.into())
}

#[test]
fn what_counting_proves_has_no_hang_at_any_smaller_size() {
    let generate = |dice: &mut Dice| {
        let families = [contended, contended, small, united];
        let family = dice.pick(&families);
        barely_proved(dice, family, 12)
    };
    let tally = campaign(80, generate, has_no_hang_at_any_smaller_size);
    tally.assert_common(&["explored"], 90.0);
}

pub fn survives_if_proved(draft: &Draft, open_rows: u64) -> Outcome {
    match is_proved(draft) {
        true => survives_unfair_runs(draft, open_rows).map(|()| "survived".into()),
        false => Ok("unproved".into()),
    }
}

fn survives_unfair_runs(draft: &Draft, open_rows: u64) -> Result<(), String> {
    let mut dice = Dice::seeded(0);
    for run in 0..24 {
        let sized = match run % 2 {
            0 => with_rows(draft, open_rows),
            _ => no_larger(&mut dice, draft, open_rows),
        };
        let ending = run_unfairly(&sized, &mut dice);
        let sizes: Vec<Rows> = sized
            .nodes
            .iter()
            .filter(|node| node.is_source())
            .map(|node| node.rows)
            .collect();
        require!(
            !ending.finished.contains(&false),
            "at {sizes:?} a run ends in {ending:?}"
        );
    }
    Ok(())
}

#[test]
fn what_counting_proves_survives_unfair_runs_of_larger_processes() {
    let generate = |dice: &mut Dice| barely_proved(dice, tangled, 300);
    let tally = campaign(100, generate, |draft| survives_if_proved(draft, 300));
    tally.assert_common(&["survived"], 100.0);
}

/// Diamonds in a row inside a larger one, which is where cycles are taken apart into cases.
#[test]
fn what_counting_proves_survives_unfair_runs_of_miniature_pipelines() {
    let generate = |dice: &mut Dice| barely_proved(dice, miniature, 60);
    let tally = campaign(15, generate, |draft| survives_if_proved(draft, 60));
    tally.assert_common(&["survived"], 100.0);
}

#[test]
fn unfair_runs_find_nearly_every_hang() {
    let tally = campaign(300, contended, |draft| {
        Ok(match explore(draft, 1_000).map(|truth| truth.verdict) {
            Some(Verdict::MayHang) if survives_unfair_runs(draft, 0).is_ok() => "missed",
            Some(Verdict::MayHang) => "found",
            _ => "other",
        }
        .into())
    });
    assert!(tally.percent("found") > 5.0 * tally.percent("missed"));
}

/// A contended process in which one queue has 25 parallel ones, so that their waits are counted as one.
fn widened(dice: &mut Dice) -> Draft {
    loop {
        let mut draft = contended(dice);
        let read = Vec::from_iter(draft.nodes.iter().flat_map(|node| node.inputs.clone()));
        let queue = dice.pick(&read);
        let parallel = Vec::from_iter((0..25).map(|number| format!("{queue}_{number}")));
        for node in &mut draft.nodes {
            for ports in [&mut node.inputs, &mut node.outputs] {
                if ports.contains(&queue) {
                    let at = dice.index(ports.len() + 1);
                    ports.splice(at..at, parallel.iter().cloned());
                }
            }
        }
        draft
            .queues
            .entry(dice.pick(&parallel))
            .or_default()
            .queuelimit = Some(dice.between(1, 6));
        if draft.clone().build().is_ok() {
            return draft;
        }
    }
}

#[test]
fn what_counting_proves_survives_unfair_runs_of_wide_nodes() {
    let generate = |dice: &mut Dice| barely_proved(dice, widened, 12);
    campaign(6, generate, |draft| survives_if_proved(draft, 12));
}
