//! The order of a crowd: by class, and within a class by arrival. Joining and leaving take the same time however
//! many wait, and only a class that is new or empty touches the tree of classes.

use std::collections::BTreeMap;
use std::task::Waker;

use crate::want::Want;

/// A waiter's entry, from its joining until it leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seat(usize);

struct Entry {
    /// `None` once it has been woken.
    sleeper: Option<Waker>,
    want: Want,
    /// Those asleep in one class form a ring, through its anchor: an entry that is no waiter.
    before: usize,
    after: usize,
    anchor: usize,
    /// For a waiter, the running total of promises after its own. For an anchor, its class.
    number: u128,
}

#[derive(Default)]
pub(crate) struct Line {
    entries: Vec<Entry>,
    free: Vec<usize>,
    /// The anchor of each class that has a sleeper.
    classes: BTreeMap<u128, usize>,
    /// That of the first class, which is mostly the only one.
    front: Option<usize>,
    asleep: usize,
    /// The place in a fair queue of the last to join there, unwrapped. Zero until one has.
    last_place: u64,
}

impl Line {
    #[inline]
    pub(crate) fn asleep(&self) -> usize {
        self.asleep
    }

    /// Those in a fair queue's line come first, in its order, and then the lightest.
    #[inline(always)]
    fn class_of(&mut self, want: Want) -> u128 {
        let Want::Room {
            behind: Some(total),
            ..
        } = want
        else {
            return 1 << 64 | u128::from(want.claim());
        };
        // Totals wrap, but those in one line lie close together.
        let distance = (total as u32).wrapping_sub(self.last_place as u32) as i32;
        self.last_place = match (self.asleep, self.last_place) {
            (0, _) | (_, 0) => 1 << 63 | u64::from(total as u32),
            _ => self.last_place.wrapping_add_signed(distance.into()),
        };
        self.last_place.into()
    }

    /// An entry that is a ring of its own.
    #[inline(always)]
    fn add(&mut self, want: Want, number: u128) -> usize {
        let at = self.free.pop().unwrap_or(self.entries.len());
        let entry = Entry {
            sleeper: None,
            want,
            before: at,
            after: at,
            anchor: at,
            number,
        };
        match self.entries.get_mut(at) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        at
    }

    fn anchor_of(&mut self, class: u128, want: Want) -> usize {
        self.classes.get(&class).copied().unwrap_or_else(|| {
            let anchor = self.add(want, class);
            self.classes.insert(class, anchor);
            self.find_front();
            anchor
        })
    }

    #[inline(never)]
    fn end_class(&mut self, anchor: usize) {
        self.classes.remove(&self.entries[anchor].number);
        self.free.push(anchor);
        self.find_front();
    }

    fn find_front(&mut self) {
        self.front = self.classes.values().next().copied();
    }

    #[inline(always)]
    pub(crate) fn join(&mut self, want: Want, sleeper: Waker) -> Seat {
        let class = self.class_of(want);
        let anchor = self
            .front
            .filter(|&front| self.entries[front].number == class)
            .unwrap_or_else(|| self.anchor_of(class, want));
        let at = self.add(want, 0);
        let last = std::mem::replace(&mut self.entries[anchor].before, at);
        self.entries[last].after = at;
        let own = &mut self.entries[at];
        (own.sleeper, own.before, own.after, own.anchor) = (Some(sleeper), last, anchor, anchor);
        self.asleep += 1;
        Seat(at)
    }

    pub(crate) fn is_asleep(&self, seat: Seat) -> bool {
        self.entries[seat.0].sleeper.is_some()
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<Seat> {
        Some(Seat(self.entries[self.front?].after))
    }

    #[inline]
    pub(crate) fn want(&self, seat: Seat) -> &Want {
        &self.entries[seat.0].want
    }

    /// All who are asleep, in their order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Seat> {
        let ring = move |&anchor: &usize| {
            let next =
                move |&at: &usize| Some(self.entries[at].after).filter(|&next| next != anchor);
            std::iter::successors(next(&anchor), next)
        };
        self.classes.values().flat_map(ring).map(Seat)
    }

    /// Takes a sleeper out of the order. Its seat stays, and remembers `promised`.
    #[inline(always)]
    pub(crate) fn take(&mut self, seat: Seat, promised: u128) -> Option<Waker> {
        let own = &mut self.entries[seat.0];
        let sleeper = own.sleeper.take()?;
        own.number = promised;
        let Entry {
            before,
            after,
            anchor,
            ..
        } = *own;
        (self.entries[before].after, self.entries[after].before) = (after, before);
        if before == after {
            self.end_class(anchor);
        }
        self.asleep -= 1;
        Some(sleeper)
    }

    /// Frees a seat. Gives its sleeper, or else what it remembers from its waking.
    #[inline]
    pub(crate) fn leave(&mut self, seat: Seat) -> Result<Waker, u128> {
        self.free.push(seat.0);
        self.take(seat, 0).ok_or(self.entries[seat.0].number)
    }
}
