#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_debug_implementations)]

mod batcher;
mod block;
mod blocked;
mod buffer;
mod builder;
mod coop;
mod crowd;
mod error;
mod fair;
mod fanout;
mod future;
mod grouping;
mod groups;
mod limit;
mod line;
#[allow(unsafe_code)]
mod list;
#[cfg(feature = "meters")]
pub mod meter;
pub mod monitor;
mod options;
#[allow(unsafe_code)]
mod pen;
#[allow(unsafe_code)]
mod prefetch;
mod receiver;
#[doc(hidden)]
#[path = "watch/record/mod.rs"]
pub mod record;
mod recorded;
pub mod rules;
mod select;
mod sender;
#[cfg(feature = "serde")]
mod settings;
mod shared;
#[cfg(feature = "sink")]
mod sink;
#[allow(unsafe_code)]
mod sleepers;
mod spares;
mod stats;
mod store;
mod sync;
mod trace;
mod wait;
mod waitable;
mod want;
mod writer;

pub use block::{BlockError, BlockFailure};
pub use buffer::Buffer;
pub use builder::{Builder, queue};
pub use error::{
    RecvError, RecvTimeoutError, SendError, SendTimeoutError, TryRecvError, TrySendError,
};
pub use fanout::{Fanout, FanoutError};
pub use future::RecvStream;
pub use grouping::{ByKey, ByPair, Grouping, Ungrouped};
pub use options::Options;
pub use receiver::Receiver;
pub use select::Select;
pub use sender::Sender;
#[cfg(feature = "sink")]
pub use sink::WriterSink;
pub use stats::Stats;
pub use writer::Writer;

/// The iterators over queues, buffers and groups.
pub mod iter {
    pub use crate::buffer::IntoRows;
    pub use crate::groups::{Groups, GroupsMut};
    pub use crate::receiver::{IntoIter, Iter, TryIter};
}

/// The sleepers' slots, which have models of their own. The shipped queue has no such module.
#[cfg(forebay_model)]
pub mod slots {
    pub use crate::sleepers::{Sleeper, Sleepers, Ticket, Wake};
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
