//! No transition fires before what it needs has been brought about.
//!
//! The equation alone lets a loop go round that no thread ever entered, since a round changes no
//! place. Take a set of *needs*: counters that must have been raised, or lowered, from their first values.
//! The first transition to meet any of them has none of them itself. So if a transition with one of those
//! needs has fired, then such a transition has too. Petri nets call the set a siphon.

use hashbrown::HashSet;

use super::equation::fired;
use super::net::{Counter, Kind, Net, Range, Transition};
use crate::linear::{Clause, Model};

/// A counter, and whether it is raised.
type Shift = (Counter, bool);

pub(super) struct Causes {
    /// For each transition.
    needs: Vec<Vec<Shift>>,
    meets: Vec<Vec<Shift>>,
    counters: usize,
}

impl Causes {
    pub fn new(net: &Net) -> Self {
        let needs = |transition: &Transition| {
            let guards = transition
                .guards
                .iter()
                .filter(|guard| !matches!(net.counters[guard.0].kind, Kind::Open(_)));
            let need = |&(counter, range): &(Counter, Range)| {
                let first = net.counters[counter].first;
                (first < range.low || first > range.high).then_some((counter, first < range.low))
            };
            guards.filter_map(need).collect()
        };
        let meets =
            |transition: &Transition| {
                let changed = transition
                    .changes
                    .iter()
                    .map(|&(counter, change)| (counter, change > 0));
                changed
                    .chain(transition.overwrites.iter().flat_map(|overwrite| {
                        [(overwrite.counter, false), (overwrite.counter, true)]
                    }))
                    .collect()
            };
        Self {
            needs: net.transitions.iter().map(needs).collect(),
            meets: net.transitions.iter().map(meets).collect(),
            counters: net.counters.len(),
        }
    }

    /// Clauses that hold of every run and not of this solution. None if all its firings have causes.
    pub fn objections(&self, model: &Model) -> Vec<Clause> {
        let mut uncaused: Vec<usize> = (0..self.needs.len())
            .filter(|&transition| model.holds(fired(transition)))
            .collect();
        let mut is_met = vec![[false; 2]; self.counters];
        let mut before = usize::MAX;
        while uncaused.len() < std::mem::replace(&mut before, uncaused.len()) {
            uncaused.retain(|&transition| {
                let can_fire = self.needs[transition]
                    .iter()
                    .all(|&(counter, up)| is_met[counter][usize::from(up)]);
                if can_fire {
                    self.meets[transition]
                        .iter()
                        .for_each(|&(counter, up)| is_met[counter][usize::from(up)] = true);
                }
                !can_fire
            });
        }
        // A small set makes a strong clause, so it gets only one need of each transition that meets one.
        let mut set: HashSet<Shift> = HashSet::new();
        let touches =
            |shifts: &[Shift], set: &HashSet<Shift>| shifts.iter().any(|shift| set.contains(shift));
        let opens = |transition: usize, set: &HashSet<Shift>| {
            touches(&self.meets[transition], set) && !touches(&self.needs[transition], set)
        };
        let mut next = uncaused.first().copied();
        while let Some(transition) = next {
            set.extend(
                self.needs[transition]
                    .iter()
                    .rfind(|&&(counter, up)| !is_met[counter][usize::from(up)]),
            );
            next = uncaused.iter().copied().find(|&other| opens(other, &set));
        }
        uncaused.retain(|&transition| touches(&self.needs[transition], &set));
        let openers: Clause = (0..self.needs.len())
            .filter(|&other| !set.is_empty() && opens(other, &set))
            .map(fired)
            .collect();
        uncaused
            .into_iter()
            .map(|transition| [&[fired(transition).negated()], &openers[..]].concat())
            .collect()
    }
}
