//! Witness files, and `forebay replay`.

use serde_json::json;

use crate::support::{EXAMPLE, Folder, JOIN, ZIP};
use forebay_sim::process::Rows;
use forebay_sim::{Witness, frames, read, replay, words};

/// The folder `version-1` holds files that users may have saved. They must never be made anew.
#[test]
fn stored_witnesses_replay_for_ever() {
    let folder = stored();
    for (files, cause) in [
        ("join.yaml join.witness.json", "backpressure"),
        ("router.yaml router.witness.json", "backpressure"),
        ("circle.yaml circle.witness.json", "livelock"),
        ("varied.yaml varied.witness.json", "backpressure"),
        ("service.yaml service.witness.json", "starvation"),
    ] {
        folder.reports(
            &format!("replay {files}"),
            1,
            json!({"outcome": "hung", "cause": cause}),
        );
    }
}

#[test]
fn the_stored_service_tells_of_a_meeting_a_line_and_its_tasks() {
    let folder = stored();
    folder.run("replay service.yaml service.witness.json").says(
        1,
        &[
            "`reader` hands an item to `helper` over `go`",
            "`reader` spawns `writer` (task 2)",
            "`helper` joins the line for 1 of the 4 permits of `table`",
            "behind a larger request by `writer`",
        ],
    );
    let (_, replayed) = folder.json("replay service.yaml service.witness.json");
    let wanted = json!({"outcome": "hung", "blocked": replayed["blocked"]});
    folder.reports("run service.yaml --witness service.witness.json", 1, wanted);
}

fn stored() -> Folder {
    let folder = Folder::with(&[]);
    folder.copy(
        &crate::support::repository().join("sim/tests/command/version-1"),
        "",
    );
    folder
}

/// Release 0.1.0 saved these. Today's model of each file is another one, and some are now safe.
const OF_EARLIER_MODELS: [(&str, &str, &str); 7] = [
    ("split", "yaml", ""),
    ("dealt", "yaml", ""),
    ("playpen/join", "strm", "fx=50"),
    ("playpen/limit", "strm", ""),
    ("playpen/total", "strm", ""),
    ("playpen/twice", "strm", "loans=2"),
    ("playpen/stale", "strm", ""),
];

#[test]
fn witnesses_of_earlier_models_replay_and_run_with_a_note() {
    let folder = stored();
    for (stem, extension, rows) in OF_EARLIER_MODELS {
        let rows = if rows.is_empty() {
            String::new()
        } else {
            format!("--rows {rows}")
        };
        let (file, witness) = (
            format!("{stem}.{extension} {rows}"),
            format!("{stem}.witness.json"),
        );
        folder.run(&format!("replay {file} {witness}")).says(
            1,
            &["follows the rules and hangs", "as release 0.1.0 read them"],
        );
        folder.reports(
            &format!("run {file} --witness {witness}"),
            1,
            json!({"outcome": "hung"}),
        );
        folder
            .run(&format!("replay {file} {witness} --queuelimit 6"))
            .says(2, &["another process"]);
    }
    folder
        .run("replay varied-split.yaml varied-split.witness.json")
        .says(1, &["follows the rules and hangs"]);
    folder.run("check playpen/limit.strm").says(0, &[]);
}

#[test]
fn the_library_tells_an_earlier_model_by_the_indices_of_todays() {
    let folder = stored();
    for (stem, extension, rows) in OF_EARLIER_MODELS {
        let mut settings = read::Settings::default();
        let size = |(source, rows): (&str, &str)| {
            (source.to_owned(), Rows::Exactly(rows.parse().unwrap()))
        };
        settings.source_rows.extend(rows.split_once('=').map(size));
        let process = read::load(folder.path(format!("{stem}.{extension}")), &settings)
            .unwrap()
            .process;
        let witness = Witness::from_json(&folder.read(&format!("{stem}.witness.json"))).unwrap();
        let hang = replay(&process, &witness).unwrap().hang;
        let told = words::hang(&process, &hang);
        assert!(
            told.iter()
                .any(|(_, sentence)| sentence.contains("to make room in")),
            "{stem}: {told:?}"
        );
        for frame in frames(&process, &witness, 5)
            .unwrap()
            .iter()
            .chain([&hang.last])
        {
            assert_eq!(
                (frame.nodes.len(), frame.waiting.len()),
                (process.nodes().len(), process.copies().len())
            );
        }
    }
}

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
    folder
        .run("replay join.yaml w.json --queuelimit 110")
        .says(2, &["another process", "help:"]);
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
        (with("version", json!(2)), 2, "version 2"),
        (String::new(), 2, "no witness file"),
        ("[".repeat(100_000), 2, "no witness file"),
    ] {
        folder.write("w.json", text);
        folder.run("replay p.yaml w.json").says(status, &[cause]);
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
