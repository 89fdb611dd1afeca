//! The one way to wait, for threads, futures, selections and the monitor alike.
//!
//! A waiter *arms* a slot among the queue's sleepers, *marks* the word that the awaited operation
//! must replace, *tries* once more, and only then sleeps. The operation that removes the mark owes
//! the wake-up.
//!
//! A pop wakes every sender, since any of them may be the one that fits. A push wakes every task
//! and selection, but only one of the threads in a plain receive. That thread inherits the debt:
//! it either goes back to sleep, which marks again, or *relays* when it leaves.
//!
//! That holds for the few who find a slot. The others take a seat in the [crowd](crate::crowd).

use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use crate::coop;
use crate::crowd::Untimed;
use crate::line::Seat;
use crate::monitor::{Sleep, Watch};
use crate::sleepers::{Sleeper, Sleepers, Ticket, Wake};
use crate::sync::{MODEL, now, spin_loop, thread};
use crate::trace;
use crate::waitable::{Side, Waitable, gave_up};
use crate::want::Want;

/// Before it sleeps, a thread tries again so many times: about 10 µs in all.
const RETRIES: u32 = if MODEL { 0 } else { 16 };

/// Long enough for the other side to get a few buffers ahead, off the cache line being polled.
const SPINS: u32 = 28;

/// Each time that one side catches up with the other, they take cache lines from each other. So in a fast
/// stream of small buffers, a waiter lets the other side get further ahead.
const LINGERING_SPINS: u32 = 80;

/// Where a waiter sleeps.
#[derive(Clone, Copy, Debug)]
enum Bed {
    Slot(Ticket),
    Crowd(Seat),
}

/// The state of one wait on one queue. Its owner must call [`Wait::end`].
#[derive(Debug)]
pub(crate) struct Wait {
    want: Want,
    bed: Option<Bed>,
    has_begun: bool,
    /// `None` while it has only sat in a crowd, which counts its time.
    since: Option<Instant>,
    slept: bool,
}

impl Wait {
    pub(crate) fn new(want: Want) -> Self {
        Self {
            want,
            bed: None,
            has_begun: false,
            since: None,
            slept: false,
        }
    }

    pub(crate) fn want(&self) -> Want {
        self.want
    }

    #[inline]
    fn untimed<'a>(&self, side: &'a Side) -> Untimed<'a> {
        self.since.is_none().then_some(&side.blocked)
    }

    #[inline(always)]
    fn arm(&mut self, queue: &(impl Waitable + ?Sized), sleeper: Sleeper, wake: Wake) {
        let side = queue.side(self.want);
        // Beside a crowd the slots stay empty, since those in them are woken every time.
        let slot = match side.crowd.is_empty() {
            true => side.sleepers.arm(sleeper, wake),
            false => Err(sleeper),
        };
        if slot.is_ok() {
            self.since.get_or_insert_with(now);
        }
        let seat = |sleeper: Sleeper| {
            Bed::Crowd(
                side.crowd
                    .join(queue, self.want, sleeper.into_waker(), self.untimed(side)),
            )
        };
        self.bed = Some(slot.map_or_else(seat, Bed::Slot));
        queue.mark(self.want);
    }

    /// Returns whether a wake-up had arrived.
    #[inline]
    fn disarm(&mut self, queue: &(impl Waitable + ?Sized)) -> bool {
        let Some(bed) = self.bed.take() else {
            return false;
        };
        let side = queue.side(self.want);
        match bed {
            Bed::Slot(ticket) => side.sleepers.disarm(ticket),
            Bed::Crowd(seat) => side.crowd.leave(queue, seat, self.untimed(side)),
        }
    }

    fn note_sleep(&mut self, queue: &(impl Waitable + ?Sized)) {
        if let (Some(since), false) = (self.since, self.slept) {
            self.slept = true;
            queue.side(self.want).blocked.falls_asleep(since);
            trace::stalled(queue.name(), self.want);
        }
    }

    /// One poll of a future that waits until `attempt` gives a result.
    #[inline(always)]
    pub(crate) fn poll<R>(
        &mut self,
        queue: &(impl Waitable + ?Sized),
        context: &mut Context<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Poll<R> {
        coop::budgeted(
            context,
            #[inline(always)]
            |context| {
                if self.has_begun {
                    return self.poll_again(queue, context, &mut attempt);
                }
                match attempt() {
                    Some(result) => Poll::Ready(result),
                    None => self.poll_in_vain(queue, context, &mut attempt),
                }
            },
        )
    }

    /// Follows a poll that gave no result.
    #[inline(never)]
    pub(crate) fn poll_again<R>(
        &mut self,
        queue: &(impl Waitable + ?Sized),
        context: &Context<'_>,
        attempt: &mut impl FnMut() -> Option<R>,
    ) -> Poll<R> {
        // One that is woken from a crowd has mostly been passed, and to look costs less than to try.
        if (self.bed.is_none() || queue.is_ready(self.want))
            && let Some(result) = attempt()
        {
            self.finish(queue);
            return Poll::Ready(result);
        }
        self.poll_in_vain(queue, context, attempt)
    }

    /// Follows a try that failed.
    #[inline(never)]
    pub(crate) fn poll_in_vain<R>(
        &mut self,
        queue: &(impl Waitable + ?Sized),
        context: &Context<'_>,
        attempt: &mut impl FnMut() -> Option<R>,
    ) -> Poll<R> {
        let result = self.rest(queue, context, attempt);
        result
            .inspect(|_| self.finish(queue))
            .map_or(Poll::Pending, Poll::Ready)
    }

    /// Arranges for the task to be woken, unless a last try gives a result.
    fn rest<R>(
        &mut self,
        queue: &(impl Waitable + ?Sized),
        context: &Context<'_>,
        attempt: &mut impl FnMut() -> Option<R>,
    ) -> Option<R> {
        let is_new = !std::mem::replace(&mut self.has_begun, true);
        if is_new && trace::tells_of_waits() {
            self.since.get_or_insert_with(now);
        }
        // At first it only yields, as those who have the turn have had no chance to run.
        if faces_a_crowd(queue, self.want) && (is_new || rouse(queue, self.want)) {
            self.disarm(queue);
            self.since.get_or_insert_with(now);
            context.waker().wake_by_ref();
            return None;
        }
        let waker = match queue.observer() {
            Some(observer) => observer.waker_for(self.want, context.waker()),
            None => context.waker().clone(),
        };
        let crowd = &queue.side(self.want).crowd;
        match self.bed {
            Some(Bed::Crowd(seat)) if !crowd.is_empty() => {
                self.bed = Some(Bed::Crowd(crowd.rejoin(queue, seat, self.want, waker)));
                queue.mark(self.want);
            }
            _ => {
                self.disarm(queue);
                self.arm(queue, Sleeper::Task(waker), Wake::Always);
            }
        }
        queue
            .is_ready(self.want)
            .then(attempt)
            .flatten()
            .or_else(|| {
                self.note_sleep(queue);
                None
            })
    }

    /// Ends a wait that may not have got what it wanted.
    #[inline]
    pub(crate) fn end(&mut self, queue: &(impl Waitable + ?Sized)) {
        if self.has_begun {
            self.finish(queue);
            gave_up(queue, self.want);
        }
    }

    #[inline]
    fn finish(&mut self, queue: &(impl Waitable + ?Sized)) {
        if !std::mem::take(&mut self.has_begun) {
            return;
        }
        let was_in_a_crowd = matches!(self.bed, Some(Bed::Crowd(_)));
        self.disarm(queue);
        if let Some(since) = self.since.take() {
            let blocked = queue.side(self.want).blocked.ends(since, self.slept);
            if std::mem::take(&mut self.slept) {
                trace::resumed(queue.name(), self.want, blocked);
            }
        }
        if let Some(observer) = queue.observer().filter(|_| was_in_a_crowd) {
            observer.look_for_hang(self.want);
        }
    }
}

