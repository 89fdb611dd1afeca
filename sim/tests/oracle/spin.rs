//! SPIN's opinion of the exported models.

use std::path::Path;
use std::process::Command;

use forebay_reference::threshold::{near_threshold, truth};
use forebay_sim::export::to_promela;
use forebay_sim::process::{Draft, Node};
use forebay_sim::{Verdict, check};

use crate::campaign::campaign;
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

#[test]
fn spin_agrees() {
    if spin_is_missing() {
        return;
    }
    campaign(8, near_threshold, |draft| {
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
    });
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
    let meshed = |layers, width| {
        forebay_sim::read::from_yaml(&mesh(layers, width, 0, 1))
            .unwrap()
            .process
    };
    for (process, why) in [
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
