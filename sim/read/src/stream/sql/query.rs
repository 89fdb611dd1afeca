//! Reads one query, and places its faults in the file.

use std::ops::Range;

use sqlparser::ast::Query;

use super::extent::{self, Extent, Start};
use super::line::Line;
use super::shape::{Fault, Shape};
use super::{parser, plan};
use crate::error::Error;
use crate::stream::scanner::Scanner;
use crate::stream::spelling::Mention;

/// sqlparser walks and drops its trees by recursion, and its own limit leaves out chains such as
/// `1 + 1 + ...`. This stack holds the deepest tree that `limits::SQL_TOKENS` allows: 10,000
/// levels, each of which takes 20 KB unoptimised. Only the pages that are used cost memory.
pub(crate) const STACK_BYTES: usize = if cfg!(debug_assertions) { 384 } else { 64 } << 20;

pub(crate) struct Sql {
    pub into: Vec<Mention>,
    /// An error here is SQL that is not understood.
    pub query: Result<Understood, Error>,
}

pub(crate) struct Understood {
    pub shape: Shape,
    /// The node's inputs.
    pub tables: Vec<Mention>,
    /// As [`Spelling::turn`](crate::stream::spelling::Spelling::turn).
    pub turn: Option<Vec<(Range<usize>, String)>>,
}

/// Reads what follows the keyword `sql`, up to the options.
pub(crate) fn read(scanner: &mut Scanner<'_>) -> Result<Sql, Error> {
    let start = scanner.at;
    let (Extent { line, into, .. }, parsed) = longest_query(scanner)?;
    let line = Line::new(&line, start);
    let understood = parsed.and_then(|query| {
        let (shape, tables) = plan::of(&query)?;
        Ok(Understood {
            shape,
            turn: line.turn(&query).filter(|_| tables.len() == 2),
            tables: tables.iter().map(|table| line.mention(table)).collect(),
        })
    });
    let query = understood.map_err(|fault| {
        let at = line.byte_of(fault.column);
        Error::at(
            &scanner.place(at..at),
            format!("this SQL is not understood: {}", fault.message),
        )
    });
    Ok(Sql { into, query })
}

/// A line that looks like a statement belongs to the query, if the query parses with it.
fn longest_query(scanner: &mut Scanner<'_>) -> Result<(Extent, Result<Box<Query>, Fault>), Error> {
    let mut further = *scanner;
    let short = extent::find(scanner, Start::Perhaps)?;
    if short.is_cut
        && let Ok(long) = extent::find(&mut further, Start::Surely)
        && let Ok(query) = parser::parse(&long.line)
        && (long.has_semicolon || parser::parse(&short.line).is_err())
    {
        *scanner = further;
        return Ok((long, Ok(query)));
    }
    let parsed = parser::parse(&short.line);
    Ok((short, parsed))
}