fn faces_a_crowd(queue: &(impl Waitable + ?Sized), want: Want) -> bool {
    want.opposite()
        .is_some_and(|opposite| !queue.side(opposite).crowd.is_empty())
}

/// Wakes one more of the crowd on the other side, and returns whether there was one that could go
/// ahead. If so the caller must not sleep, for those who have the turn may have been forgotten.
fn rouse(queue: &(impl Waitable + ?Sized), want: Want) -> bool {
    let crowd = want.opposite().map(|opposite| &queue.side(opposite).crowd);
    crowd.is_some_and(|crowd| !crowd.is_empty() && crowd.rouse(queue))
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
            } else if let Some(monitor) = self.queue.observer() {
                monitor.look_for_hang(self.want);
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
        (wait.has_begun, wait.since) = (true, Some(now()));
        Self {
            interest,
            wait,
            woken: false,
        }
    }

    fn is_armed(&self) -> bool {
        let Interest { queue, want, .. } = self.interest;
        match self.wait.bed {
            Some(Bed::Slot(ticket)) => self.interest.sleepers().is_armed(ticket),
            Some(Bed::Crowd(seat)) => queue.side(want).crowd.is_asleep(queue, seat),
            None => false,
        }
    }

    fn is_in_a_crowd(&self) -> bool {
        matches!(self.wait.bed, Some(Bed::Crowd(_)))
    }

    fn disarm(&mut self) {
        let was_in_a_crowd = self.is_in_a_crowd();
        let woken = self.wait.disarm(self.interest.queue);
        self.woken |= woken && !was_in_a_crowd;
    }
}

impl Drop for Blocking<'_> {
    fn drop(&mut self) {
        if !self.is_in_a_crowd() {
            self.disarm();
        }
        if self.woken && self.interest.wake == Wake::InTurn {
            self.interest.relay();
        }
        self.wait.finish(self.interest.queue);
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
            back_off(round, waits);
        } else if leave_and_rouse(waits) {
            thread::yield_now();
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
    waits
        .iter()
        .for_each(|own| gave_up(own.interest.queue, own.interest.want));
    None
}

/// Returns whether any of the waits has roused a crowd.
fn leave_and_rouse(waits: &mut [Blocking<'_>]) -> bool {
    let mut has_roused = false;
    for own in waits {
        own.disarm();
        has_roused |= rouse(own.interest.queue, own.interest.want);
    }
    has_roused
}

/// The first round spins, since a yield would hand the core to a thread that may only wait too.
/// The others yield, in case the awaited thread needs this very core.
fn back_off(round: u32, waits: &[Blocking<'_>]) {
    if round != 0 {
        return thread::yield_now();
    }
    (0..SPINS).for_each(|_| spin_loop());
    if waits
        .iter()
        .all(|own| own.interest.queue.is_streaming(own.interest.want))
    {
        (0..LINGERING_SPINS).for_each(|_| spin_loop());
    }
}

/// Parks until one of the armed `waits` is woken or the deadline passes.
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
    // A seat is kept until after the next try, or its turn would pass to another for the same buffer.
    let in_slots = waits.iter_mut().filter(|own| !own.is_in_a_crowd());
    in_slots.for_each(Blocking::disarm);
}
