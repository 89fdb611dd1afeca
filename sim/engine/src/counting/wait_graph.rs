//! Lists the waits that could be on a cycle, and the edges between them.
//!
//! Draw the process as an undirected graph of nodes and copies. A *tie* is one of its edges: a node writes
//! a copy, reads one, or awaits a node. A *block* is a largest set of ties of which any two lie on a common
//! cycle (a biconnected component).
//!
//! **A hang has a cycle of waits inside one block.** Follow the waits from any hung node. They end among
//! nodes that wait only for each other. The blocks of that set form a tree, and in a block at the end of
//! the tree, each node has a wait within the block. So only edges within one block are made.
//!
//! **That block has a node that refuses an input.** Waits to send lead downstream, and the other waits lead
//! upstream. Where the process has no directed cycle, a cycle of waits must turn from one way to the other.
//! There, a node leaves an input full while it waits for another input, or for a node. Scripts can
//! form directed cycles, and then every block is kept.

use forebay_model::Process;
use forebay_model::graph::{blocks, components};
use forebay_model::machine::Machine;

use super::chain::Chain;
use super::ports::{Ports, full_rows};
use super::scripts::Scripts;
use super::sent::Partials;
use super::wait::{Edge, Kind, Port, Wait};
use crate::account::{Account, Exhausted};

use hashbrown::HashMap;

/// What making an edge costs, in steps. This also bounds their memory.
const STEPS_PER_EDGE: u64 = 8;
/// In a node with more ports, parallel queues share their waits.
const MOST_PORTS_APART: usize = 24;
/// So many of a wait's latest edges are compared with a new one, to find a repeat.
const EDGES_COMPARED: usize = 12;

/// An edge of the undirected graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tie {
    Writes { node: usize, copy: usize },
    Reads { node: usize, copy: usize },
    Awaits { node: usize, awaited: usize },
}

fn ports_of(process: &Process, node: usize) -> impl Iterator<Item = Port> + '_ {
    let outputs = process.wiring(node).outputs.iter().enumerate();
    outputs.flat_map(|(output, &queue)| {
        process.queues()[queue]
            .copies
            .iter()
            .map(move |&copy| Port { output, copy })
    })
}

/// The nodes in its `after`, and those that its script waits for.
fn awaited(process: &Process, node: usize) -> impl Iterator<Item = usize> + use<> {
    let wiring = process.wiring(node);
    let mut nodes = [&wiring.after[..], &wiring.directs].concat();
    nodes.sort_unstable();
    nodes.dedup();
    nodes.into_iter()
}

/// Each way from a node to one that reads it: the port, that reader, and the two ties between them.
fn crossings(process: &Process, node: usize) -> impl Iterator<Item = (Port, usize, [Tie; 2])> {
    ports_of(process, node).flat_map(move |port @ Port { copy, .. }| {
        process.readers(copy).iter().map(move |&reader| {
            (
                port,
                reader,
                [
                    Tie::Writes { node, copy },
                    Tie::Reads { node: reader, copy },
                ],
            )
        })
    })
}

/// The block of each tie that could carry a cycle of waits.
pub(super) fn blocks_of_ties(
    machine: &Machine,
    scripts: &Scripts,
    account: &mut Account,
) -> Result<HashMap<Tie, usize>, Exhausted> {
    let process = machine.process;
    let nodes = process.nodes().len();
    let mut ties = Vec::new();
    for node in 0..nodes {
        let (wiring, before) = (process.wiring(node), ties.len());
        ties.extend(
            ports_of(process, node)
                .map(|Port { copy, .. }| (Tie::Writes { node, copy }, (node, nodes + copy))),
        );
        ties.extend(
            wiring
                .inputs
                .iter()
                .map(|&copy| (Tie::Reads { node, copy }, (nodes + copy, node))),
        );
        ties.extend(
            awaited(process, node).map(|awaited| (Tie::Awaits { node, awaited }, (node, awaited))),
        );
        account.charge((ties.len() - before) as u64)?;
    }
    let (ties, edges): (Vec<Tie>, Vec<(usize, usize)>) = ties.into_iter().unzip();
    let blocks = blocks(nodes + process.copies().len(), &edges);
    let vertices = nodes + process.copies().len();
    let onward = ties.iter().zip(&edges).map(|(tie, &(from, to))| match tie {
        Tie::Awaits { .. } => (to, from),
        Tie::Writes { .. } | Tie::Reads { .. } => (from, to),
    });
    let has_cycle = !process.is_plain() && components(vertices, onward).len() < vertices;
    let mut block_of: HashMap<Tie, usize> = ties
        .into_iter()
        .zip(blocks)
        .filter_map(|(tie, block)| Some((tie, block?)))
        .collect();
    let refuses = |node: usize| match &scripts[node] {
        Some(script) => script.refuses_an_input(),
        None => {
            !process.wiring(node).after.is_empty()
                || machine.routine(node).intake.refuses_an_input()
        }
    };
    let refuses = Vec::from_iter((0..nodes).map(refuses));
    let risky: hashbrown::HashSet<usize> = block_of
        .iter()
        .filter(|(tie, _)| matches!(tie, Tie::Reads { node, .. } if refuses[*node]))
        .map(|(_, &block)| block)
        .collect();
    block_of.retain(|_, block| has_cycle || risky.contains(block));
    Ok(block_of)
}

