//! The one 64-bit format of the head, the tail and every link.
//!
//! ```text
//!  63                     6 5       1    0
//! +----------+-------------+---------+------+
//! |   life   |   offset    | segment | mark |
//! +----------+-------------+---------+------+
//! ```
//!
//! A *place* names a node by its segment of the arena and its offset there, and one *life* of that
//! node: a count of its uses. The offset takes only the bits that its segment needs, and the life
//! has the rest. A node is used about once in each turn round the arena, so whatever the arena's
//! size, a place comes back only after some 2^57 pushes.
//!
//! A link is the next node's place or, in place of a segment, a note that there is none. The *mark*
//! asks whoever replaces the word to wake the sleepers.

use crate::arena;

/// How a list ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Ending {
    Clean,
    Abandoned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Word(pub(super) u64);

pub(super) const MARK: u64 = 1;
const SEGMENT: u64 = 0b11_1110;
const OFFSET_SHIFT: u32 = 6;

/// The notes, which no segment of an arena reaches.
const OPEN: u64 = SEGMENT;
const CLEAN: u64 = OPEN - 2;
const ABANDONED: u64 = OPEN - 4;
const UNLISTED: u64 = OPEN - 6;
const _: () = assert!(arena::SEGMENTS as u64 <= UNLISTED >> 1);

impl Word {
    /// The link of a node that anyone may claim.
    pub(super) const FREE: Self = Self(UNLISTED);
    /// That of one which is not yet ready for the list.
    pub(super) const CLAIMED: Self = Self(UNLISTED | MARK);

    #[inline]
    pub(super) fn place(segment: usize, offset: u64, life: u64) -> Self {
        let name = life << arena::offset_bits(segment) | offset;
        Self(name << OFFSET_SHIFT | (segment as u64) << 1)
    }

    /// The link of the node at this place while it is the last. It keeps the life.
    #[inline]
    pub(super) const fn open(self) -> Self {
        Self(self.0 & !MARK | OPEN)
    }

    /// An open link, closed.
    pub(super) const fn closed(self, ending: Ending) -> Self {
        let note = match ending {
            Ending::Clean => CLEAN,
            Ending::Abandoned => ABANDONED,
        };
        Self(self.0 & !(SEGMENT | MARK) | note)
    }

    #[inline]
    pub(super) const fn segment(self) -> usize {
        ((self.0 & SEGMENT) >> 1) as usize
    }

    #[inline]
    pub(super) const fn life_and_offset(self) -> u64 {
        self.0 >> OFFSET_SHIFT
    }

    #[inline]
    pub(super) fn offset(self) -> u64 {
        self.life_and_offset() & ((1 << arena::offset_bits(self.segment())) - 1)
    }

    #[inline]
    pub(super) const fn has_node(self) -> bool {
        self.0 & SEGMENT < UNLISTED
    }

    #[inline]
    pub(super) const fn ending(self) -> Option<Ending> {
        match self.0 & SEGMENT {
            CLEAN => Some(Ending::Clean),
            ABANDONED => Some(Ending::Abandoned),
            _ => None,
        }
    }

    #[inline]
    pub(super) const fn is_marked(self) -> bool {
        self.0 & MARK != 0
    }

    /// Whether the two differ at most in their marks.
    #[inline]
    pub(super) const fn is_like(self, other: Self) -> bool {
        (self.0 ^ other.0) & !MARK == 0
    }

    /// Whether this link says that its node is the last, in the life that `place` names.
    #[inline]
    pub(super) const fn is_last_at(self, place: Self) -> bool {
        self.0 & SEGMENT > UNLISTED && (self.0 ^ place.0) >> OFFSET_SHIFT == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_comes_back_only_after_2_to_the_58_uses_of_its_segment() {
        for segment in 0..arena::SEGMENTS {
            let bits = arena::offset_bits(segment);
            let place = |life: u64| Word::place(segment, (1 << bits) - 1, life);
            assert!((0..58 - bits).all(|bit| !place(1 << bit).open().is_last_at(place(0))));
            let last = place(u64::MAX);
            assert_eq!((last.segment(), last.offset()), (segment, (1 << bits) - 1));
            assert!(last.has_node() && last.open().closed(Ending::Clean).is_last_at(last));
        }
    }
}
