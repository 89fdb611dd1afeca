//! Times the Forebay queue beside other channels, and prints Markdown tables.
//!
//! ```sh
//! cargo run --release -p forebay-bench                   # everything
//! cargo run --release -p forebay-bench -- Select crowds  # the jobs whose names hold these words
//! ```
//!
//! docs/queue-speed.md has the method.

mod channels;
mod cores;
mod crowds;
mod jobs;
mod load;
mod race;
mod series;

use std::process::ExitCode;

use race::{Job, Raced};
use series::Series;

const ROUNDS: usize = 11;

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let chosen =
        |jobs: Vec<Job>| Vec::from_iter(jobs.into_iter().filter(|job| is_chosen(job.name)));
    let (jobs, others) = (chosen(jobs::all()), chosen(jobs::comparisons()));
    if jobs.is_empty() && others.is_empty() && !is_chosen("crowds") {
        eprintln!("no job's name holds any of these words");
        return ExitCode::from(2);
    }
    crossfire::detect_backoff_cfg();
    let raced = table("Jobs", &jobs);
    if raced.len() > 1 {
        let mean = Series::geometric_mean(raced.iter().map(|raced| &raced.ratios));
        let lost = raced
            .iter()
            .filter(|raced| raced.ratios.median() < 1.0)
            .count();
        println!(
            "| Geometric mean, with {lost} of {} lost | | | {} | |",
            raced.len(),
            mean.spread()
        );
    }
    table("Other comparisons", &others);
    if is_chosen("crowds") {
        crowds::report(ROUNDS);
    }
    ExitCode::SUCCESS
}

fn table(title: &str, jobs: &[Job]) -> Vec<Raced> {
    if !jobs.is_empty() {
        series::header(
            title,
            &["job", "hop, ns", "M rows/s", "÷ best rival", "that rival"],
        );
    }
    let line = |job: &Job| {
        let raced = job.race(ROUNDS);
        let hop = raced.hop.map_or(String::new(), |hop| format!("{hop:.0}"));
        let (rate, ratios) = (raced.rates.median(), raced.ratios.spread());
        println!(
            "| {} | {hop} | {rate:.1} | {ratios} | {} |",
            job.name, raced.best_rival
        );
        raced
    };
    jobs.iter().map(line).collect()
}