pub(super) fn build(
    ports: &Ports,
    block_of: HashMap<Tie, usize>,
    downstream_first: &[usize],
    account: &mut Account,
) -> Result<Vec<Wait>, Exhausted> {
    let mut builder = Builder {
        ports,
        partials: Partials::new(ports, downstream_first),
        block_of,
        waits: Vec::new(),
        numbers: HashMap::new(),
        by_likeness: HashMap::new(),
        in_block: HashMap::new(),
    };
    let nodes = 0..ports.machine.process.nodes().len();
    nodes.clone().for_each(|node| builder.add_waits(node));
    for node in nodes {
        builder.add_edges_to(node, account)?;
    }
    Ok(builder.waits)
}

/// What the waits of one node at parallel queues have in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    node: usize,
    /// The wait, as if it were at the first port.
    kind: Kind,
    other_ends: &'a [usize],
    block: usize,
    step: i128,
}

struct Builder<'a> {
    ports: &'a Ports<'a>,
    partials: Partials,
    block_of: HashMap<Tie, usize>,
    waits: Vec<Wait>,
    numbers: HashMap<(usize, Kind), usize>,
    by_likeness: HashMap<Likeness<'a>, usize>,
    /// The waits of a node in a block.
    in_block: HashMap<(usize, usize), Vec<(usize, Kind)>>,
}

impl<'a> Builder<'a> {
    fn add_waits(&mut self, node: usize) {
        let process = self.ports.machine.process;
        let single = process.nodes()[node].threads == 1;
        for (input, &copy) in process.wiring(node).inputs.iter().enumerate() {
            self.add(
                node,
                Kind::Receive {
                    input,
                    ragged: false,
                },
                Tie::Reads { node, copy },
            );
            if single && full_rows(process.queue_of(copy)) > 1 {
                self.add(
                    node,
                    Kind::Receive {
                        input,
                        ragged: true,
                    },
                    Tie::Reads { node, copy },
                );
            }
        }
        for port in ports_of(process, node) {
            let (queue, tie) = (
                process.queue_of(port.copy),
                Tie::Writes {
                    node,
                    copy: port.copy,
                },
            );
            if queue.can_block() {
                self.add(
                    node,
                    Kind::Send {
                        port,
                        flushing: false,
                    },
                    tie,
                );
                if !single || queue.bufferlen > 1 || !queue.groups.is_empty() {
                    self.add(
                        node,
                        Kind::Send {
                            port,
                            flushing: true,
                        },
                        tie,
                    );
                }
            }
        }
        for awaited in awaited(process, node) {
            self.add(
                node,
                Kind::After { node: awaited },
                Tie::Awaits { node, awaited },
            );
        }
    }

    fn add(&mut self, node: usize, kind: Kind, tie: Tie) {
        let Some(&block) = self.block_of.get(&tie) else {
            return;
        };
        if (self.ports.script(node)).is_some_and(|script| !script.may_wait(kind)) {
            return;
        }
        let next = self.waits.len();
        let likeness = self.likeness(node, kind, block);
        let number = likeness.map_or(next, |likeness| {
            *self.by_likeness.entry(likeness).or_insert(next)
        });
        self.numbers.insert((node, kind), number);
        self.in_block
            .entry((node, block))
            .or_default()
            .push((number, kind));
        match self.waits.get_mut(number) {
            Some(first) => first.alike.push(kind),
            None => self.waits.push(self.ports.wait(node, kind)),
        }
    }

