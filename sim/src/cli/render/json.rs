//! Reports for programs. docs/json.md lists the keys, which are part of the released interface.

use std::path::{Path, PathBuf};

use forebay_engine::fix::{Change, Fix, Limit, Remedy};
use forebay_engine::other_hangs::OtherHang;
use forebay_engine::what_if::Threshold;
use forebay_model::cycles::awaited;
use forebay_model::process::{Capacity, Doubt, Place, Rows};
use forebay_read::{Loaded, Origin, Setting, Size, SizeBasis};
use forebay_sim::{Basis, Blocked, Frame, Hang, Process, Verdict, Wait, Withheld};
use serde_json::{Map, Value, json};

use super::json_text::extend;
use super::{advice, capacities, memory, prose, text};
use crate::cli::checked::Checked;
use crate::cli::failure::Failure;
use crate::cli::status::Status;
use crate::report::{Cures, Patched, Relevant, Report};

pub fn place(place: Option<&Place>) -> Value {
    let keys = |place: &Place| json!({"file": place.file.to_string_lossy(), "line": place.line, "column": place.column});
    place.map(keys).into()
}

pub fn check(report: &Report) -> Value {
    let (process, finding) = (&report.loaded.process, &report.finding);
    let mut keys = json!({
        "verdict": finding.verdict.as_str(),
        "message": prose::title(report),
        "basis": basis(finding.basis),
    });
    if let Some(found) = &finding.hang {
        extend(&mut keys, hang(process, found));
        keys["near_limit"] = report.near_the_limit.into();
    }
    let is_undecided = finding.verdict == Verdict::Unknown && finding.withheld.is_none();
    if process.open_sources().next().is_some() && (finding.hang.is_some() || is_undecided) {
        keys["hangs_from"] = finding.hangs_from.into();
        keys["safe_below"] = finding.safe_below.into();
    }
    if finding.verdict == Verdict::Unknown {
        keys["undecided"] = names(process, &finding.undecided);
    }
    keys["withheld"] = finding.withheld.as_ref().map(withheld).into();
    if let Some(slip) =
        Failure::of_a_slip(process, finding).filter(|failure| failure.status == Status::BadInput)
    {
        keys["error"] = failure(&slip);
    }
    extend(&mut keys, inputs(&report.file, &report.loaded));
    let spent = finding.spent;
    let rest = json!({
        "other_hangs": report.other_hangs.iter().map(|other| other_hang(process, other)).collect::<Value>(),
        "other_sizes": other_sizes(process, &report.threshold),
        "assumptions": report.assumptions.iter().map(assumption).collect::<Value>(),
        "alternatives_decided": report.alternatives_decided,
        "fix": report.fix.as_ref().map(|found| fix(&report.loaded, found)),
        "help": prose::help(report),
        "spent": {"steps": spent.steps, "states": spent.states, "schedules": spent.schedules},
        "interrupted": finding.interrupted,
    });
    extend(&mut keys, rest);
    keys
}

pub fn many(checked: &[Checked], skipped: &[PathBuf], unchecked: &[PathBuf]) -> Value {
    let names =
        |files: &[PathBuf]| Value::from_iter(files.iter().map(|file| file.to_string_lossy()));
    let one = |checked: &Checked| {
        let mut keys = match checked.report() {
            Ok(report) => check(report),
            Err(why) => json!({"file": null, "error": failure(why)}),
        };
        keys["file"] = checked.file.to_string_lossy().into();
        if !checked.callers.is_empty() {
            keys["judged_through"] = checked
                .callers
                .iter()
                .map(|file| file.to_string_lossy())
                .collect();
            // They are the caller's, whose entry has them.
            keys["remarks"] = json!([]);
        }
        keys
    };
    let summary = text::tally(checked).map(|(word, files)| (word.to_owned(), files.into()));
    json!({
        "summary": Map::from_iter(summary),
        "files": checked.iter().map(one).collect::<Value>(),
        "skipped": names(skipped),
        "unchecked": names(unchecked),
    })
}

pub fn withheld(withheld: &Withheld) -> Value {
    let doubt = |(index, doubt): (usize, &Doubt)| {
        let reading = withheld.readings.get(index);
        json!({
            "code": doubt.code,
            "message": doubt.message,
            "place": place(doubt.place.as_ref()),
            "reading": reading.map(|reading| &reading.condition),
            "if_so": reading.map(|reading| &reading.edit),
            "if_not": doubt.confirm,
        })
    };
    let hidden = withheld.hanging.as_deref().and_then(|(process, finding)| {
        let mut keys = hang(process, finding.hang.as_ref()?);
        keys["hangs_from"] = finding.hangs_from.into();
        Some(keys)
    });
    json!({
        "doubts": withheld.doubts.iter().enumerate().map(doubt).collect::<Value>(),
        "hang": hidden,
    })
}

fn basis(basis: Basis) -> Option<&'static str> {
    match basis {
        Basis::Structure => Some("structure"),
        Basis::Counting => Some("counting"),
        Basis::Balance => Some("balance"),
        Basis::Parts => Some("parts"),
        Basis::OneRun => Some("one-run"),
        Basis::Schedule => Some("schedule"),
        Basis::Search => Some("search"),
        _ => None,
    }
}

