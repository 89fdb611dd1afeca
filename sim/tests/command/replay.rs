//! Witness files, and `forebay replay`.

use std::ops::ControlFlow;

use serde_json::json;

use crate::support::{EXAMPLE, Folder, JOIN, POOL, ZIP};
use forebay_model::process::{Arm, Event, Step, limits};
use forebay_reference::{Dice, scripted, services, small, with_options};
use forebay_sim::{Budget, Draft, Node, Witness, check_with, replay};

#[test]
fn a_key_that_the_user_adds_makes_it_another_process() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder.run("check p.yaml --witness w.json").says(1, &[]);
    for key in ["most: 500", "passes: largest"] {
        folder.write(
            "p.yaml",
            JOIN.replace("read: join", &format!("read: join, {key}")),
        );
        folder
            .run("replay p.yaml w.json")
            .says(2, &["another process"]);
    }
}

#[test]
fn the_user_sets_the_budget_that_proves_a_livelock() {
    let process = "nodes:
  spin: {script: {repeat: forever, do: {choose: [[], []]}}}
  load: {out: rows, rows: 30, keep: any}
  save: {in: rows}
";
    let folder = Folder::with(&[("p.yaml", process)]);
    folder.reports(
        "check p.yaml --witness w.json",
        1,
        json!({"cause": "livelock"}),
    );
    for command in ["replay p.yaml w.json", "run p.yaml --witness w.json"] {
        folder
            .run(&format!("{command} --steps 1"))
            .says(3, &["budget ran out", "`--steps`"]);
        folder
            .run(&format!("{command} --steps 1e8 --states 1e7"))
            .says(1, &["livelock"]);
    }
}

#[test]
fn a_replay_ends_in_the_hang_that_check_found() {
    let folder = Folder::with_examples();
    let (_, checked) = folder.json(&format!("check {EXAMPLE} --witness w.json"));
    let replay = format!("replay {EXAMPLE} w.json");
    folder.reports(
        &replay,
        1,
        json!({"blocked": checked["blocked"], "witness_sizes": {"loans": 245}}),
    );
    folder.run(&replay).says(
        1,
        &[
            "times:\n  ",
            "`price` sends 10 rows to `priced`",
            "follows the rules and hangs",
        ],
    );
}

#[test]
fn a_witness_of_a_billion_rows_is_small() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder
        .run("check p.yaml --queuelimit 1e9 --witness w.json")
        .says(1, &[]);
    assert!(folder.read("w.json").len() < 1_000);
    folder.reports(
        "replay p.yaml w.json --queuelimit 1e9",
        1,
        json!({"witness_sizes": {"load": 1_000_000_001}}),
    );
}

#[test]
fn a_witness_for_another_process_is_refused() {
    let folder = Folder::with(&[("join.yaml", JOIN), ("zip.yaml", ZIP)]);
    folder.run("check join.yaml --witness w.json").says(1, &[]);
    folder
        .run("replay zip.yaml w.json")
        .says(2, &["another process"]);
    folder.run("replay join.yaml w.json --queuelimit 110").says(
        2,
        &[
            "`probe` has the limit 100 in the witness, and 110 here",
            "give the witness alone",
        ],
    );
    folder
        .run("replay join.yaml w.json --rows 102")
        .says(2, &["101 rows"]);
}

#[test]
fn a_damaged_witness_is_refused_and_a_resaved_one_is_not() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder.run("check p.yaml --witness w.json").says(1, &[]);
    let witness: serde_json::Value = serde_json::from_str(&folder.read("w.json")).unwrap();
    let with = |key: &str, value| {
        let mut changed = witness.clone();
        changed[key] = value;
        changed.to_string()
    };
    for (text, status, cause) in [
        (
            format!("\u{feff}{witness:#}").replace('\n', "\r\n"),
            1,
            "follows the rules",
        ),
        (with("run", json!([0])), 2, "no node waits for ever"),
        (
            with("run", json!([{"times": 500, "run": [0]}])),
            2,
            "breaks the rules",
        ),
        (with("run", json!([99])), 2, "breaks the rules"),
        (with("version", json!(3)), 2, "version 3"),
        (with("tasks", json!(0)), 2, "`tasks` must be"),
        (with("sizes", json!({})), 2, "gives `load` no size"),
        (with("process", json!("p")), 2, "no witness file"),
        (with("rules", json!(1)), 1, "follows the rules"),
        (String::new(), 2, "no witness file"),
        ("[".repeat(100_000), 2, "no witness file"),
    ] {
        folder.write("w.json", text);
        folder.run("replay p.yaml w.json").says(status, &[cause]);
        folder.run("replay w.json").says(status, &[cause]);
    }
}

#[test]
fn a_witness_may_ignore_only_a_limit_that_cannot_bear_on_the_hang() {
    let process = "system: {bufferlen: 10, queuelimit: 20}
nodes:
  load:  {out: raw, rows: 100}
  sort:  {in: raw, out: loans, hold: all}
  total: {in: loans, out: totals, hold: all}
  share: {in: [loans, totals], read: join}
";
    let folder = Folder::with(&[("p.yaml", process)]);
    folder.run("check p.yaml --witness w.json").says(1, &[]);
    let mut witness: serde_json::Value = serde_json::from_str(&folder.read("w.json")).unwrap();
    for (copy, status, cause) in [
        (0, 1, "follows the rules"),
        (2, 2, "ignores a limit that could change where it ends"),
        (4, 2, "`lifted` names copy 4"),
    ] {
        witness["lifted"] = json!([copy]);
        folder.write("w.json", witness.to_string());
        folder.run("replay p.yaml w.json").says(status, &[cause]);
    }
}

