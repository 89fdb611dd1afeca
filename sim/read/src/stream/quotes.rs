//! Finds a quote in a CSV file that swallows the lines after it.
//!
//! A CSV reader takes any later quote for the end of the field, and so counts too few records with
//! no complaint. A field that really has line breaks ends right after its closing quote.

pub(super) struct Quotes {
    delimiter: u8,
    state: State,
    line: u64,
    after_return: bool,
    /// The line on which the last quoted field began.
    opened: u64,
    first_stray: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    FieldStart,
    Plain,
    Quoted,
    /// It either ends the field or is the first of a pair.
    AfterQuote,
}

impl Quotes {
    pub fn new(delimiter: u8) -> Self {
        Self {
            delimiter,
            state: State::FieldStart,
            line: 1,
            after_return: false,
            opened: 0,
            first_stray: None,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let ends_field = byte == self.delimiter || byte == b'\n' || byte == b'\r';
            self.state = match (self.state, byte) {
                (State::FieldStart, b'"') => {
                    self.opened = self.line;
                    State::Quoted
                }
                (State::Quoted, b'"') => State::AfterQuote,
                (State::Quoted, _) | (State::AfterQuote, b'"') => State::Quoted,
                _ if ends_field => State::FieldStart,
                (State::AfterQuote, _) if self.line > self.opened => {
                    self.first_stray.get_or_insert(self.opened);
                    State::Plain
                }
                _ => State::Plain,
            };
            // A lone `\r` ends a line too. That of `\r\n` must not count twice.
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
    }

    /// The line of the first such quote, once the whole file has been fed.
    pub fn unclosed(&self) -> Option<u64> {
        self.first_stray
            .or((self.state == State::Quoted).then_some(self.opened))
    }
}
