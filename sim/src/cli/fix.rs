//! `forebay fix`.

use std::path::{Path, PathBuf};

use clap::Args;
use forebay_engine::Account;
use forebay_engine::fix::Limit;
use forebay_engine::fix::memory::{self, Fitted};
use forebay_model::words;
use forebay_read::{Format, Loaded, Origin, row_sizes};
use forebay_sim::process::DoubtKind;
use forebay_sim::{Process, Verdict, check_with};
use serde_json::{Value, json};

use super::failure::Failure;
use super::flags::{self, BudgetFlags, ProcessFlags};
use super::render::fixed::{self, Fixed};
use super::render::memory::Budgeted;
use super::render::{advice, json, json_text};
use super::status::Status;
use super::terminal::{self, Progress};
use crate::report::Cures;

const EXAMPLES: &str = "\
Examples:
  forebay fix src/exposure.strm                       Lists the cures, the most lasting first
  forebay fix src/exposure.strm --patch | patch -p1   Applies the first
  forebay fix src/exposure.strm --rows 5e6 --memory 2GiB

It changes no file. Exit status: 0 a cure was proved or none is needed, 1 it can hang and no cure was
found, 2 bad input or usage, 3 that was not decided. With --patch, 0 means that one was printed.";

/// Finds the cures for a hang, and prints each as a patch that is proved safe
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fix {
    /// A stream file or a YAML process
    #[arg(required_unless_present = "patch")]
    file: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    /// Prints only the patch of the Kth remedy, for `patch -p1` [default: the first that has one]
    #[arg(long, value_name = "K", conflicts_with = "json")]
    patch: Option<Option<String>>,
    /// Chooses the longest buffers, and limits, that are safe and fit this size, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = flags::bytes)]
    memory: Option<u64>,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    budget: BudgetFlags,
}

impl Fix {
    pub fn run(&self) -> Result<Status, Failure> {
        let (file, number) = self.file_and_number()?;
        let mut loaded = self.process.load(file)?;
        self.refuse_a_slip(&loaded.process)?;
        loaded.process = loaded.process.with_samples_open();
        let fixed = self.search(&loaded)?;
        let status = status(&loaded, &fixed);
        if self.patch.is_some() {
            return print_patch(&loaded, &fixed, number);
        } else if self.json {
            terminal::print_json(to_json(file, &loaded, &fixed))?;
        } else {
            terminal::print(&fixed::text(&loaded, &fixed, status))?;
        }
        Ok(status)
    }

    /// Fails where a process is safe as written, and only a possible slip withholds that verdict.
    fn refuse_a_slip(&self, process: &Process) -> Result<(), Failure> {
        let mut doubts = process.doubts().iter();
        if doubts.all(|doubt| doubt.kind != DoubtKind::Slip) {
            return Ok(());
        }
        let mut budget = self.budget.budget();
        budget.first_hang = true;
        let mut progress = Progress::of_search("checking", budget.steps);
        let finding = check_with(process, budget, &mut progress);
        Failure::of_a_slip(process, &finding).map_or(Ok(()), Err)
    }

    /// In `--patch FILE`, the flag has taken the file for its value.
    fn file_and_number(&self) -> Result<(&Path, Option<usize>), Failure> {
        match (&self.file, self.patch.as_ref().and_then(Option::as_ref)) {
            (Some(file), None) => Ok((file, None)),
            (None, Some(file)) => Ok((Path::new(file), None)),
            (None, None) => {
                Err(Failure::new("no process is named").help("forebay fix FILE --patch"))
            }
            (Some(file), Some(number)) => match number.parse() {
                Ok(number @ 1..) => Ok((file, Some(number))),
                _ => Err(Failure::new(format!(
                    "`--patch` takes the number of a remedy, from 1, not {}",
                    words::name(number)
                ))),
            },
        }
    }

