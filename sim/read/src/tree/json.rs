//! JSON text to a tree, as deep as VOR Stream's settings lie.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::value::{Shape, Value};
use crate::error::Error;
use crate::text::Text;

/// The whole file, `system` and `nodes`. Deeper maps, and all lists, are checked and left empty.
const LEVELS: usize = 3;

pub(crate) fn parse(text: &Text) -> Result<Value, Error> {
    if text.body.trim().is_empty() {
        return Err(Error::at(&text.start(), "bad JSON: the file is empty"));
    }
    let raw = serde_json::from_str(&text.body).map_err(|error| syntax(text, 0, &error))?;
    value(text, raw, LEVELS)
}

fn value(text: &Text, raw: &RawValue, levels: usize) -> Result<Value, Error> {
    let json = raw.get();
    // A raw value borrows from the text, so its address gives its place.
    let start = json.as_ptr().addr() - text.body.as_ptr().addr();
    let bad = |error: serde_json::Error| syntax(text, start, &error);
    let shape = match json.as_bytes()[0] {
        b'{' if levels > 0 => {
            let entries = serde_json::Deserializer::from_str(json)
                .deserialize_map(RawEntries)
                .map_err(bad)?;
            let entry = |(key, item)| Ok((value(text, key, 0)?, value(text, item, levels - 1)?));
            Shape::Map(
                entries
                    .into_iter()
                    .map(entry)
                    .collect::<Result<_, Error>>()?,
            )
        }
        b'{' => Shape::Map([].into()),
        b'[' => Shape::List([].into()),
        b'"' => Shape::Text(serde_json::from_str::<String>(json).map_err(bad)?.into()),
        b'n' => Shape::Empty,
        _ => Shape::Text(json.into()),
    };
    Ok(Value {
        place: text.place(start..start + json.len()),
        shape,
    })
}

/// The error of a parser that began at the byte `start`. Its columns count bytes.
fn syntax(text: &Text, start: usize, error: &serde_json::Error) -> Error {
    let lines = text.body[start..].split_inclusive('\n');
    let line_start: usize = lines
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let at = text
        .body
        .floor_char_boundary(start + line_start + error.column().saturating_sub(1));
    let message = error.to_string();
    let why = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(why, _)| why);
    let help = match text.body[at..].chars().next() {
        Some('/' | '#') => Some("JSON has no comments"),
        Some('\'' | '“' | '”') => Some("JSON takes only straight double quotes"),
        Some('}' | ']') if text.body[..at].trim_end().ends_with(',') => {
            Some("remove the comma before it")
        }
        _ => None,
    };
    Error::at(&text.place(at..at), format!("bad JSON: {why}")).help(help.map(str::to_owned))
}

struct RawEntries;

impl<'de> Visitor<'de> for RawEntries {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
