//! What counting knows of scripts. It is all read from their [`Traffic`].
//!
//! Counting needs each hang to be a state at rest that has a cycle of waits. Three conditions give that:
//!
//! 1. Each cycle of a script takes a row or counts a round, and no row can lead back to the loop that
//!    took it. Then each queue gets only so many rows, and every run comes to rest.
//! 2. Nobody waits for the end of a channel whose writers have finished, and nothing panics. So a Go
//!    channel that needs a `close` must have one writing thread, which closes it once, after its last send.
//! 3. No node waits for itself, since a cycle of one wait would be overlooked.
//!
//! That leaves a writer whose reader has finished early. `abandoned` makes a cycle of those two.
//!
//! A wait of a script stands for all the points at which its thread can be stuck so, and a chain must hold
//! at each. An edge is left out where none of them fits: nobody waits for an output that the thread has
//! closed, or for room in an input that it has seen end or is waiting on. So a parent may feed its
//! child, close the pipe, and then wait for the nodes that read the child's output.
//!
//! The threads of one script can be at different points. Of those nothing is assumed, but that a copy
//! is not both empty and full.

use forebay_model::graph::components;
use forebay_model::machine::{Ending, Machine, Stop, Traffic, Work};
use forebay_model::routine::Stage;
use hashbrown::HashMap;

use super::chain::{Chain, Link};
use super::rates::{Rate, rate};
use super::totals::Supply;
use super::wait::Kind;
use crate::account::{Account, Exhausted};

/// A wait of a script, without the copy of a send or the raggedness of a receive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stuck {
    Receiving(usize),
    Sending { output: usize, flushing: bool },
    After(usize),
    Finished,
}

pub(super) struct Script {
    traffic: Traffic,
    threads: u32,
    /// For each way to be stuck, its points, each with the rows that the step there may have moved.
    points: HashMap<Stuck, Vec<(usize, u64)>>,
    /// For each output, whether a partial buffer can be followed by more. Its counts are then no
    /// multiples of anything, so all its sends count as flushing.
    pub is_uneven: Vec<bool>,
    /// The inputs that each loop takes from, and the outputs that it writes. Nested loops are one.
    loops: Vec<(Vec<usize>, Vec<usize>)>,
}

/// For each node, its script if it has one.
pub(super) type Scripts = Vec<Option<Script>>;

/// An error also where the process does not meet the conditions above.
pub(super) fn read(machine: &Machine, account: &mut Account) -> Result<Scripts, Exhausted> {
    let process = machine.process;
    let (nodes, mut scripts) = (process.nodes(), Vec::new());
    // The vertices are the queues, and then each loop. A node with keys is one loop.
    let (mut vertices, mut feeds) = (process.queues().len(), Vec::new());
    for (node, keys) in nodes.iter().enumerate() {
        let wiring = process.wiring(node);
        let writes = |&copy: &usize| machine.writers(copy).binary_search(&node).is_ok();
        if machine.awaited_by[node].contains(&node) || wiring.inputs.iter().any(writes) {
            return Err(Exhausted);
        }
        let script = match keys.script {
            Some(_) => Some(Script::new(machine, node, account).ok_or(Exhausted)?),
            None => None,
        };
        let all = |ports: &[usize]| Vec::from_iter(0..ports.len());
        let whole = [(all(&wiring.inputs), all(&wiring.outputs))];
        for (inputs, outputs) in script.as_ref().map_or(&whole[..], |script| &script.loops) {
            let read = |&input: &usize| process.copies()[wiring.inputs[input]].queue;
            feeds.extend(inputs.iter().map(|input| (read(input), vertices)));
            feeds.extend(
                outputs
                    .iter()
                    .map(|&output| (vertices, wiring.outputs[output])),
            );
            vertices += 1;
        }
        scripts.push(script);
    }
    let comes_to_rest = process.is_plain() || components(vertices, feeds).len() == vertices;
    let all_end = (0..process.queues().len()).all(|queue| acts_as_a_queue(machine, queue));
    (comes_to_rest && all_end)
        .then_some(scripts)
        .ok_or(Exhausted)
}

