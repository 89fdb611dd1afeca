//! Remedies in words.

use forebay_engine::fix::{Change, Fix, Lasts, Limit, Remedy, SafeLimit};
use forebay_engine::what_if::limits_matter;
use forebay_model::process::Capacity;
use forebay_model::words::{self, count, name, number};
use forebay_read::{Format, Loaded, Origin};
use forebay_sim::{Cause, Verdict};

use super::{capacities, edits, memory};
use crate::report::Report;

/// One remedy, for a person to carry out.
pub struct Advice {
    /// An imperative, in lower case.
    pub title: String,
    pub details: Vec<String>,
    /// The lines that say the same in a file. The patch has replaced them everywhere but in JSON.
    pub paste: Vec<String>,
}

/// The first line of `fix`.
pub fn headline(loaded: &Loaded, verdict: Verdict, fix: &Fix) -> String {
    let who = name(loaded.process.name());
    let sizes = sizes(loaded).map_or_else(String::new, |sizes| format!(" with {sizes}"));
    if !limits_matter(&loaded.process) {
        return capacities::headline(&who, &sizes, verdict, fix);
    }
    let is_roomy = fix.remedies.iter().any(|remedy| remedy.change.is_room());
    match fix.limit {
        Limit::Found(limit) => {
            let found = if limit.smallest { "" } else { " found" };
            format!(
                "the smallest safe queuelimit{found} for {who}{sizes} is {}",
                number(limit.rows)
            )
        }
        Limit::NoneHelps if is_roomy => format!("no `system` queuelimit cures {who}{sizes}"),
        Limit::NoneHelps if is_room_useless(fix) => {
            format!("{who} hangs at every queuelimit, and with none")
        }
        _ if is_room_useless(fix) => format!("{who} can hang with no limit at all{sizes}"),
        Limit::NoneHelps => format!("no `system` queuelimit cures {who}{sizes}"),
        Limit::Outgrown { .. } if is_cured_by_room(fix) => {
            format!("no `system` queuelimit makes {who} safe for all sizes")
        }
        Limit::Outgrown { .. } => format!("no queuelimit makes {who} safe for all sizes"),
        _ if fix.remedies.is_empty() => format!("no safe queuelimit was found for {who}"),
        _ => format!("{who} can be made safe, though no `system` queuelimit was found to do it"),
    }
}

/// Whether it hangs with all the room there can be, and no other amount was found safe.
fn is_room_useless(fix: &Fix) -> bool {
    fix.hangs_unbounded && !fix.remedies.iter().any(|remedy| remedy.change.is_room())
}

/// Whether some bounded amount of room serves all sizes.
fn is_cured_by_room(fix: &Fix) -> bool {
    (fix.remedies.iter()).any(|remedy| remedy.change.is_room() && remedy.lasts() == Lasts::ForGood)
}

/// The known sizes, if there are any.
fn sizes(loaded: &Loaded) -> Option<String> {
    let known = forebay_engine::what_if::known_sizes(&loaded.process);
    let named = known
        .iter()
        .map(|(node, rows)| (&loaded.process.nodes()[*node].name, rows));
    (!known.is_empty()).then(|| words::sizes(named))
}

/// What else there is to say of the `system` limit, each with a word for its topic.
pub fn facts(loaded: &Loaded, fix: &Fix) -> Vec<(&'static str, String)> {
    if !limits_matter(&loaded.process) {
        return Vec::new();
    }
    let need = need(fix).map(|need| ("need", need));
    need.into_iter()
        .chain(larger_limits(fix).map(|warning| ("warning", warning)))
        .collect()
}

