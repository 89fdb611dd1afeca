//! The one way to wait, for threads, futures, selections and the monitor alike.
//!
//! A waiter *arms* a slot among the queue's sleepers, *marks* the word that the awaited operation
//! must replace, *tries* once more, and only then sleeps. The operation that removes the mark owes
//! the wake-up.
//!
//! A pop wakes every sender, since any of them may be the one that fits. A push wakes every task
//! and selection, but only one of the threads in a plain receive. That thread inherits the debt:
//! it either goes back to sleep, which marks again, or *relays* when it leaves.

use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use crate::monitor::{Sleep, Watch};
use crate::sleepers::{Sleeper, Sleepers, Ticket, Wake};
use crate::sync::{MODEL, now, spin_loop, thread};
use crate::trace;
use crate::waitable::{Waitable, Want};

/// Before it sleeps, a thread tries again so many times: about 10 µs in all.
const RETRIES: u32 = if MODEL { 0 } else { 16 };

/// Long enough for the other side to get a few buffers ahead, off the cache line being polled.
const SPINS: u32 = 20;

/// The state of one wait on one queue. Its owner must call [`Wait::end`].
#[derive(Debug)]
pub(crate) struct Wait {
    want: Want,
    ticket: Option<Ticket>,
    since: Option<Instant>,
    slept: bool,
}

impl Wait {
    pub(crate) fn new(want: Want) -> Self {
        Self {
            want,
            ticket: None,
            since: None,
            slept: false,
        }
    }

    fn arm(&mut self, queue: &dyn Waitable, sleeper: Sleeper, wake: Wake) {
        self.ticket = Some(queue.side(self.want).sleepers.arm(sleeper, wake));
        queue.mark(self.want);
    }

    /// Returns whether a wake-up had arrived.
    fn disarm(&mut self, queue: &dyn Waitable) -> bool {
        let sleepers = &queue.side(self.want).sleepers;
        self.ticket
            .take()
            .is_some_and(|ticket| sleepers.disarm(ticket))
    }

    fn note_sleep(&mut self, queue: &dyn Waitable) {
        if !std::mem::replace(&mut self.slept, true) {
            trace::stalled(queue.name(), self.want);
        }
    }

    /// One poll of a future that waits until `attempt` gives a result.
    #[inline]
    pub(crate) fn poll<R>(
        &mut self,
        queue: &dyn Waitable,
        context: &Context<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Poll<R> {
        let result = attempt().or_else(|| {
            self.disarm(queue);
            self.since.get_or_insert_with(now);
            self.arm(queue, Sleeper::Task(context.waker().clone()), Wake::Always);
            attempt()
        });
        let Some(result) = result else {
            self.note_sleep(queue);
            return Poll::Pending;
        };
        self.end(queue);
        Poll::Ready(result)
    }

    #[inline]
    pub(crate) fn end(&mut self, queue: &dyn Waitable) {
        let Some(since) = self.since.take() else {
            return;
        };
        self.disarm(queue);
        let blocked = now().saturating_duration_since(since);
        queue.side(self.want).add_blocked(blocked);
        if std::mem::take(&mut self.slept) {
            trace::resumed(queue.name(), self.want, blocked);
        }
    }
}

/// An operation that a thread may wait for.
#[derive(Clone, Copy)]
pub(crate) struct Interest<'a> {
    pub(crate) queue: &'a dyn Waitable,
    pub(crate) want: Want,
    pub(crate) wake: Wake,
    pub(crate) watch: Option<&'a Watch>,
}

impl Interest<'_> {
    pub(crate) fn is_ready(&self) -> bool {
        self.queue.is_ready(self.want)
    }

    fn sleepers(&self) -> &Sleepers {
        &self.queue.side(self.want).sleepers
    }

    /// Leaves the other sleepers with a mark in place, or with one of them awake.
    fn relay(&self) {
        if self.sleepers().any_in_turn() {
            self.queue.mark(self.want);
            if self.is_ready() {
                self.sleepers().wake(1);
            } else if let Some(watch) = self.watch {
                // The others did not count as hung while there was a buffer that they might get.
                watch.look_for_hang();
            }
        }
    }
}

/// A thread's wait for one operation.
pub(crate) struct Blocking<'a> {
    interest: Interest<'a>,
    wait: Wait,
    woken: bool,
}

impl<'a> Blocking<'a> {
    pub(crate) fn new(interest: Interest<'a>) -> Self {
        let mut wait = Wait::new(interest.want);
        wait.since = Some(now());
        Self {
            interest,
            wait,
            woken: false,
        }
    }

    fn is_armed(&self) -> bool {
        self.wait
            .ticket
            .is_some_and(|ticket| self.interest.sleepers().is_armed(ticket))
    }

    fn disarm(&mut self) {
        self.woken |= self.wait.disarm(self.interest.queue);
    }
}

impl Drop for Blocking<'_> {
    fn drop(&mut self) {
        self.disarm();
        if self.woken && self.interest.wake == Wake::InTurn {
            self.interest.relay();
        }
        self.wait.end(self.interest.queue);
    }
}

/// The instant after `timeout`, or none if that is too far off to name.
pub(crate) fn deadline_after(timeout: Duration) -> Option<Instant> {
    now().checked_add(timeout)
}

/// Blocks until `attempt`, which has just failed, gives a result, or until the deadline.
pub(crate) fn block<R>(
    waits: &mut [Blocking<'_>],
    deadline: Option<Instant>,
    mut attempt: impl FnMut() -> Option<R>,
) -> Option<R> {
    let mut retries = 0..RETRIES;
    while deadline.is_none_or(|deadline| now() < deadline) {
        if let Some(round) = retries.next() {
            back_off(round);
        } else {
            for Blocking { interest, wait, .. } in &mut *waits {
                wait.arm(
                    interest.queue,
                    Sleeper::Thread(thread::current()),
                    interest.wake,
                );
            }
            if let Some(result) = attempt() {
                return Some(result);
            }
            sleep(waits, deadline);
        }
        if let Some(result) = attempt() {
            return Some(result);
        }
    }
    None
}

/// The first round spins, since a yield would hand the core to a thread that may only wait too.
/// The others yield, in case the awaited thread needs this very core.
fn back_off(round: u32) {
    if round == 0 {
        (0..SPINS).for_each(|_| spin_loop());
    } else {
        thread::yield_now();
    }
}

/// Parks until one of the armed `waits` is woken or the deadline passes, and disarms them.
fn sleep(waits: &mut [Blocking<'_>], deadline: Option<Instant>) {
    for Blocking { interest, wait, .. } in &mut *waits {
        wait.note_sleep(interest.queue);
    }
    let watched = waits
        .iter()
        .map(|Blocking { interest, .. }| (interest.watch, interest.want));
    let monitored = deadline.is_none().then(|| Sleep::begin(watched));
    // The slots decide, not the park token, which other code on this thread may use too.
    while waits.iter().all(Blocking::is_armed) {
        match deadline.map(|deadline| deadline.saturating_duration_since(now())) {
            None => thread::park(),
            Some(Duration::ZERO) => break,
            Some(left) => thread::park_timeout(left),
        }
    }
    drop(monitored);
    waits.iter_mut().for_each(Blocking::disarm);
}
