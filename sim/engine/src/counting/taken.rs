//! The chains for a wait to send: how many rows must the reader have taken?
//!
//! A writer is stuck on a copy only after sending it a full limit more than the reader has taken.
//! And a reader that is itself stuck in a send has taken the rows for that send. If it passes each row
//! on and is stuck with its row 200, then with a limit of 1,000 its writer is past row 1,200.

use std::sync::Arc;

use forebay_model::routine::{Holding, Intake};

use super::chain::{Chain, Link};
use super::line::Line;
use super::ports::{Ports, full_rows, mirrors_one_writer};
use super::totals::{Most, sum};
use super::wait::{Kind, Port};

impl Ports<'_> {
    /// The rows that `node`, waiting as `kind`, has taken from an input that is full. Such an input
    /// has not ended, so this is `None` for a wait that comes only after its end.
    pub fn taken(&self, node: usize, kind: Kind, input: usize) -> Option<Chain> {
        match kind {
            Kind::After { .. } => Some(Chain::zero()),
            Kind::Receive { input: awaited, .. } if awaited == input => None,
            Kind::Receive { input: awaited, .. } => match &self.machine.routine(node).intake {
                Intake::Make => None,
                // Of this phase it would take the rows, and earlier phases are over.
                Intake::Phases(phases) => {
                    (phases.turn_of(input) > phases.turn_of(awaited)).then(Chain::zero)
                }
                // Each round took a row from both, and this round has one from each earlier input.
                Intake::Zip => Some(Chain::default().add(input < awaited)),
                Intake::Merge => Some(Chain::zero().add(input < awaited)),
            },
            Kind::Send { flushing: true, .. } | Kind::Finished => None,
            Kind::Send { port, .. } => {
                self.share_of_input(self.passed_while_sending(node, port)?, node, input)
            }
        }
    }

    /// Works back through the stages, from the rows sent to the rows that passed. `None` if the node
    /// sends nothing while it still reads.
    fn passed_while_sending(&self, node: usize, stuck: Port) -> Option<Chain> {
        let (routine, threads) = (self.machine.routine(node), self.threads(node));
        let Holding::Rows(held) = routine.holding else {
            return None;
        };
        if routine
            .stages
            .iter()
            .any(|stage| stage.ceiling(threads) == Some(0))
        {
            return None;
        }
        let written = Chain::default().add(self.lookahead(node, stuck.output));
        let emitted = self.emitted(written, node, stuck.output);
        let back = routine.stages.iter().rev().copied().map(Link::Back);
        let by_one = back.fold(emitted.add(held), Chain::then);
        if threads == 1 {
            return Some(by_one);
        }
        // An input is full, so no thread waits to receive: all are stuck in sends. If only this port
        // can block, each of them is stuck here, with a buffer of its own.
        let queue = self.queue(node, stuck.output);
        let ports: usize = (0..self.machine.process.wiring(node).outputs.len())
            .map(|output| self.queue(node, output))
            .filter(|queue| queue.can_block())
            .map(|queue| queue.copies.len())
            .sum();
        let busy = if ports == 1 { threads } else { 1 };
        let in_other_hands = i128::from(busy.strict_sub(1)).strict_mul(queue.bufferlen.into());
        let by_all = Line::under(&by_one, full_rows(queue)).shared(threads, busy);
        Some(
            Chain::default()
                .add(in_other_hands)
                .then(Link::Above(by_all)),
        )
    }

    /// Of the rows that have `passed` in a node, those that came from one input. That is all of them,
    /// less the most that the other inputs can have given by then.
    fn share_of_input(&self, passed: Chain, node: usize, input: usize) -> Option<Chain> {
        let (process, intake) = (self.machine.process, &self.machine.routine(node).intake);
        // No row passes until such an input has ended.
        if !intake.use_of(input).passes() {
            return None;
        }
        let inputs = &process.wiring(node).inputs;
        let gives_too = |&other: &usize| {
            other != input && intake.may_precede(other, input) && intake.use_of(other).passes()
        };
        let total = |other: usize| self.total_of_input(node, other);
        let from_others = match intake {
            // Each row that passed took one from every input that has not ended.
            Intake::Zip => Some(0),
            Intake::Make | Intake::Phases(_) | Intake::Merge => {
                sum((0..inputs.len()).filter(gives_too).map(total))
            }
        };
        Some(less(passed, from_others))
    }

    /// From the rows `taken` from a copy, the count of a wait to send to it. The buffer that waits
    /// would pass the limit, so with it the writers are at least `limit + 1` rows ahead.
    pub fn refused(&self, taken: Chain, node: usize, output: usize, flushing: bool) -> Chain {
        let queue = self.queue(node, output);
        // In a line it may be another's buffer that does not fit. With a limit of 1,000 and buffers
        // of up to 50 rows, 951 are waiting then, as if the limit were that.
        let shortfall = if queue.has_line {
            queue.largest_buffer().strict_sub(1)
        } else {
            0
        };
        let least = u64::from(!queue.is_rendezvous());
        let limit = i128::from(queue.limit.saturating_sub(shortfall).max(least));
        let len = full_rows(queue);
        let (ahead, single) = (limit.strict_add(1), self.threads(node) == 1);
        match self.cuts(node, output) {
            // The other writers and the initial rows may account for some of that.
            _ if !mirrors_one_writer(queue) => {
                let all = self.totals.queues[self.machine.process.wiring(node).outputs[output]];
                let own = self.totals.written[node][output];
                let from_others = all.zip(own).map(|(all, written)| all.strict_sub(written));
                less(taken.add(ahead), from_others).then(Link::UpTo(if flushing { 1 } else { len }))
            }
            _ if self.is_uneven(node, output) => taken.add(ahead),
            Some(cuts) if single => taken.then(Link::Overfill {
                cuts: Arc::clone(cuts),
                limit,
                partial: flushing,
            }),
            // Rows are taken and sent in whole buffers.
            None if !flushing => taken.then(Link::UpTo(len)).add(ahead).then(Link::UpTo(len)),
            // The buffer that waits is partial, so the count is no multiple of `len`.
            None if single => taken
                .then(Link::UpTo(len))
                .add(ahead)
                .add(ahead.rem_euclid(len) == 0),
            _ => taken.add(ahead),
        }
    }
}

/// Without a most to subtract, nothing is known but zero.
fn less(chain: Chain, rows: Most) -> Chain {
    rows.map_or_else(Chain::zero, |rows| chain.sub(rows))
}
