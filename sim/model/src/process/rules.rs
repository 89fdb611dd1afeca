//! The forms that a rule of validation takes, and what breaking one gives.

use std::collections::HashSet;
use std::fmt;
use std::ops::RangeInclusive;

use super::place::Place;

/// Why a [`Draft`](super::Draft) is no process.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invalid {
    /// What is wrong, and with which node or queue.
    pub message: String,
    /// Where that node or queue is declared.
    pub place: Option<Place>,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Invalid {}

pub(super) type Checked = Result<(), String>;

pub(super) fn require(holds: bool, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(message()) }
}

pub(super) fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(*name))
}

pub(super) fn within(key: &str, value: u64, range: RangeInclusive<u64>) -> Checked {
    require(range.contains(&value), || {
        format!(
            "{key} must be from {} to {}, not {value}",
            range.start(),
            range.end()
        )
    })
}
