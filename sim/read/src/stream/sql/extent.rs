//! Where a query ends, and what of it is standard SQL.

use crate::error::Error;
use crate::limits;
use crate::stream::scanner::{Scanner, Token, is_word_char, line_length};

use crate::stream::spelling::Mention;

/// The words with which a query can go on after `INTO`.
const CLAUSES: [&str; 10] = [
    "from",
    "where",
    "group",
    "having",
    "order",
    "limit",
    "union",
    "except",
    "intersect",
    "join",
];

/// The words that SQL can put between a name and a bracket.
const BEFORE_BRACKETS: [&str; 9] = [
    "and", "as", "from", "in", "join", "on", "or", "using", "where",
];

pub(super) struct Extent {
    /// The query on one line, with spaces for its comments and its `INTO`, so that every byte
    /// keeps its offset.
    pub line: String,
    pub into: Vec<Mention>,
    /// Whether it was ended by a line that may as well belong to it.
    pub is_cut: bool,
    pub has_semicolon: bool,
}

/// How sure it is that a line begins a statement of the stream file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Start {
    No,
    /// It could be SQL too, such as `output x -> 'key'`.
    Perhaps,
    Surely,
}

/// Takes a query up to its `;`. Without one, it ends after `INTO`, or before a line that is at least
/// as sure to begin a statement as `ended_by`.
pub(super) fn find(scanner: &mut Scanner<'_>, ended_by: Start) -> Result<Extent, Error> {
    let start = scanner.at;
    let (mut line, mut into) = (String::new(), Vec::new());
    for _ in 0..=limits::SQL_TOKENS {
        skip_sql_comments(scanner);
        let (at, rest) = (scanner.at, scanner.rest());
        let start_here = starts_statement(*scanner);
        let next = rest.chars().next().filter(|&next| next != '}');
        let Some(next) = next.filter(|_| !scanner.eat(";") && start_here < ended_by) else {
            let is_cut = start_here == Start::Perhaps;
            return Ok(Extent {
                line,
                into,
                is_cut,
                has_semicolon: rest.starts_with(';'),
            });
        };
        if let Some(length) = variable_length(rest) {
            scanner.take(length);
            line.extend(std::iter::repeat_n(' ', at - start - line.len()));
            // A placeholder: it parses as a value, but never as a table.
            line.push_str(" ?");
            continue;
        }
        let token = match scanner.word() {
            Some(word) => word,
            None if is_quote(next) => scanner.string(false)?,
            None if rest.starts_with("/*") => return Err(scanner.expected("SQL")),
            None => scanner.take(next.len_utf8()),
        };
        if !is_quote(next) && token.is("into") && !line.ends_with('.') {
            targets(scanner, &mut into)?;
            if !goes_on(*scanner) {
                return Ok(Extent {
                    line,
                    into,
                    is_cut: false,
                    has_semicolon: false,
                });
            }
            continue;
        }
        line.extend(std::iter::repeat_n(' ', at - start - line.len()));
        line.push_str(&rest[..token.bytes.len()].replace(['\r', '\n'], " "));
    }
    let message = format!(
        "this query is over the limit of {} words and signs",
        limits::SQL_TOKENS
    );
    Err(Error::at(&scanner.place(start..start), message))
}

/// The length of the `${var.x}` that starts here.
fn variable_length(rest: &str) -> Option<usize> {
    let name = rest.strip_prefix("${")?;
    let after = name
        .trim_start_matches(|c| is_word_char(c) || c == '.')
        .strip_prefix('}')?;
    Some(rest.len() - after.len())
}

fn is_quote(c: char) -> bool {
    matches!(c, '\'' | '"' | '`')
}

fn skip_sql_comments(scanner: &mut Scanner<'_>) {
    while scanner.rest().starts_with("--") {
        scanner.take(line_length(scanner.rest()));
    }
}

fn targets(scanner: &mut Scanner<'_>, into: &mut Vec<Mention>) -> Result<(), Error> {
    loop {
        skip_sql_comments(scanner);
        let queue = match scanner.rest().starts_with(is_quote) {
            true => scanner.string(false).and_then(|name| scanner.short(name))?,
            false => scanner.name("the queue after `INTO`")?,
        };
        if !queue.is("null") {
            into.push(Mention::new(queue.text, queue.bytes));
        }
        skip_sql_comments(scanner);
        if !scanner.eat(",") {
            return Ok(());
        }
    }
}

fn goes_on(mut ahead: Scanner<'_>) -> bool {
    ahead.eat(";") || ahead.word().is_some_and(|word| word.is_any(&CLAUSES)) && !ahead.eat("=")
}

fn starts_statement(mut ahead: Scanner<'_>) -> Start {
    let Some(keyword) = ahead.starts_a_line().then(|| ahead.word()).flatten() else {
        return Start::No;
    };
    let is_query = |word: Token<'_>| word.is_any(&["select", "with"]);
    let perhaps = match keyword.text.to_lowercase().as_str() {
        "sql" if ahead.word().is_some_and(is_query) => return Start::Surely,
        "model" | "node" if has_two_lists(ahead) => return Start::Surely,
        "sas" if has_a_dataset(ahead) => true,
        "in" | "input" | "out" | "output" | "sas" => {
            ahead.is_before_an_arrow()
                || (!ahead.rest().starts_with(['(', ',', '.'])
                    && ahead.value("").is_ok()
                    && ahead.eat("->"))
        }
        "node" | "process" | "subprocess" => {
            let is_named = ahead
                .word()
                .is_some_and(|name| !name.is_any(&BEFORE_BRACKETS));
            is_named && (ahead.eat("(") || ahead.eat("{") || keyword.is("subprocess"))
        }
        _ => false,
    };
    if perhaps { Start::Perhaps } else { Start::No }
}

/// Whether `(...)(` follows, after any name. A call such as `model(x)` has one list.
fn has_two_lists(mut ahead: Scanner<'_>) -> bool {
    let is_named = ahead
        .word()
        .is_none_or(|name| !name.is_any(&BEFORE_BRACKETS));
    is_named && passes_a_list(&mut ahead) && ahead.eat("(")
}

fn has_a_dataset(mut ahead: Scanner<'_>) -> bool {
    passes_a_list(&mut ahead) && ahead.eat("->")
}

/// Passes names and their values in brackets.
fn passes_a_list(ahead: &mut Scanner<'_>) -> bool {
    if !ahead.eat("(") {
        return false;
    }
    while ahead.eat(",") || ahead.word().is_some() || (ahead.eat("=") && ahead.value("").is_ok()) {}
    ahead.eat(")")
}
