//! Carries out plans, and keeps the list of runs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use forebay::record::{Sort, format};
use forebay_model::words::name;
use forebay_read::recording::{Recording, Site};
use tempfile::TempDir;

use super::account::account;
use super::answer::{Purpose, Run};
use super::blocked::Blocked;
use super::plan::Plan;
use super::running::{End, Limits, Running, Seen};
use super::stop::{Error, Stop};
use super::system::{Shrinker, on_one_core, spare_memory};

/// What stands for the size in an argument.
pub(super) const ROWS: &str = "{rows}";

/// The temporary folder of a run, within its own.
const SCRATCH: &str = "tmp";
/// A run is ended if it takes more than one part in so many of the spare memory.
const MEMORY_PARTS: u64 = 4;
/// A trial has stalled once it has been quiet for this, and twice the longest run that finished.
const LEAST_PATIENCE: Duration = Duration::from_millis(500);

/// A run that is over.
pub(super) struct Ran {
    pub(super) run: Run,
    pub(super) plan: Plan,
    pub(super) seen: Seen,
    /// Empty if nothing was recorded.
    pub(super) recording: Recording,
    /// Why what was recorded is of no use.
    pub(super) fault: Option<String>,
    /// It finished, but moved fewer rows than the program does as written.
    pub(super) fell_short: bool,
}

/// The least size that was found to hang.
pub(super) struct Onset {
    pub(super) hung: Rc<Ran>,
    /// The greatest size below it that did not.
    pub(super) below: Option<u64>,
}

pub(super) struct Runner<'a> {
    command: &'a [OsString],
    watch: &'a mut dyn FnMut(usize, &Run) -> ControlFlow<()>,
    pub(super) timeout: Duration,
    pub(super) memory_limit: u64,
    /// Of the runs as written that finished.
    pub(super) shortest_run: Duration,
    longest_run: Duration,
    /// What each line's channels delivered in those, by the size.
    delivered: HashMap<u64, HashMap<Site, u64>>,
    pub(super) runs: Vec<Run>,
    /// The smallest run as written that hung, whatever it was made for.
    least_hung: Option<Rc<Ran>>,
    /// The latest trial of each size and plan.
    known: HashMap<(u64, String), Rc<Ran>>,
}

fn no_folder(why: io::Error) -> Error {
    let help = "set TMPDIR to a folder that can be written";
    Error::new(format!("cannot keep a run's files: {why}"), help)
}

impl Ran {
    pub(super) fn has_passed(&self) -> bool {
        self.seen.end == End::Finished && !self.fell_short
    }

    pub(super) fn blocked(&self) -> Vec<Blocked> {
        let mut all = account(&self.seen.scene, &self.recording);
        if !self.run.purpose.has_own_capacities() {
            // A recording has only the capacities that were asked for.
            all.iter_mut()
                .filter(|blocked| blocked.place.is_some())
                .for_each(|blocked| blocked.level = None);
        }
        all
    }

