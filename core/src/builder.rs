//! The ways to make a queue.

use std::fmt;

use crate::monitor::Monitor;
use crate::options::Options;
use crate::receiver::Receiver;
use crate::sender::Sender;
use crate::shared::{RowSize, Shared};
use crate::sync::Arc;

/// Makes a queue, and returns its two ends. Clone them for more senders and receivers.
///
/// ```
/// let (tx, rx) = forebay::queue(forebay::Options::new().limit(1_000));
/// tx.send(["a", "b"]).unwrap();
/// assert_eq!(rx.recv().unwrap(), ["a", "b"]);
/// ```
#[cfg_attr(feature = "record", track_caller)]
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
    name: String,
    row_size: Option<RowSize<T>>,
}

impl<T> Builder<T> {
    /// Starts from `options`.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            name: String::new(),
            row_size: None,
        }
    }

    /// The queue's name in reports and `tracing` events.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// The bytes that a row counts for under [`Options::size_cap`] and [`Options::byte_limit`].
    pub fn row_size(mut self, size: impl Fn(&T) -> usize + Send + Sync + 'static) -> Self {
        self.row_size = Some(Box::new(size));
        self
    }

    /// Makes the queue.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn build(self) -> (Sender<T>, Receiver<T>) {
        let shared = Arc::new(Shared::new(self.options, self.name, self.row_size));
        let sender = Sender {
            shared: Arc::clone(&shared),
            watch: None,
        };
        (
            sender,
            Receiver {
                shared,
                watch: None,
            },
        )
    }

    /// Makes the queue, and has `monitor` watch it.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn build_monitored(self, monitor: &Monitor) -> (Sender<T>, Receiver<T>)
    where
        T: Send + 'static,
    {
        let (mut sender, mut receiver) = self.build();
        let probe = std::sync::Arc::new(Arc::clone(&sender.shared));
        let (observer, ends) = monitor.watch(probe);
        sender.shared.observer.get_or_init(|| observer);
        [sender.watch, receiver.watch] = ends.map(Some);
        (sender, receiver)
    }
}

impl<T> fmt::Debug for Builder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("Builder");
        builder
            .field("options", &self.options)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

impl Monitor {
    /// Makes a queue that this monitor watches. [`Builder::build_monitored`] has more settings.
    #[cfg_attr(feature = "record", track_caller)]
    pub fn queue<T: Send + 'static>(
        &self,
        name: impl Into<String>,
        options: Options,
    ) -> (Sender<T>, Receiver<T>) {
        Builder::new(options).name(name).build_monitored(self)
    }
}
