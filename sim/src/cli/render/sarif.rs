//! SARIF 2.1.0, for code scanning.

use std::path::{Component, Path};

use forebay_sim::Verdict;
use forebay_sim::other_hangs::OtherHang;
use forebay_sim::process::Place;
use forebay_sim::report::Report;
use forebay_sim::words::{self, printable};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{prose, text};
use crate::cli::checked::Checked;
use crate::cli::failure::Failure;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// All but what RFC 3986 calls unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// The waits of a long cycle that a result links to.
const WAITS_LINKED: usize = 50;

pub fn log(checked: &[Checked]) -> Value {
    let mut results = Vec::new();
    for each in checked.iter().filter(|each| each.callers.is_empty()) {
        match each.report() {
            Ok(report) => results.extend(findings(report)),
            Err(first) => {
                let all = std::iter::once(first).chain(&first.more);
                results.extend(all.map(|failure| bad_input(&each.file, failure)));
            }
        }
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
    let succeeded = checked.iter().all(|each| each.report().is_ok());
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{"executionSuccessful": succeeded}],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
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
    let hang = report.finding.hang.as_ref();
    let waits = hang.map(|hang| words::hang(&report.loaded.process, hang));
    let facts = prose::facts(report)
        .into_iter()
        .chain(prose::help(report).map(|help| ("help", help)));
    let (rule, level) = (
        report.finding.verdict.as_str(),
        if hang.is_some() { "error" } else { "warning" },
    );
    let details = facts
        .map(|(topic, fact)| format!("{topic}: {fact}"))
        .collect();
    with_waits(
        report,
        (rule, level),
        prose::title(report),
        waits.unwrap_or_default(),
        details,
    )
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
    let sentences = waits.iter().map(|(_, sentence)| sentence.clone());
    let lines: Vec<String> = [title]
        .into_iter()
        .chain(sentences)
        .chain(details)
        .collect();
    let first = waits.first().and_then(|&(node, _)| report.place_of(node));
    let mut result = result(rule, level, &lines, location(&report.file, first));
    let related = waits.iter().zip(1..).map(|((node, sentence), id)| {
        let mut related = location(&report.file, report.place_of(*node));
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

/// In SARIF's plain text, square brackets make links and braces make placeholders.
fn message(lines: &[String]) -> Value {
    let escape = |line: &String| {
        let line = printable(line).replace('[', "\\[").replace(']', "\\]");
        line.replace('{', "{{").replace('}', "}}")
    };
    json!({"text": lines.iter().map(escape).collect::<Vec<_>>().join("\n")})
}

/// A place or, without one, the start of the file.
fn location(file: &Path, place: Option<&Place>) -> Value {
    let region = place.map_or(json!({"startLine": 1}), |place| {
        json!({"startLine": place.line, "startColumn": place.column, "endColumn": place.column + place.width})
    });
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
