//! Fits a loop's count to the size of the input, in the terms of a source's keys.

use std::collections::BTreeSet;

use num_integer::Integer;

/// Two sizes fit any line, so a fit needs more.
const LEAST_SIZES: usize = 3;
/// The slopes tried are `k/n` up to this n, and `1/n` up to the next.
const FINEST_SHARE: u64 = 100;
const RAREST: u64 = 4_096;
/// A count that rises by so much over the sizes tells its slope.
const TELLING_RISE: u64 = 40;

/// A count: after `skip` rows, the first `kept` of every `of` give `copies` each. Then add `extra`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    /// The most by which a run's count differs. First, so that the closest fit is the least.
    pub(super) slack: u64,
    pub(super) of: u64,
    pub(super) copies: u64,
    pub(super) extra: u64,
    pub(super) skip: u64,
    pub(super) kept: u64,
}

impl Fit {
    fn count(self, rows: u64) -> u64 {
        let rows = rows.saturating_sub(self.skip);
        (rows / self.of * self.kept + (rows % self.of).min(self.kept)) * self.copies + self.extra
    }

    /// `points` are sizes with their counts. They must lie in a band about a line that is less than
    /// `band` high: 1 allows for rounding alone.
    pub(super) fn of(points: &[(u64, u64)], band: u64) -> Option<Self> {
        Self::singly(points, band).or_else(|| Self::in_batches(points))
    }

    /// For counts that go up by whole batches, whose line is as thick as a batch.
    fn in_batches(points: &[(u64, u64)]) -> Option<Self> {
        let least = points.iter().map(|point| point.1).min()?;
        let batch = points
            .iter()
            .fold(0, |batch: u64, point| batch.gcd(&(point.1 - least)));
        let batches = points
            .iter()
            .map(|&(rows, count)| Some((rows, count.checked_div(batch)?)));
        let fit = Self::singly(&batches.collect::<Option<Vec<_>>>()?, 1)?;
        Some(Self {
            slack: fit.slack * batch,
            copies: fit.copies * batch,
            extra: fit.extra * batch + least % batch,
            ..fit
        })
    }

    fn singly(points: &[(u64, u64)], band: u64) -> Option<Self> {
        if BTreeSet::from_iter(points.iter().map(|point| point.0)).len() < LEAST_SIZES {
            return None;
        }
        let (low, high) = (points.iter().min()?, points.iter().max()?);
        let (run, rise) = (high.0 - low.0, high.1.checked_sub(low.1)?);
        if rise <= band {
            return None;
        }
        let slopes = (1..=FINEST_SHARE).map(|of| ((rise * of + run / 2) / run, of));
        let rare = (FINEST_SHARE + 1..=RAREST).map(|of| (1, of));
        let holds = |&(up, of): &(u64, u64)| {
            let scaled = |count: u64, by: u64| i128::from(count) * i128::from(by);
            let heights = points
                .iter()
                .map(|&(rows, count)| scaled(count, of) - scaled(rows, up));
            let (least, most) = extremes(heights);
            up > 0 && most - least < scaled(band, of)
        };
        // A small count fits many slopes by chance, and people choose round ones.
        let is_likely = |&(up, of): &(u64, u64)| rise >= TELLING_RISE || (up == 1 && is_round(of));
        let fitting = slopes.chain(rare).filter(holds).filter(is_likely);
        let (up, of) = fitting.min_by_key(|&(_, of)| (of > FINEST_SHARE && !is_round(of), of))?;
        (0..of).map(|skip| Self::along(points, up, of, skip)).min()
    }

    fn along(points: &[(u64, u64)], up: u64, of: u64, skip: u64) -> Self {
        let (kept, copies) = if up < of { (up, 1) } else { (1, up) };
        let mut fit = Self {
            slack: 0,
            of,
            copies,
            extra: 0,
            skip,
            kept,
        };
        let missing = |&(rows, count): &(u64, u64)| i128::from(count) - i128::from(fit.count(rows));
        let (least, most) = extremes(points.iter().map(missing));
        let periods = ((-most).max(0) as u64).div_ceil(up);
        fit.skip += periods * of;
        fit.extra = (most + i128::from(periods * up)) as u64;
        fit.slack = (most - least) as u64;
        fit
    }
}

fn extremes(values: impl Iterator<Item = i128>) -> (i128, i128) {
    values.fold((i128::MAX, i128::MIN), |(least, most), value| {
        (least.min(value), most.max(value))
    })
}

fn is_round(period: u64) -> bool {
    let digits = period.to_string();
    period.is_power_of_two() || matches!(digits.trim_end_matches('0').as_bytes(), [_] | b"25")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [u64; 5] = [4_003, 8_192, 12_000, 15_013, 19_999];

    fn fit(count: fn(u64) -> u64) -> Option<Fit> {
        Fit::of(&SIZES.map(|rows| (rows, count(rows))), 1)
    }

    #[test]
    fn a_fit_holds_far_beyond_its_sizes() {
        let counts: [fn(u64) -> u64; 8] = [
            |n| n / 50 * 50 + 1,
            |n| n,
            |n| 3 * n + 2,
            |n| n - 100,
            |n| n / 10,
            |n| n.div_ceil(1_000),
            |n| n * 3 / 4,
            |n| n * 3 / 2,
        ];
        for count in counts {
            let fit = fit(count).unwrap();
            let far = 1_000_000_007;
            assert!(
                fit.count(far).abs_diff(count(far)) <= fit.slack + 1,
                "{fit:?}"
            );
        }
    }

    #[test]
    fn what_is_no_line_has_no_fit() {
        assert_eq!(fit(|n| n * n / 1_000), None);
        assert_eq!(fit(|n| n.min(10_000)), None);
        assert_eq!(fit(|_| 7), None);
        assert_eq!(Fit::of(&[(10, 10), (20, 20), (20, 20)], 1), None);
    }
}
