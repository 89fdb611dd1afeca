//! Ordinary inputs that could be taken for a process which their author did not mean.

use serde_json::json;

use crate::support::Folder;

/// Hangs from 1,001 rows in `picked`, with a limit of 1,000.
const DIAMOND: &str = "
node score(picked)(pd, lgd)
sql select * from pd join lgd using(id) into r; name=both
out r -> r.csv
";

fn before_a_diamond(statements: &str) -> Folder {
    Folder::with(&[
        ("p.strm", &format!("{statements}{DIAMOND}")),
        (
            "input/joboptions.json",
            r#"{"system": {"queuelimit": 1000}}"#,
        ),
        ("input/loans.csv", "id\n1\n2\n"),
        ("input/kept.csv", "id\n1\n2\n"),
    ])
}

#[test]
fn split_adds_no_room_and_no_node() {
    let late = "system: {bufferlen: 1, queuelimit: 2}
nodes:
  load: {out: jobs, split: jobs}
  east: {in: jobs, after: load}
  west: {in: jobs, after: load}
";
    let folder = Folder::with(&[("p.yaml", late)]);
    let waits =
        json!([{"node": "load", "nodes": ["east", "west"]}, {"node": "east"}, {"node": "west"}]);
    folder.reports(
        "check p.yaml",
        1,
        json!({"hangs_from": 3, "blocked": waits, "remarks": []}),
    );
    folder.run("run p.yaml --rows 2").says(0, &[]);
    folder.run("run p.yaml --rows 3").says(1, &[]);
    folder.write(
        "p.yaml",
        late.replace("west: {in: jobs, after: load}", "west: {in: jobs}"),
    );
    folder.run("check p.yaml").says(0, &["at any input size"]);
}

#[test]
fn identical_readers_of_a_split_queue_are_decided_like_threads() {
    let process = "system: {bufferlen: 50, queuelimit: 1000}
nodes:
  load: {out: [direct, jobs], split: jobs}
  pair: {in: [direct, done], read: zip}
";
    let workers = String::from_iter((0..8).map(|n| format!("  w{n}: {{in: jobs, out: done}}\n")));
    let folder = Folder::with(&[("p.yaml", &format!("{process}{workers}"))]);
    folder.reports("check p.yaml", 0, json!({"basis": "counting"}));
}

#[test]
fn a_join_is_as_large_as_its_largest_table() {
    for tables in [
        "fx join loans using(ccy)",
        "loans join fx using(ccy)",
        "fx, fx f, loans",
        "fx, loans, fx f",
    ] {
        let folder = before_a_diamond(&format!(
            "in loans -> loans in fx -> fx sql select * from {tables} into picked; name=conv"
        ));
        folder
            .run("check p.strm --rows loans=1001 --rows fx=5")
            .says(1, &["for each row of its largest table"]);
        folder
            .run("check p.strm --rows loans=1000 --rows fx=900")
            .says(0, &[]);
    }
}

#[test]
fn turning_a_join_round_does_not_shrink_what_follows() {
    let process = "system: {bufferlen: 10, queuelimit: 100}
nodes:
  load:  {out: loans}
  total: {in: loans, out: total, most: 1, hold: all}
  share: {in: [loans, total], read: join, out: [pd, lgd]}
  both:  {in: [pd, lgd], read: join}
";
    let folder = Folder::with(&[("p.yaml", process)]);
    folder
        .run("fix p.yaml")
        .omits("turn round the join in `share`\n");
    folder.write(
        "p.yaml",
        process.replace(
            "  both:  {in: [pd, lgd], read: join}",
            "  both: {in: [pd, lgd]}",
        ),
    );
    folder.run("fix p.yaml").says(
        0,
        &[
            "turn round the join in `share`\n",
            "read: join, passes: largest",
        ],
    );

    let folder = before_a_diamond(
        "in loans -> loans in fx -> fx sql select * from loans where c in (select c from fx) into picked; name=conv",
    );
    folder
        .run("check p.strm --rows loans=5 --rows fx=1e6")
        .says(0, &[]);
    folder.write(
        "p.forebay.yaml",
        "nodes: {conv: {in: [fx, loans], read: join}}",
    );
    folder
        .run("check p.strm --rows loans=1e6 --rows fx=5")
        .says(1, &[]);
}

#[test]
fn a_bounded_query_gives_no_false_alarm() {
    for (query, status) in [
        ("sum(x) from loans", 0),
        ("* from loans limit 1000", 0),
        ("* from loans limit 1001", 1),
        ("x / sum(x) from loans", 1),
    ] {
        let folder = before_a_diamond(&format!(
            "in loans -> loans sql select {query} into picked;"
        ));
        folder.run("check p.strm --rows any").says(status, &[]);
    }
}

#[test]
fn a_large_most_hangs_exactly_where_it_starts_to_drop() {
    let process = "system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [left, right]}
  top:  {in: right, out: first, most: 1e9}
  pair: {in: [left, first], read: zip}
";
    let folder = Folder::with(&[("p.yaml", process)]);
    folder.reports("check p.yaml", 1, json!({"hangs_from": 1_000_000_111}));
}

