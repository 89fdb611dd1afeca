//! What `probe` prints.

pub mod waits;

use std::path::Path;

use annotate_snippets::Level;
use forebay_engine::fix::{Change, Remedy};
use forebay_model::process::{Capacity, Place};
use forebay_model::words::{count, list, name, number};
use forebay_sim::Process;
use forebay_sim::probe::{Confirmation, Cure, Note, Probed, Purpose, Run, Verdict};
use serde_json::{Map, Value, json};

use super::json_text::extend;
use super::snippet::Diagnostic;
use super::{advice, json, prose, text};
use crate::report::Report;

fn title(program: &Path, probed: &Probed) -> String {
    let who = program.file_name().unwrap_or_default().to_string_lossy();
    format!("{} {}", name(&who), probed.claim())
}

pub fn text(program: &Path, probed: &Probed, report: Option<&Report>) -> String {
    let level = match probed.verdict {
        Verdict::Passed => Level::NOTE,
        Verdict::MayHang => Level::ERROR,
        Verdict::Unknown => Level::WARNING,
    };
    let mut told = Diagnostic::new(
        level.with_name(probed.verdict.as_str()),
        &title(program, probed),
    );
    for Note { message, place, .. } in &probed.reasons {
        match place {
            Some(place) => told.point(Some(place), message),
            None => told.line("cause", message),
        }
    }
    let predicted = report.and_then(|report| Some((report, report.finding.hang.as_ref()?)));
    match predicted.filter(|_| probed.blocked.is_empty()) {
        Some((report, hang)) => text::waits(&mut told, &report.loaded.process, hang),
        None => waits::point_at(&mut told, &probed.blocked),
    }
    for Note { message, place, .. } in &probed.notes {
        told.point(place.as_ref(), message);
    }
    told.line("runs", &runs(probed));
    if probed.verdict == Verdict::Passed {
        told.line(
            "covers",
            "only what these runs did: a path that they never took is not covered",
        );
    }
    for help in helps(probed, report) {
        told.line("help", &help);
    }
    told.render() + &report.map(text::other_hangs).unwrap_or_default()
}

fn runs(probed: &Probed) -> String {
    let largest = |purpose: Purpose| {
        let finished = probed
            .runs
            .iter()
            .filter(|run| run.finished && run.purpose == purpose);
        finished.max_by_key(|run| run.rows).map(Run::to_string)
    };
    let outcome = match (probed.verdict, probed.hung_at) {
        (_, Some(rows)) => format!("it hung with {}", count(rows, "row")),
        (Verdict::MayHang, None) => format!(
            "it finished with up to {}, so the hang is its model's, which `--confirm` tries",
            count(probed.largest_finished.unwrap_or(0), "row")
        ),
        _ => {
            let kinds = [
                Purpose::AsWritten,
                Purpose::OneCore,
                Purpose::SmallChannels,
                Purpose::SmallPipes,
            ];
            match Vec::from_iter(kinds.into_iter().filter_map(largest)) {
                all if all.is_empty() => "none finished".into(),
                all => format!("it finished with {}", all.join("; with ")),
            }
        }
    };
    format!("{}; {outcome}", count(probed.runs.len() as u64, "run"))
}

/// The capacities that a remedy changes, with where each channel is made.
fn changes<'a>(
    process: &'a Process,
    remedy: &'a Remedy,
) -> Vec<(&'a String, Capacity, Option<&'a Place>)> {
    let (capacities, limits): (&[_], &[_]) = match &remedy.change {
        Change::Capacities {
            capacities, limits, ..
        } => (capacities, limits),
        Change::QueueLimits { limits, .. } => (&[], limits),
        _ => (&[], &[]),
    };
    let draft = process.draft();
    let channels = capacities.iter().map(|(own, capacity)| {
        (
            own,
            *capacity,
            draft
                .channels
                .get(own)
                .and_then(|channel| channel.place.as_ref()),
        )
    });
    let queues = limits.iter().map(|(own, limit)| {
        let capacity = if *limit == 0 {
            Capacity::Unbounded
        } else {
            Capacity::Items(*limit)
        };
        (
            own,
            capacity,
            draft.queues.get(own).and_then(|queue| queue.place.as_ref()),
        )
    });
    channels.chain(queues).collect()
}

/// A remedy as an edit of the program.
fn edit(report: &Report, remedy: &Remedy) -> Option<String> {
    let process = &report.loaded.process;
    if let Change::Scripts(_) = remedy.change {
        return Some(advice::remedy(&report.loaded, report.fix.as_ref()?, remedy).title);
    }
    let each = |(channel, capacity, place): (&String, Capacity, Option<&Place>)| {
        let which = place.map_or_else(
            || name(channel),
            |place| format!("the channel made at {}", prose::line_of(place)),
        );
        match capacity {
            Capacity::Items(items) => format!("give {which} a capacity of {}", number(items)),
            Capacity::Unbounded => format!("make {which} unbounded"),
        }
    };
    Some(list(changes(process, remedy).into_iter().map(each))).filter(|edit| !edit.is_empty())
}