/// Whether the need is constant or grows with the input. [`Fix::need`] speaks only of one limit for all
/// queues, so there is nothing to say where the cure is other room.
fn need(fix: &Fix) -> Option<String> {
    let mut changes = fix.remedies.iter().map(|remedy| &remedy.change);
    Some(match fix.need {
        _ if changes
            .clone()
            .any(|change| matches!(change, Change::Capacities { .. })) =>
        {
            return None;
        }
        Limit::Found(limit) => format!(
            "constant: {} on each limited queue is safe at any input size",
            count(limit.rows, "row")
        ),
        _ if is_cured_by_room(fix) => return None,
        _ if is_room_useless(fix) => {
            "more room does not help; what the nodes do has to change".into()
        }
        Limit::Outgrown { up_to } if fix.limit.rows().is_some() => format!(
            "grows with the input: some limit serves this size, but none serves all sizes (proved up to a limit of {})",
            large(up_to)
        ),
        Limit::Outgrown { up_to } => format!(
            "grows with the input, so no limit is safe for all sizes (proved up to a limit of {})",
            large(up_to)
        ),
        Limit::NotFound {
            hangs_at: Some(limit),
            ..
        } => format!(
            "seems to grow with the input: even a limit of {} can hang",
            large(limit)
        ),
        Limit::NoneHelps if fix.limit.rows().is_some() || changes.any(Change::is_room) => {
            "no one limit for all queues is safe at all sizes".into()
        }
        Limit::NoneHelps => return None,
        _ => "whether it grows with the input was not decided; `--steps` raises the budget".into(),
    })
}

/// `10^15`.
fn large(value: u64) -> String {
    match value.checked_ilog10() {
        Some(zeros) if 10u64.pow(zeros) == value => format!("10^{zeros}"),
        _ => number(value),
    }
}

/// A warning, where a limit above the safe one is not known to be safe too.
fn larger_limits(fix: &Fix) -> Option<String> {
    match fix.limit {
        Limit::Found(SafeLimit {
            hangs_again: Some(again),
            ..
        }) => Some(format!(
            "a larger limit can hang again: {} does",
            number(again)
        )),
        Limit::Found(SafeLimit {
            monotone: false, ..
        }) => Some(
            "a larger limit may hang again, as races decide; check the one that you choose".into(),
        ),
        _ => None,
    }
}

/// The `help:` line of a hang.
pub fn best(report: &Report) -> String {
    let fix = report.fix.as_ref();
    let is_stream = matches!(report.loaded.format, Format::Stream { .. });
    // VOR Stream cannot set the limit of one queue.
    let usable =
        |remedy: &Remedy| !(is_stream && matches!(remedy.change, Change::QueueLimits { .. }));
    // Of those that last longest, one that has a patch.
    let first = fix.and_then(|fix| {
        let offered = fix
            .each()
            .filter(|(remedy, patch)| patch.is_ok() || usable(remedy));
        let best = offered.min_by_key(|(remedy, patch)| (remedy.lasts(), patch.is_err()))?;
        Some((fix, best.0, best.1.is_ok()))
    });
    if let Some((fix, first, has_patch)) = first {
        let scope = match (report.loaded.sizes.is_empty(), first.any_size) {
            (true, _) => "proved safe",
            (_, true) => "safe at any input size",
            (_, false) if first.hangs_later => "safe at this size, but it only puts the hang off",
            (_, false) => "safe at this size",
        };
        let cost = match first.lifts_a_bound {
            true => ", but it removes a bound on memory",
            false => "",
        };
        let more = match first.change {
            Change::SystemLimit(rows)
                if fix
                    .safe_limit(rows)
                    .is_some_and(|safe_limit| !safe_limit.smallest) =>
            {
                "; `forebay fix` looks for a smaller one"
            }
            _ if first.lasts() != Lasts::ForGood => "; `forebay fix` looks further",
            _ if has_patch => "; `forebay fix --patch` prints the edit",
            _ => "",
        };
        let flags = match &first.change {
            Change::Capacities {
                capacities, limits, ..
            } if limits.is_empty() => format!(", as `{}` does", capacities::typed(capacities)),
            _ => String::new(),
        };
        return format!(
            "{}{flags} ({scope}{cost}){more}",
            remedy(&report.loaded, fix, first).title
        );
    }
    if let Some(panic) = report.finding.hang.as_ref().and_then(|hang| hang.panic) {
        let channel = name(&report.loaded.process.queues()[panic.queue].name);
        return match panic.closes {
            true => format!("close {channel} only once, as `sync.Once` does"),
            false => format!("close {channel} only after its last send"),
        };
    }
    if let Some(hang) = report
        .finding
        .hang
        .as_ref()
        .filter(|_| has_no_cure(&report.loaded, fix.map(|cures| &cures.fix)))
    {
        return capacities::no_cure(hang).into();
    }
    let cause = report.finding.hang.as_ref().map(|hang| hang.cause);
    let limit = fix
        .map(|fix| fix.limit)
        .filter(|_| limits_matter(&report.loaded.process));
    let is_useless = fix.is_some_and(|fix| fix.hangs_unbounded);
    match (limit, cause) {
        (_, Some(Cause::Livelock)) if is_useless => {
            "no limit helps: give the nodes above a way to stop"
        }
        _ if is_useless => "no limit helps: remove one of the waits above",
        (Some(Limit::Outgrown { .. }), _) => {
            "no `system` limit is safe for all sizes; `forebay fix` looks for other remedies"
        }
        _ => "no remedy was found in a quick look; `forebay fix` looks further",
    }
    .into()
}

