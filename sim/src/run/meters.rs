//! Throughput and latency, taken where rows leave the process.

use std::time::Duration;

use forebay::Stats;
use forebay::meter::{Latency, Throughput};

use super::plan::Plan;
use super::shared::Shared;
use super::timeline::Timeline;

const DEFAULT_WINDOWS: u64 = 5;
/// A window is widened so that there are no more than this many.
const MOST_WINDOWS: u64 = 1_000;
/// A thread meters no more rows than this, so the sum over all threads fits. Only `copies` in a
/// last node gets there.
const MOST_METERED: u64 = 1_000_000_000_000_000;

/// What was measured in a run.
#[derive(Debug)]
pub struct Meters {
    /// From the start until the run was over.
    pub elapsed: Duration,
    /// The rows that left the process.
    pub rows: u64,
    /// Their rate.
    pub throughput: Throughput,
    /// Their time from arrival to exit.
    pub latency: Latency<Exit>,
    /// The most rows in queues and open buffers at once.
    pub peak_rows: u64,
    /// For each copy.
    pub copies: Vec<Stats>,
}

/// Where a row left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    /// The node.
    pub node: usize,
    /// Its number among the rows of its thread, from 1.
    pub row: u64,
}

/// The meters of one thread whose rows go to no other node.
pub(super) struct Tap {
    node: usize,
    /// When rows left. The windows are cut at the end, when the rows of all threads are known.
    exits: Timeline,
    latency: Latency<Exit>,
}

fn latency_meter(plan: &Plan) -> Latency<Exit> {
    plan.objective
        .map_or_else(Latency::new, Latency::with_objective)
}

impl Tap {
    pub fn new(node: usize, plan: &Plan) -> Self {
        Self {
            node,
            exits: Timeline::default(),
            latency: latency_meter(plan),
        }
    }

    pub fn record(&mut self, arrived: u64, rows: u64, now: u64) {
        let rows = rows.min(MOST_METERED - self.exits.rows());
        let exit = Exit {
            node: self.node,
            row: self.exits.rows() + 1,
        };
        let latency = Duration::from_nanos(now.saturating_sub(arrived));
        self.latency.record_many(rows, latency, || exit);
        self.exits.push(now, rows);
    }
}

impl Meters {
    /// Of all taps together.
    pub(super) fn new(
        taps: impl Iterator<Item = Tap>,
        copies: Vec<Stats>,
        elapsed: Duration,
        plan: &Plan,
        shared: &Shared,
    ) -> Self {
        let (mut exits, mut latency) = (Vec::new(), latency_meter(plan));
        for tap in taps {
            exits.extend(tap.exits.entries());
            latency.merge(tap.latency);
        }
        exits.sort_unstable();
        let rows: u64 = exits.iter().map(|&(_, rows)| rows).sum();
        let window = plan.window.unwrap_or(rows / DEFAULT_WINDOWS);
        let mut throughput =
            Throughput::new(window.max(rows.div_ceil(MOST_WINDOWS)), shared.started);
        for (time, rows) in exits {
            throughput.record(rows, shared.started + Duration::from_nanos(time));
        }
        Self {
            elapsed,
            rows,
            throughput,
            latency,
            peak_rows: shared.peak_rows(),
            copies,
        }
    }
}
