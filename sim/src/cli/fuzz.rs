//! `forebay fuzz`.

use std::path::{Path, PathBuf};

use annotate_snippets::Level;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use forebay_engine::Account;
use forebay_model::words::{self, count, name};
use forebay_read::Loaded;
use forebay_sim::{Finding, Verdict, check_with};
use serde_json::{Value, json};

use super::failure::Failure;
use super::flags::{self, BudgetFlags, ProcessFlags};
use super::render::snippet::Diagnostic;
use super::render::{change, doubt, json, json_text, text};
use super::status::Status;
use super::terminal::{self, Progress};
use super::witness_file;
use crate::vary::{self, Dial, Found, Kind, Outcome};

const EXAMPLES: &str = "\
Examples:
  forebay fuzz src/exposure.strm --seed 7
  forebay fuzz src/exposure.strm --rows 5e6 --vary order,selectivity
  forebay fuzz pipeline.yaml --opaque merge --witness hang.json

Exit status: 0 nothing was found (which proves nothing), 1 a hang was, 2 bad input or usage, or a
slip that hides a hang, 3 the unchanged process is not proved safe, half of the trials or more were
undecided, or Ctrl-C stopped them.";

/// Varies what the model had to assume, and shrinks any hang to the fewest and smallest changes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fuzz {
    /// A stream file or a YAML process
    file: PathBuf,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    /// The most variations to try
    #[arg(long, value_name = "N", value_parser = flags::count, default_value_t = 1_000)]
    trials: u64,
    /// What to vary [default: all]. A size that `--rows` gives is never varied
    #[arg(
        long,
        value_name = "KIND,...",
        value_delimiter = ',',
 value_parser = kind(),
        ignore_case = true
    )]
    vary: Vec<Kind>,
    /// Treats a node's code as unknown, like that of a stream file's `node`; may be repeated
    #[arg(long, value_name = "NODE")]
    opaque: Vec<String>,
    /// Where to save a hang, for `replay` and `run` [default: NAME.witness.json]
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    budget: BudgetFlags,
}

impl Fuzz {
    pub fn run(&self) -> Result<Status, Failure> {
        let loaded = self.process.load(&self.file)?;
        let (dials, budget) = (self.dials(&loaded)?, self.budget.budget());
        let unchanged = check_with(
            &loaded.process,
            budget,
            &mut Progress::of_search("checking", budget.steps),
        );
        if let Some(slip) = Failure::of_a_slip(&loaded.process, &unchanged)
            .filter(|failure| failure.status == Status::BadInput)
        {
            return Err(slip);
        }
        let outcome = {
            let mut progress = Progress::of_search("fuzzing", budget.steps);
            let account = &mut Account::new(budget, Some(&mut progress));
            vary::run(
                &loaded.process,
                &unchanged,
                &dials,
                self.trials,
                budget.seed,
                account,
            )
        };
        let named =
            Path::new(self.file.file_name().unwrap_or_default()).with_extension("witness.json");
        let path = self.witness.as_ref().unwrap_or(&named);
        let saved = outcome.found.as_ref().map_or(Ok(()), |found| {
            witness_file::save(path, &found.hang.witness, &loaded)
        });
        let varied = varied(&dials);
        if self.json {
            // A failure must be the only object printed.
            saved?;
            terminal::print_json(self.to_json(&loaded, (&unchanged, &outcome), &varied, path))?;
        } else {
            terminal::print(&self.tell(
                &loaded,
                (&unchanged, &outcome),
                &varied,
                saved.is_ok().then_some(path),
            ))?;
            saved?;
        }
        Ok(status(&unchanged, &outcome))
    }

    fn dials(&self, loaded: &Loaded) -> Result<Vec<Dial>, Failure> {
        let is_plain = |wanted: &&String| {
            loaded
                .process
                .nodes()
                .iter()
                .any(|node| node.name == **wanted && node.script.is_none())
        };
        if let Some(stray) = self.opaque.iter().find(|wanted| !is_plain(wanted)) {
            let failure = Failure::new(format!(
                "`--opaque` names {}, which is no node, or one with a script",
                name(stray)
            ));
            return Err(failure.help("`forebay export` lists the nodes"));
        }
        let mut dials = vary::dials(loaded, &self.opaque, |node| {
            self.process.sizes(&node.name, &node.outputs)
        });
        dials.retain(|dial| self.vary.is_empty() || self.vary.contains(&dial.kind));
        Ok(dials)
    }

