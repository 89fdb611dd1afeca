//! Bad input or usage, as every command reports it.

use std::path::Path;

use forebay_model::process::{DoubtKind, Place};
use forebay_model::words;
use forebay_read as read;
use forebay_sim::{Finding, Process};

use super::status::Status;

/// Why a command has no answer.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub help: Option<String>,
    pub status: Status,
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
            output: Box::default(),
        }
    }

    /// "cannot `verb` `path`: `why`".
    pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Self {
        Self::new(format!("cannot {verb} {}: {why}", path.display()))
    }

    /// For a finding whose `safe` is withheld for a possible slip.
    pub fn of_a_slip(process: &Process, finding: &Finding) -> Option<Self> {
        let withheld = finding.withheld.as_ref()?;
        let slip = withheld
            .doubts
            .iter()
            .find(|doubt| doubt.kind == DoubtKind::Slip)?;
        let message = format!(
            "{}; {} has no hang as written, but {}",
            slip.message,
            words::name(process.name()),
            withheld.summary()
        );
        Some(Self {
            place: slip.place.clone().map(Box::new),
            status: Status::of(finding),
            ..Self::new(message).help(withheld.help())
        })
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
            output: Box::default(),
        }
    }
}
