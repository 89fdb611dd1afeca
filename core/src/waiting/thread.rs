//! How a thread waits: it backs off for some microseconds, and then sleeps.

use std::cell::Cell;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use super::backoff::Lead;
use super::observer::{Observers, Steering};
use super::turns::Kind;
use super::waitable::{Alarm, Waitable};
use super::waiter::Waiter;
use super::want::Want;
use crate::sync::atomic::AtomicBool;
use crate::sync::atomic::Ordering::{Acquire, Release};
use crate::sync::{MODEL, thread};

/// An operation that a thread may wait for.
#[derive(Clone, Copy)]
pub(crate) struct Interest<'a> {
    pub(crate) queue: &'a dyn Waitable,
    pub(crate) want: Want,
}

/// The observers of the first of these queues, whose clock and steering serve for them all.
#[inline(always)]
fn first<'a>(interests: &[Interest<'a>]) -> Option<&'a Observers> {
    interests.first().map(|each| each.queue.observers())
}

#[inline(always)]
pub(crate) fn steering<'a>(interests: &[Interest<'a>]) -> Option<&'a dyn Steering> {
    cfg!(feature = "explore").then(|| first(interests)?.steering())?
}

#[inline(always)]
pub(crate) fn now(interests: &[Interest<'_>]) -> Instant {
    steering(interests).map_or_else(crate::sync::now, Steering::now)
}

/// Blocks until `attempt`, which has just failed, gives a result, or until the deadline. It can give one only
/// when one of the `interests` is ready.
#[inline]
pub(crate) fn block<R>(
    interests: &[Interest<'_>],
    deadline: Option<Instant>,
    mut attempt: impl FnMut() -> Option<R>,
) -> Option<R> {
    let mut result = None;
    block_until(interests, deadline, &mut || {
        result = attempt();
        result.is_some()
    });
    result
}

fn block_until(
    interests: &[Interest<'_>],
    deadline: Option<Instant>,
    attempt: &mut dyn FnMut() -> bool,
) {
    let steering = steering(interests);
    let deadline = deadline.map(|at| steering.map_or(at, |steering| steering.adopt(at)));
    let is_late = || deadline.is_some_and(|deadline| now(interests) >= deadline);
    let backs_off = |first: &&Interest<'_>| first.queue.observers().have_real_time() && !is_late();
    if let Some(Interest { queue, want }) = interests.first().filter(backs_off) {
        let is_ready = || interests.iter().any(|each| each.queue.is_ready(each.want));
        let lead = || {
            interests
                .iter()
                .map(|each| each.queue.lead(each.want))
                .max()
                .unwrap_or(Lead::None)
        };
        let backoff = &queue.waitlist_or_new(want.side()).backoff;
        if backoff.retry(is_ready, lead, &mut *attempt) {
            return;
        }
    }
    let (mut one, mut several) = ([Waiter::default()], Vec::new());
    let waiters: &mut [Waiter] = match interests.len() {
        ..=1 => &mut one,
        len => {
            several.resize_with(len, Waiter::default);
            &mut several
        }
    };
    let mut sleeper = Sleeper::new(interests, waiters);
    while !is_late() {
        if sleeper.rouses_a_crowd() || !sleeper.sleep(deadline) {
            sleeper.give_way();
        }
        if attempt() {
            return;
        }
    }
    drop(sleeper);
    (interests.iter()).for_each(|each| each.queue.gave_up(each.want.side()));
}

/// A thread with a seat for each of its interests.
struct Sleeper<'a> {
    interests: &'a [Interest<'a>],
    waiters: &'a mut [Waiter],
    parker: Arc<Parker>,
    has_stayed_awake: bool,
}

struct Parker {
    thread: thread::Thread,
    /// This decides, and not the park token, which other code on the thread may use too.
    is_woken: AtomicBool,
}

thread_local! {
    /// So that to sleep allocates nothing. A wake-up that comes late costs the next wait one more round.
    static IDLE_PARKER: Cell<Option<Arc<Parker>>> = const { Cell::new(None) };
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        // Ordering: pairs with `park`, so the thread sees what it was woken for.
        self.is_woken.swap(true, Release);
        self.thread.unpark();
    }
}

