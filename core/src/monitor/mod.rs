//! Finding a hang in a running program, from its threads' states and with no timeout.
//!
//! A thread is *hung* when it sleeps without a deadline, none of its operations could go ahead,
//! and every end that could change that is held by a hung thread. A waiting sender is released by
//! the queue's receivers, and a waiting receiver by its senders. An end that nobody has declared,
//! or whose thread is running, in a timed wait or waiting on anything else, may still release its
//! peers, so a node that is merely slow is never reported.
//!
//! The search runs in each thread that goes to sleep, drops an end, or wakes and leaves a queue
//! empty for the other sleepers, since only those steps can complete a hang. It holds a lock that
//! sleepers must take before they carry on, so what it sees stands still. No `try_` call takes
//! that lock.

mod hang;
mod state;

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};

use crate::sync::{Mutex, MutexGuard, thread};
use crate::want::Want;
pub use hang::{Blocked, Hang, Operation, Waiting};
pub(crate) use state::Probe;
use state::State;

/// Reports a hang among named queues and threads while it is happening.
///
/// Make the queues through the monitor. In each thread, [`enter`](Self::enter) it, and declare the
/// ends that the thread [`holds`](Node::holds).
///
/// ```
/// use forebay::{Options, monitor::Monitor};
///
/// let monitor = Monitor::new(|hang, monitor| {
///     let text = "`load` waits to send 1 row to `direct`, which holds 2 of 2";
///     assert!(hang.to_string().contains(text));
///     monitor.close_queues();
/// });
/// let options = Options::new().buffer_len(1).limit(2);
/// let (direct, direct_rx) = monitor.queue::<u32>("direct", options);
/// let (totals, totals_rx) = monitor.queue::<u32>("totals", options);
/// std::thread::scope(|scope| {
///     scope.spawn(|| {
///         let node = monitor.enter("share");
///         node.holds(&direct_rx).holds(&totals_rx);
///         assert!(totals_rx.recv().is_err());
///     });
///     let node = monitor.enter("load");
///     node.holds(&direct).holds(&totals);
///     assert!((0..3).try_for_each(|row| direct.send([row])).is_err());
/// });
/// ```
#[derive(Clone)]
pub struct Monitor(Arc<Inner>);

type OnHang = dyn Fn(&Hang, &Monitor) + Send + Sync;

struct Inner {
    state: Mutex<State>,
    on_hang: Box<OnHang>,
}

