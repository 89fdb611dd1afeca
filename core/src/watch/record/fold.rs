//! Folds an actor's events into loops as they come, so that a recording grows with the program's
//! variety and not with its rows.
//!
//! The events so far are a stack of *items*, each an event or a loop with a count. When the top of
//! the stack repeats what lies below it, the two become one loop.

use std::collections::HashMap;

use super::format::{COUNT_BITS, MOST_COUNT};

/// A loop is found if its body has at most this many items, once its inner loops are folded.
const LONGEST_BODY: usize = 256;

/// The bodies of all actors' loops, by their places in the file.
#[derive(Default)]
pub(super) struct Loops {
    places: HashMap<Box<[u64]>, u64>,
    bodies: HashMap<u64, Box<[u64]>>,
}

impl Loops {
    /// Adds an event to a stack. `store` puts a new body in the file. Gives the number of items at
    /// the bottom that are unchanged.
    pub(super) fn push(
        &mut self,
        stack: &mut Vec<u64>,
        event: u64,
        mut store: impl FnMut(&[u64]) -> Option<u64>,
    ) -> Option<usize> {
        let mut unchanged = stack.len();
        // A run of one event is folded only once it is over, when its count is known.
        while !can_join(stack, event, 1) && self.fold(stack, &mut store)? {
            unchanged = unchanged.min(stack.len() - 1);
        }
        add(stack, event, 1);
        Some(unchanged.min(stack.len() - 1))
    }

    /// Whether the top could be folded.
    fn fold(
        &mut self,
        stack: &mut Vec<u64>,
        store: &mut impl FnMut(&[u64]) -> Option<u64>,
    ) -> Option<bool> {
        for length in 2..stack.len().min(LONGEST_BODY + 1) {
            let (below, top) = stack.split_at(stack.len() - length);
            let last = below[below.len() - 1];
            let body = self.bodies.get(&(last >> COUNT_BITS));
            let (place, rounds) = if body.is_some_and(|body| **body == *top) {
                (last >> COUNT_BITS, 1)
            } else if last == top[length - 1] && below.ends_with(top) {
                (self.place_of(top, store)?, 2)
            } else {
                continue;
            };
            stack.truncate(stack.len() - length * rounds);
            add(stack, place, rounds as u64);
            return Some(true);
        }
        Some(false)
    }

    fn place_of(
        &mut self,
        body: &[u64],
        store: &mut impl FnMut(&[u64]) -> Option<u64>,
    ) -> Option<u64> {
        if let Some(&place) = self.places.get(body) {
            return Some(place);
        }
        let place = store(body)?;
        self.places.insert(body.into(), place);
        self.bodies.insert(place, body.into());
        Some(place)
    }
}

fn can_join(stack: &[u64], place: u64, count: u64) -> bool {
    let top = stack.last();
    top.is_some_and(|top| top >> COUNT_BITS == place && top & MOST_COUNT <= MOST_COUNT - count)
}

fn add(stack: &mut Vec<u64>, place: u64, count: u64) {
    let joins = can_join(stack, place, count);
    match stack.last_mut() {
        Some(top) if joins => *top += count,
        _ => stack.push(place << COUNT_BITS | count),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const FIRST_LOOP: u64 = 100;

    /// The stack, and the bodies in the order of their places.
    fn fold(events: impl Iterator<Item = u64>) -> (Vec<u64>, Vec<Vec<u64>>) {
        let (mut loops, mut stack, mut bodies) = (Loops::default(), Vec::new(), Vec::new());
        for event in events {
            let before = stack.clone();
            let unchanged = loops.push(&mut stack, event, |body| {
                bodies.push(body.to_vec());
                Some(FIRST_LOOP + bodies.len() as u64 - 1)
            });
            assert_eq!(before[..unchanged.unwrap()], stack[..unchanged.unwrap()]);
        }
        (stack, bodies)
    }

    fn unfold(items: &[u64], bodies: &[Vec<u64>]) -> Vec<u64> {
        let one = |item: &u64| {
            match (item >> COUNT_BITS).checked_sub(FIRST_LOOP) {
                Some(body) => unfold(&bodies[body as usize], bodies),
                None => vec![item >> COUNT_BITS],
            }
            .repeat((item & MOST_COUNT) as usize)
        };
        items.iter().flat_map(one).collect()
    }

    /// One round of a loop, with loops inside it.
    fn round() -> impl Strategy<Value = Vec<u64>> {
        let event = (1..5u64).prop_map(|event| vec![event]);
        event.prop_recursive(3, 12, 3, |inner| {
            let repeated = (inner, 1..6usize).prop_map(|(body, times)| body.repeat(times));
            prop::collection::vec(repeated, 1..4).prop_map(|parts| parts.concat())
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 200, ..Config::default() })]

        #[test]
        fn folding_loses_nothing(events in prop::collection::vec(1..4u64, 0..300)) {
            let (stack, bodies) = fold(events.iter().copied());
            prop_assert_eq!(unfold(&stack, &bodies), events);
        }

        #[test]
        fn more_rounds_take_no_more_room(round in round()) {
            let (stack, bodies) = fold(round.repeat(240).into_iter());
            prop_assert_eq!(unfold(&stack, &bodies), round.repeat(240));
            let (few, few_bodies) = fold(round.repeat(24).into_iter());
            prop_assert_eq!((stack.len(), bodies.len()), (few.len(), few_bodies.len()));
        }
    }
}
