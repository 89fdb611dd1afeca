//! The first few threads and tasks asleep on one side of a queue. Nothing here takes a lock.
//!
//! Each sits in a slot, whose state is a phase and a count of the slot's uses:
//!
//! ```text
//! FREE --arm--> BUSY --> ALWAYS or IN_TURN --wake or disarm--> BUSY --> FREE (next use)
//! ```
//!
//! Whoever moves a slot to `BUSY` owns its cell. Everyone else steps over it.

// The items are `pub` only so that a model's build can export them, as `slots`.
#![allow(
    missing_docs,
    missing_debug_implementations,
    clippy::new_without_default
)]

use std::panic::catch_unwind;
use std::sync::Arc;
use std::task::Waker;

use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{MODEL, UnsafeCell, thread};

/// A wake-up looks at each, so further sleepers go to the crowd.
const SLOTS: usize = if MODEL { 3 } else { 8 };

const FREE: u64 = 0;
const BUSY: u64 = 1;
const ALWAYS: u64 = 2;
const IN_TURN: u64 = 3;
const PHASE: u64 = 3;

pub enum Sleeper {
    Thread(thread::Thread),
    Task(Waker),
}

impl Sleeper {
    pub fn wake(self) {
        match self {
            Self::Thread(thread) => thread.unpark(),
            Self::Task(waker) => wake(waker),
        }
    }

    #[inline]
    pub fn into_waker(self) -> Waker {
        match self {
            Self::Thread(thread) => Arc::new(Unparker(thread)).into(),
            Self::Task(waker) => waker,
        }
    }
}

/// A waker's panic has been through the panic hook. To unwind further would strand the later sleepers,
/// and drop the buffer that the caller has taken.
#[inline]
pub fn wake(waker: Waker) {
    drop(catch_unwind(|| waker.wake()));
}

struct Unparker(thread::Thread);

impl std::task::Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Which wake-ups reach a sleeper.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wake {
    /// Each one. So it owes the others nothing, and may be cancelled or forgotten at any time.
    Always,
    /// A wake-up reaches only one such sleeper, which must pass it on when it stops waiting.
    InTurn,
}

/// One use of one slot.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    index: usize,
    armed: u64,
}

pub struct Sleepers {
    slots: [Slot; SLOTS],
}

struct Slot {
    state: AtomicU64,
    sleeper: UnsafeCell<Option<Sleeper>>,
}

// SAFETY: the cell is touched only by the thread that moved the state to `BUSY`, and what it
// holds is `Send`.
unsafe impl Sync for Slot {}

impl Default for Slot {
    fn default() -> Self {
        Self {
            // The count of uses starts at its wrap, so that every test and model crosses it.
            state: AtomicU64::new(!PHASE | FREE),
            sleeper: UnsafeCell::new(None),
        }
    }
}

impl Slot {
    /// Ordering: only a hint for a compare-and-swap. A waker that must find a sleeper has already
    /// synchronised with it through the marked word.
    #[inline]
    fn peek(&self) -> u64 {
        self.state.load(Relaxed)
    }

    fn try_arm(&self, sleeper: &mut Option<Sleeper>, phase: u64) -> Option<u64> {
        let free = self.peek();
        if free & PHASE != FREE {
            return None;
        }
        // Ordering: pairs with the store in `take`, so the last sleeper is out of the cell.
        self.state
            .compare_exchange(free, free | BUSY, Acquire, Relaxed)
            .ok()?;
        // SAFETY: this thread moved the state to `BUSY`.
        self.sleeper
            .with_mut(|cell| unsafe { *cell = sleeper.take() });
        // Ordering: pairs with the compare-and-swap in `take`, which then reads the cell.
        self.state.store(free | phase, Release);
        Some(free | phase)
    }

    /// Wakes the sleeper that is `armed` here, unless it needs a turn and none is left. Gives the turns left then.
    #[inline(never)]
    fn wake(&self, armed: u64, turns: usize) -> usize {
        let Some(left) = turns.checked_sub(usize::from(armed & PHASE == IN_TURN)) else {
            return turns;
        };
        self.take(armed).map_or(turns, |sleeper| {
            sleeper.wake();
            left
        })
    }

    /// Empties the slot, if it is still in the state `armed`.
    fn take(&self, armed: u64) -> Option<Sleeper> {
        let busy = armed & !PHASE | BUSY;
        // Ordering: Acquire on success pairs with the store in `try_arm`. Release pairs with the
        // Acquire on failure: a sleeper that finds itself woken sees every sleeper that its waker
        // saw, and so can pass the wake-up on.
        self.state
            .compare_exchange(armed, busy, AcqRel, Acquire)
            .ok()?;
        // SAFETY: this thread moved the state to `BUSY`.
        let sleeper = self.sleeper.with_mut(|cell| unsafe { (*cell).take() });
        // Ordering: pairs with the compare-and-swap in `try_arm`.
        self.state.store((armed | PHASE).wrapping_add(1), Release);
        sleeper
    }
}

impl Sleepers {
    pub fn new() -> Self {
        Self {
            slots: Default::default(),
        }
    }

    /// Hands the sleeper back if every slot is taken.
    pub fn arm(&self, sleeper: Sleeper, wake: Wake) -> Result<Ticket, Sleeper> {
        let phase = if wake == Wake::Always {
            ALWAYS
        } else {
            IN_TURN
        };
        let mut sleeper = Some(sleeper);
        for (index, slot) in self.slots.iter().enumerate() {
            if let Some(armed) = slot.try_arm(&mut sleeper, phase) {
                return Ok(Ticket { index, armed });
            }
        }
        Err(sleeper.expect("no slot took it"))
    }

    /// Withdraws a sleeper. Returns whether it had been woken first.
    pub fn disarm(&self, ticket: Ticket) -> bool {
        self.slot(ticket).take(ticket.armed).is_none()
    }

    pub fn is_armed(&self, ticket: Ticket) -> bool {
        self.slot(ticket).peek() == ticket.armed
    }

    pub fn any_in_turn(&self) -> bool {
        self.slots.iter().any(|slot| slot.peek() & PHASE == IN_TURN)
    }

    /// Wakes every [`Wake::Always`] sleeper, and up to `turns` of the others.
    #[inline]
    pub fn wake(&self, mut turns: usize) {
        for slot in &self.slots {
            let state = slot.peek();
            if state & PHASE >= ALWAYS {
                turns = slot.wake(state, turns);
            }
        }
    }

    fn slot(&self, ticket: Ticket) -> &Slot {
        &self.slots[ticket.index]
    }
}
