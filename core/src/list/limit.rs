//! What a buffer weighs, and how much weight may wait.
//!
//! A weight is a number of rows. Where bytes are measured too, they ride in its upper half, so the
//! list still keeps one running total and admits a buffer in one step.

use crate::rules;

const BYTES_SHIFT: u32 = 32;
/// The largest limit of either half. The rest of its 32 bits are for what is sent past the limit.
const MOST: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    /// The bits of a weight that are rows.
    row_bits: u64,
    /// Zero for none.
    rows: u64,
    /// The most weight in all, or zero.
    weight: u64,
    surely_held: u64,
    /// Bytes are counted in units of two to this power.
    unit: u32,
}

impl Limit {
    pub(crate) const NONE: Self = Self::of_rows(0);

    pub(crate) const fn of_rows(rows: u64) -> Self {
        Self {
            row_bits: u64::MAX,
            rows,
            weight: 0,
            surely_held: if rows == 0 { u64::MAX } else { rows },
            unit: 0,
        }
    }

    /// For rows that all have `row_bytes`, or with `None` are measured. Zero means no limit.
    #[inline]
    pub(crate) fn new(rows: u64, bytes: u64, row_bytes: Option<u64>) -> Self {
        match row_bytes {
            _ if bytes == 0 => Self::of_rows(rows),
            Some(each) => Self::of_rows(rules::limit_in_rows(rows, bytes, each)),
            None => {
                let unit = bytes.div_ceil(MOST).next_power_of_two().ilog2();
                let row_bits = (1 << BYTES_SHIFT) - 1;
                Self {
                    row_bits,
                    rows: if rows == 0 { MOST } else { rows.min(MOST) },
                    weight: (bytes >> unit) << BYTES_SHIFT | row_bits,
                    surely_held: 0,
                    unit,
                }
            }
        }
    }

    /// What a fair queue may hold together with its line. It keeps the halves of a total from wrapping,
    /// and the places in the line within 2^31 rows of each other.
    pub(crate) fn with_a_line(self) -> Self {
        let more_bytes = if self.counts_bytes() {
            (2 * MOST) << BYTES_SHIFT
        } else {
            0
        };
        Self {
            rows: self.rows.saturating_add(MOST),
            weight: self.weight + more_bytes,
            ..self
        }
    }

    #[inline(always)]
    pub(crate) fn counts_bytes(&self) -> bool {
        self.weight != 0
    }

    /// Whether a buffer that does not fit may be lighter than one that does.
    #[inline]
    pub(crate) fn has_two_sides(&self) -> bool {
        self.counts_bytes() && self.rows < MOST
    }

    #[inline(always)]
    pub(crate) fn weigh(&self, rows: usize, bytes: impl FnOnce() -> usize) -> u64 {
        if !self.counts_bytes() {
            return rows as u64;
        }
        // All that are over the limit are alike.
        let units = (bytes() as u64).div_ceil(1 << self.unit);
        units.min((self.weight >> BYTES_SHIFT) + 1) << BYTES_SHIFT | (rows as u64).min(2 * MOST)
    }

    #[inline(always)]
    pub(crate) fn rows_of(&self, weight: u64) -> u64 {
        weight & self.row_bits
    }

    #[inline(always)]
    pub(crate) fn admits(&self, waiting: u64, weight: u64) -> bool {
        rules::admits(self.rows_of(waiting), self.rows_of(weight), self.rows)
            && rules::admits(waiting, weight, self.weight)
    }

    /// A weight within which nothing is refused. It is zero where bytes are counted.
    #[inline(always)]
    pub(crate) fn surely_held(&self) -> u64 {
        self.surely_held
    }

    /// The bytes of a weight and those that may wait, where they are counted.
    pub(crate) fn bytes(&self, weight: impl FnOnce() -> u64) -> Option<(u64, u64)> {
        let bytes = |weight: u64| (weight >> BYTES_SHIFT).saturating_mul(1 << self.unit);
        (self.counts_bytes()).then(|| (bytes(weight()), bytes(self.weight)))
    }

    /// The rows that may wait, unless only their bytes are limited.
    #[inline]
    pub(crate) fn rows(&self) -> Option<u64> {
        Some(self.rows).filter(|&rows| rows != 0 && (rows < MOST || !self.counts_bytes()))
    }
}
