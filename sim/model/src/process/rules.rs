//! The two forms that a rule of validation takes.

use std::ops::RangeInclusive;

pub(super) type Checked = Result<(), String>;

pub(super) fn require(holds: bool, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(message()) }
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
