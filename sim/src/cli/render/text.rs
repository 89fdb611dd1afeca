//! Reports for a terminal.

use std::collections::HashMap;
use std::path::PathBuf;

use annotate_snippets::Level;
use forebay_model::process::{Hold, Keep};
use forebay_model::words::{self, count, printable};
use forebay_read::{self as read, Loaded};
use forebay_sim::{Blocked, Hang, Process, Verdict, Wait};

use super::prose;
use super::snippet::Diagnostic;
use crate::cli::checked::Checked;
use crate::cli::failure::Failure;
use crate::cli::status::Status;
use crate::report::Report;

/// How many of each a report spells out. Its JSON has them all.
const WAITS_SHOWN: usize = 6;
const OTHER_HANGS_SHOWN: usize = 4;
const ASSUMPTIONS_SHOWN: usize = 5;
const REMARKS_OF_A_KIND: usize = 3;

pub const SKIPPED: &str =
    "it looks like a process or its overrides, but is not read for its name, place or form";

pub fn check(report: &Report) -> String {
    let mut told = Diagnostic::new(level_of(report), &prose::title(report));
    if let (process, Some(hang)) = report.shown() {
        waits(&mut told, process, hang);
    }
    for (topic, fact) in prose::facts(report) {
        told.line(topic, &fact);
    }
    assumptions(&mut told, report);
    remarks(&mut told, &report.loaded);
    if let Some(help) = prose::help(report) {
        told.line("help", &help);
    }
    told.render() + &other_hangs(report)
}

pub fn other_hangs(report: &Report) -> String {
    let (process, others) = (&report.loaded.process, &report.other_hangs);
    let mut text = String::new();
    for (other, number) in others.iter().zip(1..=OTHER_HANGS_SHOWN) {
        let mut told = Diagnostic::new(
            Level::ERROR.with_name("also"),
            &prose::other_hang(process, other),
        );
        let sentences = words::cycle(process, &other.cycle, &other.last);
        point_at_waits(&mut told, process, &other.cycle, sentences);
        if number == OTHER_HANGS_SHOWN && others.len() > number {
            let rest = count((others.len() - number) as u64, "more hang");
            told.line("note", &format!("`--json` and `--html` list {rest}"));
        }
        text += &format!("\n{}", told.render());
    }
    text
}

fn level_of(report: &Report) -> Level<'static> {
    match Status::of(&report.finding) {
        Status::BadInput => Level::ERROR,
        _ => level(report.finding.verdict),
    }
}

pub fn level(verdict: Verdict) -> Level<'static> {
    let level = match verdict {
        Verdict::Safe => Level::NOTE,
        Verdict::Unknown => Level::WARNING,
        Verdict::Hangs | Verdict::MayHang => Level::ERROR,
    };
    level.with_name(verdict.as_str())
}

/// Points at the statements of the nodes that wait for each other.
pub fn waits(told: &mut Diagnostic, process: &Process, hang: &Hang) {
    let cycle = Vec::from_iter(hang.cycle.iter().map(|&index| hang.blocked[index].clone()));
    point_at_waits(told, process, &cycle, words::hang(process, hang));
}

/// The first of the `sentences` are those of the cycle's waits.
fn point_at_waits(
    told: &mut Diagnostic,
    process: &Process,
    cycle: &[Blocked],
    sentences: Vec<(usize, String)>,
) {
    let mut sentences: Vec<_> = sentences.into_iter().enumerate().collect();
    let all = sentences.len();
    sentences.sort_by_key(|&(position, _)| !is_telling(process, cycle, position));
    sentences.truncate(WAITS_SHOWN);
    sentences.sort_by_key(|&(position, _)| position);
    for (_, (node, sentence)) in &sentences {
        told.point(process.nodes()[*node].place.as_ref(), sentence);
    }
    if all > WAITS_SHOWN {
        let rest = count((all - WAITS_SHOWN) as u64, "more wait");
        told.line(
            "note",
            &format!("the hang has {rest}, which `--json` and `--html` show"),
        );
    }
}

/// Whether a wait of a long cycle explains it: where the waits change direction, or at a node that
/// keeps rows back.
fn is_telling(process: &Process, cycle: &[Blocked], position: usize) -> bool {
    let length = cycle.len();
    let blocked = |position: usize| &cycle[position % length];
    let sends = |position: usize| matches!(blocked(position).on, Wait::Send { .. });
    position >= length || {
        let node = &process.nodes()[blocked(position).node];
        sends(position) != sends(position + length - 1)
            || sends(position) != sends(position + 1)
            || (node.hold, node.keep, node.skip, node.most) != (Hold::Rows(0), Keep::All, 0, None)
    }
}

fn assumptions(told: &mut Diagnostic, report: &Report) {
    for relevant in report.assumptions.iter().take(ASSUMPTIONS_SHOWN) {
        told.line("assumed", &relevant.assumption.text);
        if let Some(turn) = prose::turn(report, relevant) {
            told.continued(&format!("but {turn}"));
        }
        told.continued(&format!("override: {}", relevant.override_line()));
    }
    let mut notes = Vec::new();
    if let Some(rest @ 1..) = report.assumptions.len().checked_sub(ASSUMPTIONS_SHOWN) {
        notes.push(format!(
            "`--json` and `--html` list {}",
            count(rest as u64, "more assumption")
        ));
    }
    if !report.alternatives_decided {
        notes.push("not every alternative was decided (`forebay fuzz` tries more)".into());
    }
    if !report.assumptions.is_empty() {
        notes.extend(prose::where_to_override(&report.loaded));
        notes.iter().for_each(|note| told.line("note", note));
    }
}

