//! Services that are valid but were not meant, and the remarks on their loose parts.

use forebay_sim::read::{self, Level, Loaded};

use crate::support::*;

/// A Go service with the channel `results`, these other keys, and these nodes on line 2.
fn service(keys: &str, nodes: &str) -> Loaded {
    yaml(&format!(
        "{{like: go, channels: {{results: 1}}, {keys} nodes: {{\n {nodes}}}}}"
    ))
}

const WHOLE: &str = "w: {script: {send: results}}, r: {script: {receive: results}}";

#[test]
fn a_queue_that_was_meant_for_a_channel_is_a_slip() {
    for (nodes, edit) in [
        (
            "a: {script: {send: ^reslts}}, b: {in: results}",
            "change `reslts` to `results`",
        ),
        (
            "a: {out: results}, b: {script: {drain: ^Results}}",
            "change `Results` to `results`",
        ),
        (
            "a: {out: ^result}, b: {in: result}",
            "change `result` to `results`",
        ),
        (
            "a: {out: results}, b: {in: ^rslts}",
            "change `rslts` to `results`",
        ),
        (
            "a: {script: {send: ^done}}, b: {script: {receive: done}}",
            "add `done: 0`",
        ),
        ("a: {script: {close: ^quit}}", "add `quit: 0`"),
        (
            "a: {script: {receive: ^results errors}}",
            "a step of its own",
        ),
    ] {
        let loaded = service("", &nodes.replace('^', ""));
        let [slip] = &loaded.slips[..] else {
            panic!("{nodes}: {:?}", loaded.slips);
        };
        let place = format!("p.yaml:2:{}", nodes.find('^').unwrap() + 2);
        assert_error(Err(slip.clone()), &place, edit);
        assert!(codes(&loaded).contains(&"undeclared-channel"), "{nodes}");
    }
}

#[test]
fn a_queue_that_may_be_meant_is_no_slip() {
    let pair = "a: {script: {send: done}}, b: {script: {receive: done}}";
    for (keys, nodes, remarks) in [
        ("queues: {done: {}},", pair, &[][..]),
        ("system: {bufferlen: 1, queuelimit: 4},", pair, &[]),
        ("system: {bufferlen: 1},", pair, &["undeclared-channel"]),
        ("", "a: {out: result}, b: {in: result}", &[]),
        ("", "a: {script: {drain: input}}", &["unwritten-queue"]),
    ] {
        let loaded = service(keys, &format!("{WHOLE}, {nodes}"));
        assert_eq!(
            (&loaded.slips[..], &codes(&loaded)[..]),
            (&[][..], remarks),
            "{keys} {nodes}"
        );
    }
}

#[test]
fn a_source_that_nobody_declared_gets_a_warning() {
    for (keys, level) in [("", Level::Warning), ("queues: {quit: {}},", Level::Note)] {
        let loaded = service(keys, &format!("{WHOLE}, a: {{script: {{receive: quit}}}}"));
        assert_eq!(loaded.remarks[0].level, level);
    }
}

#[test]
fn a_misspelt_queue_is_a_slip_where_no_list_vouches_for_it() {
    let slips = |node: &str| {
        yaml(&format!(
            "nodes: {{a: {{out: loans}}, b: {{in: loans}}, c: {node}}}"
        ))
        .slips
        .len()
    };
    assert_eq!(slips("{script: {send: laons}}"), 1);
    assert_eq!(slips("{script: {drain: laons}}"), 1);
    assert_eq!(slips("{out: laons, script: {send: laons}}"), 0);
}

#[test]
fn a_verdict_that_would_say_nothing_is_a_slip() {
    let daemon = "d: {in: results, daemon: true}";
    for (nodes, words) in [
        (
            daemon.to_owned(),
            Some("every node that can wait is a daemon"),
        ),
        (
            "a: {out: q}, d: {in: q, daemon: true}".into(),
            Some("is a daemon"),
        ),
        (format!("a: {{out: results}}, {daemon}"), None),
        ("a: {script: {spawn: a}}".into(), Some("add `spawn: a`")),
        (
            "a: {script: {start: b}}, b: {script: {start: a}}".into(),
            Some("`a` never runs"),
        ),
        (
            "a: {script: {spawn: b}}, b: {script: {choose: [[], [spawn: b]]}}".into(),
            None,
        ),
    ] {
        let slip = service("", &nodes).slips.first().map(ToString::to_string);
        assert_eq!(slip.is_some(), words.is_some(), "{nodes}");
        assert!(
            slip.zip(words)
                .is_none_or(|(slip, words)| slip.contains(words)),
            "{nodes}"
        );
    }
}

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
    let (chain, crowd) = ("b: {in: q}", "b: {threads: 2, script: {drain: q}}");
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
        ("", crowd, &["whole-buffers"]),
        ("system: {bufferlen: 1},", crowd, &[]),
    ] {
        let loaded = service(keys, &format!("{WHOLE}, a: {{out: q}}, {reader}"));
        assert_eq!(codes(&loaded), remarks, "{keys} {reader}");
    }
}

#[test]
fn no_bundled_process_has_a_slip() {
    for folder in ["gallery", "tests/cases/go"] {
        for file in
            read::find_processes(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        {
            assert_eq!(read::load(file, &Default::default()).unwrap().slips, []);
        }
    }
}
