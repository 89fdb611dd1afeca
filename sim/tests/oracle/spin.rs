//! SPIN's opinion of the exported models.

use std::path::Path;
use std::process::Command;

use forebay_reference::services;
use forebay_reference::threshold::{near_threshold, truth};
use forebay_sim::export::to_promela;
use forebay_sim::process::{Capacity, Draft, Like, Node, Step};
use forebay_sim::{Verdict, check, read};

use crate::campaign::{Outcome, campaign};
use crate::require;

use forebay_reference::mesh;

fn spin_is_missing() -> bool {
    let is_missing = Command::new("spin").arg("-V").output().is_err();
    assert!(
        !is_missing || std::env::var_os("FOREBAY_REQUIRE_TOOLS").is_none(),
        "spin is not installed"
    );
    if is_missing {
        eprintln!("skipped: spin is not installed");
    }
    is_missing
}

fn run(folder: &Path, command: &str) -> String {
    let mut shell = Command::new("sh");
    let done = shell
        .args(["-c", command])
        .current_dir(folder)
        .output()
        .unwrap();
    String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned()
}

#[derive(Debug, PartialEq)]
struct Opinion {
    can_stop_dead: bool,
    can_finish: bool,
}

/// Follows the model's header, but compiles once and without optimising.
fn ask_spin(draft: &Draft, spin_flags: &str) -> Result<Opinion, String> {
    let model = to_promela(&draft.clone().build().unwrap()).unwrap();
    let vector = model
        .split_whitespace()
        .find(|word| word.starts_with("-DVECTORSZ="))
        .unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    std::fs::write(folder.join("model.pml"), &model).unwrap();
    let build =
        format!("spin -DFINISH {spin_flags} -a model.pml && cc -w -DSAFETY {vector} -o pan pan.c");
    let complaints = run(folder, &build);
    require!(complaints.is_empty(), "{complaints}\n{model}");
    let finds = |flag: &str, error: &str| {
        let report = run(folder, &format!("./pan -n -w18 -m100000 {flag}"));
        let found = report
            .lines()
            .any(|line| line.starts_with("pan:1: ") && line.contains(error));
        let is_clean = report.contains("errors: 0")
            && !report.contains("too small")
            && !report.contains("not completed");
        require!(found || is_clean, "{report}\n{model}");
        Ok(found)
    };
    Ok(Opinion {
        can_stop_dead: finds("-A", "invalid end state")?,
        can_finish: finds("-E", "can_finish")?,
    })
}

fn compare(draft: &Draft) -> Outcome {
    let Some(truth) = truth(draft) else {
        return Ok("unexplored".into());
    };
    let opinion = ask_spin(draft, "")?;
    require!(
        opinion.can_stop_dead == truth.can_stop_dead,
        "{opinion:?} against {truth:?}"
    );
    let (verdict, note) = match (opinion.can_finish, opinion.can_stop_dead) {
        (false, _) => (Verdict::Hangs, ""),
        (true, true) => (Verdict::MayHang, ""),
        (true, false) if truth.verdict == Verdict::MayHang => {
            (truth.verdict, " (a livelock, which SPIN does not see)")
        }
        (true, false) => (Verdict::Safe, ""),
    };
    require!(verdict == truth.verdict, "{opinion:?} against {truth:?}");
    let found = check(&draft.clone().build().unwrap()).verdict;
    require!(
        found == verdict,
        "{opinion:?} against the engine's {found:?}"
    );
    Ok(format!("{}{note}", verdict.as_str()))
}

#[test]
fn spin_agrees() {
    if !spin_is_missing() {
        campaign(8, near_threshold, compare);
    }
}

#[test]
fn spin_agrees_on_fair_queues_and_byte_limits() {
    if !spin_is_missing() {
        campaign(2, forebay_reference::with_options, compare);
    }
}

#[test]
fn spin_agrees_on_services() {
    if !spin_is_missing() {
        campaign(3, services::searchable, compare);
    }
}