/// Whether it has capacities or permits, and hangs with all the room that they can have.
fn has_no_cure(loaded: &Loaded, fix: Option<&Fix>) -> bool {
    let draft = loaded.process.draft();
    let has_capacities = !draft.channels.is_empty() || !draft.permits.is_empty();
    fix.is_some_and(|fix| fix.hangs_unbounded)
        && (has_capacities || !limits_matter(&loaded.process))
}

/// What `fix` says where it lists no remedy.
pub fn no_remedy(verdict: Verdict, fix: &Fix, complete: bool) -> &'static str {
    match verdict {
        Verdict::Safe => "nothing has to change",
        _ if fix.hangs_unbounded || complete => {
            "`forebay check` shows the run that fails, in which some step has to change"
        }
        _ => "no remedy was found; `--steps` and `--states` raise the budget",
    }
}

pub fn remedy(loaded: &Loaded, fix: &Fix, remedy: &Remedy) -> Advice {
    let told = |(title, details): (String, Vec<String>)| Advice {
        title,
        details,
        paste: Vec::new(),
    };
    let mut advice = match &remedy.change {
        &Change::SystemLimit(rows) => system_limit(loaded, fix, rows),
        Change::QueueLimits { limits, lowest, .. } => queue_limits(loaded, limits, *lowest),
        Change::Capacities {
            capacities,
            limits,
            lowest,
            ..
        } => with_capacities(loaded, capacities, limits, *lowest),
        Change::TurnJoins(joins) => told(edits::turned(loaded, joins)),
        Change::ReadTwice {
            queues,
            sources,
            nodes,
            ..
        } => told(edits::read_again(loaded, remedy, queues, sources, nodes)),
        Change::Spill { inputs, .. } => told(edits::spilled(loaded, remedy, inputs)),
        Change::Scripts(rewrites) => told(edits::rewritten(rewrites)),
        Change::Memory {
            bufferlen,
            queuelimit,
            limits,
            bytes,
            longest,
            ..
        } => {
            let longer = if *longest {
                "longer buffers do not fit"
            } else {
                "no longer buffers were found safe"
            };
            let longer = (loaded.bufferlen.origin != Origin::Flag).then(|| longer.to_owned());
            let details = [format!("that is {} at most", memory::size(*bytes))]
                .into_iter()
                .chain(longer);
            told((
                format!("set {}", memory::settings(*bufferlen, *queuelimit, limits)),
                details.collect(),
            ))
        }
        other => unreachable!("{other:?} has no words"),
    };
    let first = [proof(loaded, remedy)].into_iter().chain(drawback(remedy));
    advice.details.splice(..0, first);
    advice
}

fn proof(loaded: &Loaded, remedy: &Remedy) -> String {
    let scope = match (loaded.sizes.is_empty(), remedy.any_size) {
        (true, _) => "",
        (_, true) => " at any input size",
        (_, false) => " at this size",
    };
    let is_of_queues = !matches!(
        remedy.change,
        Change::Scripts(_) | Change::Capacities { .. }
    );
    match remedy.rows_in_memory() {
        _ if !is_of_queues || remedy.lifts_a_bound => format!("proved safe{scope}"),
        Some(rows) => format!(
            "proved safe{scope}; queues and buffers hold at most {} rows",
            number(rows)
        ),
        None => format!("proved safe{scope}; a queue with no limit can grow with the input"),
    }
}

