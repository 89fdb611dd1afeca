//! A verdict as a test's assertion.

use forebay_model::{Hang, Process, words};

use crate::doubts::check;
use crate::finding::Verdict;

/// Panics unless the process is proved safe on the default budget, however its
/// [doubts](Process::doubts) are read. The message tells who waits for whom, and at what size.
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
    if let Some(withheld) = &finding.withheld {
        let mut message = format!("{name} was not proved safe: {}", withheld.summary());
        if let Some((other, found)) = withheld.hanging.as_deref() {
            message.extend(found.hang.iter().map(|hang| told(other, hang)));
        }
        let doubts = words::list(withheld.doubts.iter().map(|doubt| doubt.message.clone()));
        panic!("{message}\n  doubt: {doubts}\n  help: {}", withheld.help());
    }
    match &finding.hang {
        Some(hang) => panic!("{name} can hang{}", told(process, hang)),
        None => panic!(
            "{name} was not proved safe: the budget ran out after {}; `check_with` takes a larger one",
            words::count(finding.spent.steps, "step"),
        ),
    }
}

/// The cause and the sizes, then a line for each wait.
fn told(process: &Process, hang: &Hang) -> String {
    let mut message = format!(" ({})", hang.cause.as_str());
    if !hang.witness.sizes().is_empty() {
        message += &format!(" with {}", words::sizes(hang.witness.sizes()));
    }
    for (_, sentence) in words::hang(process, hang) {
        message += &format!("\n  {sentence}");
    }
    message
}
