//! A future as a call of the recording.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use forebay::record::{Act, Call, Outcome, Site, Tap, here};
use tokio::sync::mpsc::error::{SendError, SendTimeoutError, TryRecvError, TrySendError};

use crate::end::{End, Tells, failures};

failures! {
    SendError<T>: _,
    TrySendError<T>: Self::Closed(_),
    SendTimeoutError<T>: Self::Closed(_),
    TryRecvError: Self::Disconnected,
}

/// What `recv` gives.
impl<T> Tells for Option<T> {
    #[inline(always)]
    fn tell(&self, call: &mut Call, rows: usize) {
        call.end(
            if self.is_some() {
                Outcome::Done
            } else {
                Outcome::Ended
            },
            rows,
        );
    }
}

/// What `recv_many` gives, when it was asked for at most `limit` rows.
impl Tells for usize {
    #[inline(always)]
    fn tell(&self, call: &mut Call, limit: usize) {
        let has_ended = *self == 0 && limit > 0;
        call.end(
            if has_ended {
                Outcome::Ended
            } else {
                Outcome::Done
            },
            *self,
        );
    }
}

pin_project_lite::pin_project! {
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub(super) struct Recorded<F> {
        call: Call,
        rows: usize,
        is_held_back: bool,
        #[pin]
        real: F,
    }
}

/// The call is made at once, so that a recording shows the arms of a `select!` that were never polled.
#[inline(always)]
#[track_caller]
pub(super) fn recorded<F>(end: &End, rows: usize, real: F) -> Recorded<F> {
    Recorded {
        call: end.call(here()),
        rows,
        is_held_back: end.is_held_back(rows),
        real,
    }
}

/// The same for a wait for room or for permits, which no plan holds back.
#[inline(always)]
#[track_caller]
pub(super) fn taking<F>(tap: Tap, act: Act, rows: usize, real: F) -> Recorded<F> {
    Recorded {
        call: tap.call(act, here()),
        rows,
        is_held_back: false,
        real,
    }
}

/// The same where that is no future.
#[inline(always)]
#[track_caller]
pub(super) fn take<R: Tells>(tap: Tap, act: Act, rows: usize, real: impl FnOnce() -> R) -> R {
    let mut call = tap.begin(act, here());
    let result = real();
    result.tell(&mut call, rows);
    result
}

/// Polls a receiver whose call lasts from one poll to the next.
#[inline(always)]
pub(super) fn poll<R: Tells>(
    (end, site): (&End, Site),
    polled: &mut Option<Call>,
    rows: usize,
    real: impl FnOnce() -> Poll<R>,
) -> Poll<R> {
    if !end.tap.is_on() {
        return real();
    }
    let call = polled.get_or_insert_with(|| end.begin(rows, site));
    let result = ready!(real());
    result.tell(call, rows);
    *polled = None;
    Poll::Ready(result)
}

/// Permits, or a lock, that go back when this is dropped.
pub(super) struct Held {
    pub(super) tap: Tap,
    pub(super) permits: usize,
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        if self.permits > 0 {
            self.tap.note(Act::Receive, self.permits);
        }
    }
}

impl<F: Future<Output: Tells>> Future for Recorded<F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        if !this.call.is_on() {
            return this.real.poll(context);
        }
        this.call.begin();
        if *this.is_held_back {
            return Poll::Pending;
        }
        let result = ready!(this.real.poll(context));
        result.tell(this.call, *this.rows);
        Poll::Ready(result)
    }
}
