//! Chains: functions from one count of rows to a lower bound on another.
//!
//! "Skip 10 rows, and send only whole buffers of 50" is the chain that subtracts 10 and then rounds
//! down to a multiple of 50. No link falls as its argument rises. So a lower bound on the argument is
//! enough to give a lower bound on the result.

use std::borrow::Cow;
use std::sync::Arc;

use forebay_model::routine::Stage;
use num_integer::Integer;

use super::boundaries::Boundaries;
use super::line::Line;

/// No bound rises past this, which is far above any input. Cutting a lower bound off keeps it true.
pub(super) const HUGE: i128 = 1 << 72;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Link {
    /// Gives zero, where nothing is known.
    Zero,
    Add(i128),
    /// From the rows that go into a stage, the fewest that come out.
    Through(Stage),
    /// From the rows that came out of a stage, the fewest that went in.
    Back(Stage),
    /// Rounds down to a multiple.
    DownTo(i128),
    /// Rounds up to a multiple.
    UpTo(i128),
    /// Rounds down to the end of a grouped buffer.
    DownToCut(Arc<Boundaries>),
    /// From the rows taken from a grouped copy, the fewest that its writer has reached, with the
    /// buffer that the copy refuses. That buffer may be the `partial` last one.
    Overfill {
        cuts: Arc<Boundaries>,
        limit: i128,
        partial: bool,
    },
    /// The first whole number on or above a line.
    Above(Line),
}

/// Links applied in order. With none, it gives its argument.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Chain(pub Vec<Link>);

impl Link {
    fn apply(&self, rows: i128) -> i128 {
        match self {
            Self::Zero => 0,
            Self::Add(amount) => rows.saturating_add(*amount),
            Self::Through(stage) => stage.least_out(rows),
            Self::Back(stage) => stage.least_in(rows),
            Self::DownTo(len) => rows.strict_sub(remainder(rows, *len)),
            Self::UpTo(len) => rows.strict_add(remainder(rows.strict_neg(), *len)),
            Self::DownToCut(cuts) => cuts.at_or_before(rows),
            Self::Overfill {
                cuts,
                limit,
                partial,
            } => {
                let taken = cuts.at_or_after(rows);
                // An empty copy admits any buffer, so the one refused is at least the second after those taken.
                let refused = taken
                    .strict_add(*limit)
                    .max(cuts.at_or_after(taken.strict_add(1)))
                    .strict_add(1);
                if *partial {
                    refused
                } else {
                    cuts.at_or_after(refused)
                }
            }
            Self::Above(line) => line.ceiling_at(rows),
        }
    }

    /// A period and a gain: from `rows` on, a period more gives that much more, unless the result is zero.
    fn period_from(&self, rows: i128) -> Option<(i128, i128)> {
        match *self {
            Self::Zero | Self::Through(Stage::Take(_) | Stage::Sift) => None,
            Self::Add(_)
            | Self::Through(Stage::Skip(_))
            | Self::Back(Stage::Skip(_) | Stage::Take(_) | Stage::Sift) => Some((1, 1)),
            Self::Through(Stage::Times(factor)) => Some((1, factor.into())),
            Self::Back(Stage::Times(factor)) => Some((factor.max(1).into(), 1)),
            Self::Through(Stage::Pick(window)) => Some((window.period, window.len)),
            Self::Back(Stage::Pick(window)) => Some((window.len, window.period)),
            Self::DownTo(len) | Self::UpTo(len) => Some((len, len)),
            Self::DownToCut(ref cuts) | Self::Overfill { ref cuts, .. } => {
                let (start, period) = cuts.period();
                (rows >= start).then_some((period, period))
            }
            Self::Above(line) => Some((line.divisor, line.slope)),
        }
    }
}

/// Most counts fit 64 bits, where a division is several times quicker.
fn remainder(rows: i128, len: i128) -> i128 {
    match (i64::try_from(rows), i64::try_from(len)) {
        (Ok(rows), Ok(len)) => rows.rem_euclid(len).into(),
        _ => rows.rem_euclid(len),
    }
}

impl Chain {
    pub fn zero() -> Self {
        Self(vec![Link::Zero])
    }

    /// Appends a link, unless it changes nothing.
    pub fn then(mut self, link: Link) -> Self {
        if !matches!(
            link,
            Link::Add(0)
                | Link::Back(Stage::Take(_) | Stage::Sift | Stage::Times(1))
                | Link::Through(Stage::Times(1))
                | Link::DownTo(1)
                | Link::UpTo(1)
        ) {
            self.0.push(link);
        }
        self
    }

    /// The same chain for arguments up to `most`, less each [`Stage::Take`] that those never exhaust.
    /// No rising line lies under such a stage, so it would stop every leap.
    pub fn up_to(&self, most: Option<i128>) -> Cow<'_, Self> {
        if !self
            .0
            .iter()
            .any(|link| matches!(link, Link::Through(Stage::Take(_))))
        {
            return Cow::Borrowed(self);
        }
        let mut rows = most.unwrap_or(HUGE);
        let matters = |link: &&Link| {
            let is_idle =
                matches!(link, Link::Through(Stage::Take(taken)) if rows <= (*taken).into());
            rows = link.apply(rows).clamp(0, HUGE);
            !is_idle
        };
        Cow::Owned(Self(self.0.iter().filter(matters).cloned().collect()))
    }

    /// A line through zero, such that from `rows` on, `divisor` more gives `slope` more, which is positive,
    /// until a result is cut at `HUGE`.
    pub fn period_from(&self, mut rows: i128) -> Option<Line> {
        let (mut period, mut gain) = (1_i128, 1_i128);
        for link in &self.0 {
            let (takes, gives) = link.period_from(rows)?;
            rows = link.apply(rows);
            // A result that was raised to zero may stay there.
            if !(1..HUGE).contains(&rows) || gives <= 0 {
                return None;
            }
            let common = gain.gcd(&takes);
            period = period.checked_mul(takes.strict_div(common))?;
            gain = gain.strict_div(common).checked_mul(gives)?;
        }
        Some(Line {
            slope: gain,
            offset: 0,
            divisor: period,
        })
    }

    pub fn add(self, amount: impl Into<i128>) -> Self {
        self.then(Link::Add(amount.into()))
    }

    pub fn sub(self, amount: impl Into<i128>) -> Self {
        self.add(i128::strict_neg(amount.into()))
    }

    /// Each link's result bounds a count of rows, which cannot be negative, so it is raised to zero.
    pub fn apply(&self, rows: i128) -> i128 {
        self.0
            .iter()
            .fold(rows, |rows, link| link.apply(rows).clamp(0, HUGE))
    }
}
