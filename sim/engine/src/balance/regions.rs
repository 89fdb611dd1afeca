//! Finds all that one move can do, by trying it once in each region of states.
//!
//! A step only compares counters with constants, and tells a [`Watch`] of each comparison. So one try
//! shows a whole box of states on which the step does the same. The rest is cut into further boxes.

use forebay_model::Effect;
use forebay_model::machine::{Machine, Move, Slot, State, Watch, ZERO};

use super::net::{Counter, Overwrite, Range, Transition};
use crate::account::{Account, Exhausted};

/// A move with more regions than this depends on a counter's exact value.
const MOST_REGIONS: usize = 256;
/// A counter with so few values is overwritten once from each, which the equation follows exactly.
const FEW_VALUES: i128 = 4;
const STEPS_PER_TRY: u64 = 6;

/// What a move needs of a counter, and does to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub slot: Slot,
    pub guard: Range,
    pub is_overwritten: bool,
    /// In the state that was tried.
    pub before: i128,
    pub after: i128,
}

/// The values that a counter can have after a move. One that changes is taken as far as its guard
/// allows at once, since round after round would get there too.
pub(super) fn after(touch: &Touch, ranges: &[Range]) -> Range {
    let (before, change) = (
        touch.guard.within(ranges[touch.slot]),
        touch.after.strict_sub(touch.before),
    );
    match change {
        _ if touch.is_overwritten => Range::only(touch.after),
        ..0 => Range {
            low: touch.guard.low,
            ..before
        }
        .shifted(change),
        0 => before,
        1.. => Range {
            high: touch.guard.high,
            ..before
        }
        .shifted(change),
    }
}

/// Writes what a move does to a counter into its transition.
pub(super) fn add_touch(
    transition: &mut Transition,
    counter: Counter,
    touch: &Touch,
    ranges: &[Range],
    is_guarded: bool,
) {
    let guard = touch.guard.beyond(ranges[touch.slot]);
    transition
        .guards
        .extend((is_guarded && guard != Range::ALL).then_some((counter, guard)));
    if touch.is_overwritten {
        transition.overwrites.push(Overwrite {
            counter,
            old: touch.guard.within(ranges[touch.slot]),
            new: touch.after,
        });
    } else {
        transition
            .changes
            .push((counter, touch.after.strict_sub(touch.before)));
    }
}

/// A legal move on one region.
pub(super) struct Outcome {
    pub effect: Effect,
    pub touches: Vec<Touch>,
    pub values: Vec<u64>,
}

/// A counter as a number: a variable's has a sign.
pub(super) fn number(machine: &Machine, slot: Slot, value: u64) -> i128 {
    i128::from(value).strict_sub(if machine.variables.contains(&slot) {
        ZERO.into()
    } else {
        0
    })
}

struct Recorder<'a> {
    machine: &'a Machine<'a>,
    ranges: &'a [Range],
    touches: Vec<Touch>,
    is_unreachable: bool,
}

impl Recorder<'_> {
    fn touch(&mut self, slot: Slot, value: u64) -> &mut Touch {
        let position = self
            .touches
            .iter()
            .position(|touch| touch.slot == slot)
            .unwrap_or_else(|| {
                let before = number(self.machine, slot, value);
                self.touches.push(Touch {
                    slot,
                    guard: Range::ALL,
                    is_overwritten: false,
                    before,
                    after: before,
                });
                self.touches.len() - 1
            });
        &mut self.touches[position]
    }
}

impl Watch for Recorder<'_> {
    fn bound(&mut self, slot: Slot, value: u64, low: u64, high: u64) {
        if self.is_unreachable {
            return;
        }
        let machine = self.machine;
        let now = Range {
            low: if low == 0 && machine.variables.contains(&slot) {
                Range::ALL.low
            } else {
                number(machine, slot, low)
            },
            high: if high == u64::MAX {
                Range::ALL.high
            } else {
                number(machine, slot, high)
            },
        };
        let touch = self.touch(slot, value);
        if !touch.is_overwritten {
            touch.guard = touch
                .guard
                .within(now.shifted(touch.before.strict_sub(touch.after)));
        }
    }

    fn change(&mut self, slot: Slot, old: u64, new: u64) {
        let after = number(self.machine, slot, new);
        self.touch(slot, old).after = after;
    }

    fn falls_short(&mut self) {
        self.is_unreachable = true;
    }

    fn reset(&mut self, slot: Slot, old: u64, new: u64) {
        let range = self.ranges[slot];
        if range.high.saturating_sub(range.low) < FEW_VALUES {
            self.bound(slot, old, old, old);
        } else {
            self.touch(slot, old).is_overwritten = true;
        }
        self.change(slot, old, new);
    }
}

/// A state with each counter as near to zero as its range allows.
pub(super) fn sample(machine: &Machine, ranges: &[Range]) -> State {
    let value = |(slot, range): (Slot, &Range)| {
        0.clamp(range.low, range.high)
            .strict_sub(number(machine, slot, 0)) as u64
    };
    State {
        values: ranges.iter().enumerate().map(value).collect(),
        ..State::default()
    }
}

/// The outcomes of a move in all states whose counters lie in `ranges`. An error also if they are too
/// many, or the thread's request is not the same in all.
pub(super) fn outcomes(
    machine: &Machine,
    ranges: &[Range],
    next: Move,
    account: &mut Account,
) -> Result<Vec<Outcome>, Exhausted> {
    let request = machine.request(&sample(machine, ranges), next.thread);
    let (mut regions, mut found) = (vec![ranges.to_vec()], Vec::new());
    for _ in 0..MOST_REGIONS {
        let Some(mut region) = regions.pop() else {
            return Ok(found);
        };
        account.charge(STEPS_PER_TRY.strict_mul(machine.cost_of_a_move(next.thread)))?;
        account.charge_counters(ranges.len())?;
        let mut state = sample(machine, &region);
        if machine.request(&state, next.thread) != request {
            return Err(Exhausted);
        }
        let mut recorder = Recorder {
            machine,
            ranges,
            touches: Vec::new(),
            is_unreachable: false,
        };
        let effect = machine.step(&mut state, next, &mut recorder);
        for &Touch { slot, guard, .. } in &recorder.touches {
            for rest in guard
                .outside()
                .map(|outside| outside.within(region[slot]))
                .filter(|rest| !rest.is_empty())
            {
                let mut other = region.clone();
                other[slot] = rest;
                regions.push(other);
            }
            region[slot] = region[slot].within(guard);
        }
        match effect.filter(|_| !recorder.is_unreachable) {
            Some(_) if state.overflowed => return Err(Exhausted),
            Some(effect) => found.push(Outcome {
                effect,
                touches: recorder.touches,
                values: state.values,
            }),
            None => {}
        }
    }
    Err(Exhausted)
}
