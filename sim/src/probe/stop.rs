//! The ways in which a probe ends early.

use std::fmt;

use forebay_model::words::printable;
use forebay_read::recording::Gap;

use super::answer::Note;

/// Why a program cannot be probed, or a process looked at. Its `Display` form escapes control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// What would put it right.
    pub help: String,
    /// The last lines that the program printed.
    pub output: Vec<String>,
}

pub(super) enum Stop {
    Error(Error),
    /// What was being sought cannot be had, for these reasons. There is at least one.
    Doubt(Vec<Note>),
    /// The caller asked for it.
    Stopped,
}

impl Error {
    pub(super) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
            output: Vec::new(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (help: {})",
            printable(&self.message),
            printable(&self.help)
        )?;
        (self.output.iter()).try_for_each(|line| write!(f, "\n  {}", printable(line)))
    }
}

impl std::error::Error for Error {}

impl Stop {
    pub(super) fn doubt(message: impl Into<String>) -> Self {
        Self::Doubt(vec![Note::new(message, None)])
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Self::Doubt(vec![Note::new(gap.message, gap.place)])
    }
}
