//! What is built on the queue, with the constants that ship: writers that lend, readers and blocks that give rows
//! back, streams that nobody polls, bursts, and ordered stages.

mod calls;
mod flow;
mod ordered;

use arbitrary::Unstructured;

use crate::Met;

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    match input.arbitrary() {
        Ok(true) => ordered::check(input),
        _ => flow::check(input),
    }
}
