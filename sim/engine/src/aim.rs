//! Schedules that aim at a suspected cycle of waits.
//!
//! The hang itself takes few rows. The cost lies in getting them there, past a sort or a join that
//! must first see a billion: the more nodes are busy at once, the longer their common period.

use fastrand::Rng;
use forebay_model::graph::Shape;
use forebay_model::machine::Machine;
use forebay_model::process::QueueCopy;
use forebay_model::routine::{Holding, Spread, Stage, Use};
use forebay_model::{Process, overrun};
use hashbrown::HashSet;

use crate::counting::{Role, Suspect};
use crate::policy::{Later, Policy};

/// The decisions after which the first variants stop fuelling the hang. Later ones mix them.
const RATIONS: [u64; 4] = [u64::MAX, 2_000, 200, 20_000];

/// How the nodes that must finish before the hang get there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    /// Each buffer goes as far as it can before the next is made.
    Together,
    /// The writers of an unlimited queue finish before its reader starts.
    Staged,
    /// So do the writers of each copy that may be overrun.
    Ahead,
}

/// Floods the full side of the cycle, starves the empty side, and keeps the rest of the process as
/// quiet as the data may.
pub(super) fn against(
    machine: &Machine,
    shape: &Shape,
    suspect: &Suspect,
    pace: Pace,
    variant: u64,
) -> Policy {
    let process = machine.process;
    let parts = Parts::new(machine, suspect);
    let mut policy = Policy::calm(machine, shape);
    let mut blocks: Vec<bool> = (0..process.copies().len())
        .map(|copy| process.queue_of(copy).can_block())
        .collect();
    let staged = match pace {
        Pace::Together => vec![false; parts.feeds.len()],
        Pace::Staged => parts.must_finish.clone(),
        Pace::Ahead => {
            let (stopped, unread) = parts.stopped();
            let may_be_overrun = overrun::may_be_overrun(process, shape, |node| {
                !stopped[node] || machine.routine(node).holding == Holding::All
            });
            policy.overrun = (0..may_be_overrun.len())
                .filter(|&copy| may_be_overrun[copy] && !unread[copy])
                .collect();
            policy.overrun.iter().for_each(|&copy| blocks[copy] = false);
            stopped.iter().map(|stopped| !stopped).collect()
        }
    };
    let (ranks, feeds) = (parts.ranks(shape, &staged, &blocks), &parts.feeds);
    policy.order.sort_by_key(|&node| ranks[node]);
    let mut rng = Rng::with_seed(variant);
    let burdens = burdens(machine, shape);
    for (node, habit) in policy.habits.iter_mut().enumerate() {
        let outputs = &process.wiring(node).outputs;
        let leads_there =
            |&output: &usize| readers(process, outputs[output]).any(|reader| feeds[reader]);
        let useful: Vec<usize> = (0..outputs.len()).filter(leads_there).collect();
        let lightest = (0..outputs.len()).min_by_key(|&output| burdens[outputs[output]]);
        habit.output = rng.choice(useful).or(lightest).unwrap_or(0) as u64;
        habit.input = if variant == 0 { 0 } else { rng.u32(..).into() };
        habit.drops = if feeds[node] { 0 } else { 16 };
        habit.later = Some(Later {
            ration: RATIONS
                .get(variant as usize)
                .copied()
                .unwrap_or_else(|| RATIONS[rng.u8(..4) as usize]),
            output: lightest.unwrap_or(0) as u64,
        });
    }
    for &(node, role) in &suspect.roles {
        let habit = &mut policy.habits[node];
        habit.later = None;
        match role {
            Role::Floods { output } => (habit.drops, habit.output) = (0, output as u64),
            Role::Starves { output } => {
                (habit.drops, habit.output) = (16, output as u64 + 1);
                habit.spreads = variant.is_multiple_of(2);
            }
        }
    }
    policy
}

/// What a hang does to a node or a copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Harm {
    Unstarted(usize),
    Stopped(usize),
    Unfinished(usize),
    Unread(usize),
}

/// What each node has to do with a suspected hang.
struct Parts<'a> {
    machine: &'a Machine<'a>,
    on_cycle: Vec<usize>,
    feeds: Vec<bool>,
    /// The nodes on the cycle, and those that its rows reach.
    downstream: Vec<bool>,
    /// The hang cannot come before these have finished.
    must_finish: Vec<bool>,
    /// Nor before these copies have ended.
    read_to_the_end: Vec<bool>,
}

