//! One run, from the checks before it to the figures after.

use std::ops::ControlFlow;

use forebay_engine::replay_with;
use forebay_model::machine::{Machine, Sizes};
use forebay_model::{Hang, Process, Witness, WitnessError};

use super::agenda::moves_to_follow;
use super::forecast::Forecast;
use super::meters::Meters;
use super::outcome::Run;
use super::plan::{Plan, Refusal};
use super::shared::Shared;
use super::supervisor::{self, Listener};
use super::turns::Turns;
use super::worker::Worker;
use super::{ending, service, wiring};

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
    let (machine, sizes, foretold) = match plan.witness {
        Some(witness) => (
            witness.machine(process).map_err(Refusal::Witness)?,
            witness.sizes_in(process).map_err(Refusal::Witness)?,
            Some(foretold(process, witness, plan, progress)?),
        ),
        None => {
            let machine = Machine::with_tasks(process, wiring::room_for_tasks(process));
            let sizes = known_sizes(&machine)?;
            (machine, sizes, None)
        }
    };
    let forecast = Forecast::new(process, plan, foretold, progress);
    // A witness has a sender join a line and stop there, which a blocking send cannot do.
    if process.is_service() || process.queues().iter().any(|queue| queue.has_line) {
        service::run(&machine, &sizes, plan, forecast)
    } else {
        pipeline(&machine, &sizes, plan, forecast)
    }
}

fn pipeline(
    machine: &Machine,
    sizes: &Sizes,
    plan: &Plan,
    forecast: Forecast,
) -> Result<Run, Refusal> {
    let threads = machine.thread_count();
    let (shared, events) = Shared::new(threads, Turns::new(machine, plan.witness), plan.most_rows);
    let worker = |(thread, ports)| {
        let rows = sizes[machine.node_of(thread)].unwrap_or(0);
        Worker::new(machine, thread, ports, rows, plan)
    };
    let ports = wiring::ports(machine, &shared);
    let mut workers: Vec<Worker> = ports.into_iter().enumerate().map(worker).collect();
    let heard = supervisor::supervise(
        &shared,
        &mut workers,
        Listener::new(threads, events, forecast),
    )?;
    let copies = ending::stats(machine, &workers);
    let taps = workers.iter_mut().filter_map(|worker| worker.tap.take());
    Ok(Run {
        threads,
        moves: shared.moves(),
        meters: Meters::new(taps, copies, heard.elapsed, plan, &shared),
        outcome: ending::outcome(machine, sizes, plan.witness, &workers, heard),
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
    match moves_to_follow(witness) {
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
