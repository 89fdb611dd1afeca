//! Why `safe` is withheld, in words.

use forebay_model::process::{Doubt, DoubtKind};
use forebay_model::words::count;
use forebay_sim::Withheld;

/// The doubts that a report spells out. Its JSON has them all.
const DOUBTS_SHOWN: usize = 5;

/// A line for each doubt. Where there is no reading to help with, each has what settles it.
pub fn facts(withheld: &Withheld) -> Vec<(&'static str, String)> {
    let line = |doubt: &Doubt| {
        let mut line = doubt.message.clone();
        if let Some(place) = &doubt.place {
            line += &format!(" ({}:{})", place.file.display(), place.line);
        }
        if withheld.kind() == DoubtKind::Sample && withheld.hanging.is_some() {
            line += &format!(
                "; to check that input alone, which is safe, {}",
                doubt.confirm
            );
        } else if withheld.readings.is_empty() {
            line += &format!("; if that is meant, {}", doubt.confirm);
        }
        ("doubt", line)
    };
    let mut facts = Vec::from_iter(withheld.doubts.iter().take(DOUBTS_SHOWN).map(line));
    if let Some(rest @ 1..) = withheld.doubts.len().checked_sub(DOUBTS_SHOWN) {
        let rest = count(rest as u64, "more doubt");
        facts.push(("note", format!("`--json` lists {rest}")));
    }
    facts
}
