//! Names for the threads and queues that were given none: those of their variables, if the source is at hand.

use std::collections::BTreeMap;
use std::path::Path;

use super::words::{place, printable};
use crate::outcome::{Identity, Site};

/// A name for each. Those that would share one are numbered, in the order of their making.
pub(super) fn names<'a>(all: impl Iterator<Item = &'a Identity>) -> Vec<String> {
    let mut variables = BTreeMap::new();
    let name = |each: &Identity| {
        let variable = |site| {
            variables
                .entry(site)
                .or_insert_with(|| variable_at(site))
                .clone()
        };
        match (
            each.name
                .clone()
                .or_else(|| each.made_at.and_then(variable)),
            each.made_at,
        ) {
            (Some(name), _) => format!("`{}`", printable(&name)),
            (None, Some(site)) => format!("the {} from {}", each.noun, place(site)),
            (None, None) => format!("a {}", each.noun),
        }
    };
    let names: Vec<String> = all.map(name).collect();
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    names
        .iter()
        .for_each(|name| counts.entry(name).or_default().0 += 1);
    let numbered = names.iter().map(|name| match counts.get_mut(&**name) {
        Some((2.., seen)) => {
            *seen += 1;
            format!("{name} #{seen}")
        }
        _ => name.clone(),
    });
    numbered.collect()
}

/// Cargo compiles from the workspace's root, and runs a test in its package's folder.
fn variable_at(site: Site) -> Option<String> {
    let here = std::env::current_dir().ok()?;
    let read = |folder: &Path| std::fs::read_to_string(folder.join(site.file())).ok();
    let source = here.ancestors().find_map(read)?;
    let line = source.lines().nth(site.line().checked_sub(1)? as usize)?;
    let before: String = line
        .chars()
        .take(site.column().saturating_sub(1) as usize)
        .collect();
    variable_before(&before).map(Into::into)
}

/// The variable that a call's result goes to, from the text before that call. Of two ends, the first gives the name.
fn variable_before(text: &str) -> Option<&str> {
    let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_';
    let (pattern, receiver) = text.rsplit_once("let ")?.1.split_once('=')?;
    if !receiver.trim().chars().all(|c| is_in_a_name(c) || c == '.') {
        return None;
    }
    let pattern = pattern.split(':').next()?;
    let mut words = pattern.split(|c| !is_in_a_name(c));
    words.find(|word| !["", "_", "mut"].contains(word))
}

#[cfg(test)]
mod tests {
    use super::variable_before;

    #[test]
    fn only_a_variable_that_takes_the_whole_result_gives_a_name() {
        for (text, name) in [
            ("    let price = ", Some("price")),
            ("let (mut größe, rx): (Sender<u8>, _) = ", Some("größe")),
            ("let (_, rx) = ", Some("rx")),
            ("let worker = scope.", Some("worker")),
            ("let (east, west) = (", None),
            ("let pool = (0..4).map(|_| ", None),
            ("let a = 1; ", None),
            ("    ", None),
        ] {
            assert_eq!(variable_before(text), name, "{text}");
        }
    }
}
