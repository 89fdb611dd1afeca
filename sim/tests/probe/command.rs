//! `forebay probe`.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// The status, and standard output followed by standard error.
fn forebay(folder: &Path, words: &[&str], program: Option<&str>) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_forebay"));
    command
        .current_dir(folder)
        .args(words)
        .args(program.map(crate::player::command).unwrap_or_default());
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn probe(flags: &[&str], program: &str) -> (i32, String, String) {
    let words = [&["probe", "--sizes", "401,800,1_501"], flags, &["--"]].concat();
    forebay(
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(),
        &words,
        Some(program),
    )
}

fn assert_says(text: &str, wanted: &[&str]) {
    for own in wanted {
        assert!(text.contains(own), "`{own}` is not in:\n{text}");
    }
}

#[test]
fn a_hang_is_told_at_the_programs_own_lines_with_its_cure() {
    let (status, out, err) = probe(&["--confirm"], "pool");
    assert_eq!(status, 1);
    assert_says(&err, &["will be run several times"]);
    let wanted = [
        "can hang from 30,605 rows",
        "jobs.send(job).unwrap()",
        "done.send(job)",
        "(4 of 4 threads) waits for `main`",
        "confirmed: it hung at that size",
        "on a thread of its own, or make the channel made at sim/tests/probe/programs.rs:",
    ];
    assert_says(&out, &wanted);
}

#[test]
fn a_safe_lists_its_runs_and_what_they_leave_out() {
    let (status, out, _) = probe(&[], "pool-fed-aside");
    assert_eq!(status, 0);
    assert_says(
        &out,
        &[
            "401, 800 and 1,501 rows",
            "with capacity 1 for",
            "never took is not covered",
        ],
    );
}

#[test]
fn the_json_is_that_of_check_and_the_model_gives_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.yaml");
    let (_, out, _) = probe(
        &["--json", "--model", model.to_str().unwrap()],
        "late-workers",
    );
    let (status, checked, _) = forebay(folder.path(), &["check", "model.yaml", "--json"], None);
    let [probed, checked]: [Value; 2] =
        [out, checked].map(|text| serde_json::from_str(&text).unwrap());
    assert_eq!((status, &probed["hangs_from"]), (1, &json!(9_001)));
    for key in ["version", "verdict", "hangs_from", "cause", "cycle"] {
        assert_eq!(probed[key], checked[key], "{key}");
    }
    assert!(
        checked
            .as_object()
            .unwrap()
            .keys()
            .all(|key| probed.get(key).is_some())
    );
    assert_eq!(
        probed["runs"][0],
        json!({"rows": 401, "purpose": "as-written", "capacities": {}, "hung": false})
    );
}

#[test]
fn a_program_that_cannot_be_probed_gets_an_error_with_its_output() {
    let cases: [(&str, &[&str]); 5] = [
        ("byte-limit", &["`fair` or `byte_limit`"]),
        ("fair", &["`fair` or `byte_limit`"]),
        (
            "fails",
            &[
                "failed with 401 rows (exit status: 7)",
                "no such \\u{1b}[31mtable",
            ],
        ),
        (
            "silent",
            &["recorded nothing", "forebay_record", "test result: ok"],
        ),
        (
            "deaf",
            &["sent 200 rows at every size", "`{rows}` must set"],
        ),
    ];
    for (program, wanted) in cases {
        let (status, _, err) = probe(&[], program);
        assert_eq!(status, 2);
        assert_says(&err, wanted);
    }
}

#[test]
fn no_shell_reads_the_command_and_bad_usage_runs_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let cases: [(&[&str], &str); 4] = [
        (&["--", "touch made", "{rows}"], "cannot run `touch made`"),
        (&["--", "touch", "made"], "no argument holds `{rows}`"),
        (&["--sizes", "1,2", "--", "touch", "{rows}"], "at least 3"),
        (
            &["--model", "main.rs", "--", "touch", "{rows}"],
            "must end in .yaml",
        ),
    ];
    for (words, wanted) in cases {
        let (status, _, err) = forebay(folder.path(), &[&["probe"], words].concat(), None);
        assert_eq!((status, folder.path().read_dir().unwrap().count()), (2, 0));
        assert_says(&err, &[wanted]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_hung_run_is_ended_with_its_children_and_nothing_else_is() {
    let folder = tempfile::tempdir().unwrap();
    let mut bystander = Command::new("sleep").arg("600").spawn().unwrap();
    let script = r#"sleep 600 & echo $! >> children; "$@""#;
    let (status, ..) = forebay(
        folder.path(),
        &["probe", "--", "sh", "-c", script, "sh"],
        Some("stuck"),
    );
    let survived = bystander.try_wait().unwrap().is_none();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    assert_eq!((status, survived), (1, true));
    for child in std::fs::read_to_string(folder.path().join("children"))
        .unwrap()
        .lines()
    {
        let sleeps = || {
            std::fs::read_to_string(format!("/proc/{child}/status"))
                .is_ok_and(|own| own.contains("(sleeping)"))
        };
        assert!(!sleeps(), "{child} lives on");
    }
}

#[test]
#[ignore = "it needs the example that the whole workspace's tests build; `.ci/run` runs it after them"]
fn the_readmes_example_prints_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let example = Path::new(env!("CARGO_BIN_EXE_forebay")).with_file_name("examples/report");
    let (_, out, _) = forebay(
        root,
        &["probe", "--", example.to_str().unwrap(), "{rows}"],
        None,
    );
    let readme = std::fs::read_to_string(root.join("README.md")).unwrap();
    let shown = readme
        .split("```text\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| *line != "```");
    // A report is named for its command, and the README runs the example through cargo.
    let out = out.replacen("`report`", "`cargo`", 1);
    assert_says(&out, &Vec::from_iter(shown));
}
