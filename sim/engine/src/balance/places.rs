//! The places of a net: the ways in which a thread can stand.
//!
//! A place is a thread's counters, apart from the *wide* ones, such as the rounds left of a long loop.
//! Those become counters of the net, and each place keeps their ranges.

use forebay_model::machine::{Machine, Request, State};
use hashbrown::HashMap;

use super::net::Range;
use crate::account::Exhausted;

const MOST_PLACES: usize = 800;
/// A counter that passes this is wide.
const NARROW: u64 = 2;

pub(super) struct Place {
    pub node: usize,
    /// For each of a thread's counters. Only a wide one has more than one value.
    pub ranges: Vec<Range>,
}

pub(super) struct Places {
    pub list: Vec<Place>,
    numbers: HashMap<(usize, Vec<u64>), usize>,
    /// For each node, the positions of the wide counters among a thread's.
    pub wide: Vec<Vec<usize>>,
    /// Whether a place is new, or a range grew.
    pub have_grown: bool,
    /// Whether another counter proved wide, which makes all the places so far void.
    pub are_void: bool,
}

impl Places {
    pub fn new(wide: Vec<Vec<usize>>) -> Self {
        Self {
            list: Vec::new(),
            numbers: HashMap::new(),
            wide,
            have_grown: false,
            are_void: false,
        }
    }

    /// The place of a thread in a state, unless it has finished. `range` is asked for each wide counter.
    pub fn of(
        &mut self,
        machine: &Machine,
        state: &State,
        thread: usize,
        range: impl Fn(usize) -> Range,
    ) -> Result<Option<usize>, Exhausted> {
        if machine.request(state, thread) == Request::Done {
            return Ok(None);
        }
        let node = machine.node_of(thread);
        let (wide, mut narrow) = (
            &mut self.wide[node],
            state.values[machine.block(thread)].to_vec(),
        );
        for (offset, &value) in narrow.iter().enumerate().skip(Machine::POSITIONS) {
            if value > NARROW && !wide.contains(&offset) {
                wide.push(offset);
                self.are_void = true;
            }
        }
        wide.iter().for_each(|&offset| narrow[offset] = 0);
        let mut ranges: Vec<Range> = narrow
            .iter()
            .map(|&value| Range::only(value.into()))
            .collect();
        wide.iter()
            .for_each(|&offset| ranges[offset] = range(offset));
        let number = *self
            .numbers
            .entry((node, narrow))
            .or_insert(self.list.len());
        match self.list.get_mut(number) {
            Some(place) => {
                for (known, new) in place.ranges.iter_mut().zip(ranges) {
                    self.have_grown |= std::mem::replace(known, known.joined(new)) != *known;
                }
            }
            None if number < MOST_PLACES => {
                self.list.push(Place { node, ranges });
                self.have_grown = true;
            }
            None => return Err(Exhausted),
        }
        Ok(Some(number))
    }
}