impl<'a> Parts<'a> {
    fn new(machine: &'a Machine<'a>, suspect: &Suspect) -> Self {
        let process = machine.process;
        let roles = suspect.roles.iter();
        let on_cycle: Vec<usize> = roles.clone().map(|&(node, _)| node).collect();
        let flooding = roles.filter(|(_, role)| matches!(role, Role::Floods { .. }));
        let feeds = closure(process, flooding.map(|&(node, _)| node), |node| {
            let intake = &machine.routine(node).intake;
            writers(process, node, |input| intake.use_of(input) != Use::Discard).collect()
        });
        let upstream = closure(process, on_cycle.iter().copied(), |node| {
            above(process, node)
        });
        // A barrier on the cycle, or fed from it, is what the hang waits for.
        let downstream = closure(process, on_cycle.iter().copied(), |node| {
            copies_written(process, node)
                .flat_map(|copy| process.readers(copy).iter().copied())
                .collect()
        });
        let mut read_to_the_end = vec![false; process.copies().len()];
        let mut barriers = Vec::new();
        for node in (0..feeds.len()).filter(|&node| upstream[node]) {
            barriers.extend(&process.wiring(node).after);
            for copy in inputs(process, node, |input| {
                machine.routine(node).reads_first(input)
            }) {
                read_to_the_end[copy] = true;
                barriers.extend(&process.queue_of(copy).writers);
            }
        }
        let barriers = barriers
            .into_iter()
            .filter(|&node: &usize| !downstream[node]);
        let must_finish = closure(process, barriers, |node| above(process, node));
        Self {
            machine,
            on_cycle,
            feeds,
            downstream,
            must_finish,
            read_to_the_end,
        }
    }

    /// The nodes that the hang would stop, and the copies that it would leave unread. A node that only
    /// lacks the end of one input goes on with the others, unless they come after that one.
    fn stopped(&self) -> (Vec<bool>, Vec<bool>) {
        let (machine, process) = (self.machine, self.machine.process);
        let mut stopped = vec![false; process.nodes().len()];
        let mut unread = vec![false; process.copies().len()];
        let mut open = Vec::from_iter(self.on_cycle.iter().map(|&node| Harm::Unstarted(node)));
        let mut seen = HashSet::new();
        while let Some(harm) = open.pop() {
            if !seen.insert(harm) {
                continue;
            }
            match harm {
                Harm::Stopped(node) => {
                    stopped[node] = true;
                    open.push(Harm::Unfinished(node));
                    let is_left = |input| !machine.routine(node).reads_first(input);
                    open.extend(inputs(process, node, is_left).map(Harm::Unread));
                }
                Harm::Unstarted(node) => {
                    open.push(Harm::Stopped(node));
                    open.extend(inputs(process, node, |_| true).map(Harm::Unread));
                }
                Harm::Unfinished(node) => {
                    open.extend(
                        machine.awaited_by[node]
                            .iter()
                            .copied()
                            .map(Harm::Unstarted),
                    );
                    for copy in copies_written(process, node) {
                        let QueueCopy { reader, input, .. } = process.copies()[copy];
                        let intake = &machine.routine(reader).intake;
                        open.extend(process.readers(copy).iter().copied().map(Harm::Unfinished));
                        if intake.refuses_an_input() {
                            let is_later =
                                |other| other != input && intake.may_precede(input, other);
                            // Branches that both lie below the cycle run dry together.
                            let may_fill = |&copy: &usize| {
                                machine
                                    .writers(copy)
                                    .iter()
                                    .any(|&node| !self.downstream[node])
                            };
                            open.extend(
                                inputs(process, reader, is_later)
                                    .filter(may_fill)
                                    .map(Harm::Unread),
                            );
                        }
                    }
                }
                Harm::Unread(copy) if self.read_to_the_end[copy] => {}
                Harm::Unread(copy) => {
                    unread[copy] = true;
                    if process.queue_of(copy).can_block() {
                        let writers = machine.writers(copy).iter().copied();
                        open.extend(
                            writers
                                .filter(|&node| !self.must_finish[node])
                                .map(Harm::Stopped),
                        );
                    }
                }
            }
        }
        (stopped, unread)
    }

