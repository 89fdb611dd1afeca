//! A folder to run the command in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_forebay");
pub const EXAMPLE: &str = "two-output-join/src/exposure.strm";

/// A join that hangs from 101 rows.
pub const JOIN: &str = "\
system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [probe, build]}
  lookup: {in: [probe, build], read: join}
";

/// A process that is safe at any size, while `load` writes both queues alike.
pub const ZIP: &str = "\
system: {bufferlen: 10, queuelimit: 100}
nodes:
  load: {out: [left, right]}
  pair: {in: [left, right], read: zip}
";

/// A worker pool that hangs from 25 rows: 10 in each channel, 4 in the workers and 1 in `main`.
pub const POOL: &str = "\
like: go
channels: {jobs: 10, results: 10}
queues: {input: {bufferlen: 1}}
nodes:
  load: {out: input}
  main: {script: [{each: input, do: {send: jobs}}, close: jobs, drain: results]}
  worker: {in: jobs, out: results, threads: 4}
";

/// Two nodes that take two locks in opposite orders.
pub const LOCKS: &str = "\
permits: {a: 1, b: 1}
nodes:
  east: {script: [acquire: a, acquire: b, release: b, release: a]}
  west: {script: [acquire: b, acquire: a, release: a, release: b]}
";

/// A task for each row, 3 at a time, whose results are read last. It hangs from 6 rows.
pub const TASKS: &str = "\
like: go
channels: {results: 5}
permits: {slots: 3}
queues: {input: {bufferlen: 1}}
nodes:
  load: {out: input}
  main:
    script: [{each: input, do: [acquire: slots, spawn: task]}, wait: task, close: results, drain: results]
  task: {script: [send: results, release: slots]}
";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Asserts that `report` has these keys with these values, at any depth. It may have others.
#[track_caller]
pub fn assert_has(report: &Value, wanted: Value) {
    fn has(report: &Value, wanted: &Value) -> bool {
        match (report, wanted) {
            (Value::Object(own), Value::Object(keys)) => keys
                .iter()
                .all(|(key, wanted)| own.get(key).is_some_and(|value| has(value, wanted))),
            (Value::Array(own), Value::Array(items)) => {
                own.len() == items.len()
                    && own
                        .iter()
                        .zip(items)
                        .all(|(value, wanted)| has(value, wanted))
            }
            _ => report == wanted,
        }
    }
    assert!(has(report, &wanted), "{wanted}\nis not in {report:#}");
}

pub struct Folder(TempDir);

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files
            .iter()
            .for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn with_examples() -> Self {
        let folder = Self::with(&[]);
        folder.copy(&repository().join("sim/examples"), "");
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn copy(&self, from: &Path, to: impl AsRef<Path>) {
        for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let name = to.as_ref().join(entry.path().strip_prefix(from).unwrap());
                self.write(name, std::fs::read(entry.path()).unwrap());
            }
        }
    }

    /// A program to run here, with nothing in its environment that asks for colour or forbids it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        command.current_dir(self.path(""));
        command
    }

    /// Runs `forebay` with these arguments, which are split at spaces.
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.command(BINARY).args(arguments.split_whitespace()))
    }

    /// Runs a shell command that may name `forebay`.
    pub fn shell(&self, script: &str) -> Ran {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        Ran::of(self.command("sh").env("PATH", path).args(["-c", script]))
    }

    /// Applies what `fix` prints with these arguments and `choice`, and asserts that `check` then says safe.
    #[track_caller]
    pub fn cure(&self, arguments: &str, choice: &str) {
        let script = format!(
            "forebay fix {arguments} {choice} > cure.diff && patch -p1 --fuzz 0 < cure.diff && forebay check {arguments}"
        );
        self.shell(&script).says(0, &["safe: "]);
    }

    /// Asserts the exit status of a command with `--json`, and some of the keys that it prints.
    #[track_caller]
    pub fn reports(&self, arguments: &str, status: i32, wanted: Value) -> Value {
        let (ended, report) = self.json(arguments);
        assert_has(&report, wanted);
        assert_eq!(ended, status, "{report:#}");
        report
    }

    /// The exit status and the one object that `--json` prints.
    pub fn json(&self, arguments: &str) -> (i32, Value) {
        let ran = self.run(&format!("{arguments} --json"));
        let report: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"));
        assert_eq!(report["version"], 1);
        (ran.status, report)
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Asserts that this was not printed.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.out.contains(text) && !self.err.contains(text),
            "`{text}` is in {self:?}"
        );
        self
    }

    /// Asserts the exit status, and that each of these stands in what was printed.
    #[track_caller]
    pub fn says(self, status: i32, wanted: &[&str]) -> Self {
        let printed = format!("{}{}", self.out, self.err);
        assert_eq!(self.status, status, "{printed}");
        for text in wanted {
            assert!(printed.contains(text), "`{text}` is not in:\n{printed}");
        }
        self
    }
}
