//! What `check`, `fuzz` and the pictures say of a service.

use serde_json::json;

use crate::support::{Folder, LOCKS, POOL, TASKS, assert_has};
use crate::{export, sarif};

#[test]
fn a_channel_has_a_capacity_and_items() {
    let folder = Folder::with(&[("pool.yaml", POOL)]);
    let settings = "capacity 10 for `jobs` and capacity 10 for `results`";
    let told = folder
        .run("check pool.yaml")
        .says(1, &["from 25 rows", "`jobs` (10 of 10 items)", settings]);
    told.omits("queuelimit").omits("bufferlen");
    let send =
        json!({"node": "main", "on": "send", "queue": "jobs", "capacity": 0, "nodes": ["worker"]});
    let wanted = json!({"hangs_from": 15, "blocked": [send, {"node": "worker", "capacity": 10, "threads": 4}]});
    folder.reports("check pool.yaml --capacity jobs=0", 1, wanted);
    let safe = folder
        .run("check pool.yaml --capacity results=unbounded")
        .says(0, &["at any input size", "proof"]);
    safe.omits("limit");
}

#[test]
fn a_wait_for_a_lock_names_its_holder() {
    let folder = Folder::with(&[("locks.yaml", LOCKS)]);
    folder
        .run("check locks.yaml")
        .says(1, &["`east` waits for the lock `b`, held by `west`"])
        .omits("settings");
    let east = json!({"node": "east", "on": "acquire", "permits": "b", "count": 1, "free": 0, "holders": ["west"], "place": {"line": 3}});
    folder.reports(
        "check locks.yaml",
        1,
        json!({"blocked": [east, {"holders": ["east"]}], "other_hangs": []}),
    );
}

#[test]
fn a_wait_for_a_variable_tells_its_value() {
    let group = "
variables: {left: 2}
nodes:
  main: {script: {select: {when: left == 0}}}
  worker: {script: {add: {left: -1}}}";
    let wait = json!({"on": "when", "variable": "left", "is": "==", "value": 0, "now": 1, "nodes": ["worker"]});
    Folder::with(&[("p.yaml", group)]).reports("check p.yaml", 1, json!({"blocked": [wait]}));
}

#[test]
fn what_suggests_a_wrong_model_is_a_warning_with_its_place() {
    let careless = "\
like: go
channels: {c: 1, d: 0}
permits: {p: 1}
nodes:
  a: {script: [send: c, close: c]}
  b: {script: [drain: c]}
  giver: {script: [release: p, start: late, start: late]}
  late: {script: {receive: d}}
  leak: {daemon: true, script: [send: d, send: d]}
";
    let folder = Folder::with(&[("p.yaml", careless)]);
    let report = folder.reports("check p.yaml", 0, json!({"verdict": "safe"}));
    let remarks = report["remarks"].as_array().unwrap();
    for (code, line) in [
        ("over-release", 7),
        ("second-start", 7),
        ("stuck-daemon", 9),
    ] {
        let remark = remarks
            .iter()
            .find(|remark| remark["code"] == code)
            .expect(code);
        assert_has(remark, json!({"level": "warning", "place": {"line": line}}));
    }
    folder
        .run("check p.yaml")
        .says(0, &["than was acquired (p.yaml:7)"]);
    let results = &sarif::run_of(&folder.run("check p.yaml --sarif"))["results"];
    assert!(
        results
            .as_array()
            .unwrap()
            .iter()
            .any(|result| result["ruleId"] == "stuck-daemon")
    );
}

#[test]
fn a_panic_is_told_with_its_place_and_replays() {
    for (script, told) in [
        ("close: c, send: c", "`a` sends on `c` after it is closed"),
        ("close: c, close: c", "`a` closes `c` a second time"),
    ] {
        let yaml = format!("like: go\nchannels: {{c: 1}}\nnodes:\n  a: {{script: [{script}]}}\n");
        let folder = Folder::with(&[("p.yaml", &yaml)]);
        let checked = folder.run("check p.yaml --witness w.json");
        checked.says(1, &["(panic)", "p.yaml:4", told]);
        folder.run("replay p.yaml w.json").says(1, &[told]);
        folder.reports("check p.yaml", 1, json!({"cause": "panic", "blocked": []}));
    }
}

