//! The flags that several commands take.

use std::path::{Path, PathBuf};

use clap::Args;
use forebay_model::process::{Capacity, Rows};
use forebay_read::{self as read, Loaded, Settings};
use forebay_sim::Budget;

use super::failure::Failure;
use super::terminal::Progress;

/// What overrides a process's files.
#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct ProcessFlags {
    /// The size of every source (N, `any`, or `counted` for that of its file alone), or of one
    /// (SOURCE=N or SOURCE=any); may be repeated
    #[arg(long, value_name = "[SOURCE=]N|any|counted", value_parser = sizes)]
    rows: Vec<Sizes>,
    /// Replaces the system buffer length
    #[arg(long, value_name = "N", value_parser = count)]
    bufferlen: Option<u64>,
    /// Replaces the system limit; 0 or less means none
    #[arg(long, value_name = "N", value_parser = limit, allow_negative_numbers = true)]
    queuelimit: Option<i64>,
    /// The capacity of a channel (NAME=N or NAME=unbounded), or a count of permits; may be repeated
    #[arg(long, value_name = "NAME=N", value_parser = capacity)]
    capacity: Vec<(String, Capacity)>,
    /// A JSON file that overrides the playpen's joboptions.json
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    /// The site's config.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// One `--rows`.
#[derive(Clone)]
enum Sizes {
    Counted,
    /// Of one source, or of all.
    Given(Option<String>, Rows),
}

/// How much work a search may do.
#[derive(Args)]
#[command(next_help_heading = "Budget")]
pub struct SearchFlags {
    /// The most steps to take
    #[arg(long, value_name = "N", value_parser = count, default_value_t = Budget::default().steps)]
    steps: u64,
    /// The most states that a search stores
    #[arg(long, value_name = "N", value_parser = count, default_value_t = Budget::default().states)]
    states: u64,
}

/// How much work a check may do, and which schedules it tries.
#[derive(Args)]
#[command(next_help_heading = "Budget")]
pub struct BudgetFlags {
    #[command(flatten)]
    search: SearchFlags,
    /// Chooses the random schedules
    #[arg(long, value_name = "N", default_value_t = Budget::default().seed)]
    seed: u64,
}

impl ProcessFlags {
    /// Reads a process with these flags applied, and shows progress while it counts records.
    pub fn load(&self, file: &Path) -> Result<Loaded, Failure> {
        if file.is_dir() {
            let failure = Failure::cannot("read", file, "it is a folder");
            return Err(failure.help("name one process; only `forebay check` takes a folder"));
        }
        let mut progress = Progress::new();
        Ok(read::load_with(file, &self.settings(), &mut |counting| {
            progress.counting(counting)
        })?)
    }

    /// Whether a flag gives or opens the size of the source with this name and these outputs.
    pub fn sizes(&self, source: &str, outputs: &[String]) -> bool {
        self.rows.iter().any(|sizes| match sizes {
            Sizes::Given(Some(name), _) => name == source || outputs.contains(name),
            Sizes::Given(None, _) | Sizes::Counted => true,
        })
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        for sizes in self.rows.iter().cloned() {
            match sizes {
                Sizes::Given(Some(source), rows) => settings.source_rows.push((source, rows)),
                Sizes::Given(None, rows) => settings.rows = Some(rows),
                Sizes::Counted => (settings.rows, settings.rows_counted) = (None, true),
            }
        }
        settings.bufferlen = self.bufferlen;
        settings.queuelimit = self.queuelimit;
        settings.capacities.clone_from(&self.capacity);
        settings.options.clone_from(&self.options);
        settings.config.clone_from(&self.config);
        settings
    }
}

impl SearchFlags {
    pub fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        (budget.steps, budget.states) = (self.steps, self.states);
        budget
    }
}

impl BudgetFlags {
    pub fn budget(&self) -> Budget {
        let mut budget = self.search.budget();
        budget.seed = self.seed;
        budget
    }
}

/// A whole number as people type it, and as reports print it.
pub fn count(text: &str) -> Result<u64, String> {
    let mut groups = text.split(',');
    // `1,5` is more likely a decimal fraction or a list than fifteen.
    let grouped_in_threes = groups.next() != Some("") && groups.all(|group| group.len() == 3);
    let plain = text.trim().replace(['_', ','], "").to_ascii_lowercase();
    let (digits, zeros) = plain.split_once('e').unwrap_or((&plain, "0"));
    let value = || {
        digits
            .parse::<u64>()
            .ok()?
            .checked_mul(10u64.checked_pow(zeros.parse().ok()?)?)
    };
    value()
        .filter(|_| grouped_in_threes)
        .ok_or_else(|| "expected a whole number from 0 to 1e19, such as 2500, 2_500 or 1e9".into())
}

/// A size such as `2GiB`, `500 MB` or `1e9`.
pub fn bytes(text: &str) -> Result<u64, String> {
    let bytes = count(text)
        .ok()
        .or(read::bytes(text))
        .filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| "expected a size such as 2GiB, 500MB or 1e9".into())
}

fn limit(text: &str) -> Result<i64, String> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits));
    Ok(sign * i64::try_from(count(digits)?).map_err(|_| "the limit is too large")?)
}

fn sizes(text: &str) -> Result<Sizes, String> {
    match text.trim().eq_ignore_ascii_case("counted") {
        true => Ok(Sizes::Counted),
        false => size(text).map(|(source, rows)| Sizes::Given(source, rows)),
    }
}

fn size(text: &str) -> Result<(Option<String>, Rows), String> {
    let (source, rows) = text
        .rsplit_once('=')
        .map_or((None, text), |(source, rows)| {
            (Some(source.trim().to_owned()), rows)
        });
    if rows.trim().eq_ignore_ascii_case("any") {
        return Ok((source, Rows::Any));
    }
    Ok((
        source,
        Rows::Exactly(count(rows).map_err(|why| format!("{why}, or `any`"))?),
    ))
}

fn capacity(text: &str) -> Result<(String, Capacity), String> {
    let (name, items) = text
        .rsplit_once('=')
        .ok_or("expected NAME=N, such as jobs=100")?;
    let capacity = if items.trim().eq_ignore_ascii_case("unbounded") {
        Capacity::Unbounded
    } else {
        Capacity::Items(count(items).map_err(|why| format!("{why}, or `unbounded`"))?)
    };
    Ok((name.trim().to_owned(), capacity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_as_people_type_them() {
        for text in ["2000", "2_000", "2,000", "2e3", "2E3", " 2000"] {
            assert_eq!(count(text), Ok(2_000), "{text}");
        }
        for text in [
            "", "-1", "1.5", "1,5", ",500", "e3", "1e20", "2e19", "1e-1", "many",
        ] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_source_may_have_an_equals_sign_in_its_name() {
        assert_eq!(size("a=b=ANY"), Ok((Some("a=b".into()), Rows::Any)));
    }
}
