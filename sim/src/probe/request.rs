//! What is to be probed.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use forebay_engine::Budget;

use super::answer::{Probed, Run};
use super::growth::Reach;
use super::inquiry::Inquiry;
use super::modelling::Brief;
use super::runner::{ROWS, Runner};
use super::stop::Error;

/// The sizes that a model is made from. They are far enough apart to show a slope. Some are round and some are prime, so that runs end both with
/// a full batch and in the middle of one.
pub const DEFAULT_SIZES: [u64; 5] = [4_003, 8_192, 12_000, 15_013, 19_997];
/// The largest size that is run.
pub const DEFAULT_UP_TO: u64 = 10_000_000;
/// The size stops growing before a run would take longer than this, beyond the program's start.
pub const DEFAULT_RUN_TIME: Duration = Duration::from_secs(2);
/// A run that neither ends nor is seen to hang is ended after this time.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// Any two sizes fit a line.
const FEWEST_SIZES: usize = 3;

/// A command, and how to probe it.
#[derive(Clone, Debug)]
pub struct Probe {
    command: Vec<OsString>,
    sizes: Vec<u64>,
    reach: Reach,
    timeout: Duration,
    confirms: bool,
    budget: Budget,
}

impl Probe {
    /// The program is run directly, never through a shell.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut budget = Budget::default();
        // A model is checked many times over, and one that is hard stays so.
        budget.steps /= 8;
        Self {
            command: vec![program.as_ref().into()],
            sizes: DEFAULT_SIZES.into(),
            reach: Reach {
                rows: DEFAULT_UP_TO,
                time: DEFAULT_RUN_TIME,
            },
            timeout: DEFAULT_TIMEOUT,
            confirms: false,
            budget,
        }
    }

    /// Adds arguments. At least one must hold `{rows}`.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command
            .extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Replaces [`DEFAULT_SIZES`] with at least three others.
    #[must_use]
    pub fn sizes(mut self, sizes: impl IntoIterator<Item = u64>) -> Self {
        self.sizes = sizes.into_iter().collect();
        self.sizes.sort_unstable();
        self.sizes.dedup();
        self
    }

    /// Replaces [`DEFAULT_UP_TO`].
    #[must_use]
    pub fn up_to(mut self, rows: u64) -> Self {
        self.reach.rows = rows;
        self
    }

    /// Replaces [`DEFAULT_RUN_TIME`].
    #[must_use]
    pub fn run_time(mut self, time: Duration) -> Self {
        self.reach.time = time;
        self
    }

    /// Replaces [`DEFAULT_TIMEOUT`].
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Whether a hang that is only predicted is then sought at its real size, however large.
    #[must_use]
    pub fn confirm(self, confirms: bool) -> Self {
        Self { confirms, ..self }
    }

    /// What each check of the model may spend.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Runs the program as often as it takes.
    pub fn run(&self) -> Result<Probed, Error> {
        self.run_with(&mut |_, _| ControlFlow::Continue(()))
    }

    /// The same. During each run, `watch` is told again and again of its number and of what it is.
    /// If it breaks, the run is ended, and the verdict is `unknown` unless one has hung.
    pub fn run_with(
        &self,
        watch: &mut dyn FnMut(usize, &Run) -> ControlFlow<()>,
    ) -> Result<Probed, Error> {
        let has_size = |arg: &OsString| arg.to_str().is_some_and(|arg| arg.contains(ROWS));
        if !self.command[1..].iter().any(has_size) {
            let help = format!("write `{ROWS}` where the program takes the size of its input");
            return Err(Error::new(format!("no argument holds `{ROWS}`"), help));
        } else if self.sizes.len() < FEWEST_SIZES || self.sizes[0] == 0 {
            let message = format!("it takes at least {FEWEST_SIZES} different sizes, all above 0");
            return Err(Error::new(message, "leave them out to get the defaults"));
        } else if self.reach.rows == 0 || self.timeout.is_zero() {
            return Err(Error::new(
                "the largest size and the timeout must be above 0",
                "leave them out to get the defaults",
            ));
        }
        let program = Path::new(&self.command[0]).file_stem().unwrap_or_default();
        let brief = Brief {
            title: program.to_string_lossy().into(),
            sizes: self.sizes.clone(),
            budget: self.budget,
            finished: Vec::new(),
        };
        // The growth must stop of itself before a run is long enough to time out.
        let time = self.reach.time.min(self.timeout / 4);
        let inquiry = Inquiry {
            runner: Runner::new(&self.command, self.timeout, watch),
            reach: Reach { time, ..self.reach },
            brief,
            confirms: self.confirms,
            probed: Probed::default(),
            at_a_lock: Vec::new(),
        };
        inquiry.answer()
    }
}
