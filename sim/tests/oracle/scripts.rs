//! How a node is written must not decide whether it is decided, nor change the answer.

use std::cell::Cell;

use forebay_engine::methods;
use forebay_reference::threshold::near_threshold;
use forebay_reference::{
    Dice, contended, medium, miniature, misspelt, opened, realistic, respelt, scripted, small,
    tangled, united, with_pumps,
};
use forebay_sim::process::Step;
use forebay_sim::{Basis, Draft, Verdict, check};

use crate::campaign::campaign;
use crate::engine::{compare_known_sizes, witness_holds};
use crate::methods::{barely_proved, has_no_hang_at_any_smaller_size, survives_if_proved};
use crate::reach::checked;
use crate::require;
use crate::sizes::compare_open_sizes;

/// Some scripts say just what keys do, and some nearly.
fn rewritten(dice: &mut Dice, family: fn(&mut Dice) -> Draft, slips: u64) -> Draft {
    loop {
        let keys = family(dice);
        let draft = respelt(dice, &keys, 75);
        if draft != keys && draft.clone().build().is_ok() {
            return if dice.percent(slips) {
                misspelt(dice, &draft)
            } else {
                draft
            };
        }
    }
}

#[test]
fn scripts_that_are_nearly_keys_get_the_exact_verdict() {
    let generate = |dice: &mut Dice| rewritten(dice, near_threshold, 50);
    campaign(100, generate, compare_known_sizes).assert_common(&["safe", "backpressure"], 15.0);
}

#[test]
fn claims_about_all_sizes_hold_of_scripts_that_are_nearly_keys() {
    // Opening may remove a source that a script waits for.
    let generate = |dice: &mut Dice| loop {
        let sized = rewritten(dice, near_threshold, 50);
        let draft = opened(dice, &sized);
        if draft.clone().build().is_ok() {
            return draft;
        }
    };
    campaign(15, generate, compare_open_sizes).assert_common(&["safe", "hangs_from"], 10.0);
}

#[test]
fn scripts_that_counting_proves_have_no_hang_at_any_smaller_size() {
    let family = |dice: &mut Dice| match dice.below(6) {
        0 => scripted(dice),
        1 => with_pumps(dice),
        2 => rewritten(dice, small, 80),
        3 => rewritten(dice, united, 80),
        _ => rewritten(dice, contended, 80),
    };
    let generate = |dice: &mut Dice| barely_proved(dice, family, 12);
    campaign(40, generate, has_no_hang_at_any_smaller_size).assert_common(&["explored"], 90.0);
}

#[test]
fn scripts_that_counting_proves_survive_unfair_runs_of_larger_processes() {
    let family = |dice: &mut Dice| match dice.below(8) {
        0 => rewritten(dice, miniature, 80),
        1 | 2 => rewritten(dice, medium, 80),
        _ => rewritten(dice, tangled, 80),
    };
    let generate = |dice: &mut Dice| barely_proved(dice, family, 200);
    let tally = campaign(30, generate, |draft| survives_if_proved(draft, 200));
    tally.assert_common(&["survived"], 100.0);
}

/// Any script at all, since a proof that holds at every size has no edge to aim at.
#[test]
fn counting_proves_no_script_that_can_hang() {
    let generate = |dice: &mut Dice| match dice.below(3) {
        0 => scripted(dice),
        1 => forebay_reference::with_rows(&with_pumps(dice), 5),
        _ => rewritten(dice, near_threshold, 100),
    };
    let tally = campaign(60, generate, has_no_hang_at_any_smaller_size);
    tally.assert_common(&["explored"], 15.0);
}

/// A fork whose branches a script zips, with no care for what is left of the later ones.
fn zipped_carelessly(dice: &mut Dice) -> Draft {
    loop {
        let mut draft = dice.pick(&[contended, contended, tangled])(dice);
        let mut zips = draft.nodes.iter_mut().filter(|node| node.inputs.len() > 1);
        let Some(node) = zips.next() else { continue };
        let mut inputs = node.inputs.clone();
        dice.shuffle(&mut inputs);
        let (queue, rows) = (inputs.remove(0), dice.pick(&[1, 1, 2]));
        let receive = |queue| Step::Receive {
            queue,
            rows: dice.pick(&[1, 1, 2, 3]),
        };
        let body = inputs.into_iter().map(receive).collect();
        *node = node.bare().script([Step::Each { queue, rows, body }]);
        if draft.clone().build().is_ok() {
            return draft;
        }
    }
}

