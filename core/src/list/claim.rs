//! Finding a free node.
//!
//! There is no free list. Nodes leave the list in the order in which they joined it, so the one
//! after the tail's in the arena is nearly always free, and the list runs through memory in
//! order, like a ring. A node that a frozen thread holds is stepped over.

use super::List;
use super::node::Node;
use super::word::Word;
use crate::arena;

impl<P> List<P> {
    /// Claims a node, looking first at the one after `tail`.
    #[inline(always)]
    pub(super) fn claim(&self, tail: Word) -> (Word, &Node<P>) {
        let (mut segment, mut offset) = (tail.segment(), tail.offset() + 1);
        if offset >> arena::offset_bits(segment) != 0 {
            let has_more = self.nodes.get_in(segment + 1, 0).is_some();
            (segment, offset) = (if has_more { segment + 1 } else { 0 }, 0);
        }
        self.try_claim(segment, offset)
            .unwrap_or_else(|| self.sweep(arena::index_of(segment, offset) + 1))
    }

    #[inline(always)]
    fn try_claim(&self, segment: usize, offset: u64) -> Option<(Word, &Node<P>)> {
        let node = self.nodes.get_in(segment, offset)?;
        node.prefetch_ahead();
        Some((Word::place(segment, offset, node.try_claim()?), node))
    }

    /// Tries each node in turn, and doubles the arena when half of it in a row is in use. So its
    /// size follows the longest list and the number of threads.
    #[cold]
    fn sweep(&self, mut start: u32) -> (Word, &Node<P>) {
        loop {
            let len = self.nodes.len();
            let mut half = (start..start + len / 2).map(|index| arena::locate(index % len));
            if let Some(claimed) =
                half.find_map(|(segment, offset)| self.try_claim(segment, offset))
            {
                return claimed;
            }
            self.nodes.grow(len);
            start = len;
        }
    }
}
