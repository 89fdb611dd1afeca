//! `forebay run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use forebay_model::words::{self, count, name, number};
use forebay_read::Loaded;
use forebay_sim::{Process, Witness};

use super::failure::Failure;
use super::flags::{self, ProcessFlags, SearchFlags};
use super::render::{json, json_text, ran};
use super::status::Status;
use super::terminal::{self, Progress};
use super::witness_file::{read_alone, read_beside, refusal, tell_other_rules};
use crate::run::{self, Cost, MOST_ENDS, MOST_THREADS, Outcome, Plan, Refusal};

const EXAMPLES: &str = "\
Examples:
  forebay run pipeline.yaml --rows 1e6
  forebay run pipeline.yaml --witness hang.json
  forebay run pipeline.yaml --row-cost score=2us --buffer-cost save=1ms --objective 50ms
  forebay run pipeline.yaml --sweep-bufferlen 1,50,5000 --sweep-queuelimit 100,10000

Exit status: 0 finished, 1 hung, 2 bad input or usage, 3 stopped before either.";

/// Runs a process with made-up rows on real threads and queues, and measures it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_group("ProcessFlags", |settings| settings.requires("file")))]
pub struct Run {
    /// A stream file or a YAML process [default: the process that the witness holds]
    #[arg(required_unless_present = "witness")]
    file: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    /// Follows a hang that `check --witness` saved, move by move
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,
    /// Makes the choices that are left to the data
    #[arg(long, value_name = "N", default_value_t = Plan::default().seed)]
    seed: u64,
    /// The longest witness, and the longest run that is not known to end
    #[arg(long, value_name = "N", value_parser = flags::count, default_value_t = Plan::default().most_moves)]
    moves: u64,
    /// The most rows in memory at once
    #[arg(long, value_name = "N", value_parser = flags::count, default_value_t = Plan::default().most_rows)]
    rows_in_memory: u64,
    #[command(flatten)]
    meters: MeterFlags,
    #[command(flatten)]
    process: ProcessFlags,
    #[command(flatten)]
    search: SearchFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Meters")]
struct MeterFlags {
    /// The time that every node, or one, spends on each row, such as 2us; may be repeated
    #[arg(long, value_name = "[NODE=]TIME", value_parser = cost)]
    row_cost: Vec<(Option<String>, Duration)>,
    /// The same for each buffer
    #[arg(long, value_name = "[NODE=]TIME", value_parser = cost)]
    buffer_cost: Vec<(Option<String>, Duration)>,
    /// The rows in each window of throughput [default: a fifth of all]
    #[arg(long, value_name = "N", value_parser = positive)]
    window: Option<u64>,
    /// Reports the rows that take longer than this from arrival to exit, such as 50ms
    #[arg(long, value_name = "TIME", value_parser = time)]
    objective: Option<Duration>,
    /// Runs once with each of these system buffer lengths
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = listed, conflicts_with_all = ["witness", "bufferlen"])]
    sweep_bufferlen: Vec<u64>,
    /// Runs once with each of these system limits; 0 means none
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = listed, conflicts_with_all = ["witness", "queuelimit"])]
    sweep_queuelimit: Vec<u64>,
}

impl Run {
    pub fn run(&self) -> Result<Status, Failure> {
        let (loaded, witness) = self.load()?;
        let plan = Plan {
            seed: self.seed,
            witness: witness.as_ref(),
            budget: self.search.budget(),
            most_moves: self.moves,
            most_rows: self.rows_in_memory,
            costs: self.meters.costs(&loaded.process)?,
            window: self.meters.window,
            objective: self.meters.objective,
        };
        let (status, mut keys, text) = if let Some(variants) = self.meters.sweep(&loaded.process)? {
            let mut runs = Vec::new();
            for process in variants.iter().take_while(|_| !terminal::was_interrupted()) {
                let run = run::run(process, &plan, &mut Progress::of_run());
                runs.push((process, run.map_err(|why| self.refused(process, why))?));
            }
            let worst = runs.iter().map(|(_, run)| status(run)).max();
            let worst = worst.unwrap_or(Status::Unknown);
            let keys = ran::sweep_json(&runs, &plan, worst);
            (worst, keys, ran::sweep_table(&runs, &plan))
        } else {
            let run = match run::run(&loaded.process, &plan, &mut Progress::of_run()) {
                Err(Refusal::Witness(error)) if error.other_rules => {
                    return tell_other_rules(self.file(), &loaded, &error, self.json);
                }
                run => run.map_err(|why| self.refused(&loaded.process, why))?,
            };
            let keys = ran::json(&loaded.process, &run, &plan);
            (status(&run), keys, ran::text(&loaded, &run, &plan))
        };
        if self.json {
            json_text::extend(&mut keys, json::inputs(self.file(), &loaded));
            terminal::print_json(keys)?;
        } else {
            terminal::print(&text)?;
        }
        Ok(status)
    }

    /// The file that the process comes from.
    fn file(&self) -> &Path {
        let file = self.file.as_ref().or(self.witness.as_ref());
        file.expect("clap requires one")
    }

    fn load(&self) -> Result<(Loaded, Option<Witness>), Failure> {
        let Some(file) = &self.file else {
            let (witness, loaded) = read_alone(self.file())?;
            return Ok((loaded, Some(witness)));
        };
        let mut loaded = self.process.load(file)?;
        let read = |path: &PathBuf| read_beside(path, &mut loaded).map(|(witness, _)| witness);
        let witness = self.witness.as_ref().map(read).transpose()?;
        Ok((loaded, witness))
    }

