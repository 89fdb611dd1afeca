//! Building services as Go programs, and running them.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use forebay_sim::Draft;
use tempfile::TempDir;

use super::go_source::function;
use super::run::{End, Run};

/// Starting the compiler costs more than a service does.
const SERVICES_IN_A_PROGRAM: usize = 200;
const DEADLOCK: &str = "fatal error: all goroutines are asleep - deadlock!";
const SEND_PANIC: &str = "panic: send on closed channel";
const CLOSE_PANIC: &str = "panic: close of closed channel";

pub struct Programs {
    functions: Vec<String>,
    folders: Vec<TempDir>,
}

impl Programs {
    pub fn build(drafts: impl IntoIterator<Item = Draft>) -> Self {
        let functions = Vec::from_iter(drafts.into_iter().map(|draft| function(&draft)));
        let folders = functions
            .chunks(SERVICES_IN_A_PROGRAM)
            .map(compile)
            .collect();
        Self { functions, folders }
    }

    /// One run for each schedule. A service that was not built, such as a shrunk one, is built now.
    pub fn run(&self, draft: &Draft, schedules: Range<u64>, steps: u64) -> Vec<Run> {
        let source = function(draft);
        let Some(index) = self.functions.iter().position(|other| *other == source) else {
            return Self::build([draft.clone()]).run(draft, schedules, steps);
        };
        let program = self.folders[index / SERVICES_IN_A_PROGRAM]
            .path()
            .join("services");
        let service = (index % SERVICES_IN_A_PROGRAM) as u64;
        let mut runs = Vec::new();
        // A run that panics or leaves goroutines behind ends the program.
        while let Some(next) = schedules.clone().nth(runs.len()) {
            runs.extend(launch(&program, [service, next, schedules.end, steps]));
        }
        runs
    }
}

fn compile(functions: &[String]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let services = format!(
        "package main\nvar services = []func(){{\n{},\n}}\n",
        functions.join(",\n")
    );
    std::fs::write(folder.path().join("services.go"), services).unwrap();
    std::fs::write(folder.path().join("support.go"), include_str!("support.go")).unwrap();
    // Optimising would take longer than the runs.
    let built = Command::new("go")
        .args([
            "build",
            "-gcflags=-N -l",
            "-ldflags=-s -w",
            "-o",
            "services",
            "services.go",
            "support.go",
        ])
        .env(
            "GOCACHE",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache"),
        )
        .env("CGO_ENABLED", "0")
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    folder
}

fn launch(program: &Path, arguments: [u64; 4]) -> Vec<Run> {
    let output = Command::new(program)
        .args(arguments.map(|number| number.to_string()))
        .env("GOTRACEBACK", "none")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let (mut runs, mut is_done, mut was_done) = (Vec::new(), false, false);
    for line in text.lines().filter(|line| !line.is_empty()) {
        let end = match line {
            "done" | "undone" => {
                (is_done, was_done) = (line == "done", true);
                continue;
            }
            "cut" => End::Cut,
            "over" | DEADLOCK if is_done => End::Done,
            SEND_PANIC | CLOSE_PANIC if is_done => End::LatePanic,
            SEND_PANIC => End::SendPanic,
            CLOSE_PANIC => End::ClosePanic,
            DEADLOCK => End::Stuck,
            _ => panic!("the program says:\n{text}"),
        };
        runs.push(Run { was_done, end });
        (is_done, was_done) = (false, false);
    }
    assert!(!runs.is_empty(), "the program ends with {}", output.status);
    runs
}
