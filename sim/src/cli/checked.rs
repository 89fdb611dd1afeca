//! One file among several that were checked.

use std::path::PathBuf;
use std::rc::Rc;

use super::failure::Failure;
use super::status::Status;
use crate::report::Report;

pub struct Checked {
    pub file: PathBuf,
    /// Its report, or why it has none. With `callers`, that of the worst of them.
    pub report: Rc<Result<Report, Failure>>,
    /// The processes through which it is judged, if it is only a subprocess of theirs.
    pub callers: Vec<PathBuf>,
}

impl Checked {
    pub fn alone(file: PathBuf, report: Result<Report, Failure>) -> Self {
        Self {
            file,
            report: Rc::new(report),
            callers: Vec::new(),
        }
    }

    /// `None` without a caller.
    pub fn through(file: PathBuf, callers: &[&Self]) -> Option<Self> {
        let worst = callers.iter().rev().max_by_key(|caller| caller.status())?;
        Some(Self {
            file,
            report: Rc::clone(&worst.report),
            callers: callers.iter().map(|caller| caller.file.clone()).collect(),
        })
    }

    pub fn report(&self) -> Result<&Report, &Failure> {
        (*self.report).as_ref()
    }

    pub fn status(&self) -> Status {
        self.report()
            .map_or(Status::BadInput, |report| Status::of(&report.finding))
    }
}
