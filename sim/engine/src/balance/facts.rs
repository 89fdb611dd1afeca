//! What the equation forgets about the order of moves, proved by induction over runs.
//!
//! A worker that saw its channel end leaves no trace of that in the equation, so a solution may have it
//! gone while jobs wait. Three kinds of fact mend this:
//!
//! - a transition never fires, or only once, as a send on a closed channel;
//! - what a transition saw or set stays so ever after, as a channel that is closed and empty;
//! - once a transition has fired it is never enabled again, as the one that takes a last, short batch.
//!
//! All such facts are assumed at first. Each holds at the beginning, and one is dropped if some
//! solution that meets them all has a transition enabled that would break it. When none is dropped any more,
//! no move can be the first to break one, so they hold in every run.

use super::causes::Causes;
use super::equation::{Equation, fired};
use super::net::{Counter, Kind, Net, Range, Transition};
use crate::account::{Account, Exhausted};
use crate::linear::{Clause, Literal, Model, Question, solve};

/// How often a fraction is split on while a fact is tested. Giving up only loses that fact.
const SPLITS: u64 = 6;

/// What is known of the states that runs reach.
pub(super) struct Facts<'n> {
    pub equation: Equation<'n>,
    causes: Causes,
    /// Transitions, each with the most that it fires.
    pub rare: Vec<(usize, i128)>,
    /// Once the transition has fired, the counter stays in the range, which has one bound.
    pub lasting: Vec<(usize, Counter, Range)>,
    /// The transitions that are never enabled once they have fired.
    spent: Vec<usize>,
}

impl<'n> Facts<'n> {
    pub fn prove(mut equation: Equation<'n>, account: &mut Account) -> Result<Self, Exhausted> {
        let net = equation.net;
        equation.start_at_the_beginning()?;
        let mut facts = Self {
            equation,
            causes: Causes::new(net),
            rare: Vec::new(),
            lasting: Vec::new(),
            spent: Vec::new(),
        };
        for (index, transition) in net.transitions.iter().enumerate() {
            let seen = seen(net, transition);
            facts.rare.extend((!seen.is_empty()).then_some((index, 0)));
            facts.spent.extend((!seen.is_empty()).then_some(index));
            facts.lasting.extend(
                seen.into_iter()
                    .map(|(counter, range)| (index, counter, range)),
            );
        }
        while facts.drop_rare(account)?
            | facts.drop_lasting(account)?
            | facts.drop_spent(account)?
        {}
        Ok(facts)
    }

    /// A solution with these further bounds and clauses. `None` proves that no run reaches such a state.
    pub fn reach(
        &mut self,
        bounds: &[Literal],
        clauses: &[Clause],
        splits: u64,
        account: &mut Account,
    ) -> Result<Option<Model>, Exhausted> {
        let rare: Vec<Literal> = self
            .rare
            .iter()
            .map(|&(transition, most)| Literal::at_most(transition, most))
            .collect();
        let lasts = |&(transition, counter, range): &(usize, Counter, Range)| {
            [fired(transition).negated()]
                .into_iter()
                .chain(self.equation.within(counter, range))
                .collect()
        };
        let is_spent = |&transition: &usize| {
            let again = [fired(transition)].into_iter().chain(
                self.equation
                    .enabled(&self.equation.net.transitions[transition]),
            );
            again.map(Literal::negated).collect()
        };
        let lasting: Vec<Clause> = self
            .lasting
            .iter()
            .map(lasts)
            .chain(self.spent.iter().map(is_spent))
            .collect();
        account.charge_counters(2 * self.equation.bounds.len() + 4 * lasting.len())?;
        let Equation {
            simplex,
            bounds: always,
            clauses: known,
            ..
        } = &mut self.equation;
        let question = Question {
            bounds: vec![bounds, &rare, always],
            clauses: vec![&lasting, known, clauses],
            splits,
        };
        let mut learnt = Vec::new();
        let mut object = |model: &Model| {
            let objections = self.causes.objections(model);
            learnt.extend_from_slice(&objections);
            objections
        };
        let found = solve(simplex, &question, &mut object, account);
        known.append(&mut learnt);
        found
    }

