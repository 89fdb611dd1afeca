//! Rows in order, each with a time, in bounded memory.

use std::collections::VecDeque;

/// Past this many entries, neighbours share the later one's time.
const MOST_ENTRIES: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Timeline {
    /// A time, and the rows that have it.
    entries: VecDeque<(u64, u64)>,
    rows: u64,
    /// An entry with fewer rows takes in the next.
    grain: u64,
}

impl Timeline {
    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (u64, u64)> + '_ {
        self.entries.iter().copied()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        (self.rows, self.grain) = (0, 0);
    }

    pub fn push(&mut self, time: u64, rows: u64) {
        self.rows += rows;
        match self.entries.back_mut() {
            _ if rows == 0 => {}
            Some(last) if last.0 == time || last.1 < self.grain => *last = (time, last.1 + rows),
            _ => self.entries.push_back((time, rows)),
        }
        if self.entries.len() > MOST_ENTRIES {
            self.grain = std::mem::take(&mut self.rows).div_ceil(MOST_ENTRIES as u64 / 2);
            for (time, rows) in std::mem::take(&mut self.entries) {
                self.push(time, rows);
            }
        }
    }

    /// Removes the first `rows` rows, or all that there are, and tells `each` of them.
    pub fn pop(&mut self, mut rows: u64, mut each: impl FnMut(u64, u64)) {
        while let Some((time, left)) = self.entries.front_mut().filter(|_| rows > 0) {
            let part = rows.min(*left);
            each(*time, part);
            (*left, self.rows, rows) = (*left - part, self.rows - part, rows - part);
            if *left == 0 {
                self.entries.pop_front();
            }
        }
    }

    /// The times for `rows` rows that come of these, shared out in proportion.
    pub fn spread(&self, rows: u64) -> impl Iterator<Item = (u64, u64)> + '_ {
        let (mut seen, mut given) = (0, 0);
        self.entries().map(move |(time, count)| {
            seen += count;
            let due = if rows == self.rows {
                seen
            } else {
                (u128::from(seen) * u128::from(rows) / u128::from(self.rows)) as u64
            };
            (time, due - std::mem::replace(&mut given, due))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_timeline_keeps_its_rows_and_nearly_their_times() {
        let (mut timeline, rows) = (Timeline::default(), 1_000_000);
        (0..rows).for_each(|time| timeline.push(time, 1));
        assert!(timeline.entries.len() <= MOST_ENTRIES);
        let mut popped = 0;
        timeline.pop(u64::MAX, |time, part| {
            popped += part;
            assert!(time == popped - 1 && part <= rows / 10_000);
        });
        assert_eq!((popped, timeline.rows()), (rows, 0));
    }

    #[test]
    fn times_are_shared_out_in_proportion() {
        let mut timeline = Timeline::default();
        timeline.push(7, 1);
        timeline.push(9, 3);
        let spread = |rows| timeline.spread(rows).collect::<Vec<_>>();
        assert_eq!(spread(8), [(7, 2), (9, 6)]);
        assert_eq!(spread(1), [(7, 0), (9, 1)]);
    }
}
