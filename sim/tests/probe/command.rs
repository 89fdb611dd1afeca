//! `forebay probe`.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::player::assert_says;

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
    let words = [
        &[
            "probe",
            "--sizes",
            "401,800,1_501",
            "--up-to",
            "1600",
            "--run-time",
            "1m",
            "--timeout",
            "4m",
        ],
        flags,
        &["--"],
    ]
    .concat();
    forebay(
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(),
        &words,
        Some(program),
    )
}

#[test]
fn a_hang_is_told_at_the_programs_own_lines_with_its_cure() {
    let (status, out, err) = probe(&["--confirm"], "pool");
    assert_eq!(status, 1);
    assert_says(&err, &["will be run many times", "up to 1,600 rows"]);
    let wanted = [
        "can hang from 30,605 rows",
        "jobs.send(job).unwrap()",
        "done.send(job)",
        "(4 of them) waits for",
        "it hung with 30,605 rows",
        "on a thread of its own (proved of the model, not tried)",
        "unbounded (tried: it then finished with",
    ];
    assert_says(&out, &wanted);
}

#[test]
fn a_pass_lists_its_runs_and_what_they_leave_out() {
    let (status, out, _) = probe(&[], "pool-fed-aside");
    assert_eq!(status, 0);
    assert_says(
        &out,
        &[
            "passed: ",
            "up to 1,600 rows, and its model cannot hang",
            "1,600 rows and capacities of at most 1",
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
        json!({"rows": 100, "purpose": "as-written", "capacities": {}, "hung": false, "finished": true})
    );
}

#[test]
fn a_program_that_cannot_be_probed_gets_an_error_with_its_output() {
    let (status, _, err) = probe(&[], "fails");
    assert_eq!(status, 2);
    assert_says(
        &err,
        &[
            "failed with 100 rows (exit status: 7)",
            "no such \\u{1b}[31mtable",
        ],
    );
}

#[test]
fn no_shell_reads_the_command_and_bad_usage_runs_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let cases: [(&[&str], &str); 5] = [
        (
            &["--up-to", "0", "--", "touch", "{rows}"],
            "must be above 0",
        ),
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
#[ignore = "it needs the example that the whole workspace's tests build; `.ci/run` runs it after them"]
fn the_readmes_example_prints_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let example = Path::new(env!("CARGO_BIN_EXE_forebay")).with_file_name("examples/report");
    let (_, out, _) = forebay(
        root,
        &[
            "probe",
            "--up-to",
            "20000",
            "--",
            example.to_str().unwrap(),
            "{rows}",
        ],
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

#[test]
#[cfg(target_os = "linux")]
#[ignore = "it fetches a crate and builds a program; `.ci/long probe` runs it"]
fn the_manuals_recipe_records_a_channel_in_a_dependency() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manual = std::fs::read_to_string(root.join("docs/probe.md")).unwrap();
    let section = manual
        .split("### A channel in a dependency")
        .nth(1)
        .unwrap();
    let recipe = section
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("sh")
        .unwrap();
    let program = "use readahead_iterator::IntoReadahead;
        fn main() {
            let rows: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
            (0..rows).readahead(64).count();
        }";
    let script = format!(
        r#"cargo init -q --vcs none --name report; cargo add -q readahead-iterator; echo "$0" > src/main.rs
        forebay() {{ "$COMMAND" probe --up-to 2000 "${{@:2}}"; }}; {recipe}"#
    );
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new("bash"));
    command
        .args(["-ec", &script, program])
        .current_dir(&folder)
        .env_remove("CARGO_TARGET_DIR");
    let output = command
        .env("FOREBAY", root)
        .env("COMMAND", env!("CARGO_BIN_EXE_forebay"))
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_says(&text, &["passed: `report`", "its model cannot hang"]);
}
