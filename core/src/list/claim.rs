//! Finding a free node.
//!
//! There is no free list. Nodes leave the list in the order in which they joined it, so the one
//! after the tail's in its ring is nearly always free, and the list runs through memory in
//! order. A node that a frozen thread holds is stepped over.

use super::arena::Ring;
use super::node::Node;
use super::word::Word;
use super::{List, grow};
use crate::prefetch;

/// Far enough for a cache line to come from another core meanwhile.
const AHEAD: u64 = 4;

/// A node that is not in the list, and has one owner.
pub(super) struct Claimed<'a, P> {
    pub(super) place: Word,
    pub(super) node: &'a Node<P>,
}

impl<P> Clone for Claimed<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Claimed<'_, P> {}

impl<P> List<P> {
    /// Claims a node, looking first at the one after `tail`, which is in `ring`.
    #[inline(always)]
    pub(super) fn claim<'a>(&'a self, ring: Ring<'a, Node<P>>, tail: Word) -> Claimed<'a, P> {
        prefetch::to_write(ring.at(tail.position() + AHEAD));
        try_claim(&ring, tail.ring(), tail.position() + 1).unwrap_or_else(|| self.sweep(tail))
    }

    /// Tries each node of the longest ring in turn, and adds a ring when half of it in a row is in use.
    /// So its length follows the longest list and the number of threads. The shorter rings fall out of
    /// use, but stay for late threads to read.
    #[cold]
    #[inline(never)]
    fn sweep(&self, tail: Word) -> Claimed<'_, P> {
        let (mut number, mut start) = (tail.ring(), tail.position() + 2);
        loop {
            while self.nodes.ring(number + 1).is_some() {
                (number, start) = (number + 1, 0);
            }
            let ring = self.nodes.ring(number).expect("it has just been seen");
            let mut half = start..start + ring.len() / 2;
            if let Some(claimed) = half.find_map(|position| try_claim(&ring, number, position)) {
                return claimed;
            }
            grow(&self.nodes, number + 1);
        }
    }
}

#[inline(always)]
fn try_claim<'a, P>(
    ring: &Ring<'a, Node<P>>,
    number: usize,
    position: u64,
) -> Option<Claimed<'a, P>> {
    let node = ring.at(position);
    let place = node.try_claim(number, ring.len())?;
    Some(Claimed { place, node })
}
