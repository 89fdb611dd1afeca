//! What a search tried that found nothing.

use std::collections::BTreeSet;
use std::fmt;

use super::words::{count, number, place};
use crate::outcome::Site;

/// The runs of a search in which none failed. They are a sample, and prove nothing of the others.
#[derive(Clone, Debug)]
pub struct Tried {
    pub(crate) runs: u64,
    pub(crate) rows: u64,
    /// Where each queue with a limit was made, and whether it ever refused a buffer.
    pub(crate) limited: Vec<(Site, bool)>,
    /// A size that is forecast to hang, and was not run.
    pub(crate) suspect: Option<u64>,
    pub(crate) has_too_many_threads: bool,
}

impl Tried {
    /// How many runs were made.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The rows of the largest.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// A larger size at which the program would pass a limit, if the room that it needs goes on growing as it did.
    /// That size was out of reach, so this is a hint and no finding.
    pub fn suspect(&self) -> Option<u64> {
        self.suspect
    }
}

impl fmt::Display for Tried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (runs, rows) = (count(self.runs, "run"), count(self.rows, "row"));
        write!(
            f,
            "no hang in {runs} of up to {rows}; other sizes and schedules were not tried"
        )?;
        let never_full = self.limited.iter().filter(|(_, was_full)| !was_full);
        for site in never_full.map(|(site, _)| site).collect::<BTreeSet<_>>() {
            write!(f, "\n  a queue from {} was never full", place(site))?;
        }
        if self.has_too_many_threads {
            write!(f, "\n  a larger run has more threads than can be explored")?;
        }
        match self.suspect {
            Some(rows) => write!(
                f,
                "\n  the room that it needs was still growing, and may pass a limit near {} rows",
                number(rows)
            ),
            None => Ok(()),
        }
    }
}