impl Monitor {
    /// A monitor that calls `on_hang` in the thread that completes a hang, and again whenever more
    /// threads join it. Do not panic in it: that thread may be dropping an end.
    pub fn new(on_hang: impl Fn(&Hang, &Monitor) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Inner {
            state: Mutex::new(State::default()),
            on_hang: Box::new(on_hang),
        }))
    }

    /// Watches the calling thread under `name`, until the result is dropped.
    ///
    /// # Panics
    ///
    /// If the thread has already entered this monitor.
    pub fn enter(&self, name: impl Into<String>) -> Node {
        let entered = self.state().enter(thread::current().id(), name.into());
        assert!(entered, "a thread can enter a monitor only once at a time");
        Node {
            monitor: self.clone(),
            stays_on_its_thread: PhantomData,
        }
    }

    /// The threads that are hung now, if any.
    pub fn hang(&self) -> Option<Hang> {
        self.state().hang()
    }

    /// Closes every queue of this monitor, which ends every wait on them. Receivers drain, and then
    /// get [`Abandoned`](crate::RecvError::Abandoned), since rows may be missing.
    pub fn close_queues(&self) {
        let probes = self.state().probes();
        // All are marked before any sleeper is woken, or one might end its outputs cleanly.
        probes.iter().for_each(|probe| probe.abandon());
        probes.iter().for_each(|probe| probe.close());
    }

    /// Starts to watch a queue. Returns its first sender and its first receiver.
    pub(crate) fn watch(&self, probe: Arc<dyn Probe>) -> [Watch; 2] {
        let ends = self.state().add_queue(probe);
        ends.map(|end| Watch {
            monitor: self.clone(),
            end,
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, hang: Option<Hang>) {
        if let Some(hang) = hang {
            (self.0.on_hang)(&hang, self);
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}

/// A thread under a [`Monitor`]. Dropping it gives up the thread's ends, as far as the monitor knows.
#[derive(Debug)]
#[must_use = "the thread is watched only while this lives"]
pub struct Node {
    monitor: Monitor,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Node {
    /// Declares that only this thread uses `end`, until it is dropped or [released](Self::release).
    /// A writer made from a sender is the same end, and a clone is a new one. An end of a queue
    /// that this monitor does not watch is ignored.
    pub fn holds(&self, end: &impl End) -> &Self {
        self.set_holder(end, Some(thread::current().id()))
    }

    /// Takes the declaration back. Do so before the end goes to another thread.
    pub fn release(&self, end: &impl End) -> &Self {
        self.set_holder(end, None)
    }

    fn set_holder(&self, end: &impl End, holder: Option<thread::ThreadId>) -> &Self {
        if let Some(watch) = end.watch().filter(|watch| watch.is_of(&self.monitor)) {
            self.monitor.state().set_holder(watch.end, holder);
        }
        self
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.monitor.state().leave(thread::current().id());
    }
}

/// A [`Sender`](crate::Sender), a [`Receiver`](crate::Receiver) or a [`Writer`](crate::Writer).
/// It cannot be implemented outside this crate.
pub trait End: sealed::Watched {}

impl<E: sealed::Watched> End for E {}

mod sealed {
    pub trait Watched {
        fn watch(&self) -> Option<&Watch>;
    }

    /// One end's entry in a monitor, removed when the end is dropped.
    #[derive(Debug)]
    pub struct Watch {
        pub(super) monitor: crate::monitor::Monitor,
        pub(super) end: crate::monitor::state::EndId,
    }
}

pub(crate) use sealed::{Watch, Watched};

impl Watch {
    pub(crate) fn look_for_hang(&self) {
        let hang = self.monitor.state().new_hang();
        self.monitor.report(hang);
    }

    fn is_of(&self, monitor: &Monitor) -> bool {
        Arc::ptr_eq(&self.monitor.0, &monitor.0)
    }
}

impl Clone for Watch {
    fn clone(&self) -> Self {
        let end = self.monitor.state().add_end_like(self.end);
        Self {
            monitor: self.monitor.clone(),
            end,
        }
    }
}

/// This runs after the end's own `drop`, so a queue that this end closes is closed by now.
impl Drop for Watch {
    fn drop(&mut self) {
        let mut state = self.monitor.state();
        let (queue, hang) = state.remove_end(self.end);
        drop(state);
        drop(queue);
        self.monitor.report(hang);
    }
}

/// A thread's untimed sleep, as its monitor knows it.
pub(crate) struct Sleep<'a>(&'a Monitor);

impl<'a> Sleep<'a> {
    /// Records the sleep, if one monitor watches all of the `waits`, and looks for a hang.
    pub(crate) fn begin(
        waits: impl Iterator<Item = (Option<&'a Watch>, Want)> + Clone,
    ) -> Option<Self> {
        let monitor = &waits.clone().next()?.0?.monitor;
        if !waits
            .clone()
            .all(|(watch, _)| watch.is_some_and(|watch| watch.is_of(monitor)))
        {
            return None;
        }
        let waits = waits.filter_map(|(watch, want)| Some((watch?.end, want)));
        let hang = monitor.state().sleep(thread::current().id(), waits);
        let sleep = Self(monitor);
        monitor.report(hang);
        Some(sleep)
    }
}

impl Drop for Sleep<'_> {
    fn drop(&mut self) {
        self.0.state().wake(thread::current().id());
    }
}
