//! A run that ignores some limits must end where a run that keeps them does.

use forebay_engine::methods;
use forebay_reference::threshold::{near_threshold, truth};
use forebay_reference::{Dice, united};
use forebay_sim::process::{Draft, Read};
use forebay_sim::read::from_yaml;
use forebay_sim::{Frame, Verdict};

use crate::campaign::{Outcome, campaign};
use crate::methods::ending;
use crate::require;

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
    let is_shared = |&copy: &usize| process.queue_of(copy).writers.len() > 1;
    let (copies, verdict) = (overrun.concat(), truth.verdict.as_str());
    Ok(match () {
        () if copies.iter().any(is_shared) => format!("{verdict}-with-two-writers"),
        () if copies.iter().any(enters_a_union) => format!("{verdict}-with-a-union"),
        () => verdict.into(),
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

/// Two branches of a fork meet in one queue or in a union, which may be left waiting by a hang above or
/// below it. A third branch makes that hang.
fn appended(dice: &mut Dice) -> Draft {
    let mut pick = |choices: &[&'static str]| dice.pick(choices);
    let second = pick(&["c", "c", "d"]);
    let inputs = if second == "c" { "c" } else { "c, d" };
    let (meet, last) = match pick(&["above", "above", "within", "within", "below"]) {
        "above" => (format!("[{inputs}]"), "in: [x, y]"),
        "within" => (
            format!("[{inputs}, x], read: {}", pick(&["concat", "join", "zip"])),
            "in: [y, y]",
        ),
        _ => (format!("[{inputs}]"), "in: [y, y]"),
    };
    let holds = ["", "", ", hold: 1", ", hold: all"];
    let [left, right, middle] = [pick(&holds), pick(&holds), pick(&holds)];
    let (ports, read) = (
        pick(&["a, b, x", "x, b, a", "b, x, a"]),
        pick(&["join", "concat", "zip"]),
    );
    let mut text = format!(
        "nodes:
  fork: {{out: [{ports}], rows: {}}}
  left: {{in: a, out: c{left}}}
  right: {{in: b, out: {second}{right}}}
  meet: {{in: {meet}, out: y{middle}}}
  last: {{{last}, read: {read}}}
queues:",
        dice.between(2, 5)
    );
    for queue in ["a", "b", "c", "x", "y"] {
        let (bufferlen, limit) = (dice.pick(&[1, 1, 2]), dice.pick(&[1, 1, 2, 0]));
        text += &format!("\n  {queue}: {{bufferlen: {bufferlen}, queuelimit: {limit}}}");
    }
    from_yaml(&text).unwrap().process.to_draft().system(1, 1)
}

#[test]
fn a_run_that_overruns_a_queue_of_two_writers_ends_where_some_real_run_does() {
    let tally = campaign(150, appended, compare_overruns);
    tally.assert_common(&["safe-with-two-writers", "hangs-with-two-writers"], 1.0);
}
