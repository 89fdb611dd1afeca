//! Runs the program, and ends it if it hangs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::rc::Rc;
use std::time::{Duration, Instant};

use forebay::record::format;
use forebay_model::words::name;
use forebay_read::recording::Recording;
use tempfile::TempDir;

use super::answer::{Purpose, Run};
use super::plan::Plan;
use super::stall::Stall;
use super::stop::{Error, Stop};

/// What stands for the size in an argument.
pub(super) const ROWS: &str = "{rows}";

const LOOK_EVERY: Duration = Duration::from_millis(4);
/// How long nothing may move, before any run has shown how long the program's pauses are.
const FIRST_PATIENCE: Duration = Duration::from_secs(30);
/// After that: so many times the longest pause, and at least this long.
const PAUSES: u32 = 10;
const LEAST_PATIENCE: Duration = Duration::from_secs(2);
const OUTPUT_FILE: &str = "output";
const OUTPUT_BYTES: u64 = 2_000;
const OUTPUT_LINES: usize = 10;

/// A run that finished or hung.
pub(super) struct Ran {
    pub(super) run: Run,
    pub(super) recording: Recording,
}

pub(super) struct Runner<'a> {
    command: &'a [OsString],
    watch: &'a mut dyn FnMut(usize, &Run) -> ControlFlow<()>,
    folder: TempDir,
    /// Of the runs that finished.
    longest_silence: Option<Duration>,
    pub(super) longest_run: Duration,
    pub(super) runs: Vec<Run>,
    /// The latest run of each size and plan.
    known: HashMap<(u64, String), Rc<Ran>>,
}

/// A child that is ended with its own children, unless it has exited.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // It has not been reaped, so its number still names its own group. An error here can
            // only mean that it has just exited.
            #[cfg(unix)]
            let _ = nix::sys::signal::killpg(
                nix::unistd::Pid::from_raw(self.0.id().cast_signed()),
                nix::sys::signal::Signal::SIGKILL,
            );
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
}

