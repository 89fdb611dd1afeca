//! The arithmetic of `keep: k/n` and of `round-robin`, for many rows at once.

use std::ops::Range;
/// Picks `len` rows from position `start` on, in every `period` rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: i128,
    pub len: i128,
    pub period: i128,
}

impl Window {
    pub fn keep(kept: u64, of: u64) -> Self {
        Self {
            start: 0,
            len: kept.into(),
            period: of.into(),
        }
    }

    pub fn turn(output: usize, outputs: usize, chunk: u64) -> Self {
        let len = i128::from(chunk);
        Self {
            start: (output as i128).strict_mul(len),
            len,
            period: (outputs as i128).strict_mul(len),
        }
    }

    /// The positions around this one, within the period, of which it picks all or none.
    pub fn segment(self, position: u64) -> Range<u64> {
        let (opens, closes) = (self.start as u64, self.start.strict_add(self.len) as u64);
        match position {
            _ if position < opens => 0..opens,
            _ if position < closes => opens..closes,
            _ => closes..self.period as u64,
        }
    }

    /// How many of the first `rows` it picks.
    pub fn picked(self, rows: i128) -> i128 {
        let periods = rows.div_euclid(self.period);
        periods.strict_mul(self.len).strict_add(
            rows.strict_sub(periods.strict_mul(self.period))
                .strict_sub(self.start)
                .clamp(0, self.len),
        )
    }

    /// The most that it picks in `threads` threads that share `rows`. Each starts the window anew,
    /// and so can be up to one window's length ahead.
    pub fn most_picked(self, rows: i128, threads: u32) -> i128 {
        if threads == 1 {
            self.picked(rows)
        } else {
            rows.min(
                rows.strict_div(self.period)
                    .strict_add(1)
                    .strict_add(i128::from(threads))
                    .strict_mul(self.len),
            )
        }
    }

    /// The fewest rows of which it picks `picked`. The window must not be empty.
    pub fn rows_for(self, picked: i128) -> i128 {
        let periods = picked.strict_sub(1).div_euclid(self.len);
        periods.saturating_mul(self.period).saturating_add(
            self.start
                .strict_add(picked)
                .strict_sub(periods.strict_mul(self.len)),
        )
    }

    /// How many it picks of the `rows` that follow `position`.
    pub fn picked_after(self, position: u64, rows: u64) -> u64 {
        self.picked(i128::from(position).strict_add(i128::from(rows)))
            .strict_sub(self.picked(position.into())) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::Window;

    #[test]
    fn agrees_with_counting_row_by_row() {
        let window = Window::turn(1, 3, 2);
        let mut picked = 0;
        for row in 0..40 {
            if (2..4).contains(&(row % 6)) {
                picked += 1;
                assert_eq!(window.rows_for(picked), row + 1);
            }
            assert_eq!(window.picked(row + 1), picked);
        }
    }
}
