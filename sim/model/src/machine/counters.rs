//! A state is a vector of counters, and a step may only compare one with a constant or add a
//! constant to it. So a stretch of steps is a translation that holds on a box of states, which is
//! what makes skipping periods exact. A [`Watch`] sees every comparison and every change.

use std::ops::{Deref, DerefMut};

use super::irregular::Irregulars;

/// No counter passes this. It leaves room above the largest input for one more addition.
pub const CEILING: u64 = 1 << 62;

/// The index of a counter.
pub type Slot = usize;

/// Where a run stands.
#[derive(Debug, Default)]
pub struct State {
    pub values: Vec<u64>,
    /// A counter left its range, or a task found no thread, so the state means nothing any more.
    pub overflowed: bool,
    pub irregulars: Irregulars,
}

/// Sees what a step depends on and what it does.
pub trait Watch {
    /// The step goes the same way for any value from `low` to `high` in place of `value`.
    fn bound(&mut self, slot: Slot, value: u64, low: u64, high: u64);
    fn change(&mut self, slot: Slot, old: u64, new: u64);

    /// The step takes more from a counter than it has, which none does in a state that a run reaches.
    fn falls_short(&mut self) {}

    /// The step overwrites a counter, and goes the same way whatever it held. That is an addition
    /// only for this very value.
    #[inline(always)]
    fn reset(&mut self, slot: Slot, old: u64, new: u64) {
        self.bound(slot, old, old, old);
        self.change(slot, old, new);
    }
}

impl Watch for () {
    fn bound(&mut self, _: Slot, _: u64, _: u64, _: u64) {}
    fn change(&mut self, _: Slot, _: u64, _: u64) {}
}

/// The only way for a step to reach a state.
pub struct Counters<'w, S, W> {
    pub(super) state: S,
    watch: &'w mut W,
}

impl<'w, S: Deref<Target = State>, W: Watch> Counters<'w, S, W> {
    pub fn new(state: S, watch: &'w mut W) -> Self {
        Self { state, watch }
    }

    /// Reads unseen. The caller must then bound the counter as far as its result depends on it.
    #[inline(always)]
    pub fn peek(&self, slot: Slot) -> u64 {
        self.state.values[slot]
    }

    #[inline(always)]
    pub fn bound(&mut self, slot: Slot, low: u64, high: u64) {
        let value = self.peek(slot);
        debug_assert!(self.state.overflowed || (low..=high).contains(&value));
        self.watch.bound(slot, value, low, high);
    }

    /// Reads a value that the step depends on exactly.
    #[inline(always)]
    pub fn pin(&mut self, slot: Slot) -> u64 {
        let value = self.peek(slot);
        self.bound(slot, value, value);
        value
    }

    #[inline(always)]
    pub fn at_least(&mut self, slot: Slot, least: u64) -> bool {
        let holds = self.peek(slot) >= least;
        if holds {
            self.bound(slot, least, u64::MAX);
        } else {
            self.bound(slot, 0, least.strict_sub(1));
        }
        holds
    }

    #[inline(always)]
    pub fn is_zero(&mut self, slot: Slot) -> bool {
        !self.at_least(slot, 1)
    }

    /// The smaller of a counter and `most`.
    #[inline(always)]
    pub fn min(&mut self, slot: Slot, most: u64) -> u64 {
        if self.peek(slot) > most {
            self.bound(slot, most.strict_add(1), u64::MAX);
            most
        } else {
            self.pin(slot)
        }
    }
}

impl<S: DerefMut<Target = State>, W: Watch> Counters<'_, S, W> {
    #[inline(always)]
    fn write(&mut self, slot: Slot, new: u64) {
        self.watch.change(slot, self.peek(slot), new);
        self.state.values[slot] = new;
    }

    #[inline(always)]
    pub fn add(&mut self, slot: Slot, amount: u64) {
        let sum = self.peek(slot).saturating_add(amount);
        self.state.overflowed |= sum > CEILING;
        self.write(slot, sum.min(CEILING));
    }

    #[inline(always)]
    pub fn sub(&mut self, slot: Slot, amount: u64) {
        if !self.at_least(slot, amount) {
            self.state.overflowed = true;
            self.watch.falls_short();
        }
        self.write(slot, self.peek(slot).saturating_sub(amount));
    }

    /// Adds a number of either sign to a counter that stands for one.
    pub fn shift(&mut self, slot: Slot, amount: i64) {
        let sum = self
            .peek(slot)
            .checked_add_signed(amount)
            .filter(|&sum| sum <= CEILING);
        self.state.overflowed |= sum.is_none();
        self.write(slot, sum.unwrap_or(0));
    }

    /// Sets a counter whose old value does not matter.
    #[inline(always)]
    pub fn reset(&mut self, slot: Slot, new: u64) {
        self.watch.reset(slot, self.peek(slot), new);
        self.state.values[slot] = new;
    }

    /// Takes up to `most` from a counter, and says how much that was.
    #[inline(always)]
    pub fn sub_up_to(&mut self, slot: Slot, most: u64) -> u64 {
        let amount = self.min(slot, most);
        self.write(slot, self.peek(slot).strict_sub(amount));
        amount
    }

    /// Sets a counter and returns its old value. That is an addition only if the old one is pinned.
    #[inline(always)]
    pub fn replace(&mut self, slot: Slot, new: u64) -> u64 {
        let old = self.pin(slot);
        self.write(slot, new);
        old
    }
}

/// Counters that a step may change.
pub(super) type Edit<'w, 's, W> = Counters<'w, &'s mut State, W>;