    fn search(&self, loaded: &Loaded) -> Result<Fixed, Failure> {
        let budget = self.budget.budget();
        let progress = |task: &'static str| Progress::of_search(task, budget.steps);
        let ((searched, withheld), budgeted) = match self.memory {
            None => (
                Cures::search(loaded, budget, &mut progress("trying changes")),
                None,
            ),
            Some(bytes) => {
                let sizes = row_sizes::of(loaded)?;
                let request = memory::Request {
                    bytes: bytes.into(),
                    row_bytes: &sizes.bytes,
                    has_single_limits: loaded.format == Format::Yaml,
                    keeps_bufferlen: loaded.bufferlen.origin == Origin::Flag,
                };
                let (searched, fitted) = memory::search(
                    &loaded.process,
                    &request,
                    budget,
                    &mut progress("trying sizes"),
                );
                (
                    (searched, None),
                    Some(Budgeted {
                        bytes,
                        sizes,
                        fitted,
                    }),
                )
            }
        };
        let cures = Cures::of(
            loaded,
            searched.fix,
            &mut Account::new(budget, Some(&mut progress("proving patches"))),
        );
        Ok(Fixed {
            verdict: searched.verdict,
            withheld,
            cures,
            complete: searched.complete,
            budgeted,
            interrupted: terminal::was_interrupted(),
        })
    }
}

fn status(loaded: &Loaded, fixed: &Fixed) -> Status {
    let fitted = fixed.budgeted.as_ref().map(|budgeted| &budgeted.fitted);
    match (fitted, fixed.verdict) {
        _ if fixed.cures.has_proved_one(loaded) => Status::Fine,
        (
            Some(Fitted::TooSmall(_) | Fitted::Unsafe(Limit::Outgrown { .. } | Limit::NoneHelps)),
            _,
        ) => Status::Hang,
        (Some(_), _) | (None, Verdict::Unknown) => Status::Unknown,
        (None, Verdict::Safe) => Status::Fine,
        _ if fixed.complete || fixed.cures.hangs_unbounded => Status::Hang,
        _ => Status::Unknown,
    }
}

fn to_json(file: &Path, loaded: &Loaded, fixed: &Fixed) -> Value {
    let mut report =
        json!({"queuelimit": fixed.cures.limit.rows(), "verdict": fixed.verdict.as_str()});
    json_text::extend(
        &mut report,
        fixed.budgeted.as_ref().map(Budgeted::to_json).into(),
    );
    json_text::extend(&mut report, json::fix(loaded, &fixed.cures));
    json_text::extend(&mut report, json::inputs(file, loaded));
    json_text::extend(
        &mut report,
        json!({"complete": fixed.complete, "interrupted": fixed.interrupted}),
    );
    report
}

/// Standard output gets the patch alone. What it does, and asks of the user, goes beside it.
fn print_patch(loaded: &Loaded, fixed: &Fixed, number: Option<usize>) -> Result<Status, Failure> {
    let cures = &fixed.cures;
    let first = cures.patches.iter().position(Result::is_ok);
    let chosen = number
        .map(|number| number - 1)
        .or(first)
        .and_then(|index| cures.each().nth(index));
    let (remedy, patch) = match (chosen, number) {
        (Some((remedy, Ok(patch))), _) => (remedy, patch),
        (None, Some(number)) if !cures.remedies.is_empty() => {
            let listed = cures.remedies.len();
            return Err(Failure::new(format!(
                "there is no remedy {number}: `forebay fix` lists {listed}"
            )));
        }
        _ => {
            let status = match status(loaded, fixed) {
                Status::Fine => Status::Hang,
                other => other,
            };
            terminal::complain(&format!(
                "there is no patch to print\n{}",
                fixed::text(loaded, fixed, status)
            ));
            return Ok(status);
        }
    };
    terminal::print_quoted(&patch.diff)?;
    let advice = advice::remedy(loaded, cures, remedy);
    let notes = advice
        .details
        .into_iter()
        .chain(fixed::where_to_apply(patch));
    let lines = [advice.title]
        .into_iter()
        .chain(notes.map(|note| format!("  {note}")));
    terminal::complain(&String::from_iter(
        lines.map(|line| words::printable(&line) + "\n"),
    ));
    Ok(Status::Fine)
}
