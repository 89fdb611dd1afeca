//! The most rows that can ever cross each output and each queue, whatever the schedule and the data.

use std::collections::BTreeMap;

use forebay_model::Process;
use forebay_model::machine::Machine;
use forebay_model::routine::{Intake, Routine, Spread, Stage, Use, Window};

use super::chain::HUGE;
use super::line::Line;

/// A count of rows, or `None` where none is known to be the most.
pub(super) type Most = Option<i128>;

pub(super) struct Totals {
    /// For each node and output.
    pub written: Vec<Vec<Most>>,
    /// For each queue, with its initial rows.
    pub queues: Vec<Most>,
}

/// What limits the rows that a script writes to an output.
#[derive(Clone)]
pub(super) enum Supply {
    Fixed(i128),
    /// It has taken from these inputs at least this line of the rows written.
    Fed(Vec<usize>, Line),
}

/// Rows that all stem from one way out of a *fork*, which sends each row only one way.
///
/// If 600 rows are routed left or right, each side may get 600. But where the two sides unite there
/// are 600 again, and not 1,200.
#[derive(Clone, Copy)]
struct Branch {
    fork: Fork,
    /// The output, or the reader.
    way: usize,
    /// The most rows that reach the fork.
    forked: Most,
    /// The most rows that one of those has become.
    gain: Most,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fork {
    /// A node that routes its rows.
    Router(usize),
    /// A copy that several nodes read.
    Shared(usize),
}

pub(super) fn sum(counts: impl IntoIterator<Item = Most>) -> Most {
    let add = |sum: i128, count: Most| sum.checked_add(count?).filter(|&sum| sum < HUGE);
    counts.into_iter().try_fold(0, add)
}

fn product(one: Most, other: Most) -> Most {
    sum([one?.checked_mul(other?)])
}

pub(super) fn largest(counts: impl IntoIterator<Item = Most>) -> Most {
    counts
        .into_iter()
        .try_fold(0, |most, count| Some(count?.max(most)))
}

fn smaller(one: Most, other: Most) -> Most {
    one.into_iter().chain(other).min()
}

impl Totals {
    /// For sources of up to `sizes` rows. `supplies` are those of each script's outputs.
    pub fn new(
        machine: &Machine,
        supplies: &[Vec<Supply>],
        downstream_first: &[usize],
        sizes: &[Option<u64>],
    ) -> Self {
        let process = machine.process;
        let initial = process.queues().iter().map(|queue| queue.initial.into());
        let mut queues: Vec<Most> = initial.map(Some).collect();
        let mut written = vec![Vec::new(); sizes.len()];
        let mut branches: Vec<Option<Branch>> = vec![None; queues.len()];
        let mut uncounted = Uncounted::new(process);
        for &node in downstream_first.iter().rev() {
            let (routine, wiring) = (machine.routine(node), process.wiring(node));
            let threads = process.nodes()[node].threads;
            let inputs = wiring.inputs.iter().map(|&copy| {
                let queue = process.copies()[copy].queue;
                let rows = queues[queue].filter(|_| !uncounted.writes(queue));
                let branch = match process.readers(copy) {
                    [_] => branches[queue],
                    _ => Some(Branch::new(Fork::Shared(copy), node, rows)),
                };
                (rows, branch)
            });
            let inputs = Vec::from_iter(inputs);
            uncounted.count(&wiring.outputs);
            let (passed, stem) = passed(&routine.intake, sizes[node], inputs.iter().copied());
            let emitted = emitted(routine, threads, passed);
            for (output, &queue) in wiring.outputs.iter().enumerate() {
                let onward = stem.map(|stem| Branch {
                    gain: product(stem.gain, gain(routine)),
                    ..stem
                });
                let (rows, branch) = match routine.spread {
                    _ if !supplies[node].is_empty() => {
                        (supplied(&supplies[node][output], &inputs), None)
                    }
                    Spread::All => (emitted, onward),
                    Spread::InTurn { chunk } => {
                        let turn = Window::turn(output, wiring.outputs.len(), chunk);
                        (emitted.map(|rows| turn.most_picked(rows, threads)), onward)
                    }
                    Spread::Routed => (
                        emitted,
                        Some(Branch::new(Fork::Router(node), output, emitted)),
                    ),
                };
                written[node].push(rows);
                queues[queue] = sum([queues[queue], rows]);
                let wired = &process.queues()[queue];
                branches[queue] = branch.filter(|_| wired.writers.len() == 1 && wired.initial == 0);
            }
        }
        Self { written, queues }
    }
}

/// For each queue, the writers that a pass from the sources down has yet to come to. A reader comes
/// before one of its writers only where scripts form a cycle.
pub(super) struct Uncounted(Vec<usize>);

impl Uncounted {
    pub fn new(process: &Process) -> Self {
        Self(
            process
                .queues()
                .iter()
                .map(|queue| queue.writers.len())
                .collect(),
        )
    }

