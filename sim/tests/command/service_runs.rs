//! `forebay run` on services.

use serde_json::json;

use crate::support::{Folder, LOCKS, POOL, TASKS};

#[test]
fn a_pool_hangs_on_real_threads_exactly_where_it_is_said_to() {
    let folder = Folder::with(&[("pool.yaml", POOL), ("tasks.yaml", TASKS)]);
    let meetings = "pool.yaml --capacity jobs=0 --capacity results=0";
    for (process, hangs_from) in [("pool.yaml", 25), (meetings, 5), ("tasks.yaml", 6)] {
        folder.reports(
            &format!("run {process} --rows {}", hangs_from - 1),
            0,
            json!({"outcome": "finished"}),
        );
        folder.reports(
            &format!("run {process} --rows {hangs_from}"),
            1,
            json!({"cause": "backpressure"}),
        );
    }
    folder
        .run("run pool.yaml --rows 25")
        .says(1, &["(10 of 10 items)", "the fullest"])
        .omits("queuelimit");
}

#[test]
fn a_witness_leads_the_threads_into_a_rare_hang() {
    let folder = Folder::with(&[("locks.yaml", LOCKS)]);
    let (_, checked) = folder.json("check locks.yaml --witness w.json");
    folder.reports(
        "run locks.yaml --witness w.json",
        1,
        json!({"blocked": checked["blocked"]}),
    );
}

const TICKER: &str =
    "  ticker: {daemon: true, script: {repeat: forever, do: {select: {timeout: []}}}}\n";

#[test]
fn a_busy_daemon_neither_hides_a_hang_nor_keeps_a_run_going() {
    let folder = Folder::with(&[("p.yaml", &format!("{POOL}{TICKER}"))]);
    folder.reports("run p.yaml --rows 24", 0, json!({"outcome": "finished"}));
    folder.reports(
        "run p.yaml --rows 25",
        1,
        json!({"blocked": [{"node": "main"}, {"node": "worker"}]}),
    );
}

#[test]
fn a_slow_node_is_no_hang() {
    let folder = Folder::with(&[("p.yaml", POOL)]);
    folder.reports(
        "run p.yaml --rows 2 --row-cost worker=100ms",
        0,
        json!({"outcome": "finished"}),
    );
}

#[test]
fn polling_and_retrying_threads_meet() {
    let polite = "
like: go
channels: {c: 0}
nodes:
  sender: {script: {repeat: forever, do: {select: [{send: c, do: break}, {timeout: []}]}}}
  poller: {script: {repeat: forever, do: {select: [{receive: c, do: break}, {default: []}]}}}";
    Folder::with(&[("p.yaml", polite)]).reports("run p.yaml", 0, json!({"outcome": "finished"}));
}

#[test]
fn tasks_reuse_threads_and_too_many_at_once_stop_the_run() {
    let spawner = |task: &str| {
        format!(
            "
variables: {{go: 0}}
nodes:
  main: {{script: [{{repeat: 2100, do: {{spawn: task}}}}, set: {{go: 1}}]}}
  task: {{script: {task}}}"
        )
    };
    let folder = Folder::with(&[
        ("brief.yaml", &spawner("[]")),
        ("patient.yaml", &spawner("{select: {when: go == 1}}")),
    ]);
    folder.reports("run brief.yaml", 0, json!({"outcome": "finished"}));
    folder.reports(
        "run patient.yaml",
        3,
        json!({"stopped_by": "tasks", "threads": 2_000}),
    );
}

#[test]
fn a_variable_that_leaves_its_range_stops_the_run() {
    let counter = "
variables: {v: 0}
nodes:
  main: {script: {repeat: 3, do: {add: {v: 1000000000000000000}}}}";
    Folder::with(&[("p.yaml", counter)]).reports(
        "run p.yaml",
        3,
        json!({"stopped_by": "variable"}),
    );
}
