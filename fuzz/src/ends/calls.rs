//! What both halves of the target need to make their calls.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use arbitrary::{Arbitrary, Unstructured};

pub(super) fn until_used_up<'a, T: Arbitrary<'a>>(
    mut input: Unstructured<'a>,
) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || (!input.is_empty()).then(|| input.arbitrary().ok())?)
}

/// Polls a future once, and cancels it.
pub(super) fn once<R>(future: impl Future<Output = R>) -> Poll<R> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}
