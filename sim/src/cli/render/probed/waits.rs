//! The waits of a real program, as `probe` and `why` print them.

use annotate_snippets::Level;
use forebay_model::words::name;
use forebay_sim::probe::{Blocked, Explained, WaitKind};
use serde_json::{Value, json};

use crate::cli::render::json;
use crate::cli::render::json_text::extend;
use crate::cli::render::snippet::Diagnostic;

/// More are in the JSON.
const MOST_SHOWN: usize = 20;

/// Those of the cycle come first, in its order.
pub fn point_at(told: &mut Diagnostic, all: &[Blocked]) {
    let cycle = Blocked::cycle(all);
    let others = (0..all.len()).filter(|index| !cycle.contains(index));
    for blocked in cycle
        .iter()
        .copied()
        .chain(others)
        .take(MOST_SHOWN)
        .map(|index| &all[index])
    {
        match &blocked.place {
            Some(place) => told.point(Some(place), &blocked.to_string()),
            None => told.line("wait", &blocked.to_string()),
        }
    }
    if all.len() > MOST_SHOWN {
        told.line("note", &format!("`--json` has all {} waits", all.len()));
    }
}

/// The keys `blocked` and `cycle`.
pub fn keys(all: &[Blocked]) -> Value {
    let entry = |blocked: &Blocked| {
        let mut keys = json!({"node": blocked.node, "on": blocked.on.as_str()});
        if let Some(object) = &blocked.object {
            let is_lock = matches!(blocked.on, WaitKind::Lock | WaitKind::Permits);
            keys[if is_lock { "permits" } else { "queue" }] = object.replace('`', "").into();
        }
        if let Some((waiting, limit)) = blocked.level {
            extend(&mut keys, json!({"waiting": waiting, "limit": limit}));
        }
        let rest = json!({
            "nodes": blocked.nodes,
            "threads": blocked.threads,
            "place": json::place(blocked.place.as_ref()),
            "pids": blocked.processes,
            "message": blocked.to_string(),
        });
        extend(&mut keys, rest);
        keys
    };
    json!({"blocked": all.iter().map(entry).collect::<Value>(), "cycle": Blocked::cycle(all)})
}

/// The word for the verdict, and the sentence.
fn verdict(explained: &Explained) -> (Level<'static>, &'static str, String) {
    let (level, word, claim) = match explained.is_stuck {
        Some(true) => (
            Level::ERROR,
            "hangs",
            "is stuck: the threads below wait only for each other",
        ),
        Some(false) => (
            Level::NOTE,
            "moving",
            "is running, or waits for something that can still come",
        ),
        None => (
            Level::WARNING,
            "unknown",
            "cannot be seen: it takes the right to trace it, which root has",
        ),
    };
    (level, word, format!("{} {claim}", name(&explained.command)))
}

pub fn explained_text(explained: &Explained) -> String {
    let (level, word, message) = verdict(explained);
    let mut told = Diagnostic::new(level.with_name(word), &message);
    point_at(&mut told, &explained.blocked);
    if let Some(cure) = &explained.cure {
        told.line("help", cure);
    }
    told.render()
}

pub fn explained_json(explained: &Explained) -> Value {
    let (_, word, message) = verdict(explained);
    let mut all = json!({"verdict": word, "message": message, "help": explained.cure});
    extend(&mut all, keys(&explained.blocked));
    all
}
