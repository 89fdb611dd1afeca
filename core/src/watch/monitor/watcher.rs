//! The monitor itself, and the ties to it of threads, ends and queues.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::Waker;

use super::hang::Hang;
use super::state::{EndId, Number, State, Who};
use crate::batching::grouping::Grouping;
use crate::batching::writer::Writer;
use crate::ends::receiver::Receiver;
use crate::ends::sender::Sender;
use crate::queue::shared::Queue;
use crate::sync::counted::Counted;
use crate::sync::{Mutex, MutexGuard, lock};
use crate::waiting::observer::{self, Observer, Observers};
use crate::waiting::want::{Side, Want};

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
        let queues = self.state().queues();
        // All are marked before any wait or iterator ends, or its node might end its outputs cleanly.
        queues.iter().for_each(|queue| queue.abandon());
        // A node that is woken may close the next queue before this does.
        queues.iter().for_each(|queue| queue.let_iterators_end());
        queues.iter().for_each(|queue| queue.close());
    }

    /// The observer for a queue that is about to be made.
    pub(crate) fn new_watch(&self) -> Watch {
        Watch {
            monitor: self.clone(),
            queue: self.state().next_number(),
        }
    }

    pub(super) fn set_holder(&self, end: &impl End, holder: Option<Who>) {
        let sealed::Named(observers, side, number) = end.name();
        if let Some(watch) = self.watch_among(observers) {
            self.state().set_holder(watch.end(side, number), holder);
        }
    }

    fn watch_among<'a>(&self, observers: &'a Observers) -> Option<&'a Watch> {
        (observers.find::<Watch>()).filter(|watch| Arc::ptr_eq(&watch.monitor.0, &self.0))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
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

/// A [`Sender`], a [`Receiver`], a [`Writer`] or a [`Reader`](crate::Reader). It cannot be implemented outside this crate.
pub trait End: sealed::Watched {}

impl<E: sealed::Watched> End for E {}

mod sealed {
    use super::{Observers, Side, observer};

    pub trait Watched {
        fn name(&self) -> Named<'_>;
    }

    #[allow(missing_debug_implementations)]
    pub struct Named<'a>(
        pub(super) &'a Observers,
        pub(super) Side,
        pub(super) observer::EndId,
    );
}

impl<T> sealed::Watched for Sender<T> {
    fn name(&self) -> sealed::Named<'_> {
        sealed::Named(&self.queue.observers, Side::Senders, self.id())
    }
}

impl<T> sealed::Watched for Receiver<T> {
    fn name(&self) -> sealed::Named<'_> {
        sealed::Named(&self.queue.observers, Side::Receivers, self.id)
    }
}

impl<T, G: Grouping<T>> sealed::Watched for Writer<T, G> {
    fn name(&self) -> sealed::Named<'_> {
        self.sender().name()
    }
}

impl<T> sealed::Watched for crate::ends::reader::Reader<T> {
    fn name(&self) -> sealed::Named<'_> {
        self.receiver().name()
    }
}

/// A queue's tie to its monitor.
#[derive(Clone)]
pub(crate) struct Watch {
    monitor: Monitor,
    queue: Number,
}

impl Watch {
    /// The monitor keeps the queue until its last end has gone.
    pub(crate) fn begin<T: Send + 'static>(self, queue: Counted<Queue<T>>) {
        self.monitor.state().add_queue(self.queue, Arc::new(queue));
    }

    fn end(&self, side: Side, number: Number) -> EndId {
        EndId {
            queue: self.queue,
            sends: side != Side::Receivers,
            number,
        }
    }

    /// A wait goes by the side alone.
    fn side(&self, side: Side) -> EndId {
        self.end(side, 0)
    }
}

impl Observer for Watch {
    fn end_cloned(&self, side: Side, end: observer::EndId) {
        self.monitor.state().set_holder(self.end(side, end), None);
    }

    fn end_dropped(&self, side: Side, end: observer::EndId) {
        let mut state = self.monitor.state();
        let (queue, hang) = state.remove_end(self.end(side, end));
        drop(state);
        drop(queue);
        self.monitor.report(hang);
    }

    fn waker_for(&self, want: Want, waker: &Waker) -> Option<Waker> {
        let task = Who::Task(waker.data().addr());
        let bell = self
            .monitor
            .state()
            .bell(task, self.side(want.side()), want);
        bell.map(Waker::from)
    }

    /// The sleep counts only if this monitor watches all the queues.
    fn thread_sleeps(&self, waits: &mut dyn Iterator<Item = (&Observers, Want)>) {
        let watched = waits.map(|(observers, want)| {
            Some((self.monitor.watch_among(observers)?.side(want.side()), want))
        });
        if let Some(waits) = watched.collect::<Option<Vec<_>>>() {
            let hang = self
                .monitor
                .state()
                .sleep(Who::this_thread(), waits.into_iter());
            self.monitor.report(hang);
        }
    }

    fn thread_wakes(&self) {
        self.monitor.state().wake(Who::this_thread());
    }

    fn waiter_left(&self, side: Side) {
        let hang = self.monitor.state().hang_at(self.side(side));
        self.monitor.report(hang);
    }
}
