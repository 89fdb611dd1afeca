//! Who may move. Mostly anyone; with a witness, the thread whose move is next.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use forebay_model::Witness;
use forebay_model::machine::Machine;

use super::agenda::Agenda;

pub(super) struct Turns {
    order: Mutex<Agenda>,
    /// One for each thread.
    calls: Vec<Condvar>,
    /// A select with priority acts on what is *not* ready, in several queues at one instant. Real
    /// queues show no such instant unless the moves around it exclude each other.
    exclusive: bool,
}

/// The right to make one move while no other thread does.
pub(super) struct Turn<'t> {
    order: MutexGuard<'t, Agenda>,
    calls: &'t [Condvar],
}

impl Turns {
    pub fn new(machine: &Machine, witness: Option<&Witness>) -> Self {
        Self {
            order: Mutex::new(Agenda::new(witness)),
            calls: (0..machine.thread_count())
                .map(|_| Condvar::new())
                .collect(),
            exclusive: machine.programs.iter().any(|program| program.prefers),
        }
    }

    /// Waits for a thread's turn. `None` says that it needs none, now or later.
    pub fn take(&self, thread: usize) -> Option<Turn<'_>> {
        let is_another = |order: &mut Agenda| order.next.is_some_and(|next| next.thread != thread);
        let order = self.calls[thread]
            .wait_while(self.lock(), is_another)
            .unwrap_or_else(PoisonError::into_inner);
        (self.exclusive || order.next.is_some()).then_some(Turn {
            order,
            calls: &self.calls,
        })
    }

    /// Gives up the witness.
    pub fn release_all(&self) {
        self.lock().next = None;
        self.calls.iter().for_each(Condvar::notify_one);
    }

    /// A thread's panic is raised again when it is joined.
    fn lock(&self) -> MutexGuard<'_, Agenda> {
        self.order.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    /// The witness's choice for this move, while one is followed.
    pub fn choice(&self) -> Option<u64> {
        self.order.next.map(|next| next.choice)
    }

    /// Ends the turn after its move was made.
    pub fn pass_on(self) {
        let Self { mut order, calls } = self;
        let Some(made) = order.next else { return };
        let next = order.advance();
        drop(order);
        match next {
            Some(next) if next.thread == made.thread => {}
            Some(next) => calls[next.thread].notify_one(),
            None => calls.iter().for_each(Condvar::notify_one),
        }
    }
}
