//! The simplex method with bounds, as Dutertre and de Moura give it ("A Fast Linear-Arithmetic
//! Solver for DPLL(T)", 2006).
//!
//! Each row defines one *basic* unknown by the others, which are *free*. A free unknown always has
//! a whole value within its bounds, so only a row needs a denominator.

use num_integer::Integer;

use super::literal::{Guesses, Literal, Unknown};
use crate::account::{Account, Exhausted};

/// After so many pivots, a check keeps to Bland's rule, which is slower and cannot cycle.
const QUICK_PIVOTS: u64 = 200;
/// The terms that can be gone through in one step of the budget.
const TERMS_PER_STEP: u64 = 48;

type Terms = Vec<(Unknown, i64)>;

/// `denominator * basic = sum of terms`, and that sum is now `numerator`.
#[derive(Clone, Debug)]
struct Row {
    basic: Unknown,
    /// Positive.
    denominator: i64,
    /// In the order of their unknowns.
    terms: Terms,
    numerator: i128,
}

type Bound = Option<(i128, Guesses)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Simplex {
    rows: Vec<Row>,
    row_of: Vec<Option<usize>>,
    /// Of the free unknowns.
    values: Vec<i128>,
    /// For each unknown, its lower and its upper bound.
    bounds: Vec<[Bound; 2]>,
    /// What each asserted bound replaced.
    trail: Vec<(Unknown, bool, Bound)>,
    work: u64,
}

impl Row {
    fn factor(&self, unknown: Unknown) -> Option<i64> {
        let position = self
            .terms
            .binary_search_by_key(&unknown, |term| term.0)
            .ok()?;
        Some(self.terms[position].1)
    }

    fn evaluate(&mut self, values: &[i128]) -> Option<()> {
        let mut terms = self.terms.iter().filter(|term| values[term.0] != 0);
        self.numerator = terms.try_fold(0_i128, |sum, &(unknown, factor)| {
            sum.checked_add(values[unknown].checked_mul(factor.into())?)
        })?;
        Some(())
    }

    /// Replaces the basic unknown of `other`, which has this `factor` here, by its definition.
    fn substitute(&mut self, other: &Self, factor: i64) -> Option<()> {
        let mut terms = Terms::with_capacity(self.terms.len() + other.terms.len());
        let mut these = self
            .terms
            .iter()
            .filter(|term| term.0 != other.basic)
            .peekable();
        for &(unknown, theirs) in &other.terms {
            let mut sum = theirs.checked_mul(factor)?;
            while let Some(&(earlier, mine)) = these.next_if(|term| term.0 <= unknown) {
                let mine = mine.checked_mul(other.denominator)?;
                if earlier == unknown {
                    sum = sum.checked_add(mine)?;
                } else {
                    terms.push((earlier, mine));
                }
            }
            terms.extend((sum != 0).then_some((unknown, sum)));
        }
        for &(unknown, mine) in these {
            terms.push((unknown, mine.checked_mul(other.denominator)?));
        }
        let denominator = self.denominator.checked_mul(other.denominator)?;
        let common = terms
            .iter()
            .try_fold(denominator, |common, term| {
                (common > 1).then(|| common.gcd(&term.1))
            })
            .unwrap_or(1);
        if common > 1 {
            terms
                .iter_mut()
                .for_each(|term| term.1 = term.1.strict_div(common));
        }
        (self.terms, self.denominator) = (terms, denominator.strict_div(common));
        Some(())
    }
}

impl Simplex {
    /// A new unknown with no bounds.
    pub fn unknown(&mut self) -> Unknown {
        self.row_of.push(None);
        self.values.push(0);
        self.bounds.push([None; 2]);
        self.values.len() - 1
    }

