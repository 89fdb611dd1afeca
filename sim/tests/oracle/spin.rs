//! SPIN's opinion of the exported models.

use std::path::Path;
use std::process::Command;

use forebay_needs::test_needing;
use forebay_reference::services;
use forebay_reference::threshold::{near_threshold, truth};
use forebay_sim::export::{promela_caveat, to_promela};
use forebay_sim::process::{Capacity, Draft, Like, Node, Step};
use forebay_sim::{Cause, Verdict, check, read};

use crate::campaign::{Outcome, campaign};
use crate::require;

use forebay_reference::mesh;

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
    /// Whether some run comes to rest unfinished, or ends in a panic.
    can_stop_dead: bool,
    can_panic: bool,
    can_finish: bool,
}

/// Follows the model's header, but does not optimise, and compiles only once where it can.
fn ask_spin(draft: &Draft, spin_flags: &str) -> Result<Opinion, String> {
    let model = to_promela(&draft.clone().build().unwrap()).unwrap();
    let vector = model
        .split_whitespace()
        .find(|word| word.starts_with("-DVECTORSZ="))
        .unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    std::fs::write(folder.join("model.pml"), &model).unwrap();
    let build = |flag: &str| {
        let build = format!(
            "spin {flag} {spin_flags} -a model.pml && cc -w -DSAFETY {vector} -o pan pan.c"
        );
        let complaints = run(folder, &build);
        require!(complaints.is_empty(), "{complaints}\n{model}");
        Ok(())
    };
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
    let mut can_panic = false;
    if model.contains("assert(no_panic)") {
        build("")?;
        can_panic = finds("-E", "assertion violated no_panic")?;
    }
    build("-DFINISH")?;
    Ok(Opinion {
        can_stop_dead: can_panic || finds("-A", "invalid end state")?,
        can_panic,
        can_finish: finds("-E", "can_finish")?,
    })
}

fn compare(draft: &Draft) -> Outcome {
    truth(draft).map_or(Ok("unexplored".into()), |truth| compare_to(draft, &truth))
}

fn compare_to(draft: &Draft, truth: &forebay_reference::Truth) -> Outcome {
    let (process, opinion) = (draft.clone().build().unwrap(), ask_spin(draft, "")?);
    let expected = Opinion {
        can_stop_dead: truth.can_stop_dead,
        can_panic: truth.causes.contains(&Cause::Panic),
        can_finish: truth.verdict != Verdict::Hangs,
    };
    require!(opinion == expected, "{opinion:?} against {truth:?}");
    require!(
        !truth.can_deadlock || promela_caveat(&process).is_some(),
        "daemons deadlock, and the model has no caveat"
    );
    let (verdict, note) = match (opinion.can_finish, opinion.can_stop_dead) {
        (false, _) => (Verdict::Hangs, ""),
        (true, true) => (Verdict::MayHang, ""),
        (true, false) if truth.can_deadlock => (Verdict::MayHang, " unseen-deadlock"),
        (true, false) if truth.causes.contains(&Cause::Livelock) => {
            (Verdict::MayHang, " unseen-livelock")
        }
        (true, false) => (Verdict::Safe, ""),
    };
    let found = check(&process).verdict;
    require!(
        found == verdict,
        "{opinion:?} against the engine's {found:?}"
    );
    let panic = if opinion.can_panic { " panic" } else { "" };
    Ok(format!("{}{note}{panic}", verdict.as_str()))
}

#[test_needing(spin, cc)]
fn spin_agrees() {
    campaign(8, near_threshold, compare);
}

#[test_needing(spin, cc)]
fn spin_agrees_on_fair_queues_and_byte_limits() {
    campaign(2, forebay_reference::with_options, compare);
}

#[test_needing(spin, cc)]
fn spin_agrees_on_services() {
    campaign(3, services::searchable, compare);
}

#[test_needing(spin, cc)]
fn spin_agrees_on_arms_in_line() {
    campaign(2, services::contenders, compare);
}

/// A few seeds seldom meet these rules, so each has cases of its own.
#[test_needing(spin, cc)]
fn spin_follows_panics_and_lines_and_owns_up_to_daemons() {
    let closes = "channels: {c: 0}, nodes: {a: {script: [close: c]}";
    let ticks = "t: {daemon: true, script: {repeat: forever, do: {select: [timeout: []]}}}";
    let writes = |other: &str| {
        format!(
            "permits: {{p: 3}}, channels: {{c: 0}}, nodes: {{
            a: {{script: [acquire: p, acquire: p, release: {{to: p, count: 2}}, close: c]}},
            b: {{script: [select: [{{acquire: {{from: p, count: 3}}, do: {{release: {{to: p, count: 3}}}}}}, {other}]]}}"
        )
    };
    let takes_twice = "permits: {p: 1}, nodes: {a: {script: [stop]}, b: {daemon: true, script: [acquire: p, acquire: p]}";
    for (keys, outcome) in [
        (
            format!("{closes}, {ticks}, b: {{script: [close: c]}}"),
            "hangs panic",
        ),
        (
            format!("{closes}, b: {{daemon: true, script: [send: c]}}"),
            "may-hang panic",
        ),
        (
            format!("{closes}, b: {{daemon: true, script: [wait: a, send: c]}}"),
            "safe",
        ),
        (writes("end: c"), "may-hang"),
        (writes("timeout: []"), "safe"),
        (takes_twice.into(), "may-hang unseen-deadlock"),
    ] {
        let process = read::from_yaml(&format!("{{like: go, {keys}}}}}"))
            .unwrap()
            .process;
        assert_eq!(compare(process.draft()), Ok(outcome.into()), "{keys}");
        let owns_up = to_promela(&process)
            .unwrap()
            .contains("SPIN does not see daemons");
        assert_eq!(owns_up, outcome.ends_with("deadlock"), "{keys}");
    }
}

/// Each part of a service has a name that tries to leave its comment. The tasks outnumber SPIN's
/// processes, and each must find the share that the one before it closed.
#[test_needing(spin, cc)]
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
    let safe = Opinion {
        can_stop_dead: false,
        can_panic: false,
        can_finish: true,
    };
    assert_eq!(ask_spin(&draft, ""), Ok(safe));
}

#[test_needing(spin, cc)]
#[ignore = "compiles 48 models"]
fn spin_agrees_on_the_go_cases() {
    let cases =
        read::find_processes(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/go")).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let draft = read::process(&case).unwrap().to_draft();
        // Some have loops of a hundred rounds, which is more than a campaign's search allows.
        let truth = forebay_reference::explore(&draft, 500_000).expect("the search finishes");
        let outcome = compare_to(&draft, &truth).unwrap();
        println!("{}: {outcome}", case.display());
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
fn awkward_names_stay_in_their_comments() {
    let model = to_promela(&awkward_diamond().build().unwrap()).unwrap();
    assert!(!model.contains(|c: char| c.is_control() && c != '\n'));
    assert!(model.contains("xr copy0") && model.contains("xs copy0"));
}

#[test_needing(spin, cc)]
fn open_sizes_and_awkward_names_reach_spin() {
    let draft = awkward_diamond();
    for (flags, can_stop_dead, can_finish) in [
        ("", true, true),
        ("-DROWS=3", false, true),
        ("-DROWS=4", true, false),
    ] {
        assert_eq!(
            ask_spin(&draft, flags),
            Ok(Opinion {
                can_stop_dead,
                can_panic: false,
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
