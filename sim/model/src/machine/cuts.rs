//! Where a writer cuts its rows into buffers.

use forebay::rules::is_due;

use crate::process::Queue;

/// The full buffers of one queue. A *phase* is the index of the group that a buffer starts with.
#[derive(Debug)]
pub struct Cuts {
    /// For each phase, the rows of the buffer and the phase of the next.
    buffers: Vec<(u64, usize)>,
    /// A grouped writer sees that a group is whole only when one more row comes.
    pub lookahead: u64,
}

impl Cuts {
    pub fn new(queue: &Queue) -> Self {
        let groups: &[u64] = if queue.groups.is_empty() {
            &[1]
        } else {
            &queue.groups
        };
        let count = groups.len();
        let mut sums = vec![0_u64];
        for size in groups.iter().chain(groups) {
            sums.push(sums[sums.len() - 1].strict_add(*size));
        }
        let whole_rounds = queue
            .bufferlen
            .strict_sub(1)
            .strict_div(sums[count])
            .strict_mul(sums[count]);
        let buffer = |phase: usize| {
            let rows_to = |sum: u64| whole_rounds.strict_add(sum).strict_sub(sums[phase]);
            let end = phase
                + sums[phase..].partition_point(|&sum| !is_due(rows_to(sum), queue.bufferlen));
            (rows_to(sums[end]), end % count)
        };
        Self {
            buffers: (0..count).map(buffer).collect(),
            lookahead: u64::from(!queue.groups.is_empty()),
        }
    }

    pub(super) fn of_single_rows() -> Self {
        Self {
            buffers: vec![(1, 0)],
            lookahead: 0,
        }
    }

    pub fn rows(&self, phase: u64) -> u64 {
        self.buffers[phase as usize].0
    }

    pub fn next(&self, phase: u64) -> u64 {
        self.buffers[phase as usize].1 as u64
    }

    /// The rows written, since the last cut, that make the writer send.
    pub fn due_at(&self, phase: u64) -> u64 {
        self.rows(phase).strict_add(self.lookahead)
    }

    pub fn phases(&self) -> usize {
        self.buffers.len()
    }
}
