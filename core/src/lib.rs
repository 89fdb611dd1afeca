#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_debug_implementations)]

mod batching;
mod buffer;
mod builder;
mod ends;
#[allow(unsafe_code)]
mod list;
mod queue;
pub mod rules;
mod sync;
mod waiting;
mod watch;

pub use batching::fanout::{Fanout, FanoutError};
pub use batching::grouping::{ByKey, ByPair, Grouping, Ungrouped};
#[cfg(feature = "sink")]
pub use batching::sink::WriterSink;
pub use batching::writer::Writer;
pub use buffer::Buffer;
pub use buffer::process::{BlockError, BlockFailure};
pub use builder::{Builder, bounded, queue, unbounded};
pub use ends::error::{
    RecvError, RecvTimeoutError, SendError, SendTimeoutError, TryRecvError, TrySendError,
};
pub use ends::ordered::Ordered;
pub use ends::reader::{Reader, RowStream};
pub use ends::receiver::Receiver;
pub use ends::select::Select;
pub use ends::sender::Sender;
pub use ends::stage::OrderedError;
pub use ends::stream::RecvStream;
pub use queue::abandoned::Abandoned;
pub use queue::options::Options;
pub use queue::stats::Stats;
#[cfg(feature = "meters")]
pub use watch::meter;
pub use watch::monitor;
#[doc(hidden)]
pub use watch::record;

/// What `forebay-explore` needs of the queue. It is no part of the public interface.
#[cfg(feature = "explore")]
#[doc(hidden)]
pub mod explore {
    pub use crate::ends::stage::STAGE_FILE;
    pub use crate::waiting::observer::{Awaited, Level, Steering};
    pub use crate::watch::explored::{ThreadState, explore_this_thread};
}

/// The iterators over queues, buffers and groups.
pub mod iter {
    pub use crate::buffer::groups::{Groups, GroupsMut};
    pub use crate::buffer::into_rows::IntoRows;
    pub use crate::ends::iter::{IntoIter, Iter, Results, TryIter};
}

#[cfg(doctest)]
#[cfg(feature = "serde")]
#[doc = include_str!("../GUIDE.md")]
struct Guide;

/// Rows that cannot cross threads do not cross them through a queue (RUSTSEC-2020-0143).
///
/// ```
/// fn crosses<T: Send>() {}
/// fn is_shared<T: Sync>() {}
/// is_shared::<(forebay::Sender<std::cell::Cell<u8>>, forebay::Receiver<std::cell::Cell<u8>>)>();
/// crosses::<(forebay::Writer<std::cell::Cell<u8>>, forebay::Buffer<std::cell::Cell<u8>>)>();
/// ```
///
/// ```compile_fail,E0277
/// fn crosses<T: Send>() {}
/// crosses::<forebay::Sender<std::rc::Rc<u8>>>();
/// ```
///
/// ```compile_fail,E0277
/// fn crosses<T: Send>() {}
/// crosses::<forebay::Receiver<std::rc::Rc<u8>>>();
/// ```
///
/// ```compile_fail,E0277
/// fn crosses<T: Send>() {}
/// crosses::<forebay::Buffer<std::rc::Rc<u8>>>();
/// ```
///
/// ```compile_fail,E0277
/// fn is_shared<T: Sync>() {}
/// is_shared::<forebay::Sender<std::rc::Rc<u8>>>();
/// ```
///
/// ```compile_fail,E0277
/// fn is_shared<T: Sync>() {}
/// is_shared::<forebay::Receiver<std::rc::Rc<u8>>>();
/// ```
///
/// ```compile_fail,E0277
/// fn is_shared<T: Sync>() {}
/// is_shared::<forebay::Buffer<std::cell::Cell<u8>>>();
/// ```
#[cfg(doctest)]
struct Bounds;
