//! The state equation: each counter is its first value, plus what the transitions have added.

use super::net::{Counter, Kind, Net, Range, Transition};
use crate::account::Exhausted;
use crate::linear::{Clause, Literal, Simplex, Unknown};

/// A larger factor could overflow a pivot. The bound that it belongs to is then only kept for zero.
const LARGEST_FACTOR: u128 = 1 << 32;

/// An unknown, and a constant to add to it.
type Number = (Unknown, i128);

/// The unknowns of a net, with what holds of any stretch of a run.
#[derive(Clone)]
pub(super) struct Equation<'n> {
    pub net: &'n Net,
    pub simplex: Simplex,
    /// The rows of each open dataset.
    pub sizes: Vec<Unknown>,
    /// What has been added to each counter, its dataset's size included.
    pub gains: Vec<Unknown>,
    pub bounds: Vec<Literal>,
    pub clauses: Vec<Clause>,
}

/// That a transition has fired. The first unknowns say how often each has.
pub(super) fn fired(transition: usize) -> Literal {
    Literal::at_least(transition, 1)
}

impl<'n> Equation<'n> {
    pub fn new(net: &'n Net) -> Result<Self, Exhausted> {
        let mut simplex = Simplex::default();
        let counts = net.transitions.len() + net.open_datasets;
        let bounds = (0..counts)
            .map(|_| Literal::at_least(simplex.unknown(), 0))
            .collect();
        let sizes: Vec<Unknown> = (net.transitions.len()..counts).collect();
        let size = |kind: Kind| {
            if let Kind::Open(dataset) = kind {
                vec![(sizes[dataset], 1)]
            } else {
                Vec::new()
            }
        };
        let mut sums: Vec<Vec<(Unknown, i64)>> =
            net.counters.iter().map(|tally| size(tally.kind)).collect();
        let mut equation = Self {
            net,
            simplex,
            sizes,
            gains: Vec::new(),
            bounds,
            clauses: Vec::new(),
        };
        let factor = |value: i128| i64::try_from(value).map_err(|_| Exhausted);
        for (index, transition) in net.transitions.iter().enumerate() {
            for &(counter, change) in &transition.changes {
                sums[counter].push((index, factor(change)?));
            }
            for overwrite in &transition.overwrites {
                let lost = equation.simplex.unknown();
                equation.bound_sum((lost, 0), &[((index, 0), overwrite.old)])?;
                sums[overwrite.counter].extend([(index, factor(overwrite.new)?), (lost, -1)]);
            }
        }
        equation.gains = sums
            .iter()
            .map(|sum| equation.simplex.define(sum))
            .collect::<Result<_, _>>()?;
        Ok(equation)
    }

    /// Adds what holds of a stretch that begins where every run does.
    pub fn start_at_the_beginning(&mut self) -> Result<(), Exhausted> {
        let net = self.net;
        for (counter, tally) in net.counters.iter().enumerate() {
            self.bounds.extend(self.within(counter, tally.range));
            let value = |counter: Counter| (self.gains[counter], net.counters[counter].first);
            let places: Vec<(Number, Range)> = tally
                .by_place
                .iter()
                .map(|&(place, range)| (value(place), range))
                .collect();
            if !places.is_empty() {
                self.bound_sum(value(counter), &places)?;
            }
        }
        Ok(())
    }

    /// Says that `total` is a sum of values: for each of the `parts`, so many from that range.
    fn bound_sum(&mut self, total: Number, parts: &[(Number, Range)]) -> Result<(), Exhausted> {
        for is_upper in [false, true] {
            let (mut sum, mut bound, mut unless) =
                (vec![(total.0, 1)], total.1.strict_neg(), Vec::new());
            for &((unknown, constant), range) in parts {
                let end = if is_upper { range.high } else { range.low };
                if end.unsigned_abs() <= LARGEST_FACTOR {
                    sum.push((unknown, end.strict_neg() as i64));
                    bound = bound.strict_add(end.strict_mul(constant));
                } else {
                    unless.push(Literal::at_least(unknown, 1_i128.strict_sub(constant)));
                }
            }
            let literal = Literal {
                unknown: self.simplex.define(&sum)?,
                is_upper,
                bound,
            };
            if unless.is_empty() {
                self.bounds.push(literal);
            } else {
                self.clauses.push([vec![literal], unless].concat());
            }
        }
        Ok(())
    }

    /// That a counter lies in a range, once the stretch starts at the beginning.
    pub fn within(&self, counter: Counter, range: Range) -> impl Iterator<Item = Literal> + use<> {
        let gained = range.shifted(self.net.counters[counter].first.strict_neg());
        gained.holds_of(self.gains[counter])
    }

    pub fn enabled(&self, transition: &Transition) -> Vec<Literal> {
        self.all_within(&transition.guards)
    }

    pub fn all_within(&self, guards: &[(Counter, Range)]) -> Vec<Literal> {
        let literals = |&(counter, range): &(Counter, Range)| self.within(counter, range);
        guards.iter().flat_map(literals).collect()
    }

    /// That a transition cannot be counted on: it is disabled, or a rival may be stuck ahead in the line.
    pub fn held_up(&self, transition: &Transition) -> Vec<Clause> {
        let disabled = self.enabled(transition).into_iter().rev();
        let disabled = Clause::from_iter(disabled.map(Literal::negated));
        let rivals = transition.rivals.iter();
        let occupied =
            Clause::from_iter(rivals.flat_map(|&place| self.within(place, Range::from(1))));
        let short = transition.shortage.map(|guard| self.all_within(&[guard]));
        let or_disabled = |clause: Clause| [&disabled[..], &clause].concat();
        [occupied]
            .into_iter()
            .chain(short)
            .map(or_disabled)
            .collect()
    }

    /// That some node has yet to finish.
    pub fn unfinished(&self) -> Clause {
        self.within(self.net.owed, Range::from(1)).collect()
    }
}
