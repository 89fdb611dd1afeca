//! Services at their real sizes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use forebay_reference::{Dice, services};
use forebay_sim::{Verdict, check};

use crate::measure::{Forebay, REPEATS, report_each_answer};

const LARGE_SERVICES: u64 = 1_000;

/// Every job is handed out before a result is read, unless another thread reads them.
fn pool(workers: u64, capacity: u64, is_cured: bool) -> Forebay {
    let (case, last_step, collector) = match is_cured {
        true => ("cured pool", "", "collect: {in: results}"),
        false => ("pool", ", drain: results", ""),
    };
    let text = format!(
        "like: go
channels: {{jobs: {capacity}, results: {capacity}}}
queues: {{input: {{bufferlen: 1}}}}
nodes:
  load: {{out: input}}
  main: {{script: [{{each: input, do: [send: jobs]}}, close: jobs{last_step}]}}
  worker: {{in: jobs, out: results, threads: {workers}}}
  {collector}
"
    );
    let case = format!("{case}, {workers} workers, capacities {capacity:e}");
    Forebay::on_text(case, "check", &text, &[])
}

pub fn pools() {
    for is_cured in [false, true] {
        let base = pool(1_000, 100_000, is_cured);
        base.report(REPEATS);
        pool(10_000, 100_000, is_cured).report_against(&base, "the first");
        pool(1_000, 100_000_000, is_cured).report_against(&base, "the first");
    }
}

fn models(folder: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter();
    (files.map(|entry| entry.unwrap().into_path()))
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "yaml")
        })
        .collect()
}

/// Each model as it is written, and at larger sizes.
pub fn gallery() {
    let models = models(&Path::new(env!("CARGO_MANIFEST_DIR")).join("gallery"));
    for flags in [&[][..], &["--queuelimit", "1000", "--rows", "1e6"]] {
        let mut seconds: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for path in &models {
            let text = std::fs::read_to_string(path).unwrap();
            let run = Forebay::on_text(String::new(), "check", &text, flags).run();
            let answer = match run.verdict().as_str() {
                "unknown" => format!("unknown: {}", path.file_stem().unwrap().display()),
                other => other.to_owned(),
            };
            seconds.entry(answer).or_default().push(run.seconds);
        }
        let all = format!("{} gallery models {}", models.len(), flags.join(" "));
        report_each_answer(seconds, all.trim_end());
    }
}

pub fn large() {
    let mut seconds = BTreeMap::from([(Verdict::Unknown.as_str().to_owned(), Vec::new())]);
    for seed in 0..LARGE_SERVICES {
        let process = services::large(&mut Dice::seeded(seed)).build().unwrap();
        let start = Instant::now();
        let answer = check(&process).verdict.as_str().to_owned();
        seconds
            .entry(answer)
            .or_default()
            .push(start.elapsed().as_secs_f64());
    }
    report_each_answer(seconds, &format!("{LARGE_SERVICES} large services"));
}
