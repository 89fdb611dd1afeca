//! The states in which a run has failed though it could still finish: a thread can panic, or
//! daemons wait only for each other.

use std::collections::BTreeMap;

use super::equation::Equation;
use super::net::{Counter, Range};
use crate::linear::{Clause, Literal};

/// For each way to fail, clauses that every such state meets.
pub(super) fn failures(equation: &mut Equation) -> Vec<Vec<Clause>> {
    let panic = |guards: &Vec<(Counter, Range)>| {
        let literals = equation.all_within(guards).into_iter();
        Vec::from_iter(literals.map(|literal| vec![literal]))
    };
    let mut failures = Vec::from_iter(equation.net.panics.iter().map(panic));
    failures.extend(deadlock(equation));
    (failures.iter_mut()).for_each(|clauses| clauses.push(equation.unfinished()));
    failures
}

/// The machine's rules for a deadlock, but for the cycle of rule 3. There is one more unknown for each place: whether its threads are
/// members. Threads at one place are alike, so they are all members or none is.
fn deadlock(equation: &mut Equation) -> Option<Vec<Clause>> {
    let net = equation.net;
    let candidates = || (net.stands.iter()).filter(|(_, stand)| !stand.needs.is_empty());
    let is_member: BTreeMap<Counter, Literal> = candidates()
        .map(|&(place, _)| (place, Literal::at_least(equation.simplex.unknown(), 1)))
        .collect();
    let busy = candidates().filter(|(_, stand)| stand.is_busy);
    let one_is_busy = Clause::from_iter(busy.map(|(place, _)| is_member[place]));
    if one_is_busy.is_empty() {
        return None;
    }
    let mut clauses = vec![one_is_busy];
    for (place, stand) in candidates() {
        let mut implies =
            |then: Clause| clauses.push([vec![is_member[place].negated()], then].concat());
        let is_needed = |needs: &[usize]| needs.iter().any(|need| stand.needs.contains(need));
        implies(equation.within(*place, Range::from(1)).collect());
        for transition in &net.transitions {
            if transition.guard(*place) != Range::ALL {
                equation
                    .held_up(transition)
                    .into_iter()
                    .for_each(&mut implies);
            }
        }
        for (other, theirs) in net.stands.iter().filter(|(other, _)| other != place) {
            let is_empty = equation.within(*other, Range::up_to(0));
            let is_no_help = Clause::from_iter(is_empty.chain(is_member.get(other).copied()));
            if is_needed(&theirs.could_meet) {
                implies(is_no_help);
                continue;
            }
            for need in (theirs.could_leave.iter()).filter(|need| stand.needs.contains(need)) {
                let keepers = candidates().filter(|(_, keeper)| keeper.keeps_open.contains(need));
                let keepers = keepers.map(|(keeper, _)| is_member[keeper]);
                implies(is_no_help.iter().copied().chain(keepers).collect());
            }
        }
        let debtors = candidates().filter(|(_, theirs)| is_needed(&theirs.owes));
        implies(debtors.map(|(other, _)| is_member[other]).collect());
    }
    Some(clauses)
}
