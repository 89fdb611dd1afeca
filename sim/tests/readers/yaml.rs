//! The YAML form.

use forebay_sim::Node;
use forebay_sim::process::{Arm, Event, Hold, Keep, Passes, Read, Rows, Step, Write};

use crate::support::*;

pub const EVERY_KEY: &str = "
name: all
system: {bufferlen: 10, queuelimit: 1_000}
queues:
  a: {bufferlen: 2, queuelimit: -1, groups: [3, 120]}
  b: {drops: true, initial: 4}
nodes:
  load: {out: [a, b], rows: 2.5e6, write: round-robin, chunk: 3}
  pair: {in: [a, b], out: c, read: zip, skip: 1, keep: 2/3, copies: 4, hold: 5}
  sort: {in: c, out: [d, e], after: load, threads: 2, keep: any, hold: all, write: any}
  join: {in: [d, f], read: join, passes: largest, most: 6}
  rest: {out: f, dataset: loans}
";

pub const EVERY_STEP: &str = "
nodes:
  n:
    in: [a, loop]
    out: [b, loop]
    script:
      - receive: {from: a, rows: 2}
      - send: {to: b, rows: 3}
      - flush: b
      - each: a
        do: {choose: [[send: b], []]}
      - repeat: forever
        do:
          prefer: [{receive: a}, {send: b, do: stop}, {end: a, do: break}]
      - repeat: 2
        do: {select: {receive: loop}}
      - drain: a
      - close: a
      - close: b
      - close: {in: loop}
      - close: {out: loop}
";

#[test]
fn every_key_reaches_the_process() {
    let process = yaml(EVERY_KEY).process;
    let mut load = Node::new("load").outputs(["a", "b"]).rows(2_500_000);
    load.write = Write::RoundRobin { chunk: 3 };
    let mut pair = Node::new("pair")
        .inputs(["a", "b"])
        .outputs(["c"])
        .read(Read::Zip);
    (pair.skip, pair.copies, pair.hold) = (1, 4, Hold::Rows(5));
    pair.keep = Keep::Fraction { kept: 2, of: 3 };
    let mut sort = Node::new("sort").inputs(["c"]).outputs(["d", "e"]);
    (sort.after, sort.threads) = (vec!["load".into()], 2);
    (sort.keep, sort.hold, sort.write) = (Keep::Any, Hold::All, Write::Any);
    let mut join = Node::new("join").inputs(["d", "f"]).read(Read::Join);
    (join.passes, join.most) = (Passes::Largest, Some(6));
    let mut rest = Node::new("rest").outputs(["f"]);
    rest.dataset = Some("loans".into());
    assert_eq!(meaning(&process).nodes, [load, pair, sort, join, rest]);
    let [a, b, ..] = process.queues() else {
        panic!()
    };
    assert_eq!((a.bufferlen, a.limit, &a.groups[..]), (2, 0, &[3, 120][..]));
    assert_eq!(
        (b.bufferlen, b.limit, b.drops, b.initial),
        (10, 1_000, true, 4)
    );
    assert_eq!(process.name(), "all");
}

#[test]
fn every_step_reaches_the_process() {
    let name = String::from;
    let arm = |on, then: &[Step]| Arm {
        on,
        then: then.to_vec(),
    };
    let select = |priority, arms| vec![Step::Select { priority, arms }];
    let send = |rows| Step::Send {
        queue: name("b"),
        rows,
    };
    let preferred = vec![
        arm(Event::Receive(name("a")), &[]),
        arm(Event::Send(name("b")), &[Step::Stop]),
        arm(Event::End(name("a")), &[Step::Break]),
    ];
    let expected = vec![
        Step::Receive {
            queue: name("a"),
            rows: 2,
        },
        send(3),
        Step::Flush(name("b")),
        Step::Each {
            queue: name("a"),
            rows: 1,
            body: vec![Step::Choose(vec![vec![send(1)], vec![]])],
        },
        Step::Repeat {
            times: None,
            body: select(true, preferred),
        },
        Step::Repeat {
            times: Some(2),
            body: select(false, vec![arm(Event::Receive(name("loop")), &[])]),
        },
        Step::Drain(name("a")),
        Step::CloseInput(name("a")),
        Step::CloseOutput(name("b")),
        Step::CloseInput(name("loop")),
        Step::CloseOutput(name("loop")),
    ];
    assert_eq!(yaml(EVERY_STEP).process.nodes()[0].script, Some(expected));
}

