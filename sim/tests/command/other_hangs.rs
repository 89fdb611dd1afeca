//! Every hang at once.

use serde_json::{Value, json};

use crate::sarif;
use crate::support::{Folder, JOIN, LOCKS, POOL, TASKS, ZIP, assert_has};

/// The first join hides the second.
const TWO_JOINS: &str = "\
system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [a, b]}
  first: {in: [a, b], read: join, out: [c, d]}
  second: {in: [c, d], read: join}
";

fn others(process: &str) -> Value {
    Folder::with(&[("p.yaml", process)]).json("check p.yaml").1["other_hangs"].clone()
}

#[test]
fn a_hidden_hang_shows_after_the_first_is_cured() {
    let folder = Folder::with(&[("p.yaml", TWO_JOINS)]);
    let waits = json!([{"node": "first", "queue": "c", "place": {"line": 4}}, {"node": "second", "queue": "d"}]);
    let other =
        json!({"cause": "backpressure", "blocked": waits, "after_cure": true, "given_room": ["a"]});
    let wanted = json!({"verdict": "may-hang", "hangs_from": 101, "other_hangs": [other]});
    folder.reports("check p.yaml --witness w.json --html p.html", 1, wanted);
    folder
        .run("replay p.yaml w.json")
        .says(1, &["make room in `a`"]);
    folder.run("check p.yaml").says(
        1,
        &[
            "also: `p` can also hang",
            "cured by room in `a`",
            "make room in `c`",
        ],
    );
    folder.run("check .").says(1, &["1 other hang"]);
    assert!(
        folder
            .read("p.html")
            .split_once("<h2>Other hangs</h2>")
            .unwrap()
            .1
            .contains("room in <code>c</code>")
    );
    let result = json!({"ruleId": "other-hang", "level": "warning", "relatedLocations": [{}, {}]});
    assert_has(
        &sarif::run_of(&folder.run("check p.yaml --sarif")),
        json!({"results": [{"ruleId": "may-hang"}, result]}),
    );
}

#[test]
fn a_second_cycle_in_the_first_witness_is_listed_once() {
    let apart = format!("{JOIN}  load2: {{out: [p, b]}}\n  lookup2: {{in: [p, b], read: join}}\n");
    assert_has(
        &others(&apart),
        json!([{"after_cure": false, "given_room": []}]),
    );
}

#[test]
fn a_hang_that_needs_no_cure_does_not_claim_one() {
    // The second join hangs too, but only with more rows than the witness of the first has.
    let later = format!(
        "{JOIN}  load2: {{out: [p, b]}}\n  lookup2: {{in: [p, b], read: join}}\nqueues: {{p: {{queuelimit: 500}}}}"
    );
    assert_has(
        &others(&later),
        json!([{"blocked": [{"queue": "p"}, {"queue": "b"}], "after_cure": false}]),
    );
    let locks = LOCKS.replace("b: 1}", "b: 1, c: 1, d: 1}")
        + "  north: {script: [acquire: c, acquire: d, release: d, release: c]}\n"
        + "  south: {script: [acquire: d, acquire: c, release: c, release: d]}\n";
    assert_has(
        &others(&locks),
        json!([{"cause": "starvation", "blocked": [{"on": "acquire"}, {}], "after_cure": false}]),
    );
}

#[test]
fn the_look_goes_on_past_a_hang_that_no_room_cures() {
    let forgotten = "
like: go
channels: {never: 0}
permits: {a: 1, b: 1}
nodes:
  waiter: {script: {receive: never}}
  east: {script: [acquire: a, acquire: b, release: b, release: a]}
  west: {script: [acquire: b, acquire: a, release: a, release: b]}";
    assert_has(&others(forgotten), json!([{"after_cure": false}]));
}

#[test]
fn a_consequence_is_no_other_hang() {
    let left_waiting = "
like: go
channels: {done: 0, quit: 0}
permits: {a: 1}
nodes:
  stuck: {script: [acquire: a, acquire: a, start: late, spawn: task, close: quit]}
  late: {script: []}
  task: {script: {send: done}}
  joiner: {script: {wait: late}}
  reader: {script: {receive: done}}
  closed: {script: {receive: quit}}";
    let three_readers = "
like: go
channels: {c: 1}
nodes: {w: {script: {send: c}}, x: {in: c}, y: {in: c}, z: {in: c}}";
    let downstream = JOIN.replace("read: join", "read: join, out: found") + "  save: {in: found}\n";
    for process in [
        left_waiting,
        three_readers,
        &downstream,
        POOL,
        TASKS,
        LOCKS,
        ZIP,
    ] {
        assert_eq!(others(process), json!([]), "{process}");
    }
}