/// What was read: the keys that every command's report has.
pub fn inputs(file: &Path, loaded: &Loaded) -> Value {
    let sizes = loaded
        .sizes
        .iter()
        .map(|of_source| (of_source.node.clone(), size(of_source)));
    let remarks = loaded.remarks.iter().map(|remark| {
        json!({
            "level": text::remark_level(remark),
            "code": remark.code,
            "message": remark.message,
            "place": place(remark.place.as_ref()),
        })
    });
    json!({
        "file": file.to_string_lossy(),
        "process": loaded.process.name(),
        "sizes": sizes.collect::<Map<_, _>>(),
        "settings": {"bufferlen": setting(&loaded.bufferlen), "queuelimit": setting(&loaded.queuelimit)},
        "remarks": remarks.collect::<Value>(),
    })
}

fn size(size: &Size) -> Value {
    match (size.rows, &size.basis) {
        (Rows::Any, _) => json!({"kind": "any", "rows": null}),
        (Rows::Exactly(rows), SizeBasis::Counted(file)) => {
            json!({"kind": "counted", "rows": rows, "file": file.to_string_lossy()})
        }
        (Rows::Exactly(rows), _) => json!({"kind": "given", "rows": rows}),
    }
}

fn setting(setting: &Setting) -> Value {
    let (origin, at) = match &setting.origin {
        Origin::File(at) => ("file", Some(at)),
        Origin::Flag => ("flag", None),
        _ => ("default", None),
    };
    json!({"value": setting.value, "origin": origin, "place": place(at)})
}

pub fn hang(process: &Process, hang: &Hang) -> Value {
    let entries = hang
        .blocked
        .iter()
        .map(|wait| blocked(process, wait, &hang.last));
    json!({
        "cause": hang.cause.as_str(),
        "blocked": entries.collect::<Value>(),
        "cycle": hang.cycle,
        "circling": names(process, &hang.circling),
        "panic": hang.panic.map(|panic| json!({
            "node": process.nodes()[panic.node].name,
            "channel": process.queues()[panic.queue].name,
            "on": if panic.closes { "close" } else { "send" },
        })),
        "witness_sizes": hang.witness.sizes(),
    })
}

fn other_hang(process: &Process, other: &OtherHang) -> Value {
    let waits = other
        .cycle
        .iter()
        .map(|wait| blocked(process, wait, &other.last));
    json!({
        "message": prose::other_hang(process, other),
        "cause": other.cause.as_str(),
        "blocked": waits.collect::<Value>(),
        "witness_sizes": other.sizes,
        "after_cure": !other.only_after.is_empty(),
        "given_room": other.only_after,
    })
}

pub fn names(process: &Process, nodes: &[usize]) -> Value {
    nodes
        .iter()
        .map(|&node| process.nodes()[node].name.as_str())
        .collect()
}

/// One wait, at the moment `last`.
fn blocked(process: &Process, blocked: &Blocked, last: &Frame) -> Value {
    let node = &process.nodes()[blocked.node];
    let on_queue = |on: &str, copy: usize| {
        let queue = process.queue_of(copy);
        let mut keys = json!({"on": on, "queue": queue.name, "waiting": last.waiting[copy], "limit": queue.limit});
        if let Some(declared) = queue.capacity {
            keys["capacity"] = capacity(declared);
        }
        keys
    };
    let wait = match blocked.on {
        Wait::Send { copy, rows } => {
            let mut keys = on_queue("send", copy);
            keys["sending"] = rows.into();
            keys
        }
        Wait::Receive { copy } => on_queue("receive", copy),
        Wait::After { .. } => json!({"on": "after"}),
        Wait::Acquire {
            permits,
            count,
            ref holders,
            behind,
        } => json!({
            "on": "acquire",
            "permits": process.permits()[permits].name,
            "count": count,
            "free": last.free[permits],
            "holders": names(process, holders),
            "behind": behind.map(|node| &process.nodes()[node].name),
        }),
        Wait::When {
            variable,
            is,
            value,
        } => json!({
            "on": "when",
            "variable": process.variables()[variable].name,
            "is": is.as_str(),
            "value": value,
            "now": last.values[variable],
        }),
        ref other => unreachable!("{other:?} has no JSON form"),
    };
    let mut keys = json!({"node": node.name});
    extend(&mut keys, wait);
    let rest = json!({
        "nodes": names(process, awaited(process, &blocked.on)),
        "threads": blocked.threads,
        "place": place(node.place.as_ref()),
    });
    extend(&mut keys, rest);
    keys
}

pub fn capacity(capacity: Capacity) -> Value {
    match capacity {
        Capacity::Items(items) => items.into(),
        Capacity::Unbounded => "unbounded".into(),
    }
}

