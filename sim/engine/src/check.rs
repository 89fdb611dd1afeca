//! Tries the methods in order of cost, and words what they found as a finding.

use std::ops::ControlFlow;

use forebay_model::graph::Shape;
use forebay_model::machine::{Fit, Keyed, Machine};
use forebay_model::{Process, Witness};

use crate::account::Account;
use crate::any_size::AnySize;
use crate::budget::{Budget, Spent};
use crate::cautions;
use crate::decide::{Decided, Decider};
use crate::finding::{Basis, Finding, Verdict};
use crate::proofs::{Doubts, opened, prove};
use crate::retell::retell;
use crate::sample::End;
use crate::tasks;

/// One such part of the budget is kept back, to retell a hang of the keyed form.
const PARTS_FOR_RETELLING: u64 = 8;
/// A search of more nodes seldom ends, so it gets less.
const MOST_SEARCHED_NODES: usize = 16;

/// Decides a process as it is written, whatever its doubts.
pub(crate) fn check_with(
    process: &Process,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Finding {
    check_on(process, &mut Account::new(budget, Some(progress)))
}

/// What the methods found, before it is worded.
struct Answer {
    decided: Decided,
    hangs_from: Option<u64>,
    safe_below: u64,
    /// The part of `safe_below` that counting proved.
    counted_below: u64,
    undecided: Vec<usize>,
    /// The threads that each spawned node had.
    tasks: u32,
}

pub(crate) fn check_on(process: &Process, account: &mut Account) -> Finding {
    let (machine, shape) = (Machine::new(process), Shape::new(process));
    let Answer {
        decided,
        hangs_from,
        safe_below,
        mut undecided,
        tasks,
        ..
    } = answer(&machine, &shape, Fit::Loose, account);
    let machine = with_tasks(&machine, tasks).unwrap_or(machine);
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

/// Decides the keyed form where there is one, and otherwise the process as written.
fn answer(machine: &Machine, shape: &Shape, fit: Fit, account: &mut Account) -> Answer {
    let Some(keyed) = Keyed::of(machine.process, fit) else {
        return as_written(machine, shape, account);
    };
    _ = account.charge(keyed.cost);
    let (keys, keys_shape) = (Machine::new(&keyed.process), Shape::new(&keyed.process));
    let mut found = account.all_but_part(PARTS_FOR_RETELLING, |account| {
        as_written(&keys, &keys_shape, account)
    });
    if let Decided::Hung(hung) = &mut found.decided {
        let roomy = with_tasks(machine, found.tasks);
        match retell(
            &keyed,
            roomy.as_ref().unwrap_or(machine),
            &hung.run,
            &hung.sizes,
            account,
        ) {
            Some(run) => hung.run = run,
            None => return as_written(machine, shape, account),
        }
    }
    if keyed.fit == Fit::Exact || !forget_what_needs_all_runs(&mut found) {
        return found;
    }
    let has_hang = matches!(found.decided, Decided::Hung(_));
    if has_hang && account.budget.first_hang {
        return found;
    }
    let closer = account.part(if has_hang { 4 } else { 1 }, |account| {
        answer(machine, shape, Fit::Exact, account)
    });
    match closer.decided {
        Decided::Unknown if has_hang => found,
        _ => closer,
    }
}

/// Keeps of an answer for a [loose](Fit::Loose) keyed form what holds of the scripts, and says whether
/// a claim was lost.
///
/// They have more runs, so a hang is theirs too. So is a proof by counting: that assumes only that a
/// reader has taken at least the rows that it passed on, and has none in hand when it waits for more.
fn forget_what_needs_all_runs(found: &mut Answer) -> bool {
    found.safe_below = found.counted_below;
    let is_unproved = |size: &mut u64| *size > found.counted_below;
    let was_lost = found.hangs_from.take_if(is_unproved).is_some();
    match &mut found.decided {
        Decided::Safe(Basis::Structure | Basis::Counting) | Decided::Unknown => false,
        Decided::Safe(_) => {
            found.decided = Decided::Unknown;
            true
        }
        Decided::Hung(hung) => {
            hung.basis = Basis::Schedule;
            std::mem::take(&mut hung.always) || was_lost
        }
    }
}

fn as_written(machine: &Machine, shape: &Shape, account: &mut Account) -> Answer {
    match prove(machine, shape, &is_safe, account) {
        Ok(basis) => Answer {
            decided: Decided::Safe(basis),
            hangs_from: None,
            safe_below: 0,
            counted_below: 0,
            undecided: Vec::new(),
            tasks: tasks::room(machine.process, &[]),
        },
        Err(doubts) => explore(machine, shape, doubts, account),
    }
}

/// The machine with so many threads for each spawned node, unless it has those.
fn with_tasks<'p>(machine: &Machine<'p>, tasks: u32) -> Option<Machine<'p>> {
    (tasks != machine.tasks).then(|| Machine::with_tasks(machine.process, tasks))
}

/// Decides by runs and searches.
fn explore(machine: &Machine, shape: &Shape, mut doubts: Doubts, account: &mut Account) -> Answer {
    let process = machine.process;
    let tasks = tasks::room(process, &doubts.guides);
    let roomy = with_tasks(machine, tasks);
    let machine = roomy.as_ref().unwrap_or(machine);
    let (safe_below, counted_below) = (doubts.safe_below, doubts.counted_below);
    let undecided = std::mem::take(&mut doubts.undecided);
    let decider = Decider::new(machine, shape, doubts);
    let otherwise = &|account: &mut Account| safe_at_any_size(process, account);
    let (decided, hangs_from, safe_below) = if process.open_sources().next().is_none() {
        let (sizes, exact) = (machine.sizes(None), !account.budget.first_hang);
        (
            decider.decide_or(&sizes, exact, otherwise, account),
            None,
            0,
        )
    } else {
        let mut any_size = AnySize::new(&decider, safe_below);
        let (decided, hangs_from) = any_size.decide(otherwise, account);
        (decided, hangs_from, any_size.safe_below)
    };
    Answer {
        decided,
        hangs_from,
        safe_below,
        counted_below,
        undecided,
        tasks,
    }
}

/// What is proved for all sizes is proved for the given ones. That can be far easier, since a source
/// that may end at any row needs no counter, and a search has few states.
fn safe_at_any_size(process: &Process, account: &mut Account) -> Option<Basis> {
    let opened = opened(process)?;
    let (machine, shape) = (Machine::new(&opened), Shape::new(&opened));
    let parts = if process.nodes().len() <= MOST_SEARCHED_NODES {
        2
    } else {
        16
    };
    account.part(parts, |account| {
        proof_by(account, |account| as_written(&machine, &shape, account))
    })
}

/// Whether runs and searches prove a part safe.
pub(crate) fn is_safe(part: &Process, doubts: Doubts, account: &mut Account) -> bool {
    let (machine, shape) = (Machine::new(part), Shape::new(part));
    proof_by(account, |account| {
        explore(&machine, &shape, doubts, account)
    })
    .is_some()
}

/// Stops at the first hang, since only `safe` is of use.
fn proof_by(account: &mut Account, work: impl FnOnce(&mut Account) -> Answer) -> Option<Basis> {
    let first_hang = std::mem::replace(&mut account.budget.first_hang, true);
    let answer = work(account);
    account.budget.first_hang = first_hang;
    match answer.decided {
        Decided::Safe(basis) => Some(basis),
        Decided::Hung(_) | Decided::Unknown => None,
    }
}
