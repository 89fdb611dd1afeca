//! What is built on the queue, with the constants that ship: writers that lend, readers and blocks that give rows
//! back, streams that nobody polls, bursts, and ordered stages.

mod flow;
mod ordered;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use arbitrary::{Arbitrary, Unstructured};

use crate::Met;

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    match input.arbitrary() {
        Ok(true) => ordered::check(input),
        _ => flow::check(input),
    }
}

fn until_used_up<'a, T: Arbitrary<'a>>(mut input: Unstructured<'a>) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || (!input.is_empty()).then(|| input.arbitrary().ok())?)
}

/// Polls a future once, and cancels it.
fn once<R>(future: impl Future<Output = R>) -> Poll<R> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}