impl<'a> Sleeper<'a> {
    fn new(interests: &'a [Interest<'a>], waiters: &'a mut [Waiter]) -> Self {
        let new = || Parker {
            thread: thread::current(),
            is_woken: AtomicBool::new(false),
        };
        let idle = IDLE_PARKER.try_with(Cell::take).ok().flatten();
        Self {
            interests,
            waiters,
            parker: idle.unwrap_or_else(|| Arc::new(new())),
            has_stayed_awake: false,
        }
    }

    fn rouses_a_crowd(&mut self) -> bool {
        let mut has_roused = false;
        for (Interest { queue, want }, waiter) in self.interests.iter().zip(&mut *self.waiters) {
            if let Some(crowd) = queue.crowd_opposite(want.side()) {
                waiter.vacate(*queue);
                has_roused |= crowd.rouse(*queue);
            }
        }
        has_roused
    }

    /// Whoever keeps the thread awake for a second round may need this very core.
    fn give_way(&mut self) {
        if std::mem::replace(&mut self.has_stayed_awake, true) {
            steering(self.interests).map_or_else(thread::yield_now, Steering::step);
        }
    }

    /// Sleeps until it is woken, an alarm rings or the deadline passes. Returns whether it could sleep.
    fn sleep(&mut self, deadline: Option<Instant>) -> bool {
        for (interest, waiter) in self.interests.iter().zip(&mut *self.waiters) {
            let Interest { queue, want } = interest;
            let waker = match steering(std::slice::from_ref(interest)) {
                Some(steering) => steering.waker((*want).into(), None),
                None => Waker::from(Arc::clone(&self.parker)),
            };
            if !waiter.join(*queue, *want, Kind::Thread, waker) {
                return false;
            }
        }
        let Some((queue, alarm)) = self.first_alarm() else {
            self.park(deadline);
            return true;
        };
        let rings = now(self.interests).checked_add(alarm.left);
        self.park(deadline.into_iter().chain(rings).min());
        if rings.is_some_and(|rings| now(self.interests) >= rings) {
            queue.ring(alarm);
        }
        !alarm.left.is_zero()
    }

    fn first_alarm(&self) -> Option<(&'a dyn Waitable, Alarm)> {
        let receives = (self.interests.iter()).filter(|each| each.want == Want::Buffer);
        let alarms = receives.filter_map(|each| Some((each.queue, each.queue.alarm()?)));
        alarms.min_by_key(|(_, alarm)| alarm.left)
    }

    fn park(&self, deadline: Option<Instant>) {
        if let Some(steering) = steering(self.interests) {
            return steering.park(deadline);
        }
        let observers =
            first(self.interests).filter(|first| deadline.is_none() && !first.is_empty());
        if let Some(observers) = observers {
            let waits = (self.interests.iter()).map(|each| (each.queue.observers(), each.want));
            observers.each(|each| each.thread_sleeps(&mut waits.clone()));
        }
        // Ordering: pairs with `Parker::wake`.
        while !self.parker.is_woken.swap(false, Acquire) {
            match deadline.map(|deadline| deadline.saturating_duration_since(now(self.interests))) {
                None => thread::park(),
                Some(Duration::ZERO) => break,
                Some(left) => thread::park_timeout(left),
            }
        }
        observers.inspect(|observers| observers.each(|each| each.thread_wakes()));
    }
}

/// A seat is kept until after the last try, or its turn would pass to another for the same buffer.
impl Drop for Sleeper<'_> {
    fn drop(&mut self) {
        for (interest, waiter) in self.interests.iter().zip(&mut *self.waiters) {
            waiter.leave(interest.queue);
        }
        // A model's threads all share one real thread.
        if !MODEL {
            let _ = IDLE_PARKER.try_with(|idle| idle.set(Some(Arc::clone(&self.parker))));
        }
    }
}
