//! Tries the methods in order of cost, and words what they found as a finding.

use std::ops::ControlFlow;

use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::{Process, Witness};

use crate::account::Account;
use crate::any_size::AnySize;
use crate::budget::{Budget, Spent};
use crate::counting::{Counted, count};
use crate::decide::{Decided, Decider};
use crate::finding::{Basis, Finding, Verdict};
use crate::sample::End;

/// Decides a process on the default budget.
pub fn check(process: &Process) -> Finding {
    check_with(process, Budget::default(), &mut |_| {
        ControlFlow::Continue(())
    })
}

/// Decides a process. `progress` is called now and then, and may stop the check.
pub fn check_with(
    process: &Process,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Finding {
    let (machine, shape) = (
        Machine::with_tasks(process, 16.min(process.most_tasks())),
        Shape::new(process),
    );
    let mut account = Account::new(budget, Some(progress));
    let (decided, hangs_from, safe_below) =
        match account.share(budget.steps / 2, |account| count(&machine, &shape, account)) {
            Counted::Safe(basis) => (Decided::Safe(basis), None, 0),
            Counted::Open {
                suspects,
                safe_below,
            } => {
                let decider = Decider::new(&machine, &shape, suspects);
                if process.open_sources().next().is_some() {
                    let mut any_size = AnySize::new(&decider, safe_below);
                    let (decided, hangs_from) = any_size.decide(&mut account);
                    (decided, hangs_from, any_size.safe_below)
                } else {
                    (
                        decider.decide(&machine.sizes(None), !budget.first_hang, &mut account),
                        None,
                        0,
                    )
                }
            }
        };
    let hung = match &decided {
        Decided::Hung(hung) => Some((&hung.sizes, &hung.run.stretches[..])),
        _ => None,
    };
    let cautions = if budget.first_hang {
        Vec::new()
    } else {
        crate::cautions::find(&machine, &shape, hung, &mut account)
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
        undecided: Vec::new(),
        spent: account.spent,
        interrupted: account.interrupted,
    }
}
