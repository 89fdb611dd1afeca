//! The chains for a wait to receive: how many rows must the writer have sent?
//!
//! A reader waits only on an empty copy, so it has taken all that was sent. And a writer that is
//! stuck somewhere else has sent what it had. If it has read 120 rows, passes each on, and fills
//! buffers of 50, then it has sent 100.

use forebay_model::routine::{Holding, Spread, Stage};
use num_integer::Integer;

use super::chain::{Chain, HUGE, Link};
use super::line::Line;
use super::ports::{Ports, full_rows, mirrors_one_writer};
use super::scripts::Script;
use super::totals::Uncounted;
use super::wait::{Kind, Port};
use crate::account::{Account, Exhausted};

/// From the count of a node's wait, a lower bound on the rows that it has sent to a copy.
pub(super) struct Sent {
    chain: Chain,
    /// Whether partial buffers may be among them.
    ragged: bool,
}

/// For each node and output, the most partial buffers that it ever sends.
pub(super) struct Partials(Vec<Vec<i128>>);

impl Partials {
    pub fn new(ports: &Ports, downstream_first: &[usize]) -> Self {
        let process = ports.machine.process;
        let mut partials = vec![Vec::new(); downstream_first.len()];
        let queues = process.queues().iter();
        let mut in_queue: Vec<i128> = queues.map(|queue| (queue.initial > 0).into()).collect();
        let mut uncounted = Uncounted::new(process);
        for &node in downstream_first.iter().rev() {
            let wiring = process.wiring(node);
            let inputs = wiring.inputs.iter();
            let received = inputs
                .map(|&copy| process.copies()[copy].queue)
                .map(|queue| {
                    if uncounted.writes(queue) {
                        HUGE
                    } else {
                        in_queue[queue]
                    }
                })
                .fold(0, i128::saturating_add);
            uncounted.count(&wiring.outputs);
            // Each thread sends one at its end, unless all its rows went in full buffers.
            let threads = i128::from(ports.threads(node));
            for (output, &queue) in wiring.outputs.iter().enumerate() {
                let most = match ports.stays_full(node, output) {
                    _ if ports.is_uneven(node, output) => HUGE,
                    true => received.min(threads),
                    false => threads,
                };
                partials[node].push(most);
                in_queue[queue] = in_queue[queue].saturating_add(most);
            }
        }
        Self(partials)
    }
}

