//! The sentences of a report, shared by its text, its page and its SARIF.

use std::collections::BTreeSet;

use forebay_engine::fix::Limit;
use forebay_engine::other_hangs::OtherHang;
use forebay_engine::what_if::{self, Threshold};
use forebay_model::process::limits::ROWS;
use forebay_model::process::{Capacity, DoubtKind, Place, Queue, Rows};
use forebay_model::words::{self, count, name, number};
use forebay_read::{Format, Loaded, Origin, SizeBasis};
use forebay_sim::{Basis, Cause, Finding, Hang, Process, Verdict};

use super::{advice, doubt};
use crate::cli::status::Status;
use crate::report::Report;
use crate::report::{Relevant, SOFT_BUFFERS};

/// The first line, without the verdict's word.
pub fn title(report: &Report) -> String {
    let (process, finding) = (&report.loaded.process, &report.finding);
    let who = name(process.name());
    if let Some(hang) = &finding.hang {
        return format!(
            "{who} {} ({})",
            claim(process, finding, hang),
            hang.cause.as_str()
        );
    }
    match (&finding.withheld, report.shown()) {
        (Some(withheld), (other, Some(hang))) => {
            let found = withheld
                .hanging
                .as_deref()
                .map_or(finding, |(_, found)| found);
            let (claim, cause) = (claim(other, found, hang), hang.cause.as_str());
            format!("if {}, {who} {claim} ({cause})", withheld.condition())
        }
        _ if finding.verdict == Verdict::Safe => format!("{who} cannot hang{}", safe_sizes(report)),
        _ if finding.interrupted => format!("{who} was not decided before Ctrl-C"),
        (Some(withheld), _) => format!("{who} has no hang as written, but {}", withheld.summary()),
        (None, _) => format!("{who} was not decided within the budget"),
    }
}

/// What a hang shows of its process, as a predicate.
fn claim(process: &Process, finding: &Finding, hang: &Hang) -> String {
    let open: Vec<usize> = process.open_sources().collect();
    let is_daemon = |&index: &usize| process.nodes()[hang.blocked[index].node].daemon;
    let (always, sometimes) = match hang.cause {
        Cause::Panic => ("always fails", "can panic"),
        // The nodes that must finish may well do so.
        _ if !hang.cycle.is_empty() && hang.cycle.iter().all(is_daemon) => {
            ("always hangs", "can hang")
        }
        _ => ("never finishes", "can hang"),
    };
    match (finding.verdict, finding.hangs_from) {
        (Verdict::Hangs, _) if !open.is_empty() => format!("{always}, whatever its input"),
        (Verdict::Hangs, _) => format!("{always}{}", with_sizes(hang)),
        (_, Some(rows)) => format!("{sometimes} from {}", rows_in(process, rows, &open)),
        (_, None) => format!("{sometimes}{}", with_sizes(hang)),
    }
}

/// The first line of a further hang.
pub fn other_hang(process: &Process, other: &OtherHang) -> String {
    let sizes = match other.sizes.is_empty() {
        true => String::new(),
        false => format!(" with {}", words::sizes(&other.sizes)),
    };
    let told = format!(
        "{} can also hang{sizes} ({})",
        name(process.name()),
        other.cause.as_str()
    );
    if other.only_after.is_empty() {
        return told;
    }
    let room = words::list(other.only_after.iter().map(|widened| name(widened)));
    format!("{told}; this showed only after an earlier hang was cured by room in {room}")
}

fn safe_sizes(report: &Report) -> String {
    let process = &report.loaded.process;
    let known = what_if::known_sizes(process);
    if report.loaded.sizes.is_empty() {
        return String::new();
    } else if known.is_empty() || report.threshold == Threshold::SafeAtAnySize {
        return ", at any input size".into();
    }
    // A sample is proved safe at any size, so it is not among the known ones.
    let names: BTreeSet<&String> = known
        .iter()
        .map(|&(node, _)| &process.nodes()[node].name)
        .collect();
    let bases = report
        .loaded
        .sizes
        .iter()
        .filter(|size| names.contains(&size.node));
    let any = |wanted: fn(&SizeBasis) -> bool| bases.clone().any(|size| wanted(&size.basis));
    let how = match (
        any(|basis| *basis == SizeBasis::Given),
        any(|basis| matches!(basis, SizeBasis::Counted(_))),
    ) {
        (true, true) => "given and counted",
        (false, true) => "counted",
        _ => "given",
    };
    let sizes = known
        .iter()
        .map(|(node, rows)| (&process.nodes()[*node].name, rows));
    let noun = if known.len() == 1 { "size" } else { "sizes" };
    format!(
        " with {} (proved only for the {how} {noun})",
        words::sizes(sizes)
    )
}

