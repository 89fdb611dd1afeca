//! The file that says what a stream file's nodes really do.

use forebay_sim::read::{Error, Loaded};

use crate::support::*;

fn with_keys(keys: &str) -> Result<Loaded, Error> {
    let text = "node price(loans)(a, b) sql select * from a join b into c; name=share out c -> c name=save";
    try_load(&[("p.strm", text), ("p.forebay.yaml", keys)])
}

#[test]
fn keys_replace_only_what_they_name() {
    let loaded = with_keys(
        "queues: {a: {groups: [3, 120]}}
nodes:
  loans: {rows: 500}
  price: {write: round-robin, chunk: 2, threads: 4}
  share: {keep: 1/2}
  save: {script: [receive: c, close: c]}",
    );
    let loaded = loaded.unwrap();
    assert_nodes(
        &loaded,
        "price: {in: loans, out: [a, b], write: round-robin, chunk: 2, threads: 4},
         share: {in: [a, b], out: c, read: join, passes: largest, keep: 1/2},
         save: {in: c, script: [receive: c, close: c]}, loans: {out: loans, rows: 500}",
    );
    assert_eq!(loaded.process.draft().queues["a"].groups, [3, 120]);
}

#[test]
fn a_stale_name_is_an_error_with_a_suggestion() {
    for (keys, column, words) in [
        ("nodes: {prize: {keep: any}}", 9, "did you mean `price`?"),
        ("nodes: {c: {keep: any}}", 9, "which `share` writes"),
        ("nodes: {price: {in: loan}}", 21, "did you mean `loans`?"),
        ("nodes: {price: {after: sav}}", 24, "did you mean `save`?"),
        ("nodes: {price: {split: cc}}", 24, "did you mean `c`?"),
        ("queues: {laons: {groups: 3}}", 10, "did you mean `loans`?"),
        ("nodes: {share: {threads: 2}}", 9, "`read: any`"),
        ("price: {keep: any}", 1, "`nodes`"),
    ] {
        assert_error(
            with_keys(keys),
            &format!("p.forebay.yaml:1:{column}"),
            words,
        );
    }
}

#[test]
fn the_parts_of_a_service_are_refused() {
    for (keys, column, words) in [
        ("like: go", 7, "`like` is for a service"),
        ("channels: {c: 0}", 12, "`channels` is for a service"),
        ("permits: {p: 1}", 11, "`permits` is for a service"),
        ("variables: {v: 1}", 13, "`variables` is for a service"),
        (
            "nodes: {save: {daemon: true}}",
            9,
            "`daemon` is for a service",
        ),
        (
            "nodes: {save: {script: {wait: price}}}",
            31,
            "`forebay export`",
        ),
        (
            "nodes: {save: {script: {send: d}}}",
            24,
            "not in the node's `out`",
        ),
    ] {
        assert_error(
            with_keys(keys),
            &format!("p.forebay.yaml:1:{column}"),
            words,
        );
    }
}

#[test]
fn a_list_that_hides_a_queue_gets_a_warning() {
    assert!(codes(&with_keys("nodes: {share: {in: a}}").unwrap()).contains(&"left-out-queue"));
}

#[test]
fn the_file_is_no_process_and_has_no_twin() {
    assert_error(
        try_load(&[("p.forebay.yaml", "")]),
        "",
        "name the `.strm` file",
    );
    let twins = [
        ("p.strm", "in a -> a"),
        ("p.forebay.yaml", ""),
        ("p.forebay.yml", ""),
    ];
    assert_error(try_load(&twins), "p.forebay.yaml:1:1", "keep one");
}
