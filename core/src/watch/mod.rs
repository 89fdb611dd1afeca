//! What watches a queue. The queue knows each only as an [`Observer`](crate::waiting::observer::Observer).

#[cfg(feature = "explore")]
pub(crate) mod explored;
#[cfg(feature = "meters")]
pub mod meter;
pub mod monitor;
pub mod record;
#[cfg(feature = "record")]
pub(crate) mod recorded;
#[cfg(feature = "tracing")]
pub(crate) mod trace;
