//! Finds a straight line under a chain.
//!
//! A chain rounds, so its graph is a staircase. "Round down to a multiple of 50" loses at most 49 rows,
//! so the line `x - 49` lies under it. If x is known to be a multiple of 100, it loses nothing, and
//! the line is `x`. Whether a process is safe can turn on those 49 rows, so what is known of such
//! multiples is carried from link to link.

use forebay_model::routine::{Stage, Window};

use super::chain::{Chain, Link};
use super::line::Line;

use num_integer::Integer;

/// What is known of a value: it is `rest` more than a multiple of `step`.
#[derive(Clone, Copy)]
struct Grain {
    step: i128,
    rest: i128,
}

/// Nothing is known.
const ANY: Grain = Grain { step: 1, rest: 0 };

impl Line {
    /// A line that the chain is not below at any multiple of `step` from zero up.
    pub fn under(chain: &Chain, step: i128) -> Self {
        let start = (
            Self {
                slope: 1,
                ..Self::FLAT
            },
            Grain { step, rest: 0 },
        );
        chain
            .0
            .iter()
            .try_fold(start, |(line, grain), link| line.then(link, grain))
            .map_or(Self::FLAT, |(line, _)| line)
    }

    /// A line under `link`, given this line under its argument and the grain of that. `None` on overflow.
    fn then(self, link: &Link, grain: Grain) -> Option<(Self, Grain)> {
        let Grain { step, rest } = grain;
        let rounded = |len: i128, rest: i128| {
            if step.strict_rem(len) == 0 {
                Grain { step, rest }
            } else {
                Grain { step: len, rest: 0 }
            }
        };
        Some(match *link {
            Link::Zero | Link::Through(Stage::Take(_) | Stage::Sift | Stage::Times(0)) => {
                (Self::FLAT, ANY)
            }
            Link::Back(Stage::Take(_) | Stage::Sift) => (self, grain),
            Link::Through(Stage::Skip(rows)) => {
                self.then(&Link::Add(0_i128.strict_sub(rows.into())), grain)?
            }
            Link::Back(Stage::Skip(rows)) => self.then(&Link::Add(rows.into()), grain)?,

            Link::Add(amount) => (
                self.plus(amount)?,
                Grain {
                    step,
                    rest: rest.checked_add(amount)?.rem_euclid(step),
                },
            ),
            Link::Through(Stage::Times(factor)) => self.times(factor.into(), grain)?,
            Link::Back(Stage::Times(factor)) => self.divided_up(factor.max(1).into(), grain)?,
            Link::DownTo(len) => {
                // The argument is `rest % common` past a multiple of `common`, which caps the loss.
                let common = step.gcd(&len);
                (
                    self.plus(common.strict_sub(len).strict_sub(rest.strict_rem(common)))?,
                    rounded(len, rest.strict_sub(rest.strict_rem(len))),
                )
            }
            Link::UpTo(len) => (
                self.plus(rest.strict_neg().rem_euclid(step.gcd(&len)))?,
                rounded(len, rest.strict_add(rest.strict_neg().rem_euclid(len))),
            ),
            Link::Through(Stage::Pick(window)) => self.picked(window, grain)?,
            Link::Back(Stage::Pick(window)) => self.rows_for(window, grain)?,
            Link::DownToCut(ref cuts) => (self.plus(1_i128.strict_sub(cuts.longest))?, ANY),
            Link::Overfill { limit, .. } => (self.plus(limit.strict_add(1))?, ANY),
            Link::Above(line) => (self.through(line.slope, line.offset, line.divisor)?, ANY),
        })
    }

    fn times(self, factor: i128, Grain { step, rest }: Grain) -> Option<(Self, Grain)> {
        let (step, rest) = (step.checked_mul(factor)?, rest.checked_mul(factor)?);
        Some((self.through(factor, 0, 1)?, Grain { step, rest }))
    }

    /// Rounding up only gains. How much is known where the divisor divides the step.
    fn divided_up(self, divisor: i128, Grain { step, rest }: Grain) -> Option<(Self, Grain)> {
        if step.strict_rem(divisor) != 0 {
            return Some((self.through(1, 0, divisor)?, ANY));
        }
        let gain = rest.strict_neg().rem_euclid(divisor);
        let (step, rest) = (
            step.strict_div(divisor),
            rest.strict_add(gain).strict_div(divisor),
        );
        Some((self.through(1, gain, divisor)?, Grain { step, rest }))
    }

