//! The queue through its public interface. Its interleavings are explored in `model-tests`.

mod batching;
mod blocks;
mod crowds;
mod endings;
mod faults;
#[cfg(all(feature = "meters", feature = "serde", feature = "tracing"))]
mod features;
mod feeding;
mod limits;
mod lone_rows;
mod max_wait;
mod memory;
mod monitor;
mod monitored_tasks;
mod ordered;
mod panics;
mod readers;
mod row_types;
mod sequential;
mod several_queues;
mod stress;
mod support;
mod tasks;
mod writers;
