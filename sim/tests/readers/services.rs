//! The parts of a service in the YAML form, and `--capacity`.

use forebay_sim::process::{Arm, Capacity, Comparison, Event, Like, Step};
use forebay_sim::read::{self, Error, Loaded};
use forebay_sim::{Draft, Node};

use crate::support::*;

pub const EVERY_PART: &str = "
like: rust
channels: {jobs: 0, log: unbounded, free: {capacity: 1_000, initial: 2}}
permits: {lock: 8}
variables: {left: -3}
nodes:
  main:
    script:
      - start: worker
      - spawn: task
      - send: jobs
      - acquire: {from: lock, count: 8}
      - release: lock
      - set: {left: 2}
      - add: {left: -1}
      - when: left>=1
      - wait: [worker, task]
  worker:
    threads: 2
    daemon: true
    script:
      select:
        - {acquire: lock, do: {receive: jobs}}
        - when: left != -1
        - timeout: stop
        - default: []
  task: {script: [receive: free, close: log]}
";

/// A process with the channel `c`, the permits `p` and the variable `v`. Its nodes are on line 2.
fn with_nodes(like: &str, nodes: &str) -> Result<Loaded, Error> {
    let parts = "channels: {c: {capacity: 2, initial: 1}}, permits: {p: 1}, variables: {v: 0}";
    try_load(&[(
        "p.yaml",
        &format!("{{like: {like}, {parts}, nodes: {{\n {nodes}}}}}"),
    )])
}

#[test]
fn every_part_reaches_the_process() {
    let owned = str::to_owned;
    let arm = |on, then| Arm { on, then };
    let when = |is, value| Event::When {
        variable: owned("left"),
        is,
        value,
    };
    let select = |arms| Step::Select {
        priority: false,
        arms,
    };
    let receive = |queue| Step::Receive {
        queue: owned(queue),
        rows: 1,
    };
    let main = Node::new("main")
        .inputs(["free"])
        .outputs(["jobs", "log"])
        .script([
            Step::Start(owned("worker")),
            Step::Spawn(owned("task")),
            Step::Send {
                queue: owned("jobs"),
                rows: 1,
            },
            Step::Acquire {
                permits: owned("lock"),
                count: 8,
            },
            Step::Release {
                permits: owned("lock"),
                count: 1,
            },
            Step::Set {
                variable: owned("left"),
                value: 2,
            },
            Step::Add {
                variable: owned("left"),
                amount: -1,
            },
            select(vec![arm(when(Comparison::AtLeast, 1), vec![])]),
            Step::Wait(vec![owned("worker"), owned("task")]),
        ]);
    let worker = Node::new("worker")
        .inputs(["jobs"])
        .threads(2)
        .daemon()
        .script([select(vec![
            arm(
                Event::Acquire {
                    permits: owned("lock"),
                    count: 1,
                },
                vec![receive("jobs")],
            ),
            arm(when(Comparison::Unequal, -1), vec![]),
            arm(Event::Timeout, vec![Step::Stop]),
            arm(Event::Default, vec![]),
        ])]);
    let task = Node::new("task")
        .inputs(["free"])
        .outputs(["log"])
        .script([receive("free"), Step::CloseOutput(owned("log"))]);
    let mut expected = (Draft::new("p").like(Like::Rust))
        .channel("jobs", Capacity::Items(0))
        .channel("log", Capacity::Unbounded)
        .channel("free", Capacity::Items(1_000))
        .permits("lock", 8)
        .variable("left", -3);
    expected.channels.get_mut("free").unwrap().initial = 2;
    expected.nodes = vec![main, worker, task];
    assert_eq!(meaning(&yaml(EVERY_PART).process), expected);
}

#[test]
fn keys_and_words_ignore_letter_case() {
    let mut shouted = EVERY_PART.to_owned();
    for word in "like rust channels unbounded capacity permits variables start spawn acquire count when daemon timeout default".split(' ') {
        shouted = shouted.replace(word, &word.to_uppercase());
    }
    assert_eq!(
        meaning(&yaml(&shouted).process),
        meaning(&yaml(EVERY_PART).process)
    );
}

#[test]
fn a_bare_close_takes_the_side_that_the_node_has() {
    let (input, output) = (Step::CloseInput("c".into()), Step::CloseOutput("c".into()));
    for (like, nodes, step) in [
        ("rust", "n: {script: [close: c]}", &output),
        ("rust", "n: {script: [close: c, receive: c]}", &input),
        ("rust", "n: {in: c, script: [close: c]}", &input),
        (
            "rust",
            "n: {script: [close: c, spawn: t]}, t: {in: c}",
            &output,
        ),
        (
            "go",
            "n: {script: [close: c, receive: c, send: c]}",
            &output,
        ),
    ] {
        let process = with_nodes(like, nodes).unwrap().process;
        assert_eq!(
            &process.nodes()[0].script.as_ref().unwrap()[0],
            step,
            "{nodes}"
        );
    }
    for (nodes, place) in [
        (
            "n: {script: [close: c, receive: c, send: c]}",
            "p.yaml:2:15",
        ),
        (
            "n: {script: [close: c, drain: c, spawn: t]}, t: {script: {send: c}}",
            "p.yaml:2:22",
        ),
    ] {
        assert_error(with_nodes("rust", nodes), place, "`close: {out: c}`");
    }
}

/// `^` marks where the error must point.
#[track_caller]
fn assert_refused(
    marked: &str,
    words: &str,
    load: impl Fn(&str) -> Result<Loaded, Error>,
    (line, indent): (usize, usize),
) {
    let column = marked.find('^').unwrap() + 1 + indent;
    assert_error(
        load(&marked.replace('^', "")),
        &format!("p.yaml:{line}:{column}"),
        words,
    );
}