/// `` with 125 rows in `loans` ``, or nothing for a process without sources.
pub fn with_sizes(hang: &Hang) -> String {
    match hang.witness.sizes() {
        sizes if sizes.is_empty() => String::new(),
        sizes => format!(" with {}", words::sizes(sizes)),
    }
}

fn rows_in(process: &Process, rows: u64, sources: &[usize]) -> String {
    words::sizes(
        sources
            .iter()
            .map(|&source| (&process.nodes()[source].name, &rows)),
    )
}

/// The sizes below which no run hangs. With several sources that is only known where they are equal.
fn safe_below(process: &Process, rows: u64, sources: &[usize]) -> String {
    let who = words::nodes(process, sources);
    match (sources.len(), rows) {
        (..=1, _) => format!("it is safe below {}", rows_in(process, rows, sources)),
        (_, ROWS..) => format!("it is safe while {who} have equal sizes"),
        _ => format!(
            "it is safe while {who} have equal sizes below {}",
            count(rows, "row")
        ),
    }
}

/// What else the report says about its verdict, each with a word for its topic.
pub fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    match report.finding.verdict {
        Verdict::Safe => {
            facts.push(("proof", proof(report).into()));
            facts.extend(headroom(report).map(|text| ("headroom", text)));
        }
        Verdict::Unknown if report.finding.withheld.is_some() => {}
        Verdict::Unknown => {
            facts.extend(undecided(report).map(|text| ("undecided", text)));
            facts.push(("covered", covered(report)));
        }
        _ => facts.extend(onset(report).map(|text| ("size", text))),
    }
    facts.extend(report.finding.withheld.iter().flat_map(doubt::facts));
    facts.extend(settings(&report.loaded).map(|text| ("settings", text)));
    facts.extend(setting_a_limit(report).map(|text| ("limit", text)));
    if report.near_the_limit {
        let text = format!(
            "a real run may get through: {SOFT_BUFFERS} more buffers of room would do, and VOR Stream's limit is soft"
        );
        facts.push(("note", text));
    }
    facts
}

fn proof(report: &Report) -> &'static str {
    match report.finding.basis {
        Basis::Structure => "the graph allows no cycle of waits",
        Basis::Counting => "counting rows rules out every cycle of waits",
        Basis::Balance => "no numbers of sends, receives and other steps add up to a hang",
        Basis::Parts => "it falls into parts, and each is safe whatever the others do",
        Basis::OneRun => "one run finishes, and nothing is left to a race or to the data",
        _ => "a search of every schedule found no hang",
    }
}

/// The part of the process that an `unknown` is about.
fn undecided(report: &Report) -> Option<String> {
    let (process, nodes) = (&report.loaded.process, &report.finding.undecided);
    if nodes.is_empty() {
        return process
            .is_service()
            .then(|| "the process as a whole".into());
    }
    let part = words::nodes(process, nodes);
    Some(format!("the part with {part}; the rest is proved safe"))
}

fn covered(report: &Report) -> String {
    let (process, spent) = (&report.loaded.process, report.finding.spent);
    let mut text = format!(
        "no hang in {}, with {} and up to {}",
        count(spent.steps, "step"),
        count(spent.schedules, "schedule"),
        count(spent.states, "stored state"),
    );
    if let rows @ 1.. = report.finding.safe_below {
        let open: Vec<usize> = process.open_sources().collect();
        text += &format!("; {}", safe_below(process, rows, &open));
    }
    text
}

/// The sources that a threshold speaks of.
fn grown(process: &Process, source: Option<usize>) -> Vec<usize> {
    let all = (0..process.nodes().len()).filter(|&node| process.nodes()[node].is_source());
    source.map_or_else(|| all.collect(), |source| vec![source])
}

