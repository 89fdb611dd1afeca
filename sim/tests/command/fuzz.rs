//! `forebay fuzz`.

use serde_json::json;

use crate::support::{EXAMPLE, Folder, JOIN, ZIP};

/// Safe as it stands: `sample` keeps every row, and `pair` reads in step.
const BRANCH: &str = "\
system: {bufferlen: 10, queuelimit: 100}
queues: {sampled: {groups: [5]}}
nodes:
  load: {out: [direct, raw], rows: 1000}
  sample: {in: raw, out: sampled}
  pair: {in: [direct, sampled], read: zip}
";

#[test]
fn every_seed_shrinks_to_the_one_smallest_change() {
    let folder = Folder::with_examples();
    let overrides = EXAMPLE.replace(".strm", ".forebay.yaml");
    folder.write(overrides, "nodes: {loans: {rows: 245}}");
    for seed in 0..5 {
        let fuzz =
            format!("fuzz {EXAMPLE} --queuelimit 300 --vary sizes,groups,threads --seed {seed}");
        let changes = json!([{"kind": "size", "node": "loans", "rows": 301}]);
        folder.reports(
            &fuzz,
            1,
            json!({"outcome": "hung", "changes": changes, "witness": "exposure.witness.json"}),
        );
    }
}

#[test]
fn each_kind_of_change_is_found_and_its_witness_replays() {
    let merge = ZIP.replace("read: zip", "read: any");
    let router = ZIP.replace("right]}", "right], write: round-robin}");
    let threads = BRANCH
        .replace("out: sampled", "out: sampled, threads: 2")
        .replace("groups: [5]", "bufferlen: 30")
        .replace("100}", "60}");
    for (process, flags, kind) in [
        (BRANCH, "--vary groups", "group"),
        (BRANCH, "--vary selectivity --opaque sample", "keep"),
        (&merge, "--vary order --opaque pair", "read-order"),
        (&router, "--vary skew", "skew"),
        (&threads, "--vary threads --steps 1e7", "threads"),
    ] {
        let folder = Folder::with(&[("p.yaml", process)]);
        folder.run("check p.yaml").says(0, &[]);
        let found = folder.reports(
            &format!("fuzz p.yaml {flags} --witness w.json"),
            1,
            json!({"changes": [{"kind": kind}]}),
        );
        folder.reports(
            "replay p.yaml w.json",
            1,
            json!({"blocked": found["blocked"]}),
        );
    }
}

#[test]
fn the_group_found_is_the_smallest_that_hangs() {
    let folder = Folder::with(&[("p.yaml", BRANCH)]);
    let rows = folder.json("fuzz p.yaml --vary groups").1["changes"][0]["rows"]
        .as_u64()
        .unwrap();
    for (group, status) in [(rows, 1), (rows - 1, 0)] {
        folder.write("p.yaml", BRANCH.replace("[5]", &format!("[{group}]")));
        folder.run("check p.yaml").says(status, &[]);
    }
}

#[test]
fn a_process_that_hangs_as_it_is_needs_no_change() {
    Folder::with(&[("p.yaml", JOIN)]).reports(
        "fuzz p.yaml",
        1,
        json!({"changes": [], "trials": 1}),
    );
}

#[test]
fn finding_nothing_is_never_called_safe() {
    let folder = Folder::with(&[("p.yaml", ZIP)]);
    folder
        .run("fuzz p.yaml --trials 50")
        .says(0, &["nothing found", "no proof"])
        .omits("safe");
    folder
        .run("fuzz p.yaml --trials 50 --json")
        .says(0, &["nothing-found"])
        .omits("safe");
    assert!(!folder.path("p.witness.json").exists());
    folder
        .run("fuzz p.yaml --steps 1")
        .says(3, &["`--steps` raises"]);
}

#[test]
fn a_seed_repeats_its_trials() {
    let folder = Folder::with(&[("p.yaml", BRANCH)]);
    let once = || {
        (
            folder.run("fuzz p.yaml --opaque sample --seed 9"),
            folder.read("p.witness.json"),
        )
    };
    assert_eq!(once(), once());
}

#[test]
fn a_size_from_a_flag_is_not_varied() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder.reports("fuzz p.yaml --rows 50", 0, json!({"varied": []}));
    folder
        .run("fuzz p.yaml --opaque nobody")
        .says(2, &["`nobody`"]);
}
