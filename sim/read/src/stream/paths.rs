//! What the path of a source or a target says.

use super::options::Options;
use super::scanner::{Token, is_word_char};
use super::statement::{CsvSource, Location};

/// The facts in `dyn.x`, and in a path with `${dyn.x}`.
pub(super) fn facts_in<'a>(path: &Token<'a>) -> impl Iterator<Item = Token<'a>> {
    let start = path.bytes.start + (path.bytes.len() - path.text.len()) / 2;
    let variables = path.text.match_indices("${").map(|(at, _)| at + "${".len());
    let text = path.text;
    std::iter::once(0).chain(variables).filter_map(move |at| {
        let (prefix, rest) = text[at..].split_at_checked("dyn.".len())?;
        let name = rest.split(|c| !is_word_char(c)).next()?;
        let is_file = at == 0 && name.eq_ignore_ascii_case("csv");
        (prefix.eq_ignore_ascii_case("dyn.") && !name.is_empty() && !is_file).then(|| Token {
            text: name,
            bytes: start + at..start + at + prefix.len() + name.len(),
        })
    })
}

/// The source as a file of the playpen, if it may be one.
pub(super) fn csv_source(path: &str, options: &Options<'_>) -> Option<CsvSource> {
    let lower = path.to_lowercase();
    let is_variable = ["var.", "dyn.", "opt."]
        .iter()
        .any(|prefix| lower.starts_with(prefix))
        && !lower.ends_with(".csv");
    let is_elsewhere =
        lower.contains("://") || lower.contains("${") || lower.ends_with(".sas7bdat");
    let is_csv = options.get("db").is_none_or(|db| db.is("csv"));
    (is_csv && !is_variable && !is_elsewhere).then(|| CsvSource {
        path: path.replace('\\', "/"),
        delimiter: match options.get("delim").map(|delim| delim.text.as_bytes()) {
            None => b',',
            Some(&[byte]) => byte,
            Some(_) => b'\t',
        },
        is_compressed: options.get("compress").is_some(),
    })
}

pub(super) fn location(path: &str, options: &Options<'_>) -> Location {
    let database = options.get("db").filter(|db| db.is_any(&["pg", "mssql"]));
    let connection = options
        .get("connection")
        .map_or("", |connection| connection.text);
    Location {
        path: path.to_owned(),
        database: database.map_or_else(String::new, |db| db.text.to_lowercase() + connection),
    }
}
