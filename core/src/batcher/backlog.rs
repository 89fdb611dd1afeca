//! A writer's buffers that found no room, and the ways to send them.

use std::collections::VecDeque;
use std::mem;
use std::task::{Context, Poll, ready};

use crate::buffer::Batch;
use crate::fair::InLine;
use crate::list::Refusal;
use crate::record::Act;
use crate::sender::Sender;
use crate::shared::Shared;
use crate::wait::Wait;
use crate::want::Want;

pub(crate) struct Backlog<T> {
    batches: Batches<T>,
    /// A task's wait for room. It lives here so that the future of each row is one word.
    wait: Option<Wait>,
    pub(crate) sender: Sender<T>,
}

struct Batches<T> {
    unsent: VecDeque<Batch<T>>,
    /// While a task waits in a fair queue's line, the first batch is here, and an empty one keeps its place in `unsent`.
    in_line: Option<InLine<T>>,
}

impl<T> Backlog<T> {
    pub(crate) fn new(sender: Sender<T>) -> Self {
        Self {
            batches: Batches {
                unsent: VecDeque::new(),
                in_line: None,
            },
            wait: None,
            sender,
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.batches.unsent.is_empty()
    }

    pub(crate) fn rows(&self) -> usize {
        self.batches
            .unsent
            .iter()
            .map(|batch| batch.rows().len())
            .sum()
    }

    /// Sends a batch of so many `rows` if it can go at once, and otherwise keeps it.
    #[inline(always)]
    pub(crate) fn dispatch(&mut self, rows: usize, weight: u64, batch: impl FnOnce() -> Batch<T>) {
        let shared = &self.sender.shared;
        shared.tap.note(Act::Cut, rows);
        if !self.is_empty() {
            self.keep(batch());
        } else if let Err((_, batch)) = shared.push_made(&shared.limit, rows, batch, weight) {
            self.keep(batch);
        }
    }

    #[cold]
    #[inline(never)]
    fn keep(&mut self, batch: Batch<T>) {
        self.batches.unsent.push_back(batch);
    }

    /// Sends each batch with `send`, until one is refused.
    pub(crate) fn send(
        &mut self,
        send: impl Fn(&Sender<T>, Batch<T>) -> Result<(), (Refusal, Batch<T>)>,
    ) -> Result<(), Refusal> {
        self.end_wait();
        while let Some(batch) = self.batches.unsent.pop_front() {
            if let Err((refusal, batch)) = send(&self.sender, batch) {
                self.batches.unsent.push_front(batch);
                return Err(refusal);
            }
        }
        Ok(())
    }

    pub(crate) fn is_awaited(&self) -> bool {
        self.wait.is_some()
    }

    /// Waits until the first batch has left, or been refused for good.
    pub(crate) fn poll_first(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let (shared, batches) = (&*self.sender.shared, &mut self.batches);
        let wait = self
            .wait
            .get_or_insert_with(|| Wait::new(batches.begin_to_wait(shared)));
        let want = wait.want();
        ready!(wait.poll(shared, context, || batches.try_first(shared, want)));
        self.wait = None;
        Poll::Ready(())
    }

    /// Ends a task's wait, and takes its batch back out of a fair queue's line if no receiver has it.
    #[cold]
    #[inline(never)]
    pub(crate) fn end_wait(&mut self) {
        let shared = &*self.sender.shared;
        if let Some(mut wait) = self.wait.take() {
            wait.end(shared);
            if let Some(own) = &self.batches.in_line {
                let turn = shared.turn_of(own);
                self.batches
                    .end_turn(turn.map_or_else(|| shared.withdraw(own), Result::err));
            }
        }
    }

    pub(crate) fn take(&mut self) -> VecDeque<Batch<T>> {
        mem::take(&mut self.batches.unsent)
    }
}

impl<T> Batches<T> {
    /// What the first batch waits for. In a fair queue, it takes its place in line.
    fn begin_to_wait(&mut self, shared: &Shared<T>) -> Want {
        let want = shared.room_for(self.unsent.front().map_or(&[], Batch::rows));
        if let Some(first) = self.unsent.front_mut() {
            match shared.line_up(mem::take(first), want.claim()) {
                Ok(own) => return self.in_line.insert(own).want,
                Err(batch) => *first = batch,
            }
        }
        want
    }

    /// Gives no result while the queue has no room for it.
    fn try_first(&mut self, shared: &Shared<T>, want: Want) -> Option<()> {
        let result = match &self.in_line {
            Some(own) => shared.turn_of(own),
            None => {
                let mut held = self.unsent.front_mut().map(mem::take);
                let result = shared.offer(&mut held, want);
                self.unsent
                    .iter_mut()
                    .zip(held)
                    .for_each(|(first, held)| *first = held);
                result
            }
        };
        result.map(|result| self.end_turn(result.err()))
    }

    fn end_turn(&mut self, unsent: Option<Batch<T>>) {
        self.in_line = None;
        self.unsent.pop_front();
        unsent
            .into_iter()
            .for_each(|batch| self.unsent.push_front(batch));
    }
}
