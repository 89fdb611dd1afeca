//! The one seam for all that watches or steers a queue.
//!
//! A queue is given its observers when it is made. With none, each hook is the test of one word, and none
//! is on the quick way of a send or a receive.

use std::any::Any;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::want::{Side, Want};
use crate::list::Ending;
use crate::sync::MODEL;
use crate::sync::clock::{HAS_CLOCK, Moment};

/// A place in the user's source. Only the features `record` and `explore` pay for one.
#[cfg(feature = "_sites")]
pub(crate) type Site = &'static std::panic::Location<'static>;
#[cfg(not(feature = "_sites"))]
#[derive(Clone, Copy, Debug)]
pub struct Site;

#[inline(always)]
#[cfg_attr(feature = "_sites", track_caller)]
pub(crate) fn here() -> Site {
    #[cfg(feature = "_sites")]
    return std::panic::Location::caller();
    #[cfg(not(feature = "_sites"))]
    Site
}

/// What a user's call does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Act {
    Send,
    Push,
    Flush,
    Receive,
}

/// How a call ended, and with how many rows.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "record"), expect(dead_code))]
pub(crate) enum Outcome {
    Done(usize),
    /// The queue had ended.
    Ended(usize),
    /// It only found that another call would succeed.
    Selected,
}

/// Tells the senders of a queue apart, and its receivers. The first of each is 0.
pub(crate) type EndId = u64;

/// Hears of what happens to one queue, which has this `name`. No hook is called under a lock of the queue's.
#[allow(unused_variables)]
pub(crate) trait Observer: Any + Send + Sync {
    /// Whether it wants the next three hooks. Every send and receive then takes the slow way.
    fn sees_calls(&self) -> bool {
        false
    }
    /// A call that has yet to begin, as a future has before its first poll.
    #[cfg_attr(not(feature = "record"), expect(dead_code))]
    fn call(&self, act: Act, site: Site) -> Option<Box<dyn ObservedCall>> {
        None
    }
    /// A writer has cut a buffer of so many rows.
    fn cut(&self, rows: usize) {}
    /// Whether so many rows may be sent. If not, their sender waits for the end.
    fn admits(&self, rows: usize) -> bool {
        true
    }

    fn end_cloned(&self, side: Side, end: EndId) {}
    /// Comes before any close that the drop causes.
    fn end_is_dropping(&self, side: Side) {}
    /// Comes after that close.
    fn end_dropped(&self, side: Side, end: EndId) {}
    fn closed(&self, name: &str, ending: Ending) {}

    /// Whether it wants the next two hooks, which cost each wait two readings of the clock.
    fn times_waits(&self) -> bool {
        false
    }
    fn stalled(&self, name: &str, want: Want) {}
    fn resumed(&self, name: &str, want: Want, blocked: Duration) {}

    /// The waker to keep in place of that of a task that waits.
    fn waker_for(&self, want: Want, waker: &Waker) -> Option<Waker> {
        None
    }
    /// The calling thread sleeps, with no deadline, until one of these queues can serve it. This is the first's observer.
    fn thread_sleeps(&self, waits: &mut dyn Iterator<Item = (&Observers, Want)>) {}
    fn thread_wakes(&self) {}
    /// A waiter has gone and left others asleep, who could not count as stuck while it might wake them.
    fn waiter_left(&self, side: Side) {}
}

/// One call, as an observer follows it. If it is dropped before its end, it would have had to wait.
#[cfg_attr(not(feature = "record"), expect(dead_code))]
pub(crate) trait ObservedCall: Send + Sync {
    /// From now on the caller counts as waiting in it.
    fn begin(&mut self);
    fn end(&mut self, outcome: Outcome);
}

/// Takes the place of the system's scheduler and clock for one queue. The hooks that say so may run other threads
/// before they return, and none of those is called under a lock of the queue's.
pub trait Steering: Send + Sync {
    /// The calling thread has made a call of this queue, or a future for one.
    fn called(&self, site: Site);
    /// It works for the ordered stage of which this queue is the window. The stage's own calls stand for this one.
    fn works_in_stage(&self, site: Site);
    /// It is about to do what others can see, or to see what they did. They may run first.
    fn step(&self);
    /// The same for an attempt to receive.
    fn step_to_receive(&self);
    /// The same for an attempt to send so many rows.
    fn step_to_send(&self, rows: usize);
    /// It did not get what it wanted, and will not wait.
    fn missed(&self);
    /// A buffer has come or gone, or the queue has ended.
    fn changed(&self, level: Level);
    /// One of so many ways that are all right, counted from 0.
    fn choose(&self, ways: usize) -> usize;

    /// The waker to keep for the `task`, or with none for the calling thread.
    fn waker(&self, awaited: Awaited, task: Option<&Waker>) -> Waker;
    /// Others run until such a waker of this thread's is woken, or the deadline passes.
    fn park(&self, deadline: Option<Instant>);
    /// The time.
    fn now(&self) -> Instant;
    /// A deadline on that clock, for one that the user may have taken from the system's.
    fn adopt(&self, deadline: Instant) -> Instant;
    /// Wakes the `task` once so much time has passed.
    fn wake_after(&self, time: Duration, task: &Waker);
}

