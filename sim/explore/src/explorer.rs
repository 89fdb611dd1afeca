//! The ways in.

use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use crate::outcome::Cause;
use crate::plan::Plan;
use crate::report::hang::{self, Hang, REPLAY};
use crate::report::tried::Tried;
use crate::run::runner::{Runner, Trial};
use crate::run::state::Patience;
use crate::schedule::Schedule;
use crate::search::climb::{Scope, search};
use crate::search::sampler::{Found, Stop};

const LONGEST_STEP: Duration = Duration::from_secs(60);

/// Runs `program` with many sizes and schedules, and prints what was tried.
///
/// # Panics
///
/// With the report of a [`Hang`], and where [`Explorer::explore`] does.
#[track_caller]
pub fn assert_finishes(program: impl Fn(u64) + Send + Sync + 'static) {
    match Explorer::new().explore(program) {
        // The test harness hides what `println!` gives it in a test that passes.
        Ok(tried) if tried.suspect.is_some() => _ = writeln!(std::io::stderr(), "{tried}"),
        Ok(tried) => println!("{tried}"),
        Err(hang) => panic!("{hang}"),
    }
}

/// Looks for a size and a schedule with which `program` hangs, never ends, or panics.
///
/// # Panics
///
/// Where [`Explorer::explore`] does.
#[track_caller]
pub fn find_hang(program: impl Fn(u64) + Send + Sync + 'static) -> Option<Hang> {
    Explorer::new().explore(program).err()
}

/// Runs `program` once, under the schedule that these bytes choose. Any bytes will do, so a fuzzer can give them.
///
/// ```
/// forebay_explore::assert_schedule_finishes(b"any bytes", || {
///     let (tx, rx) = forebay::bounded(1);
///     forebay_explore::thread::spawn(move || (0..3).try_for_each(|row| tx.send_one(row)));
///     assert_eq!(rx.into_reader().sum::<u32>(), 3);
/// });
/// ```
///
/// # Panics
///
/// With a report if the run hangs, never ends, or panics, and where [`Explorer::explore`] does.
#[track_caller]
pub fn assert_schedule_finishes(schedule: &[u8], program: impl FnOnce() + Send + 'static) {
    /// Nothing tells how long the run is, and a fuzzer's are short.
    const STEPS: u64 = 4_000;
    let program = Mutex::new(Some(program));
    let once = move |_| {
        let program = program.lock().ok().and_then(|mut program| program.take());
        program.expect("there is only one run")();
    };
    let runner = Runner::new(once, None);
    let plan = Plan {
        rows: 0,
        schedule: 0,
        steps: STEPS,
    };
    let trial = Trial {
        plan,
        schedule: Schedule::of_bytes(schedule, STEPS),
        patience: Patience::Full,
    };
    if let Err(stop) = Stop::check_the_only(plan, runner.run(trial)) {
        let failure = found(&runner, stop).failure;
        panic!("{}{}", hang::headline(&failure), hang::details(&failure));
    }
}

/// One of `0..ways`, chosen by the schedule. It stands for what the data decides, such as whether a filter keeps a row.
///
/// # Panics
///
/// If there is no way, or outside a run.
#[track_caller]
pub fn choose(ways: usize) -> usize {
    assert!(ways != 0, "there is no way to choose");
    crate::run::current::with(|run| run.choose(ways))
}

/// A search with other settings than those of [`find_hang`].
///
/// ```
/// let tried = forebay_explore::Explorer::new().up_to(100).explore(|rows| {
///     let (tx, _rx) = forebay::bounded(100);
///     (0..rows).for_each(|row| tx.send_one(row).unwrap());
/// });
/// assert_eq!(tried.unwrap().rows(), 100);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Explorer {
    scope: Scope,
    longest_step: Duration,
    replay: Option<String>,
}

impl Explorer {
    /// Any size, an effort of 1, and a seed of 0.
    pub fn new() -> Self {
        Self {
            scope: Scope {
                most_rows: u64::MAX,
                effort: 1.0,
                seed: 0,
            },
            longest_step: LONGEST_STEP,
            replay: std::env::var(REPLAY).ok().filter(|run| !run.is_empty()),
        }
    }

    /// The largest size to try.
    pub fn up_to(mut self, rows: u64) -> Self {
        self.scope.most_rows = rows;
        self
    }

    /// Multiplies the runs of each size, and the work that the largest may take.
    ///
    /// # Panics
    ///
    /// Unless it is above 0, and at most 10,000.
    #[track_caller]
    pub fn effort(mut self, times: f64) -> Self {
        assert!(
            times > 0.0 && times <= 10_000.0,
            "an effort must be above 0 and at most 10,000, and not {times}"
        );
        self.scope.effort = times;
        self
    }

    /// Each seed draws other schedules.
    pub fn seed(mut self, seed: u64) -> Self {
        self.scope.seed = seed;
        self
    }

    /// The real time, 60 s unless set, for which the program may compute without a step that the explorer sees.
    pub fn longest_step(mut self, time: Duration) -> Self {
        self.longest_step = time;
        self
    }

    /// Makes only the run that a report names, as the variable `FOREBAY_REPLAY` does.
    pub fn replay(mut self, run: impl Into<String>) -> Self {
        self.replay = Some(run.into());
        self
    }

    /// Calls `program` again and again, each time with a number of rows.
    ///
    /// # Panics
    ///
    /// If the program cannot be explored, since it uses a thread or a lock of std's or keeps a queue between
    /// runs, or if a run to replay is misspelt. The message says which.
    #[track_caller]
    pub fn explore(&self, program: impl Fn(u64) + Send + Sync + 'static) -> Result<Tried, Hang> {
        // A debugger may stop a replay for any time.
        let runner = Runner::new(program, self.replay.is_none().then_some(self.longest_step));
        let result = match self.replay.as_deref().map(str::parse) {
            None => search(&runner, self.scope),
            Some(Ok(plan)) => {
                Stop::check_the_only(plan, runner.run(Trial::new(plan, Patience::Full))).map(|_| {
                    Tried {
                        runs: 1,
                        rows: plan.rows,
                        limited: Vec::new(),
                        suspect: None,
                        has_too_many_threads: false,
                    }
                })
            }
            Some(Err(error)) => panic!("{error}"),
        };
        match result {
            Ok(tried) => Ok(tried),
            Err(stop) => {
                let Found { plan, failure, .. } = found(&runner, stop);
                Err(Hang::new(plan, &failure))
            }
        }
    }
}

impl Default for Explorer {
    fn default() -> Self {
        Self::new()
    }
}

#[track_caller]
fn found(runner: &Runner, stop: Stop) -> Found {
    let reason = match stop {
        Stop::Found(found) => match (found.failure.cause != Cause::Panic)
            .then(|| runner.doubt())
            .flatten()
        {
            Some(reason) => reason,
            None => return found,
        },
        Stop::TooManyThreads => "it has more threads than a run can hold",
        Stop::Refused(reason) => reason,
    };
    panic!("the program cannot be explored, since {reason}")
}
