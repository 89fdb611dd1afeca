//! What serves as a lock or a semaphore, and what runs under it. A cure must leave both as they are.
//!
//! Here a *lock* is any of these, whatever its count. A thread *takes* some, *holds* it, and *gives* it
//! back, or else *hands it on*: to a task that it launches, or with a row that it sends.

mod audit;
mod lock;
mod recognize;
mod trace;

pub(super) use audit::{audited, on_loan};
pub(super) use lock::{Lock, Means, Op, Path};
pub(super) use recognize::Locks;
