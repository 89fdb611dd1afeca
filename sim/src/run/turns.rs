//! Who may move. Mostly anyone; with a witness, the thread whose move is next.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use forebay_model::Witness;
use forebay_model::machine::{Machine, Move};
use forebay_model::period::Stretch;

/// How often the round that a livelock never leaves is played.
const ROUNDS_OF_LIVELOCK: u128 = 10;

type Moves = Box<dyn Iterator<Item = Move> + Send>;

pub(super) struct Turns {
    order: Mutex<Order>,
    /// One for each thread.
    calls: Vec<Condvar>,
    /// A select with priority acts on what is *not* ready, in several queues at one instant. Real
    /// queues show no such instant unless the moves around it exclude each other.
    exclusive: bool,
}

/// What is left of a witness.
struct Order {
    next: Option<Move>,
    rest: Moves,
}

/// The right to make one move while no other thread does.
pub(super) struct Turn<'t> {
    order: MutexGuard<'t, Order>,
    calls: &'t [Condvar],
}

impl Turns {
    pub fn new(machine: &Machine, witness: Option<&Witness>) -> Self {
        let (run, forever) = witness.map_or((&[][..], &[][..]), |own| (&own.run, &own.forever));
        let mut rest = Box::new(rounds(run.into(), 1).chain(rounds(forever.into(), u64::MAX)));
        let next = rest.next();
        Self {
            order: Mutex::new(Order { next, rest }),
            calls: (0..machine.thread_count())
                .map(|_| Condvar::new())
                .collect(),
            exclusive: machine.programs.iter().any(|program| program.prefers),
        }
    }

    /// Waits for a thread's turn. `None` says that it needs none, now or later.
    pub fn take(&self, thread: usize) -> Option<Turn<'_>> {
        let is_another = |order: &mut Order| order.next.is_some_and(|next| next.thread != thread);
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
    fn lock(&self) -> MutexGuard<'_, Order> {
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
        let next = order.rest.next();
        order.next = next;
        drop(order);
        match next {
            Some(next) if next.thread == made.thread => {}
            Some(next) => calls[next.thread].notify_one(),
            None => calls.iter().for_each(Condvar::notify_one),
        }
    }
}

/// The moves after which a witness has shown its hang.
pub(super) fn moves_to_follow(witness: &Witness) -> u128 {
    let circling = Stretch::moves_in(&witness.forever).saturating_mul(ROUNDS_OF_LIVELOCK);
    witness.moves().saturating_add(circling)
}

/// The moves of so many rounds, spelt out.
fn rounds(body: Arc<[Stretch]>, times: u64) -> Moves {
    let times = if Stretch::moves_in(&body) == 0 {
        0
    } else {
        times
    };
    let len = body.len();
    let positions = (0..times).flat_map(move |_| 0..len);
    Box::new(positions.flat_map(move |position| match &body[position] {
        Stretch::Move(next) => Box::new(std::iter::once(*next)),
        Stretch::Repeat { times, body } => rounds(Arc::clone(body), *times),
    }))
}
