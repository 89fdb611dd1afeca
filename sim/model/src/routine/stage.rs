//! One thing that happens to the rows that pass, and its arithmetic.

use super::window::Window;

/// Each thread has stages of its own, so these count the rows of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Drops the first so many rows.
    Skip(u64),
    /// Drops all but the first so many rows.
    Take(u64),
    /// Keeps the rows that the window picks, which is not empty.
    Pick(Window),
    /// Keeps the rows that the data says.
    Sift,
    /// Turns each row into so many.
    Times(u64),
}

impl Stage {
    /// The most rows that come out of `threads` threads, which share `rows`.
    pub fn most_out(self, rows: i128, threads: u32) -> i128 {
        match self {
            Self::Skip(skipped) => rows.saturating_sub(skipped.into()).max(0),
            Self::Take(most) => rows.min(i128::from(most).strict_mul(threads.into())),
            Self::Pick(window) => window.most_picked(rows, threads),
            Self::Sift => rows,
            Self::Times(factor) => rows.saturating_mul(factor.into()),
        }
    }

    /// The fewest rows that come out of one thread that got `rows`.
    pub fn least_out(self, rows: i128) -> i128 {
        match self {
            Self::Skip(_) | Self::Take(_) | Self::Pick(_) | Self::Times(_) => {
                self.most_out(rows, 1)
            }
            Self::Sift => 0,
        }
    }

    /// The most rows that come out of `threads` threads, however many go in, if there is a most.
    pub fn ceiling(self, threads: u32) -> Option<i128> {
        match self {
            Self::Take(_) | Self::Times(0) => Some(self.most_out(i128::MAX, threads)),
            Self::Skip(_) | Self::Pick(_) | Self::Sift | Self::Times(_) => None,
        }
    }

    /// The fewest rows that one thread got, if `out` rows came out. That must be at least one.
    pub fn least_in(self, out: i128) -> i128 {
        match self {
            Self::Skip(skipped) => out.saturating_add(skipped.into()),
            Self::Pick(window) => window.rows_for(out),
            Self::Take(_) | Self::Sift => out,
            Self::Times(factor) => {
                let factor = i128::from(factor.max(1));
                out.saturating_add(factor.strict_sub(1)).div_euclid(factor)
            }
        }
    }
}