    /// How it ended, as a clause without its subject.
    pub(super) fn ending(&self) -> String {
        let run = &self.run;
        match self.seen.end {
            End::Finished if self.fell_short => {
                format!("moved fewer rows than it should with {run}")
            }
            End::Finished => format!("finished with {run}"),
            End::Failed(status) => format!("failed with {run} ({status})"),
            End::Hung => format!("hung with {run}"),
            End::Stalled => format!("stood still with {run}"),
            End::TimedOut => format!(
                "neither ended nor was seen to hang in {:.1?} with {run}",
                self.seen.took
            ),
            End::OutOfMemory => format!("took too much memory with {run}"),
        }
    }
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        command: &'a [OsString],
        timeout: Duration,
        watch: &'a mut dyn FnMut(usize, &Run) -> ControlFlow<()>,
    ) -> Self {
        Self {
            command,
            watch,
            timeout,
            memory_limit: spare_memory().map_or(u64::MAX, |bytes| bytes / MEMORY_PARTS),
            shortest_run: Duration::MAX,
            longest_run: Duration::ZERO,
            delivered: HashMap::new(),
            runs: Vec::new(),
            least_hung: None,
            known: HashMap::new(),
        }
    }

    pub(super) fn program(&self) -> String {
        name(&self.command[0].to_string_lossy())
    }

    /// The smallest run as written that hung, with the largest below it that finished.
    pub(super) fn onset(&self) -> Option<Onset> {
        let hung = self.least_hung.clone()?;
        let below = self
            .delivered
            .keys()
            .copied()
            .filter(|&rows| rows < hung.run.rows)
            .max();
        Some(Onset { hung, below })
    }

    /// What a run took beyond the program's start.
    pub(super) fn cost(&self, ran: &Ran) -> Duration {
        ran.seen.took.saturating_sub(self.shortest_run)
    }

    /// Runs a plan of any size. Its recording is read in outline.
    pub(super) fn run(&mut self, plan: &Plan) -> Result<Rc<Ran>, Stop> {
        self.launch(plan, Recording::outline)
    }

    /// Runs a plan for a model, unless that has been done. It has passed or hung.
    pub(super) fn once(&mut self, plan: &Plan) -> Result<Rc<Ran>, Stop> {
        match self.known.get(&(plan.run.rows, plan.text.clone())) {
            Some(ran) => Ok(Rc::clone(ran)),
            None => self.again(plan),
        }
    }

    pub(super) fn again(&mut self, plan: &Plan) -> Result<Rc<Ran>, Stop> {
        let ran = self.launch(plan, Recording::open)?;
        if let Some(fault) = &ran.fault {
            return Err(Stop::doubt(format!("with {}, {fault}", ran.run)));
        } else if !ran.has_passed() && !ran.run.hung {
            return Err(Stop::doubt(format!("it {}", ran.ending())));
        }
        self.known
            .insert((plan.run.rows, plan.text.clone()), Rc::clone(&ran));
        Ok(ran)
    }

    fn launch(
        &mut self,
        plan: &Plan,
        read: fn(&Path) -> Result<Recording, forebay_read::Error>,
    ) -> Result<Rc<Ran>, Stop> {
        // It is dropped after the run, whose processes could still write to it.
        let folder = TempDir::with_prefix("forebay-").map_err(no_folder)?;
        let running = self.start(plan, folder.path())?;
        let limits = Limits {
            time: self.timeout,
            memory: self.memory_limit,
            patience: plan
                .may_stall
                .then(|| LEAST_PATIENCE + self.longest_run * 2),
        };
        let progress = || {
            recordings(folder.path())
                .iter()
                .map(|file| Recording::progress(file))
                .reduce(u64::wrapping_add)
        };
        let watch = &mut || (self.watch)(self.runs.len() + 1, &plan.run);
        let seen = running.watch(
            &limits,
            plan.pipe_bytes.map(Shrinker::new),
            &progress,
            watch,
        );
        let seen = seen.map_err(|why| {
            Error::new(
                format!("cannot wait for {}: {why}", self.program()),
                "do not ignore SIGCHLD",
            )
        })?;
        let mut seen = seen.ok_or(Stop::Stopped)?;
        let scratch = folder.path().join(SCRATCH);
        for object in seen
            .scene
            .threads
            .values_mut()
            .flat_map(|thread| &mut thread.waits)
            .flat_map(|wait| &mut wait.object)
        {
            *object = object.replace(&*scratch.to_string_lossy(), "$TMPDIR");
        }
        let recording = match &recordings(folder.path())[..] {
            [] => Ok(Recording::default()),
            [file] => read(file).map_err(|why| {
                [why.message]
                    .into_iter()
                    .chain(why.help)
                    .collect::<Vec<_>>()
                    .join("; ")
            }),
            _ => Err("it ran several recorded programs".into()),
        };
        let is_as_written = plan.run.purpose.has_own_capacities();
        let hung = seen.end == End::Hung || (seen.end == End::Stalled && !is_as_written);
        let (fault, recording) = (
            recording.as_ref().err().cloned(),
            recording.unwrap_or_default(),
        );
        let is_whole = seen.end == End::Finished && fault.is_none();
        let fell_short = is_whole && self.falls_short(&plan.run, &recording);
        if plan.run.purpose == Purpose::AsWritten && seen.end == End::Finished {
            self.shortest_run = self.shortest_run.min(seen.took);
            self.longest_run = self.longest_run.max(seen.took);
            self.delivered.insert(plan.run.rows, delivered(&recording));
        }
        let run = Run {
            hung,
            finished: seen.end == End::Finished && !fell_short,
            ..plan.run.clone()
        };
        self.runs.push(run.clone());
        let ran = Rc::new(Ran {
            run,
            plan: plan.clone(),
            seen,
            recording,
            fault,
            fell_short,
        });
        if hung
            && plan.run.purpose == Purpose::AsWritten
            && self
                .least_hung
                .as_ref()
                .is_none_or(|least| least.run.rows > plan.run.rows)
        {
            self.least_hung = Some(Rc::clone(&ran));
        }
        Ok(ran)
    }

    /// A program that sheds rows when it has no room is meant to move fewer. Races may take a tenth.
    fn falls_short(&self, run: &Run, recording: &Recording) -> bool {
        let sheds = recording.channels.iter().any(|made| made.totals.shed > 0);
        let (now, mut usual) = (
            delivered(recording),
            self.delivered.get(&run.rows).into_iter().flatten(),
        );
        matches!(run.purpose, Purpose::Tightened | Purpose::SmallChannels)
            && !sheds
            && usual.any(|(site, &rows)| now.get(site).unwrap_or(&0) + 1 < rows - rows / 10)
    }

    fn start(&self, plan: &Plan, folder: &Path) -> Result<Running, Stop> {
        // A program that is killed cannot remove its temporary files, so they go where this can.
        let scratch = folder.join(SCRATCH);
        fs::create_dir(&scratch).map_err(no_folder)?;
        fs::write(folder.join(format::PLAN_FILE), &plan.text).map_err(no_folder)?;
        let sized = |arg: &OsString| match arg.to_str() {
            Some(text) => text.replace(ROWS, &plan.run.rows.to_string()).into(),
            None => arg.clone(),
        };
        let mut command = Command::new(&self.command[0]);
        command
            .args(self.command[1..].iter().map(sized))
            .env(format::FOLDER_VARIABLE, folder)
            .env("TMPDIR", scratch);
        let start = || Running::start(command, folder);
        let started = match plan.on_one_core {
            true => on_one_core(start)
                .ok_or_else(|| Stop::doubt("it cannot be given a single core here"))?,
            false => start(),
        };
        let help =
            "give the program and each argument as a word of its own, as no shell reads them";
        Ok(started
            .map_err(|why| Error::new(format!("cannot run {}: {why}", self.program()), help))?)
    }
}

fn recordings(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == format::EXTENSION)
        })
        .collect()
}

fn delivered(recording: &Recording) -> HashMap<Site, u64> {
    let mut rows = HashMap::new();
    for made in recording
        .channels
        .iter()
        .filter(|made| made.sort == Sort::Channel)
    {
        *rows.entry(made.site.clone()).or_default() += made.totals.received;
    }
    rows
}