    /// With 500 queues between two nodes there would be a million edges, nearly all alike. So one wait
    /// stands for several, with the edges of them all. A lone thread is on a cycle only once, so each
    /// real cycle is still a cycle here.
    fn likeness(&self, node: usize, kind: Kind, block: usize) -> Option<Likeness<'a>> {
        let process = self.ports.machine.process;
        let wiring = process.wiring(node);
        let is_wide = wiring.inputs.len() + wiring.outputs.len() > MOST_PORTS_APART;
        (is_wide && self.ports.threads(node) == 1).then_some(())?;
        let step = self.ports.step(node, kind);
        let (kind, other_ends) = match kind {
            Kind::Receive { input, ragged } => (
                Kind::Receive { input: 0, ragged },
                &process.queue_of(wiring.inputs[input]).writers[..],
            ),
            Kind::Send {
                port: own,
                flushing,
            } => {
                let port = Port { output: 0, copy: 0 };
                (Kind::Send { port, flushing }, process.readers(own.copy))
            }
            Kind::After { .. } | Kind::Finished => return None,
        };
        Some(Likeness {
            node,
            kind,
            other_ends,
            block,
            step,
        })
    }

    /// The waits of `node` in the block of these ties, if they share one.
    fn waits_behind(
        &self,
        node: usize,
        ties: [Tie; 2],
        account: &mut Account,
    ) -> Result<Vec<(usize, Kind)>, Exhausted> {
        let [one, other] = ties.map(|tie| self.block_of.get(&tie));
        let waits = one
            .filter(|_| one == other)
            .and_then(|&block| self.in_block.get(&(node, block)))
            .cloned()
            .unwrap_or_default();
        account.charge(STEPS_PER_EDGE.strict_mul(waits.len() as u64).max(1))?;
        Ok(waits)
    }

    fn link(&mut self, node: usize, kind: Kind, edge: Edge) {
        if let Some(&from) = self.numbers.get(&(node, kind)) {
            let edges = &mut self.waits[from].edges;
            let mut latest = edges.iter().rev().take(EDGES_COMPARED);
            if !latest.any(|earlier| earlier.to == edge.to && earlier.chain == edge.chain) {
                edges.push(edge);
            }
        }
    }

    fn add_edges_to(&mut self, node: usize, account: &mut Account) -> Result<(), Exhausted> {
        self.add_receivers_of(node, account)?;
        self.add_sends_of(node, account)?;
        for awaited in awaited(self.ports.machine.process, node) {
            for (to, _) in
                self.waits_behind(awaited, [Tie::Awaits { node, awaited }; 2], account)?
            {
                self.link(
                    node,
                    Kind::After { node: awaited },
                    Edge {
                        to,
                        chain: Chain::zero(),
                        output: None,
                    },
                );
            }
        }
        Ok(())
    }

    /// The edges from those who wait for the rows of `node`, to its waits.
    fn add_receivers_of(&mut self, node: usize, account: &mut Account) -> Result<(), Exhausted> {
        let (ports, process) = (self.ports, self.ports.machine.process);
        let limited =
            ports_of(process, node).filter(|port| process.queue_of(port.copy).can_block());
        let stuck_in: hashbrown::HashSet<usize> = limited
            .filter_map(|Port { copy, .. }| self.block_of.get(&Tie::Writes { node, copy }).copied())
            .collect();
        for (port, reader, ties) in crossings(process, node) {
            let confined = stuck_in
                .iter()
                .all(|block| self.block_of.get(&ties[0]) == Some(block));
            let (input, output) = (process.input_of(reader, port.copy), Some(port.output));
            for (to, kind) in self.waits_behind(node, ties, account)? {
                // The reader finds the copy empty, so the writer is not stuck on that one.
                if !matches!(kind, Kind::Send { port: stuck, .. } if stuck == port) {
                    let sent = match ports.script(node) {
                        Some(script) => ports.sent_by_script(script, node, kind, port, account)?,
                        None => Some(ports.sent(node, kind, port, confined)),
                    };
                    let Some(sent) = sent else { continue };
                    let (chain, ragged) =
                        ports.received(sent, &self.partials, node, port.output, reader);
                    self.link(
                        reader,
                        Kind::Receive { input, ragged },
                        Edge { to, chain, output },
                    );
                }
            }
        }
        Ok(())
    }

    /// The edges from the sends of `node`, to the waits of their readers. Where readers share a copy,
    /// what one of them has taken is a lower bound on what all have.
    fn add_sends_of(&mut self, node: usize, account: &mut Account) -> Result<(), Exhausted> {
        let (ports, process) = (self.ports, self.ports.machine.process);
        for (port, reader, ties) in crossings(process, node) {
            if !process.queue_of(port.copy).can_block() {
                continue;
            }
            let input = process.input_of(reader, port.copy);
            for (to, kind) in self.waits_behind(reader, ties, account)? {
                let taken = match ports.script(reader) {
                    Some(script) => {
                        script.taken(kind, ports.crossed(reader, kind), input, account)?
                    }
                    None => ports.taken(reader, kind, input),
                };
                let Some(taken) = taken else {
                    continue;
                };
                for flushing in [false, true] {
                    let chain = ports.refused(taken.clone(), node, port.output, flushing);
                    self.link(
                        node,
                        Kind::Send { port, flushing },
                        Edge {
                            to,
                            chain,
                            output: None,
                        },
                    );
                }
            }
        }
        Ok(())
    }
}
