//! The assumptions that a report lists, and their override lines.

use serde_json::{Value, json};

use crate::support::{EXAMPLE, Folder};

/// Safe as long as `merge` reads whichever input has rows.
const DIAMOND: &str = "\
name diamond
in loans.csv -> loans
node split(loans)(left, right)
node merge(left, right)(merged)
node tidy(merged)(tidied)
out tidied -> tidied.csv
";

fn assumptions(report: &Value) -> &[Value] {
    report["assumptions"].as_array().unwrap()
}

#[test]
fn a_safe_verdict_says_what_would_turn_it_and_the_override_does() {
    let folder = Folder::with(&[("p.strm", DIAMOND)]);
    // At 50 rows nothing hangs, but the verdict speaks of all sizes.
    for check in [
        "check p.strm --queuelimit 100",
        "check p.strm --queuelimit 100 --rows 50",
    ] {
        folder.run(check).says(
            0,
            &[
                "at any input size",
                "but it can hang if `merge` reads all of",
                "p.forebay.yaml",
            ],
        );
    }
    let report = folder.reports(
        "check p.strm --queuelimit 100",
        0,
        json!({"alternatives_decided": true}),
    );
    let line = assumptions(&report)[0]["override"].as_str().unwrap();
    folder.write("p.forebay.yaml", format!("nodes:\n  {line}\n"));
    folder.reports(
        "check p.strm --queuelimit 100",
        1,
        json!({"hangs_from": 101}),
    );
}

#[test]
fn a_hang_says_which_assumption_it_would_not_survive() {
    let crossed = include_str!("../cases/crossed-joins.strm");
    let folder = Folder::with(&[("p.strm", crossed)]);
    let report = folder.reports("check p.strm --queuelimit 100", 1, json!({}));
    let turning = assumptions(&report)
        .iter()
        .filter(|value| !value["turns_if"].is_null());
    assert!(turning.clone().count() >= 2);
    for assumption in turning {
        folder.write(
            "p.forebay.yaml",
            format!("nodes:\n  {}\n", assumption["override"].as_str().unwrap()),
        );
        folder.run("check p.strm --queuelimit 100").says(0, &[]);
    }
}

#[test]
fn more_rows_from_an_opaque_node_are_a_what_if() {
    let ran =
        Folder::with_examples().run(&format!("check {EXAMPLE} --queuelimit 300 --rows counted"));
    ran.says(
        0,
        &[
            "but it can hang if `price` emits 2 times as many rows",
            "price: {copies: 2}",
        ],
    );
}

#[test]
fn what_happens_past_the_last_merge_is_not_listed() {
    let folder = Folder::with(&[("p.strm", DIAMOND)]);
    let (_, report) = folder.json("check p.strm --queuelimit 100");
    let nodes: Vec<&Value> = assumptions(&report)
        .iter()
        .map(|value| &value["node"])
        .collect();
    assert_eq!(nodes, ["merge", "split"]);
}
