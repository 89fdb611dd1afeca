//! Sets a `system` value in a file like `joboptions.json`.

use std::path::Path;

use crate::error::Error;
use crate::text::Text;
use crate::tree::{self, Value};

pub(super) fn set(file: &Path, json: &mut String, key: &str, value: u64) -> Result<(), Error> {
    if json.is_empty() {
        json.push_str("{}\n");
    }
    let text = Text::new(file, json.clone());
    let root = tree::json(&text)?;
    let (map, entry) = match find(&root, "system")? {
        None => (&root, format!(r#""system": {{"{key}": {value}}}"#)),
        Some(system) => match find(system, key)? {
            None => (system, format!(r#""{key}": {value}"#)),
            Some(old) => {
                json.replace_range(text.bytes_at(&old.place), &value.to_string());
                return Ok(());
            }
        },
    };
    let whole = text.bytes_at(&map.place);
    match map.entries()?.first() {
        // It goes first, and is followed by the same white space as the bracket.
        Some((first, _)) => {
            let at = text.bytes_at(&first.place).start;
            let gap = Some(&text.body[whole.start + 1..at]).filter(|gap| !gap.is_empty());
            json.insert_str(at, &format!("{entry},{}", gap.unwrap_or(" ")));
        }
        None if json[whole.start..].starts_with('{') => json.insert_str(whole.start + 1, &entry),
        None => json.replace_range(whole, &format!("{{{entry}}}")),
    }
    Ok(())
}

fn find<'a>(map: &'a Value, name: &str) -> Result<Option<&'a Value>, Error> {
    let found = map
        .entries()?
        .iter()
        .find(|(key, _)| key.text().eq_ignore_ascii_case(name));
    Ok(found.map(|(_, value)| value))
}
