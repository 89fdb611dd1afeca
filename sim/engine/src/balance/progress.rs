//! Chooses helpful transitions that cannot go on for ever.
//!
//! Suppose that a run fires some transition again and again. Among the states just before it are two
//! such that, from the first to the second, no counter that has a lower bound has fallen, and none with an
//! upper bound has risen (Dickson's lemma). The transition's own guards count as such bounds. The firings
//! between those two states solve the equation with these signs. So if there is no such solution, the transition
//! stops firing at some point, and from there on the same argument applies to the others.

use super::equation::{Equation, fired};
use super::facts::Facts;
use super::net::{Counter, Net, Range, Transition};
use crate::account::{Account, Exhausted};
use crate::linear::{Clause, Literal, Model, Question, solve};

/// Whether each transition is helpful. Of those that could repeat for ever, the one with the lowest
/// `worth` is left out, until none can. That is told which are still helpful. `equation` does not start at the beginning.
/// Those that seemed able to go on for ever are marked in `may_repeat`.
pub(super) fn helpful<W: Ord>(
    mut equation: Equation,
    facts: &Facts,
    worth: impl Fn(usize, &[bool]) -> W,
    may_repeat: &mut [bool],
    account: &mut Account,
) -> Result<Vec<bool>, Exhausted> {
    let (net, transitions) = (equation.net, 0..equation.net.transitions.len());
    let mut helpful = vec![true; transitions.len()];
    let all = equation.simplex.define(&Vec::from_iter(
        transitions.clone().map(|transition| (transition, 1)),
    ))?;
    let mut always = vec![Literal::at_least(all, 1)];
    always.extend(equation.sizes.iter().map(|&size| Literal::at_most(size, 0)));
    always.extend(
        net.counters
            .iter()
            .enumerate()
            .flat_map(|(counter, tally)| signs(&equation, counter, tally.range)),
    );
    always.extend(
        facts
            .rare
            .iter()
            .map(|&(transition, _)| fired(transition).negated()),
    );
    equation.bounds.extend(always);
    while let Some(cycle) = repeat(&mut equation, &[], &[], account)? {
        let mut repeated: Vec<usize> = transitions
            .clone()
            .filter(|&transition| cycle.holds(fired(transition)))
            .collect();
        let (mut stopped, mut others) = (Vec::new(), Vec::new());
        for &transition in &repeated {
            let conditions = conditions(&equation, facts, transition);
            let returns = returns(net, transition);
            account.charge_counters(net.transitions.len() * 4)?;
            let holds = |literal: &Literal| cycle.holds(*literal);
            let fits = conditions.iter().all(holds)
                && returns.iter().all(|clause| clause.iter().any(holds));
            if !fits {
                match repeat(&mut equation, &conditions, &returns, account)? {
                    Some(other) => others.push(other),
                    None => stopped.push(transition),
                }
            }
        }
        if stopped.is_empty() {
            // A consumer may only seem endless because its producer is, which then should go first.
            let fires =
                |&transition: &usize| others.iter().any(|other| other.holds(fired(transition)));
            repeated.extend(transitions.clone().filter(fires));
            repeated
                .iter()
                .for_each(|&transition| may_repeat[transition] = true);
            let least = repeated
                .into_iter()
                .min_by_key(|&transition| worth(transition, &helpful))
                .ok_or(Exhausted)?;
            stopped.extend(
                transitions
                    .clone()
                    .filter(|&other| net.transitions[other].group == net.transitions[least].group),
            );
            stopped
                .iter()
                .for_each(|&transition| helpful[transition] = false);
        }
        equation.bounds.extend(
            stopped
                .into_iter()
                .map(|transition| fired(transition).negated()),
        );
    }
    Ok(helpful)
}

fn repeat(
    equation: &mut Equation,
    bounds: &[Literal],
    clauses: &[Clause],
    account: &mut Account,
) -> Result<Option<Model>, Exhausted> {
    // A solution with fractions has a whole multiple.
    let question = Question {
        bounds: vec![bounds, &equation.bounds],
        clauses: vec![&equation.clauses, clauses],
        splits: 0,
    };
    solve(
        &mut equation.simplex,
        &question,
        &mut |_| Vec::new(),
        account,
    )
}

/// That a counter has not moved towards a bound.
fn signs(
    equation: &Equation,
    counter: Counter,
    range: Range,
) -> impl Iterator<Item = Literal> + use<> {
    let gain = equation.gains[counter];
    let not_fallen = range.lower().map(|_| Literal::at_least(gain, 0));
    not_fallen
        .into_iter()
        .chain(range.upper().map(|_| Literal::at_most(gain, 0)))
}

/// What holds between two firings of a transition, if it fires for ever. What lasts after it rules out others.
fn conditions(equation: &Equation, facts: &Facts, transition: usize) -> Vec<Literal> {
    let transitions = &equation.net.transitions;
    let mut conditions = vec![fired(transition)];
    conditions.extend(
        transitions[transition]
            .guards
            .iter()
            .flat_map(|&(counter, range)| signs(equation, counter, range)),
    );
    for &(_, counter, range) in facts.lasting.iter().filter(|fact| fact.0 == transition) {
        let ruled_out = (0..transitions.len())
            .filter(|&other| transitions[other].guard(counter).within(range).is_empty());
        conditions.extend(ruled_out.map(|other| fired(other).negated()));
    }
    conditions
}

/// A variable is within a transition's guard at each of its firings. So if another one fires in between,
/// and finds or leaves the variable outside, then some transition brings it back.
fn returns(net: &Net, transition: usize) -> Vec<Clause> {
    let mut clauses = Vec::new();
    let guards = net.transitions[transition].guards.iter();
    for &(counter, range) in guards.filter(|guard| net.variables.contains(&guard.0)) {
        let firing = |is_wanted: &dyn Fn(&Transition) -> bool| {
            let all = net.transitions.iter().enumerate();
            Clause::from_iter(
                all.filter(|entry| is_wanted(entry.1))
                    .map(|entry| fired(entry.0)),
            )
        };
        let back = firing(&|own| {
            (own.leading_to(counter, range)).is_some_and(|before| before.within(range) != before)
        });
        let outside = firing(&|own| {
            own.guard(counter).within(range).is_empty() || own.leading_to(counter, range).is_none()
        });
        clauses.extend(
            outside
                .iter()
                .map(|literal| [&[literal.negated()], &back[..]].concat()),
        );
    }
    clauses
}
