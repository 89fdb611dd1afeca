//! Carries the rows that the machine only counts, so that they can be timed.

use std::time::Duration;

use forebay::{Buffer, Stats};
use forebay_model::machine::{Request, Want};

use super::waitlist::Call;
use crate::run::outlet::Row;
use crate::run::shared::Shared;
use crate::run::wiring::Ends;

const SAME_RULE: &str = "a real queue admits and holds what the machine's copy does";

pub(super) struct Buffers<'a> {
    /// For each copy. Nobody waits on one or closes it.
    queues: &'a [Ends],
    /// For each copy, how long senders and receivers have slept.
    blocked: Vec<[Duration; 2]>,
    shared: &'a Shared,
}

impl<'a> Buffers<'a> {
    pub fn new(queues: &'a [Ends], shared: &'a Shared) -> Self {
        Self {
            queues,
            blocked: vec![Default::default(); queues.len()],
            shared,
        }
    }

    /// Takes from a sender the buffer that it has sent. `None` if there is no room for a select's row.
    pub fn cut(&self, call: &mut Call, copy: usize, rows: u64) -> Option<Buffer<Row>> {
        let outlet = call.outlets.iter_mut().find(|outlet| outlet.feeds(copy));
        let outlet = outlet.expect("a thread writes only its own outputs");
        if matches!(call.request, Request::Select { .. }) {
            self.shared.make_room(1).then_some(())?;
            outlet.write(call.arrived.unwrap_or_else(|| self.shared.now()), 1);
        }
        let buffer = outlet.buffer_for(copy, rows, call.is_flushing);
        outlet.sent(copy, rows);
        Some(buffer)
    }

    pub fn push(&self, copy: usize, buffer: Buffer<Row>) {
        self.queues[copy].0.try_send(buffer).expect(SAME_RULE);
    }

    pub fn pop(&self, copy: usize) -> Buffer<Row> {
        self.queues[copy].1.try_recv().expect(SAME_RULE)
    }

    /// Discards what waits in a copy.
    pub fn clear(&self, copy: usize) {
        let buffers = self.queues[copy].1.try_iter();
        buffers.for_each(|buffer| self.shared.free_room(buffer.len()));
    }

    /// Counts a sleep against each copy that could have ended it.
    pub fn note_sleep(&mut self, request: &Request, time: Duration) {
        for arm in request.wants() {
            match arm {
                Want::Send { copy, .. } => self.blocked[copy][0] += time,
                Want::Receive(copy) | Want::ReceiveOrEnd(copy) => self.blocked[copy][1] += time,
                _ => {}
            }
        }
    }

    /// For each copy.
    pub fn stats(&self) -> Vec<Stats> {
        let of_copy = |((_, receiver), &blocked): (&Ends, _)| {
            let mut stats = receiver.stats();
            [stats.send_blocked, stats.recv_blocked] = blocked;
            stats
        };
        self.queues.iter().zip(&self.blocked).map(of_copy).collect()
    }
}