/// How full a queue is.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(feature = "explore"), expect(dead_code))]
pub struct Level {
    /// The rows that wait.
    pub rows: u64,
    /// The rows that may.
    pub limit: Option<u64>,
    /// The bytes that wait and those that may, where a function measures them.
    pub bytes: Option<(u64, u64)>,
}

/// What a steered thread or task waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A buffer.
    Rows,
    /// Room for so many rows.
    Room(u64),
    /// The end of the queue.
    End,
}

impl From<Want> for Awaited {
    fn from(want: Want) -> Self {
        match want {
            Want::Buffer => Self::Rows,
            Want::Room { rows, .. } => Self::Room(rows),
            Want::End => Self::End,
        }
    }
}

/// The observers of one queue, and its name.
#[derive(Default)]
pub(crate) struct Observers {
    /// The first lies apart, so that one of no size costs no allocation.
    first: Option<Box<dyn Observer>>,
    others: Vec<Box<dyn Observer>>,
    see_calls: bool,
    #[cfg(feature = "explore")]
    steering: Option<Box<dyn Steering>>,
    pub(crate) name: String,
}

impl Observers {
    #[inline]
    pub(crate) fn add(&mut self, observer: impl Observer) {
        self.see_calls |= observer.sees_calls();
        match self.first {
            None => self.first = Some(Box::new(observer)),
            Some(_) => self.others.push(Box::new(observer)),
        }
    }

    /// Every send and receive then takes the slow way, though a writer still gathers its rows by the quick one.
    #[cfg(feature = "explore")]
    pub(crate) fn steer_by(&mut self, steering: Box<dyn Steering>) {
        (self.steering, self.see_calls) = (Some(steering), true);
    }

    #[inline(always)]
    pub(crate) fn steering(&self) -> Option<&dyn Steering> {
        #[cfg(feature = "explore")]
        return self.steering.as_deref();
        #[cfg(not(feature = "explore"))]
        None
    }

    #[inline(always)]
    pub(crate) fn steer(&self, tell: impl FnMut(&dyn Steering)) {
        self.steering().into_iter().for_each(tell);
    }

    #[inline(always)]
    pub(crate) fn step(&self) {
        self.steer(|steering| steering.step());
    }

    #[inline(always)]
    pub(crate) fn step_to_receive(&self) {
        self.steer(|steering| steering.step_to_receive());
    }

    /// Whether time passes by itself, as it does not in a schedule. Only then may a waiter spin and yield before it sleeps.
    #[inline(always)]
    pub(crate) fn have_real_time(&self) -> bool {
        !MODEL && HAS_CLOCK && self.steering().is_none()
    }

    /// The time of this queue's deadlines.
    #[inline(always)]
    pub(crate) fn now(&self) -> Instant {
        (self.steering()).map_or_else(crate::sync::now, Steering::now)
    }

    /// The time of its `max_wait`.
    #[inline(always)]
    pub(crate) fn moment(&self) -> Moment {
        (self.steering()).map_or_else(Moment::now, |steering| Moment::of(steering.now()))
    }

    /// The instant after `timeout`, or none if that is too far off to name.
    #[inline]
    pub(crate) fn deadline_after(&self, timeout: Duration) -> Option<Instant> {
        self.now().checked_add(timeout)
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    #[inline(always)]
    pub(crate) fn each(&self, mut tell: impl FnMut(&dyn Observer)) {
        if !self.is_empty() {
            self.iter().for_each(&mut tell);
        }
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn Observer> {
        self.first.iter().chain(&self.others).map(|each| &**each)
    }

    pub(crate) fn find<O: Observer>(&self) -> Option<&O> {
        self.iter()
            .find_map(|each| (each as &dyn Any).downcast_ref())
    }

    #[inline(always)]
    pub(crate) fn see_calls(&self) -> bool {
        cfg!(feature = "_sites") && self.see_calls
    }

    #[inline(always)]
    #[allow(unused_variables)]
    pub(crate) fn call(&self, act: Act, site: Site) -> Call {
        #[cold]
        #[cfg(feature = "record")]
        fn find(observers: &Observers, act: Act, site: Site) -> Option<Box<dyn ObservedCall>> {
            observers.iter().find_map(|each| each.call(act, site))
        }
        self.steer(|steering| steering.called(site));
        Call {
            #[cfg(feature = "record")]
            observed: self.see_calls.then(|| find(self, act, site)).flatten(),
        }
    }

    #[inline(always)]
    pub(crate) fn begin(&self, act: Act, site: Site) -> Call {
        let mut call = self.call(act, site);
        call.begin();
        call
    }
}

/// A call that an observer may be following. Without the feature `record`, it has no size.
#[derive(Default)]
pub(crate) struct Call {
    #[cfg(feature = "record")]
    observed: Option<Box<dyn ObservedCall>>,
}

impl Call {
    #[inline(always)]
    pub(crate) fn begin(&mut self) {
        #[cfg(feature = "record")]
        if let Some(call) = &mut self.observed {
            call.begin();
        }
    }

    #[inline(always)]
    #[allow(unused_variables)]
    pub(crate) fn end(&mut self, outcome: Outcome) {
        #[cfg(feature = "record")]
        if let Some(mut call) = self.observed.take() {
            call.end(outcome);
        }
    }
}
