//! A process survives being written as YAML and read again.

use forebay_reference::{Dice, services};
use forebay_sim::export::to_yaml;
use forebay_sim::process::{Arm, Capacity, Comparison, Event, Like, Step};
use forebay_sim::{Draft, Node, Process};

use crate::support::*;

#[track_caller]
fn assert_survives(process: &Process) {
    let text = to_yaml(process);
    assert_eq!(meaning(&yaml(&text).process), meaning(process), "{text}");
}

#[test]
fn every_key_step_and_statement_survives() {
    assert_survives(&yaml(crate::yaml::EVERY_KEY).process);
    assert_survives(&yaml(crate::yaml::EVERY_STEP).process);
    assert_survives(&yaml(crate::services::EVERY_PART).process);
    assert_survives(&stream(crate::assumptions::EVERYTHING).process);
    assert_survives(&stream("node idle(null)(null)").process);
}

#[test]
fn each_queue_node_and_step_gets_a_line() {
    let text = "\
name: \"2026\"
system: {bufferlen: 50, queuelimit: 0}
queues:
  a: {groups: [1, 2]}
nodes:
  load: {out: [a, b], keep: 1/2}
  save:
    in: [a, b]
    script:
      - {receive: {from: a, rows: 2}}
      - stop
";
    assert_eq!(to_yaml(&yaml(text).process), text);
}

#[test]
fn the_bundled_processes_survive() {
    let folder = |name| format!("{}/{name}", env!("CARGO_MANIFEST_DIR"));
    for name in ["gallery", "tests/cases"] {
        let files = forebay_sim::read::find_processes(folder(name)).unwrap();
        assert!(files.len() > 20);
        for file in files {
            assert_survives(&forebay_sim::read::process(file).unwrap());
        }
    }
}

#[test]
fn random_services_survive() {
    for seed in 0..300 {
        let draft = services::any_small(&mut Dice::seeded(seed));
        assert_survives(&draft.build().unwrap());
    }
}

/// A service whose channel, variable and task have this name, as do the permits of another.
fn services_named(name: &str) -> [Draft; 2] {
    let owned = || name.to_owned();
    // A `when` trims the name.
    let variable = || {
        if name.trim() == name {
            owned()
        } else {
            format!("v{name}v")
        }
    };
    let arm = |on| Arm {
        on,
        then: Vec::new(),
    };
    let when = Event::When {
        variable: variable(),
        is: Comparison::Less,
        value: -1,
    };
    let arms = vec![arm(Event::Receive(owned())), arm(when)];
    let steps = [
        Step::Select {
            priority: false,
            arms,
        },
        Step::Add {
            variable: variable(),
            amount: 1,
        },
        Step::Spawn(owned()),
    ];
    let with_channel = (Draft::new("p")
        .like(Like::Rust)
        .channel(name, Capacity::Unbounded))
    .variable(variable(), 0)
    .node(Node::new("main").script(steps))
    .node(Node::new(name).script([Step::CloseOutput(owned())]));
    let locker = Node::new("main").script([Step::Acquire {
        permits: owned(),
        count: 2,
    }]);
    [with_channel, Draft::new("p").permits(name, 2).node(locker)]
}

#[test]
fn names_that_mean_something_in_yaml_survive() {
    let long = "x".repeat(2_000);
    for name in [
        "null",
        "~",
        "<<",
        "true",
        "no",
        "1e3",
        "007",
        "*a",
        "&a",
        "!a",
        "- a",
        "a: b",
        "a #b",
        "[a]",
        "{a}",
        "'",
        "\"",
        " a ",
        "a\nb",
        "a\n",
        "\n",
        "a\r\nb",
        "\t",
        "\0",
        "\u{1b}[2J",
        "\u{85}",
        "\u{2028}",
        "a\u{2029}b",
        "\u{feff}",
        "---",
        "|",
        "É",
        "\\",
        "e\u{301}",
        "\u{10ffff}",
        "script",
        "default",
        "a <",
        "a == 1",
        &long,
    ] {
        let mut reader = Node::new("reader").inputs([name]);
        reader.after = vec![name.into()];
        let draft = Draft::new(name)
            .node(Node::new(name).outputs([name, "q"]))
            .node(reader);
        for draft in services_named(name).into_iter().chain([draft]) {
            assert_survives(&draft.build().unwrap());
        }
    }
}
