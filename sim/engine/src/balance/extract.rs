//! Gets a net from the machine, so that the rules are defined only there.
//!
//! Every move is tried from every place, in all states within the ranges known so far. What it does
//! adds places and widens ranges. Once a round adds nothing, no run leaves them, so the transitions
//! of that round are all that there are.

use forebay_model::machine::{
    Act, Decision, Machine, Meeting, Move, Request, Site, Slot, State, Want,
};
use forebay_model::process::Rows;
use forebay_model::{Effect, Node, Process};
use hashbrown::{HashMap, HashSet};

use super::net::{Counter, Kind, Need, Net, Range, Tally, Transition};
use super::places::Places;
use super::regions::{Outcome, Touch, add_touch, after, number, outcomes, sample};
use crate::account::{Account, Exhausted};

const MOST_TRANSITIONS: usize = 3_000;
const MOST_ARMS: u64 = 256;

/// The threads that take part in a move, each with the place that it stands at, if any.
type Cast = [(usize, Option<usize>)];

/// What a counter of the net stands for, other than one of the machine's shared ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Place(usize),
    Wide { node: usize, offset: usize },
    ToMake { source: usize },
}

/// A transition that takes permits.
struct Taking {
    transition: usize,
    permits: usize,
    count: u64,
    /// Whether another arm depends on this one not being ready.
    shuts_out: bool,
}

struct Extractor<'a> {
    machine: &'a Machine<'a>,
    start: State,
    /// Of the shared counters.
    ranges: Vec<Range>,
    places: Places,
    /// The rest is of the current round.
    keys: HashMap<Key, Counter>,
    groups: usize,
    transitions: Vec<Transition>,
    takings: Vec<Taking>,
    panics: Vec<Vec<(Counter, Range)>>,
}

pub(super) fn extract(process: &Process, account: &mut Account) -> Result<Net, Exhausted> {
    let machine = &Machine::specimen(process);
    let open_ended = |node: &Node| (!node.is_source()).then_some(0);
    let sizes: Vec<Option<u64>> = process.nodes().iter().map(open_ended).collect();
    let mut wide = vec![Vec::new(); sizes.len()];
    loop {
        let start = machine.start(&sizes);
        let ranges = (0..machine.block(0).start)
            .map(|slot| Range::only(number(machine, slot, start.values[slot])))
            .collect();
        let mut extractor = Extractor {
            machine,
            start,
            ranges,
            places: Places::new(wide),
            keys: HashMap::new(),
            groups: 0,
            transitions: Vec::new(),
            takings: Vec::new(),
            panics: Vec::new(),
        };
        while !extractor.places.are_void {
            let firsts = extractor.round(account)?;
            if !extractor.places.have_grown && !extractor.places.are_void {
                return extractor.into_net(&firsts);
            }
        }
        wide = extractor.places.wide;
    }
}

