//! The `key=value` options of a stream file's statements.

use std::ops::Range;

use super::scanner::{Scanner, Token};
use crate::error::Error;
use crate::remark::Remark;
use crate::words::{quote, suggest};

pub(super) const IN: &str = "name descr label db delim select where compress getsig getfact";
pub(super) const OUT: &str = "name descr label db where compress mode exec_when getsig getfact";
pub(super) const NODE: &str = "descr label lang where getsig setsig getfact setfact";
pub(super) const MODEL: &str =
    "name descr label type model_name scenario unit_test exception_queue getfact";
pub(super) const SQL: &str = "name descr label predict minimize syntax_version getfact setfact";
pub(super) const SAS: &str =
    "name descr label sascmd sasfile saswork scenariods framework getsig getfact";
pub(super) const SUBPROCESS: &str = "descr label";
const DATASET: &str = "ds part";
const POSTGRES: &str = "connection";
const SQL_SERVER: &str =
    "connection check_constraints fire_triggers keep_nulls tablock kb rows order";

/// The options that take a list, and may be repeated.
const LISTS: [&str; 8] = [
    "select",
    "order",
    "saswork",
    "exec_when",
    "getsig",
    "setsig",
    "getfact",
    "setfact",
];
/// The options that can follow a statement without a value.
const SWITCHES: [&str; 2] = ["compress", "predict"];

/// The options that only people read.
const CAPTIONS: [&str; 2] = ["label", "descr"];
/// The options whose values differ if their letter case does.
const VERBATIM: [&str; 7] = [
    "label",
    "descr",
    "where",
    "connection",
    "model_name",
    "sascmd",
    "sasfile",
];

/// The options of one statement, with an entry for each item of a list.
#[derive(Default)]
pub(super) struct Options<'a> {
    entries: Vec<(&'static str, Token<'a>)>,
    /// The bytes of each option that sets a signal or a fact.
    pub setters: Vec<Range<usize>>,
    pub remarks: Vec<Remark>,
}