impl Ports<'_> {
    /// Whether a thread that gets only full buffers sends only full ones. One that passes on
    /// buffers of 100 as buffers of 50 does.
    fn stays_full(&self, node: usize, output: usize) -> bool {
        let (process, routine) = (self.machine.process, self.machine.routine(node));
        let (queue, inputs) = (self.queue(node, output), process.wiring(node).inputs.iter());
        let unit_in = inputs
            .map(|&copy| full_rows(process.queue_of(copy)))
            .fold(0, |unit: i128, rows| unit.gcd(&rows));
        let unit_out = routine
            .stages
            .iter()
            .try_fold(unit_in, |unit, stage| match *stage {
                Stage::Times(factor) => unit.checked_mul(factor.into()),
                Stage::Skip(_) | Stage::Take(_) | Stage::Pick(_) | Stage::Sift => None,
            });
        unit_in > 0
            && self.script(node).is_none()
            && !routine.intake.refuses_an_input()
            && routine.spread == Spread::All
            && queue.groups.is_empty()
            && unit_out.is_some_and(|unit| unit.is_multiple_of(&full_rows(queue)))
    }

    /// The rows that `node`, waiting as `kind`, has sent to the port `to`.
    ///
    /// The threads of a node can be in different waits. `kind` is then the send that is stuck closest
    /// before `to`, in the order of the ports, or a receive if no send is stuck. That choice is open
    /// only if the node is `confined`: all its sends that can stick lie in the block of `to`.
    /// Otherwise some thread may be stuck elsewhere with rows in hand, and less is known.
    pub fn sent(&self, node: usize, kind: Kind, to: Port, confined: bool) -> Sent {
        let single = self.threads(node) == 1;
        let (chain, ragged) = match kind {
            Kind::Receive { input, .. } if single => {
                (self.sent_while_receiving(node, input, to.output), false)
            }
            Kind::Receive { input, .. } if confined => {
                let by_one = self.sent_while_receiving(node, input, to.output);
                let by_one = by_one.up_to(self.total_of_input(node, input));
                (
                    self.across_threads(&by_one, self.step(node, kind), node, to.output),
                    false,
                )
            }
            Kind::Send { port, flushing } if single => (
                self.sent_while_sending(node, port, flushing, to),
                flushing && to < port,
            ),
            Kind::Send { port, flushing } => (
                self.sent_by_threads_sending(node, port, to, confined),
                flushing,
            ),
            Kind::Receive { .. } | Kind::After { .. } | Kind::Finished => (Chain::zero(), false),
        };
        Sent { chain, ragged }
    }

    /// The same for a script. `None` if it has closed that output wherever it waits so.
    pub fn sent_by_script(
        &self,
        script: &Script,
        node: usize,
        kind: Kind,
        to: Port,
        account: &mut Account,
    ) -> Result<Option<Sent>, Exhausted> {
        let Some(written) = script.written(kind, self.crossed(node, kind), to.output, account)?
        else {
            return Ok(None);
        };
        let (is_uneven, len) = (
            self.is_uneven(node, to.output),
            self.queue(node, to.output).bufferlen,
        );
        let chain = match kind {
            _ if self.threads(node) > 1 => Chain::zero(),
            // Another copy of the same queue lacks the waiting buffer at most.
            Kind::Send { port, .. } if port.output == to.output && is_uneven => {
                Chain::default().sub(len)
            }
            Kind::Send { port, flushing } if port.output == to.output => {
                self.sent_while_sending(node, port, flushing, to)
            }
            // Whenever it last flushed, its open buffer is not full.
            _ if is_uneven => written.sub(len.strict_sub(1)),
            _ => self.in_due_buffers(written, node, to.output),
        };
        let ragged = is_uneven || matches!(kind, Kind::Send { port, flushing: true } if to < port);
        Ok(Some(Sent { chain, ragged }))
    }

    /// Turns a bound for one thread into one for all, which share the rows in an unknown way. Each
    /// may sit on a partial buffer: 4 threads with buffers of 50 may keep 196 rows back. None has
    /// flushed, so what they did send is whole buffers.
    fn across_threads(&self, by_one: &Chain, step: i128, node: usize, output: usize) -> Chain {
        let by_all = Line::under(by_one, step).shared(self.threads(node), 0);
        Chain::default()
            .then(Link::Above(by_all))
            .then(Link::UpTo(full_rows(self.queue(node, output))))
    }

    /// A thread asks for more rows only once it has dealt with all that it got. So the rows of that
    /// input have been through the stages, and each buffer that they filled was sent.
    fn sent_while_receiving(&self, node: usize, input: usize, output: usize) -> Chain {
        let routine = self.machine.routine(node);
        let Holding::Rows(held) = routine.holding else {
            return Chain::zero();
        };
        if self.is_routed(node) || !routine.intake.use_of(input).passes() {
            return Chain::zero();
        }
        let stages = routine.stages.iter().copied().map(Link::Through);
        let emitted = stages.fold(Chain::default(), Chain::then).sub(held);
        self.in_due_buffers(emitted, node, output)
    }

    /// A lone thread is `stuck` at one port. It serves its ports in order, so those before have had
    /// the row that it is writing, and those after have not.
    fn sent_while_sending(&self, node: usize, stuck: Port, flushing: bool, to: Port) -> Chain {
        if stuck.output == to.output {
            // An earlier copy of the same queue has the waiting buffer. A later one has all but it.
            return if to < stuck {
                Chain::default()
            } else {
                self.down_to_cut(Chain::default().sub(1), node, to.output)
            };
        }
        if self.is_routed(node) {
            return Chain::zero();
        }
        let lookahead = if flushing {
            0
        } else {
            self.lookahead(node, stuck.output)
        };
        let emitted = self.emitted(Chain::default().add(lookahead), node, stuck.output);
        match (flushing, to < stuck) {
            // An earlier output has been flushed, so it got its partial buffer too.
            (true, true) => self.written(emitted, node, to.output),
            // The row that made the stuck buffer due has not reached later outputs.
            (false, false) => self.in_due_buffers(emitted.sub(1), node, to.output),
            _ => self.in_due_buffers(emitted, node, to.output),
        }
    }

    /// The same for several threads, of which at least one is `stuck` at that port.
    fn sent_by_threads_sending(&self, node: usize, stuck: Port, to: Port, confined: bool) -> Chain {
        let (from, target) = (self.queue(node, stuck.output), self.queue(node, to.output));
        let cut_alike = self.machine.routine(node).spread == Spread::All
            && (from.bufferlen, &from.groups) == (target.bufferlen, &target.groups);
        if stuck.output == to.output || cut_alike {
            // The same buffers pass both ports. An earlier port has had them all. A later one lacks
            // only the buffer that waits, provided that no thread is stuck between the two.
            if to < stuck {
                return Chain::default();
            } else if confined {
                let cuts = self.cuts(node, to.output);
                return Chain::default().sub(cuts.map_or(full_rows(target), |cuts| cuts.longest));
            }
        }
        if self.is_routed(node) && stuck.output != to.output {
            return Chain::zero();
        }
        let emitted = self.emitted(Chain::default(), node, stuck.output).sub(1);
        let by_one = self.in_due_buffers(emitted, node, to.output);
        Chain::default().then(Link::Above(
            Line::under(&by_one, 1).shared(self.threads(node), 0),
        ))
    }

    /// From the rows that the `output` of `writer` has sent to a copy, the count of its reader's
    /// wait. Also says whether that wait is the ragged one.
    pub fn received(
        &self,
        sent: Sent,
        partials: &Partials,
        writer: usize,
        output: usize,
        reader: usize,
    ) -> (Chain, bool) {
        let queue = self.queue(writer, output);
        let len = full_rows(queue);
        let is_shared = self.machine.readers(queue.copies[0]).len() > 1;
        // Any of the rows may have been dropped, or taken by another reader.
        let chain = if queue.drops || queue.split || is_shared {
            Chain::zero()
        } else {
            sent.chain
        };
        if self.threads(reader) == 1 {
            return (
                chain,
                len > 1 && (sent.ragged || !mirrors_one_writer(queue)),
            );
        }
        // Several threads count only the rows that came in full buffers.
        let partials = if sent.ragged {
            partials.0[writer][output]
        } else {
            0
        };
        let in_partials = partials.saturating_mul(len.strict_sub(1));
        (
            chain.sub(in_partials.min(HUGE)).then(Link::UpTo(len)),
            false,
        )
    }
}
