//! sqlparser, held to standard SQL and to a bounded effort.

use std::any::TypeId;
use std::cell::Cell;

use sqlparser::ast::{Expr, Query};
use sqlparser::dialect::{Dialect, GenericDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::shape::Fault;
use crate::limits;
use crate::stream::scanner::is_word_char;

/// The parser backtracks, which on some nestings takes exponential time.
const TRIES_PER_TOKEN: usize = 8;

#[derive(Debug)]
struct StreamSql {
    tries_left: Cell<usize>,
}

impl Dialect for StreamSql {
    fn dialect(&self) -> TypeId {
        TypeId::of::<GenericDialect>()
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        is_word_char(c)
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_group_by_expr(&self) -> bool {
        true
    }

    fn supports_limit_comma(&self) -> bool {
        true
    }

    fn supports_parens_around_table_factor(&self) -> bool {
        true
    }

    fn parse_prefix(&self, _: &mut Parser<'_>) -> Option<Result<Expr, ParserError>> {
        let left = self.tries_left.get();
        self.tries_left.set(left.saturating_sub(1));
        (left == 0).then_some(Err(ParserError::RecursionLimitExceeded))
    }
}

pub(super) fn parse(line: &str) -> Result<Box<Query>, Fault> {
    let dialect = StreamSql {
        tries_left: Cell::new(0),
    };
    let mut tokens = Tokenizer::new(&dialect, line)
        .tokenize_with_location()
        .map_err(|error| Fault {
            column: error.location.column,
            message: error.message,
        })?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    free_names(&mut tokens);
    dialect.tries_left.set(TRIES_PER_TOKEN * tokens.len() + 1);
    let mut parser = Parser::new(&dialect)
        .with_recursion_limit(limits::SQL_DEPTH)
        .with_tokens_with_locations(tokens);
    let query = parser
        .parse_query()
        .and_then(|query| match parser.peek_token() {
            end if end.token == Token::EOF => Ok(query),
            more => parser.expected("the end of the query", more),
        });
    let out_of_tries = dialect.tries_left.get() == 0;
    match query {
        Ok(query) if !out_of_tries => Ok(query),
        Err(ParserError::ParserError(message)) if !out_of_tries => Err(located(&message)),
        _ => Err(Fault {
            column: 0,
            message: format!(
                "it nests too deeply (the limit is {} levels)",
                limits::SQL_DEPTH
            ),
        }),
    }
}

/// A word before a dot is a table's name, even if it is `in` or `left`. And `output` is always one.
fn free_names(tokens: &mut [TokenWithSpan]) {
    let mut is_before_dot = false;
    for TokenWithSpan { token, .. } in tokens.iter_mut().rev() {
        if let Token::Word(word) = token
            && (is_before_dot || word.keyword == Keyword::OUTPUT)
        {
            word.keyword = Keyword::NoKeyword;
        }
        is_before_dot = *token == Token::Period;
    }
}

/// The parser gives a position only within its message, and none for the end of the query.
fn located(message: &str) -> Fault {
    let (what, column) = message
        .rsplit_once(" at Line: 1, Column: ")
        .unwrap_or((message, ""));
    let what = what
        .replacen("Expected: ", "expected ", 1)
        .replacen(", found: ", ", not ", 1);
    Fault {
        column: column.parse().unwrap_or(u64::MAX),
        message: what
            .replace("not EOF", "not the end")
            .chars()
            .take(200)
            .collect(),
    }
}
