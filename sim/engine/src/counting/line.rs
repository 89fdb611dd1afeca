//! Straight lines, in exact arithmetic. Each stands in for a chain that it lies under.

use num_integer::Integer;

/// The function `(slope * x + offset) / divisor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Line {
    pub slope: i128,
    pub offset: i128,
    pub divisor: i128,
}

impl Line {
    /// The line at zero. It is under every count of rows, and so is the answer on overflow.
    pub const FLAT: Self = Self {
        slope: 0,
        offset: 0,
        divisor: 1,
    };

    /// From a line for one thread, one for `threads` threads that share the argument in an unknown way.
    ///
    /// The slopes are equal, so only the offsets add up. A loss may strike every thread: `x - 49` for 4
    /// threads is `x - 196`. A gain counts only for the `busy` threads, which are known to have had rows.
    pub fn shared(self, threads: u32, busy: u32) -> Self {
        let offset = self
            .offset
            .checked_mul(if self.offset > 0 { busy } else { threads }.into());
        offset.map_or(Self::FLAT, |offset| Self { offset, ..self })
    }

    /// A whole count that is not below the line is not below this. On overflow it gives less.
    pub fn ceiling_at(self, x: i128) -> i128 {
        let exact = || {
            Some(Integer::div_ceil(
                &self.slope.checked_mul(x)?.checked_add(self.offset)?,
                &self.divisor,
            ))
        };
        exact().or_else(|| self.floor_at_scaled(x, 1)).unwrap_or(0)
    }

    /// At most the line's value, where argument and result are both in units of `1 / scale`.
    pub fn floor_at_scaled(self, x: i128, scale: i128) -> Option<i128> {
        let offset = self.offset.checked_mul(scale)?;
        if self.divisor == 1 && self.slope == 1 {
            return x.checked_add(offset);
        }
        let (whole, part) = x.div_mod_floor(&self.divisor);
        let rest = part
            .checked_mul(self.slope)
            .unwrap_or(0)
            .checked_add(offset)?
            .div_euclid(self.divisor);
        whole
            .checked_mul(self.slope)
            .or((whole > 0).then_some(i128::MAX / 2))?
            .checked_add(rest)
    }

    /// The line `(slope * self + offset) / divisor`.
    pub fn through(self, slope: i128, offset: i128, divisor: i128) -> Option<Self> {
        let line = Self {
            slope: self.slope.checked_mul(slope)?,
            offset: self
                .offset
                .checked_mul(slope)?
                .checked_add(offset.checked_mul(self.divisor)?)?,
            divisor: self.divisor.checked_mul(divisor)?,
        };
        let common = if divisor == 1 {
            1
        } else {
            line.slope.gcd(&line.offset).gcd(&line.divisor)
        };
        Some(Self {
            slope: line.slope.strict_div(common),
            offset: line.offset.strict_div(common),
            divisor: line.divisor.strict_div(common),
        })
    }

    pub fn plus(self, amount: i128) -> Option<Self> {
        self.through(1, amount, 1)
    }
}