fn headroom(report: &Report) -> Option<String> {
    let process = &report.loaded.process;
    Some(match &report.threshold {
        Threshold::NotAsked | Threshold::SafeAtAnySize => return None,
        &Threshold::HangsFrom { source, rows } => {
            let sources = grown(process, source);
            let size = |&node: &usize| match process.nodes()[node].rows {
                Rows::Exactly(rows) => Some(rows),
                Rows::Any => None,
            };
            let from = rows_in(process, rows, &sources);
            let now: BTreeSet<Option<u64>> = sources.iter().map(size).collect();
            match Vec::from_iter(now)[..] {
                [Some(now)] if rows > now => format!(
                    "{}; it can hang from {from}",
                    count(rows - 1 - now, "more row")
                ),
                [Some(_)] => format!("none to rely on, as it can hang with only {from}"),
                _ => format!("not known exactly; it can hang with {from}"),
            }
        }
        Threshold::HangsAt(sizes) => {
            format!(
                "not known exactly; it can hang with {}",
                words::sizes(sizes)
            )
        }
        &Threshold::SafeBelow(rows)
            if what_if::known_sizes(process)
                .iter()
                .all(|&(_, now)| now < rows) =>
        {
            format!(
                "{}; `--rows any` looks further",
                safe_below(process, rows, &grown(process, None))
            )
        }
        Threshold::SafeBelow(_) => "not found in a quick look; `--rows any` looks further".into(),
    })
}

/// Where a hang begins, unless the title has said so.
fn onset(report: &Report) -> Option<String> {
    let (process, finding) = (&report.loaded.process, &report.finding);
    let open: Vec<usize> = process.open_sources().collect();
    match report.threshold {
        Threshold::HangsFrom { source, rows } => {
            let sources = grown(process, source);
            // The hang that is shown may have sizes that are smaller, and unequal.
            let equal = if sources.len() > 1 {
                "with equal sizes, "
            } else {
                ""
            };
            Some(format!(
                "{equal}it can hang from {}",
                rows_in(process, rows, &sources)
            ))
        }
        Threshold::NotAsked
            if finding.hangs_from.is_some() || finding.verdict == Verdict::Hangs =>
        {
            None
        }
        Threshold::NotAsked if finding.safe_below > 0 => Some(format!(
            "{} inputs may hang too, but {}",
            if open.len() > 1 { "other" } else { "smaller" },
            safe_below(process, finding.safe_below, &open)
        )),
        Threshold::NotAsked if open.is_empty() => None,
        Threshold::NotAsked => Some("smaller inputs may hang too".into()),
        _ => Some(
            "where the hang starts was not found in a quick look; `--rows any` looks further"
                .into(),
        ),
    }
}

/// For a safe process with no limit: whether setting one could hang it.
fn setting_a_limit(report: &Report) -> Option<String> {
    let fix = report
        .fix
        .as_ref()
        .filter(|_| report.finding.hang.is_none())?;
    let grows = matches!(fix.need, Limit::Outgrown { .. });
    let told = match fix.limit {
        Limit::Outgrown { .. } => "any limit would hang it on a large enough input".into(),
        Limit::Found(limit) => {
            let rows = number(limit.rows);
            let now = match (limit.hangs_below, limit.hangs_again) {
                (_, Some(again)) => format!("{rows} is safe, but {} can hang it", number(again)),
                (Some(_), _) if limit.smallest => format!("a limit below {rows} can hang it"),
                (Some(below), _) => format!(
                    "a limit of {} can hang it, while {rows} is safe",
                    number(below)
                ),
                _ if limit.smallest && limit.monotone && grows => {
                    "no limit hangs it at this size".into()
                }
                _ if limit.smallest && limit.monotone => "no limit could hang it".into(),
                _ => format!("{rows} is safe, but not every other limit was checked"),
            };
            let later = ", and any limit would on a large enough input";
            now + if grows { later } else { "" }
        }
        _ if report.tightest_limit_hangs => {
            "setting one can hang it; `forebay fix` looks for a safe one".into()
        }
        _ if report.finding.verdict == Verdict::Safe
            && (report.loaded.process.doubts().iter())
                .any(|doubt| doubt.kind == DoubtKind::Setting) =>
        {
            "it is safe with the tightest one too".into()
        }
        _ => {
            "whether one could hang it was not decided in a quick look; `forebay fix` looks further"
                .into()
        }
    };
    Some(format!("none is set; {told}"))
}