fn no_folder(why: io::Error) -> Error {
    let help = "set TMPDIR to a folder that can be written";
    Error::new(format!("cannot keep a recording: {why}"), help)
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        command: &'a [OsString],
        watch: &'a mut dyn FnMut(usize, &Run) -> ControlFlow<()>,
    ) -> Result<Self, Error> {
        Ok(Self {
            command,
            watch,
            folder: TempDir::with_prefix("forebay-").map_err(no_folder)?,
            longest_silence: None,
            longest_run: Duration::ZERO,
            runs: Vec::new(),
            known: HashMap::new(),
        })
    }

    /// Runs a plan, unless that has been done.
    pub(super) fn once(&mut self, plan: &Plan) -> Result<Rc<Ran>, Stop> {
        match self.known.get(&(plan.run.rows, plan.text.clone())) {
            Some(ran) => Ok(Rc::clone(ran)),
            None => self.again(plan),
        }
    }

    pub(super) fn again(&mut self, plan: &Plan) -> Result<Rc<Ran>, Stop> {
        let (run, file) = self.launch(plan)?;
        let recording = Recording::open(&file).map_err(|why| {
            let help = why.help.unwrap_or_else(|| "build the program again".into());
            self.error(format!("with {run}, {}", why.message), help)
        })?;
        let ran = Rc::new(Ran { run, recording });
        self.known
            .insert((plan.run.rows, plan.text.clone()), Rc::clone(&ran));
        Ok(ran)
    }

    /// Whether it hangs as written. The recording is not read, so the size has no limit.
    pub(super) fn hangs_at(&mut self, rows: u64) -> Result<bool, Stop> {
        Ok(self.launch(&Plan::as_written(rows))?.0.hung)
    }

    /// An error, with what the latest run printed last.
    pub(super) fn error(&self, message: String, help: impl Into<String>) -> Error {
        let output = last_lines(&self.folder.path().join(OUTPUT_FILE)).unwrap_or_default();
        Error {
            output,
            ..Error::new(message, help)
        }
    }

    /// Gives the run and its recording's file.
    fn launch(&mut self, plan: &Plan) -> Result<(Run, PathBuf), Stop> {
        let started = Instant::now();
        let (mut child, mut stall) = (self.spawn(plan)?, Stall::new());
        let patience = (self.longest_silence)
            .map_or(FIRST_PATIENCE, |pause| LEAST_PATIENCE.max(pause * PAUSES));
        let status: Option<ExitStatus> = loop {
            if let Some(status) = child.0.try_wait().map_err(no_folder)? {
                break Some(status);
            } else if (self.watch)(self.runs.len() + 1, &plan.run).is_break() {
                return Err(Stop::doubt("the probe was stopped"));
            }
            match &self.recordings()?[..] {
                [file] if stall.hangs(file, patience) => break None,
                [_, _, ..] => break None,
                _ => std::thread::sleep(LOOK_EVERY),
            }
        };
        drop(child);
        let run = Run {
            hung: status.is_none(),
            ..plan.run.clone()
        };
        let program = name(&self.command[0].to_string_lossy());
        if let Some(status) = status.filter(|status| !status.success()) {
            let message = format!("{program} failed with {run} ({status})");
            return Err(match run.purpose {
                Purpose::AsWritten => self
                    .error(message, "it must succeed at each size; `--sizes` sets them")
                    .into(),
                _ => Stop::doubt(message + ", so its model cannot be tried"),
            });
        }
        let file = match &self.recordings()?[..] {
            [file] => Ok(file.clone()),
            [] => Err(self.error(
                format!("{program} recorded nothing"),
                "import its channels from `forebay_record`, or turn on the feature `record` of `forebay`",
            )),
            _ => Err(self.error(format!("{program} ran several recorded programs"), "probe one at a time")),
        }?;
        if !run.hung {
            self.longest_silence = self.longest_silence.max(Some(stall.longest_silence));
            self.longest_run = self.longest_run.max(started.elapsed());
        }
        self.runs.push(run.clone());
        Ok((run, file))
    }

    fn spawn(&self, plan: &Plan) -> Result<Running, Error> {
        let folder = self.folder.path();
        (self.recordings()?.iter().try_for_each(fs::remove_file)).map_err(no_folder)?;
        fs::write(folder.join(format::PLAN_FILE), &plan.text).map_err(no_folder)?;
        // A file, since a pipe that nobody reads would be one more queue to hang on.
        let output = File::create(folder.join(OUTPUT_FILE)).map_err(no_folder)?;
        let sized = |arg: &OsString| match arg.to_str() {
            Some(text) => text.replace(ROWS, &plan.run.rows.to_string()).into(),
            None => arg.clone(),
        };
        let mut command = Command::new(&self.command[0]);
        command
            .args(self.command[1..].iter().map(sized))
            .env(format::FOLDER_VARIABLE, folder)
            .stdin(Stdio::null())
            .stdout(output.try_clone().map_err(no_folder)?)
            .stderr(output);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().map(Running).map_err(|why| {
            let program = name(&self.command[0].to_string_lossy());
            let help =
                "give the program and each argument as a word of its own, as no shell reads them";
            Error::new(format!("cannot run {program}: {why}"), help)
        })
    }

    fn recordings(&self) -> Result<Vec<PathBuf>, Error> {
        let entries = fs::read_dir(self.folder.path()).map_err(no_folder)?;
        let paths = entries.flatten().map(|entry| entry.path());
        Ok(paths
            .filter(|path| path.extension().is_some_and(|own| own == format::EXTENSION))
            .collect())
    }
}

fn last_lines(path: &Path) -> io::Result<Vec<String>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(OUTPUT_BYTES),
    ))?;
    file.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let lines = Vec::from_iter(String::from_utf8_lossy(&bytes).lines().map(str::to_owned));
    Ok(lines[lines.len().saturating_sub(OUTPUT_LINES)..].to_vec())
}
