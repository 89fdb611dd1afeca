//! A verdict as a test's assertion.

use forebay_model::{Process, words};

use crate::check::check;
use crate::finding::Verdict;

/// Panics unless the process is proved safe on the default budget. The message tells who waits
/// for whom, and at what size.
///
/// ```
/// use forebay_engine::assert_safe;
/// use forebay_model::process::{Draft, Node, Read};
///
/// let process = Draft::new("pairs")
///     .system(50, 1_000)
///     .node(Node::new("load").outputs(["left", "right"]))
///     .node(Node::new("pair").inputs(["left", "right"]).read(Read::Zip));
/// assert_safe(&process.build().unwrap());
/// ```
#[track_caller]
pub fn assert_safe(process: &Process) {
    let finding = check(process);
    if finding.verdict == Verdict::Safe {
        return;
    }
    let name = words::name(process.name());
    let Some(hang) = &finding.hang else {
        panic!(
            "{name} was not proved safe: the budget ran out after {}; `check_with` takes a larger one",
            words::count(finding.spent.steps, "step"),
        );
    };
    let mut message = format!("{name} can hang ({})", hang.cause.as_str());
    if !hang.witness.sizes().is_empty() {
        message += &format!(" with {}", words::sizes(hang.witness.sizes()));
    }
    for (_, sentence) in words::hang(process, hang) {
        message += &format!("\n  {sentence}");
    }
    panic!("{message}");
}
