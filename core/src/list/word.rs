//! The one 64-bit format of the head, the tail and every link.
//!
//! ```text
//!  63                     6 5       1    0
//! +----------+-------------+---------+------+
//! |   life   |   offset    |  ring   | mark |
//! +----------+-------------+---------+------+
//! ```
//!
//! A *place* names a node by its ring and its offset there, and one *life* of that
//! node: a count of its uses. The offset takes only the bits that its ring needs, and the life
//! has the rest. A node is used about once in each turn round its ring, so whatever the ring's
//! length, a place comes back only after some 2^57 pushes.
//!
//! A link is the next node's place. Where there is no next node, it is the node's own place, with a note
//! instead of the ring that says why. The *mark* asks whoever replaces the head or the last link to wake the
//! sleepers, and passes to the next such word.

use crate::sync::TINY;

/// Ring 0 has `2^FIRST_BITS` nodes, and each further ring twice as many as the last.
const FIRST_BITS: u32 = if TINY { 1 } else { 2 };

/// The last ring has `2^29` nodes.
pub(super) const RINGS: usize = if TINY { 7 } else { 28 };

/// The bits that an offset in `ring` needs.
#[inline(always)]
pub(super) const fn offset_bits(ring: usize) -> u32 {
    FIRST_BITS + ring as u32
}

/// How a list ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Ending {
    Clean,
    Abandoned,
}

/// What follows from each ring's length, which is quicker to look up than to work out. Each number of five bits has
/// an entry, so that a look-up by such a number needs no check.
struct PerRing {
    /// The length less one.
    mask: [u64; 32],
    /// The bits of a word that name the ring and the offset.
    node_bits: [u64; 32],
    /// What turns a free link into the place of the next life.
    life_step: [u64; 32],
}

const PER_RING: PerRing = {
    let (mut mask, mut node_bits, mut life_step, mut ring) = ([0; 32], [0; 32], [0; 32], 0);
    while ring < RINGS {
        let len: u64 = 1 << offset_bits(ring);
        mask[ring] = len - 1;
        node_bits[ring] = (len - 1) << OFFSET_SHIFT | RING;
        life_step[ring] = (len << OFFSET_SHIFT) + 2 * ring as u64 - UNLISTED;
        ring += 1;
    }
    PerRing {
        mask,
        node_bits,
        life_step,
    }
};

#[inline(always)]
pub(super) const fn offset_mask(ring: usize) -> u64 {
    PER_RING.mask[ring]
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Word(pub(super) u64);

pub(super) const MARK: u64 = 1;
const RING: u64 = 0b11_1110;
const OFFSET_SHIFT: u32 = 6;

/// The notes, which no ring's number reaches.
const OPEN: u64 = RING;
const CLEAN: u64 = OPEN - 2;
const ABANDONED: u64 = OPEN - 4;
const UNLISTED: u64 = OPEN - 6;
const _: () = assert!(RINGS as u64 <= UNLISTED >> 1);

impl Word {
    #[inline]
    pub(super) fn place(ring: usize, offset: u64, life: u64) -> Self {
        let name = life << offset_bits(ring) | offset;
        Self(name << OFFSET_SHIFT | (ring as u64) << 1)
    }

    /// The link of the node at this place while it is the last. It keeps the life, and any mark.
    #[inline]
    pub(super) const fn open(self) -> Self {
        Self(self.0 | OPEN)
    }

    /// The link of the node at this place once anyone may claim it. It keeps the life.
    #[inline]
    pub(super) const fn free(self) -> Self {
        Self(self.0 & !(RING | MARK) | UNLISTED)
    }

    #[inline]
    pub(super) const fn is_free(self) -> bool {
        self.0 & RING == UNLISTED
    }

    /// The place that follows the life in a free link of this `ring`.
    #[inline]
    pub(super) const fn next_life(self, ring: usize) -> Self {
        Self(self.0.wrapping_add(PER_RING.life_step[ring]))
    }

    /// The free link of the life before that of this place.
    pub(super) fn last_life(self) -> Self {
        Self(
            self.0
                .wrapping_sub(1 << (offset_bits(self.ring()) + OFFSET_SHIFT)),
        )
        .free()
    }

    /// An open link, closed.
    pub(super) const fn closed(self, ending: Ending) -> Self {
        let note = match ending {
            Ending::Clean => CLEAN,
            Ending::Abandoned => ABANDONED,
        };
        Self(self.0 & !(RING | MARK) | note)
    }

    #[inline]
    pub(super) const fn ring(self) -> usize {
        ((self.0 & RING) >> 1) as usize
    }

    /// Whether it is a place, and that of the node after the `place` in the same ring. The caller knows that
    /// `ring` sooner than it could be read from the place.
    #[inline]
    pub(super) const fn follows(self, place: Self, ring: usize) -> bool {
        let next = place.0.wrapping_add(1 << OFFSET_SHIFT);
        (self.0 ^ next) & PER_RING.node_bits[ring] == 0
    }

    #[inline]
    pub(super) const fn shares_ring_with(self, other: Self) -> bool {
        (self.0 ^ other.0) & RING == 0
    }

    pub(super) fn offset(self) -> u64 {
        self.position() & offset_mask(self.ring())
    }

    /// The offset in the ring, plus the ring's length for each life.
    #[inline]
    pub(super) const fn position(self) -> u64 {
        self.0 >> OFFSET_SHIFT
    }

    #[inline]
    pub(super) const fn has_node(self) -> bool {
        self.0 & RING < UNLISTED
    }

    #[inline]
    pub(super) const fn ending(self) -> Option<Ending> {
        match self.0 & RING {
            CLEAN => Some(Ending::Clean),
            ABANDONED => Some(Ending::Abandoned),
            _ => None,
        }
    }

    #[inline]
    pub(super) const fn is_marked(self) -> bool {
        self.0 & MARK != 0
    }

    /// Adds the mark of the word that it succeeds.
    #[inline]
    pub(super) const fn inheriting(self, earlier: Self) -> Self {
        Self(self.0 | earlier.0 & MARK)
    }

    /// Whether the two differ at most in their marks.
    #[inline]
    pub(super) const fn is_like(self, other: Self) -> bool {
        (self.0 ^ other.0) & !MARK == 0
    }

    /// Whether this link says that its node is the last, in the life that `place` names.
    #[inline]
    pub(super) const fn is_last_at(self, place: Self) -> bool {
        self.0 & RING > UNLISTED && (self.0 ^ place.0) >> OFFSET_SHIFT == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_comes_back_only_after_2_to_the_58_uses_of_its_ring() {
        for ring in 0..RINGS {
            let bits = offset_bits(ring);
            let place = |life: u64| Word::place(ring, (1 << bits) - 1, life);
            assert!((0..58 - bits).all(|bit| !place(1 << bit).open().is_last_at(place(0))));
            let last = place(u64::MAX);
            assert_eq!((last.ring(), last.offset()), (ring, (1 << bits) - 1));
            assert!(last.free().next_life(ring) == place(0) && place(0).last_life() == last.free());
            assert!(last.has_node() && last.open().closed(Ending::Clean).is_last_at(last));
        }
    }
}
