//! The run so far, kept short by folding whatever has just happened twice.

use std::sync::Arc;

use forebay_model::period::{Signature, Stretch};
use hashbrown::HashMap;

/// How many earlier occurrences of the last stretch are tried as the end of a period. A period is
/// found if any stretch occurs in it at most this often, and folding makes stretches rare.
const CANDIDATES: usize = 6;
/// In a long period every stretch may be common, and only a long row of them rare. So the rows of
/// these lengths are looked up too, at one place in `SAMPLED`, chosen by what has just happened.
const WINDOWS: [usize; 6] = [24, 128, 1 << 10, 1 << 13, 1 << 15, 1 << 17];
const SAMPLED: u64 = 6;
const BASE: u64 = 0xd6e8_feb8_6659_fd93;
const NOWHERE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Mark {
    signature: Signature,
    /// A polynomial hash of the signatures up to and including this one.
    prefix: u64,
    /// Where the same signature last occurred.
    previous: usize,
}

#[derive(Default)]
pub(super) struct Trace {
    stretches: Vec<Stretch>,
    marks: Vec<Mark>,
    latest: HashMap<Signature, usize>,
    powers: Vec<u64>,
    /// By a window's hash, where it last ended. An entry may be stale or another's: it is a guess.
    windows: Vec<usize>,
}

impl Trace {
    pub fn len(&self) -> usize {
        self.stretches.len()
    }

    pub fn into_stretches(self) -> Vec<Stretch> {
        self.stretches
    }

    pub fn into_signed(self) -> impl Iterator<Item = (Stretch, Signature)> {
        let signatures = self.marks.into_iter().map(|mark| mark.signature);
        self.stretches.into_iter().zip(signatures)
    }

    pub fn push(&mut self, stretch: Stretch, signature: Signature) {
        let position = self.len();
        let prefix = self
            .prefix(position)
            .wrapping_mul(BASE)
            .wrapping_add(signature.0);
        let previous = self.latest.insert(signature, position).unwrap_or(NOWHERE);
        self.stretches.push(stretch);
        self.marks.push(Mark {
            signature,
            prefix,
            previous,
        });
        if self.powers.len() <= position {
            self.powers.push(
                self.powers
                    .last()
                    .map_or(1, |power| power.wrapping_mul(BASE)),
            );
        }
    }

    fn prefix(&self, len: usize) -> u64 {
        len.checked_sub(1).map_or(0, |last| self.marks[last].prefix)
    }

    /// Of the `len` stretches before `end`.
    fn hash(&self, end: usize, len: usize) -> u64 {
        self.prefix(end)
            .wrapping_sub(self.prefix(end - len).wrapping_mul(self.powers[len]))
    }

    /// The length of a period that the trace ends with twice.
    pub fn doubled_tail(&mut self) -> Option<usize> {
        let last = self.len() - 1;
        let earlier = std::iter::successors(Some(last), |&position| {
            Some(self.marks[position].previous).filter(|&at| at != NOWHERE)
        });
        let by_stretch = earlier
            .skip(1)
            .take(CANDIDATES)
            .map(|position| last - position)
            .find(|&len| self.is_doubled(len));
        by_stretch.or_else(|| self.doubled_by_window())
    }

    fn doubled_by_window(&mut self) -> Option<usize> {
        let end = self.len();
        let key = |trace: &Self, len: usize| Signature(trace.hash(end, len)).and(len as u64).0;
        if end <= WINDOWS[0] || !key(self, WINDOWS[0]).is_multiple_of(SAMPLED) {
            return None;
        }
        if self.windows.len() < 2 * end {
            self.windows = vec![0; (4 * end).next_power_of_two()];
        }
        let mut lens = WINDOWS.into_iter().take_while(|&len| len < end);
        lens.find_map(|len| {
            let entry = (key(self, len) >> 8) % self.windows.len() as u64;
            let before = std::mem::replace(&mut self.windows[entry as usize], end);
            Some(end.saturating_sub(before)).filter(|&len| len > 0 && self.is_doubled(len))
        })
    }

    fn is_doubled(&self, len: usize) -> bool {
        let end = self.len();
        let signatures = |to: usize| self.marks[to - len..to].iter().map(|mark| mark.signature);
        // Most candidates differ just before their ends, where a look costs no cache miss.
        2 * len <= end
            && signatures(end)
                .rev()
                .take(3)
                .eq(signatures(end - len).rev().take(3))
            && self.hash(end, len) == self.hash(end - len, len)
            && signatures(end).eq(signatures(end - len))
    }

    /// Removes both rounds of a doubled tail, and returns one with its signature.
    pub fn take_period(&mut self, len: usize) -> (Arc<[Stretch]>, Signature) {
        let end = self.len();
        let signature = self.marks[end - len..]
            .iter()
            .fold(Signature::default(), |all, mark| all.and(mark.signature.0));
        let body = self.stretches.drain(end - len..).collect();
        self.stretches.truncate(end - 2 * len);
        for mark in self.marks.drain(end - 2 * len..).rev() {
            match mark.previous {
                NOWHERE => self.latest.remove(&mark.signature),
                position => self.latest.insert(mark.signature, position),
            };
        }
        (body, signature)
    }
}