/// A channel does if it has both ends, and ends once its writers have closed it or finished. With
/// capacity 0 it is full while a sender waits, and empty while a receiver does, but never both at rest.
fn acts_as_a_queue(machine: &Machine, index: usize) -> bool {
    let (nodes, queue) = (machine.process.nodes(), &machine.process.queues()[index]);
    let has_both_ends =
        || !queue.writers.is_empty() && !machine.readers(queue.copies[0]).is_empty();
    match machine.endings[index] {
        Ending::Queue => true,
        Ending::Shares | Ending::GoWriters => has_both_ends(),
        Ending::GoClose => {
            has_both_ends()
                && matches!(queue.writers[..], [writer] if nodes[writer].threads == 1)
                && machine.closers[index]
                    .iter()
                    .all(|closer| *closer == queue.writers[0])
                && !machine.closers[index].is_empty()
        }
    }
}

impl Script {
    fn new(machine: &Machine, node: usize, account: &mut Account) -> Option<Self> {
        let (process, wiring) = (machine.process, machine.process.wiring(node));
        let traffic = machine.programs[node].traffic()?;
        let ports = wiring.inputs.len() + wiring.outputs.len();
        (account.charge_counters(traffic.legs.len() * (64 + ports / 16))).ok()?;
        let threads = process.nodes()[node].threads;
        let mut is_uneven = vec![threads > 1; wiring.outputs.len()];
        for point in &traffic.points {
            match &point.stop {
                Stop::Flush {
                    outputs,
                    last: false,
                } => outputs.clone().for_each(|output| {
                    is_uneven[output] |= process.queues()[wiring.outputs[output]].bufferlen > 1
                }),
                Stop::End => {
                    let stays_open =
                        |output: usize| machine.endings[wiring.outputs[output]] == Ending::GoClose;
                    (!point.closed.zeroes().any(stays_open)).then_some(())?
                }
                _ => {}
            }
        }
        (!may_spin(&traffic)).then(|| Self {
            points: stuck_points(&traffic, &is_uneven),
            loops: loops(&traffic),
            traffic,
            threads,
            is_uneven,
        })
    }

    fn points(&self, kind: Kind) -> &[(usize, u64)] {
        let stuck = match kind {
            Kind::Receive { input, .. } => Stuck::Receiving(input),
            Kind::Send { port, flushing } => Stuck::Sending {
                output: port.output,
                flushing,
            },
            Kind::After { node } => Stuck::After(node),
            Kind::Finished => Stuck::Finished,
        };
        self.points.get(&stuck).map_or(&[], Vec::as_slice)
    }

    pub fn may_wait(&self, kind: Kind) -> bool {
        !self.points(kind).is_empty()
    }

    /// Whether it can finish before this input has ended.
    pub fn may_abandon(&self, input: usize) -> bool {
        self.ends_abandoning(input).next().is_some()
    }

    /// Whether the input `other` has ended wherever it does so.
    pub fn ends_before_abandoning(&self, other: usize, input: usize) -> bool {
        (self.ends_abandoning(input)).all(|(point, _)| self.traffic.points[point].ended[other])
    }

    fn ends_abandoning(&self, input: usize) -> impl Iterator<Item = (usize, u64)> {
        let ends = self.points(Kind::Finished).iter().copied();
        ends.filter(move |end| !self.traffic.points[end.0].ended[input])
    }

    /// From the rows used of an `other` input, if one is given, those of an input that it has abandoned.
    pub fn taken_by_its_end(
        &self,
        other: Option<usize>,
        input: usize,
        account: &mut Account,
    ) -> Result<Chain, Exhausted> {
        let ends = Vec::from_iter(self.ends_abandoning(input));
        let x = |work| other.map_or(0, |other| most_taken(work, other));
        self.chain(
            Chain::default(),
            x,
            |work| least_taken(work, &[input]),
            &ends,
            account,
        )
    }

