//! SARIF 2.1.0, for code scanning.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use forebay_engine::other_hangs::OtherHang;
use forebay_model::process::Place;
use forebay_model::words::{self, printable};
use forebay_read::edit::FileChange;
use forebay_sim::Verdict;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{advice, prose, text};
use crate::cli::checked::Checked;
use crate::cli::failure::Failure;
use crate::cli::status::Status;
use crate::report::Report;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// All but what RFC 3986 calls unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// GitHub shows no more of a run, and refuses one with five times as many.
const MOST_RESULTS: usize = 5_000;
/// The waits of a long cycle that a result links to.
const WAITS_LINKED: usize = 50;

/// A file that cannot be read is a result like any other, and leaves the run `complete`.
pub fn log(checked: &[Checked], skipped: &[PathBuf], complete: bool) -> Value {
    let mut results = Vec::new();
    for each in checked.iter().filter(|each| each.callers.is_empty()) {
        match each.report() {
            Ok(report) => results.extend(findings(report)),
            Err(failure) => results.push(bad_input(&each.file, failure)),
        }
    }
    for file in skipped {
        results.push(result(
            "skipped",
            "warning",
            &[text::SKIPPED.into()],
            location(file, None),
        ));
    }
    let mut invocation = json!({"executionSuccessful": complete});
    if let Some(left_out @ 1..) = results.len().checked_sub(MOST_RESULTS) {
        results.sort_by_key(rank);
        results.truncate(MOST_RESULTS);
        let told = format!(
            "{} of least weight did not fit; `forebay check --json` lists all",
            words::count(left_out as u64, "result")
        );
        invocation["toolExecutionNotifications"] =
            json!([{"level": "warning", "message": message(&[told])}]);
    }
    let mut ids: Vec<&str> = results
        .iter()
        .filter_map(|result| result["ruleId"].as_str())
        .collect();
    ids.sort_unstable();
    ids.dedup();

    let driver = json!({
        "name": "forebay",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": ids.into_iter().map(rule).collect::<Value>(),
    });

    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [invocation],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

/// What fails a file comes first, and then the rest by their levels.
fn rank(result: &Value) -> (bool, Option<usize>) {
    let fails = ["hangs", "may-hang", "unknown", "doubt", "bad-input"];
    let level = ["error", "warning", "note"]
        .iter()
        .position(|level| result["level"] == *level);
    (fails.iter().all(|rule| result["ruleId"] != *rule), level)
}

/// GitHub's code scanning asks for all three texts.
fn rule(id: &str) -> Value {
    let description = json!({"text": description(id)});
    let help = json!({"text": "Run `forebay check` on the file for the whole report, and `forebay fix` for remedies."});
    json!({"id": id, "shortDescription": description, "fullDescription": description, "help": help})
}

fn description(rule: &str) -> String {
    match rule {
        "hangs" => "Every run of the process hangs".into(),
        "may-hang" => "A run of the process hangs".into(),
        "other-hang" => "The process has a further cycle of waits".into(),
        "unknown" => "The process was not decided within the budget".into(),
        "assumption" => "The process is safe only under an assumption".into(),
        "doubt" => "The process is not safe under every way to read it".into(),
        "skipped" => "A file looks like a process, and was not checked".into(),
        "bad-input" => "The process cannot be read".into(),
        remark => format!("A remark on the input: {}", remark.replace('-', " ")),
    }
}

fn findings(report: &Report) -> Vec<Value> {
    let (file, safe) = (&report.file, report.finding.verdict == Verdict::Safe);
    let mut results = Vec::from_iter((!safe).then(|| verdict(report)));
    results.extend(
        report
            .other_hangs
            .iter()
            .map(|other| other_hang(report, other)),
    );
    for relevant in report.assumptions.iter().filter(|_| safe) {
        if let Some(turn) = prose::turn(report, relevant) {
            let message = format!("assumed: {}, but {turn}", relevant.assumption.text);
            results.push(result(
                "assumption",
                "note",
                &[message],
                location(file, relevant.assumption.place.as_ref()),
            ));
        }
    }
    for remark in &report.loaded.remarks {
        let at = location(file, remark.place.as_ref());
        results.push(result(
            remark.code,
            text::remark_level(remark),
            std::slice::from_ref(&remark.message),
            at,
        ));
    }
    results
}

fn verdict(report: &Report) -> Value {
    let (process, hang) = report.shown();
    let waits = hang.map(|hang| words::hang(process, hang));
    let facts = prose::facts(report)
        .into_iter()
        .chain(prose::help(report).map(|help| ("help", help)));
    let doubts = (report.finding.withheld.as_ref()).filter(|_| report.finding.hang.is_none());
    let rule = doubts.map_or(report.finding.verdict.as_str(), |_| "doubt");
    let level = match Status::of(&report.finding) {
        Status::Unknown => "warning",
        _ => "error",
    };
    let details = facts
        .map(|(topic, fact)| format!("{topic}: {fact}"))
        .collect();
    let mut result = with_waits(
        report,
        (rule, level),
        prose::title(report),
        waits.unwrap_or_default(),
        details,
    );
    if let Some(place) = doubts.and_then(|withheld| {
        withheld
            .doubts
            .iter()
            .find_map(|doubt| doubt.place.as_ref())
    }) {
        result["locations"] = json!([location(&report.file, Some(place))]);
    }
    if let Some(fix) = fix(report) {
        result["fixes"] = json!([fix]);
    }
    result
}

/// The first patch, unless it makes a new file, which SARIF has no way to say.
fn fix(report: &Report) -> Option<Value> {
    let cures = report.fix.as_ref()?;
    let (remedy, patch) = cures.first_patch()?;
    let change = |file: &FileChange| {
        let before = str::from_utf8(file.before.as_ref()?).ok()?;
        let lines = Vec::from_iter(before.trim_start_matches('\u{feff}').split('\n'));
        // The end of a last line without a line break lies on that line.
        let start_of = |line: usize| match lines.get(line) {
            Some(_) => (line + 1, 1),
            None => (line, lines[line - 1].chars().count() + 1),
        };
        let replacement = |(gone, new): (Range<usize>, Vec<u8>)| {
            let text = String::from_utf8_lossy(&new)
                .trim_start_matches('\u{feff}')
                .to_owned();
            json!({"deletedRegion": region(start_of(gone.start), start_of(gone.end)), "insertedContent": {"text": text}})
        };
        let replacements = Value::from_iter(file.replacements().into_iter().map(replacement));
        Some(json!({"artifactLocation": {"uri": uri(&file.path)}, "replacements": replacements}))
    };
    let changes: Value = patch.files.iter().map(change).collect::<Option<_>>()?;
    let title = advice::remedy(&report.loaded, cures, remedy).title;
    Some(json!({"description": message(&[title]), "artifactChanges": changes}))
}

fn other_hang(report: &Report, other: &OtherHang) -> Value {
    let process = &report.loaded.process;
    let level = if other.only_after.is_empty() {
        "error"
    } else {
        "warning"
    };
    let waits = words::cycle(process, &other.cycle, &other.last);
    with_waits(
        report,
        ("other-hang", level),
        prose::other_hang(process, other),
        waits,
        Vec::new(),
    )
}

/// A result at the first of some waits, and linked to all of them.
fn with_waits(
    report: &Report,
    (rule, level): (&str, &str),
    title: String,
    mut waits: Vec<(usize, String)>,
    details: Vec<String>,
) -> Value {
    waits.truncate(WAITS_LINKED);
    // Code scanning shows a related location only where the message links to it by its id.
    let links = waits
        .iter()
        .zip(1..)
        .map(|((_, sentence), id)| format!("[{}]({id})", escaped(sentence)));
    // It takes the first sentence for the title.
    let lines = [escaped(&title) + "."]
        .into_iter()
        .chain(links)
        .chain(details.iter().map(|line| escaped(line)));
    let place_of = |node: usize| report.shown().0.nodes()[node].place.as_ref();
    let first = waits.first().and_then(|&(node, _)| place_of(node));
    let mut result = result(rule, level, &[], location(&report.file, first));
    result["message"]["text"] = Vec::from_iter(lines).join("\n").into();
    let related = waits.iter().zip(1..).map(|((node, sentence), id)| {
        let mut related = location(&report.file, place_of(*node));
        related["id"] = json!(id);
        related["message"] = message(std::slice::from_ref(sentence));
        related
    });
    result["relatedLocations"] = related.collect();
    result
}

fn bad_input(file: &Path, failure: &Failure) -> Value {
    let mut lines = vec![failure.message.clone()];
    lines.extend(failure.help.as_ref().map(|help| format!("help: {help}")));
    result(
        "bad-input",
        "error",
        &lines,
        location(file, failure.place.as_deref()),
    )
}

fn result(rule: &str, level: &str, lines: &[String], location: Value) -> Value {
    json!({"ruleId": rule, "level": level, "message": message(lines), "locations": [location]})
}

fn message(lines: &[String]) -> Value {
    json!({"text": Vec::from_iter(lines.iter().map(|line| escaped(line))).join("\n")})
}

/// In SARIF's plain text, square brackets make links and braces make placeholders.
fn escaped(line: &str) -> String {
    let line = printable(line)
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    line.replace('{', "{{").replace('}', "}}")
}

/// From one line and column to another. Code scanning asks for all four.
fn region(start: (usize, usize), end: (usize, usize)) -> Value {
    json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1})
}

/// A place or, without one, the start of the file.
fn location(file: &Path, place: Option<&Place>) -> Value {
    let (line, column, width) =
        place.map_or((1, 1, 0), |place| (place.line, place.column, place.width));
    let region = region((line, column), (line, column + width));
    let uri = uri(place.map_or(file, |place| &place.file));
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
}

/// A relative path stays relative, which is how code scanning finds the file in a repository.
fn uri(path: &Path) -> String {
    let parts = path.components().filter_map(|part| match part {
        Component::CurDir | Component::RootDir => None,
        Component::Prefix(drive) => Some(drive.as_os_str().to_string_lossy().into_owned()),
        _ => Some(utf8_percent_encode(&part.as_os_str().to_string_lossy(), ESCAPED).to_string()),
    });
    let scheme = if path.has_root() { "file:///" } else { "" };
    scheme.to_owned() + &parts.collect::<Vec<_>>().join("/")
}