#[test]
fn sources_that_name_one_file_have_one_size() {
    for other in ["loans.csv", "LOANS", "./loans.csv", "../input/loans.csv"] {
        let folder = before_a_diamond(&format!(
            "in loans.csv -> loans out loans -> x.csv in {other} -> picked"
        ));
        let sizes = json!({"loans": {"rows": 5_000}, "picked": {"kind": "given", "rows": 5_000}});
        folder.reports(
            "check p.strm --rows 7 --rows loans=5000",
            1,
            json!({"sizes": sizes}),
        );
        folder
            .run("check p.strm --rows loans=5000 --rows picked=3")
            .says(0, &["given different sizes"]);
        folder.write("p.forebay.yaml", "nodes: {loans: {rows: any}}");
        folder.reports("check p.strm", 1, json!({"hangs_from": 1_001}));
    }
}

#[test]
fn open_sources_of_one_dataset_never_differ_in_a_witness() {
    let process = "system: {bufferlen: 1, queuelimit: 3}
nodes:
  one:   {out: a, dataset: loans}
  other: {out: [b, c], dataset: loans}
  pair:  {in: [a, b], read: zip, out: pairs}
  gate:  {in: [pairs, c], read: zip}
  early: {out: d, dataset: loans}
  late:  {in: d, after: other}
";
    let folder = Folder::with(&[("p.yaml", process)]);
    folder.reports("check p.yaml", 0, json!({}));
    folder.write("p.yaml", process.replace("after: other", "after: early"));
    let sizes = json!({"one": 4, "other": 4, "early": 4});
    folder.reports(
        "check p.yaml --witness w.json",
        1,
        json!({"witness_sizes": sizes}),
    );
    folder.write(
        "w.json",
        folder.read("w.json").replace("\"one\":4", "\"one\":5"),
    );
    folder
        .run("replay p.yaml w.json")
        .says(2, &["another size"]);
}

#[test]
fn a_source_that_names_a_target_is_not_counted_from_disk() {
    for (target, status) in [
        ("kept.csv", 1),
        ("KEPT", 1),
        ("../input/kept.csv", 1),
        ("other.csv", 0),
    ] {
        let folder = before_a_diamond(&format!(
            "in loans -> loans out loans -> {target} name=keep in kept.csv -> picked getsig=keep"
        ));
        let ran = folder.run("check p.strm --rows counted").says(status, &[]);
        assert_eq!(ran.out.contains("may be stale"), status == 1);
    }
}

#[test]
fn a_subprocess_is_judged_through_its_callers() {
    let part = "subprocess score(picked)(r) {
  node price(picked)(pd, lgd)
  sql select * from pd join lgd using(id) into r;
}";
    let caller = |source: &str| format!("{source} subprocess score(picked)(r) out r -> r.csv");
    let small = caller("in loans -> loans sql select * from loans limit 5 into picked;");
    let folder = Folder::with(&[("a.strm", part), ("small.strm", &small)]);
    let entry = json!({"file": "./a.strm", "verdict": "safe", "judged_through": ["./small.strm"], "remarks": []});
    folder.reports(
        "check . --queuelimit 100",
        0,
        json!({"files": [entry, {"verdict": "safe"}]}),
    );
    folder
        .run("check . --queuelimit 100 --rows loans=9")
        .says(0, &["judged through", "2 safe"])
        .omits("warning");
    folder.write("large.strm", caller("in loans -> picked"));
    let verdicts = json!([{"verdict": "may-hang"}, {"verdict": "may-hang"}, {"verdict": "safe"}]);
    folder.reports("check . --queuelimit 100", 1, json!({"files": verdicts}));
    folder.reports(
        "check a.strm --queuelimit 100",
        1,
        json!({"hangs_from": 101, "remarks": []}),
    );
}

#[test]
fn only_inputs_that_code_reads_get_a_caveat_on_their_order() {
    let process = |inputs: &str| {
        format!("in loans -> loans node fork(loans)(a, b, c) node n({inputs})(r) out r -> r")
    };
    let folder = Folder::with(&[]);
    for (inputs, turn) in [
        ("a b c", None),
        ("a, b, c", Some("`a`, then `b`, then `c`")),
        ("a b, c", Some("`a` with `b`, then `c`")),
    ] {
        folder.write("p.strm", process(inputs));
        let (_, report) = folder.json("check p.strm --queuelimit 100 --rows 1000");
        let mut assumptions = report["assumptions"].as_array().unwrap().iter();
        let order = assumptions.find(|value| value["kind"] == "read-order");
        assert_eq!(order.is_some(), turn.is_some(), "{report:#}");
        if let Some((order, turn)) = order.zip(turn) {
            assert!(
                order["turns_if"].as_str().unwrap().contains(turn),
                "{order}"
            );
            folder.write(
                "p.forebay.yaml",
                format!("nodes:\n  {}", order["override"].as_str().unwrap()),
            );
            folder
                .run("check p.strm --queuelimit 100 --rows 1000")
                .says(1, &[]);
            folder.write("p.forebay.yaml", "");
        }
    }
}
