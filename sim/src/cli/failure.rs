//! Bad input or usage, as every command reports it.

use std::path::Path;
use std::path::PathBuf;

use forebay_sim::process::Place;
use forebay_sim::read;
use forebay_sim::report::Report;

/// Why a command ends with status 2.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub place: Option<Place>,
    pub help: Option<String>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            place: None,
            help: None,
        }
    }

    /// "cannot `verb` `path`: `why`".
    pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Self {
        Self::new(format!("cannot {verb} {}: {why}", path.display()))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

impl From<read::Error> for Failure {
    fn from(error: read::Error) -> Self {
        Self {
            message: error.message,
            place: error.place,
            help: error.help,
        }
    }
}

/// One file's report, or why it has none.
pub type Checked = (PathBuf, Result<Report, Failure>);
