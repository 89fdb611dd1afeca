//! How a task waits.

use std::mem::ManuallyDrop;
use std::task::{Context, Poll};

use super::backoff::Yields;
use super::timer::Timer;
use super::turns::Kind;
use super::waitable::Waitable;
use super::waiter::Waiter;
use super::waitlist::Waitlist;
use super::want::{Side, Want};

/// A task's wait on one queue. Its owner must call [`cancel`](Self::cancel) unless a poll has ended it. So it needs
/// no destructor, which each future would have to call.
#[derive(Debug, Default)]
pub(crate) struct Wait(ManuallyDrop<Option<Begun>>);

#[derive(Debug)]
struct Begun {
    side: Side,
    waiter: Waiter,
    timer: Timer,
    yielded: Option<Yields>,
}

impl Wait {
    #[inline(always)]
    pub(crate) fn has_begun(&self) -> bool {
        self.0.is_some()
    }

    /// One poll of a wait until `attempt` gives a result, and not what it wants for that.
    #[inline(always)]
    pub(crate) fn poll<R>(
        &mut self,
        queue: &impl Waitable,
        kind: Kind,
        context: &mut Context<'_>,
        mut attempt: impl FnMut() -> Result<R, Want>,
    ) -> Poll<R> {
        for _ in 0..2 {
            match attempt() {
                Ok(result) => {
                    self.finish(queue);
                    return Poll::Ready(result);
                }
                Err(want) if self.rest(queue, want, kind, context) => return Poll::Pending,
                Err(_) => {}
            }
        }
        // Others keep getting there first, so the task's neighbours have a turn.
        context.waker().wake_by_ref();
        Poll::Pending
    }

    /// Arranges for the task to be woken. Returns whether it need not try again before that.
    #[inline(never)]
    pub(crate) fn rest(
        &mut self,
        queue: &impl Waitable,
        want: Want,
        kind: Kind,
        context: &mut Context<'_>,
    ) -> bool {
        let (is_new, waitlist) = (!self.has_begun(), queue.waitlist_or_new(want.side()));
        let backoff = &waitlist.backoff;
        let backs_off =
            is_new && queue.observers().have_real_time() && backoff.count_wait_of_task();
        if backs_off
            && (waitlist.is_empty() || backoff.may_pass_sleepers())
            && backoff.spin(|| queue.is_ready(want), || queue.lead(want))
        {
            return false;
        }
        let Begun {
            waiter,
            timer,
            yielded,
            ..
        } = self.0.get_or_insert_with(|| Begun {
            side: want.side(),
            waiter: Waiter::default(),
            timer: Timer::default(),
            yielded: None,
        });
        *yielded = match yielded.take() {
            Some(yields) => backoff.yield_again(yields),
            // One that yielded would keep passing those who sleep.
            None if backs_off && waitlist.is_empty() => backoff.begin_yields(),
            None => None,
        };
        // Opposite a crowd it also yields at first, as those who have the turn have had no chance to run.
        let waits_for_turns = |crowd: &Waitlist| is_new || crowd.rouse(queue);
        if yielded.is_some() || (queue.crowd_opposite(want.side())).is_some_and(waits_for_turns) {
            waiter.vacate(queue);
            context.waker().wake_by_ref();
            return true;
        }
        let mut waker = None;
        (queue.observers())
            .each(|each| waker = each.waker_for(want, context.waker()).or(waker.take()));
        let steering = queue.observers().steering();
        let waker = match steering {
            Some(steering) => steering.waker(want.into(), Some(context.waker())),
            None => waker.unwrap_or_else(|| context.waker().clone()),
        };
        if !waiter.join(queue, want, kind, waker) {
            return false;
        }
        match (want == Want::Buffer).then(|| queue.alarm()).flatten() {
            Some(alarm) if timer.poll(alarm, steering, context).is_ready() => {
                queue.ring(alarm);
                return false;
            }
            Some(_) => {}
            None => timer.clear(),
        }
        true
    }

    /// Ends a wait that has got what it wanted.
    #[inline(always)]
    pub(crate) fn finish(&mut self, queue: &impl Waitable) {
        if self.has_begun() {
            self.leave(queue, false);
        }
    }

    #[inline(always)]
    pub(crate) fn cancel(&mut self, queue: &impl Waitable) {
        if self.has_begun() {
            self.leave(queue, true);
        }
    }

    #[inline(never)]
    fn leave(&mut self, queue: &impl Waitable, gives_up: bool) {
        if let Some(begun) = &mut *self.0 {
            begun.waiter.leave(queue);
            begun.timer.clear();
            if let Some(yields) = begun.yielded {
                (queue.waitlist_or_new(begun.side).backoff).end_yields(yields, !gives_up);
            }
            if gives_up {
                queue.gave_up(begun.side);
            }
        }
        *self.0 = None;
    }
}

/// A future's wait, which is cancelled if the future is dropped.
pub(crate) struct Waiting<'a, Q: Waitable> {
    queue: &'a Q,
    pub(crate) wait: Wait,
}

impl<'a, Q: Waitable> Waiting<'a, Q> {
    #[inline(always)]
    pub(crate) fn new(queue: &'a Q) -> Self {
        let wait = Wait::default();
        Self { queue, wait }
    }

    #[inline(always)]
    pub(crate) fn poll<R>(
        &mut self,
        context: &mut Context<'_>,
        attempt: impl FnMut() -> Result<R, Want>,
    ) -> Poll<R> {
        self.wait.poll(self.queue, Kind::Future, context, attempt)
    }
}

impl<Q: Waitable> Drop for Waiting<'_, Q> {
    #[inline(always)]
    fn drop(&mut self) {
        self.wait.cancel(self.queue);
    }
}