pub fn settings(told: &mut Diagnostic, loaded: &Loaded) {
    if let Some(settings) = prose::settings(loaded) {
        told.line("settings", &settings);
    }
}

/// Where a kind of remark is repeated, the first stands for all.
pub fn remarks(told: &mut Diagnostic, loaded: &Loaded) {
    let mut kinds: HashMap<&str, (usize, usize)> = HashMap::new();
    for (position, remark) in loaded.remarks.iter().enumerate() {
        kinds.entry(remark.code).or_insert((position, 0)).1 += 1;
    }
    for (position, remark) in loaded.remarks.iter().enumerate() {
        let (first, alike) = kinds[remark.code];
        let mut line = remark.message.clone();
        if let Some(place) = &remark.place {
            line += &format!(" ({})", prose::line_of(place));
        }
        if alike <= REMARKS_OF_A_KIND {
            told.line(remark_level(remark), &line);
        } else if position == first {
            told.line(remark_level(remark), &line);
            told.continued(&format!(
                "and {} more like it, which `--json` lists",
                words::number(alike as u64 - 1)
            ));
        }
    }
}

pub fn remark_level(remark: &read::Remark) -> &'static str {
    match remark.level {
        read::Level::Warning => "warning",
        _ => "note",
    }
}

/// One file among several.
pub fn one_line(checked: &Checked) -> String {
    let file = checked.file.as_path();
    let (level, line) = match checked.report() {
        report if !checked.callers.is_empty() => {
            let callers = words::list(
                checked
                    .callers
                    .iter()
                    .map(|file| file.display().to_string()),
            );
            let line = format!("{}: a subprocess, judged through {callers}", file.display());
            (report.map_or(Level::ERROR, level_of), line)
        }
        Ok(report) => {
            let warnings = report
                .loaded
                .remarks
                .iter()
                .filter(|remark| remark.level == read::Level::Warning);
            let mut line = format!("{}: {}", file.display(), prose::title(report));
            if report.finding.verdict == Verdict::Safe
                && report
                    .assumptions
                    .iter()
                    .any(|relevant| relevant.turned_by.is_some())
            {
                line += "; rests on an assumption";
            }
            if let others @ 1.. = report.other_hangs.len() {
                line += &format!("; {}", count(others as u64, "other hang"));
            }
            if report.tightest_limit_hangs && report.finding.withheld.is_none() {
                line += "; setting a limit can hang it";
            }
            if let warnings @ 1.. = warnings.count() {
                line += &format!("; {}", count(warnings as u64, "warning"));
            }
            (level_of(report), line)
        }
        Err(failure) => {
            let place = match &failure.place {
                Some(place) if *place.file == *file => {
                    format!("{}:{}", prose::line_of(place), place.column)
                }
                Some(place) => format!(
                    "{}: {}:{}",
                    file.display(),
                    prose::line_of(place),
                    place.column
                ),
                None => file.display().to_string(),
            };
            let help = failure
                .help
                .as_ref()
                .map_or_else(String::new, |help| format!(" ({help})"));
            (Level::ERROR, format!("{place}: {}{help}", failure.message))
        }
    };
    Diagnostic::new(level, &line).render()
}

/// How many files got each answer.
pub fn tally(checked: &[Checked]) -> [(&'static str, usize); 5] {
    let answer = |checked: &Checked| checked.report().map_or("error", prose::answer);
    ["safe", "hangs", "may-hang", "unknown", "error"].map(|word| {
        (
            word,
            checked
                .iter()
                .filter(|checked| answer(checked) == word)
                .count(),
        )
    })
}

pub fn summary(checked: &[Checked]) -> String {
    let counts = tally(checked).into_iter().filter(|&(_, files)| files > 0);
    let counts: Vec<String> = counts
        .map(|(word, files)| format!("{} {word}", words::number(files as u64)))
        .collect();
    let mut told = match checked.len() {
        0 => String::new(),
        files => format!("\n{}: {}\n", count(files as u64, "file"), counts.join(", ")),
    };
    let unsafe_file = |checked: &&Checked| {
        checked.callers.is_empty()
            && checked
                .report()
                .is_ok_and(|report| report.finding.verdict != Verdict::Safe)
    };
    if let Some(Checked { file, .. }) = checked.iter().find(unsafe_file) {
        told += &printable(&format!(
            "help: check one file alone for its full report, such as {}",
            file.display()
        ));
        told.push('\n');
    }
    told
}

/// A line for each file of a folder that looks like a process, and was not checked.
pub fn skipped(files: &[PathBuf]) -> String {
    let line = |file: &PathBuf| {
        let line = format!("{}: {SKIPPED}", file.display());
        Diagnostic::new(Level::WARNING.with_name("skipped"), &line).render()
    };
    files.iter().map(line).collect()
}

pub fn failure(failure: &Failure) -> String {
    let mut told = Diagnostic::new(Level::ERROR, &failure.message);
    told.point(failure.place.as_deref(), "");
    if let [first, rest @ ..] = &failure.output[..] {
        told.line("it printed", first);
        rest.iter().for_each(|line| told.continued(line));
    }
    if let Some(help) = &failure.help {
        told.line("help", help);
    }
    told.render()
}
