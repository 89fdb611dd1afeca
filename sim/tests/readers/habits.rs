//! What people bring from other YAML and JSON files, and from the pages that they paste from.

use crate::support::*;

pub const ANNOTATED: &str = "
$schema: ./process.schema.json
description: >
  Two workers, and one lock.
x-steps:
  lock: &lock [acquire: m, add: {v: 1}]
  both: &both [*lock, release: m]
X-Empty:
like: go
permits: {m: 1}
variables: {v: 0}
queues: {q: {description: a queue}}
channels: {c: {capacity: 1, description: a channel}}
nodes:
  a: {description: a node, script: [*both, send: q, *both]}
  b: {script: [{each: q, do: [*both]}, choose: [[*both, send: c], *both]]}
";

#[test]
fn own_keys_descriptions_and_aliased_steps_leave_the_plain_process() {
    let plain = "
like: go
permits: {m: 1}
variables: {v: 0}
queues: {q: {}}
channels: {c: 1}
nodes:
  a: {script: [BOTH, send: q, BOTH]}
  b: {script: [{each: q, do: [BOTH]}, choose: [[BOTH, send: c], [BOTH]]]}";
    let plain = plain.replace("BOTH", "acquire: m, add: {v: 1}, release: m");
    assert_eq!(
        meaning(&yaml(ANNOTATED).process),
        meaning(&yaml(&plain).process)
    );
}

#[test]
fn an_override_file_takes_them_too() {
    let overrides =
        "x-all: &all {hold: all}\ndescription: d\nnodes: {n: {<<: *all, description: d}}";
    let load = |overrides| load(&[("p.strm", "node n(a)(b)"), ("p.forebay.yaml", overrides)]);
    assert_eq!(
        meaning(&load(overrides).process),
        meaning(&load("nodes: {n: {hold: all}}").process)
    );
}

#[test]
fn only_the_top_level_has_own_keys() {
    let load = |text| try_load(&[("p.yaml", text)]);
    assert_error(load("nodes: {a: {x-in: q}}"), "p.yaml:1:13", "unknown key");
    assert_error(load("defaults: {}"), "p.yaml:1:1", "must begin with `x-`");
    assert_eq!(yaml("nodes: {x-a: {}}").process.nodes()[0].name, "x-a");
}

#[test]
fn a_fault_in_an_aliased_step_is_shown_where_it_is_written() {
    let text = "x-a: &a [stop, recieve: q]\nnodes: {n: {script: [*a]}}";
    assert_error(try_load(&[("p.yaml", text)]), "p.yaml:1:16", "`receive`");
}

#[test]
fn a_no_break_space_is_named_wherever_it_stands_for_a_space() {
    let text =
        "nodes:\n  a: {out: [p, q]}\n  b:\n    in:\n      - p\n      - q # last\n    after: [a]\n";
    let spaces = text
        .match_indices(' ')
        .filter(|(at, _)| !text[..*at].ends_with('#'));
    for (at, _) in spaces {
        let pasted = format!("{}\u{a0}{}", &text[..at], &text[at + 1..]);
        let (message, place) = match try_load(&[("p.yaml", &pasted)]) {
            Ok(loaded) => (
                loaded.remarks[0].message.clone(),
                loaded.remarks[0].place.clone(),
            ),
            Err(error) => (error.message, error.place),
        };
        assert!(message.contains("no-break space"), "{message}\n{pasted}");
        assert_eq!(place.unwrap().line, text[..=at].lines().count());
    }
}

#[test]
fn one_within_a_name_or_a_comment_is_only_text() {
    let loaded = yaml("# a:\u{a0}b\nnodes: {my\u{a0}node: {}}");
    assert_eq!(loaded.process.nodes()[0].name, "my\u{a0}node");
    assert_eq!(codes(&loaded), [""; 0]);
}

#[test]
fn job_options_name_what_json_does_not_allow() {
    for (json, column, words) in [
        (r#"{"system": {"queuelimit": 1, }}"#, 28, "trailing comma"),
        (r#"{"a": [1,], "system": {}}"#, 9, "trailing comma"),
        (r#"{"system": {/* a */}}"#, 13, "comment"),
        (r#"{"system": {}} // a"#, 16, "comment"),
        ("{\"system\":\u{a0}{}}", 11, "no-break space"),
        ("{\u{200b}}", 2, "zero-width space"),
    ] {
        let files = [("p.strm", "node n(a)(b)"), ("input/joboptions.json", json)];
        assert_error(
            try_load(&files),
            &format!("joboptions.json:1:{column}"),
            words,
        );
    }
}

#[test]
fn a_comment_in_a_json_process_never_becomes_a_node() {
    let load = |text| try_load(&[("p.json", text)]);
    let disabled = "{\"nodes\": {\"a\": {\"out\": \"q\"},\n// \"b\": {\"in\": \"q\"}\n}}";
    assert_error(load(disabled), "p.json:2:1", "comment");
    let loaded = load(r#"{"nodes": {"a\"//": {},},}"#).unwrap();
    assert_eq!(loaded.process.nodes()[0].name, "a\"//");
}

#[test]
fn errors_speak_of_keys_and_quote_what_was_written() {
    for (node, column, words) in [
        ("{script: {send: {rows: 1}}}", 28, "the key `to` is missing"),
        ("{in: q, In: r}", 12, "the key `in` occurs twice"),
        ("{description: [a]}", 26, "not a list"),
    ] {
        let text = format!("nodes: {{n: {node}}}");
        assert_error(
            try_load(&[("p.yaml", &text)]),
            &format!("p.yaml:1:{column}"),
            words,
        );
    }
}
