//! How a YAML text is laid out: the bytes of each value, and of each member of a list or a map.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use crate::sheet::{line_end, line_start};

/// A value. One in block style runs to the end of its last line, with any comment there.
pub(super) struct Laid {
    pub bytes: Range<usize>,
    /// `None` for a scalar or an alias.
    pub collection: Option<Collection>,
    /// For a list or an alias of one: its items, where each list in it stands for its own.
    pub flat_length: Option<usize>,
}

pub(super) struct Collection {
    pub is_list: bool,
    pub style: Style,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Block,
    /// In brackets or braces.
    Flow,
    /// One key in a flow list, without braces.
    Pair,
}

/// An item with any dash, or a key with its value.
pub(super) struct Member {
    pub start: usize,
    /// Empty in a list.
    pub key: String,
    /// Where the dash or the colon ends.
    pub head_end: usize,
    pub value: Laid,
}

/// The first document that is a map.
pub(super) fn of(text: &str) -> Option<Laid> {
    let mut reader = Reader {
        text,
        parser: Parser::new_from_str(text),
        offsets: text.char_indices().map(|(at, _)| at).collect(),
        flat_lengths: HashMap::new(),
    };
    loop {
        if let first @ (Event::MappingStart(..), _) = reader.next()? {
            return reader.value(first, false).map(|(laid, _)| laid);
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The parser counts characters.
    offsets: Vec<usize>,
    /// Those of the lists so far, by their anchors.
    flat_lengths: HashMap<usize, Option<usize>>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Range<usize>)> {
        let (event, span) = self.parser.next_event()?.ok()?;
        let byte = |mark: Marker| {
            self.offsets
                .get(mark.index())
                .copied()
                .unwrap_or(self.text.len())
        };
        let (start, end) = (byte(span.start), byte(span.end));
        let start = self.text.len() - without_properties(&self.text[start..]).len();
        Some((event, start..end.max(start)))
    }

    /// Also gives a scalar's text.
    fn value(
        &mut self,
        (event, bytes): (Event<'a>, Range<usize>),
        in_flow: bool,
    ) -> Option<(Laid, String)> {
        let flat_length = match event {
            Event::Alias(anchor) => self.flat_lengths.get(&anchor).copied().flatten(),
            _ => None,
        };
        let (bytes, text) = match event {
            Event::SequenceStart(anchor, _) => {
                let list = self.collection(true, bytes.start, in_flow)?;
                self.flat_lengths.insert(anchor, list.flat_length);
                return Some((list, String::new()));
            }
            Event::MappingStart(..) => {
                return Some((self.collection(false, bytes.start, in_flow)?, String::new()));
            }
            Event::Scalar(text, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted, ..) => (
                bytes.start..bytes.start + quoted_length(&self.text[bytes.start..])?,
                text.into_owned(),
            ),
            Event::Scalar(text, ScalarStyle::Plain, ..)
                if text.is_empty()
                    || !self.text[bytes.start..].starts_with(text.chars().next()?) =>
            {
                (0..0, String::new())
            }
            Event::Scalar(text, ..) => (
                bytes.start..self.text[..bytes.end].trim_end().len(),
                text.into_owned(),
            ),
            _ => (bytes, String::new()),
        };
        Some((
            Laid {
                bytes,
                collection: None,
                flat_length,
            },
            text,
        ))
    }

    fn collection(&mut self, is_list: bool, start: usize, in_flow: bool) -> Option<Laid> {
        let style = match self.text[start..].starts_with(if is_list { '[' } else { '{' }) {
            true => Style::Flow,
            false if in_flow => Style::Pair,
            false => Style::Block,
        };
        let mut members: Vec<Member> = Vec::new();
        let close = loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, bytes) => break bytes.start,
                first => members.push(self.member(first, is_list, style)?),
            }
        };
        let bytes = match style {
            Style::Flow => start..close + 1,
            Style::Pair => members.first()?.start..members.last()?.value.bytes.end,
            Style::Block => {
                members.first()?.start..line_end(self.text, members.last()?.value.bytes.end)
            }
        };
        let lengths = members
            .iter()
            .map(|member| member.value.flat_length.unwrap_or(1));
        Some(Laid {
            bytes,
            flat_length: is_list.then(|| lengths.fold(0, usize::saturating_add)),
            collection: Some(Collection {
                is_list,
                style,
                members,
            }),
        })
    }

    fn member(
        &mut self,
        first: (Event<'a>, Range<usize>),
        is_list: bool,
        style: Style,
    ) -> Option<Member> {
        let (first, key) = self.value(first, style != Style::Block)?;
        if is_list {
            let dash = if style == Style::Block {
                Some(self.dash_before(first.bytes.start)?)
            } else {
                None
            };
            let (start, head_end) = dash.map_or((first.bytes.start, first.bytes.start), |dash| {
                (dash, dash + 1)
            });
            return Some(Member {
                start,
                key: String::new(),
                head_end,
                value: first,
            });
        }
        let second = self.next()?;
        let (mut value, _) = self.value(second, style != Style::Block)?;
        let colon = self.text[first.bytes.end..].trim_start().strip_prefix(':');
        let head_end = colon.map_or(first.bytes.end, |rest| self.text.len() - rest.len());
        if value.bytes.is_empty() {
            value.bytes = head_end..head_end;
        }
        Some(Member {
            start: first.bytes.start,
            key,
            head_end,
            value,
        })
    }

    /// It is on the item's own line, or alone on one above.
    fn dash_before(&self, mut end: usize) -> Option<usize> {
        loop {
            let start = line_start(self.text, end);
            let code = self.text[start..end].split('#').next()?;
            let dash = code
                .rfind("- ")
                .or(code.trim_end().strip_suffix('-').map(str::len));
            match dash {
                Some(dash) => return Some(start + dash),
                None => end = start.checked_sub(1)?,
            }
        }
    }
}

/// A value's span takes in its anchor and its tag, which an edit must leave.
fn without_properties(mut rest: &str) -> &str {
    while rest.starts_with(['&', '!']) {
        rest = rest
            .trim_start_matches(|c: char| !c.is_whitespace() && !",[]{}".contains(c))
            .trim_start();
    }
    rest
}

/// The parser's own span of such a scalar takes in the comment after it.
fn quoted_length(rest: &str) -> Option<usize> {
    let mut chars = rest.char_indices().peekable();
    let (_, mark) = chars.next()?;
    while let Some((at, c)) = chars.next() {
        let is_doubled = c == '\'' && chars.peek().is_some_and(|&(_, next)| next == c);
        if (mark == '"' && c == '\\') || (mark == '\'' && is_doubled) {
            chars.next();
        } else if c == mark {
            return Some(at + 1);
        }
    }
    None
}
