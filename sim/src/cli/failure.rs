//! Bad input or usage, as every command reports it.

use std::path::Path;

use forebay_sim::process::Place;
use forebay_sim::read;
use forebay_sim::read::Loaded;

use super::status::Status;

pub const SLIPS_SHOWN: usize = 10;

/// Why a command has no answer.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub help: Option<String>,
    pub status: Status,
    /// Further faults of the same input.
    pub more: Box<[Failure]>,
    /// The last lines of a program that was run.
    pub output: Box<[String]>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            place: None,
            help: None,
            status: Status::BadInput,
            more: Box::default(),
            output: Box::default(),
        }
    }

    /// "cannot `verb` `path`: `why`".
    pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Self {
        Self::new(format!("cannot {verb} {}: {why}", path.display()))
    }

    /// Passes a process that has no slip. A verdict on another would be about a process that nobody
    /// meant.
    pub fn unless_slipped(loaded: Loaded) -> Result<Loaded, Self> {
        let mut slips = loaded
            .slips
            .iter()
            .take(SLIPS_SHOWN)
            .cloned()
            .map(Self::from);
        match slips.next() {
            Some(first) => Err(Self {
                more: slips.collect(),
                ..first
            }),
            None => Ok(loaded),
        }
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
            place: error.place.map(Box::new),
            help: error.help,
            status: Status::BadInput,
            more: Box::default(),
            output: Box::default(),
        }
    }
}