#[test]
fn a_safe_process_leaves_no_witness() {
    let folder = Folder::with(&[("p.yaml", ZIP)]);
    folder
        .run("check p.yaml --witness w.json")
        .says(0, &["was not written"]);
    assert!(!folder.path("w.json").exists());
}

#[test]
fn a_witness_replays_without_its_files_and_takes_no_settings_then() {
    let folder = Folder::with_examples();
    let (_, checked) = folder.json(&format!("check {EXAMPLE} --witness w.json"));
    let elsewhere = Folder::with(&[("w.json", &folder.read("w.json"))]);
    let wanted = json!({"outcome": "hung", "process": "exposure", "witness_sizes": checked["witness_sizes"]});
    elsewhere.reports("replay w.json", 1, wanted);
    elsewhere
        .run("replay w.json")
        .says(1, &["`price` waits for `share`"]);
    elsewhere
        .run("replay w.json --queuelimit 7")
        .says(2, &["<WITNESS>"]);
}

#[test]
fn a_refusal_names_what_differs_and_nothing_else_counts() {
    let folder = Folder::with(&[("p.yaml", POOL)]);
    folder.run("check p.yaml --witness w.json").says(1, &[]);
    for (old, new, status, told) in [
        (
            "jobs: 10",
            "jobs: unbounded",
            2,
            "`jobs` has the capacity 10 in the witness, and unbounded here",
        ),
        (
            "bufferlen: 1",
            "bufferlen: 2",
            2,
            "`input` has the buffer length 1",
        ),
        (
            "bufferlen: 1",
            "bufferlen: 1, drops: true",
            2,
            "`input` has other settings",
        ),
        ("threads: 4", "threads: 5", 2, "`worker` has other keys"),
        ("worker:", "helper:", 2, "`worker` is only in the witness"),
        (
            "nodes:",
            "permits: {lock: 1}\nnodes:",
            2,
            "`lock` is not in the witness",
        ),
        ("like: go", "like: rust", 2, "another process"),
        (
            "like: go",
            "like: go\nname: renamed\nsystem: {bufferlen: 7}",
            1,
            "p.yaml:8",
        ),
    ] {
        folder.write("p.yaml", POOL.replace(old, new));
        folder.run("replay p.yaml w.json").says(status, &[told]);
    }
}

#[test]
fn a_witness_from_fuzz_belongs_to_the_unchanged_file() {
    let process = "system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [left, right]}
  merge: {in: [left, right]}
";
    let folder = Folder::with(&[("p.yaml", process)]);
    folder
        .run("fuzz p.yaml --rows 500 --opaque merge --vary order --witness w.json")
        .says(1, &[]);
    let note = "a variation of the process: `merge` has other keys";
    for command in ["replay p.yaml w.json", "run p.yaml --witness w.json"] {
        let with = |flags: &str| folder.run(&format!("{command} {flags}"));
        with("--rows 500").says(1, &[note, "p.yaml:3"]);
        with("--rows 501").says(2, &["500 rows"]);
        with("--queuelimit 200").says(2, &["another process"]);
    }
    folder.run("replay w.json").says(1, &["follows the rules"]);
}

#[test]
fn a_run_of_other_rules_is_told_from_a_damaged_one() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder.run("check p.yaml --witness w.json").says(1, &[]);
    let mut witness: serde_json::Value = serde_json::from_str(&folder.read("w.json")).unwrap();
    witness["run"] = json!([99]);
    let todays = witness["rules"].as_u64().unwrap();
    for (rules, status, told) in [
        (todays - 1, 3, "rules of an earlier release"),
        (todays, 2, "cannot use the witness"),
        (todays + 1, 3, "rules of a later release"),
    ] {
        witness["rules"] = rules.into();
        folder.write("w.json", witness.to_string());
        folder.run("replay w.json").says(status, &[told, "entry 1"]);
        folder
            .run("replay p.yaml w.json --queuelimit 110")
            .says(2, &["another process"]);
    }
}

/// Whether the process hangs. If so, its witness must come back whole from its file.
fn survives_saving(draft: Draft) -> bool {
    let process = draft.build().unwrap();
    let mut budget = Budget::default();
    budget.steps = 20_000;
    let Some(hang) = check_with(&process, budget, &mut |_| ControlFlow::Continue(())).hang else {
        return false;
    };
    let saved = Witness::from_json(&hang.witness.to_json()).unwrap();
    assert_eq!(saved.process(), &process);
    assert_eq!(replay(saved.process(), &saved).unwrap().hang, hang);
    true
}

#[test]
fn a_witness_holds_its_process_exactly() {
    for family in [small, scripted, services::any_small, with_options] {
        let hangs = (0..100).filter(|&seed| survives_saving(family(&mut Dice::seeded(seed))));
        assert!(hangs.count() >= 10);
    }
}

#[test]
fn the_deepest_script_fits_in_a_witness() {
    let select = |then| {
        let on = Event::Acquire {
            permits: "[{\\\"".into(),
            count: 2,
        };
        vec![Step::Select {
            priority: false,
            arms: vec![Arm { on, then }],
        }]
    };
    let script = (0..=limits::SCRIPT_DEPTH).fold(Vec::new(), |inner, _| select(inner));
    let draft = Draft::new("[".repeat(1_000)).permits("[{\\\"", 1);
    assert!(survives_saving(
        draft.node(Node::new("deep").script(script))
    ));
}
