//! The jobs, each written as a user would, once for Forebay and once for its rivals.

mod rows;
mod stages;
mod tasks;
mod writers;

use crate::race::Job;

/// Those of the geometric mean.
pub fn all() -> Vec<Job> {
    [writers::jobs(), stages::jobs(), rows::jobs(), tasks::jobs()]
        .into_iter()
        .flatten()
        .collect()
}

/// Ratios that are not one job against its rivals.
pub fn comparisons() -> Vec<Job> {
    writers::comparisons()
}
