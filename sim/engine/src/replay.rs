//! Checks a witness, with the search that a livelock needs.

use std::ops::ControlFlow;

use forebay_model::graph::Shape;
use forebay_model::knot::endless_waits;
use forebay_model::machine::{Machine, State};
use forebay_model::replay::narrate;
use forebay_model::{Process, Replay, Witness, WitnessError};

use crate::account::Account;
use crate::budget::{Budget, Spent};
use crate::proofs::{Doubts, prove};
use crate::search::{Goal, search};

/// [`replay_with`] on the default budget.
pub fn replay(process: &Process, witness: &Witness) -> Result<Replay, WitnessError> {
    replay_with(process, witness, Budget::default(), &mut |_| {
        ControlFlow::Continue(())
    })
}

/// Checks that a witness is a legal run of this process, and that it hangs.
///
/// Of a repeat, one round is played, and its comparisons show how many more are legal. Only a
/// livelock can need the budget, for a search which shows that no run finishes from there. If that
/// runs out, or `progress` stops it, the error is [`out_of_budget`](WitnessError::out_of_budget).
pub fn replay_with(
    process: &Process,
    witness: &Witness,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Result<Replay, WitnessError> {
    let machine = witness.machine(process)?;
    // A witness of another process is none, under any rules.
    witness.sizes_in(process)?;
    let (replay, circling) = narrate(&machine, witness).map_err(|fault| witness.excuse(fault))?;
    if let Some(state) = circling {
        prove_doomed(&machine, state, &mut Account::new(budget, Some(progress)))
            .map_err(|fault| witness.excuse(fault))?;
    }
    Ok(replay)
}

/// Proves that no run finishes from a state in which some period can go on for ever.
fn prove_doomed(
    machine: &Machine,
    circling: State,
    account: &mut Account,
) -> Result<(), WitnessError> {
    let shape = Shape::new(machine.process);
    // All maximal runs of a determinate process have the same length.
    if machine.process.is_determinate()
        || shape.never_finishes
        || !endless_waits(machine, &circling).is_empty()
    {
        return Ok(());
    }
    let is_hopeless = |doubts: Doubts| doubts.never_finishes;
    if prove(machine, &shape, &|_, _, _| false, account).is_err_and(is_hopeless) {
        return Ok(());
    }
    let explored = search(machine, &shape, circling, Goal::Finish, account);
    if explored.can_finish {
        return Err(WitnessError::new(
            "the run circles, but the process can still finish from there",
        ));
    } else if !explored.complete {
        let mut error = WitnessError::new(
            "the run circles, but the budget ran out before it was shown that the process can never finish from there",
        );
        error.out_of_budget = true;
        return Err(error);
    }
    Ok(())
}
