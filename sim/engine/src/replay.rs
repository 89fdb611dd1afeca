//! Checks a witness, with the search that a livelock needs.

use forebay_model::graph::Shape;
use forebay_model::machine::{Machine, State};
use forebay_model::replay::narrate;
use forebay_model::{Process, Replay, Witness, WitnessError};

use crate::account::Account;
use crate::budget::Budget;
use crate::search::{Goal, search};

/// Whether it is proved that no run finishes from a state in which some period can go on for ever.
fn is_doomed(machine: &Machine, circling: State) -> bool {
    let shape = Shape::new(machine.process);
    // All maximal runs of a determinate process have the same length.
    if machine.process.is_determinate() || shape.never_finishes {
        return true;
    }
    let explored = search(
        machine,
        &shape,
        circling,
        Goal::Finish,
        &mut Account::new(Budget::default(), None),
    );
    explored.complete && !explored.can_finish
}

/// Checks that a witness is a legal run of this process, and that it hangs.
///
/// Of a repeat, one round is played, and its comparisons show how many more are legal.
pub fn replay(process: &Process, witness: &Witness) -> Result<Replay, WitnessError> {
    let machine = Machine::new(process);
    let (replay, circling) = narrate(&machine, witness)?;
    if circling.is_some_and(|state| !is_doomed(&machine, state)) {
        return Err(WitnessError::new(
            "the run circles, but it could not be shown that the process can never finish from there",
        ));
    }
    Ok(replay)
}
