//! How a reader's process differs from the one that release 0.1.0 made of the same files.

use std::ops::Range;

/// Nodes go by their names.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum Correction {
    /// The node had no `most`, and said `keep: any` for it.
    Most(String),
    /// The join passed only its first input's rows.
    Passes(String),
    /// The source had no dataset. If its size is `borrowed` from another source, it had its own.
    Dataset { source: String, borrowed: bool },
    /// Each split queue had a dealer. These nodes are the dealers that the draft still has, which
    /// is where the others stood too.
    Dealers(Range<usize>),
}

/// They say nothing of what a process does now, so they never tell two drafts apart.
#[derive(Clone, Debug, Default)]
pub struct Corrections(pub Vec<Correction>);

impl PartialEq for Corrections {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Corrections {}
