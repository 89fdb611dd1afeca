//! The order of a waitlist: by class, and within a class by arrival. Those in one class want the same, so
//! a class is only ever woken from its front. Memory follows the number that wait now.

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;

use super::want::Want;

/// A class keeps room for so many entries however few it has.
const SPARE_ENTRIES: usize = 64;

/// Those in a fair queue's line come first, in its order, and then the lightest.
type Key = u128;

/// Stands in a ticket for the key of the usual class.
const USUAL: Key = Key::MAX;

/// Names a waiter's entry, from its joining until it leaves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    key: Key,
    number: u64,
}

impl Ticket {
    #[inline(always)]
    pub(super) fn usual(number: u64) -> Self {
        Self { key: USUAL, number }
    }

    /// Its number, if it is of the usual class. Those are woken in order, and none is zero.
    #[inline(always)]
    pub(super) fn usual_number(self) -> Option<u64> {
        (self.key == USUAL).then_some(self.number)
    }
}

pub(super) enum State {
    Asleep(Waker),
    /// With the running total of promises after its own.
    Woken(u128),
    Gone,
}

pub(super) struct Class {
    pub(super) want: Want,
    /// With their tickets' numbers, which rise. Neither the first nor the last is gone.
    entries: VecDeque<(u64, State)>,
    /// No entry before this one is asleep.
    next: usize,
    asleep: usize,
    gone: usize,
    last_woken: u64,
}

pub(super) struct Classes {
    /// One class lies outside the tree, and mostly there is no other.
    usual: (Key, Class),
    others: BTreeMap<Key, Class>,
    tickets: u64,
    pub(super) asleep: usize,
    /// The place in a fair queue of the last to join there, unwrapped.
    last_place: u64,
}

impl Class {
    fn new(want: Want) -> Self {
        Self {
            want,
            entries: VecDeque::new(),
            next: 0,
            asleep: 0,
            gone: 0,
            last_woken: 0,
        }
    }

    /// Removes the entry if it is the first and has been woken, as is usual. Gives what it remembered.
    #[inline(always)]
    fn remove_first_woken(&mut self, number: u64) -> Option<u128> {
        let &(first, State::Woken(promised)) = self.entries.front()? else {
            return None;
        };
        (first == number).then(|| {
            self.pop_first();
            self.tidy();
            promised
        })
    }

    fn remove(&mut self, number: u64) -> State {
        // Mostly the numbers have no gaps.
        let guess = (number - self.entries[0].0) as usize;
        let index = match (self.entries.get(guess)).is_some_and(|entry| entry.0 == number) {
            true => guess,
            false => self.entries.partition_point(|entry| entry.0 < number),
        };
        let state = std::mem::replace(&mut self.entries[index].1, State::Gone);
        self.asleep -= usize::from(matches!(state, State::Asleep(_)));
        self.gone += 1;
        self.tidy();
        state
    }

    /// Its entry must hold no waker.
    #[inline(always)]
    fn pop_first(&mut self) {
        self.next = self.next.saturating_sub(1);
        std::mem::forget(self.entries.pop_front());
    }

    #[inline(always)]
    fn tidy(&mut self) {
        let is_gone = |entry: Option<&(u64, State)>| matches!(entry, Some((_, State::Gone)));
        while self.gone != 0 && is_gone(self.entries.front()) {
            self.pop_first();
            self.gone -= 1;
        }
        while self.gone != 0 && is_gone(self.entries.back()) {
            self.entries.pop_back();
            (self.gone, self.next) = (self.gone - 1, self.next.min(self.entries.len()));
        }
        let present = self.entries.len() - self.gone;
        if self.entries.capacity() > SPARE_ENTRIES + 4 * present {
            self.compact(present);
        }
    }

    #[cold]
    fn compact(&mut self, present: usize) {
        self.entries.retain(|entry| !matches!(entry.1, State::Gone));
        self.entries.shrink_to(SPARE_ENTRIES / 2 + 2 * present);
        (self.next, self.gone) = (0, 0);
    }

