//! What `sent` and `taken` both need to know of a node's outputs.
//!
//! Inside a thread, a row first *passes* the intake, is *emitted* after the stages and the hold, is
//! *written* to an output's open buffer, and is *sent* once that buffer is *due*.

use std::sync::Arc;

use forebay_model::machine::Machine;
use forebay_model::process::Queue;
use forebay_model::routine::{Spread, Stage, Window};

use super::boundaries::Boundaries;
use super::chain::{Chain, Link};
use super::scripts::{Script, Scripts};
use super::totals::{Most, Totals};
use super::wait::{Kind, Wait};

pub(super) struct Ports<'a> {
    pub machine: &'a Machine<'a>,
    pub scripts: &'a Scripts,
    pub totals: &'a Totals,
    /// For each queue that has groups.
    boundaries: Vec<Option<Arc<Boundaries>>>,
}

/// The rows in each full buffer of a queue. Those of a grouped one vary, so this says 1, of which
/// they are all multiples.
pub(super) fn full_rows(queue: &Queue) -> i128 {
    if queue.groups.is_empty() {
        queue.bufferlen.into()
    } else {
        1
    }
}

/// Whether a copy's rows are just those that one writer sent, in that writer's buffers.
pub(super) fn mirrors_one_writer(queue: &Queue) -> bool {
    queue.writers.len() <= 1 && !queue.drops && queue.initial == 0
}

impl<'a> Ports<'a> {
    pub fn new(machine: &'a Machine<'a>, scripts: &'a Scripts, totals: &'a Totals) -> Self {
        let boundaries = machine
            .cuts
            .iter()
            .map(|cuts| (cuts.lookahead > 0).then(|| Arc::new(Boundaries::new(cuts))))
            .collect();
        Self {
            machine,
            scripts,
            totals,
            boundaries,
        }
    }

    pub fn script(&self, node: usize) -> Option<&'a Script> {
        self.scripts[node].as_ref()
    }

    /// See [`Script::is_uneven`].
    pub fn is_uneven(&self, node: usize, output: usize) -> bool {
        self.script(node)
            .is_some_and(|script| script.is_uneven[output])
    }

    /// From the count of a lone thread's wait, the rows that it has received or written there.
    pub fn crossed(&self, node: usize, kind: Kind) -> Chain {
        Chain::default().add(match kind {
            Kind::Send {
                port,
                flushing: false,
            } => self.lookahead(node, port.output),
            _ => 0,
        })
    }

    pub fn threads(&self, node: usize) -> u32 {
        self.machine.process.nodes()[node].threads
    }

    pub fn queue(&self, node: usize, output: usize) -> &'a Queue {
        let process = self.machine.process;
        &process.queues()[process.wiring(node).outputs[output]]
    }

    /// The most rows that an input can ever give.
    pub fn total_of_input(&self, node: usize, input: usize) -> Most {
        let process = self.machine.process;
        self.totals.queues[process.copies()[process.wiring(node).inputs[input]].queue]
    }

    /// Where the buffers of an output end, if it has groups.
    pub fn cuts(&self, node: usize, output: usize) -> Option<&Arc<Boundaries>> {
        self.boundaries[self.machine.process.wiring(node).outputs[output]].as_ref()
    }

    /// The rows past a buffer's end that make it due. A grouped writer needs one, to see that the
    /// last group is whole.
    pub fn lookahead(&self, node: usize, output: usize) -> i128 {
        self.cuts(node, output).is_some().into()
    }

    /// The emitted rows that go to an output, where the outputs take turns.
    fn turn(&self, node: usize, output: usize) -> Option<Window> {
        let outputs = self.machine.process.wiring(node).outputs.len();
        match self.machine.routine(node).spread {
            Spread::InTurn { chunk } => Some(Window::turn(output, outputs, chunk)),
            Spread::All | Spread::Routed => None,
        }
    }

    /// Whether the data picks each row's output, so that one output tells nothing of another.
    pub fn is_routed(&self, node: usize) -> bool {
        match self.machine.routine(node).spread {
            Spread::Routed => true,
            Spread::All | Spread::InTurn { .. } => false,
        }
    }

    /// A number that the count of a wait is a multiple of.
    pub fn step(&self, node: usize, kind: Kind) -> i128 {
        let process = self.machine.process;
        match kind {
            Kind::Receive {
                input,
                ragged: false,
            } => full_rows(process.queue_of(process.wiring(node).inputs[input])),
            Kind::Send {
                port,
                flushing: false,
            } => full_rows(self.queue(node, port.output)),
            _ => 1,
        }
    }

    /// A wait with no edges yet.
    pub fn wait(&self, node: usize, kind: Kind) -> Wait {
        Wait {
            node,
            kind,
            alike: Vec::new(),
            threaded: self.threads(node) > 1,
            step: self.step(node, kind),
            edges: Vec::new(),
        }
    }

    /// Rounds rows down to the end of a full buffer: 120 to 100, where buffers have 50.
    pub fn down_to_cut(&self, rows: Chain, node: usize, output: usize) -> Chain {
        rows.then(self.cuts(node, output).cloned().map_or(
            Link::DownTo(full_rows(self.queue(node, output))),
            Link::DownToCut,
        ))
    }

    /// From the rows that a thread has emitted, those that it has written to an output.
    pub fn written(&self, emitted: Chain, node: usize, output: usize) -> Chain {
        let turn = self.turn(node, output).into_iter();
        turn.map(Stage::Pick)
            .map(Link::Through)
            .fold(emitted, Chain::then)
    }

    /// From the rows that a thread has written to an output, the fewest that it has emitted.
    pub fn emitted(&self, written: Chain, node: usize, output: usize) -> Chain {
        let turn = self.turn(node, output).into_iter();
        turn.map(Stage::Pick)
            .map(Link::Back)
            .fold(written, Chain::then)
    }

    /// From the rows that a thread has emitted, those in the buffers of an output that were due.
    pub fn in_due_buffers(&self, emitted: Chain, node: usize, output: usize) -> Chain {
        let written = self.written(emitted, node, output);
        self.down_to_cut(written.sub(self.lookahead(node, output)), node, output)
    }
}