#[test]
fn a_bad_step_gets_its_place_and_an_edit() {
    for (step, words) in [
        ("acquire: ^pp", "did you mean `p`?"),
        ("release: {to: ^lock}", "add `lock: 1` under `permits:`"),
        (
            "^acquire: {from: p, count: 0}",
            "`count` must be at least 1",
        ),
        ("acquire: {from: p, ^rows: 2}", "`count`"),
        ("send: ^p", "use `acquire` and `release`"),
        ("add: {^count: 1}", "add `count: 0` under `variables:`"),
        ("^set: {}", "exactly one variable"),
        ("set: {v: ^true}", "a whole number"),
        ("set: {v: ^-2e18}", "a whole number"),
        ("when: ^v = 1", "`==`"),
        ("when: ^v == v", "a whole number"),
        ("when: ^== 1", "a variable"),
        ("when: ^count < 1", "not under `variables`"),
        ("wait: [n, ^nn]", "did you mean `n`?"),
        ("spawn: ^task", "there is no node `task`"),
        ("^timeout: []", "it is an arm"),
        ("^lock: p", "write `acquire`"),
        ("select: [timeout: ^5s]", "has no duration"),
        ("select: [^default]", "`default: []`"),
        ("select: [^{default: [], do: stop}]", "take no `do`"),
        ("select: [^{receive: c, timeout: []}]", "exactly one of"),
    ] {
        let nodes = format!("n: {{script: [{step}]}}");
        assert_refused(&nodes, words, |nodes| with_nodes("go", nodes), (2, 1));
    }
}

#[test]
fn a_node_that_cannot_be_a_task_is_refused() {
    for (nodes, words) in [
        (
            "^t: {in: c, out: q}",
            "the queue `q` would end whenever no task is alive",
        ),
        ("^t: {in: c, threads: 2}", "takes no `threads`"),
        ("^t: {out: c}", "needs a `script` or an `in`"),
        (
            "^t: {in: c}, m: {script: {start: t}}",
            "both started and spawned",
        ),
        ("^t: {script: {close: {in: q}}}", "cannot close an input"),
    ] {
        let nodes = format!("n: {{script: {{spawn: t}}}}, {nodes}");
        assert_refused(&nodes, words, |nodes| with_nodes("go", nodes), (2, 1));
    }
}

#[test]
fn a_bad_declaration_gets_its_place() {
    for (keys, words) in [
        ("channels: {^c: 1}", "needs `like: go` or `like: rust`"),
        ("like: ^java", "`go`, `rust`"),
        ("like: go, channels: {c: ^-1}", "`unbounded` or a capacity"),
        (
            "like: go, channels: {^c: {capacity: 0, initial: 1}}",
            "`initial`",
        ),
        (
            "like: go, channels: {c: {^queuelimit: 1}}",
            "only a `capacity`",
        ),
        (
            "like: go, channels: {^c: 1}, queues: {c: {}}",
            "under `queues` too",
        ),
        (
            "queues: {c: {^capacity: 0}}",
            "declare a channel under `channels`",
        ),
        (
            "like: go, channels: {d: 1}, permits: {^d: 1}",
            "a channel has this name",
        ),
        ("permits: {p: ^0}", "from 1"),
        ("variables: {^' v': 0}", "could not name it"),
    ] {
        let text = format!("{{{keys}, nodes: {{n: {{in: c}}}}}}");
        assert_refused(&text, words, |text| try_load(&[("p.yaml", text)]), (1, 0));
    }
}

fn resized(capacities: &[(&str, Capacity)]) -> Result<Loaded, Error> {
    let settings = flags(|settings| {
        settings.capacities = capacities
            .iter()
            .map(|&(name, capacity)| (name.into(), capacity))
            .collect();
        (settings.bufferlen, settings.queuelimit) = (Some(7), Some(70));
    });
    let text = format!("{EVERY_PART}  save: {{in: rows}}");
    read::from_texts(&[("p.yaml", &text)], &settings)
}

#[test]
fn only_the_capacity_flag_resizes_channels_and_permits() {
    let items = Capacity::Items;
    let process = resized(&[
        ("jobs", items(5)),
        ("jobs", Capacity::Unbounded),
        ("lock", items(9)),
    ])
    .unwrap()
    .process;
    let of = |name: &str| {
        let queue = process
            .queues()
            .iter()
            .find(|queue| queue.name == name)
            .unwrap();
        (queue.capacity, queue.bufferlen)
    };
    assert_eq!(
        [of("jobs"), of("free")],
        [(Some(Capacity::Unbounded), 1), (Some(items(1_000)), 1)]
    );
    assert_eq!(process.draft().permits["lock"].count, 9);
    for (name, capacity, words) in [
        ("job", items(1), "did you mean `jobs`?"),
        ("rows", items(1), "it is a queue"),
        ("free", items(1), "its `initial` of 2"),
        ("lock", items(0), "a number from 1"),
        ("lock", Capacity::Unbounded, "a number from 1"),
        ("jobs", items(u64::MAX), "at most 10^18"),
    ] {
        assert_error(resized(&[(name, capacity)]), "", words);
    }
}

#[test]
fn a_search_of_a_folder_finds_a_service_that_lists_no_ports() {
    let folder = on_disk(&[
        ("listed.yaml", b"nodes: {a: {script: [acquire: p]}}"),
        ("other.yaml", b"nodes: {a: {script: [make test]}}"),
        ("single.yaml", b"nodes: {a: {script: {acquire: p}}}"),
    ]);
    let found = ["listed.yaml", "single.yaml"].map(|name| folder.path().join(name));
    assert_eq!(read::find_processes(folder.path()).unwrap(), found);
}
