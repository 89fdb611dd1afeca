//! Splits into cases until the simplex's values meet every clause, or no case is left.
//!
//! Only a clause that the current values break is split on. A case that fails says which guesses are
//! to blame, so the search goes back past those that played no part, and never makes those ones together again.

use super::literal::{Clause, Guesses, Literal, Unknown};
use super::simplex::Simplex;
use crate::account::{Account, Exhausted};

/// A learnt clause with more literals than this would seldom be of use again.
const LONGEST_LEARNT: usize = 12;

/// What the unknowns must meet.
#[derive(Default)]
pub(crate) struct Question<'a> {
    pub bounds: Vec<&'a [Literal]>,
    pub clauses: Vec<&'a [Clause]>,
    /// How often a fraction may be split on. Some constraints have only fractions as solutions, and
    /// no number of splits shows it.
    pub splits: u64,
}

/// A value for each unknown, rounded up.
#[derive(Clone, Debug)]
pub(crate) struct Model(Vec<i128>);

impl Model {
    fn of(simplex: &Simplex) -> Self {
        let rounded = |(numerator, denominator): (i128, i128)| {
            if denominator == 1 {
                numerator
            } else {
                num_integer::Integer::div_ceil(&numerator, &denominator)
            }
        };
        Self(
            (0..simplex.len())
                .map(|unknown| rounded(simplex.value(unknown)))
                .collect(),
        )
    }

    pub fn get(&self, unknown: Unknown) -> i128 {
        self.0[unknown]
    }

    pub fn holds(&self, literal: Literal) -> bool {
        let value = self.get(literal.unknown);
        if literal.is_upper {
            value <= literal.bound
        } else {
            value >= literal.bound
        }
    }
}

/// A solution, or `None` as a proof that there is none. `object` sees each candidate, and may answer
/// with further clauses, of which that one must break at least one. After an error the simplex is of no more use.
pub(crate) fn solve(
    simplex: &mut Simplex,
    question: &Question,
    object: &mut dyn FnMut(&Model) -> Vec<Clause>,
    account: &mut Account,
) -> Result<Option<Model>, Exhausted> {
    let mark = simplex.mark();
    for &literal in question.bounds.iter().copied().flatten() {
        if simplex.refutes(literal).is_some() {
            simplex.undo(mark);
            return Ok(None);
        }
        simplex.assert(literal, Guesses::default())?;
    }
    simplex.relax()?;
    let mut search = Search {
        simplex,
        question,
        object,
        account,
        learnt: Vec::new(),
        guesses: Vec::new(),
        splits: question.splits,
    };
    let found = search.go_on()?.ok();
    simplex.undo(mark);
    Ok(found)
}

struct Search<'a, 'p> {
    simplex: &'a mut Simplex,
    question: &'a Question<'a>,
    object: &'a mut dyn FnMut(&Model) -> Vec<Clause>,
    account: &'a mut Account<'p>,
    learnt: Vec<Clause>,
    guesses: Vec<Literal>,
    splits: u64,
}

impl Search<'_, '_> {
    /// A solution under the guesses so far, or those that are to blame.
    fn go_on(&mut self) -> Result<Result<Model, Guesses>, Exhausted> {
        let depth = self.guesses.len();
        if depth == Guesses::MOST {
            return Err(Exhausted);
        }
        loop {
            if let Some(blamed) = self.simplex.check(self.account)? {
                return Ok(Err(blamed));
            }
            let clause = match self.broken_clause()? {
                Some(clause) => clause,
                None => {
                    let model = Model::of(self.simplex);
                    let objections = (self.object)(&model);
                    self.account.charge_counters(4 * self.simplex.len())?;
                    if !objections.is_empty() {
                        self.learnt.extend(objections);
                        continue;
                    }
                    match self.split_fraction() {
                        Some(clause) => clause,
                        None => return Ok(Ok(model)),
                    }
                }
            };
            let refuted = clause
                .iter()
                .filter_map(|&literal| self.simplex.refutes(literal));
            let because = refuted.fold(Guesses::default(), Guesses::and);
            let mut open = clause
                .into_iter()
                .filter(|&literal| self.simplex.refutes(literal).is_none());
            match (open.next(), open.next()) {
                (None, _) => return Ok(Err(because)),
                (Some(only), None) => self.simplex.assert(only, because)?,
                (Some(guess), Some(_)) => match self.try_guess(guess)? {
                    Err(blamed) if blamed.contains(depth) => self
                        .simplex
                        .assert(guess.negated(), blamed.without(depth))?,
                    settled => return Ok(settled),
                },
            }
        }
    }