/// Each part of a service has a name that tries to leave its comment. The tasks outnumber SPIN's
/// processes, and each must find the share that the one before it closed.
#[test]
fn awkward_names_and_many_tasks_reach_spin() {
    let name = |part: &str| format!("*/ assert(false) /*\n#error {part}");
    let (channel, permits, variable, task) = (name("c"), name("p"), name("v"), name("t"));
    let spawn = vec![
        Step::Spawn(task.clone()),
        Step::Receive {
            queue: channel.clone(),
            rows: 1,
        },
        Step::Wait(vec![task.clone()]),
    ];
    let main = [
        Step::Repeat {
            times: Some(300),
            body: spawn,
        },
        Step::Acquire {
            permits: permits.clone(),
            count: 1,
        },
    ];
    let work = [
        Step::Send {
            queue: channel.clone(),
            rows: 1,
        },
        Step::CloseOutput(channel.clone()),
        Step::Set {
            variable: variable.clone(),
            value: -1,
        },
    ];
    let draft = (Draft::new("tasks").like(Like::Rust))
        .channel(channel, Capacity::Items(0))
        .permits(permits, 1)
        .variable(variable, 0)
        .node(Node::new("main").script(main))
        .node(Node::new(task).script(work));
    if !spin_is_missing() {
        let safe = Opinion {
            can_stop_dead: false,
            can_finish: true,
        };
        assert_eq!(ask_spin(&draft, ""), Ok(safe));
    }
}

#[test]
#[ignore = "compiles 48 models"]
fn spin_agrees_on_the_go_cases() {
    let cases =
        read::find_processes(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/go")).unwrap();
    assert!(!cases.is_empty() && !spin_is_missing());
    for case in cases {
        let outcome = compare(read::process(&case).unwrap().draft());
        println!("{}: {}", case.display(), outcome.unwrap());
    }
}

/// A diamond that hangs from four rows, with names that try to leave their comments.
fn awkward_diamond() -> Draft {
    let (direct, ahead) = ("*/ assert(false) /*", "\\\n#error \u{1b}[2J\"@SLOTS@");
    let mut skipper = Node::new("init").inputs([ahead]).outputs(["é ??/"]);
    skipper.skip = 5;
    let pair = Node::new("*/\n").inputs([direct, "é ??/"]);
    Draft::new(ahead)
        .system(1, 2)
        .node(Node::new(direct).outputs([direct, ahead]))
        .node(skipper)
        .node(pair.read(forebay_sim::process::Read::Zip))
}

#[test]
fn open_sizes_and_awkward_names_reach_spin() {
    let draft = awkward_diamond();
    let model = to_promela(&draft.clone().build().unwrap()).unwrap();
    assert!(!model.contains(|c: char| c.is_control() && c != '\n'));
    assert!(model.contains("xr copy0") && model.contains("xs copy0"));
    if spin_is_missing() {
        return;
    }
    for (flags, can_stop_dead, can_finish) in [
        ("", true, true),
        ("-DROWS=3", false, true),
        ("-DROWS=4", true, false),
    ] {
        assert_eq!(
            ask_spin(&draft, flags),
            Ok(Opinion {
                can_stop_dead,
                can_finish
            }),
            "{flags}"
        );
    }
}

#[test]
fn what_spin_cannot_hold_is_refused() {
    let chain = |rows, limit| {
        let draft = Draft::new("chain")
            .system(1, limit)
            .node(Node::new("load").outputs(["q"]).rows(rows));
        draft.node(Node::new("save").inputs(["q"])).build().unwrap()
    };
    let meshed = |layers, width| read::from_yaml(&mesh(layers, width, 0, 1)).unwrap().process;
    let declaring = |keys: &str| {
        read::from_yaml(&format!("{{{keys}, nodes: {{a: {{rows: 1}}}}}}"))
            .unwrap()
            .process
    };
    for (process, why) in [
        (declaring("permits: {p: 2e9}"), "the count of permits `p`"),
        (
            declaring("variables: {v: -2e9}"),
            "the size of variable `v`",
        ),
        (meshed(40, 25), "the number of threads is 1001"),
        (meshed(16, 8), "the number of inputs of all nodes is 256"),
        (chain(1_000_000_001, 1), "a count in node `load`"),
        (chain(1, 2_000_000_000), "a count of rows in queue `q`"),
        (chain(1, 100_000), "the number of buffers in queue `q`"),
    ] {
        let message = to_promela(&process).unwrap_err().to_string();
        assert!(message.contains(why), "{message}");
    }
}
