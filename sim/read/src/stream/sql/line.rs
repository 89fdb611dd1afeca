//! From the parts of a query's tree back to their bytes in the file.

use std::collections::HashMap;
use std::ops::Range;

use sqlparser::ast::{JoinOperator, Query, SelectItem, SetExpr, TableFactor, TableWithJoins};
use sqlparser::tokenizer::Span;

use super::shape::Table;
use crate::stream::scanner::is_word_char;
use crate::stream::spelling::Mention;

/// A query on one line, whose bytes have the same offsets as in the file from `start` on.
pub(super) struct Line<'a> {
    text: &'a str,
    start: usize,
    /// The offset of each character.
    columns: Vec<usize>,
    /// How often each word occurs, in lower case.
    words: HashMap<String, usize>,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        let mut words = HashMap::new();
        for word in text.split(|c| !is_word_char(c)) {
            *words.entry(word.to_lowercase()).or_default() += 1;
        }
        Self {
            text,
            start,
            columns: text.char_indices().map(|(at, _)| at).collect(),
            words,
        }
    }

    /// `column` counts characters from 1.
    pub fn byte_of(&self, column: u64) -> usize {
        let index = usize::try_from(column.saturating_sub(1)).unwrap_or(usize::MAX);
        self.start + self.columns.get(index).copied().unwrap_or(self.text.len())
    }

    fn bytes_of(&self, spans: impl IntoIterator<Item = Span>) -> Range<usize> {
        let span = Span::union_iter(spans);
        self.byte_of(span.start.column)..self.byte_of(span.end.column)
    }

    fn text_at(&self, bytes: &Range<usize>) -> &'a str {
        &self.text[bytes.start - self.start..bytes.end - self.start]
    }

    pub fn mention(&self, table: &Table) -> Mention {
        let last = self.text_at(&self.bytes_of(table.parts.last().copied()));
        let uses = self
            .words
            .get(&last.trim_matches(|c| !is_word_char(c)).to_lowercase());
        Mention {
            alias: (!table.has_alias && uses != Some(&1)).then(|| last.to_owned()),
            ..Mention::new(&table.name, self.bytes_of(table.parts.iter().copied()))
        }
    }

    /// The replacements that swap the two tables of a join. There are none where that could change the
    /// result: `*` gives the columns in the order of the tables, and a limit picks by the order of the rows.
    pub fn turn(&self, query: &Query) -> Option<Vec<(Range<usize>, String)>> {
        use JoinOperator as Op;
        let SetExpr::Select(select) = &*query.body else {
            return None;
        };
        let [TableWithJoins { relation, joins }] = &select.from[..] else {
            return None;
        };
        let [join] = &joins[..] else { return None };
        let has_star = select
            .projection
            .iter()
            .any(|item| matches!(item, SelectItem::Wildcard(_)));
        if has_star
            || query.with.is_some()
            || query.limit_clause.is_some()
            || query.fetch.is_some()
            || select.top.is_some()
        {
            return None;
        }
        let (first, second) = (self.table(relation)?, self.table(&join.relation)?);
        let between = self.text_at(&(first.end..second.start));
        let other_side = |side: &str, other: &str| {
            let at = between.to_ascii_lowercase().find(side)?;
            let is_upper = between.as_bytes()[at].is_ascii_uppercase();
            let word = if is_upper {
                other.to_uppercase()
            } else {
                other.to_owned()
            };
            Some((first.end + at..first.end + at + side.len(), word))
        };
        let side = match join.join_operator {
            Op::Join(_) | Op::Inner(_) | Op::FullOuter(_) | Op::CrossJoin(_) => None,
            Op::Left(_) | Op::LeftOuter(_) => Some(other_side("left", "right")?),
            Op::Right(_) | Op::RightOuter(_) => Some(other_side("right", "left")?),
            _ => return None,
        };
        let swapped = [(&first, &second), (&second, &first)]
            .map(|(this, other)| (this.clone(), self.text_at(other).to_owned()));
        Some(swapped.into_iter().chain(side).collect())
    }

    /// The name and alias of a plain table.
    fn table(&self, table: &TableFactor) -> Option<Range<usize>> {
        let TableFactor::Table {
            name,
            alias,
            sample: None,
            with_hints,
            ..
        } = table
        else {
            return None;
        };
        let parts = name
            .0
            .iter()
            .filter_map(|part| part.as_ident())
            .chain(alias.as_ref().map(|alias| &alias.name));
        let is_plain =
            with_hints.is_empty() && alias.as_ref().is_none_or(|alias| alias.columns.is_empty());
        is_plain.then(|| self.bytes_of(parts.map(|part| part.span)))
    }
}
