//! What `fix` and `check` say of a service's capacities and permits.

use forebay_engine::fix::{Change, Fix};
use forebay_model::process::Capacity;
use forebay_model::words::{self, count, name, number};
use forebay_read::yaml_scalar as yaml;
use forebay_sim::{Cause, Draft, Hang, Verdict, Wait};

/// The first line of `fix`. `sizes` is empty, or says with what sizes.
pub fn headline(who: &str, sizes: &str, verdict: Verdict, fix: &Fix) -> String {
    match fix.remedies.first() {
        _ if verdict == Verdict::Safe => format!("{who} is safe as it is{sizes}"),
        Some(first) if matches!(first.change, Change::Scripts(_)) => {
            format!("a change to its steps makes {who} safe")
        }
        Some(first) if first.lifts_a_bound => {
            format!("{who} was found safe{sizes} only with an unbounded channel")
        }
        Some(_) => format!("more room makes {who} safe{sizes}"),
        None if fix.hangs_unbounded => {
            format!("no capacity cures {who}{sizes}, short of opening a lock or hiding a leak")
        }
        None => format!("no safe capacities were found for {who}{sizes}"),
    }
}

/// The `help:` line of a hang that stays when everything but the locks has room.
pub fn no_cure(hang: &Hang) -> &'static str {
    let acquires = |&index: &usize| matches!(hang.blocked[index].on, Wait::Acquire { .. });
    if hang.cause == Cause::Livelock {
        "no capacity cures this: give the nodes above a way to stop"
    } else if !hang.cycle.is_empty() && hang.cycle.iter().all(acquires) {
        "no capacity cures this: take the locks in one order, or release one before waiting for the next"
    } else {
        "no capacity cures this, short of opening a lock or hiding a leak: remove one of the waits above"
    }
}

/// What to do to get these capacities.
pub fn imperative(draft: &Draft, capacities: &[(String, Capacity)]) -> String {
    let each = |(channel, capacity): &(String, Capacity)| match *capacity {
        Capacity::Unbounded => format!("make {} unbounded", name(channel)),
        Capacity::Items(items) if draft.channels.contains_key(channel) => {
            format!(
                "raise the capacity of {} to {}",
                name(channel),
                number(items)
            )
        }
        Capacity::Items(permits) => format!("give {} {}", name(channel), count(permits, "permit")),
    };
    words::list(capacities.iter().map(each))
}

/// The lines that declare them.
pub fn lines(draft: &Draft, capacities: &[(String, Capacity)]) -> Vec<String> {
    let (channels, permits): (Vec<_>, _) = capacities
        .iter()
        .partition(|(named, _)| draft.channels.contains_key(named));
    let line = |(named, capacity): &(String, Capacity)| match draft
        .channels
        .get(named)
        .map_or(0, |channel| channel.initial)
    {
        0 => format!("  {}: {}", yaml(named), value(*capacity)),
        initial => format!(
            "  {}: {{capacity: {}, initial: {initial}}}",
            yaml(named),
            value(*capacity)
        ),
    };
    let sections = [("channels:", channels), ("permits:", permits)].into_iter();
    sections
        .filter(|(_, entries)| !entries.is_empty())
        .flat_map(|(key, entries)| {
            [key.to_owned()]
                .into_iter()
                .chain(entries.into_iter().map(line))
        })
        .collect()
}

/// The arguments that set them.
pub fn flags(capacities: &[(String, Capacity)]) -> Vec<String> {
    let arguments = |(channel, capacity): &(String, Capacity)| match format!(
        "{channel}={}",
        value(*capacity)
    ) {
        // On its own, this would be taken for a flag.
        setting if setting.starts_with('-') => vec![format!("--capacity={setting}")],
        setting => vec!["--capacity".into(), setting],
    };
    capacities.iter().flat_map(arguments).collect()
}

/// The same, to be typed in a shell.
pub fn typed(capacities: &[(String, Capacity)]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-=./".contains(c);
    let quoted = |word: String| match word.chars().all(is_plain) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    Vec::from_iter(flags(capacities).into_iter().map(quoted)).join(" ")
}

fn value(capacity: Capacity) -> String {
    match capacity {
        Capacity::Items(items) => items.to_string(),
        Capacity::Unbounded => "unbounded".into(),
    }
}
