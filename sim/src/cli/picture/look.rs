//! What a box says at one moment.

use forebay_model::process::{Capacity, Launch, Queue};
use forebay_model::words::{count, number, unit};
use forebay_sim::{Activity, Frame, Process, Wait};

use super::parts::Item;

/// The state of a box. Its text says all that its colour does, and holds no name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Look {
    /// A class in picture.css.
    pub state: &'static str,
    pub text: String,
    /// How full a queue is, or how many permits are taken, in hundredths.
    pub fill: u8,
}

impl Look {
    /// Without a frame, the box tells its settings.
    pub fn of(process: &Process, item: Item, frame: Option<&Frame>) -> Self {
        let (draft, name) = (process.draft(), item.name(process));
        match (item, frame) {
            (Item::Node(node), Some(frame)) => activity(process, node, &frame.nodes[node]),
            (Item::Node(node), None) => Self::new("plain", threads(process, node)),
            (Item::Copy(copy), Some(frame)) => filling(process, copy, frame),
            (Item::Copy(copy), None) => Self::new("plain", bound(process.queue_of(copy))),
            (Item::Unread(_), _) => Self::new("finished", "not read"),
            (Item::Permits(permits), _) => taken(
                draft.permits[name].count,
                frame.map(|frame| frame.free[permits]),
            ),
            (Item::Variable(variable), Some(frame)) => {
                Self::new("plain", format!("is {}", frame.values[variable]))
            }
            (Item::Variable(_), None) => Self::new(
                "plain",
                format!("starts at {}", draft.variables[name].first),
            ),
        }
    }

    fn new(state: &'static str, text: impl Into<String>) -> Self {
        Self {
            state,
            text: text.into(),
            fill: 0,
        }
    }

    /// `used` of `all`, which is not 0.
    fn gauge(used: u64, all: u64, is_full: bool, text: String) -> Self {
        let fill = (u128::from(used) * 100).div_ceil(all.into()).min(100) as u8;
        Self {
            state: if is_full { "full" } else { "plain" },
            text,
            fill,
        }
    }
}

fn threads(process: &Process, node: usize) -> String {
    let wired = &process.nodes()[node];
    let threads = match process.wiring(node).launch {
        Launch::Spawned => "tasks".into(),
        _ => count(wired.threads.into(), "thread"),
    };
    threads + if wired.daemon { ", daemon" } else { "" }
}

fn bound(queue: &Queue) -> String {
    match (queue.capacity, queue.limit) {
        (Some(Capacity::Items(items)), _) => format!("capacity {}", number(items)),
        (Some(Capacity::Unbounded), _) => "unbounded".into(),
        (None, 0) => "no limit".into(),
        (None, limit) => format!("limit {}", number(limit)),
    }
}

fn activity(process: &Process, node: usize, activity: &Activity) -> Look {
    let waits = match activity {
        Activity::Waiting(waits) => waits,
        Activity::Finished if process.wiring(node).launch == Launch::Spawned => {
            return Look::new("finished", "no tasks");
        }
        Activity::Finished => return Look::new("finished", "finished"),
        Activity::Unstarted => return Look::new("finished", "not started"),
        _ => return Look::new("running", "running"),
    };
    match waits.iter().min() {
        Some(&Wait::Send { copy, .. }) if process.queue_of(copy).is_rendezvous() => {
            Look::new("sending", "waits to send")
        }
        Some(Wait::Send { .. }) => Look::new("sending", "waits for room"),
        Some(&Wait::Receive { copy }) => Look::new(
            "waiting",
            format!("waits for {}s", unit(process.queue_of(copy))),
        ),
        Some(Wait::After { nodes })
            if nodes
                .iter()
                .all(|other| process.wiring(node).after.contains(other)) =>
        {
            Look::new("waiting", "waits to start")
        }
        Some(Wait::After { .. }) => Look::new("waiting", "waits to join"),
        Some(Wait::Acquire { .. }) => Look::new("sending", "waits to acquire"),
        Some(Wait::When { .. }) => Look::new("waiting", "waits for a value"),
        _ => Look::new("waiting", "waits"),
    }
}

fn filling(process: &Process, copy: usize, frame: &Frame) -> Look {
    let (queue, waiting) = (process.queue_of(copy), frame.waiting[copy]);
    let refuses = |&writer: &usize| match &frame.nodes[writer] {
        Activity::Waiting(waits) => waits
            .iter()
            .any(|wait| matches!(wait, Wait::Send { copy: own, .. } if *own == copy)),
        _ => false,
    };
    let is_refusing = || queue.writers.iter().any(refuses);
    if queue.is_rendezvous() {
        return Look::new(if is_refusing() { "full" } else { "empty" }, bound(queue));
    } else if waiting == 0 {
        return Look::new("empty", "empty");
    } else if queue.limit == 0 {
        return Look::new("plain", format!("{}, {}", number(waiting), bound(queue)));
    }
    let is_full = waiting >= queue.limit || is_refusing();
    let text = format!(
        "{}/{}{}",
        number(waiting),
        number(queue.limit),
        if is_full { " full" } else { "" }
    );
    Look::gauge(waiting, queue.limit, is_full, text)
}

/// Of `all` permits, with so many `free` if a moment is shown.
fn taken(all: u64, free: Option<u64>) -> Look {
    let text = match (all, free) {
        (1, None) => "lock".into(),
        (_, None) => count(all, "permit"),
        (1, Some(0)) => "lock, held".into(),
        (1, Some(_)) => "lock, free".into(),
        (_, Some(free)) => format!("{}/{} taken", number(all - free), number(all)),
    };
    Look::gauge(all - free.unwrap_or(all), all, free == Some(0), text)
}
