//! The queues and channels on one side of a scripted node.

use std::collections::HashSet;

use super::mentions::{Mention, Role};
use crate::error::Error;
use crate::form::flow;
use crate::words::{quote, suggest};

/// What it means that a scripted node has no `in`, or no `out`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unlisted {
    /// It has what its script uses.
    AsUsed,
    /// It has none, as where a stream file has said what the node reads and writes.
    Absent,
}

pub(super) struct Ports<'a> {
    key: &'static str,
    listed: &'a [String],
    known: HashSet<&'a String>,
    takes_any: bool,
}

impl<'a> Ports<'a> {
    /// `roles` are those that put a name on this side.
    pub fn new(
        key: &'static str,
        listed: &'a [String],
        mentions: &[Mention<'a>],
        roles: [Role; 2],
        unlisted: Unlisted,
    ) -> Self {
        let takes_any = listed.is_empty() && unlisted == Unlisted::AsUsed;
        let used = mentions
            .iter()
            .filter(|mention| takes_any && roles.contains(&mention.role));
        Self {
            key,
            listed,
            known: used
                .map(|mention| mention.name.value)
                .chain(listed)
                .collect(),
            takes_any,
        }
    }

    pub fn has(&self, name: &String) -> bool {
        self.known.contains(name)
    }

    pub fn find(&self, name: &String) -> Result<String, Error> {
        if self.takes_any || self.has(name) {
            return Ok(name.clone());
        }
        let help = suggest(name, self.listed.iter().map(String::as_str));
        Err(Error::new(format!(
            "{} is not in the node's `{}`",
            quote(name),
            self.key
        ))
        .help(help))
    }
}

/// For a bare `close` of something that the node has on both sides.
pub(crate) fn which_end(name: &str) -> String {
    let name = flow::scalar(name);
    format!("say which end to close: `close: {{in: {name}}}` or `close: {{out: {name}}}`")
}
