//! The `key=value` options of a stream file's statements.

use super::scanner::{Scanner, Token};
use crate::error::Error;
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
pub(super) const DATASET: &str = "ds part";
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

/// The options of one statement, with an entry for each item of a list.
#[derive(Default)]
pub(super) struct Options<'a>(Vec<(&'static str, Token<'a>)>);

impl<'a> Options<'a> {
    pub fn all(&self, key: &str) -> impl Iterator<Item = &Token<'a>> {
        self.0
            .iter()
            .filter(move |(own, _)| *own == key)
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

    /// Reads settings up to the bracket `close`. Each may stand without a value.
    pub fn bracketed(
        scanner: &mut Scanner<'a>,
        allowed: &'static str,
        close: &str,
    ) -> Result<Self, Error> {
        let mut settings = Self::default();
        while !scanner.eat(close) {
            if scanner.peek_word().is_none() {
                return Err(scanner.expected(&format!("a setting or `{close}`")));
            }
            settings.one(scanner, allowed)?;
            scanner.eat(",");
        }
        Ok(settings)
    }

    fn one(&mut self, scanner: &mut Scanner<'a>, allowed: &'static str) -> Result<(), Error> {
        let word = scanner.name("an option")?;
        let Some(key) = allowed.split(' ').find(|key| *key == usual_spelling(&word)) else {
            let message = format!("{} is no option of this statement", quote(word.text));
            return Err(scanner
                .error(&word, message)
                .help(suggest(word.text, allowed.split(' '))));
        };
        if !LISTS.contains(&key) && self.get(key).is_some() {
            return Err(scanner.error(&word, format!("the option `{key}` occurs twice")));
        }
        if !scanner.eat("=") {
            self.0.push((key, word));
            return Ok(());
        }
        if LISTS.contains(&key) {
            return self.list(scanner, key);
        }
        let value = scanner.value(&format!("a value for `{key}`"))?;
        check_choice(scanner, key, &value)?;
        if key == "db" && value.is_any(&["pg", "mssql"]) {
            let allowed = if value.is("pg") { POSTGRES } else { SQL_SERVER };
            if let Some(close) = open_bracket(scanner) {
                Self::bracketed(scanner, allowed, close)?;
            }
        }
        self.0.push((key, value));
        Ok(())
    }

    fn list(&mut self, scanner: &mut Scanner<'a>, key: &'static str) -> Result<(), Error> {
        let close = open_bracket(scanner);
        loop {
            self.0.push((key, scanner.value("an item of a list")?));
            if !scanner.eat(",") {
                return close.map_or(Ok(()), |close| scanner.expect(close));
            }
        }
    }
}

fn starts_option(mut ahead: Scanner<'_>) -> bool {
    let word = ahead.word();
    word.is_some_and(|word| ahead.eat("=") || word.is_any(&SWITCHES) && !ahead.eat("->"))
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