    fn refused(&self, process: &Process, why: Refusal) -> Failure {
        let too_many = |what: String, most: u64| {
            let (subject, most) = (name(process.name()), number(most));
            Failure::new(format!(
                "{subject} needs {what}, and a run has at most {most}"
            ))
            .help("`forebay check` needs no threads")
        };
        match why {
            Refusal::OpenSizes(sources) => Failure {
                place: process.nodes()[sources[0]].place.clone().map(Box::new),
                ..Failure::new(format!(
                    "a run needs a size for {}",
                    words::nodes(process, &sources)
                ))
                .help(
                    "give `--rows N` or `--rows SOURCE=N`, or let `forebay check` decide all sizes",
                )
            },
            Refusal::Threads(threads) => too_many(count(threads, "thread"), MOST_THREADS),
            Refusal::Ends(ends) => {
                too_many(format!("{} senders and receivers", number(ends)), MOST_ENDS)
            }
            Refusal::Witness(error) => {
                refusal(self.witness.as_deref().unwrap_or(self.file()), error)
            }
            Refusal::LongWitness(moves) => Failure::new(format!(
                "following this witness takes {} moves, and `--moves` allows {}",
                number(moves),
                number(self.moves)
            ))
            .help("raise `--moves`, or use `forebay replay`, which checks a witness of any length"),
            Refusal::Spawn(error) => Failure::new(format!("cannot start a thread: {error}")),
        }
    }
}

fn status(run: &run::Run) -> Status {
    match run.outcome {
        Outcome::Finished => Status::Fine,
        Outcome::Hung(_) => Status::Hang,
        Outcome::Stopped(_) => Status::Unknown,
    }
}

impl MeterFlags {
    fn costs(&self, process: &Process) -> Result<Vec<Cost>, Failure> {
        let rows = times(process, "--row-cost", &self.row_cost)?;
        let buffers = times(process, "--buffer-cost", &self.buffer_cost)?;
        let cost = |(row, buffer)| Cost { row, buffer };
        Ok(rows.into_iter().zip(buffers).map(cost).collect())
    }

    /// The process under each pair of settings, if a sweep was asked for.
    fn sweep(&self, process: &Process) -> Result<Option<Vec<Process>>, Failure> {
        let or_own = |swept: &[u64], usual: u64| {
            if swept.is_empty() {
                vec![usual]
            } else {
                swept.to_vec()
            }
        };
        if self.sweep_bufferlen.is_empty() && self.sweep_queuelimit.is_empty() {
            return Ok(None);
        }
        let mut variants = Vec::new();
        for bufferlen in or_own(&self.sweep_bufferlen, process.draft().bufferlen) {
            for limit in or_own(&self.sweep_queuelimit, process.draft().queuelimit) {
                let variant = process.to_draft().system(bufferlen, limit).build();
                variants.push(variant.map_err(|invalid| Failure {
                    place: invalid.place.map(Box::new),
                    ..Failure::new(format!("in the sweep, {}", invalid.message))
                })?);
            }
        }
        Ok(Some(variants))
    }
}

/// Each node's time under one flag. A node's own beats the one for all, in any order.
fn times(
    process: &Process,
    flag: &str,
    given: &[(Option<String>, Duration)],
) -> Result<Vec<Duration>, Failure> {
    let nodes = process.nodes();
    let for_all = given.iter().rfind(|(node, _)| node.is_none());
    let mut times = vec![for_all.map_or(Duration::ZERO, |&(_, time)| time); nodes.len()];
    for (wanted, time) in given {
        let Some(wanted) = wanted else { continue };
        let alike = |index: &usize| nodes[*index].name.eq_ignore_ascii_case(wanted);
        let exact = nodes.iter().position(|node| node.name == *wanted);
        let candidates: Vec<usize> = (0..nodes.len()).filter(alike).collect();
        let Some(index) = exact.or(candidates
            .first()
            .copied()
            .filter(|_| candidates.len() == 1))
        else {
            let all: Vec<usize> = (0..nodes.len()).collect();
            return Err(
                Failure::new(format!("`{flag}` names {}, which is no node", name(wanted)))
                    .help(format!("the nodes are {}", words::nodes(process, &all))),
            );
        };
        times[index] = *time;
    }
    Ok(times)
}

fn time(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text.trim())
        .map_err(|_| "expected a time with its unit, such as 500ns, 2us, 1.5ms or 1s".into())
}

fn cost(text: &str) -> Result<(Option<String>, Duration), String> {
    match text.rsplit_once('=') {
        Some((node, cost)) => Ok((Some(node.trim().to_owned()), time(cost)?)),
        None => Ok((None, time(text)?)),
    }
}

fn positive(text: &str) -> Result<u64, String> {
    Some(flags::count(text)?)
        .filter(|&rows| rows > 0)
        .ok_or_else(|| "a window has at least 1 row".into())
}

/// One number of a list, in which `1,000` would quietly become 1 and 0.
fn listed(text: &str) -> Result<u64, String> {
    if text.len() > 1 && text.starts_with('0') {
        return Err("commas part the list here, so write a thousand as 1000 or 1_000".into());
    }
    flags::count(text)
}
