//! Waiting, for threads and tasks alike. It knows a queue only as a [`Waitable`](waitable::Waitable).
//!
//! A waiter *joins* the waitlist of its side, *looks* once more, and only then sleeps. The first to join *marks* the
//! word that the awaited operation must replace. Each operation that finds the mark owes a wake-up.

pub(crate) mod backoff;
mod blocked;
mod classes;
pub(crate) mod contain;
pub(crate) mod coop;
pub(crate) mod deferral;
pub(crate) mod observer;
pub(crate) mod task;
pub(crate) mod thread;
mod timer;
pub(crate) mod turns;
pub(crate) mod waitable;
mod waiter;
pub(crate) mod waitlist;
pub(crate) mod want;
