//! All that decides one run, and its form as text.

use std::fmt;
use std::str::FromStr;

/// One run of a program. The same plan gives the same run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    pub(crate) rows: u64,
    /// The number of its [`Schedule`](crate::schedule::Schedule).
    pub(crate) schedule: u64,
    /// About how many steps a run of this size takes.
    pub(crate) steps: u64,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.rows, self.schedule, self.steps)
    }
}

impl FromStr for Plan {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<u64>, _> = text.trim().split(':').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[rows, schedule, steps]) => Ok(Self {
                rows,
                schedule,
                steps,
            }),
            _ => Err(format!(
                "{text:?} names no run: a report gives one as three numbers, such as `100001:0:4000`"
            )),
        }
    }
}
