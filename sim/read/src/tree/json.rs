//! JSON text to a tree, as deep as VOR Stream's settings lie.

use std::fmt;
use std::path::Path;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::value::{Shape, Value};
use crate::error::Error;
use crate::spaces::OddSpace;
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
    let (before, rest) = text.body.split_at(at);
    let fault = |at: usize, why: &str| Error::at(&text.place(at..at), format!("bad JSON: {why}"));
    match (before.trim_end().strip_suffix(','), rest.chars().next()) {
        (Some(before), Some('}' | ']')) => {
            fault(before.len(), "a trailing comma is not allowed").help("remove it".to_owned())
        }
        (_, Some('/' | '#')) => comment(text, at),
        (_, Some('\'' | '“' | '”')) => {
            fault(at, why).help("JSON takes only straight double quotes".to_owned())
        }
        _ => fault(at, why),
    }
}

fn comment(text: &Text, at: usize) -> Error {
    Error::at(&text.place(at..at), "bad JSON: a comment is not allowed")
        .help("remove it".to_owned())
}

/// Looks for `//` and `/*` outside the strings, whatever else is wrong with the text.
pub(crate) fn refuse_comments(text: &Text) -> Result<(), Error> {
    let mut bytes = text.body.bytes().enumerate().peekable();
    let mut is_quoted = false;
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' if is_quoted => _ = bytes.next(),
            // YAML's own comments do no harm.
            b'#' if !is_quoted => _ = bytes.find(|&(_, byte)| byte == b'\n'),
            b'/' if !is_quoted && matches!(bytes.peek(), Some((_, b'/' | b'*'))) => {
                return Err(comment(text, at));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Why the text of this file is no JSON, if it is none.
pub fn fault(file: &Path, text: &str) -> Option<Error> {
    let text = Text::new(file, text.to_owned());
    let error = parse(&text).err()?;
    Some(OddSpace::first_in(&text).map_or(error, |odd| odd.error()))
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
