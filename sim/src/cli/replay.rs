//! `forebay replay`.

use std::path::PathBuf;

use annotate_snippets::Level;
use clap::Args;
use forebay_model::words::{count, name};
use forebay_sim::replay_with;
use serde_json::json;

use super::failure::Failure;
use super::flags::{ProcessFlags, SearchFlags};
use super::render::snippet::Diagnostic;
use super::render::{json, json_text, prose, story, text};
use super::status::Status;
use super::terminal::{self, Progress};
use super::witness_file::{read_alone, read_beside, refusal, tell_other_rules};

const EXAMPLES: &str = "\
Examples:
  forebay check pipeline.yaml --queuelimit 100 --witness hang.json
  forebay replay hang.json
  forebay replay pipeline.yaml hang.json --queuelimit 100

WITNESS is what `check --witness` or `fuzz` saved, and holds its process. With FILE, a stream file or
a YAML process, the waits are shown at their lines. FILE needs the settings that `check` had, and the
witness is refused if they now give another process.

Exit status: 1 the run is valid and hangs, 2 it is not, or the witness belongs to another process,
3 the budget was too small to tell whether its circling can end, or it was made under other rules.";

const USAGE: &str = "forebay replay [OPTIONS] [FILE] <WITNESS>";

/// The lines told at each end of a long run.
const LINES_AT_EACH_END: usize = 20;

const OUT_OF_ORDER: &str = "[some writers run ahead of their limits here; taking turns with their readers ends the same]\n";

/// Checks a saved hang against the step rules, and narrates it
#[derive(Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
#[command(mut_group("ProcessFlags", |settings| settings.requires("witness")))]
pub struct Replay {
    /// The process, or the witness if it stands alone. Clap would show neither as `USAGE` does.
    #[arg(hide = true)]
    file: PathBuf,
    #[arg(hide = true)]
    witness: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    /// Tells all of a long run, not just its beginning and end
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    search: SearchFlags,
}

impl Replay {
    pub fn run(&self) -> Result<Status, Failure> {
        let path = self.witness.as_ref().unwrap_or(&self.file);
        let (witness, loaded, note) = if self.witness.is_some() {
            let mut loaded = self.process.load(&self.file)?;
            let (witness, note) = read_beside(path, &mut loaded)?;
            (witness, loaded, note)
        } else {
            let (witness, loaded) = read_alone(path)?;
            (witness, loaded, None)
        };
        let (process, budget) = (&loaded.process, self.search.budget());
        let run = replay_with(
            process,
            &witness,
            budget,
            &mut Progress::of_search("searching", budget.steps),
        );
        let run = match run {
            Err(error) if error.other_rules => {
                return tell_other_rules(&self.file, &loaded, &error, self.json);
            }
            run => run.map_err(|error| refusal(path, error))?,
        };
        if self.json {
            let mut report = json!({"outcome": "hung"});
            json_text::extend(&mut report, json::inputs(&self.file, &loaded));
            json_text::extend(&mut report, json::hang(process, &run.hang));
            report["story"] = story::json(process, &run.story);
            terminal::print_json(report)?;
            return Ok(Status::Hang);
        }
        let mut lines = Vec::new();
        if !witness.out_of_order().is_empty() {
            lines.push(OUT_OF_ORDER.to_owned());
        }
        story::narrate(process, &run.story, 0, &mut lines);
        if !self.all && lines.len() > 3 * LINES_AT_EACH_END {
            let middle = LINES_AT_EACH_END..lines.len() - LINES_AT_EACH_END;
            let gap = format!(
                "[{} left out; `--all` tells them]\n",
                count(middle.len() as u64, "line")
            );
            lines.splice(middle, [gap]);
        }
        let title = format!(
            "this run of {} follows the rules and hangs{} ({})",
            name(process.name()),
            prose::with_sizes(&run.hang),
            run.hang.cause.as_str()
        );
        let mut told = Diagnostic::new(Level::ERROR.with_name("hung"), &title);
        text::waits(&mut told, process, &run.hang);
        if let Some(note) = note {
            told.line("note", &note.message);
        }
        terminal::print(&(lines.concat() + &told.render()))?;
        Ok(Status::Hang)
    }
}