impl Extractor<'_> {
    /// Also gives the place at which each node's threads begin.
    fn round(&mut self, account: &mut Account) -> Result<Vec<usize>, Exhausted> {
        let machine = self.machine;
        (self.places.have_grown, self.groups) = (false, 0);
        (self.keys, self.transitions, self.takings, self.panics) = Default::default();
        let mut firsts = Vec::new();
        for thread in (0..machine.programs.len()).map(|node| machine.threads_of(node).start) {
            let counters = &self.start.values[machine.block(thread)];
            firsts.extend(self.places.of(machine, &self.start, thread, |offset| {
                Range::only(counters[offset].into())
            })?);
        }
        let mut place = 0;
        while place < self.places.list.len() && !self.places.are_void {
            self.try_place(place, account)?;
            place += 1;
        }
        Ok(firsts)
    }

    /// The range of each of the machine's counters, with these threads at their places.
    fn ranges_with(&self, cast: &Cast) -> Vec<Range> {
        let threads = self.start.values[self.ranges.len()..]
            .iter()
            .map(|&value| Range::only(value.into()));
        let mut ranges: Vec<Range> = self.ranges.iter().copied().chain(threads).collect();
        for &(thread, place) in cast {
            if let Some(place) = place {
                ranges[self.machine.block(thread)].copy_from_slice(&self.places.list[place].ranges);
            }
        }
        ranges
    }

    /// The thread that moves is its node's first. One that it meets or spawns is its node's last.
    fn try_place(&mut self, place: usize, account: &mut Account) -> Result<(), Exhausted> {
        let machine = self.machine;
        let thread = machine.threads_of(self.places.list[place].node).start;
        let last_of = |node: usize| machine.threads_of(node).end - 1;
        let mover = (thread, Some(place));
        let request = machine.request(&sample(machine, &self.ranges_with(&[mover])), thread);
        if let Request::Act(Act::Spawn(node)) = request {
            let choice = (machine.threads_of(node).len() - 1) as u64;
            return self.try_move(&[mover, (last_of(node), None)], &request, choice, account);
        } else if request.arms() > MOST_ARMS {
            return Err(Exhausted);
        }
        for choice in 0..request.arms() {
            self.try_move(&[mover], &request, choice, account)?;
        }
        for offer in machine.offers(&request) {
            for other in 0..self.places.list.len() {
                let node = self.places.list[other].node;
                if machine.readers(offer.1).contains(&node) && last_of(node) != thread {
                    let pair = [mover, (last_of(node), Some(other))];
                    account.charge_counters(machine.slots)?;
                    for meeting in machine.meetings(
                        &sample(machine, &self.ranges_with(&pair)),
                        offer,
                        last_of(node),
                    ) {
                        self.try_move(&pair, &request, meeting.choice(), account)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn try_move(
        &mut self,
        cast: &Cast,
        request: &Request,
        choice: u64,
        account: &mut Account,
    ) -> Result<(), Exhausted> {
        let (machine, next, ranges) = (
            self.machine,
            Move {
                thread: cast[0].0,
                choice,
            },
            self.ranges_with(cast),
        );
        let sites = machine.sites(&sample(machine, &ranges), next, request);
        let mut groups: HashMap<Vec<(Counter, Range)>, usize> = HashMap::new();
        let mut seen = HashSet::new();
        for outcome in outcomes(machine, &ranges, next, account)? {
            let effect = outcome.effect;
            let Some(mut transition) = self.transition(
                cast,
                &ranges,
                outcome,
                &sites,
                need(request, choice, effect),
            )?
            else {
                continue;
            };
            if let Effect::Panicked { .. } = effect {
                self.panics.push(transition.guards);
                continue;
            } else if *request == Request::Decide(Decision::More) {
                let to_make = self.counter(Key::ToMake { source: sites[0].0 });
                transition.guards.push((
                    to_make,
                    if choice == 0 {
                        Range::up_to(0)
                    } else {
                        Range::from(1)
                    },
                ));
                transition
                    .changes
                    .extend((choice == 1).then_some((to_make, -1)));
            }
            self.groups += 1;
            let mut guards = transition.guards.clone();
            guards.sort_unstable();
            transition.group = *groups.entry(guards).or_insert(self.groups);
            if seen.insert(transition.clone()) {
                if let Effect::Acquired { permits, count } = effect {
                    self.takings.push(Taking {
                        transition: self.transitions.len(),
                        permits,
                        count,
                        shuts_out: matches!(request, Request::Select { priority, arms } if *priority || arms.contains(&Want::Default)),
                    });
                }
                self.transitions.push(transition);
            }
        }
        if self.transitions.len() > MOST_TRANSITIONS {
            Err(Exhausted)
        } else {
            Ok(())
        }
    }

    fn counter(&mut self, key: Key) -> Counter {
        let next = self.ranges.len() + self.keys.len();
        *self.keys.entry(key).or_insert(next)
    }

    /// Also notes the places and values that the move leads to. `None` if no run makes it.
    fn transition(
        &mut self,
        cast: &Cast,
        ranges: &[Range],
        outcome: Outcome,
        sites: &[Site],
        need: Need,
    ) -> Result<Option<Transition>, Exhausted> {
        let (
            machine,
            Outcome {
                effect,
                mut touches,
                values,
            },
        ) = (self.machine, outcome);
        if let Effect::Sent { copy, .. } = effect {
            // The sender is itself a writer. Saying so shows that a queue which has ended stays empty.
            let slot = machine.writers_slot(machine.process.copies()[copy].queue);
            if touches.iter().all(|touch| touch.slot != slot) {
                touches.push(Touch {
                    slot,
                    guard: Range::from(1),
                    is_overwritten: false,
                    before: 1,
                    after: 1,
                });
            }
        }
        if touches
            .iter()
            .any(|touch| touch.guard.within(ranges[touch.slot]).is_empty())
        {
            return Ok(None);
        }
        let mut transition = Transition {
            guards: Vec::new(),
            changes: Vec::new(),
            overwrites: Vec::new(),
            group: 0,
            rivals: Vec::new(),
            shortage: None,
            sites: sites.to_vec(),
            need,
        };
        for touch in &touches {
            if let Some(known) = self.ranges.get_mut(touch.slot) {
                self.places.have_grown |=
                    std::mem::replace(known, known.joined(after(touch, ranges))) != *known;
                add_touch(&mut transition, touch.slot, touch, ranges, true);
            }
        }
        let state = State {
            values,
            ..State::default()
        };
        for &(thread, from) in cast {
            let (node, base) = (machine.node_of(thread), machine.block(thread).start);
            let touch_of = |offset: usize| touches.iter().find(|touch| touch.slot == base + offset);
            let range = |offset: usize| {
                touch_of(offset).map_or(ranges[base + offset], |touch| after(touch, ranges))
            };
            let to = self.places.of(machine, &state, thread, range)?;
            for (place, change) in [(from, -1), (to, 1)] {
                transition
                    .changes
                    .extend(place.map(|place| (self.counter(Key::Place(place)), change)));
            }
            for offset in self.places.wide[node].clone() {
                if let Some(touch) = touch_of(offset) {
                    add_touch(
                        &mut transition,
                        self.counter(Key::Wide { node, offset }),
                        touch,
                        ranges,
                        is_alone(machine, node),
                    );
                }
            }
            if let Some(place) = from.map(|place| self.counter(Key::Place(place))) {
                let threads = transition.guard(place).lower().unwrap_or(0).strict_add(1);
                transition.guards.retain(|guard| guard.0 != place);
                transition.guards.push((place, Range::from(threads)));
            }
        }
        transition.changes.sort_unstable();
        let alike = transition.changes.chunk_by(|one, other| one.0 == other.0);
        let sums = alike.map(|alike| (alike[0].0, alike.iter().map(|change| change.1).sum()));
        transition.changes = sums
            .filter(|&(_, change): &(Counter, i128)| change != 0)
            .collect();
        Ok(Some(transition))
    }

    fn into_net(mut self, firsts: &[usize]) -> Result<Net, Exhausted> {
        let (machine, process) = (self.machine, self.machine.process);
        (0..self.places.list.len()).for_each(|place| _ = self.counter(Key::Place(place)));
        self.note_rivals()?;
        let places = 0..self.places.list.len();
        let stands = places.filter_map(|place| {
            let (counter, thread, state) = self.at_place(place);
            Some((counter, machine.stand(&state, thread)?))
        });
        let stands = stands.collect();
        let datasets = process.open_datasets();
        let tally = |kind: Kind, first: i128, range: Range| Tally {
            kind,
            first,
            range,
            by_place: Vec::new(),
        };
        let shared = |(slot, &range): (Slot, &Range)| {
            tally(
                Kind::Plain,
                number(machine, slot, self.start.values[slot]),
                range,
            )
        };
        let mut counters: Vec<Tally> = self.ranges.iter().enumerate().map(shared).collect();
        counters.resize(
            counters.len() + self.keys.len(),
            tally(Kind::Place, 0, Range::from(0)),
        );
        let threads = |node: usize| {
            if machine.is_spawned(node) {
                0
            } else {
                i128::from(process.nodes()[node].threads)
            }
        };
        for (&key, &counter) in &self.keys {
            let tally = &mut counters[counter];
            match key {
                Key::Place(place) if firsts.contains(&place) => {
                    tally.first = threads(self.places.list[place].node)
                }
                Key::Place(_) => {}
                Key::ToMake { source } => match process.nodes()[source].rows {
                    Rows::Exactly(rows) => (tally.kind, tally.first) = (Kind::Plain, rows.into()),
                    Rows::Any => {
                        tally.kind = Kind::Open(
                            datasets
                                .iter()
                                .position(|sources| sources.contains(&source))
                                .expect("it is open"),
                        )
                    }
                },
                Key::Wide { node, offset } => {
                    tally.kind = if is_alone(machine, node) {
                        Kind::Plain
                    } else {
                        Kind::Sum
                    };
                    tally.first = threads(node).strict_mul(
                        self.start.values
                            [machine.block(machine.threads_of(node).start).start + offset]
                            .into(),
                    );
                    let places = self.places.list.iter().enumerate().filter(|(_, place)| {
                        place.node == node && place.ranges[offset] != Range::only(0)
                    });
                    tally.by_place = places
                        .map(|(number, place)| {
                            (self.keys[&Key::Place(number)], place.ranges[offset])
                        })
                        .collect();
                }
            }
        }
        Ok(Net {
            counters,
            transitions: self.transitions,
            panics: self.panics,
            stands,
            owed: machine.owed,
            open_datasets: datasets.len(),
            variables: machine.variables.clone(),
            permits: Vec::from_iter(
                (0..process.permits().len()).map(|permits| machine.free_slot(permits)),
            ),
        })
    }

    /// A place's counter, and a thread that stands there in a state.
    fn at_place(&self, place: usize) -> (Counter, usize, State) {
        let thread = self.machine.threads_of(self.places.list[place].node).start;
        let state = sample(self.machine, &self.ranges_with(&[(thread, Some(place))]));
        (self.keys[&Key::Place(place)], thread, state)
    }

    /// The net has no lines for permits. It lets a thread pass one that waits, which only adds runs,
    /// and it counts on a thread's getting free permits only where no other could be stuck ahead of it.
    /// Those ahead that fit are served, and that cannot go on for ever, since nobody need join the line.
    fn note_rivals(&mut self) -> Result<(), Exhausted> {
        let machine = self.machine;
        let mut asked: Vec<(usize, u64, Counter)> = Vec::new();
        for place in 0..self.places.list.len() {
            let (counter, thread, state) = self.at_place(place);
            let claims = machine.claims(&state, thread).into_iter();
            asked.extend(claims.map(|(permits, count, _)| (permits, count, counter)));
        }
        for taking in &self.takings {
            let larger = asked
                .iter()
                .filter(|other| other.0 == taking.permits && other.1 > taking.count);
            let largest = larger.clone().map(|other| i128::from(other.1)).max();
            let rivals: Vec<Counter> = larger.map(|other| other.2).collect();
            // A line makes such an arm unready, which enables `default` where the net does not.
            if taking.shuts_out && (!rivals.is_empty() || machine.shows_handing(taking.permits)) {
                return Err(Exhausted);
            }
            let (transition, free) = (
                &mut self.transitions[taking.transition],
                machine.free_slot(taking.permits),
            );
            transition.rivals = rivals;
            transition.shortage = largest.map(|count| (free, Range::up_to(count.strict_sub(1))));
        }
        Ok(())
    }
}

fn is_alone(machine: &Machine, node: usize) -> bool {
    machine.threads_of(node).len() == 1
}

fn need(request: &Request, choice: u64, effect: Effect) -> Need {
    let arm = Meeting::of(request, choice).map_or(choice as usize, |meeting| meeting.arm);
    match (request, request.want(arm), effect) {
        (Request::Select { arms, .. }, Some(Want::Timeout), _) if arms.len() > 1 => Need::Timeout,
        (_, Some(Want::Default), _) => Need::Default,
        (_, _, Effect::Discarded { .. })
        | (Request::Receive(_), _, Effect::Internal)
        | (_, Some(Want::ReceiveOrEnd(_) | Want::End(_)), Effect::Internal) => Need::Idle,
        (Request::Decide(_), ..) if request.arms() > 1 => Need::Choice,
        (Request::Select { arms, .. }, ..) if arms.len() > 1 => Need::Arm,
        _ => Need::Only,
    }
}
