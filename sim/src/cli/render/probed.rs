//! What `probe` prints.

use std::path::Path;

use forebay_engine::fix::{Change, Remedy};
use forebay_model::process::{Capacity, Place};
use forebay_model::words::{count, list, name, number};
use forebay_sim::probe::{Confirmation, Note, Probed, Purpose, Run};
use forebay_sim::{Process, Verdict};
use serde_json::{Map, Value, json};

use super::json_text::extend;
use super::snippet::Diagnostic;
use super::{advice, json, prose, text};
use crate::report::Report;

/// The trials that a `safe` spells out. Its JSON has them all.
const TRIALS_SHOWN: usize = 4;

fn title(program: &Path, probed: &Probed) -> String {
    let who = program.file_name().unwrap_or_default().to_string_lossy();
    format!("{} {}", name(&who), probed.claim())
}

pub fn text(program: &Path, probed: &Probed, report: Option<&Report>) -> String {
    let mut told = Diagnostic::new(text::level(probed.verdict), &title(program, probed));
    if let Some((report, hang)) = report.and_then(|own| Some((own, own.finding.hang.as_ref()?))) {
        text::waits(&mut told, &report.loaded.process, hang);
    }
    for Note { message, place, .. } in probed.reasons.iter().chain(&probed.notes) {
        told.point(place.as_ref(), message);
    }
    runs(&mut told, probed);
    if probed.verdict == Verdict::Safe {
        told.line(
            "covers",
            "only what these runs did: a path that they never took is not covered",
        );
    }
    match probed.confirmation {
        Some(Confirmation::Exact) => told.line(
            "confirmed",
            "it hung at that size, and finished with one row fewer",
        ),
        Some(Confirmation::Finished) => told.line("not confirmed", "it finished at that size"),
        Some(_) => told.line("not confirmed", "it hung well below the predicted size too"),
        None => {}
    }
    if let Some(help) = help(probed, report) {
        told.line("help", &help);
    }
    told.render() + &report.map(text::other_hangs).unwrap_or_default()
}

fn runs(told: &mut Diagnostic, probed: &Probed) {
    let of = |purpose: Purpose| probed.runs.iter().filter(move |run| run.purpose == purpose);
    let finished = of(Purpose::AsWritten).filter(|run| !run.hung);
    let mut line = count(probed.runs.len() as u64, "run");
    if let sizes @ [_, ..] = &Vec::from_iter(finished.map(|run| number(run.rows)))[..] {
        line += &format!(
            "; as written it finished with {} rows",
            list(sizes.iter().cloned())
        );
    }
    told.line("runs", &line);
    let passed = of(Purpose::Tightened).filter(|run| !run.hung && probed.verdict == Verdict::Safe);
    for run in passed.take(TRIALS_SHOWN) {
        told.continued(&format!("and with {run}"));
    }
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
            draft.channels.get(own).and_then(|own| own.place.as_ref()),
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
            draft.queues.get(own).and_then(|own| own.place.as_ref()),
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
    let each = |(own, capacity, place): (&String, Capacity, Option<&Place>)| {
        let which = place.map_or_else(
            || name(own),
            |place| format!("the channel made at {}", prose::line_of(place)),
        );
        match capacity {
            Capacity::Items(items) => format!("give {which} a capacity of {}", number(items)),
            Capacity::Unbounded => format!("make {which} unbounded"),
        }
    };
    Some(list(changes(process, remedy).into_iter().map(each))).filter(|edit| !edit.is_empty())
}

fn help(probed: &Probed, report: Option<&Report>) -> Option<String> {
    let Some(report) = report else {
        return (probed.verdict == Verdict::Unknown && probed.model.is_some())
            .then(|| "`--model FILE` writes the model so far, which you can mend and give to `forebay check`".into());
    };
    report.finding.hang.as_ref()?;
    let remedies = report
        .fix
        .iter()
        .flat_map(|fix| &fix.remedies)
        .filter(|remedy| remedy.any_size);
    let edits = Vec::from_iter(remedies.filter_map(|remedy| edit(report, remedy)));
    Some(match &edits[..] {
        [] => "no capacity was found that cures it at every size: remove one of the waits above"
            .into(),
        [only] => format!("{only}, or remove one of the waits above"),
        [first, .., last] => format!("{first}, or {last}"),
    })
}

pub fn json(program: &Path, probed: &Probed, report: Option<&Report>) -> Value {
    let bare = || json!({"verdict": null, "message": null, "basis": null, "file": program.to_string_lossy()});
    let mut keys = report.map_or_else(bare, json::check);
    let notes = |notes: &[Note]| -> Value {
        let note =
            |own: &Note| json!({"message": own.message, "place": json::place(own.place.as_ref())});
        notes.iter().map(note).collect()
    };
    let run = |run: &Run| {
        let capacities = run
            .capacities
            .iter()
            .map(|(own, rows)| (own.clone(), json!(rows)));
        json!({"rows": run.rows, "purpose": run.purpose.as_str(), "capacities": Map::from_iter(capacities), "hung": run.hung})
    };
    let own = json!({
        "verdict": probed.verdict.as_str(),
        "message": title(program, probed),
        "help": help(probed, report),
        "hung_at": probed.hung_at,
        "confirmed": probed.confirmation.map(|seen| seen == Confirmation::Exact),
        "reasons": notes(&probed.reasons),
        "notes": notes(&probed.notes),
        "runs": probed.runs.iter().map(run).collect::<Value>(),
    });
    extend(&mut keys, own);
    if let Some((report, fix)) = report.and_then(|own| Some((own, own.fix.as_ref()?))) {
        for (position, remedy) in fix.remedies.iter().enumerate() {
            let lines = changes(&report.loaded.process, remedy).into_iter().map(|(own, capacity, place)| {
                json!({"channel": own, "capacity": json::capacity(capacity), "place": json::place(place)})
            });
            let told = &mut keys["fix"]["remedies"][position];
            told["lines"] = lines.collect();
            if let Some(edit) = edit(report, remedy) {
                (told["message"], told["no_patch"]) = (
                    edit.clone().into(),
                    format!("the change is in the program: {edit}").into(),
                );
            }
        }
    }
    if probed.verdict != Verdict::Safe {
        keys["hangs_from"] = probed.hangs_from.into();
    }
    keys
}
