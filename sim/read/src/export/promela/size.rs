//! What is too large for SPIN.

use std::fmt;

use forebay_model::Process;

use super::queries::largest_buffer;

/// SPIN numbers its processes and its channels in one byte each.
pub(super) const MOST_OF_A_KIND: usize = 255;

/// The sum of two such counts still fits Promela's 32-bit `int`.
pub(super) const LARGEST_COUNT: u64 = 1_000_000_000;

/// Why SPIN cannot hold a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TooLargeForSpin(String);

impl fmt::Display for TooLargeForSpin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "too large for SPIN: {}", self.0)
    }
}

impl std::error::Error for TooLargeForSpin {}

pub(super) fn at_most(what: &str, count: u64, most: u64) -> Result<(), TooLargeForSpin> {
    if count <= most {
        return Ok(());
    }
    Err(TooLargeForSpin(format!(
        "{what} is {count}, and a model can hold {most}"
    )))
}

pub(super) fn threads(process: &Process) -> u64 {
    let nodes = process.nodes().iter();
    nodes.map(|node| u64::from(node.threads)).sum()
}

pub(super) fn check_size(process: &Process) -> Result<(), TooLargeForSpin> {
    let most = MOST_OF_A_KIND as u64;
    // `init` is a process too.
    at_most("the number of threads", threads(process), most - 1)?;
    let copies = process.copies().len() as u64;
    at_most("the number of inputs of all nodes", copies, most)?;
    for node in process.nodes() {
        let what = format!("a count in node `{}`", node.name);
        at_most(&what, node.largest_count(), LARGEST_COUNT)?;
    }
    process.queues().iter().try_for_each(|queue| {
        let count = largest_buffer(queue).max(queue.limit);
        let what = format!("a count of rows in queue `{}`", queue.name);
        at_most(&what, count.max(queue.initial), LARGEST_COUNT)
    })
}
