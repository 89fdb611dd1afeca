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

/// Holds a run that follows the witness of `check` to the hang that this reports.
fn follows_its_witness(process: &str, cause: &str) {
    let folder = Folder::with(&[("p.yaml", process)]);
    let (_, checked) = folder.json("check p.yaml --witness w.json");
    let hang = json!({"outcome": "hung", "cause": cause, "blocked": checked["blocked"]});
    folder.reports("run p.yaml --witness w.json", 1, hang);
}

#[test]
fn a_send_on_a_closed_channel_or_a_second_close_ends_the_run() {
    let too_soon = "
like: go
channels: {results: 16}
nodes:
  main: {script: [close: results, {repeat: 3, do: {spawn: task}}, drain: results]}
  task: {script: {send: results}}";
    let twice = "
like: go
channels: {done: 0}
nodes:
  closer: {threads: 2, script: {close: done}}
  main: {script: {drain: done}}";
    for process in [too_soon, twice] {
        let panic = json!({"outcome": "hung", "cause": "panic"});
        Folder::with(&[("p.yaml", process)]).reports("run p.yaml", 1, panic);
        follows_its_witness(process, "panic");
    }
}

#[test]
fn daemons_that_wait_for_each_other_have_hung_though_the_rest_can_finish() {
    let rarely = "
like: go
channels: {sigterm: 0}
permits: {a: 1, b: 1}
nodes:
  api: {daemon: true, script: {repeat: forever, do: [acquire: a, acquire: b, release: b, release: a]}}
  gc: {daemon: true, script: {repeat: forever, do: [acquire: b, acquire: a, release: a, release: b]}}
  os: {script: {close: sigterm}}
  main: {script: {drain: sigterm}}";
    follows_its_witness(rarely, "starvation");
    let always = "
like: go
channels: {ready: 0}
permits: {a: 1, b: 1}
variables: {n: 0}
nodes:
  api: {daemon: true, script: [acquire: a, add: {n: 1}, select: {when: n == 2}, send: ready, acquire: b, release: a]}
  gc: {daemon: true, script: [acquire: b, add: {n: 1}, select: {when: n == 2}, send: ready, acquire: a, release: b]}
  main: {script: [receive: ready, receive: ready]}";
    let hang = json!({"outcome": "hung", "blocked": [{"node": "api"}, {"node": "gc"}]});
    Folder::with(&[("p.yaml", always)]).reports("run p.yaml", 1, hang);
}

#[test]
fn an_acquire_arm_holds_up_those_behind_it_until_it_leaves_the_line() {
    let rarely = "
like: rust
channels: {quit: 1}
permits: {mu: 100}
nodes:
  name: {script: [acquire: mu, acquire: mu, release: mu, release: mu, close: quit]}
  reload:
    script:
      select:
        - {acquire: {from: mu, count: 100}, do: {release: {to: mu, count: 100}}}
        - end: quit";
    follows_its_witness(rarely, "starvation");
    // The try-lock fails once `reload` is in line.
    let reader = |last_steps: &str| {
        let first_steps = "start: reload, {repeat: forever, do: {select: [{acquire: mu, do: {release: mu}}, {default: [break]}]}}";
        let steps = format!("{first_steps}, {last_steps}");
        rarely.replace("acquire: mu, release: mu, release: mu, close: quit", &steps)
    };
    let folder = Folder::with(&[
        (
            "behind.yaml",
            &reader("acquire: mu, release: mu, release: mu, close: quit"),
        ),
        (
            "cancels.yaml",
            &reader("close: quit, acquire: mu, release: mu, release: mu"),
        ),
    ]);
    let hang = json!({"blocked": [{"node": "name", "on": "acquire"}, {"node": "reload"}, {"node": "reload"}]});
    folder.reports("run behind.yaml", 1, hang);
    folder.reports("run cancels.yaml", 0, json!({"outcome": "finished"}));
}
