//! What is to be probed.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::Path;

use forebay_engine::Budget;

use super::answer::{Probed, Run};
use super::inquiry::inquire;
use super::runner::{ROWS, Runner};
use super::stop::Error;

/// Far enough apart to show a slope. Some are round and some are prime, so that runs end both with
/// a full batch and in the middle of one.
pub const DEFAULT_SIZES: [u64; 5] = [4_003, 8_192, 12_000, 15_013, 19_997];
/// Any two sizes fit a line.
const FEWEST_SIZES: usize = 3;

/// A command, and how to probe it.
#[derive(Clone, Debug)]
pub struct Probe {
    command: Vec<OsString>,
    sizes: Vec<u64>,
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

    /// Whether a hang that is predicted is then tried at its real size, and one below.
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
    /// If it breaks, the run is ended and the verdict is `unknown`.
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
        }
        let program = Path::new(&self.command[0]).file_stem().unwrap_or_default();
        let runner = Runner::new(&self.command, watch)?;
        inquire(
            runner,
            &program.to_string_lossy(),
            &self.sizes,
            self.budget,
            self.confirms,
        )
    }
}
