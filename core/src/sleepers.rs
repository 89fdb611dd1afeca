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
use std::task::Waker;

use crate::arena::Arena;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{MODEL, UnsafeCell, thread};

/// A wake-up looks at each, so further sleepers go to the crowd.
const SLOTS: u32 = if MODEL { 3 } else { 8 };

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
            // A waker's panic has been through the panic hook. To unwind further would strand the
            // later sleepers, and drop the buffer that the caller has taken.
            Self::Task(waker) => drop(catch_unwind(|| waker.wake())),
        }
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
    index: u32,
    armed: u64,
}

pub struct Sleepers {
    slots: Arena<Slot>,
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
            slots: Arena::new(),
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
        let mut index = 0;
        while index < SLOTS {
            let Some(slot) = self.slots.get(index) else {
                self.slots.grow(index);
                continue;
            };
            if let Some(armed) = slot.try_arm(&mut sleeper, phase) {
                return Ok(Ticket { index, armed });
            }
            index += 1;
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
        self.slots
            .segments()
            .flatten()
            .any(|slot| slot.peek() & PHASE == IN_TURN)
    }

    /// Wakes every [`Wake::Always`] sleeper, and up to `turns` of the others.
    #[cold]
    pub fn wake(&self, mut turns: usize) {
        for slot in self.slots.segments().flatten() {
            let state = slot.peek();
            let in_turn = state & PHASE == IN_TURN;
            if state & PHASE == ALWAYS || (in_turn && turns > 0) {
                match slot.take(state) {
                    Some(sleeper) => sleeper.wake(),
                    None => continue,
                }
                turns -= usize::from(in_turn);
            }
        }
    }

    fn slot(&self, ticket: Ticket) -> &Slot {
        self.slots.get(ticket.index).expect("a ticket names a slot")
    }
}
