//! Timing whole commands, from their start to their exit.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

use forebay_reference::mesh;

pub fn row(case: &str, answer: &str, time: &str, memory: &str) {
    println!("| {case} | {answer} | {time} | {memory} |");
}

pub struct Spread(Vec<f64>);

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }

    pub fn show(&self, digits: usize, unit: &str) -> String {
        let [least, median, most] = [0, self.0.len() / 2, self.0.len() - 1].map(|at| self.0[at]);
        format!("{median:.digits$}{unit} ({least:.digits$} to {most:.digits$})")
    }
}

pub struct Run {
    pub output: String,
    pub seconds: f64,
    pub megabytes: f64,
}

impl Run {
    pub fn of(folder: &Path, words: &[&str]) -> Self {
        let mut time = Command::new("time");
        time.args(["--quiet", "--format=%M", "--output=kilobytes"]);
        let start = Instant::now();
        let done = time
            .args(words)
            .current_dir(folder)
            .output()
            .expect("GNU time");
        let seconds = start.elapsed().as_secs_f64();
        let kilobytes = std::fs::read_to_string(folder.join("kilobytes")).unwrap();
        Self {
            output: String::from_utf8(done.stdout).unwrap(),
            seconds,
            megabytes: kilobytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6,
        }
    }
}

/// The real command, on a file.
pub struct Forebay {
    case: String,
    verb: &'static str,
    rows: String,
    folder: TempDir,
}

impl Forebay {
    pub fn on_mesh(verb: &'static str, layers: u64, width: u64, hold: u64, rows: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("mesh.yaml"),
            mesh(layers, width, hold, 1),
        )
        .unwrap();
        let hold = if hold > 0 {
            format!(", hold {hold}")
        } else {
            String::new()
        };
        Self {
            case: format!("`{verb}`, mesh {layers}×{width}{hold}, {rows:e} rows"),
            verb,
            rows: rows.to_string(),
            folder,
        }
    }

    pub fn run(&self) -> Run {
        let forebay = env!("CARGO_BIN_EXE_forebay");
        let words = [
            forebay,
            self.verb,
            "mesh.yaml",
            "--rows",
            &self.rows,
            "--json",
        ];
        Run::of(self.folder.path(), &words)
    }

    pub fn report(&self, repeats: usize) {
        let runs: Vec<Run> = (0..repeats).map(|_| self.run()).collect();
        self.report_runs(&runs);
    }

    pub fn report_runs(&self, runs: &[Run]) {
        let report: Value = serde_json::from_str(&runs[0].output).expect("a report");
        let answer = match self.verb {
            "fix" => format!("limit {}", report["queuelimit"]),
            _ => report["verdict"].as_str().unwrap().to_owned(),
        };
        let time = Spread::of(runs.iter().map(|run| run.seconds)).show(3, " s");
        let megabytes = runs.iter().map(|run| run.megabytes).fold(0.0, f64::max);
        row(&self.case, &answer, &time, &format!("{megabytes:.0} MB"));
    }
}

pub const REPEATS: usize = 5;
