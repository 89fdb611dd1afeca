//! One run, from the checks before it to the figures after.

use std::ops::ControlFlow;

use forebay_engine::replay_with;
use forebay_model::machine::{Machine, Sizes};
use forebay_model::{Hang, Process, Witness, WitnessError};

use super::meters::{self, Meters};
use super::outcome::Run;
use super::plan::{Plan, Refusal};
use super::shared::Shared;
use super::supervisor::{self, Listener};
use super::turns::{self, Turns};
use super::worker::Worker;
use super::{ending, wiring};

/// Runs a process. `progress` is told the moves so far now and then, and may stop the run.
///
/// # Panics
///
/// If the queue crate and the simulator disagree on where a buffer is cut or on who can move.
pub fn run(
    process: &Process,
    plan: &Plan,
    progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
) -> Result<Run, Refusal> {
    wiring::check_size(process)?;
    let machine = Machine::new(process);
    let (sizes, foretold) = match plan.witness {
        Some(witness) => {
            let sizes = witness.sizes_in(process).map_err(Refusal::Witness)?;
            (sizes, Some(foretold(process, witness, plan, progress)?))
        }
        None => (known_sizes(&machine)?, None),
    };
    let threads = machine.thread_count();
    let (shared, events) = Shared::new(threads, Turns::new(&machine, plan.witness), plan.most_rows);
    let worker = |(thread, ports)| {
        let rows = sizes[machine.node_of(thread)].unwrap_or(0);
        Worker::new(&machine, thread, ports, rows, plan)
    };
    let ports = wiring::ports(&machine, &shared);
    let mut workers: Vec<Worker> = ports.into_iter().enumerate().map(worker).collect();
    let listener = Listener::new(process, plan, foretold, events, progress);
    let heard = supervisor::supervise(process, &shared, &mut workers, listener)?;
    let taps = workers.iter_mut().filter_map(|worker| worker.tap.take());
    let (rows, throughput, latency) = meters::combine(taps, plan, shared.started);
    Ok(Run {
        threads,
        moves: shared.moves(),
        meters: Meters {
            elapsed: heard.elapsed,
            rows,
            throughput,
            latency,
            peak_rows: shared.peak_rows(),
            copies: ending::stats(&machine, &workers),
        },
        outcome: ending::outcome(&machine, &sizes, plan.witness, &workers, heard),
    })
}

fn foretold(
    process: &Process,
    witness: &Witness,
    plan: &Plan,
    progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
) -> Result<Hang, Refusal> {
    let replay = replay_with(process, witness, plan.budget, &mut |_| progress(0));
    let hang = replay.map_err(Refusal::Witness)?.hang;
    match turns::moves_to_follow(witness) {
        _ if !witness.out_of_order().is_empty() => Err(Refusal::Witness(WitnessError::new(
            "this witness tells a very long run out of order, so it can be replayed but not followed",
        ))),
        moves if moves > plan.most_moves.into() => Err(Refusal::LongWitness(moves)),
        _ => Ok(hang),
    }
}

fn known_sizes(machine: &Machine) -> Result<Sizes, Refusal> {
    let open: Vec<usize> = machine.process.open_sources().collect();
    if open.is_empty() {
        Ok(machine.sizes(None))
    } else {
        Err(Refusal::OpenSizes(open))
    }
}