#[test]
fn a_deadlock_of_daemons_is_found_behind_any_number_of_requests() {
    let server = "
like: rust
channels: {left: 1000, right: 1000}
queues: {input: {bufferlen: 1}}
nodes:
  load: {out: input}
  client: {script: {each: input, do: {select: [send: left, timeout: []]}}}
  one: {daemon: true, script: {each: left, do: {send: right}}}
  two: {daemon: true, script: {each: right, do: {choose: [[], [send: left]]}}}";
    let folder = Folder::with(&[("p.yaml", server)]);
    let blocked = json!([{"node": "one", "on": "send"}, {"node": "two", "on": "send"}]);
    let wanted = json!({"verdict": "may-hang", "hangs_from": 2002, "blocked": blocked});
    folder.reports("check p.yaml", 1, wanted);
    folder.reports("check p.yaml --rows 2001", 0, json!({"verdict": "safe"}));
}

#[test]
fn an_unknown_says_what_was_undecided() {
    let folder = Folder::with(&[("pool.yaml", POOL)]);
    folder
        .run("check pool.yaml --steps 1")
        .says(3, &["undecided: ", "covered: "]);
    assert!(folder.json("check pool.yaml --steps 1").1["undecided"].is_array());
}

#[test]
fn pictures_show_channels_permits_and_launches() {
    let folder = Folder::with(&[("tasks.yaml", TASKS)]);
    for (flags, wanted) in [
        (
            "--rows 20",
            &["5/5 full", "3/3 taken", "waits to acquire", "spawn", "wait"][..],
        ),
        ("--rows 2", &["capacity 5", "3 permits", "tasks"]),
    ] {
        let shown = export::texts(&folder.run(&format!("export tasks.yaml -f svg {flags}")).out);
        assert!(
            wanted
                .iter()
                .all(|text| shown.iter().any(|line| line == text)),
            "{shown:?}"
        );
    }
    let dot = folder.run("export tasks.yaml -f dot --rows 2");
    dot.says(
        0,
        &[
            "n1 -> n2 [style=dashed label=spawn]",
            "n2 -> n1 [style=dashed label=wait]",
            "p0 -> n1",
            "n2 -> p0",
        ],
    );
}

#[test]
fn a_channel_that_nobody_reads_is_drawn_and_run() {
    let unread = "{like: rust, channels: {log: 1}, nodes: {a: {script: [send: log, send: log]}}}";
    let folder = Folder::with(&[("p.yaml", unread)]);
    folder
        .run("export p.yaml -f dot")
        .says(0, &["n0 -> c0", "1/1 full"])
        .omits("c0 -> n0");
    folder.reports(
        "run p.yaml",
        1,
        json!({"queues": [{"queue": "log", "reader": null, "readers": []}]}),
    );
}

#[test]
fn fuzz_varies_the_threads_of_a_script() {
    let pool = "
permits: {connections: 4}
nodes:
  handler:
    threads: 3
    script: [acquire: connections, acquire: connections, release: {to: connections, count: 2}]";
    let folder = Folder::with(&[("p.yaml", pool), ("tasks.yaml", TASKS)]);
    let change = json!({"kind": "threads", "node": "handler", "threads": 4});
    folder.reports(
        "fuzz p.yaml",
        1,
        json!({"changes": [change], "undecided": 0}),
    );
    folder.reports(
        "run p.yaml --witness p.witness.json",
        1,
        json!({"threads": 4}),
    );
    // A spawned node takes no `threads`, so it has no such dial even where its code is unknown.
    folder.write(
        "plain.yaml",
        TASKS.replace("{script: [send: results, release: slots]}", "{in: input}"),
    );
    let (_, report) = folder.json("fuzz plain.yaml --opaque task --vary threads --rows 0");
    assert_has(&report, json!({"varied": []}));
    folder.reports("fuzz tasks.yaml", 1, json!({"witness_sizes": {"load": 6}}));
}

#[test]
fn a_thread_that_passed_its_permit_on_is_not_named_as_a_holder() {
    let file = crate::support::repository().join("sim/gallery/requeue-permit.yaml");
    Folder::with(&[("requeue.yaml", &std::fs::read_to_string(file).unwrap())])
        .run("check requeue.yaml")
        .says(1, &["`dispatcher` waits"])
        .omits("held by `dispatcher`");
}