/// A cure that was tried comes last. A model's change of the scripts is more exact than the usual cure.
fn helps(probed: &Probed, report: Option<&Report>) -> Vec<String> {
    let remedies = report
        .and_then(|report| report.fix.as_ref())
        .into_iter()
        .flat_map(|fix| &fix.remedies);
    let mut rewrites =
        remedies.filter(|remedy| remedy.any_size && matches!(remedy.change, Change::Scripts(_)));
    let rewrite = rewrites.find_map(|remedy| edit(report?, remedy));
    let cures = probed
        .cures
        .iter()
        .filter(|cure| cure.tried.is_some() || rewrite.is_none());
    let rewrite = rewrite
        .iter()
        .map(|edit| format!("{edit} (proved of the model, not tried)"));
    let mut all = Vec::from_iter(rewrite.chain(cures.map(Cure::to_string)));
    match probed.verdict {
        Verdict::MayHang if all.is_empty() && (report.is_some() || !probed.blocked.is_empty()) => {
            all.push("remove one of the waits above".into())
        }
        Verdict::Unknown if probed.largest_finished.is_some() => all.push(
            "larger runs may settle it: `--up-to` and `--run-time` set how far they go".into(),
        ),
        _ => {}
    }
    all
}

/// Whether the program finished with no bound on just the channels that a remedy takes it from.
fn was_tried(probed: &Probed, changes: &[(&String, Capacity, Option<&Place>)]) -> bool {
    let is_it = |cure: &Cure| {
        let is_in = |(_, capacity, place): &(_, Capacity, Option<&Place>)| {
            *capacity == Capacity::Unbounded
                && place.is_some_and(|place| cure.unbounded.contains(place))
        };
        cure.tried.is_some() && changes.len() == cure.unbounded.len() && changes.iter().all(is_in)
    };
    probed.cures.iter().any(is_it)
}

pub fn json(program: &Path, probed: &Probed, report: Option<&Report>) -> Value {
    let bare = || json!({"verdict": null, "message": null, "basis": null, "file": program.to_string_lossy()});
    let mut keys = report.map_or_else(bare, json::check);
    let notes = |notes: &[Note]| -> Value {
        let note = |note: &Note| json!({"message": note.message, "place": json::place(note.place.as_ref())});
        notes.iter().map(note).collect()
    };
    let run = |run: &Run| {
        let capacities = run
            .capacities
            .iter()
            .map(|(channel, rows)| (channel.clone(), json!(rows)));
        json!({"rows": run.rows, "purpose": run.purpose.as_str(), "capacities": Map::from_iter(capacities), "hung": run.hung, "finished": run.finished})
    };
    let value = json!({
        "verdict": probed.verdict.as_str(),
        "message": title(program, probed),
        "help": Some(helps(probed, report).join(", or ")).filter(|all| !all.is_empty()),
        "hangs_from": probed.hangs_from,
        "hung_at": probed.hung_at,
        "condition": probed.on_one_core.then_some("one-core"),
        "largest_finished": probed.largest_finished,
        "model_covers_beyond": probed.model_covers_beyond(),
        "confirmed": probed.confirmation.map(|seen| seen == Confirmation::Hung),
        "cures": probed.cures.iter().map(|cure| json!({"message": cure.message, "tried": cure.tried.is_some()})).collect::<Value>(),
        "reasons": notes(&probed.reasons),
        "notes": notes(&probed.notes),
        "runs": probed.runs.iter().map(run).collect::<Value>(),
    });
    extend(&mut keys, value);
    if !probed.blocked.is_empty() || keys.get("blocked").is_none() {
        extend(&mut keys, waits::keys(&probed.blocked));
    }
    if let Some((report, fix)) = report.and_then(|report| Some((report, report.fix.as_ref()?))) {
        for (position, remedy) in fix.remedies.iter().enumerate() {
            let changes = changes(&report.loaded.process, remedy);
            let is_tried = was_tried(probed, &changes);
            let lines = changes.into_iter().map(|(channel, capacity, place)| {
                json!({"channel": channel, "capacity": json::capacity(capacity), "place": json::place(place)})
            });
            let told = &mut keys["fix"]["remedies"][position];
            (told["lines"], told["tried"]) = (lines.collect(), is_tried.into());
            if let Some(edit) = edit(report, remedy) {
                (told["message"], told["no_patch"]) = (
                    edit.clone().into(),
                    format!("the change is in the program: {edit}").into(),
                );
            }
        }
    }
    keys
}
