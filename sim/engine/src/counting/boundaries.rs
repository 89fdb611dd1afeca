//! The row counts at which one thread's grouped buffers end.
//!
//! With groups of 30 and a buffer length of 50, they end at 60, 120, and so on. The groups repeat, so
//! after a while the buffers do too, and one period describes them all.

use forebay_model::machine::Cuts;

#[derive(Debug, PartialEq)]
pub(super) struct Boundaries {
    /// From zero, through the end of the first period.
    ends: Vec<i128>,
    /// Where in `ends` the period starts.
    period_start: usize,
    /// The rows of the longest buffer.
    pub longest: i128,
}

impl Boundaries {
    pub fn new(cuts: &Cuts) -> Self {
        let mut seen_at = vec![None; cuts.phases()];
        let (mut ends, mut phase, mut longest) = (vec![0_i128], 0, 0);
        loop {
            if let Some(period_start) = seen_at[phase as usize].replace(ends.len() - 1) {
                return Self {
                    ends,
                    period_start,
                    longest,
                };
            }
            let rows = i128::from(cuts.rows(phase));
            ends.push(ends[ends.len() - 1].strict_add(rows));
            (phase, longest) = (cuts.next(phase), longest.max(rows));
        }
    }

    /// The count from which the boundaries repeat, and their period.
    pub fn period(&self) -> (i128, i128) {
        let start = self.ends[self.period_start];
        (start, self.ends[self.ends.len() - 1].strict_sub(start))
    }

    /// Splits `rows` into whole periods and a rest that lies below the last of `ends`.
    fn split(&self, rows: i128) -> (i128, i128) {
        let (start, period) = self.period();
        let skipped = rows
            .strict_sub(start)
            .max(0)
            .strict_div(period)
            .strict_mul(period);
        (skipped, rows.max(0).strict_sub(skipped))
    }

    pub fn at_or_before(&self, rows: i128) -> i128 {
        let (skipped, rest) = self.split(rows);
        skipped.strict_add(self.ends[self.ends.partition_point(|&end| end <= rest) - 1])
    }

    pub fn at_or_after(&self, rows: i128) -> i128 {
        let (skipped, rest) = self.split(rows);
        skipped.strict_add(self.ends[self.ends.partition_point(|&end| end < rest)])
    }
}

#[cfg(test)]
impl Boundaries {
    /// Buffers of these lengths, which repeat from the one at `period_start`.
    pub fn of_lengths(lengths: &[i128], period_start: usize) -> Self {
        let ends = (0..=lengths.len()).map(|count| lengths[..count].iter().sum());
        Self {
            ends: ends.collect(),
            period_start,
            longest: lengths.iter().copied().max().unwrap_or(0),
        }
    }
}
