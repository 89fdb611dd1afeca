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
//! upstream. The process has no directed cycle, so a cycle of waits must turn from one way to the other.
//! There, a node leaves an input full while it waits for another input, or for a node.

use forebay_model::Process;
use forebay_model::graph::blocks;
use forebay_model::machine::Machine;

use super::chain::Chain;
use super::ports::{Ports, full_rows};
use super::sent::Partials;
use super::wait::{Edge, Kind, Port, Wait};
use crate::account::{Account, Exhausted};

use hashbrown::HashMap;

/// What making an edge costs, in steps. This also bounds their memory.
const STEPS_PER_EDGE: u64 = 8;

/// An edge of the undirected graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tie {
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
fn blocks_of_ties(
    machine: &Machine,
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
            wiring
                .after
                .iter()
                .map(|&awaited| (Tie::Awaits { node, awaited }, (node, awaited))),
        );
        account.charge((ties.len() - before) as u64)?;
    }
    let (ties, edges): (Vec<Tie>, Vec<(usize, usize)>) = ties.into_iter().unzip();
    let blocks = blocks(nodes + process.copies().len(), &edges);
    let mut block_of: HashMap<Tie, usize> = ties
        .into_iter()
        .zip(blocks)
        .filter_map(|(tie, block)| Some((tie, block?)))
        .collect();
    let refuses = |node: usize| {
        !process.wiring(node).after.is_empty() || machine.routine(node).intake.refuses_an_input()
    };
    let risky: hashbrown::HashSet<usize> = block_of
        .iter()
        .filter(|(tie, _)| matches!(tie, Tie::Reads { node, .. } if refuses(*node)))
        .map(|(_, &block)| block)
        .collect();
    block_of.retain(|_, block| risky.contains(block));
    Ok(block_of)
}

pub(super) fn build(
    ports: &Ports,
    downstream_first: &[usize],
    account: &mut Account,
) -> Result<Vec<Wait>, Exhausted> {
    let block_of = blocks_of_ties(ports.machine, account)?;
    let mut builder = Builder {
        ports,
        partials: Partials::new(ports, downstream_first),
        block_of,
        waits: Vec::new(),
        numbers: HashMap::new(),
        in_block: HashMap::new(),
    };
    let nodes = 0..ports.machine.process.nodes().len();
    nodes.clone().for_each(|node| builder.add_waits(node));
    for node in nodes {
        builder.add_edges_to(node, account)?;
    }
    Ok(builder.waits)
}

struct Builder<'a> {
    ports: &'a Ports<'a>,
    partials: Partials,
    block_of: HashMap<Tie, usize>,
    waits: Vec<Wait>,
    numbers: HashMap<(usize, Kind), usize>,
    /// The waits of a node in a block.
    in_block: HashMap<(usize, usize), Vec<(usize, Kind)>>,
}

impl Builder<'_> {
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
        for &awaited in &process.wiring(node).after {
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
        let number = self.waits.len();
        if self.numbers.try_insert((node, kind), number).is_ok() {
            self.in_block
                .entry((node, block))
                .or_default()
                .push((number, kind));
            self.waits.push(Wait {
                node,
                kind,
                threaded: self.ports.machine.process.nodes()[node].threads > 1,
                step: self.ports.step(node, kind),
                edges: Vec::new(),
            });
        }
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
            self.waits[from].edges.push(edge);
        }
    }

    fn add_edges_to(&mut self, node: usize, account: &mut Account) -> Result<(), Exhausted> {
        self.add_receivers_of(node, account)?;
        self.add_sends_of(node, account)?;
        for &awaited in &self.ports.machine.process.wiring(node).after {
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
                    let sent = ports.sent(node, kind, port, confined);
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
                let Some(taken) = ports.taken(reader, kind, input) else {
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
