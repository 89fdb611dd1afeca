//! One copy of a service's queue or channel.
//!
//! A real queue holds its rows. Its end is counted here, since a real queue stays closed, while a
//! spawn can give a channel a writer again.

use std::collections::VecDeque;
use std::time::Duration;

use forebay::rules::admits;
use forebay::{Buffer, Stats};
use forebay_model::machine::{Ending, Machine};
use forebay_model::process::Queue;

use crate::run::outlet::Row;
use crate::run::wiring::Ends;

pub(super) struct Channel<'a> {
    queue: &'a Queue,
    ends: &'a Ends,
    ending: Ending,
    /// The threads that may still write it.
    pub writers: u64,
    /// The threads that may still read it, if it is a Rust channel that ever has any.
    pub readers: Option<u64>,
    /// A queue is closed by its reader, and a Go channel by anybody.
    pub closed: bool,
    /// The threads that wait to send to a fair queue, first come first, each with its rows.
    pub line: VecDeque<(usize, u64)>,
    pub send_blocked: Duration,
    pub receive_blocked: Duration,
}

impl<'a> Channel<'a> {
    pub fn new(machine: &Machine<'a>, copy: usize, ends: &'a Ends) -> Self {
        let process = machine.process;
        let ending = machine.endings[process.copies()[copy].queue];
        Self {
            queue: process.queue_of(copy),
            ends,
            ending,
            writers: 0,
            readers: (ending == Ending::Shares && !process.readers(copy).is_empty()).then_some(0),
            closed: false,
            line: VecDeque::new(),
            send_blocked: Duration::ZERO,
            receive_blocked: Duration::ZERO,
        }
    }

    pub fn waiting(&self) -> u64 {
        self.ends.1.len() as u64
    }

    pub fn has_ended(&self) -> bool {
        self.waiting() == 0
            && (self.closed || (self.ending != Ending::GoClose && self.writers == 0))
    }

    fn loses_all(&self) -> bool {
        self.closed || self.readers == Some(0)
    }

    /// Whether a send has to meet a receive.
    pub fn needs_meeting(&self) -> bool {
        self.queue.is_rendezvous() && !self.loses_all()
    }

    fn admits(&self, rows: u64) -> bool {
        !self.queue.is_rendezvous() && admits(self.waiting(), rows, self.queue.limit)
    }

    /// Whether a new sender can go on alone.
    pub fn lets_send(&self, rows: u64) -> bool {
        self.queue.drops || self.loses_all() || (self.line.is_empty() && self.admits(rows))
    }

    /// The head of the line, if it can send now.
    pub fn served(&self) -> Option<usize> {
        let &(thread, rows) = self.line.front()?;
        (self.loses_all() || self.admits(rows)).then_some(thread)
    }

    /// Puts a sender into the line or takes it out, and says whether it may send now.
    pub fn take_turn(&mut self, thread: usize, rows: u64) -> bool {
        if self.served() == Some(thread) {
            self.line.pop_front();
        } else if !self.lets_send(rows) {
            self.line.push_back((thread, rows));
            return false;
        }
        true
    }

    /// Takes a buffer that it `lets_send`, and returns the rows that are lost.
    pub fn send(&self, buffer: Buffer<Row>) -> usize {
        let rows = buffer.len();
        if self.loses_all() {
            return rows;
        }
        let expected = self.admits(rows as u64);
        let admitted = self.ends.0.try_send(buffer).is_ok();
        assert_eq!(
            admitted, expected,
            "the real `{}` departs from the rule of admission",
            self.queue.name
        );
        if admitted { 0 } else { rows }
    }

    pub fn receive(&self) -> Option<Buffer<Row>> {
        self.ends.1.try_recv().ok()
    }

    /// One thread stops reading. Returns the rows that are lost.
    pub fn give_up(&mut self) -> usize {
        if let Some(readers) = &mut self.readers {
            *readers -= 1;
            return 0;
        }
        self.closed = true;
        self.ends.1.try_iter().map(|buffer| buffer.len()).sum()
    }

    pub fn stats(&self) -> Stats {
        let mut stats = self.ends.1.stats();
        (stats.send_blocked, stats.recv_blocked) = (self.send_blocked, self.receive_blocked);
        stats
    }
}
