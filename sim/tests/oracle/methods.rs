//! Each of the engine's methods alone, so that one cannot cover for another's fault.

use forebay_engine::methods;
use forebay_reference::threshold::{any_small, resized, truth};
use forebay_sim::process::{Draft, Rows};
use forebay_sim::read::from_yaml;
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
    let draft = from_yaml(text).unwrap().process.to_draft();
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

/// Rows that are dealt in turn and zipped again, through buffers of unlike lengths. At the least limit
/// that is safe for all sizes, its cycle gains less than a straight line loses.
fn dealt(dice: &mut Dice) -> Draft {
    let mut queue = || {
        let groups = dice.pick(&["", "", "", ", groups: [3, 1]", ", groups: [5, 2, 2]"]);
        format!("{{bufferlen: {}{groups}}}", dice.between(1, 6))
    };
    let [a, b, c, d] = [queue(), queue(), queue(), queue()];
    let (chunk, hold) = (dice.between(1, 4), dice.pick(&[0, 0, 1, 4]));
    let stage = dice.pick(&["", "", ", keep: 1/2, copies: 2", ", skip: 2"]);
    let text = format!(
        "queues: {{a: {a}, b: {b}, c: {c}, d: {d}}}
nodes:
  deal: {{out: [a, b], write: round-robin, chunk: {chunk}}}
  left: {{in: a, out: c, hold: {hold}}}
  right: {{in: b, out: d{stage}}}
  pair: {{in: [c, d], read: zip}}"
    );
    from_yaml(&text).unwrap().process.to_draft()
}

#[test]
fn what_counting_proves_of_dealt_rows_has_no_hang() {
    let generate = |dice: &mut Dice| {
        let draft = dealt(dice);
        edge(64, 1, |limit| draft.clone().system(1, limit)).unwrap_or(draft.system(1, 1))
    };
    let tally = campaign(300, generate, |draft| {
        let ends = |rows| run_once(&with_rows(draft, rows), u64::MAX).unwrap();
        let hung = (0..40)
            .chain([600])
            .find(|&rows| ends(rows).finished.contains(&false));
        require!(is_proved(draft) && hung.is_none(), "it hangs at {hung:?}");
        Ok("safe".into())
    });
    tally.assert_common(&["safe"], 100.0);
}

#[test]
fn counting_sees_a_rise_that_is_too_slow_for_a_leap() {
    let text = "system: {bufferlen: 50, queuelimit: 100}
queues: {e: {bufferlen: 250}, f: {bufferlen: 128, queuelimit: 0}}
nodes:
  deal: {out: [a, b, c, d], write: round-robin, chunk: 50}
  first: {in: a, out: e}
  second: {in: b, out: f}
  third: {in: c, out: g}
  fourth: {in: d, out: h}
  pair: {in: [e, f, g, h], read: zip}";
    assert!(methods::counting(&from_yaml(text).unwrap().process));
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
