//! `forebay probe`.

mod signals;

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use forebay_model::words;
use forebay_read as read;
use forebay_sim::probe::{self, Probed, Verdict};
use forebay_sim::{Budget, export};

use super::failure::Failure;
use super::render::probed;
use super::status::Status;
use super::terminal::{self, Progress};
use super::{files, flags};
use crate::report::{Depth, Report};
use signals::Signals;

const EXAMPLES: &str = "\
The program is run many times, so it must be safe to repeat, and it must exit when it is done.
It needs no change. With channels from `forebay_record`, a hang is told at its lines, and is
found beyond the sizes that can be run.

Examples:
  forebay probe -- ./pipeline.sh {rows}
  forebay probe --up-to 20000 --model report.yaml -- target/release/report --rows {rows}

Exit status: 0 passed, 1 may hang, 2 bad input or usage, 3 unknown.";

/// Runs any program at growing sizes, and finds the size at which it hangs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Probe {
    /// The largest size to run it at
    #[arg(long, value_name = "N", value_parser = flags::count, default_value_t = probe::DEFAULT_UP_TO)]
    up_to: u64,
    /// Stops growing before a run would take longer [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    run_time: Option<Duration>,
    /// Gives up on a run that neither ends nor is seen to hang [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// The sizes to make a model from, three or more [default: five, from 4,003 to 19,997]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = flags::count)]
    sizes: Vec<u64>,
    /// Runs it where its model predicts a hang, however large that is
    #[arg(long)]
    confirm: bool,
    /// Writes its model as YAML, for `check`
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    /// The program and its arguments, with {rows} for the size of its input
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Probe {
    pub fn run(&self) -> Result<Status, Failure> {
        let program = Path::new(&self.command[0]);
        if let Some(path) = self
            .model
            .as_deref()
            .filter(|path| !files::has_extension(path, &["yaml", "yml"]))
        {
            return Err(Failure::cannot(
                "write a model to",
                path,
                "its name must end in .yaml",
            ));
        }
        self.model
            .iter()
            .try_for_each(|path| files::spare(path, self.inputs()))?;
        let run_time = self.run_time.unwrap_or(probe::DEFAULT_RUN_TIME);
        let mut probe = probe::Probe::new(program)
            .up_to(self.up_to)
            .run_time(run_time)
            .timeout(self.timeout.unwrap_or(probe::DEFAULT_TIMEOUT))
            .args(&self.command[1..])
            .confirm(self.confirm);
        if !self.sizes.is_empty() {
            probe = probe.sizes(self.sizes.iter().copied());
        }
        let who = words::name(&program.to_string_lossy());
        terminal::complain(&format!(
            "{who} will be run many times, some with less room or one core. Its size grows up to {}, while a run takes under {} and a modest share of memory.\n",
            words::count(self.up_to, "row"),
            humantime::format_duration(run_time),
        ));
        let (mut progress, signals) = (Progress::of_probe(), Signals::defer());
        let probed = probe.run_with(&mut |number, run| match signals.is_pending() {
            true => ControlFlow::Break(()),
            false => progress(number, run),
        });
        drop((progress, signals));
        let probed = probed?;
        let report = report(program, &probed, probe.budget())?;
        // A failure must be the only object printed.
        if !self.json {
            terminal::print(&probed::text(program, &probed, report.as_ref()))?;
        }
        self.save(&probed)?;
        if self.json {
            terminal::print_json(probed::json(program, &probed, report.as_ref()))?;
        }
        Ok(match probed.verdict {
            Verdict::Passed => Status::Fine,
            Verdict::MayHang => Status::Hang,
            Verdict::Unknown => Status::Unknown,
        })
    }

    /// The program, and whatever files its arguments may name.
    fn inputs(&self) -> impl Iterator<Item = &Path> {
        let values = self
            .command
            .iter()
            .filter_map(|word| Some(Path::new(word.to_str()?.split_once('=')?.1)));
        self.command.iter().map(Path::new).chain(values)
    }

    fn save(&self, probed: &Probed) -> Result<(), Failure> {
        let told = match (&self.model, &probed.model) {
            (None, _) => return Ok(()),
            (Some(path), None) => {
                format!("there is no model, so {} was not written", path.display())
            }
            (Some(path), Some(model)) => {
                let warning = match probed.finding {
                    Some(_) => "",
                    None => {
                        "# The probe could not bear this model out. Mend it before you trust its verdict.\n"
                    }
                };
                files::save(
                    path,
                    &(warning.to_owned() + &export::to_yaml(model)),
                    self.inputs(),
                )?;
                format!("wrote the model to {}", path.display())
            }
        };
        terminal::complain(&(words::printable(&told) + "\n"));
        Ok(())
    }
}

/// What `check` would say of a model that held.
fn report(program: &Path, probed: &Probed, budget: Budget) -> Result<Option<Report>, Failure> {
    let (Some(model), Some(finding)) = (&probed.model, &probed.finding) else {
        return Ok(None);
    };
    let mut loaded = read::from_yaml(&export::to_yaml(model))?;
    // The text has none of the program's places, and its remarks are about no file of the user's.
    (loaded.process, loaded.remarks) = (model.clone(), Vec::new());
    let progress = &mut |task, steps| Box::new(Progress::of_search(task, steps)) as _;
    Ok(Some(Report::of(
        program,
        loaded,
        finding.clone(),
        budget,
        Depth::Full,
        progress,
    )))
}

impl From<probe::Error> for Failure {
    fn from(error: probe::Error) -> Self {
        Self {
            output: error.output.into(),
            ..Self::new(error.message).help(error.help)
        }
    }
}