    /// A new unknown that equals a sum of multiples of others.
    pub fn define(&mut self, sum: &[(Unknown, i64)]) -> Result<Unknown, Exhausted> {
        let mut terms = sum.to_vec();
        terms.sort_unstable();
        let added = |alike: &[(Unknown, i64)]| {
            Some((
                alike[0].0,
                alike
                    .iter()
                    .try_fold(0_i64, |sum, term| sum.checked_add(term.1))?,
            ))
        };
        let mut terms: Terms = terms
            .chunk_by(|one, other| one.0 == other.0)
            .map(added)
            .collect::<Option<_>>()
            .ok_or(Exhausted)?;
        terms.retain(|term| term.1 != 0);
        let mut row = Row {
            basic: self.unknown(),
            denominator: 1,
            terms,
            numerator: 0,
        };
        while let Some((other, factor)) = row
            .terms
            .iter()
            .find_map(|&(unknown, factor)| Some((self.row_of[unknown]?, factor)))
        {
            row.substitute(&self.rows[other], factor).ok_or(Exhausted)?;
        }
        row.evaluate(&self.values).ok_or(Exhausted)?;
        let basic = row.basic;
        self.row_of[basic] = Some(self.rows.len());
        self.rows.push(row);
        Ok(basic)
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    /// The value of an unknown, as a numerator and a positive denominator.
    #[inline]
    pub(super) fn value(&self, unknown: Unknown) -> (i128, i128) {
        match self.row_of[unknown] {
            Some(row) => (self.rows[row].numerator, self.rows[row].denominator.into()),
            None => (self.values[unknown], 1),
        }
    }

    #[inline]
    pub(super) fn holds(&self, literal: Literal) -> bool {
        let (numerator, denominator) = self.value(literal.unknown);
        // A product that overflows is further from zero than any numerator.
        let order = match denominator {
            1 => numerator.cmp(&literal.bound),
            _ => literal
                .bound
                .checked_mul(denominator)
                .map_or(0.cmp(&literal.bound), |scaled| numerator.cmp(&scaled)),
        };
        if literal.is_upper {
            order.is_le()
        } else {
            order.is_ge()
        }
    }

    /// The guesses behind a bound that rules this one out, if there is one.
    pub(super) fn refutes(&self, literal: Literal) -> Option<Guesses> {
        let (bound, guesses) = self.bounds[literal.unknown][usize::from(!literal.is_upper)]?;
        let is_past = if literal.is_upper {
            bound > literal.bound
        } else {
            bound < literal.bound
        };
        is_past.then_some(guesses)
    }

    /// Adds a bound that is not [refuted](Self::refutes).
    pub(super) fn assert(&mut self, literal: Literal, guesses: Guesses) -> Result<(), Exhausted> {
        let Literal {
            unknown,
            is_upper,
            bound,
        } = literal;
        let old = &mut self.bounds[unknown][usize::from(is_upper)];
        if old.is_some_and(|(old, _)| if is_upper { old <= bound } else { old >= bound }) {
            return Ok(());
        }
        self.trail
            .push((unknown, is_upper, old.replace((bound, guesses))));
        if self.row_of[unknown].is_none() && !self.holds(literal) {
            self.set(unknown, bound).ok_or(Exhausted)?;
        }
        Ok(())
    }

    fn set(&mut self, free: Unknown, value: i128) -> Option<()> {
        let change = value.checked_sub(std::mem::replace(&mut self.values[free], value))?;
        self.work = self.work.saturating_add(self.rows.len() as u64);
        for row in &mut self.rows {
            if let Some(factor) = row.factor(free) {
                row.numerator = row
                    .numerator
                    .checked_add(change.checked_mul(factor.into())?)?;
            }
        }
        Some(())
    }

    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Takes back the bounds since a [`Self::mark`].
    pub(super) fn undo(&mut self, mark: usize) {
        for (unknown, is_upper, old) in self.trail.drain(mark..).rev() {
            self.bounds[unknown][usize::from(is_upper)] = old;
        }
    }

    /// Brings each free unknown as near to zero as its bounds allow, so that solutions are small.
    pub(super) fn relax(&mut self) -> Result<(), Exhausted> {
        for (value, [lower, upper]) in self.values.iter_mut().zip(&self.bounds) {
            *value = lower
                .map_or(0, |bound| bound.0.max(0))
                .min(upper.map_or(i128::MAX, |bound| bound.0));
        }
        for row in &mut self.rows {
            self.work = self.work.saturating_add(row.terms.len() as u64 / 2);
            row.evaluate(&self.values).ok_or(Exhausted)?;
        }
        Ok(())
    }

    /// Finds values within all bounds, fractions allowed. If there are none, gives the guesses to blame.
    pub(super) fn check(&mut self, account: &mut Account) -> Result<Option<Guesses>, Exhausted> {
        for pivots in 0.. {
            self.work = self.work.saturating_add(self.rows.len() as u64);
            account.charge(self.work / TERMS_PER_STEP)?;
            self.work %= TERMS_PER_STEP;
            let broken = |(index, row): (usize, &Row)| {
                [false, true].into_iter().find_map(|is_upper| {
                    let (bound, guesses) =
                        self.bounds[row.basic][usize::from(is_upper)].as_ref()?;
                    let literal = Literal {
                        unknown: row.basic,
                        is_upper,
                        bound: *bound,
                    };
                    (!self.holds(literal)).then_some((index, literal, *guesses))
                })
            };
            let is_quick = pivots < QUICK_PIVOTS;
            let rank = |entry: &(usize, Literal, Guesses)| {
                if is_quick {
                    self.rows[entry.0].terms.len()
                } else {
                    entry.1.unknown
                }
            };
            let Some((index, literal, guesses)) = self
                .rows
                .iter()
                .enumerate()
                .filter_map(broken)
                .min_by_key(rank)
            else {
                break;
            };
            // The bound at which a term can help no further, if it is there.
            let at_limit = |&(unknown, factor): &(Unknown, i64)| {
                let bound =
                    self.bounds[unknown][usize::from((factor > 0) != literal.is_upper)].as_ref();
                bound
                    .filter(|bound| bound.0 == self.values[unknown])
                    .map(|bound| bound.1)
            };
            let terms = &self.rows[index].terms;
            let mut helpers = terms.iter().filter(|term| at_limit(term).is_none());
            let helper = if is_quick {
                helpers.min_by_key(|term| term.1.unsigned_abs())
            } else {
                helpers.next()
            };
            match helper {
                Some(&(entering, factor)) => self
                    .pivot(index, entering, factor, literal.bound)
                    .ok_or(Exhausted)?,
                None => {
                    return Ok(Some(
                        terms
                            .iter()
                            .filter_map(at_limit)
                            .fold(guesses, Guesses::and),
                    ));
                }
            }
        }
        Ok(None)
    }

    /// Frees a row's basic unknown with this value, and makes `entering` basic in its place.
    fn pivot(&mut self, index: usize, entering: Unknown, factor: i64, value: i128) -> Option<()> {
        let old = &self.rows[index];
        let (leaving, sign) = (old.basic, factor.signum());
        let others = old.terms.iter().filter(|term| term.0 != entering);
        let mut terms: Terms = others
            .map(|&(unknown, coefficient)| {
                Some((unknown, coefficient.checked_mul(sign)?.checked_neg()?))
            })
            .collect::<Option<_>>()?;
        terms.insert(
            terms.partition_point(|term| term.0 < leaving),
            (leaving, old.denominator.checked_mul(sign)?),
        );
        let mut new = Row {
            basic: entering,
            denominator: factor.checked_abs()?,
            terms,
            numerator: 0,
        };
        (
            self.values[leaving],
            self.row_of[leaving],
            self.row_of[entering],
        ) = (value, None, Some(index));
        new.evaluate(&self.values)?;
        for row in self.rows.iter_mut().filter(|row| row.basic != leaving) {
            if let Some(factor) = row.factor(entering) {
                self.work = self
                    .work
                    .saturating_add((16 + row.terms.len() + new.terms.len()) as u64);
                row.substitute(&new, factor)?;
                row.evaluate(&self.values)?;
            }
        }
        self.rows[index] = new;
        Some(())
    }
}