    fn try_guess(&mut self, guess: Literal) -> Result<Result<Model, Guesses>, Exhausted> {
        let (mark, depth) = (self.simplex.mark(), self.guesses.len());
        self.simplex.assert(guess, Guesses::only(depth))?;
        self.guesses.push(guess);
        let result = self.go_on()?;
        if let Err(blamed) = result
            && blamed.contains(depth)
        {
            let guesses = self
                .guesses
                .iter()
                .enumerate()
                .filter(|&(depth, _)| blamed.contains(depth));
            let clause: Clause = guesses.map(|(_, guess)| guess.negated()).collect();
            self.learnt
                .extend((clause.len() <= LONGEST_LEARNT).then_some(clause));
        }
        self.guesses.pop();
        self.simplex.undo(mark);
        Ok(result)
    }

    /// Of those that the values break, one with the fewest ways left to meet it.
    fn broken_clause(&mut self) -> Result<Option<Clause>, Exhausted> {
        let simplex = &*self.simplex;
        let all = self
            .question
            .clauses
            .iter()
            .copied()
            .flatten()
            .chain(&self.learnt);
        let (mut best, mut looked_at): (Option<(usize, &Clause)>, usize) = (None, 0);
        for clause in all.inspect(|_| looked_at += 1) {
            if !clause.iter().any(|&literal| simplex.holds(literal)) {
                let ways = clause
                    .iter()
                    .filter(|&&literal| simplex.refutes(literal).is_none())
                    .count();
                if best.is_none_or(|(fewest, _)| ways < fewest) {
                    best = Some((ways, clause));
                }
                if ways <= 1 {
                    break;
                }
            }
        }
        self.account.charge_counters(looked_at)?;
        Ok(best.map(|(_, clause)| clause.clone()))
    }

    /// Takes the fraction nearest to zero, which is likeliest to be a choice between none and some.
    fn split_fraction(&mut self) -> Option<Clause> {
        self.splits = self.splits.checked_sub(1)?;
        let below = |unknown: Unknown| {
            let (numerator, denominator) = self.simplex.value(unknown);
            (denominator > 1 && numerator.strict_rem(denominator) != 0)
                .then(|| Literal::at_most(unknown, numerator.strict_div_euclid(denominator)))
        };
        let below = (0..self.simplex.len())
            .filter_map(below)
            .min_by_key(|literal| literal.bound.unsigned_abs())?;
        Some(vec![below, below.negated()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    #[test]
    fn it_agrees_with_trying_every_value() {
        let mut answers = [0, 0];
        for seed in 0..1_500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut simplex = Simplex::default();
            let free: Vec<Unknown> = (0..3).map(|_| simplex.unknown()).collect();
            let sums: Vec<Vec<(Unknown, i64)>> = (0..4)
                .map(|known| {
                    (0..3)
                        .map(|_| (rng.usize(..3 + known), rng.i64(-3..=3)))
                        .collect()
                })
                .collect();
            sums.iter().for_each(|sum| _ = simplex.define(sum).unwrap());
            let bounds: Vec<Literal> = free
                .iter()
                .flat_map(|&unknown| [Literal::at_least(unknown, -2), Literal::at_most(unknown, 3)])
                .collect();
            // Several questions in turn, since each leaves the rows as it had them last.
            for _ in 0..3 {
                let literal = |rng: &mut fastrand::Rng| Literal {
                    unknown: rng.usize(..7),
                    is_upper: rng.bool(),
                    bound: rng.i128(-4..=4),
                };
                let clauses: Vec<Clause> = (0..rng.usize(4..12))
                    .map(|_| (0..rng.usize(1..4)).map(|_| literal(&mut rng)).collect())
                    .collect();
                let fits = |free: [i128; 3]| {
                    let mut model = Model(free.to_vec());
                    for sum in &sums {
                        model.0.push(
                            sum.iter()
                                .map(|&(unknown, factor)| model.get(unknown) * i128::from(factor))
                                .sum(),
                        );
                    }
                    clauses
                        .iter()
                        .all(|clause| clause.iter().any(|&literal| model.holds(literal)))
                };
                let exists =
                    (0..216).any(|code| fits([code % 6 - 2, code / 6 % 6 - 2, code / 36 - 2]));
                let question = Question {
                    bounds: vec![&bounds],
                    clauses: vec![&clauses],
                    splits: u64::MAX,
                };
                let account = &mut Account::new(Budget::default(), None);
                let found = solve(&mut simplex, &question, &mut |_| Vec::new(), account).unwrap();
                assert_eq!(found.is_some(), exists, "seed {seed}");
                assert!(
                    found.is_none_or(|model| fits([0, 1, 2].map(|unknown| model.get(unknown)))),
                    "seed {seed}"
                );
                answers[usize::from(exists)] += 1;
            }
        }
        assert!(answers.iter().all(|&count| count > 500), "{answers:?}");
    }
}