/// What flags can set and the process makes use of, if anything.
pub fn settings(loaded: &Loaded) -> Option<String> {
    let (process, draft) = (&loaded.process, loaded.process.draft());
    let channels = draft
        .channels
        .iter()
        .map(|(named, channel)| match channel.capacity {
            Capacity::Items(items) => format!("capacity {} for {}", number(items), name(named)),
            Capacity::Unbounded => format!("{} unbounded", name(named)),
        });
    let semaphores = draft
        .permits
        .iter()
        .filter(|(_, permits)| permits.count > 1);
    let permits = semaphores.map(|(semaphore, permits)| {
        format!("{} in {}", count(permits.count, "permit"), name(semaphore))
    });
    let has_system_length = |queue: &Queue| {
        let settings = draft.queues.get(&queue.name);
        queue.capacity.is_none() && settings.is_none_or(|queue| queue.bufferlen.is_none())
    };
    let uses_system =
        what_if::limits_matter(process) || process.queues().iter().any(has_system_length);
    let mut parts = vec![words::list(channels.chain(permits))];
    parts.extend(uses_system.then(|| system(loaded)));
    parts.retain(|part| !part.is_empty());
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// The two `system` values, and where each came from.
fn system(loaded: &Loaded) -> String {
    let origin = |origin: &Origin| match origin {
        Origin::File(place) => line_of(place),
        Origin::Flag => "flag".into(),
        _ => "default".into(),
    };
    let limit = match loaded.queuelimit.value {
        0 => "no queuelimit".into(),
        rows => format!("queuelimit {}", number(rows)),
    };
    let length = format!("bufferlen {}", number(loaded.bufferlen.value));
    match (
        origin(&loaded.queuelimit.origin),
        origin(&loaded.bufferlen.origin),
    ) {
        (first, second) if first == second => format!("{limit} and {length} ({first})"),
        (first, second) => format!("{limit} ({first}) and {length} ({second})"),
    }
}

/// `file:line`.
pub fn line_of(place: &Place) -> String {
    format!("{}:{}", place.file.display(), place.line)
}

/// How the verdict turns on an assumption, if an alternative was found to turn it.
pub fn turn(report: &Report, relevant: &Relevant) -> Option<String> {
    let other = if report.finding.hang.is_some() {
        "is safe"
    } else {
        "can hang"
    };
    let turn = relevant.turned_by.as_ref()?;
    Some(format!("it {other} if {}", turn.text))
}

/// Where the override lines belong.
pub fn where_to_override(loaded: &Loaded) -> Option<String> {
    match &loaded.format {
        Format::Stream { overrides, .. } => Some(format!(
            "overrides go under `nodes:` in {}",
            overrides.display()
        )),
        _ => None,
    }
}

/// The last line: the best remedy of a hang, or what would settle an `unknown`.
pub fn help(report: &Report) -> Option<String> {
    let raise = format!(
        "raise the budget (`--steps {} --states {}`)",
        report.budget.steps.max(1_000).saturating_mul(10),
        report.budget.states.max(1_000).saturating_mul(4),
    );
    Some(match (report.finding.verdict, &report.finding.withheld) {
        (Verdict::Safe, _) => return None,
        (Verdict::Unknown, Some(withheld)) if withheld.hanging.is_some() => withheld.help(),
        (Verdict::Unknown, _) if report.finding.interrupted => {
            "run it again, and let it finish".into()
        }
        (Verdict::Unknown, Some(withheld)) if withheld.readings.is_empty() => {
            format!("settle the doubts, or {raise}")
        }
        (Verdict::Unknown, Some(withheld)) => format!("{}; or {raise}", withheld.help()),
        (Verdict::Unknown, None) if report.loaded.sizes.is_empty() => {
            format!("{raise}, or check it with fewer threads or smaller counts")
        }
        (Verdict::Unknown, None) => format!("{raise}, or check a smaller input with `--rows`"),
        _ => advice::best(report),
    })
}

/// The report's first word: its verdict, unless a slip hides a hang.
pub fn answer(report: &Report) -> &'static str {
    match Status::of(&report.finding) {
        Status::BadInput => "error",
        _ => report.finding.verdict.as_str(),
    }
}
