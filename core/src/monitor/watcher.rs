//! The monitor itself, and the ties to it of threads, ends and queues.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};
use std::task::Waker;

use super::hang::Hang;
use super::state::{EndId, Probe, State, Who};
use crate::sync::{Mutex, MutexGuard};
use crate::waitable::Observer;
use crate::want::Want;

/// Reports a hang among named queues, threads and tasks while it is happening.
///
/// Make the queues through the monitor. In each thread, [`enter`](Self::enter) it, and declare the
/// ends that the thread [`holds`](Node::holds). A [task](Self::task) is declared in the same way.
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
        let entered = self.state().enter(Who::this_thread(), name.into(), None);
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

    /// Starts to watch a queue. Returns it, with its first sender and its first receiver.
    pub(crate) fn watch(&self, probe: Arc<dyn Probe>) -> (Box<dyn Observer>, [Watch; 2]) {
        let ends = self.state().add_queue(probe);
        let queue = Box::new(Observed {
            monitor: self.clone(),
            ends,
        });
        (
            queue,
            ends.map(|end| Watch {
                monitor: self.clone(),
                end,
            }),
        )
    }

    pub(super) fn set_holder(&self, end: &impl End, holder: Option<Who>) {
        if let Some(watch) = end.watch().filter(|watch| watch.is_of(self)) {
            self.state().set_holder(watch.end, holder);
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn report(&self, hang: Option<Hang>) {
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
        self.monitor.set_holder(end, Some(Who::this_thread()));
        self
    }

    /// Takes the declaration back. Do so before the end goes to another thread.
    pub fn release(&self, end: &impl End) -> &Self {
        self.monitor.set_holder(end, None);
        self
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.monitor.state().leave(Who::this_thread());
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
        pub(super) monitor: super::Monitor,
        pub(super) end: super::EndId,
    }
}

pub(crate) use sealed::{Watch, Watched};

impl Watch {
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

/// A queue's own tie to its monitor. It goes by the queue's first two ends, which may be gone.
struct Observed {
    monitor: Monitor,
    ends: [EndId; 2],
}

impl Observed {
    fn side(&self, want: Want) -> EndId {
        self.ends[usize::from(want == Want::Buffer)]
    }
}

impl Observer for Observed {
    fn waker_for(&self, want: Want, waker: &Waker) -> Waker {
        let bell = self
            .monitor
            .state()
            .bell(Who::Task(waker.data().addr()), self.side(want), want);
        bell.map_or_else(|| waker.clone(), Waker::from)
    }

    fn look_for_hang(&self, want: Want) {
        let hang = self.monitor.state().hang_at(self.side(want));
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
        let hang = monitor.state().sleep(Who::this_thread(), waits);
        let sleep = Self(monitor);
        monitor.report(hang);
        Some(sleep)
    }
}

impl Drop for Sleep<'_> {
    fn drop(&mut self) {
        self.0.state().wake(Who::this_thread());
    }
}