#[test]
fn large_numbers_are_exact() {
    let loaded = yaml("nodes: {a: {rows: 9.99999999999999999e17}}");
    assert_eq!(loaded.sizes[0].rows, Rows::Exactly(999_999_999_999_999_999));
}

#[test]
fn aliases_and_merges_are_expanded() {
    assert_nodes(
        &yaml("nodes: {a: &sink {in: q, threads: 2}, b: *sink, c: {<<: *sink, in: r}}"),
        "a: {in: q, threads: 2}, b: {in: q, threads: 2}, c: {in: r, threads: 2}",
    );
}

#[test]
fn the_readers_of_a_split_queue_share_one_copy() {
    let process = yaml("nodes: {a: {out: q, split: q}, b: {in: q}, c: {in: q}}").process;
    assert_eq!((process.nodes().len(), process.copies().len()), (3, 1));
    assert_eq!(process.readers(0), [1, 2]);
    let exported = yaml(&forebay_sim::export::to_yaml(&process)).process;
    assert_eq!(meaning(&exported), meaning(&process));
}

#[test]
fn a_key_that_would_have_no_effect_is_refused() {
    for (keys, place, words) in [
        ("passes: largest", "p.yaml:1:28", "needs `read: join`"),
        ("dataset: d", "p.yaml:1:29", "is for sources"),
    ] {
        assert_error(
            try_load(&[("p.yaml", &format!("nodes: {{a: {{in: q, {keys}}}}}"))]),
            place,
            words,
        );
    }
}

#[test]
fn a_split_gives_a_lone_reader_no_more_room() {
    assert_nodes(
        &yaml("nodes: {a: {out: q, split: q}, b: {in: [q, q], read: zip}}"),
        "a: {out: q}, b: {in: [q, q], read: zip}",
    );
}

#[test]
fn a_slip_never_passes_for_a_default() {
    for (text, column, words) in [
        ("sytem: {queuelimit: 9}", 1, "did you mean `system`?"),
        ("queuelimit: 9", 1, "belongs under `system`"),
        ("system: {queue_limit: 9}", 10, "did you mean `queuelimit`?"),
        ("system: {queuelimit: }", 10, "missing"),
        ("system: {queuelimit: 1,000}", 24, "a comma ends a value"),
        ("system: {queuelimit: 1.000}", 22, "whole number"),
        ("system: {queuelimit:9}", 10, "a space after the colon"),
        ("system: {queuelimit: 9, QueueLimit: 0}", 9, "queuelimit"),
        ("system: {bufferlen: 0}", 21, "from 1"),
        ("queues: {qq: {queuelimit: 9}}", 10, "did you mean `q`?"),
        ("nodes: {}", 1, "twice"),
    ] {
        let text = format!("nodes: {{n: {{in: q}}}}\n{text}");
        assert_error(
            try_load(&[("p.yaml", &text)]),
            &format!("p.yaml:2:{column}"),
            words,
        );
    }
}

#[test]
fn errors_in_nodes_name_their_place() {
    for (node, column, words) in [
        ("{in: }", 7, "missing"),
        ("{in: q, read: zap}", 20, "did you mean `zip`?"),
        ("{in: q, keep: 3/2}", 20, "fraction"),
        ("{rows: -1}", 13, "whole number"),
        ("{in: q, rows: 1}", 3, "for sources"),
        ("{out: [q, q]}", 3, "twice"),
        ("{out: q, chunk: 2}", 22, "round-robin"),
        ("{after: m}", 14, "no node `m`"),
        ("{out: r, script: [send: q]}", 24, "not in the node's `out`"),
        ("{in: q, script: [each: q]}", 23, "need a `do`"),
        (
            "{in: q, script: {drain: q, close: q}}",
            22,
            "exactly one thing",
        ),
        ("{in: q, out: q, script: [close: q]}", 31, "which end"),
        ("{in: q, script: break}", 3, "outside any loop"),
        ("{in: [q}", 13, "bad YAML"),
    ] {
        let text = format!("nodes:\n  n: {node}");
        assert_error(
            try_load(&[("p.yaml", &text)]),
            &format!("p.yaml:2:{column}"),
            words,
        );
    }
}

#[test]
fn a_displayed_error_holds_no_control_characters() {
    let error = try_load(&[("p.yaml", "\"\\e[2J\\n\": 1")])
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("[2j") && !error.contains(char::is_control),
        "{error:?}"
    );
}
