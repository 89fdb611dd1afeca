//! The story of a run, as lines and as JSON.

use forebay_model::process::Launch;
use forebay_model::words::{self, count, name, unit};
use forebay_sim::{Effect, Passage, Process};
use serde_json::{Value, json};

pub fn narrate(process: &Process, story: &[Passage], depth: usize, lines: &mut Vec<String>) {
    let line = |text: &str| format!("{}{text}\n", "  ".repeat(depth));
    let mut rest = story;
    while let Some(passage) = rest.split_off_first() {
        let (text, inner) = match passage {
            Passage::Event {
                node,
                thread,
                effect,
                ..
            } => (event(process, *node, *thread, effect), &[][..]),
            Passage::Repeat {
                times, passages, ..
            } => {
                // The engine's repeat may stop a round or two before the story does.
                let mut times = *times;
                while let Some(later) = rest
                    .strip_prefix(&passages[..])
                    .filter(|_| !passages.is_empty())
                {
                    (rest, times) = (later, times.saturating_add(1));
                }
                (format!("{}:", count(times, "time")), &passages[..])
            }
            Passage::Forever(passages) => ("for ever:".into(), &passages[..]),
            other => unreachable!("{other:?} has no words"),
        };
        lines.push(line(&text));
        narrate(process, inner, depth + 1, lines);
    }
}

pub fn json(process: &Process, story: &[Passage]) -> Value {
    let passage = |passage: &Passage| match passage {
        Passage::Event {
            node,
            thread,
            effect,
            ..
        } => {
            json!({"node": process.nodes()[*node].name, "text": event(process, *node, *thread, effect)})
        }
        Passage::Repeat {
            times, passages, ..
        } => json!({"repeat": times, "story": json(process, passages)}),
        Passage::Forever(passages) => {
            json!({"repeat": "forever", "story": json(process, passages)})
        }
        other => unreachable!("{other:?} has no JSON form"),
    };
    story.iter().map(passage).collect()
}

fn event(process: &Process, node: usize, thread: usize, effect: &Effect) -> String {
    format!("{} {}", who(process, node, thread), does(process, *effect))
}

fn who(process: &Process, node: usize, thread: usize) -> String {
    let wired = &process.nodes()[node];
    match (process.wiring(node).launch, wired.threads) {
        (Launch::Spawned, _) => format!("{} (task {})", name(&wired.name), thread + 1),
        (_, 1) => name(&wired.name),
        _ => format!("{} (thread {})", name(&wired.name), thread + 1),
    }
}

fn does(process: &Process, effect: Effect) -> String {
    let queue = |copy: usize| name(&process.queue_of(copy).name);
    let load = |copy: usize, rows: u64| count(rows, unit(process.queue_of(copy)));
    let target = |copy: usize| match process.queue_of(copy).copies.len() {
        1 => queue(copy),
        _ => format!(
            "{} for {}",
            queue(copy),
            words::nodes(process, process.readers(copy))
        ),
    };
    let some = |permits: usize, count: u64| words::permits(process, permits, count);
    let remark = |applies: bool, text: &'static str| if applies { text } else { "" };
    match effect {
        Effect::Sent { copy, rows } => format!("sends {} to {}", load(copy, rows), target(copy)),
        Effect::Discarded { copy, rows } => {
            let fate = match process.queue_of(copy).capacity {
                Some(_) => "which is closed, so it is lost",
                None => "where they are dropped",
            };
            format!("sends {} to {}, {fate}", load(copy, rows), target(copy))
        }
        Effect::Took { copy, rows } => format!("takes {} from {}", load(copy, rows), queue(copy)),
        Effect::Met { copy, node, thread } => {
            format!(
                "hands an item to {} over {}",
                who(process, node, thread),
                queue(copy)
            )
        }
        Effect::ClosedInput { copy } => format!("stops reading {}", queue(copy)),
        Effect::ClosedOutput { queue } | Effect::ClosedChannel { queue } => {
            format!("closes {}", name(&process.queues()[queue].name))
        }
        Effect::Panicked { queue, closes } => words::panic(process, queue, closes),
        Effect::LinedUp { copy, rows } => format!(
            "is first in line for {}, with {}",
            queue(copy),
            count(rows, "row")
        ),
        Effect::Queued { permits, count } => format!("joins the line for {}", some(permits, count)),
        Effect::Acquired { permits, count } => format!("acquires {}", some(permits, count)),
        Effect::Released {
            permits,
            count,
            too_many,
        } => {
            format!(
                "releases {}{}",
                some(permits, count),
                remark(too_many, ", which is more than was taken")
            )
        }
        Effect::Started { node, again } => {
            format!(
                "starts {}{}",
                words::nodes(process, &[node]),
                remark(again, " again")
            )
        }
        Effect::Spawned { node, thread } => format!("spawns {}", who(process, node, thread)),
        Effect::Changed { variable } => {
            format!("changes {}", name(&process.variables()[variable].name))
        }
        Effect::Finished => "finishes".into(),
        _ => "works".into(),
    }
}
