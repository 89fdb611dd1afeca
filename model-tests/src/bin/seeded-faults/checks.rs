//! Runs the copy's tests one at a time, with a fault or without.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::process::{self, Command};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use crate::copy::Workspace;
use crate::error::Result;
use crate::seed::Fault;

pub const SUITES: [&str; 2] = ["loom", "steps"];

/// A negative depth is added to each model's full bound on preemptions. At 0 the model runs as in the
/// plain test command, so that a fault which only a long run would catch counts as having survived.
pub const DEPTHS: [i32; 3] = [-2, -1, 0];

/// A fault may make a search endless. A check that runs out of time has caught nothing.
const PATIENCE: Duration = Duration::from_secs(300);

/// One test at one depth.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Check {
    pub suite: String,
    pub test: String,
    depth: i32,
}

impl Check {
    /// Reads what `Display` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        Some(Self {
            suite: words.next()?.into(),
            test: words.next()?.into(),
            depth: words.next()?.parse().ok()?,
        })
    }

    pub fn and_deeper(&self) -> impl Iterator<Item = Self> {
        (self.depth..=0).map(|depth| Self {
            depth,
            ..self.clone()
        })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {:+}", self.suite, self.test, self.depth)
    }
}

enum Outcome {
    Passed,
    Failed { symptom: String },
    OutOfTime,
}

pub struct Checks {
    workspace: Workspace,
    /// The binary of each suite that has been needed so far.
    binaries: HashMap<String, PathBuf>,
    /// Those that have passed with no fault.
    sound: HashSet<Check>,
    /// The faults whose sites each check runs through.
    reached: HashMap<Check, HashSet<usize>>,
}

impl Checks {
    pub fn new(workspace: Workspace) -> Self {
        Self {
            workspace,
            binaries: HashMap::new(),
            sound: HashSet::new(),
            reached: HashMap::new(),
        }
    }

    fn command(&mut self, suite: &str) -> Result<Command> {
        if !self.binaries.contains_key(suite) {
            let binary = self.workspace.build(suite)?;
            self.binaries.insert(suite.into(), binary);
        }
        Ok(Command::new(&self.binaries[suite]))
    }

    /// Only models have a depth. The other tests belong to the shallowest.
    pub fn of(&mut self, suite: &str, depth: i32) -> Result<Vec<Check>> {
        let list = String::from_utf8(self.command(suite)?.arg("--list").output()?.stdout)?;
        let tests = list.lines().filter_map(|line| line.strip_suffix(": test"));
        let tests = tests
            .filter(|test| depth == DEPTHS[0] || suite == "loom" || test.starts_with("models::"));
        let check = |test: &str| Check {
            suite: suite.into(),
            test: test.into(),
            depth,
        };
        Ok(tests.map(check).collect())
    }

    /// Whether `check` comes to the site of `fault` at all. One that does not cannot catch it.
    pub fn reaches(&mut self, check: &Check, fault: &Fault) -> Result<bool> {
        if !self.reached.contains_key(check) {
            let log = self
                .command_for(check)?
                .env("FOREBAY_SHOW_SITES", "1")
                .output()?
                .stderr;
            let log = String::from_utf8(log)?;
            let sites = log
                .lines()
                .filter_map(|line| line.strip_prefix("site ")?.parse().ok());
            self.reached.insert(check.clone(), sites.collect());
        }
        Ok(self.reached[check].contains(&fault.number))
    }

    fn command_for(&mut self, check: &Check) -> Result<Command> {
        let mut command = self.command(&check.suite)?;
        match check.depth {
            0 => command.env_remove("FOREBAY_EXTRA_PREEMPTIONS"),
            depth => command.env("FOREBAY_EXTRA_PREEMPTIONS", depth.to_string()),
        };
        command
            .args(["--exact", &check.test, "--nocapture"])
            .env("RUST_BACKTRACE", "0");
        Ok(command)
    }

    /// How `check` fails with `fault`, if it does.
    pub fn catch(&mut self, check: &Check, fault: &Fault) -> Result<Option<String>> {
        let Outcome::Failed { symptom } = self.run(check, &fault.number.to_string())? else {
            return Ok(None);
        };
        if self.sound.insert(check.clone()) && !matches!(self.run(check, "")?, Outcome::Passed) {
            return Err(format!("{check} does not pass even with no fault").into());
        }
        Ok(Some(symptom))
    }

    fn run(&mut self, check: &Check, fault: &str) -> Result<Outcome> {
        let log = self.workspace.root.join(format!("{}.log", process::id()));
        let mut child = (self.command_for(check)?)
            .env("FOREBAY_FAULT", fault)
            .stdout(process::Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()?;
        let start = Instant::now();
        let outcome = loop {
            match child.try_wait()? {
                Some(status) if status.success() => break Outcome::Passed,
                Some(status) => {
                    let symptom = symptom(&String::from_utf8_lossy(&fs::read(&log)?));
                    let symptom = symptom.unwrap_or(status.to_string());
                    break Outcome::Failed { symptom };
                }
                None if start.elapsed() > PATIENCE => {
                    child.kill()?;
                    child.wait()?;
                    break Outcome::OutOfTime;
                }
                None => thread::sleep(start.elapsed() / 16 + Duration::from_millis(1)),
            }
        };
        fs::remove_file(log)?;
        Ok(outcome)
    }
}

/// The first clause of the first panic's message.
fn symptom(log: &str) -> Option<String> {
    let (_, panic) = log.split_once("panicked at ")?;
    let message = panic.lines().skip(1).find(|line| !line.is_empty())?;
    let clause = message.split([':', ';', '.', ',', '[']).next()?;
    Some(clause.trim().into())
}