    /// The slope is the share that the window picks, such as 3/10.
    fn picked(self, window: Window, Grain { step, rest }: Grain) -> Option<(Self, Grain)> {
        let Window { start, len, period } = window;
        // If the step is whole periods, the position in the period is known. Otherwise take the worst
        // one: the window lags furthest behind its average just before it opens.
        let (lag_at, grain) = match step.strict_rem(period) {
            0 => (
                rest,
                Grain {
                    step: step.strict_div(period).strict_mul(len),
                    rest: window.picked(rest),
                },
            ),
            _ => (start, ANY),
        };
        let offset = window
            .picked(lag_at)
            .checked_mul(period)?
            .checked_sub(lag_at.checked_mul(len)?)?;
        Some((self.through(len, offset, period)?, grain))
    }

    fn rows_for(self, window: Window, Grain { step, rest }: Grain) -> Option<(Self, Grain)> {
        let Window { len, period, .. } = window;
        // Likewise. The window has picked the most for its rows just as it closes.
        let (lead_at, grain) = match step.strict_rem(len) {
            0 => {
                let step = step.strict_div(len).checked_mul(period)?;
                (
                    rest,
                    Grain {
                        step,
                        rest: window.rows_for(rest).rem_euclid(step),
                    },
                )
            }
            _ => (len, ANY),
        };
        let offset = window
            .rows_for(lead_at)
            .checked_mul(len)?
            .checked_sub(lead_at.checked_mul(period)?)?;
        Some((self.through(period, offset, len)?, grain))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::counting::boundaries::Boundaries;

    fn link(rng: &mut Rng) -> Link {
        let (n, outputs) = (rng.i128(1..7), rng.usize(1..4));
        let window = if rng.bool() {
            Window::keep(rng.u64(1..=n as u64), n as u64)
        } else {
            Window::turn(rng.usize(..outputs), outputs, n as u64)
        };
        let links = [
            Link::Add(rng.i128(-9..9)),
            Link::Through(Stage::Times(n as u64)),
            Link::Back(Stage::Times(n as u64)),
            Link::Through(Stage::Skip(n as u64)),
            Link::DownTo(n),
            Link::UpTo(n),
            Link::Through(Stage::Pick(window)),
            Link::Back(Stage::Pick(window)),
        ];
        rng.choice(links).unwrap()
    }

    #[test]
    fn chains_stay_above_their_lines() {
        let mut rng = Rng::with_seed(1);
        let mut touching = 0;
        for _ in 0..20_000 {
            let chain = Chain((0..4).map(|_| link(&mut rng)).collect());
            let step = rng.i128(1..13);
            let line = Line::under(&chain, step);
            let gaps: Vec<i128> = (0..60)
                .map(|k| chain.apply(k * step) * line.divisor - line.slope * k * step - line.offset)
                .collect();
            assert!(
                gaps.iter().all(|&gap| gap >= 0),
                "{chain:?} at multiples of {step} dips under {line:?}"
            );
            touching += usize::from(gaps.contains(&0));
        }
        assert!(touching > 10_000, "only {touching} lines were tight");
    }

    #[test]
    fn chains_keep_their_periods() {
        let mut rng = Rng::with_seed(1);
        let mut periodic = 0;
        for _ in 0..20_000 {
            let lengths = Vec::from_iter((0..rng.usize(1..5)).map(|_| rng.i128(1..9)));
            let cuts = Boundaries::of_lengths(&lengths, rng.usize(..lengths.len())).into();
            let (limit, partial) = (rng.i128(1..20), rng.bool());
            let line = Line {
                slope: rng.i128(1..5),
                offset: rng.i128(-9..9),
                divisor: rng.i128(1..5),
            };
            let rare = match rng.u8(..4) {
                0 => Link::DownToCut(cuts),
                1 => Link::Overfill {
                    cuts,
                    limit,
                    partial,
                },
                2 => Link::Above(line),
                _ => Link::Back(Stage::Skip(rng.u64(1..7))),
            };
            let mut chain = Chain((0..3).map(|_| link(&mut rng)).collect());
            chain.0.insert(rng.usize(..=3), rare);
            let from = rng.i128(0..40);
            if let Some(Line { slope, divisor, .. }) = chain.period_from(from) {
                let mut gains =
                    (from..from + 60).map(|x| chain.apply(x + divisor) - chain.apply(x));
                assert!(gains.all(|gain| gain == slope), "{chain:?} from {from}");
                periodic += 1;
            }
        }
        assert!(periodic > 10_000, "only {periodic} chains had a period");
    }
}
