//! The remedies for a service, each tried as it is printed.

use serde_json::{Value, json};

use crate::support::{Folder, LOCKS, POOL, TASKS, assert_has};

fn joined(words: &Value, between: &str) -> String {
    let words = words
        .as_array()
        .unwrap()
        .iter()
        .map(|word| word.as_str().unwrap());
    Vec::from_iter(words).join(between)
}

#[test]
fn the_smallest_capacity_is_safe_and_one_less_is_not() {
    let folder = Folder::with(&[("pool.yaml", POOL)]);
    let sized = json!({"kind": "capacities", "capacities": {"jobs": 26}, "lowest": true, "any_size": false});
    let open = json!({"capacities": {"jobs": "unbounded"}, "any_size": true});
    let fix = folder.reports(
        "fix pool.yaml --rows 40",
        0,
        json!({"queuelimit": null, "remedies": [{"kind": "scripts"}, sized, open]}),
    );
    for (remedy, rows) in [(1, "40"), (2, "any")] {
        let flags = joined(&fix["remedies"][remedy]["flags"], " ");
        folder
            .run(&format!("check pool.yaml --rows {rows} {flags}"))
            .says(0, &[]);
    }
    folder
        .run("check pool.yaml --rows 40 --capacity jobs=25")
        .says(1, &["help: receive from `results` on a thread of its own"]);
    let told = folder
        .run("fix pool.yaml --rows 40")
        .says(0, &["raise the capacity of `jobs` to 26"]);
    told.omits("queuelimit");
}

#[test]
fn a_capacity_grows_from_zero_and_keeps_its_initial_items() {
    let nodes =
        "nodes: {a: {script: [{repeat: 3, do: [send: c, send: d]}, receive: c, receive: d]}}";
    let file = |channels: &str| format!("like: go\n{channels}\n{nodes}");
    let folder = Folder::with(&[(
        "p.yaml",
        &file("channels: {c: 0, d: {capacity: 2, initial: 2}}"),
    )]);
    let fix = folder.reports(
        "fix p.yaml",
        0,
        json!({"remedies": [{"capacities": {"c": 3, "d": 5}}]}),
    );
    let pasted = joined(&fix["remedies"][0]["paste"], "\n");
    assert!(pasted.contains("initial: 2"), "{pasted}");
    folder.write("p.yaml", file(&pasted));
    folder.run("check p.yaml").says(0, &[]);
}

#[test]
fn a_pool_of_permits_is_raised_but_a_lock_never_is() {
    let pool = "
permits: {pool: 2}
nodes: {handler: {threads: 6, script: [acquire: pool, acquire: pool, release: {to: pool, count: 2}]}}";
    let folder = Folder::with(&[("pool.yaml", pool), ("locks.yaml", LOCKS)]);
    folder
        .run("fix pool.yaml")
        .says(0, &["give `pool` 7 permits", "`--capacity pool=7`"]);
    folder.run("check pool.yaml --capacity pool=7").says(0, &[]);
    folder
        .run("check locks.yaml")
        .says(1, &["help: take the locks in one order"]);
    folder
        .run("fix locks.yaml")
        .says(0, &["a change to its steps makes `locks` safe"])
        .omits("queuelimit");
    folder.reports(
        "fix locks.yaml",
        0,
        json!({"queuelimit": null, "hangs_unbounded": true, "remedies": [{"kind": "scripts"}, {"kind": "scripts"}]}),
    );
}

#[test]
fn only_what_needs_room_gets_it() {
    let folder = Folder::with(&[("tasks.yaml", TASKS)]);
    let (_, fix) = folder.json("fix tasks.yaml --rows 12");
    assert_eq!(fix["remedies"][1]["capacities"], json!({"results": 12}));
    folder
        .run("fix tasks.yaml --rows 5")
        .says(0, &["safe as it is"])
        .omits("queuelimit");
}

#[test]
fn a_queue_and_a_channel_are_raised_together() {
    let mixed = "
like: go
channels: {c: 1}
queues: {q: {bufferlen: 1, queuelimit: 1}}
nodes:
  a: {script: [{repeat: 3, do: [send: c, send: q]}, close: c]}
  b: {after: a, script: [drain: c, drain: q]}";
    let (_, fix) = Folder::with(&[("p.yaml", mixed)]).json("fix p.yaml");
    assert_has(
        &fix["remedies"][0],
        json!({"capacities": {"c": 3}, "limits": {"q": 3}}),
    );
}

#[cfg(unix)]
#[test]
fn a_flag_works_as_typed_whatever_the_name() {
    let odd = r#"{like: go, channels: {"-it's $x=1": 0}, nodes: {a: {script: [send: "-it's $x=1", receive: "-it's $x=1"]}}}"#;
    let folder = Folder::with(&[("p.yaml", odd)]);
    let told = folder.run("fix p.yaml").out;
    let flag = told
        .split_once("try it with `")
        .unwrap()
        .1
        .split_once('`')
        .unwrap()
        .0;
    folder
        .shell(&format!("forebay check p.yaml {flag}"))
        .says(0, &["safe"]);
}
