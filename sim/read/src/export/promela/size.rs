//! What is too large for SPIN.

use std::fmt;

use forebay_model::process::{Event, Step};
use forebay_model::{Node, Process};

use super::queries::most_threads;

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

fn threads(process: &Process) -> u64 {
    (0..process.nodes().len())
        .map(|node| most_threads(process, node))
        .sum()
}

/// The largest count of permits, or size of a value, in its script.
fn largest_shared_number(node: &Node) -> u64 {
    let of_arm = |event: &Event| match event {
        Event::Acquire { count, .. } => *count,
        Event::When { value, .. } => value.unsigned_abs(),
        _ => 0,
    };
    let mut largest = 0;
    node.each_step(|step| {
        largest = largest.max(match step {
            Step::Acquire { count, .. } | Step::Release { count, .. } => *count,
            Step::Set { value, .. } | Step::Add { amount: value, .. } => value.unsigned_abs(),
            Step::Select { arms, .. } => arms.iter().map(|arm| of_arm(&arm.on)).fold(0, u64::max),
            _ => 0,
        });
    });
    largest
}

pub(super) fn check_size(process: &Process) -> Result<(), TooLargeForSpin> {
    let most = MOST_OF_A_KIND as u64;
    // `init` is a process too.
    at_most("the number of threads", threads(process), most - 1)?;
    let copies = process.copies().len() as u64;
    at_most("the number of inputs of all nodes", copies, most)?;
    let with_permits = copies + process.permits().len() as u64;
    at_most(
        "the number of inputs, channels and permits",
        with_permits,
        most,
    )?;
    for (name, permits) in &process.draft().permits {
        at_most(
            &format!("the count of permits `{name}`"),
            permits.count,
            LARGEST_COUNT,
        )?;
    }
    for (name, variable) in &process.draft().variables {
        at_most(
            &format!("the size of variable `{name}`"),
            variable.first.unsigned_abs(),
            LARGEST_COUNT,
        )?;
    }
    for node in process.nodes() {
        let what = format!("a count in node `{}`", node.name);
        at_most(
            &what,
            node.largest_count().max(largest_shared_number(node)),
            LARGEST_COUNT,
        )?;
    }
    process.queues().iter().try_for_each(|queue| {
        let count = queue.largest_buffer().max(queue.limit);
        let what = format!("a count of rows in queue `{}`", queue.name);
        at_most(&what, count.max(queue.initial), LARGEST_COUNT)
    })
}
