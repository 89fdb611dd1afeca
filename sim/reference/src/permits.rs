//! Permits, and the line of those who wait for them.

use std::collections::VecDeque;

/// `W` is whatever names a waiter.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Permits<W> {
    declared: u64,
    free: u64,
    line: VecDeque<(W, u64)>,
}

impl<W> Permits<W> {
    pub fn new(declared: u64) -> Self {
        Self {
            declared,
            free: declared,
            line: VecDeque::new(),
        }
    }

    pub fn can_take(&self, count: u64) -> bool {
        self.line.is_empty() && count <= self.free
    }

    /// Takes the permits and says so, or else joins the line.
    pub fn arrive(&mut self, waiter: W, count: u64) -> bool {
        let takes = self.can_take(count);
        match takes {
            true => self.free -= count,
            false => self.line.push_back((waiter, count)),
        }
        takes
    }

    /// Takes a waiter out of the line, and returns those that are then served.
    pub fn leave(&mut self, waiter: W) -> Vec<W>
    where
        W: PartialEq,
    {
        self.line.retain(|entry| entry.0 != waiter);
        self.release(0)
    }

    /// Returns the waiters that are served.
    pub fn release(&mut self, count: u64) -> Vec<W> {
        self.free = self.declared.min(self.free + count);
        let mut served = Vec::new();
        while self.line.front().is_some_and(|first| first.1 <= self.free) {
            let (waiter, count) = self.line.pop_front().unwrap();
            self.free -= count;
            served.push(waiter);
        }
        served
    }
}