#[test]
fn counting_overlooks_no_writer_behind_a_script_that_has_finished() {
    let generate = |dice: &mut Dice| barely_proved(dice, zipped_carelessly, 40);
    let tally = campaign(40, generate, |draft| survives_if_proved(draft, 80));
    tally.assert_common(&["survived"], 100.0);
}

#[test]
fn realistic_pipelines_get_the_same_answer_with_scripts_for_keys() {
    let steps = Cell::new((0, 0));
    let tally = campaign(6, realistic, |keys| {
        let process = respelt(&mut Dice::seeded(0), keys, 100).build().unwrap();
        let (expected, found) = (check(&keys.clone().build().unwrap()), check(&process));
        witness_holds(&process, &found)?;
        let (of_keys, of_scripts) = steps.get();
        steps.set((
            of_keys + expected.spent.steps,
            of_scripts + found.spent.steps,
        ));
        let verdicts = [expected.verdict, found.verdict];
        require!(
            verdicts[0] == verdicts[1]
                || verdicts.contains(&Verdict::Unknown)
                || !verdicts.contains(&Verdict::Safe),
            "{verdicts:?}"
        );
        Ok(match verdicts[0] == verdicts[1] {
            true => "same".into(),
            false => format!("{verdicts:?}"),
        })
    });
    println!("steps with keys and with scripts: {:?}", steps.get());
    tally.assert_common(&["same"], 99.0);
}

/// A fork and its zip, with this script on one branch.
fn diamond(script: &str) -> String {
    format!(
        "system: {{bufferlen: 100, queuelimit: 5000}}
nodes:
  load: {{out: [kept, raw]}}
  clean: {{in: raw, out: cleaned, threads: 3}}
  mark: {{script: {script}}}
  pair: {{in: [kept, marked], read: zip}}"
    )
}

#[test]
fn scripts_that_no_keys_stand_for_are_counted() {
    for script in [
        "{each: cleaned, do: [send: marked, flush: marked]}",
        "{each: {from: cleaned, rows: 700}, do: {send: {to: marked, rows: 700}}}",
        "{each: cleaned, do: [send: marked, choose: [[send: errors], []]]}",
        "[send: marked, {each: cleaned, do: {send: marked}}, send: marked]",
    ] {
        let yaml = diamond(script).replace("{out: [kept, raw]}", "{out: [kept, raw], rows: 1e9}");
        let finding = checked(&format!("{yaml}\n  log: {{in: errors}}"));
        let found = (finding.verdict, finding.basis);
        assert_eq!(found, (Verdict::Safe, Basis::Counting), "{script}");
    }
}

#[test]
fn a_parent_that_closes_the_pipe_may_wait_for_its_readers() {
    let is_proved = |steps: &str| {
        let yaml = format!(
            "system: {{bufferlen: 4096, queuelimit: 65536}}
nodes:
  parent: {{script: [{{each: input, do: {{send: stdin}}}}, {steps}]}}
  child: {{in: stdin, out: stdout}}
  reader: {{in: stdout}}"
        );
        methods::counting(&forebay_sim::read::from_yaml(&yaml).unwrap().process)
    };
    assert!(is_proved("close: stdin, wait: reader"));
    assert!(!is_proved("wait: reader, close: stdin"));
}

#[test]
fn what_is_proved_for_all_sizes_is_proved_for_each() {
    // Counting does not read a `send` arm, and balancing does not read buffers.
    let script = "{each: cleaned, do: {select: [send: marked]}}";
    let open = diamond(script).replace("100, queuelimit: 5000", "2, queuelimit: 8");
    let sized = open.replace("{out: [kept, raw]}", "{out: [kept, raw], rows: 1e9}");
    assert_eq!(checked(&open).verdict, Verdict::Safe);
    assert_eq!(checked(&sized).verdict, Verdict::Safe);
}
