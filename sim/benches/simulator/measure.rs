//! Timing whole commands, from their start to their exit.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

use forebay_reference::mesh;

pub fn row(case: &str, answer: &str, time: &str, memory: &str) {
    println!("| {case} | {answer} | {time} | {memory} |");
}

/// A row for each answer, with how many of `all` got it.
pub fn report_each_answer(seconds: BTreeMap<impl AsRef<str>, Vec<f64>>, all: &str) {
    for (answer, times) in seconds {
        let case = format!("{} of {all}", times.len());
        let time = (!times.is_empty()).then(|| Spread::of(times).show(3, " s"));
        row(&case, answer.as_ref(), &time.unwrap_or_default(), "");
    }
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

    fn report(&self) -> Value {
        serde_json::from_str(&self.output).expect("a report")
    }

    pub fn verdict(&self) -> String {
        self.report()["verdict"].as_str().unwrap().to_owned()
    }
}

/// The real command, on a file.
pub struct Forebay {
    case: String,
    verb: &'static str,
    /// The file, and the flags.
    arguments: Vec<String>,
    folder: TempDir,
}

impl Forebay {
    pub fn on_text(case: String, verb: &'static str, yaml: &str, flags: &[&str]) -> Self {
        let forebay = Self::on_file(case, verb, Path::new("process.yaml"), flags);
        std::fs::write(forebay.folder.path().join("process.yaml"), yaml).unwrap();
        forebay
    }

    pub fn on_file(case: String, verb: &'static str, file: &Path, flags: &[&str]) -> Self {
        let arguments = [file.to_str().unwrap()]
            .into_iter()
            .chain(flags.iter().copied());
        Self {
            case,
            verb,
            arguments: arguments.map(String::from).collect(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub fn on_mesh(verb: &'static str, layers: u64, width: u64, hold: u64, rows: u64) -> Self {
        let yaml = mesh(layers, width, hold, 1);
        let hold = if hold > 0 {
            format!(", hold {hold}")
        } else {
            String::new()
        };
        let case = format!("`{verb}`, mesh {layers}×{width}{hold}, {rows:e} rows");
        Self::on_text(case, verb, &yaml, &["--rows", &rows.to_string()])
    }

    pub fn run(&self) -> Run {
        let mut words = vec![env!("CARGO_BIN_EXE_forebay"), self.verb, "--json"];
        words.extend(self.arguments.iter().map(String::as_str));
        Run::of(self.folder.path(), &words)
    }

    /// The two take turns, so that a busy machine slows both.
    pub fn report_against(&self, base: &Self, base_name: &str) {
        let (bases, runs): (Vec<_>, Vec<_>) =
            (0..REPEATS).map(|_| (base.run(), self.run())).unzip();
        self.report_runs(&runs);
        let ratios = (runs.iter().zip(&bases)).map(|(run, base)| run.seconds / base.seconds);
        let memory = runs[0].megabytes / bases[0].megabytes;
        let time = Spread::of(ratios).show(1, "×");
        row(
            &format!("… against {base_name}"),
            "",
            &time,
            &format!("{memory:.1}×"),
        );
    }

    pub fn report(&self, repeats: usize) {
        let runs: Vec<Run> = (0..repeats).map(|_| self.run()).collect();
        self.report_runs(&runs);
    }

    pub fn report_runs(&self, runs: &[Run]) {
        let report = runs[0].report();
        let answer = match self.verb {
            "fix" if report["queuelimit"].is_null() => {
                let mut remedies = report["remedies"].as_array().unwrap().iter();
                match remedies.find(|value| value["patch"].is_string()) {
                    Some(remedy) => format!("a patch: {}", remedy["kind"]),
                    None => "no patch".to_owned(),
                }
            }
            "fix" => format!("limit {}", report["queuelimit"]),
            _ if report["hangs_from"].is_null() => runs[0].verdict(),
            _ => format!("{} from {}", runs[0].verdict(), report["hangs_from"]),
        };
        let time = Spread::of(runs.iter().map(|run| run.seconds)).show(3, " s");
        let megabytes = runs.iter().map(|run| run.megabytes).fold(0.0, f64::max);
        row(&self.case, &answer, &time, &format!("{megabytes:.0} MB"));
    }
}

pub const REPEATS: usize = 5;
