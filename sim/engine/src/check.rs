//! Tries the methods in order of cost, and words what they found as a finding.

use std::ops::ControlFlow;

use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::{Process, Witness};

use crate::account::Account;
use crate::any_size::AnySize;
use crate::balance::Guide;
use crate::budget::{Budget, Spent};
use crate::cautions;
use crate::decide::{Decided, Decider};
use crate::finding::{Basis, Finding, Verdict};
use crate::proofs::{Doubts, prove};
use crate::sample::End;
use crate::tasks;

/// Decides a process as it is written, whatever its doubts.
pub(crate) fn check_with(
    process: &Process,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Finding {
    check_on(process, &mut Account::new(budget, Some(progress)))
}

pub(crate) fn check_on(process: &Process, account: &mut Account) -> Finding {
    let (machine, shape) = (Machine::new(process), Shape::new(process));
    let (mut hangs_from, mut safe_below, mut undecided) = (None, 0, Vec::new());
    let (decided, machine) = match prove(&machine, &shape, &is_safe, account) {
        Ok(basis) => (Decided::Safe(basis), with_room(machine, &[])),
        Err(mut doubts) => {
            undecided = std::mem::take(&mut doubts.undecided);
            let machine = with_room(machine, &doubts.guides);
            let decided;
            (decided, hangs_from, safe_below) = explore(&machine, &shape, doubts, account);
            (decided, machine)
        }
    };
    undecided.retain(|_| matches!(decided, Decided::Unknown));
    let hung = match &decided {
        Decided::Hung(hung) => Some((&hung.sizes, &hung.run.stretches[..])),
        Decided::Safe(_) | Decided::Unknown => None,
    };
    let cautions = if account.budget.first_hang {
        Vec::new()
    } else {
        cautions::find(&machine, &shape, hung, account)
    };
    let (verdict, basis, hang) = match decided {
        Decided::Safe(basis) => (Verdict::Safe, basis, None),
        Decided::Unknown => (Verdict::Unknown, Basis::None, None),
        Decided::Hung(hung) => {
            let forever = if let End::Circling(period) = &hung.run.end {
                period.to_vec()
            } else {
                Vec::new()
            };
            let mut witness = Witness::new(process, &hung.sizes, hung.run.stretches, forever);
            (witness.overrun, witness.tasks) = (hung.run.overrun, machine.tasks);
            let hang = forebay_model::replay::hang(&machine, witness)
                .expect("a run that the engine made follows the rules");
            (
                if hung.always {
                    Verdict::Hangs
                } else {
                    Verdict::MayHang
                },
                hung.basis,
                Some(hang),
            )
        }
    };
    tracing::debug!(
        process = process.name(),
        ?verdict,
        ?basis,
        steps = account.spent.steps,
        "checked"
    );
    let safe_below = if verdict == Verdict::Safe {
        0
    } else {
        safe_below
    };
    Finding {
        verdict,
        basis,
        hang,
        hangs_from,
        safe_below,
        cautions,
        undecided,
        spent: account.spent,
        interrupted: account.interrupted,
        withheld: None,
    }
}

/// The machine with enough threads for the tasks that are likely to be alive at once.
fn with_room<'p>(machine: Machine<'p>, guides: &[Guide]) -> Machine<'p> {
    match tasks::room(machine.process, guides) {
        1 => machine,
        room => Machine::with_tasks(machine.process, room),
    }
}

/// Decides by runs and searches. Also gives `hangs_from` and `safe_below`.
fn explore(
    machine: &Machine,
    shape: &Shape,
    doubts: Doubts,
    account: &mut Account,
) -> (Decided, Option<u64>, u64) {
    let safe_below = doubts.safe_below;
    let decider = Decider::new(machine, shape, doubts);
    if machine.process.open_sources().next().is_none() {
        return (
            decider.decide(&machine.sizes(None), !account.budget.first_hang, account),
            None,
            0,
        );
    }
    let mut any_size = AnySize::new(&decider, safe_below);
    let (decided, hangs_from) = any_size.decide(account);
    (decided, hangs_from, any_size.safe_below)
}

/// Whether runs and searches prove a part safe.
pub(crate) fn is_safe(part: &Process, doubts: Doubts, account: &mut Account) -> bool {
    let machine = with_room(Machine::new(part), &doubts.guides);
    let first_hang = std::mem::replace(&mut account.budget.first_hang, true);
    let (decided, ..) = explore(&machine, &Shape::new(part), doubts, account);
    account.budget.first_hang = first_hang;
    matches!(decided, Decided::Safe(_))
}