    pub fn count(&mut self, outputs: &[usize]) {
        outputs.iter().for_each(|&queue| self.0[queue] -= 1);
    }

    pub fn writes(&self, queue: usize) -> bool {
        self.0[queue] > 0
    }
}

fn supplied(supply: &Supply, inputs: &[(Most, Option<Branch>)]) -> Most {
    match supply {
        Supply::Fixed(rows) => sum([Some(*rows)]),
        Supply::Fed(feeding, line) => {
            let taken = sum(feeding.iter().map(|&input| inputs[input].0))?;
            let scaled = taken.checked_mul(line.divisor)?.checked_sub(line.offset)?;
            sum([scaled.checked_div(line.slope)])
        }
    }
}

impl Branch {
    fn new(fork: Fork, way: usize, forked: Most) -> Self {
        Self {
            fork,
            way,
            forked,
            gain: Some(1),
        }
    }
}

/// The most rows that pass an intake, and their branch if they all come from one.
fn passed(
    intake: &Intake,
    size: Option<u64>,
    inputs: impl Iterator<Item = (Most, Option<Branch>)>,
) -> (Most, Option<Branch>) {
    match intake {
        Intake::Make => (size.map(i128::from), None),
        Intake::Zip => (largest(inputs.map(|(rows, _)| rows)), None),
        Intake::Phases(_) | Intake::Merge => {
            let (mut passing, mut measured) = (Vec::new(), Vec::new());
            for (input, (rows, branch)) in inputs.enumerate() {
                match intake.use_of(input) {
                    Use::Pass => passing.push((rows, branch)),
                    Use::Measure => measured.push(rows),
                    Use::Discard => {}
                }
            }
            match passing[..] {
                [only] if measured.is_empty() => only,
                _ => (
                    largest(measured.into_iter().chain([united(&passing)])),
                    None,
                ),
            }
        }
    }
}

/// The rows of several inputs together. The branches of one fork give at most what they would if
/// every row took the way with the greatest gain.
fn united(inputs: &[(Most, Option<Branch>)]) -> Most {
    let mut parts = Vec::new();
    let mut by_fork: BTreeMap<Fork, Vec<(Most, Branch)>> = BTreeMap::new();
    for &(rows, branch) in inputs {
        match branch {
            Some(branch) => by_fork.entry(branch.fork).or_default().push((rows, branch)),
            None => parts.push(rows),
        }
    }
    for mut branches in by_fork.into_values() {
        branches.sort_by_key(|(_, branch)| branch.way);
        let ways = branches.chunk_by(|(_, one), (_, other)| one.way == other.way);
        let best_gain = largest(ways.map(|way| sum(way.iter().map(|(_, branch)| branch.gain))));
        let apart = sum(branches.iter().map(|&(rows, _)| rows));
        parts.push(smaller(apart, product(branches[0].1.forked, best_gain)));
    }
    sum(parts)
}

fn emitted(routine: &Routine, threads: u32, passed: Most) -> Most {
    routine.stages.iter().fold(passed, |rows, stage| {
        let out = rows.map(|rows| stage.most_out(rows, threads));
        sum([smaller(out, stage.ceiling(threads))])
    })
}

/// The most rows that one row becomes in the stages.
fn gain(routine: &Routine) -> Most {
    routine
        .stages
        .iter()
        .try_fold(1, |gain, stage| match *stage {
            Stage::Times(factor) => product(Some(gain), Some(factor.into())),
            Stage::Skip(_) | Stage::Take(_) | Stage::Pick(_) | Stage::Sift => Some(gain),
        })
}
