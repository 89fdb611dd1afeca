//! `forebay fix`.

use std::path::PathBuf;

use annotate_snippets::Level;
use clap::Args;
use forebay_sim::fix::{self, Limit};
use forebay_sim::read::Loaded;
use forebay_sim::{Verdict, words};
use serde_json::json;

use super::failure::Failure;
use super::flags::{BudgetFlags, ProcessFlags};
use super::render::snippet::Diagnostic;
use super::render::{advice, json, json_text, prose, text};
use super::status::Status;
use super::terminal::{self, Progress};

const EXAMPLES: &str = "\
Examples:
  forebay fix src/exposure.strm               For the sizes of the playpen's CSV files
  forebay fix src/exposure.strm --rows 5e6    For production's size
  forebay fix pipeline.yaml --rows any --json

It changes no file. Exit status: 0 a safe queuelimit was found, 1 there is none, 2 bad input or
usage, 3 none was found. Capacities are listed as remedies, and do not change it.";

/// Finds the smallest safe limits and capacities, and the changes of structure that need none
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fix {
    /// A stream file or a YAML process
    file: PathBuf,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    budget: BudgetFlags,
}

impl Fix {
    pub fn run(&self) -> Result<Status, Failure> {
        let loaded = Failure::unless_slipped(self.process.load(&self.file)?)?;
        let budget = self.budget.budget();
        let fix::Searched {
            verdict,
            fix,
            complete,
        } = fix::search_with(
            &loaded.process,
            budget,
            &mut Progress::of_search("trying changes", budget.steps),
        );
        if self.json {
            let mut report = json!({"queuelimit": fix.limit.rows(), "verdict": verdict.as_str()});
            json_text::extend(&mut report, json::fix(&loaded, &fix));
            json_text::extend(&mut report, json::inputs(&self.file, &loaded));
            report["complete"] = complete.into();
            report["interrupted"] = terminal::was_interrupted().into();
            terminal::print_json(report)?;
        } else {
            terminal::print(&tell(&loaded, verdict, &fix, complete))?;
        }
        Ok(status(fix.limit))
    }
}

fn status(limit: Limit) -> Status {
    match limit {
        Limit::Found(_) => Status::Fine,
        Limit::Outgrown { .. } | Limit::NoneHelps => Status::Hang,
        _ => Status::Unknown,
    }
}

fn tell(loaded: &Loaded, verdict: Verdict, fix: &fix::Fix, complete: bool) -> String {
    let level = match status(fix.limit) {
        Status::Fine => Level::NOTE,
        Status::Hang => Level::ERROR,
        _ => Level::WARNING,
    };
    let mut head = Diagnostic::new(
        level.with_name("fix"),
        &advice::headline(loaded, verdict, fix),
    );
    let now = match verdict {
        Verdict::Safe => "it is safe",
        Verdict::Hangs | Verdict::MayHang => "it can hang",
        Verdict::Unknown => "it was not decided",
    };
    let settings = prose::settings(loaded).map(|settings| format!(" with {settings}"));
    head.line("now", &format!("{now}{}", settings.unwrap_or_default()));
    for (topic, fact) in advice::facts(loaded, fix) {
        head.line(topic, &fact);
    }
    if terminal::was_interrupted() {
        head.line("note", "stopped by Ctrl-C; this is what was known by then");
    } else if !complete && !fix.remedies.is_empty() {
        head.line(
            "note",
            "some changes were not decided; a larger `--steps` may find more remedies",
        );
    }
    text::remarks(&mut head, loaded);
    if fix.remedies.is_empty() {
        head.line("help", advice::no_remedy(loaded, verdict, fix));
    }
    let mut told = head.render();
    for (remedy, number) in fix.remedies.iter().zip(1..) {
        let advice = advice::remedy(loaded, fix, remedy);
        told += &format!("\n{number}. {}", words::printable(&advice.title));
        let details = advice.details.iter().map(|detail| (3, detail));
        for (indent, line) in details.chain(advice.paste.iter().map(|line| (7, line))) {
            told += &format!("\n{:indent$}{}", "", words::printable(line));
        }
        told.push('\n');
    }
    told
}