    fn tell(
        &self,
        loaded: &Loaded,
        (unchanged, outcome): (&Finding, &Outcome),
        varied: &[String],
        saved: Option<&PathBuf>,
    ) -> String {
        let (who, trials) = (name(loaded.process.name()), count(outcome.trials, "trial"));
        let mut told = match &outcome.found {
            Some(found) => hang(found),
            None if status(unchanged, outcome) == Status::Unknown => Diagnostic::new(
                text::level(Verdict::Unknown),
                &format!("no hang of {who} in {trials}, but too little was decided"),
            ),
            None => Diagnostic::new(
                Level::NOTE.with_name("nothing found"),
                &format!("no hang of {who} in {trials}, which is no proof that it has none"),
            ),
        };
        let varied = if varied.is_empty() {
            "nothing, as nothing here is assumed".into()
        } else {
            varied.join(", ")
        };
        told.line(
            "varied",
            &format!(
                "{varied} ({trials} from seed {})",
                self.budget.budget().seed
            ),
        );
        if outcome
            .found
            .as_ref()
            .is_none_or(|found| found.changes.is_empty())
        {
            as_it_is(&mut told, unchanged);
        }
        text::settings(&mut told, loaded);
        if outcome.found.is_none() && (outcome.undecided > 0 || outcome.cut_short) {
            let decided = count(outcome.trials - outcome.undecided, "trial");
            told.line(
                "note",
                &format!("the budget let only {decided} be decided; `--steps` raises it"),
            );
        }
        if terminal::was_interrupted() {
            told.line("note", "stopped by Ctrl-C; this is what was known by then");
        }
        text::remarks(&mut told, loaded);
        if let Some(path) = saved.filter(|_| outcome.found.is_some()) {
            let (file, path) = (self.file.display(), path.display());
            told.line(
                "help",
                &format!("`forebay replay {file} {path}` tells the run, given the same settings"),
            );
        }
        told.render()
    }

    fn to_json(
        &self,
        loaded: &Loaded,
        (unchanged, outcome): (&Finding, &Outcome),
        varied: &[String],
        saved: &Path,
    ) -> Value {
        let mut report = json!({
            "outcome": if outcome.found.is_some() { "hung" } else { "nothing-found" },
            "seed": self.budget.budget().seed,
            "trials": outcome.trials,
            "undecided": outcome.undecided,
            "varied": varied,
            "unchanged_decided": unchanged.verdict != Verdict::Unknown,
            "withheld": unchanged.withheld.as_ref().map(json::withheld),
        });
        if let Some(found) = &outcome.found {
            json_text::extend(
                &mut report,
                json!({"changes": found.changes, "witness": saved.to_string_lossy()}),
            );
            json_text::extend(&mut report, json::hang(&found.process, &found.hang));
        }
        json_text::extend(&mut report, json::inputs(&self.file, loaded));
        report["interrupted"] = terminal::was_interrupted().into();
        report
    }
}

fn status(unchanged: &Finding, outcome: &Outcome) -> Status {
    let is_decided = unchanged.verdict == Verdict::Safe && outcome.is_mostly_decided();
    match outcome.found {
        Some(_) => Status::Hang,
        None if is_decided && !terminal::was_interrupted() => Status::Fine,
        None => Status::Unknown,
    }
}

/// Says why the unchanged process is not proved safe, unless a hang does.
fn as_it_is(told: &mut Diagnostic, unchanged: &Finding) {
    let Some(withheld) = &unchanged.withheld else {
        if unchanged.verdict == Verdict::Unknown {
            told.line("unchanged", "it was not decided within the budget");
        }
        return;
    };
    for (topic, fact) in doubt::facts(withheld) {
        told.line(topic, &fact);
    }
    if unchanged.hang.is_none() {
        told.line("unchanged", &withheld.summary());
        told.line("help", &withheld.help());
    }
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::as_str)).try_map(|word| {
        let is_meant = |kind: &Kind| kind.as_str().eq_ignore_ascii_case(&word);
        Kind::ALL.into_iter().find(is_meant).ok_or("no such kind")
    })
}

/// The kinds that have a dial, as `--vary` spells them.
fn varied(dials: &[Dial]) -> Vec<String> {
    let has_dial = |kind: &Kind| dials.iter().any(|dial| dial.kind == *kind);
    let kinds = Kind::ALL.into_iter().filter(has_dial);
    kinds.map(|kind| kind.as_str().to_owned()).collect()
}

fn hang(found: &Found) -> Diagnostic {
    let Found {
        changes,
        process,
        hang,
    } = found;
    let (clauses, lines): (Vec<String>, Vec<String>) = changes
        .iter()
        .map(|change| change::words(change, process))
        .unzip();
    let condition = if clauses.is_empty() {
        "as it is".into()
    } else {
        format!("if {}", words::list(clauses))
    };
    let title = format!(
        "{} can hang {condition} ({})",
        name(process.name()),
        hang.cause.as_str()
    );
    let mut told = Diagnostic::new(Level::ERROR.with_name("hung"), &title);
    text::waits(&mut told, process, hang);
    if !hang.witness.sizes().is_empty() {
        told.line("size", &words::sizes(hang.witness.sizes()));
    }
    lines.iter().for_each(|line| told.line("change", line));
    told
}
