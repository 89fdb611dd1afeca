//! Finds the names that differ by one letter or by case, without comparing every pair.

use std::collections::HashMap;

use crate::words::{LONGEST_COMPARED, distance};

/// In a shorter name, a digit in place of a letter is a label, as in `q1` and `qa`.
const SHORTEST_WITH_A_STRAY_DIGIT: usize = 4;

/// Two names that are one edit apart become equal once each loses at most one character. So each
/// name is filed under all that it can become.
pub(super) struct Lookalikes<'a> {
    names: &'a [&'a str],
    filed: HashMap<String, Vec<usize>>,
}

impl<'a> Lookalikes<'a> {
    pub fn new(names: &'a [&'a str]) -> Self {
        let mut filed: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, name) in names.iter().enumerate() {
            for shortened in shortenings(name) {
                filed.entry(shortened).or_default().push(position);
            }
        }
        Self { names, filed }
    }

    /// The positions of the names that this one looks like a slip for.
    pub fn of(&self, name: &str) -> impl Iterator<Item = usize> {
        let filed = shortenings(name)
            .into_iter()
            .filter_map(|shortened| self.filed.get(&shortened));
        filed
            .flatten()
            .copied()
            .filter(move |&other| is_slip(name, self.names[other]))
    }
}

/// The name in lower case, whole and without each character in turn.
fn shortenings(name: &str) -> Vec<String> {
    let lower = name.to_lowercase();
    let letters = lower
        .char_indices()
        .filter(|_| name.len() <= LONGEST_COMPARED);
    let without = |(at, c): (usize, char)| [&lower[..at], &lower[at + c.len_utf8()..]].concat();
    std::iter::once(lower.clone())
        .chain(letters.map(without))
        .collect()
}

/// People tell queues apart by number, as in `q1` and `q2`, or by a whole name of one letter.
fn is_slip(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(str::to_lowercase);
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let length = one.chars().count().max(other.chars().count());
    let shortest = if digits(&one) == digits(&other) {
        2
    } else {
        SHORTEST_WITH_A_STRAY_DIGIT
    };
    one == other
        || (distance(&one, &other) == 1 && letters(&one) != letters(&other) && length >= shortest)
}
