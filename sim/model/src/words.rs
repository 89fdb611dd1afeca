//! The wording that the library's messages and the command's reports share.

use crate::hang::{Activity, Blocked, Hang, Wait};
use crate::process::Process;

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
    let who = match node.threads {
        1 => name(&node.name),
        all => format!(
            "{} ({} of {all} threads)",
            name(&node.name),
            blocked.threads
        ),
    };
    match blocked.on {
        Wait::Send { copy, rows } => {
            let queue = process.queue_of(copy);
            format!(
                "{who} waits for {} to make room in {} ({} of {}, {} more to send)",
                nodes(process, process.readers(copy)),
                name(&queue.name),
                number(waiting[copy]),
                count(queue.limit, "row"),
                number(rows),
            )
        }
        Wait::Receive { copy } => {
            let queue = process.queue_of(copy);
            let (writers, queue) = (nodes(process, &queue.writers), name(&queue.name));
            format!("{who} waits for {writers} to write or end {queue} (empty)")
        }
        Wait::After { nodes: ref awaited } => {
            format!("{who} waits for {} to finish", nodes(process, awaited))
        }
    }
}

/// The sentences that explain a hang, each with the node that it is about.
pub fn hang(process: &Process, hang: &Hang) -> Vec<(usize, String)> {
    let cycle = hang.cycle.iter().map(|&index| &hang.blocked[index]);
    let mut told: Vec<(usize, String)> = cycle
        .clone()
        .map(|blocked| (blocked.node, wait(process, blocked, &hang.last.waiting)))
        .collect();
    for blocked in cycle {
        if let Wait::Send { copy, .. } = blocked.on {
            // Only a script can finish so, and it shares no copy.
            let reader = process.copies()[copy].reader;
            if hang.last.nodes[reader] == Activity::Finished {
                let (who, queue) = (
                    nodes(process, &[reader]),
                    name(&process.queue_of(copy).name),
                );
                told.push((
                    reader,
                    format!("{who} has finished without closing {queue}"),
                ));
            }
        }
    }
    told.extend(hang.circling.iter().map(|&node| {
        let who = nodes(process, &[node]);
        (node, format!("{who} keeps moving and can never finish"))
    }));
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
