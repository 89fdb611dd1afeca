//! What all versions of a witness file share: JSON with a version, and the form of a run.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::WitnessError;
use crate::machine::Move;
use crate::period::Stretch;

/// How deep the JSON may nest. Each of a script's 32 levels takes up to five, which is too many for
/// the parser's own limit.
const DEEPEST: usize = 200;

/// A [`Stretch`] in a file.
#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a thread, a thread and its choice, or a repeat"
)]
pub enum Entry {
    Thread(usize),
    Choice(usize, u64),
    Repeat { times: u64, run: Vec<Entry> },
}

pub(super) fn entries(stretches: &[Stretch]) -> Vec<Entry> {
    let entry = |stretch: &Stretch| match *stretch {
        Stretch::Move(Move { thread, choice: 0 }) => Entry::Thread(thread),
        Stretch::Move(Move { thread, choice }) => Entry::Choice(thread, choice),
        Stretch::Repeat { times, ref body } => Entry::Repeat {
            times,
            run: entries(body),
        },
    };
    stretches.iter().map(entry).collect()
}

pub fn stretches(entries: &[Entry]) -> Vec<Stretch> {
    let stretch = |entry: &Entry| match *entry {
        Entry::Thread(thread) => Stretch::Move(Move { thread, choice: 0 }),
        Entry::Choice(thread, choice) => Stretch::Move(Move { thread, choice }),
        Entry::Repeat { times, ref run } => Stretch::Repeat {
            times,
            body: stretches(run).into(),
        },
    };
    entries.iter().map(stretch).collect()
}

pub fn version(text: &str) -> Result<u64, WitnessError> {
    #[derive(Deserialize)]
    #[serde(expecting = "a witness")]
    struct Header {
        version: u64,
    }
    parse(text).map(|Header { version }| version)
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, WitnessError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    check_depth(text)?;
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let parsed = T::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    parsed.map_err(|error| {
        let told = error.to_string();
        let why = told.rsplit_once(" at line ").map_or(&*told, |(why, _)| why);
        // These go on with Rust's names for the value and its type.
        let of_types = ["invalid type", "invalid value", "invalid length"];
        let why = match of_types.iter().any(|start| why.starts_with(start)) {
            true => "this value does not belong here",
            false => why,
        };
        let message = format!("this is no witness file: {why}");
        WitnessError::at(error.line(), error.column(), message)
    })
}

fn check_depth(text: &str) -> Result<(), WitnessError> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    for (line, text) in (1..).zip(text.lines()) {
        for (column, byte) in (1..).zip(text.bytes()) {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => is_escaped = byte == b'\\',
                b'[' | b'{' => depth = depth.strict_add(1),
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > DEEPEST {
                let message =
                    format!("this is no witness file: it nests more than {DEEPEST} levels deep");
                return Err(WitnessError::at(line, column, message));
            }
        }
    }
    Ok(())
}
