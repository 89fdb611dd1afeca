//! The wording that the library's messages and the command's reports share.

use crate::caution::Caution;
use crate::cycles::awaited;
use crate::hang::{Activity, Blocked, Frame, Hang, Wait};
use crate::process::{Capacity, Launch, Like, Process, Queue};

/// The names that a list spells out before it counts the rest.
const NAMES_SHOWN: usize = 4;

/// Makes users' text harmless in a terminal or in markup, by spelling out the characters that
/// would act instead of showing.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Whether a character is a control, breaks or reorders a line, or is not allowed in XML.
pub fn acts(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `1,234,567`.
pub fn number(value: impl Into<u128>) -> String {
    let digits = value.into().to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 row`, `2,000 rows`.
pub fn count(value: u64, noun: &str) -> String {
    let plural = if value == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", number(value))
}

/// `a, b and c`, cut short where it would be long.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > NAMES_SHOWN + 1 {
        let rest = items.split_off(NAMES_SHOWN).len();
        items.push(format!("{} more", number(rest as u64)));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A name in backticks.
pub fn name(name: &str) -> String {
    format!("`{}`", printable(name))
}

/// The names of these nodes, as a [`list`].
pub fn nodes(process: &Process, nodes: &[usize]) -> String {
    list(nodes.iter().map(|&node| name(&process.nodes()[node].name)))
}

/// Who waits for whom. `waiting` gives the rows in each copy.
pub fn wait(process: &Process, blocked: &Blocked, waiting: &[u64]) -> String {
    let node = &process.nodes()[blocked.node];
    let who = match (node.threads, process.wiring(blocked.node).launch) {
        (_, Launch::Spawned) => format!(
            "{} ({})",
            name(&node.name),
            count(blocked.threads.into(), "task")
        ),
        (1, _) => name(&node.name),
        (all, _) => format!(
            "{} ({} of {} threads)",
            name(&node.name),
            number(blocked.threads),
            number(all)
        ),
    };
    format!("{who} waits {}", for_what(process, &blocked.on, waiting))
}

fn for_what(process: &Process, wait: &Wait, waiting: &[u64]) -> String {
    let whom = nodes(process, awaited(process, wait));
    match *wait {
        Wait::Send { copy, rows } => {
            let queue = process.queue_of(copy);
            let (queue_name, full) = (name(&queue.name), number(waiting[copy]));
            match queue.capacity {
                Some(_) if whom.is_empty() => format!(
                    "to send to {queue_name}, which nobody reads (capacity {}, full)",
                    number(queue.limit)
                ),
                Some(Capacity::Items(0)) => {
                    format!("for {whom} to receive from {queue_name} (capacity 0)")
                }
                Some(_) => format!(
                    "for {whom} to make room in {queue_name} ({full} of {})",
                    count(queue.limit, "item")
                ),
                None => format!(
                    "for {whom} to make room in {queue_name} ({full} of {}, {} more to send{})",
                    count(queue.limit, "row"),
                    number(rows),
                    match queue.has_line && forebay::rules::admits(waiting[copy], rows, queue.limit)
                    {
                        true => ", in line behind a larger buffer",
                        false => "",
                    }
                ),
            }
        }
        Wait::Receive { copy } => {
            let queue = process.queue_of(copy);
            let queue_name = name(&queue.name);
            match (queue.capacity, waiting[copy]) {
                (_, left @ 1..) => format!(
                    "for the end of {queue_name}, which still holds {}",
                    count(left, unit(queue))
                ),
                _ if whom.is_empty() => {
                    format!("to receive from {queue_name}, which nobody writes")
                }
                (Some(_), _) => format!("for {whom} to send to or close {queue_name} (empty)"),
                (None, _) => format!("for {whom} to write or end {queue_name} (empty)"),
            }
        }
        Wait::After { .. } => format!("for {whom} to finish"),
        Wait::Acquire {
            permits,
            count: asked,
            ref holders,
            behind,
        } => {
            let what = self::permits(process, permits, asked);
            match behind {
                Some(_) => format!("for {what}, behind a larger request by {whom}"),
                None if !holders.is_empty() => format!("for {what}, held by {whom}"),
                None if whom.is_empty() => format!("for {what}, which nobody releases"),
                None => format!("for {what}, which only {whom} can release"),
            }
        }
        Wait::When {
            variable,
            is,
            value,
        } => {
            let condition = format!(
                "{} {} {value}",
                name(&process.variables()[variable].name),
                is.as_str()
            );
            let whom = if whom.is_empty() {
                "nobody changes".into()
            } else {
                format!("only {whom} can change")
            };
            format!("until {condition}, which {whom}")
        }
    }
}

/// ``the lock `mu` ``, or ``2 of the 8 permits of `pool` ``.
pub fn permits(process: &Process, permits: usize, some: u64) -> String {
    let permits_name = &process.permits()[permits].name;
    match process.draft().permits[permits_name].count {
        1 if some == 1 => format!("the lock {}", name(permits_name)),
        all => format!(
            "{} of the {} of {}",
            number(some),
            count(all, "permit"),
            name(permits_name)
        ),
    }
}

/// What travels through it: `row` or `item`.
pub fn unit(queue: &Queue) -> &'static str {
    if queue.capacity.is_some() {
        "item"
    } else {
        "row"
    }
}

/// What a run did, and why that matters.
pub fn caution(process: &Process, caution: &Caution) -> String {
    let who = nodes(process, &[caution.node()]);
    match *caution {
        Caution::OverRelease { permits, .. } => format!(
            "{who} can release more of {} than was acquired",
            name(&process.permits()[permits].name)
        ),
        Caution::SecondStart { started, .. } => format!(
            "{who} can start {} a second time, which does nothing; `spawn` makes a thread each time",
            nodes(process, &[started])
        ),
        Caution::StuckDaemon(ref blocked) => {
            let what = match blocked.on {
                Wait::Send { copy, .. } => {
                    format!("in a send to {}", name(&process.queue_of(copy).name))
                }
                Wait::Acquire { permits, .. } => format!(
                    "in an acquire of {}",
                    name(&process.permits()[permits].name)
                ),
                _ => "in a wait".into(),
            };
            format!("the daemon {who} can be stuck for ever {what}")
        }
    }
}

/// The sentences that explain a hang, each with the node that it is about.
pub fn hang(process: &Process, hang: &Hang) -> Vec<(usize, String)> {
    let waits = hang.cycle.iter().map(|&index| hang.blocked[index].clone());
    let mut told = cycle(process, &Vec::from_iter(waits), &hang.last);
    told.extend(hang.circling.iter().map(|&node| {
        let who = nodes(process, &[node]);
        (node, format!("{who} keeps moving and can never finish"))
    }));
    told.extend(hang.panic.map(|panic| {
        let who = nodes(process, &[panic.node]);
        let what = self::panic(process, panic.queue, panic.closes);
        (panic.node, format!("{who} {what}"))
    }));
    told
}

/// What a thread does to a closed channel.
pub fn panic(process: &Process, queue: usize, closes: bool) -> String {
    let channel = name(&process.queues()[queue].name);
    match closes {
        true => format!("closes {channel} a second time, which panics"),
        false => format!("sends on {channel} after it is closed, which panics"),
    }
}

/// The sentences for one cycle of waits, at the moment `last`.
pub fn cycle(process: &Process, cycle: &[Blocked], last: &Frame) -> Vec<(usize, String)> {
    let mut told: Vec<(usize, String)> = cycle
        .iter()
        .map(|blocked| (blocked.node, wait(process, blocked, &last.waiting)))
        .collect();
    for blocked in cycle {
        for &node in awaited(process, &blocked.on) {
            let who = nodes(process, &[node]);
            let has_finished = last.nodes[node] == Activity::Finished
                && process.wiring(node).launch != Launch::Spawned;
            let why = match blocked.on {
                _ if last.nodes[node] == Activity::Unstarted => "has not been started".into(),
                _ if !has_finished => continue,
                Wait::Send { copy, .. } if process.queue_of(copy).capacity.is_some() => format!(
                    "has finished, and reads {} no more",
                    name(&process.queue_of(copy).name)
                ),
                Wait::Send { copy, .. } => format!(
                    "has finished without closing {}",
                    name(&process.queue_of(copy).name)
                ),
                Wait::Receive { copy }
                    if cycle.len() == 1
                        && process.draft().like == Some(Like::Go)
                        && process.queue_of(copy).capacity.is_some() =>
                {
                    format!(
                        "has finished without closing {}",
                        name(&process.queue_of(copy).name)
                    )
                }
                Wait::Acquire {
                    permits,
                    ref holders,
                    ..
                } if holders.contains(&node) => format!(
                    "has finished without releasing {}",
                    name(&process.permits()[permits].name)
                ),
                _ => continue,
            };
            told.push((node, format!("{who} {why}")));
        }
    }
    told
}

/// The sizes in a run: ``1,001 rows in `loans` ``.
pub fn sizes<'a>(sizes: impl IntoIterator<Item = (&'a String, &'a u64)>) -> String {
    let sizes = Vec::from_iter(sizes);
    if let [(_, first), _, ..] = sizes[..]
        && sizes.iter().all(|(_, rows)| *rows == first)
    {
        let sources = sizes.iter().map(|(source, _)| name(source));
        return format!("{} in each of {}", count(*first, "row"), list(sources));
    }
    list(
        sizes
            .iter()
            .map(|&(source, &rows)| format!("{} in {}", count(rows, "row"), name(source))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_in_threes() {
        let shown = [0u64, 999, 1_000, 1_234_567].map(number);
        assert_eq!(shown, ["0", "999", "1,000", "1,234,567"]);
    }

    #[test]
    fn long_lists_count_the_rest() {
        let of = |n: u32| list((1..=n).map(|item| item.to_string()));
        assert_eq!([of(0), of(1), of(2)], ["", "1", "1 and 2"]);
        assert_eq!(
            [of(5), of(6)],
            ["1, 2, 3, 4 and 5", "1, 2, 3, 4 and 2 more"]
        );
    }

    #[test]
    fn characters_that_act_are_spelt_out() {
        assert_eq!(
            printable("é\n\u{1b}[1m\u{9b}\u{202e}"),
            r"é\n\u{1b}[1m\u{9b}\u{202e}"
        );
    }
}
