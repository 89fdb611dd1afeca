//! The remarks on the loose parts of a service.

use forebay_sim::read::Loaded;

use crate::support::*;

/// A Go service with the channel `results`, these other keys, and these nodes on line 2.
fn service(keys: &str, nodes: &str) -> Loaded {
    yaml(&format!(
        "{{like: go, channels: {{results: 1}}, {keys} nodes: {{\n {nodes}}}}}"
    ))
}

const WHOLE: &str = "w: {script: {send: results}}, r: {script: {receive: results}}";

#[test]
fn a_channel_without_an_end_gets_a_warning() {
    for (nodes, remarks) in [
        ("a: {out: results}", &["unread-channel"][..]),
        ("a: {in: results}", &["unwritten-channel"]),
        ("a: {rows: 1}", &["unused-channel"]),
        ("a: {script: [receive: results, close: results]}", &[]),
    ] {
        let loaded = service("", nodes);
        assert_eq!(codes(&loaded), remarks, "{nodes}");
        assert_eq!(loaded.process.added_sources(), []);
    }
}

#[test]
fn a_part_that_is_used_by_halves_gets_a_warning() {
    let (permits, variable) = ("permits: {p: 2},", "variables: {v: 0},");
    for (keys, steps, remarks) in [
        (permits, "acquire: p, release: {to: p, count: 2}", &[][..]),
        (permits, "release: p", &["unused-permits"]),
        (permits, "acquire: p", &["unreleased-permits"]),
        (
            permits,
            "acquire: {from: p, count: 3}, release: p",
            &["oversize-request"],
        ),
        (variable, "add: {v: 1}, when: v > 0", &[]),
        (variable, "add: {v: 1}", &["unused-variable"]),
        (variable, "when: v > 0", &["constant-variable"]),
    ] {
        let loaded = service(keys, &format!("{WHOLE}, n: {{script: [{steps}]}}"));
        assert_eq!(codes(&loaded), remarks, "{steps}");
    }
}

#[test]
fn a_queue_that_is_unlike_a_channel_gets_a_note() {
    let (chain, threaded) = ("b: {in: q}", "b: {threads: 2, script: {drain: q}}");
    for (keys, reader, remarks) in [
        (
            "queues: {q: {bufferlen: 1, queuelimit: 0}},",
            chain,
            &["zero-limit"][..],
        ),
        (
            "system: {bufferlen: 1, queuelimit: 0},",
            "b: {in: q, out: z}, c: {in: z}",
            &["zero-limit"],
        ),
        ("system: {queuelimit: 0},", chain, &[]),
        ("system: {bufferlen: 1},", chain, &[]),
        ("", "b: {in: q}, c: {in: q}", &["copied-rows"]),
        ("", threaded, &["whole-buffers"]),
        ("system: {bufferlen: 1},", threaded, &[]),
    ] {
        let loaded = service(keys, &format!("{WHOLE}, a: {{out: q}}, {reader}"));
        assert_eq!(codes(&loaded), remarks, "{keys} {reader}");
    }
}
