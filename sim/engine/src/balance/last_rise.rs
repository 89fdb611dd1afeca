//! A variable that stands above its first value was raised at some last time.
//!
//! The equation lets a thread wait on a condition variable for ever, as if every signal had come before
//! it began to wait. But it counted itself as a waiter while the condition was false, and since the last
//! thread did so, nobody has seen that count at zero.
//!
//! So where the variable ends above its first value, cut the run just before its last rise,
//! and count the firings of that *tail* as well.
//!
//! - The tail fires no transition more often than the run does, and has exactly one rise.
//! - After that the variable only falls, and ends above its first value. So no transition fires that
//!   needs it at that value or lower.
//! - The state at the cut is the last one, less what the tail has added. A run reaches it, so its counters
//!   are in their ranges. The rise is enabled there, and what always holds at the rise's place holds too.
//!
//! In any other run, the tail is empty. So every run has a tail that meets
//! all this, and no state that a run reaches is ruled out.

use std::collections::BTreeSet;

use super::facts::Facts;
use super::net::{Counter, Kind, Net, Range, Transition};
use crate::account::{Account, Exhausted};
use crate::linear::{Literal, Unknown};

/// The variables that are only added to, and that some transition needs at their first value or lower.
pub(super) fn counts(net: &Net) -> Vec<Counter> {
    let is_tested = |variable| (net.transitions.iter()).any(|any| needs_it_low(net, any, variable));
    (net.variables.clone())
        .filter(|&variable| is_only_added_to(net, variable) && is_tested(variable))
        .collect()
}

fn is_only_added_to(net: &Net, counter: Counter) -> bool {
    (net.transitions.iter()).all(|transition| transition.overwrite(counter).is_none())
}

fn needs_it_low(net: &Net, transition: &Transition, variable: Counter) -> bool {
    transition.guard(variable).high <= net.counters[variable].first
}

/// Adds the tail for one of the [`counts`] to what is known.
pub(super) fn add_tail(
    facts: &mut Facts,
    variable: Counter,
    account: &mut Account,
) -> Result<(), Exhausted> {
    let net = facts.equation.net;
    let simplex = &mut facts.equation.simplex;
    let (mut bounds, mut clauses, mut rises) = (Vec::new(), Vec::new(), Vec::new());
    let mut sums = Vec::from_iter(facts.equation.gains.iter().map(|&gain| vec![(gain, 1)]));
    for (index, transition) in net.transitions.iter().enumerate() {
        let raises = transition.change(variable) > 0;
        if !raises && needs_it_low(net, transition, variable) {
            continue;
        }
        let in_tail = simplex.unknown();
        let before_it = simplex.define(&[(index, 1), (in_tail, -1)])?;
        bounds.extend([in_tail, before_it].map(|firings| Literal::at_least(firings, 0)));
        rises.extend(raises.then_some((in_tail, transition)));
        for &(counter, change) in &transition.changes {
            let undone = i64::try_from(change.strict_neg()).map_err(|_| Exhausted)?;
            sums[counter].push((in_tail, undone));
        }
    }
    account.charge_counters(net.counters.len().saturating_mul(net.transitions.len()))?;
    // What had been added to each counter by the cut. Nothing is said of one that is overwritten.
    let mut gains: Vec<Option<Unknown>> = Vec::new();
    for (counter, sum) in sums.iter().enumerate() {
        let gain = is_only_added_to(net, counter).then(|| simplex.define(sum));
        gains.push(gain.transpose()?);
    }
    let at_the_cut = |(counter, range): (Counter, Range)| {
        let range = range.shifted(net.counters[counter].first.strict_neg());
        (gains[counter].into_iter()).flat_map(move |gain| range.holds_of(gain))
    };
    let ranges = net.counters.iter().map(|tally| tally.range).enumerate();
    bounds.extend(ranges.flat_map(at_the_cut));

    let all_rises = simplex.define(&Vec::from_iter(rises.iter().map(|rise| (rise.0, 1))))?;
    bounds.push(Literal::at_most(all_rises, 1));
    clauses.push(vec![
        Literal::at_most(facts.equation.gains[variable], 0),
        Literal::at_least(all_rises, 1),
    ]);
    for (in_tail, rise) in rises {
        let known = [rise.guards.clone(), held_before(facts, rise, account)?].concat();
        let literals = known.into_iter().flat_map(at_the_cut);
        clauses.extend(literals.map(|literal| vec![Literal::at_most(in_tail, 0), literal]));
    }
    facts.equation.bounds.append(&mut bounds);
    facts.equation.clauses.append(&mut clauses);
    Ok(())
}

/// The tests of variables that hold whenever a thread stands where it could make this move, as those
/// do that it made under a lock which it still has.
fn held_before(
    facts: &mut Facts,
    rise: &Transition,
    account: &mut Account,
) -> Result<Vec<(Counter, Range)>, Exhausted> {
    let net = facts.equation.net;
    let tests: BTreeSet<(Counter, Range)> = (net.transitions.iter())
        .flat_map(|transition| &transition.guards)
        .filter(|guard| net.variables.contains(&guard.0))
        .flat_map(|&(counter, range)| range.halves().map(move |half| (counter, half)))
        .collect();
    let mut held = Vec::new();
    for &(place, threads) in &rise.guards {
        if net.counters[place].kind == Kind::Place && threads.low > 0 {
            for &test in &tests {
                held.extend(facts.holds_at(place, test, account)?.then_some(test));
            }
        }
    }
    Ok(held)
}