    /// Whether a counter is in a range, which has one bound, whenever some thread is at a place. That is
    /// so if the place starts empty, and no move can be the first to break it.
    pub fn holds_at(
        &mut self,
        place: Counter,
        (counter, range): (Counter, Range),
        account: &mut Account,
    ) -> Result<bool, Exhausted> {
        let net = self.equation.net;
        if net.counters[place].first > 0 {
            return Ok(false);
        }
        let outside = range.outside().next().expect("it has one bound");
        let so_far = [(self.equation).all_within(&[(place, Range::up_to(0)), (counter, range)])];
        account.charge_counters(4 * net.transitions.len())?;
        for transition in &net.transitions {
            let alters = |one| transition.change(one) != 0 || transition.overwrite(one).is_some();
            if (alters(place) || alters(counter))
                && let Some(threads) = transition.leading_to(place, Range::from(1))
                && let Some(values) = transition.leading_to(counter, outside)
            {
                let mut breaks = self.equation.enabled(transition);
                breaks.extend((self.equation).all_within(&[(place, threads), (counter, values)]));
                if self.reach(&breaks, &so_far, SPLITS, account)?.is_some() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Says whether any fact had to go.
    fn drop_rare(&mut self, account: &mut Account) -> Result<bool, Exhausted> {
        let (mut position, mut dropped) = (0, false);
        while let Some(&(transition, most)) = self.rare.get(position) {
            let mut once_more = self
                .equation
                .enabled(&self.equation.net.transitions[transition]);
            once_more.push(Literal::at_least(transition, most));
            if self.reach(&once_more, &[], SPLITS, account)?.is_none() {
                position += 1;
                continue;
            }
            dropped = true;
            if most == 0 {
                self.rare[position].1 = 1;
            } else {
                self.rare.remove(position);
            }
        }
        Ok(dropped)
    }

    fn drop_lasting(&mut self, account: &mut Account) -> Result<bool, Exhausted> {
        let (mut position, before) = (0, self.lasting.len());
        while let Some(&fact) = self.lasting.get(position) {
            if self.may_break(fact, account)? {
                self.lasting.remove(position);
            } else {
                position += 1;
            }
        }
        Ok(self.lasting.len() < before)
    }

    fn drop_spent(&mut self, account: &mut Account) -> Result<bool, Exhausted> {
        let (mut position, before) = (0, self.spent.len());
        while let Some(&transition) = self.spent.get(position) {
            if self.may_come_again(transition, account)? {
                self.spent.remove(position);
            } else {
                position += 1;
            }
        }
        Ok(self.spent.len() < before)
    }

    /// Whether a transition can be enabled right after it has fired, or after a later one.
    fn may_come_again(&mut self, spent: usize, account: &mut Account) -> Result<bool, Exhausted> {
        if self.rare.contains(&(spent, 0)) {
            return Ok(false);
        }
        let transitions = &self.equation.net.transitions;
        account.charge_counters(8 * transitions.len())?;
        let guards = &transitions[spent].guards;
        for (index, last) in transitions.iter().enumerate() {
            let helps = |&(counter, range): &(Counter, Range)| match last.change(counter) {
                0 => last.overwrite(counter).is_some(),
                change => {
                    (change > 0 && range.lower().is_some())
                        || (change < 0 && range.upper().is_some())
                }
            };
            let before: Option<Vec<(Counter, Range)>> = guards
                .iter()
                .map(|&(counter, range)| Some((counter, last.leading_to(counter, range)?)))
                .collect();
            let Some(before) = before.filter(|_| index == spent || guards.iter().any(helps)) else {
                continue;
            };
            let mut enables = self.equation.enabled(last);
            enables.extend(
                before
                    .into_iter()
                    .flat_map(|(counter, range)| self.equation.within(counter, range)),
            );
            enables.extend((index != spent).then_some(fired(spent)));
            if self.reach(&enables, &[], SPLITS, account)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn may_break(
        &mut self,
        (cause, counter, range): (usize, Counter, Range),
        account: &mut Account,
    ) -> Result<bool, Exhausted> {
        if self.rare.contains(&(cause, 0)) {
            return Ok(false);
        }
        let outside = range.outside().next().expect("it has one bound");
        account.charge_counters(4 * self.equation.net.transitions.len())?;
        for transition in &self.equation.net.transitions {
            let before = transition
                .leading_to(counter, outside)
                .map(|before| before.within(range));
            let Some(before) = before.filter(|before| !before.is_empty()) else {
                continue;
            };
            let mut breaks = self.equation.enabled(transition);
            breaks.extend(self.equation.within(counter, before).chain([fired(cause)]));
            if self.reach(&breaks, &[], SPLITS, account)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The bounds that hold just after a transition, and not in every state.
fn seen(net: &Net, transition: &Transition) -> Vec<(Counter, Range)> {
    let kept = transition
        .guards
        .iter()
        .filter(|guard| transition.overwrite(guard.0).is_none());
    let tested = kept.map(|&(counter, range)| (counter, range.shifted(transition.change(counter))));
    let set = transition
        .overwrites
        .iter()
        .map(|overwrite| (overwrite.counter, Range::only(overwrite.new)));
    let telling = tested
        .chain(set)
        .filter(|&(counter, _)| !matches!(net.counters[counter].kind, Kind::Place | Kind::Sum));
    telling
        .flat_map(|(counter, range)| {
            range
                .beyond(net.counters[counter].range)
                .halves()
                .map(move |half| (counter, half))
        })
        .collect()
}
