//! Numbers, places and users' text, as a report writes them.

use crate::outcome::Site;

/// As `100,001`.
pub(super) fn number(value: u64) -> String {
    match value / 1_000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", number(thousands), value % 1_000),
    }
}

/// As `1 row` or `2 rows`.
pub(super) fn count(value: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        number(value),
        if value == 1 { "" } else { "s" }
    )
}

pub(super) fn place(site: Site) -> String {
    format!("{}:{}", site.file(), site.line())
}

/// Nothing in it can steer a terminal, or pass for a line of the report.
pub(super) fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(shown).collect()
}
