//! The words, strings and signs of a stream file. What a stretch of text is depends on where it
//! stands, so the parser asks for the kind that it expects.

use std::ops::Range;

use forebay_model::process::Place;

use crate::error::Error;
use crate::limits;
use crate::text::Text;
use crate::words::quote;

/// A piece of the file, without its quotes.
#[derive(Clone)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub bytes: Range<usize>,
}

impl Token<'_> {
    pub fn is(&self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    pub fn is_any(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(keyword))
    }
}

/// A position before a token, past any white space and comments. A copy looks ahead.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a Text,
    pub at: usize,
    /// Where the last token ended.
    pub behind: usize,
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a Text) -> Self {
        let mut scanner = Self {
            text,
            at: 0,
            behind: 0,
        };
        scanner.take(0);
        scanner
    }

    pub fn rest(&self) -> &'a str {
        &self.text.body[self.at..]
    }

    pub fn place(&self, bytes: Range<usize>) -> Place {
        self.text.place(bytes)
    }

    pub fn error(&self, token: &Token<'_>, message: String) -> Error {
        Error::at(&self.place(token.bytes.clone()), message)
    }

    pub fn starts_a_line(&self) -> bool {
        self.text.body[self.behind..self.at].contains(['\r', '\n'])
    }

    /// Takes this many bytes as a token.
    pub fn take(&mut self, length: usize) -> Token<'a> {
        let token = Token {
            text: &self.rest()[..length],
            bytes: self.at..self.at + length,
        };
        self.behind = token.bytes.end;
        self.at = self.text.body.len() - skip_blanks(&self.rest()[length..]).len();
        token
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        self.rest()
            .starts_with(sign)
            .then(|| self.take(sign.len()))
            .is_some()
    }

    pub fn expect(&mut self, sign: &str) -> Result<(), Error> {
        self.eat(sign)
            .then_some(())
            .ok_or_else(|| self.expected(&format!("`{sign}`")))
    }

    pub fn word(&mut self) -> Option<Token<'a>> {
        let rest = self.rest();
        let length = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
        (length > 0).then(|| self.take(length))
    }

    pub fn peek_word(mut self) -> Option<Token<'a>> {
        self.word()
    }

    /// Whether a queue stands here, with any parameter, and then an arrow.
    pub fn is_before_an_arrow(mut self) -> bool {
        self.word().is_some() && (!self.eat("=") || self.value("").is_ok()) && self.eat("->")
    }

    pub fn name(&mut self, what: &str) -> Result<Token<'a>, Error> {
        let word = self.word().ok_or_else(|| self.expected(what))?;
        self.short(word)
    }

    /// Passes a token that is short enough for a name.
    pub fn short(&self, name: Token<'a>) -> Result<Token<'a>, Error> {
        if name.text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.error(
                &name,
                "this name is not UTF-8; save the file as UTF-8".into(),
            ));
        }
        if name.text.len() > limits::NAME_BYTES {
            let message = format!(
                "this name is over the limit of {} bytes",
                limits::NAME_BYTES
            );
            return Err(self.error(&name, message));
        }
        Ok(name)
    }

    /// A string, or else a word, number or path.
    pub fn value(&mut self, what: &str) -> Result<Token<'a>, Error> {
        if self.rest().starts_with(['"', '\'']) {
            return self.string(true);
        }
        match bare_length(self.rest()) {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// The string that starts here. A doubled quote stays inside it, and with `backslashes` so
    /// does an escaped one that is not the last on its line, as that of `"C:\work\"` is.
    pub fn string(&mut self, backslashes: bool) -> Result<Token<'a>, Error> {
        let rest = self.rest();
        let mark = char::from(rest.as_bytes()[0]);
        let mut end = 1;
        while let Some(found) = rest[end..].find(mark) {
            let (inside, after) = (&rest[1..end + found], &rest[end + found + 1..]);
            end += found + 1;
            let slashes = inside.len() - inside.trim_end_matches('\\').len();
            let next_stop = || after.chars().find(|&c| [mark, '\r', '\n'].contains(&c));
            if backslashes && slashes % 2 == 1 && next_stop() == Some(mark) {
                continue;
            }
            if !after.starts_with(mark) {
                return Ok(Token {
                    text: inside,
                    ..self.take(end)
                });
            }
            end += 1;
        }
        Err(Error::at(
            &self.place(self.at..self.at),
            "this string is never closed",
        ))
    }

    /// The error for whatever stands here.
    pub fn expected(&self, what: &str) -> Error {
        let Some(next) = self.rest().chars().next() else {
            let place = self.place(self.behind..self.behind);
            return Error::at(&place, format!("expected {what}, but the file ends"));
        };
        let found = self
            .peek_word()
            .unwrap_or_else(|| { *self }.take(next.len_utf8()));
        if self.rest().starts_with("/*") {
            return self.error(&found, "this comment is never closed".into());
        }
        let help = match next {
            '“' | '”' | '‘' | '’' => Some("use straight quotes"),
            '→' | '–' | '—' => Some("an arrow is written `->`"),
            '#' => Some("a comment starts with `//`"),
            char::REPLACEMENT_CHARACTER => Some("save the file as UTF-8"),
            _ => None,
        };
        self.error(
            &found,
            format!("expected {what}, not {}", quote(found.text)),
        )
        .help(help.map(str::to_owned))
    }
}

/// Stops at a comment that is never closed. Joined files leave byte-order marks inside, and DOS
/// editors a Ctrl-Z at the end.
fn skip_blanks(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
        });
        if rest.starts_with("//") {
            rest = &rest[line_length(rest)..];
        } else if let Some((_, after)) = rest
            .strip_prefix("/*")
            .and_then(|inside| inside.split_once("*/"))
        {
            rest = after;
        } else {
            return rest;
        }
    }
}

pub(super) fn line_length(rest: &str) -> usize {
    rest.find(['\r', '\n']).unwrap_or(rest.len())
}

fn bare_length(rest: &str) -> usize {
    let mut in_variable = false;
    for (at, c) in rest.char_indices() {
        let (before, from) = rest.split_at(at);
        let is_comment = from.starts_with("/*") || from.starts_with("//") && !before.ends_with(':');
        let belongs = match c {
            '{' => before.ends_with('$'),
            '}' => in_variable,
            _ => is_word_char(c) || "./\\-:$~@+".contains(c),
        };
        if !belongs || is_comment || from.starts_with("->") {
            return at;
        }
        in_variable = c == '{' || in_variable && c != '}';
    }
    rest.len()
}