fn other_sizes(process: &Process, threshold: &Threshold) -> Value {
    match threshold {
        Threshold::NotAsked => Value::Null,
        Threshold::SafeAtAnySize => json!({"kind": "safe"}),
        Threshold::HangsFrom { source, rows } => {
            let source = source.map(|source| &process.nodes()[source].name);
            json!({"kind": "hangs-from", "rows": rows, "source": source})
        }
        Threshold::HangsAt(sizes) => json!({"kind": "hangs-at", "sizes": sizes}),
        Threshold::SafeBelow(rows) => json!({"kind": "unknown", "safe_below": rows}),
    }
}

fn assumption(relevant: &Relevant) -> Value {
    let assumption = &relevant.assumption;
    json!({
        "node": assumption.node,
        "kind": assumption.key,
        "text": assumption.text,
        "place": place(assumption.place.as_ref()),
        "override": relevant.override_line(),
        "turns_if": relevant.turned_by.as_ref().map(|turn| &turn.text),
    })
}

pub fn fix(loaded: &Loaded, fix: &Cures) -> Value {
    let left_out = |(rejected, why): &(Remedy, String)| json!({"message": advice::remedy(loaded, fix, rejected).title, "why": why});
    json!({
        "limit": limit(fix.limit),
        "need": limit(fix.need),
        "hangs_unbounded": fix.hangs_unbounded,
        "remedies": fix.each().map(|(found, patched)| remedy(loaded, fix, found, patched)).collect::<Value>(),
        "left_out": fix.left_out.iter().map(left_out).collect::<Value>(),
    })
}

fn limit(limit: Limit) -> Value {
    match limit {
        Limit::Found(limit) => json!({
            "kind": "found",
            "rows": limit.rows,
            "smallest": limit.smallest,
            "rounded": limit.rounded,
            "monotone": limit.monotone,
            "hangs_again": limit.hangs_again,
        }),
        Limit::Outgrown { up_to } => json!({"kind": "grows", "hangs_up_to": up_to}),
        Limit::NoneHelps => json!({"kind": "none"}),
        Limit::NotFound { hangs_at, .. } => json!({"kind": "unknown", "hangs_at": hangs_at}),
        other => unreachable!("{other:?} has no JSON form"),
    }
}

fn remedy(loaded: &Loaded, fix: &Fix, remedy: &Remedy, patched: &Patched) -> Value {
    let mut keys = match &remedy.change {
        Change::SystemLimit(rows) => json!({"kind": "system-limit", "queuelimit": rows}),
        Change::QueueLimits { limits, lowest, .. } => {
            json!({"kind": "queue-limits", "limits": by_name(limits, Value::from), "lowest": lowest})
        }
        Change::Capacities {
            capacities,
            limits,
            lowest,
            ..
        } => json!({
            "kind": "capacities",
            "capacities": by_name(capacities, capacity),
            "limits": by_name(limits, Value::from),
            "lowest": lowest,
            "flags": capacities::flags(capacities),
        }),
        Change::TurnJoins(joins) => json!({"kind": "turn-joins", "nodes": joins}),
        Change::ReadTwice {
            queues,
            sources,
            nodes,
            ..
        } => {
            json!({"kind": "read-twice", "sources": sources, "nodes": nodes, "queues": queues})
        }
        Change::Spill { inputs, .. } => {
            let inputs = inputs
                .iter()
                .map(|(queue, reader)| json!({"queue": queue, "reader": reader}));
            json!({"kind": "spill", "inputs": inputs.collect::<Value>()})
        }
        Change::Scripts(rewrites) => {
            let edits = rewrites.iter().map(
                |rewrite| json!({"kind": rewrite.kind.as_str(), "node": rewrite.node, "subject": rewrite.subject}),
            );
            json!({"kind": "scripts", "edits": edits.collect::<Value>()})
        }
        Change::Memory { .. } => memory::keys(&remedy.change),
        other => unreachable!("{other:?} has no JSON form"),
    };
    let advice = advice::remedy(loaded, fix, remedy);
    let text = patched.as_ref().map_err(String::as_str).and_then(|patch| {
        str::from_utf8(&patch.diff)
            .map_err(|_| "its files are not UTF-8, so only `--patch` can print it")
    });
    let rest = json!({
        "message": advice.title,
        "details": advice.details,
        "lasts": remedy.lasts().as_str(),
        "any_size": remedy.any_size,
        "rows_in_memory": remedy.rows_in_memory().map(memory::large),
        "paste": advice.paste,
        "patch": text.ok(),
        "patch_folder": patched.as_ref().ok().map(|patch| patch.folder.to_str().filter(|folder| !folder.is_empty()).unwrap_or(".")),
        "no_patch": text.err(),
    });
    extend(&mut keys, rest);
    keys
}

fn by_name<T: Copy>(entries: &[(String, T)], value: impl Fn(T) -> Value) -> Map<String, Value> {
    entries
        .iter()
        .map(|(name, entry)| (name.clone(), value(*entry)))
        .collect()
}

pub fn failure(why: &Failure) -> Value {
    let mut keys =
        json!({"message": why.message, "place": place(why.place.as_deref()), "help": why.help});
    if !why.output.is_empty() {
        keys["output"] = json!(why.output);
    }
    keys
}