    /// Whether it can wait for rows or for a node, and leave another input unread meanwhile.
    pub fn refuses_an_input(&self) -> bool {
        self.traffic.points.iter().any(|point| match &point.stop {
            Stop::Receive { inputs, .. } => inputs.len() < point.ended.count_zeroes(..),
            Stop::After(_) => !point.ended.is_full(),
            Stop::Nothing | Stop::Send { .. } | Stop::Flush { .. } | Stop::End => false,
        })
    }

    /// From the rows that have crossed the port of `kind`, those used of an input that is full.
    pub fn taken(
        &self,
        kind: Kind,
        crossed: Chain,
        input: usize,
        account: &mut Account,
    ) -> Result<Option<Chain>, Exhausted> {
        let fits = |point: usize| {
            let point = &self.traffic.points[point];
            let awaits = |inputs: &[usize]| inputs.binary_search(&input).is_ok();
            !point.ended[input]
                && !matches!(&point.stop, Stop::Receive { inputs, .. } if awaits(inputs))
        };
        match kind {
            Kind::Receive { input: own, .. } if own == input => Ok(None),
            _ => self.at_wait(
                kind,
                crossed,
                fits,
                |work| least_taken(work, &[input]),
                account,
            ),
        }
    }

    /// From the same, the rows written to an output that it has not closed.
    pub fn written(
        &self,
        kind: Kind,
        crossed: Chain,
        output: usize,
        account: &mut Account,
    ) -> Result<Option<Chain>, Exhausted> {
        let fits = |point: usize| !self.traffic.points[point].closed[output];
        self.at_wait(kind, crossed, fits, |work| written(work, output), account)
    }

    /// A chain to the count that `y` adds to, at those points of `kind` that fit. `None` if none does.
    fn at_wait(
        &self,
        kind: Kind,
        crossed: Chain,
        fits: impl Fn(usize) -> bool,
        y: impl Fn(Work) -> u64,
        account: &mut Account,
    ) -> Result<Option<Chain>, Exhausted> {
        let fits = |end: &(usize, u64)| self.threads > 1 || fits(end.0);
        let ends = Vec::from_iter(self.points(kind).iter().copied().filter(fits));
        let x = |work: Work| match kind {
            Kind::Receive { input, .. } => most_taken(work, input),
            Kind::Send { port, .. } => written(work, port.output),
            Kind::After { .. } | Kind::Finished => 0,
        };
        (!ends.is_empty())
            .then(|| self.chain(crossed, x, y, &ends, account))
            .transpose()
    }

    /// Goes on from a chain to the count that `x` adds to, to that of `y`. See [`rate`].
    fn chain(
        &self,
        to_x: Chain,
        x: impl Fn(Work) -> u64,
        y: impl Fn(Work) -> u64,
        ends: &[(usize, u64)],
        account: &mut Account,
    ) -> Result<Chain, Exhausted> {
        if self.threads > 1 {
            return Ok(Chain::zero());
        }
        let line = match rate(&self.traffic, x, y, ends, account)? {
            Rate::Above(line) => line,
            Rate::Bounded { least_y, .. } => return Ok(Chain::zero().add(least_y)),
        };
        // These links keep track of multiples, which `Link::Above` would forget.
        let times = |factor: i128| {
            u64::try_from(factor)
                .map(Stage::Times)
                .map_err(|_| Exhausted)
        };
        let scaled = to_x.then(Link::Through(times(line.slope)?));
        Ok(scaled
            .add(line.offset)
            .then(Link::Back(times(line.divisor)?)))
    }

