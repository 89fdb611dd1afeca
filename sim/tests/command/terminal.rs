//! Colour, pipes, progress and Ctrl-C.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use forebay_needs::test_needing;
use serde_json::{Value, json};

use crate::support::{BINARY, Folder, JOIN, Ran, assert_has};

const COLOUR: &str = "\u{1b}[";
const SIGINT_BIT: u64 = 1 << 1;

/// No size hangs, but only a search shows that, and with such capacities none ends.
fn endless() -> Folder {
    let sweeping = "
like: rust
channels: {jobs: 100000, results: 500000}
queues: {input: {bufferlen: 1}}
nodes:
  load: {out: input}
  main:
    script:
      - each: input
        do: [send: jobs, {repeat: forever, do: {select: [receive: results, default: break]}}]
      - close: jobs
      - drain: results
  worker: {in: jobs, out: results, threads: 4}";
    Folder::with(&[("p.yaml", sweeping)])
}

#[test]
fn a_pipe_gets_no_colour() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    folder.run("check p.yaml").omits(COLOUR);
    folder.run("check missing.yaml").omits(COLOUR);
}

#[test_needing(script)]
fn colour_is_for_a_terminal_without_no_color() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    let on_a_terminal =
        |command: &str| folder.shell(&format!("TERM=xterm script -qec '{command}' /dev/null"));
    on_a_terminal("forebay check p.yaml").says(1, &[COLOUR]);
    on_a_terminal("NO_COLOR=1 forebay check p.yaml")
        .says(1, &["may-hang"])
        .omits(COLOUR);
    on_a_terminal("forebay check p.yaml --json")
        .says(1, &["may-hang"])
        .omits(COLOUR);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let folder = Folder::with(&[("p.yaml", JOIN)]);
    for (arguments, status) in [
        ("check p.yaml", 1),
        ("check .", 1),
        ("check p.yaml --json", 1),
        ("fix p.yaml --rows 200", 0),
        ("export p.yaml -f svg", 0),
        ("--help", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(
            folder
                .command(BINARY)
                .args(arguments.split(' '))
                .stdout(writer),
        );
        assert_eq!((ran.status, ran.err.as_str()), (status, ""), "{arguments}");
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let ran = Folder::with(&[("p.yaml", JOIN)]).shell("forebay export p.yaml > /dev/full");
    ran.says(2, &["cannot write to standard output"]);
}

#[test]
fn ctrl_c_reports_what_is_known() {
    let folder = endless();
    let arguments = [
        "check", "p.yaml", "--json", "--steps", "1e15", "--states", "1e5",
    ];
    let child = folder
        .command(BINARY)
        .args(arguments)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let catches_it = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let caught = status
            .lines()
            .find_map(|line| line.strip_prefix("SigCgt:"))
            .unwrap();
        status.contains("zombie")
            || u64::from_str_radix(caught.trim(), 16).unwrap() & SIGINT_BIT != 0
    };
    while !catches_it() {
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_has(&report, json!({"verdict": "unknown", "interrupted": true}));
    assert_eq!(output.status.code(), Some(3));
}

/// What a terminal shows of a command that gets Ctrl-C once it has shown `awaited`.
fn interrupted(folder: &Folder, arguments: &str, awaited: &str, status: i32) -> String {
    let command = format!("exec '{BINARY}' {arguments} --steps 1e15 --states 1e5");
    let mut script = folder.command("script");
    script
        .env("TERM", "xterm")
        .args(["-qec", &command, "/dev/null"]);
    let mut child = script
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut screen, mut shown) = (child.stdout.take().unwrap(), Vec::new());
    while !shown.ends_with(awaited.as_bytes()) {
        let mut byte = [0];
        screen.read_exact(&mut byte).expect("a progress bar");
        shown.extend(byte);
    }
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), b"\x03").unwrap();
    screen.read_to_end(&mut shown).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(status));
    String::from_utf8_lossy(&shown).into_owned()
}

#[test_needing(script)]
fn a_long_search_shows_progress_on_a_terminal() {
    let shown = interrupted(&endless(), "check p.yaml", "% checking", 3);
    assert!(shown.contains("was not decided before Ctrl-C"));
}

#[test_needing(script)]
fn a_folder_shows_progress_and_ctrl_c_reports_what_it_has() {
    let folder = endless();
    folder.write("a.yaml", "nodes: {n: {script: {drain: q, oops: 1}}}");
    folder.write("z.yaml", JOIN);
    let shown = interrupted(
        &folder,
        "check . --json",
        "1 of 3 files; ./p.yaml: checking",
        2,
    );
    let report = shown
        .find("{\r\n")
        .map(|start| &shown[start..=shown.rfind('}').unwrap()]);
    let report: Value = serde_json::from_str(report.unwrap()).unwrap();
    let files = json!([{"file": "./a.yaml"}, {"verdict": "unknown", "interrupted": true}]);
    assert_has(&report, json!({"files": files, "unchecked": ["./z.yaml"]}));
    assert!(shown.contains("stopped by Ctrl-C with 1 file unchecked"));
}
