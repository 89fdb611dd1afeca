//! Where the parts of a statement stand in its file, for whoever edits it. All are ranges of bytes.

use std::ops::Range;

#[derive(Clone, Default)]
pub(crate) struct Spelling {
    /// The whole statement, without any body.
    pub bytes: Range<usize>,
    pub name: Option<Range<usize>>,
    /// One for each of the statement's inputs, and for each output.
    pub inputs: Vec<Mention>,
    pub outputs: Vec<Mention>,
    /// The options that set a signal or a fact.
    pub setters: Vec<Range<usize>>,
    /// For a join that gives the same rows when turned round: the replacements that turn it.
    pub turn: Option<Vec<(Range<usize>, String)>>,
}

/// A queue in a statement.
#[derive(Clone)]
pub(crate) struct Mention {
    /// As it is written there, which in a subprocess may not be the caller's name for it.
    pub name: String,
    pub bytes: Range<usize>,
    /// In a query that goes on to use the table's name: what must follow another name as its alias.
    pub alias: Option<String>,
}

impl Mention {
    pub fn new(name: &str, bytes: Range<usize>) -> Self {
        Self {
            name: name.to_owned(),
            bytes,
            alias: None,
        }
    }
}

pub(crate) fn names(mentions: &[Mention]) -> Vec<String> {
    mentions
        .iter()
        .map(|mention| mention.name.clone())
        .collect()
}
