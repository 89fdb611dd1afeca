//! `forebay fix`: its answers, and that what it says to paste works.

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Folder, JOIN, ZIP};
use forebay_reference::mesh;

fn with(process: &str) -> Folder {
    Folder::with(&[("p.yaml", process)])
}

fn paste(remedy: &Value) -> String {
    let lines = remedy["paste"].as_array().unwrap().iter();
    lines
        .map(|line| format!("{}\n", line.as_str().unwrap()))
        .collect()
}

#[test]
fn remedies_come_in_order_of_how_long_they_last() {
    let wanted = json!({
        "queuelimit": 245,
        "verdict": "hangs",
        "limit": {"kind": "found", "smallest": true, "rounded": 250, "monotone": true},
        "need": {"kind": "grows"},
        "remedies": [
            {"kind": "read-twice", "sources": ["loans"], "nodes": ["price"], "lasts": "for-good"},
            {"kind": "spill", "inputs": [{"queue": "priced", "reader": "share"}], "any_size": true},
            {"kind": "system-limit", "queuelimit": 245, "lasts": "this-size"},
            {"kind": "queue-limits", "limits": {"priced": 245}, "lowest": true},
            {"kind": "queue-limits", "limits": {"priced": 0}, "lasts": "unbounded", "rows_in_memory": null},
        ],
        "complete": true,
    });
    Folder::with_examples().reports(&format!("fix {EXAMPLE} --rows counted"), 0, wanted);
}

#[test]
fn the_lines_for_joboptions_work_and_no_file_is_changed() {
    let (folder, options) = (
        Folder::with_examples(),
        "two-output-join/input/joboptions.json",
    );
    let before = [folder.read(options), folder.read(EXAMPLE)];
    let (_, report) = folder.json(&format!("fix {EXAMPLE} --rows counted"));
    assert_eq!([folder.read(options), folder.read(EXAMPLE)], before);
    folder.write(options, format!("{{{}}}", paste(&report["remedies"][2])));
    let settings = json!({"bufferlen": {"value": 10}, "queuelimit": {"value": 250}});
    folder.reports(
        &format!("check {EXAMPLE} --rows counted"),
        0,
        json!({"settings": settings, "remarks": []}),
    );
}

#[test]
fn the_lines_for_single_queues_work() {
    let folder = with(JOIN);
    let (_, report) = folder.json("fix p.yaml --rows 333");
    // The two queues, and a buffer at each of their four ends.
    assert_eq!(report["remedies"][3]["rows_in_memory"], 333 + 100 + 4 * 10);
    folder.write("p.yaml", JOIN.to_owned() + &paste(&report["remedies"][3]));
    folder.run("check p.yaml --rows 333").says(0, &[]);
    folder.run("check p.yaml --rows 334").says(1, &[]);
}

#[test]
fn a_need_that_grows_has_no_limit() {
    let wanted = json!({"queuelimit": null, "limit": {"kind": "grows"}});
    with(JOIN).reports("fix p.yaml", 0, wanted.clone());
    with(include_str!("../cases/skewed-router.yaml")).reports("fix p.yaml", 0, wanted);
    with(JOIN).run("fix p.yaml").says(
        0,
        &[
            "no limit is safe for all sizes",
            "leave `probe` unlimited",
            "read `load` twice",
        ],
    );
}

#[test]
fn with_races_growth_is_not_claimed_as_proved() {
    let folder = with(&JOIN.replace("load: {out", "load: {in: raw, threads: 2, out"));
    folder.reports(
        "fix p.yaml --steps 5e6",
        0,
        json!({"queuelimit": null, "limit": {"kind": "unknown"}}),
    );
    folder
        .run("fix p.yaml --steps 5e6")
        .says(0, &["seems to grow"]);
}

#[test]
fn a_constant_need_is_safe_at_any_size() {
    let folder = with(include_str!("../cases/encoder-latency.yaml"));
    folder.reports(
        "fix p.yaml",
        0,
        json!({"queuelimit": 60, "need": {"kind": "found", "rows": 60}}),
    );
    folder.run("check p.yaml").says(
        1,
        &["help: set queuelimit to 60 or more (safe at any input size)"],
    );
}

#[test]
fn a_join_is_turned_round_where_that_is_enough() {
    let folder = with(include_str!("../cases/total-and-join-back.yaml"));
    assert_eq!(
        folder.json("fix p.yaml").1["remedies"][0]["kind"],
        "turn-joins"
    );
}

#[test]
fn a_larger_limit_that_hangs_again_is_warned_of() {
    let folder = with(include_str!("../cases/limit-window.yaml"));
    folder.reports(
        "fix p.yaml",
        0,
        json!({"queuelimit": 3, "limit": {"monotone": false, "hangs_again": 4}}),
    );
    folder
        .run("fix p.yaml")
        .says(0, &["a larger limit can hang again: 4 does"])
        .omits("or more");
}

#[test]
fn no_limit_helps_a_cycle_of_signals() {
    let folder = Folder::with(&[("p.strm", include_str!("../cases/signal-cycle.strm"))]);
    folder.reports(
        "fix p.strm",
        1,
        json!({"queuelimit": null, "limit": {"kind": "none"}, "remedies": []}),
    );
}

#[test]
fn a_safe_process_gets_its_smallest_limit_and_no_remedy() {
    with(ZIP).reports(
        "fix p.yaml",
        0,
        json!({"queuelimit": 10, "verdict": "safe", "remedies": []}),
    );
}

#[test]
fn a_spent_budget_finds_none() {
    let wanted = json!({"queuelimit": null, "limit": {"kind": "unknown"}, "complete": false});
    with(&mesh(4, 4, 5_000, 1)).reports("fix p.yaml --steps 10", 3, wanted);
}

#[test]
fn the_help_for_a_stream_file_is_something_that_vor_stream_can_do() {
    let ran = Folder::with_examples().run(&format!("check {EXAMPLE} --rows any"));
    ran.says(1, &["help: read `loans` twice (safe at any input size)"]);
}