    /// How many rows all threads can ever write to an output.
    pub fn supply(&self, output: usize, account: &mut Account) -> Result<Supply, Exhausted> {
        let loops = self.loops.iter();
        let feeding = loops.filter(|(_, outputs)| outputs.binary_search(&output).is_ok());
        let mut inputs = Vec::from_iter(feeding.flat_map(|(inputs, _)| inputs).copied());
        inputs.sort_unstable();
        inputs.dedup();
        let anywhere = Vec::from_iter((0..self.traffic.points.len()).map(|point| (point, 0)));
        let (x, y) = (
            |work| written(work, output),
            |work| least_taken(work, &inputs),
        );
        Ok(match rate(&self.traffic, x, y, &anywhere, account)? {
            Rate::Bounded { most_x, .. } => Supply::Fixed(most_x.strict_mul(self.threads.into())),
            Rate::Above(line) => Supply::Fed(inputs, line.shared(self.threads, 0)),
        })
    }
}

fn written(work: Work, wanted: usize) -> u64 {
    match work {
        Work::Writes { output, rows } if output == wanted => rows,
        _ => 0,
    }
}

fn most_taken(work: Work, wanted: usize) -> u64 {
    match work {
        Work::Takes { input, most, .. } if input == wanted => most,
        _ => 0,
    }
}

/// `wanted` are inputs, in order.
fn least_taken(work: Work, wanted: &[usize]) -> u64 {
    match work {
        Work::Takes { input, least, .. } if wanted.binary_search(&input).is_ok() => least,
        _ => 0,
    }
}

/// Whether some cycle neither takes a row nor counts a round.
fn may_spin(traffic: &Traffic) -> bool {
    let legs = traffic.legs.iter();
    let free = legs.filter(|leg| matches!(leg.work, Work::Nothing | Work::Writes { .. }));
    let points = traffic.points.len();
    free.clone().any(|leg| leg.from == leg.to)
        || components(points, free.map(|leg| (leg.from, leg.to))).len() < points
}

fn loops(traffic: &Traffic) -> Vec<(Vec<usize>, Vec<usize>)> {
    let legs = traffic.legs.iter().map(|leg| (leg.from, leg.to));
    let sets = components(traffic.points.len(), legs);
    let mut set_of = vec![0; traffic.points.len()];
    for (number, set) in sets.iter().enumerate() {
        set.iter().for_each(|&point| set_of[point] = number);
    }
    let mut loops = vec![(Vec::new(), Vec::new()); sets.len()];
    for leg in (traffic.legs.iter()).filter(|leg| set_of[leg.from] == set_of[leg.to]) {
        match leg.work {
            Work::Takes { input, .. } => loops[set_of[leg.to]].0.push(input),
            Work::Writes { output, .. } => loops[set_of[leg.to]].1.push(output),
            Work::Nothing | Work::Counts => {}
        }
    }
    loops.retain(|(_, outputs)| !outputs.is_empty());
    loops.iter_mut().for_each(|entry| entry.1.sort_unstable());
    loops
}

fn stuck_points(traffic: &Traffic, is_uneven: &[bool]) -> HashMap<Stuck, Vec<(usize, u64)>> {
    let mut points: HashMap<Stuck, Vec<(usize, u64)>> = HashMap::new();
    for (number, point) in traffic.points.iter().enumerate() {
        let mut add =
            |stuck: Stuck, rows: u64| points.entry(stuck).or_default().push((number, rows));
        let sending = |output: usize, flushing: bool| Stuck::Sending { output, flushing };
        match point.stop {
            Stop::Receive { ref inputs, so_far } => {
                (inputs.iter()).for_each(|&input| add(Stuck::Receiving(input), so_far))
            }
            Stop::Send { output, rows } => add(sending(output, is_uneven[output]), rows),
            Stop::Flush { ref outputs, .. } => (outputs.clone())
                .filter(|&output| !point.closed[output])
                .for_each(|output| add(sending(output, true), 0)),
            Stop::After(ref nodes) => nodes.iter().for_each(|&node| add(Stuck::After(node), 0)),
            Stop::End => add(Stuck::Finished, 0),
            Stop::Nothing => {}
        }
    }
    points
}
