//! The ways to make a queue.

use std::fmt;
use std::mem::ManuallyDrop;

use crate::ends::receiver::Receiver;
use crate::ends::sender::Sender;
use crate::queue::options::Options;
use crate::queue::shared::{Hooks, Queue};
use crate::rules::DEFAULT_BUFFER_LEN;
use crate::sync::counted::Counted;
use crate::waiting::observer::Observers;
use crate::watch::monitor::Monitor;

/// Makes a queue in which at most `rows` rows wait. Its buffers have 50 rows, or that many if it is fewer.
/// Only a group or a buffer of your own that is larger passes the limit, and then alone.
///
/// ```
/// let (tx, rx) = forebay::bounded(2);
/// tx.send([1, 2]).unwrap();
/// assert!(tx.try_send_one(3).unwrap_err().is_full());
/// assert_eq!(rx.recv().unwrap(), [1, 2]);
/// ```
///
/// # Panics
///
/// If `rows` is zero. There is no rendezvous.
#[inline(always)]
#[track_caller]
pub fn bounded<T>(rows: usize) -> (Sender<T>, Receiver<T>) {
    assert!(
        rows != 0,
        "a bounded queue needs room for a row; for no limit, use `unbounded`"
    );
    queue(
        Options::new()
            .buffer_len(rows.min(DEFAULT_BUFFER_LEN as usize))
            .limit(rows),
    )
}

/// Makes a queue with no limit, so that no send waits. Its buffers have 50 rows.
#[inline(always)]
#[track_caller]
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    queue(Options::new())
}

/// Makes a queue with these settings, and returns its two ends. Clone them for more senders and receivers.
///
/// ```
/// let (tx, rx) = forebay::queue(forebay::Options::new().limit(1_000));
/// tx.send(["a", "b"]).unwrap();
/// assert_eq!(rx.recv().unwrap(), ["a", "b"]);
/// ```
///
/// # Panics
///
/// As [`Builder::build`] does.
#[inline(always)]
#[track_caller]
pub fn queue<T>(options: Options) -> (Sender<T>, Receiver<T>) {
    Builder::new(options).build()
}

/// Makes a queue that needs more than [`Options`].
///
/// ```
/// let (tx, _rx) = forebay::Builder::new(forebay::Options::new().size_cap(8))
///     .name("lines")
///     .row_size(String::len)
///     .build();
/// assert!(tx.send(["more than eight".to_owned()]).unwrap_err().is_too_large());
/// ```
#[must_use]
pub struct Builder<T> {
    options: Options,
    hooks: Hooks<T>,
}

impl<T> Builder<T> {
    /// Starts from `options`.
    #[inline]
    pub fn new(options: Options) -> Self {
        Self {
            options,
            hooks: Hooks {
                observers: Observers::default(),
                row_size: None,
            },
        }
    }

    /// The queue's name in reports and `tracing` events.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.hooks.observers.name = name.into();
        self
    }

    /// The bytes that a row counts for under [`Options::size_cap`] and [`Options::byte_limit`].
    pub fn row_size(mut self, size: impl Fn(&T) -> usize + Send + Sync + 'static) -> Self {
        self.hooks.row_size = Some(Box::new(size));
        self
    }

    /// Makes the queue.
    ///
    /// # Panics
    ///
    /// If it has a byte limit and no [`row_size`](Self::row_size), and its rows need dropping. Such rows own
    /// memory that `size_of` does not count, so the limit would bound nothing.
    #[inline(always)]
    #[track_caller]
    #[allow(unused_mut)]
    pub fn build(mut self) -> (Sender<T>, Receiver<T>) {
        assert!(
            self.options.byte_limit == 0
                || self.hooks.row_size.is_some()
                || !std::mem::needs_drop::<T>(),
            "a byte limit on rows of `{}` needs `Builder::row_size`, since `size_of` misses what they own",
            std::any::type_name::<T>()
        );
        #[cfg(feature = "tracing")]
        self.hooks.observers.add(crate::watch::trace::Tracer);
        #[cfg(feature = "record")]
        crate::watch::recorded::record(&mut self.options, &mut self.hooks.observers);
        #[cfg(feature = "explore")]
        crate::watch::explored::steer(&mut self.hooks.observers);
        let (options, hooks) = (self.options, ManuallyDrop::new(self.hooks));
        let (senders, queue) = Counted::pair(
            #[inline(always)]
            move || Queue::new(options, hooks),
        );
        (Sender::new(senders, 0), Receiver { queue, id: 0 })
    }

    /// Makes the queue, and has `monitor` watch it.
    #[track_caller]
    pub fn build_monitored(mut self, monitor: &Monitor) -> (Sender<T>, Receiver<T>)
    where
        T: Send + 'static,
    {
        let watch = monitor.new_watch();
        self.hooks.observers.add(watch.clone());
        let ends = self.build();
        watch.begin(ends.0.queue.clone());
        ends
    }
}

impl<T> fmt::Debug for Builder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("Builder");
        builder
            .field("options", &self.options)
            .field("name", &self.hooks.observers.name)
            .finish_non_exhaustive()
    }
}

impl Monitor {
    /// Makes a queue that this monitor watches. [`Builder::build_monitored`] has more settings.
    #[track_caller]
    pub fn queue<T: Send + 'static>(
        &self,
        name: impl Into<String>,
        options: Options,
    ) -> (Sender<T>, Receiver<T>) {
        Builder::new(options).name(name).build_monitored(self)
    }
}
