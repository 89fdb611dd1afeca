//! The models. Each runs under loom and again under the step scheduler.
//!
//! Positions and running totals start within two of their wrap, in
//! the shipped queue as here, so the models cross it.

mod blocks;
mod closing;
mod crowds;
mod fair;
mod flow;
mod lone_writer;
mod monitor;
mod ordered;
mod private_rings;
mod returned;
mod rings;
mod select;
mod tasks;
mod trays;
mod turns;
mod visibility;
mod waking;
mod writers;

/// With the cfg off, the queue would use std's atomics and every model would pass unseen.
#[test]
fn the_queue_runs_on_the_checker() {
    use crate::harness::race;
    let executions = model_sync::explore(Some(1), Some(0), || {
        let (sender, receiver) = forebay::queue(forebay::Options::new());
        race![sender.try_send([1]).is_ok(), receiver.try_recv().is_ok()];
    });
    assert!(executions > 10, "the checker saw none of the queue's steps");
}