impl<'a> Options<'a> {
    pub fn all(&self, key: &str) -> impl Iterator<Item = &Token<'a>> {
        self.entries
            .iter()
            .filter(move |(written, _)| *written == key)
            .map(|(_, value)| value)
    }

    pub fn get(&self, key: &str) -> Option<&Token<'a>> {
        self.all(key).next()
    }

    /// Reads the options that stand next, of those `allowed`.
    pub fn read(&mut self, scanner: &mut Scanner<'a>, allowed: &'static str) -> Result<(), Error> {
        while starts_option(*scanner) {
            self.one(scanner, allowed)?;
        }
        Ok(())
    }

    /// Reads the settings of a `sas` statement's dataset, which are its own, up to the `)`.
    pub fn dataset(scanner: &mut Scanner<'a>) -> Result<Self, Error> {
        let mut settings = Self::default();
        settings.bracketed(scanner, DATASET, ")")?;
        Ok(settings)
    }

    /// Reads settings up to the bracket `close`. Each may stand without a value.
    fn bracketed(
        &mut self,
        scanner: &mut Scanner<'a>,
        allowed: &'static str,
        close: &str,
    ) -> Result<(), Error> {
        while !scanner.eat(close) {
            if scanner.peek_word().is_none() {
                return Err(scanner.expected(&format!("a setting or `{close}`")));
            }
            self.one(scanner, allowed)?;
            scanner.eat(",");
        }
        Ok(())
    }

    fn one(&mut self, scanner: &mut Scanner<'a>, allowed: &'static str) -> Result<(), Error> {
        let word = scanner.name("an option")?;
        let Some(key) = allowed.split(' ').find(|key| *key == usual_spelling(&word)) else {
            let message = format!("{} is no option of this statement", quote(word.text));
            return Err(scanner
                .error(&word, message)
                .help(suggest(word.text, allowed.split(' '))));
        };
        if !scanner.eat("=") {
            let text = if LISTS.contains(&key) {
                word.text
            } else {
                "true"
            };
            return self.set(
                scanner,
                key,
                &word,
                Token {
                    text,
                    ..word.clone()
                },
            );
        }
        if LISTS.contains(&key) {
            self.list(scanner, key)?;
            let sets = ["setsig", "setfact"].contains(&key);
            self.setters
                .extend(sets.then_some(word.bytes.start..scanner.behind));
            return Ok(());
        }
        let value = scanner.value(&format!("a value for `{key}`"))?;
        check_choice(scanner, key, &value)?;
        if key == "db" && value.is_any(&["pg", "mssql"]) {
            let allowed = if value.is("pg") { POSTGRES } else { SQL_SERVER };
            if let Some(close) = open_bracket(scanner) {
                self.bracketed(scanner, allowed, close)?;
            }
        }
        self.set(scanner, key, &word, value)
    }

    /// Notes the value of the option that `word` names. It may have been given before.
    fn set(
        &mut self,
        scanner: &Scanner<'a>,
        key: &'static str,
        word: &Token<'a>,
        value: Token<'a>,
    ) -> Result<(), Error> {
        let entries = (!LISTS.contains(&key)).then(|| self.entries.iter_mut());
        let Some((_, earlier)) =
            entries.and_then(|mut entries| entries.find(|(written, _)| *written == key))
        else {
            self.entries.push((key, value));
            return Ok(());
        };
        if earlier.text == value.text || (!VERBATIM.contains(&key) && earlier.is(value.text)) {
            return Ok(());
        }
        let message = format!(
            "the option `{key}` occurs twice, as {} and as {}",
            quote(earlier.text),
            quote(value.text)
        );
        if !CAPTIONS.contains(&key) {
            return Err(scanner
                .error(word, message)
                .help("keep one of the two".to_owned()));
        }
        *earlier = value;
        let place = scanner.place(word.bytes.clone());
        self.remarks.push(Remark::warning(
            "repeated-option",
            Some(&place),
            format!("{message}; the last counts"),
        ));
        Ok(())
    }

    fn list(&mut self, scanner: &mut Scanner<'a>, key: &'static str) -> Result<(), Error> {
        let close = open_bracket(scanner);
        loop {
            self.entries
                .push((key, scanner.value("an item of a list")?));
            if !scanner.eat(",") {
                return close.map_or(Ok(()), |close| scanner.expect(close));
            }
        }
    }
}

/// `q=name ->` is a queue with its parameter.
fn starts_option(mut ahead: Scanner<'_>) -> bool {
    !ahead.is_before_an_arrow()
        && ahead
            .word()
            .is_some_and(|word| ahead.eat("=") || word.is_any(&SWITCHES))
}

fn open_bracket(scanner: &mut Scanner<'_>) -> Option<&'static str> {
    let pairs = [("(", ")"), ("{", "}"), ("[", "]")];
    pairs
        .into_iter()
        .find(|(open, _)| scanner.eat(open))
        .map(|(_, close)| close)
}

fn usual_spelling(key: &Token<'_>) -> String {
    let key = key.text.to_lowercase();
    match key.as_str() {
        "getdyn" | "get_dyn" => "getfact".into(),
        "setdyn" | "set_dyn" => "setfact".into(),
        "modelname" => "model_name".into(),
        "unittest" => "unit_test".into(),
        "exceptq" => "exception_queue".into(),
        "dsn" | "dataset" => "ds".into(),
        "partitioned" => "part".into(),
        _ => key,
    }
}

fn check_choice(scanner: &Scanner<'_>, key: &str, value: &Token<'_>) -> Result<(), Error> {
    let choices: &[&str] = match key {
        "mode" => &["append", "replace"],
        "lang" => &["go", "python"],
        "minimize" => &["memory", "time"],
        "db" => &["csv", "sas", "pg", "mssql"],
        "delim" => &[",", "\\t", "\t", " ", ";", "|"],
        _ => return Ok(()),
    };
    if value.is_any(choices) {
        return Ok(());
    }
    let shown = choices.iter().copied().filter(|&choice| choice != "\t");
    let message = format!("`{key}` cannot be {}", quote(value.text));
    Err(scanner
        .error(value, message)
        .help(suggest(value.text, shown)))
}
