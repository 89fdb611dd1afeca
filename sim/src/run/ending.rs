//! Describes halted threads in the simulator's terms.

use forebay::Stats;
use forebay_model::machine::{Cursor, Machine, Sizes};
use forebay_model::{Witness, knot};

use super::outcome::Outcome;
use super::outlet::Row;
use super::plan::Stop;
use super::ports::has_ended;
use super::supervisor::Heard;
use super::worker::Worker;

/// `witness` is the one that was followed.
pub(super) fn outcome(
    machine: &Machine,
    sizes: &Sizes,
    witness: Option<&Witness>,
    workers: &[Worker],
    heard: Heard,
) -> Outcome {
    let process = machine.process;
    let cursors: Vec<&Cursor> = workers.iter().map(|worker| &worker.cursor).collect();
    let copies: Vec<(u64, bool)> = receivers(machine, workers)
        .map(|end| (end.len() as u64, has_ended(end)))
        .collect();
    let state = machine.observed(&cursors, &copies);
    if machine.is_done(&state) && !cursors.iter().any(|cursor| cursor.has_overflowed()) {
        return Outcome::Finished;
    }
    let mut blocked = Vec::new();
    for node in 0..process.nodes().len() {
        let hung = || machine.threads_of(node).filter(|&each| heard.hung[each]);
        assert!(
            !hung().any(|thread| machine.can_move(&state, thread)),
            "`{}` sleeps for ever on the real queues, but can move in the simulator",
            process.nodes()[node].name
        );
        blocked.extend(knot::waits_of(machine, &state, node, hung()));
    }
    // The monitor sees a wait for several nodes one node at a time, so it misses a hang through the
    // second while the first keeps moving.
    if blocked.is_empty() && heard.stop == Some(Stop::Moves) {
        blocked = knot::endless_waits(machine, &state);
    }
    let circling = match (heard.livelock, heard.stop) {
        (Some(proved), _) => proved.circling,
        (None, Some(stop)) if blocked.is_empty() => return Outcome::Stopped(stop),
        (None, _) => Vec::new(),
    };
    let sizes_alone = || Witness::new(process, sizes, Vec::new(), Vec::new());
    let witness = witness.map_or_else(sizes_alone, Witness::clone);
    Outcome::Hung(Box::new(knot::hang(
        machine, &state, sizes, blocked, circling, witness,
    )))
}

/// For each copy.
pub(super) fn stats(machine: &Machine, workers: &[Worker]) -> Vec<Stats> {
    receivers(machine, workers).map(|end| end.stats()).collect()
}

fn receivers<'w>(
    machine: &'w Machine,
    workers: &'w [Worker],
) -> impl Iterator<Item = &'w forebay::Receiver<Row>> {
    let copies = machine.process.copies().iter();
    copies.map(|copy| &workers[machine.threads_of(copy.reader).start].ports.inputs[copy.input])
}
