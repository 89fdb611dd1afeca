//! Wording that the readers' messages share.

/// Comparing takes time in the product of the lengths, and nobody types a longer name.
pub(super) const LONGEST_COMPARED: usize = 64;

/// The pairs of names that one search for misspellings compares, which keeps loading linear.
pub(super) const MOST_COMPARED: usize = 10_000;

/// The edits that turn one name into the other, whatever their letter case.
pub(super) fn distance(a: &str, b: &str) -> usize {
    if a.len().max(b.len()) > LONGEST_COMPARED {
        return usize::MAX;
    }
    strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase())
}

/// Whether two names differ by a slip of the pen. People tell queues apart by number, as in `q1` and
/// `q2`, by a last letter, as in `in_a` and `in_b`, or by very short names.
pub(super) fn is_alike(one: &str, other: &str) -> bool {
    let letters = |name: &str| {
        let labelled = name.rsplit_once('_').filter(|(_, label)| label.len() == 1);
        labelled
            .map_or(name, |(stem, _)| stem)
            .replace(|c: char| c.is_ascii_digit(), "")
    };
    let allowed = match one.len().max(other.len()) {
        ..3 => 0,
        3..8 => 1,
        _ => 2,
    };
    one.len().abs_diff(other.len()) <= allowed
        && distance(one, other) <= allowed
        && letters(one) != letters(other)
}

/// The candidate that `name` is most likely a misspelling of.
pub(super) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let allowed = name.len().div_ceil(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (distance(name, candidate), candidate))
        .filter(|&(edits, _)| edits <= allowed)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// Help for an unknown name: the nearest candidate, or else what there is to choose from.
pub(super) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(name, candidates.iter().copied()) {
        Some(near) => Some(format!("did you mean `{near}`?")),
        None if candidates.is_empty() => None,
        None => Some(format!("expected {}", list(&candidates, ", "))),
    }
}

/// The names in backticks, cut short where there are many.
pub(super) fn list(names: &[impl AsRef<str>], separator: &str) -> String {
    const SHOWN: usize = 20;
    let mut quoted: Vec<String> = names
        .iter()
        .take(SHOWN)
        .map(|name| quote(name.as_ref()))
        .collect();
    if names.len() > SHOWN {
        quoted.push(format!("{} more", names.len() - SHOWN));
    }
    quoted.join(separator)
}

/// The user's text in backticks, cut short where it is long.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}