    /// Nodes of a lower rank move first. Those that the hang can do without come last, and the
    /// `staged` ones go one stage at a time. `blocks` says which copies can hold a writer up.
    fn ranks(
        &self,
        shape: &Shape,
        staged: &[bool],
        blocks: &[bool],
    ) -> Vec<(bool, bool, usize, u8)> {
        let process = self.machine.process;
        let needed = closure(process, self.on_cycle.iter().copied(), |node| {
            let drains = copies_written(process, node).filter(|&copy| blocks[copy]);
            drains
                .flat_map(|copy| process.readers(copy).iter().copied())
                .chain(above(process, node))
                .collect()
        });
        let (stages, any_staged) = (stages(process, shape, blocks), staged.contains(&true));
        let rank = |node: usize| {
            let is_source = process.nodes()[node].is_source();
            // Any other node only moves when it is fed.
            let has_a_store = is_source
                || self.machine.routine(node).holding == Holding::All
                || process
                    .wiring(node)
                    .inputs
                    .iter()
                    .any(|&copy| !blocks[copy]);
            let stage = match () {
                () if !has_a_store || !any_staged => 0,
                () if staged[node] => stages[node],
                () => usize::MAX,
            };
            let is_idle = is_source && !self.feeds[node] && !staged[node];
            (
                has_a_store && !needed[node],
                is_idle,
                stage,
                u8::from(is_source),
            )
        };
        (0..staged.len()).map(rank).collect()
    }
}

/// For each node, whether `next` leads to it from one of `start`.
fn closure(
    process: &Process,
    start: impl Iterator<Item = usize>,
    next: impl Fn(usize) -> Vec<usize>,
) -> Vec<bool> {
    let mut reached = vec![false; process.nodes().len()];
    let mut open: Vec<usize> = start.collect();
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            open.extend(next(node));
        }
    }
    reached
}

/// The copies that a node reads, at the positions that are `wanted`.
fn inputs(
    process: &Process,
    node: usize,
    wanted: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    let inputs = process.wiring(node).inputs.iter().enumerate();
    inputs.filter_map(move |(input, &copy)| wanted(input).then_some(copy))
}

/// The writers of those [`inputs`].
fn writers(
    process: &Process,
    node: usize,
    wanted: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    inputs(process, node, wanted).flat_map(|copy| process.queue_of(copy).writers.iter().copied())
}

fn readers(process: &Process, queue: usize) -> impl Iterator<Item = usize> {
    let copies = process.queues()[queue].copies.iter();
    copies.flat_map(|&copy| process.readers(copy).iter().copied())
}

fn copies_written(process: &Process, node: usize) -> impl Iterator<Item = usize> {
    let outputs = process.wiring(node).outputs.iter();
    outputs.flat_map(|&queue| process.queues()[queue].copies.iter().copied())
}

/// The nodes that `node` reads from or awaits.
fn above(process: &Process, node: usize) -> Vec<usize> {
    let awaited = process.wiring(node).after.iter().copied();
    writers(process, node, |_| true).chain(awaited).collect()
}

/// For each node, the most copies that cannot block on a path to it. A stage can run to its end
/// before the next begins.
fn stages(process: &Process, shape: &Shape, blocks: &[bool]) -> Vec<usize> {
    let mut stages = vec![0; process.nodes().len()];
    for &node in shape.downstream_first.iter().rev() {
        for copy in copies_written(process, node) {
            for &reader in process.readers(copy) {
                stages[reader] = stages[reader].max(stages[node] + usize::from(!blocks[copy]));
            }
        }
    }
    stages
}

/// For each queue, roughly how many nodes its rows keep busy until the data can drop them.
fn burdens(machine: &Machine, shape: &Shape) -> Vec<u64> {
    let process = machine.process;
    let mut burdens = vec![0_u64; process.queues().len()];
    for &index in &shape.downstream_first {
        let (routine, wiring) = (machine.routine(index), process.wiring(index));
        let onward = wiring.outputs.iter().map(|&queue| burdens[queue]);
        let onward = match routine.spread {
            _ if routine.stages.contains(&Stage::Sift) => 0,
            Spread::Routed => onward.min().unwrap_or(0),
            Spread::All | Spread::InTurn { .. } => onward.fold(0, u64::saturating_add),
        };
        for &copy in &wiring.inputs {
            let burden = &mut burdens[process.copies()[copy].queue];
            *burden = burden.saturating_add(onward).saturating_add(1);
        }
    }
    burdens
}