    /// Takes the first sleeper's waker. Its entry stays, and remembers `promised`.
    #[inline(always)]
    fn wake(&mut self, promised: u128) -> Waker {
        self.asleep -= 1;
        loop {
            let (number, state) = &mut self.entries[self.next];
            (self.next, self.last_woken) = (self.next + 1, *number);
            match std::mem::replace(state, State::Woken(promised)) {
                State::Asleep(waker) => return waker,
                other => *state = other,
            }
        }
    }
}

impl Classes {
    pub(super) fn new() -> Self {
        Self {
            usual: (0, Class::new(Want::End)),
            others: BTreeMap::new(),
            tickets: 0,
            asleep: 0,
            last_place: 1 << 63,
        }
    }

    #[inline(always)]
    fn key_of(&mut self, want: Want) -> Key {
        let Want::Room {
            behind: Some(total),
            ..
        } = want
        else {
            return 1 << 64 | u128::from(want.claim());
        };
        // Totals wrap, but those in one line lie close together.
        let distance = (total as u32).wrapping_sub(self.last_place as u32) as i32;
        self.last_place = self.last_place.wrapping_add_signed(distance.into());
        self.last_place.into()
    }

    #[inline(always)]
    pub(super) fn join(&mut self, want: Want, waker: Waker) -> Ticket {
        let key = self.key_of(want);
        let (usual_key, usual) = &mut self.usual;
        if usual.entries.is_empty() && !self.others.contains_key(&key) {
            (*usual_key, usual.want) = (key, want);
        }
        let (key, class) = match *usual_key == key {
            true => (USUAL, usual),
            false => (
                key,
                self.others.entry(key).or_insert_with(|| Class::new(want)),
            ),
        };
        self.tickets += 1;
        let number = self.tickets;
        class.entries.push_back((number, State::Asleep(waker)));
        class.asleep += 1;
        self.asleep += 1;
        Ticket { key, number }
    }

    /// Removes an entry, and gives what it was.
    #[inline(always)]
    pub(super) fn leave(&mut self, Ticket { key, number }: Ticket) -> State {
        match (key == USUAL).then(|| self.usual.1.remove_first_woken(number)) {
            Some(Some(promised)) => State::Woken(promised),
            _ => self.leave_from_anywhere(key, number),
        }
    }

    #[inline(never)]
    fn leave_from_anywhere(&mut self, key: Key, number: u64) -> State {
        let state = if key == USUAL {
            self.usual.1.remove(number)
        } else {
            let class = self.others.get_mut(&key).expect("it has an entry");
            let state = class.remove(number);
            if class.entries.is_empty() {
                self.others.remove(&key);
            }
            state
        };
        self.asleep -= usize::from(matches!(state, State::Asleep(_)));
        state
    }

    /// No ticket of the usual class up to this number is asleep.
    #[inline(always)]
    pub(super) fn last_woken(&self) -> u64 {
        self.usual.1.last_woken
    }

    /// Wakes the first sleeper that `fits`, and gives its waker. `promise` adds up what it claims. Unless it
    /// `looks_at_all`, a class that does not fit stands for the heavier ones.
    #[inline(always)]
    pub(super) fn wake_next(
        &mut self,
        fits: impl Fn(&Want) -> bool,
        looks_at_all: impl FnOnce() -> bool,
        promise: impl FnOnce(&Want) -> u128,
    ) -> Option<Waker> {
        let usual = &mut self.usual.1;
        let class = if usual.asleep != 0 && fits(&usual.want) {
            usual
        } else if usual.asleep == self.asleep {
            return None;
        } else {
            first_to_fit(&mut self.others, fits, looks_at_all())?
        };
        self.asleep -= 1;
        let promised = promise(&class.want);
        Some(class.wake(promised))
    }
}

#[cold]
#[inline(never)]
fn first_to_fit(
    classes: &mut BTreeMap<Key, Class>,
    fits: impl Fn(&Want) -> bool,
    looks_at_all: bool,
) -> Option<&mut Class> {
    let waiting = classes.values_mut().filter(|class| class.asleep != 0);
    (waiting.take(if looks_at_all { usize::MAX } else { 1 })).find(|class| fits(&class.want))
}