/// Why a remedy is no cure for good.
fn drawback(remedy: &Remedy) -> Option<String> {
    let told = match remedy.lasts() {
        Lasts::ForGood => return None,
        Lasts::AtThisSize if remedy.hangs_later => {
            "it only puts the hang off: an input of another size hangs again"
        }
        Lasts::AtThisSize => "it may only put the hang off: other sizes were not decided",
        Lasts::WhileMemoryDoes => {
            "it removes a bound: memory can grow with the input until it runs out"
        }
    };
    Some(told.into())
}

fn system_limit(loaded: &Loaded, fix: &Fix, rows: u64) -> Advice {
    let (mut details, mut pasted) = (Vec::new(), rows);
    let limit = fix.safe_limit(rows);
    if let Some(limit) = limit {
        details.extend(match limit.hangs_below {
            Some(below) if limit.smallest => Some(format!("a limit of {} can hang", number(below))),
            _ if limit.smallest => None,
            _ => Some("it is the smallest found; a smaller one may be safe".into()),
        });
        if let Some(rounded) = limit.rounded.filter(|&rounded| rounded != rows) {
            details.push(format!(
                "{} is the next multiple of the buffer length, and is proved safe too",
                number(rounded)
            ));
            pasted = rounded;
        }
    }
    let bufferlen = loaded.bufferlen.value;
    let line = match loaded.format {
        Format::Stream { .. } => {
            format!(r#""system": {{"bufferlen": {bufferlen}, "queuelimit": {pasted}}}"#)
        }
        _ => format!("system: {{bufferlen: {bufferlen}, queuelimit: {pasted}}}"),
    };
    let title = match (rows, limit) {
        (0, _) => "switch the queuelimit off".into(),
        (_, Some(SafeLimit { monotone: true, .. })) => {
            format!("set queuelimit to {} or more", number(rows))
        }
        _ => format!("set queuelimit to {}", number(rows)),
    };
    Advice {
        title,
        details,
        paste: vec![line],
    }
}

fn queue_limits(loaded: &Loaded, limits: &[(String, u64)], lowest: bool) -> Advice {
    let (unlimited, raised): (Vec<_>, Vec<_>) = limits.iter().partition(|(_, rows)| *rows == 0);
    let (mut parts, mut details) = (Vec::new(), Vec::new());
    if !raised.is_empty() {
        let each = raised
            .iter()
            .map(|(queue, rows)| format!("{} to {}", name(queue), number(*rows)));
        parts.push(format!("raise the limit of {}", words::list(each)));
        details.push(
            match (lowest, raised.len()) {
                (true, 1) => "one row less can hang",
                (true, _) => "one row less on any of them can hang",
                (false, _) => "no smaller limits were found, but some may be safe",
            }
            .into(),
        );
    }
    if !unlimited.is_empty() {
        let each = unlimited.iter().map(|(queue, _)| name(queue));
        parts.push(format!("leave {} unlimited", words::list(each)));
    }
    let mut paste = Vec::new();
    if loaded.format == Format::Yaml {
        paste.push("queues:".into());
        paste.extend(limits.iter().map(|(queue, rows)| {
            format!(
                "  {}: {{queuelimit: {rows}}}",
                forebay_read::yaml_scalar(queue)
            )
        }));
    }
    Advice {
        title: parts.join(", and "),
        details,
        paste,
    }
}

fn with_capacities(
    loaded: &Loaded,
    capacities: &[(String, Capacity)],
    limits: &[(String, u64)],
    lowest: bool,
) -> Advice {
    let draft = loaded.process.draft();
    let (mut title, mut paste) = (
        capacities::imperative(draft, capacities),
        capacities::lines(draft, capacities),
    );
    let bounded = capacities
        .iter()
        .filter(|(_, capacity)| *capacity != Capacity::Unbounded)
        .count();
    let mut details = Vec::from_iter(
        match (
            lowest,
            bounded + limits.iter().filter(|(_, rows)| *rows > 0).count(),
        ) {
            (_, 0) => None,
            (true, 1) => Some("one less can hang".into()),
            (true, _) => Some("one less on any of them can hang".into()),
            (false, _) => Some("nothing smaller was found safe, but it may be".into()),
        },
    );
    if limits.is_empty() {
        details.push(format!("try it with `{}`", capacities::typed(capacities)));
    } else {
        let queues = queue_limits(loaded, limits, lowest);
        title += &format!(", and {}", queues.title);
        paste.extend(queues.paste);
    }

    Advice {
        title,
        details,
        paste,
    }
}
