//! The lock-free list under every queue: Michael and Scott's, with a limit on its weight.
//!
//! ```text
//!        head                            tail (a hint)
//!          v                               v
//!   [ total 100 ] -> [ total 150 ] -> [ total 170 ] -> open | closed
//!     (taken)          50 rows          20 rows         waiting: 170 - 100
//! ```
//!
//! # The algorithm
//!
//! The head names the node whose item was taken last. Each node carries the running total of the
//! weight (for a queue, the rows) linked so far, so what is waiting is a subtraction, and there is
//! no counter that a frozen thread could leave wrong. Each operation takes effect in one step:
//!
//! | result | takes effect at |
//! | --- | --- |
//! | pushed | the compare-and-swap of the last link, from open to the new node |
//! | closed by this call | the compare-and-swap of the last link, from open to closed |
//! | popped | the compare-and-swap of the head, to the next node |
//! | empty, or found closed | the load of a link without a node |
//! | full | the load of the head, between two loads that find the same link open |
//!
//! # Why it is right
//!
//! 1. **The limit holds.** A push is admitted against the total of the node that it links to,
//!    and against a total that the head has already reached. If its compare-and-swap succeeds, the
//!    first is still the last total and the head can only have advanced, so no more is waiting
//!    than it assumed. An older total of the head serves as well, as `admit.rs` explains.
//! 2. **Late threads are harmless.** Nodes are recycled but not freed, and all that a thread reads
//!    of a node that it does not own is atomic. Every compare-and-swap expects a word that names one
//!    life of one node, so it fails once that node has been recycled. A result that rests on loads
//!    alone is checked by reading such a word again. `word.rs` says when a life comes back.
//! 3. **An item has one owner.** The sender owns it from its claim until the link is made, and
//!    then the one receiver that moves the head to that node. The node cannot be claimed again
//!    until that receiver has said that the item is out.
//! 4. **It is lock-free.** A compare-and-swap fails, or a node turns out recycled, only because
//!    another push, pop or close took effect, or because a sleeper marked the word, which happens
//!    at most once between two of those. A frozen thread holds at most two nodes and no part of
//!    the limit. A stale tail costs a walk along the links, from the head if need be.
//! 5. **No wake-up is lost.** A sleeper marks the very word that the operation it awaits must
//!    replace, and then tries once more. Both are read-modify-writes of one location, so either
//!    the operation finds the mark, or the sleeper's last try sees the operation. A push or pop
//!    that wakes nobody needs no fence and no further load.

mod admit;
mod arena;
mod claim;
mod node;
mod pop;
mod push;
mod word;

use crossbeam_utils::CachePadded;

use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sync::{MODEL, spin_loop};
use arena::{Arena, Ring};
pub(crate) use node::Item;
use node::Node;
pub(crate) use word::Ending;
use word::{MARK, Word};

/// Just short of its wrap, so that every test and model crosses that.
const FIRST_TOTAL: u64 = u64::MAX - 1;

pub(crate) struct List<P> {
    front: CachePadded<Front>,
    back: CachePadded<Back>,
    nodes: Arena<Node<P>>,
}

/// What receivers share.
struct Front {
    head: AtomicU64,
    /// A total that the head has reached, and nearly always its latest.
    taken: AtomicU64,
}

/// What senders share. Receivers stay off this cache line until they are about to sleep.
struct Back {
    /// The place of some node that was once the last.
    tail: AtomicU64,
    /// A total that the head had reached when a sender last looked.
    taken: AtomicU64,
    /// The most rows that any push found waiting, its own included.
    high_water: AtomicU64,
}

/// A node that was the last when `link` was read from it.
struct Last<'a, P> {
    place: Word,
    node: &'a Node<P>,
    link: Word,
}

/// The list at one instant.
#[derive(Clone, Copy)]
pub(crate) struct Totals {
    /// The running total of the last node.
    pub(crate) total: u64,
    pub(crate) waiting: u64,
    pub(crate) is_closed: bool,
}

/// Whether the word that an operation replaced was marked, so that it must wake the sleepers.
pub(crate) type Marked = bool;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Refusal {
    Full,
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Miss {
    /// Nothing is waiting, or the next item is too heavy.
    Empty,
    Ended(Ending),
}

// SAFETY: items move between threads but are never shared (point 3 above). The rest is atomic.
unsafe impl<P: Send> Send for List<P> {}
// SAFETY: as for `Send`.
unsafe impl<P: Send> Sync for List<P> {}

impl<P> List<P> {
    /// One whose high-water mark is not kept, which spares its pushes many a look at the head.
    pub(crate) fn unmeasured() -> Self {
        let list = Self::new();
        // Ordering: nobody else has it yet.
        list.back.high_water.store(u64::MAX, Relaxed);
        list
    }

    pub(crate) fn new() -> Self {
        let nodes: Arena<Node<P>> = Arena::new();
        grow(&nodes, 0);
        let ring = nodes.ring(0).expect("the arena has grown");
        let place = ring
            .at(0)
            .try_claim(0, ring.len())
            .expect("a new node is free");
        ring.at(0).set_total(FIRST_TOTAL);
        Self {
            front: CachePadded::new(Front {
                head: AtomicU64::new(place.0),
                taken: AtomicU64::new(FIRST_TOTAL),
            }),
            back: CachePadded::new(Back {
                tail: AtomicU64::new(place.0),
                taken: AtomicU64::new(FIRST_TOTAL),
                high_water: AtomicU64::new(0),
            }),
            nodes,
        }
    }

    /// The weight that was waiting at one instant, if `last` is still the last node.
    #[inline(always)]
    fn waiting_before(&self, last: &Last<'_, P>, total: u64) -> Option<u64> {
        let head = self.head();
        let taken = self.node(head).total();
        let stood_still = self.head().is_like(head) && last.node.link().is_like(last.link);
        stood_still.then_some(total.wrapping_sub(taken))
    }

    /// Refuses all further pushes. Returns whether this call was the one that did so.
    pub(crate) fn close(&self, ending: Ending) -> bool {
        self.replace_open_link(|link| link.closed(ending))
    }

    /// Makes the next push report [`Marked`].
    pub(crate) fn mark_last(&self) {
        self.replace_open_link(|link| Word(link.0 | MARK));
    }

    /// Writes even where the link stays the same, since the write is what publishes a sleeper.
    fn replace_open_link(&self, replace: impl Fn(Word) -> Word) -> bool {
        loop {
            let Last { node, link, .. } = self.last();
            if link.ending().is_some() {
                return false;
            }
            // Ordering: Release publishes a sleeper to the next push or close, and a closer's
            // earlier writes to `link_at`. Acquire lets a close find the sleepers.
            if node
                .link
                .compare_exchange(link.0, replace(link).0, AcqRel, Relaxed)
                .is_ok()
            {
                return true;
            }
        }
    }

    /// Makes the next pop report [`Marked`]. Of two threads that call this, the second sees all
    /// that the first did before, which is how a closer and a sleeping sender meet.
    pub(crate) fn mark_head(&self) {
        // Ordering: Release publishes a sleeper to the next pop or closer, and a close to the next
        // sleeper. Acquire is the other half of those last two.
        self.front.head.fetch_or(MARK, AcqRel);
    }

    /// The weight waiting. Unlike "full" and "empty", it may lag behind unsynchronised calls.
    pub(crate) fn waiting(&self) -> u64 {
        self.totals().waiting
    }

    #[inline(always)]
    pub(crate) fn totals(&self) -> Totals {
        loop {
            let last = self.last();
            let total = last.node.total();
            if let Some(waiting) = self.waiting_before(&last, total) {
                return Totals {
                    total,
                    waiting,
                    is_closed: last.link.ending().is_some(),
                };
            }
        }
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        self.last().link.ending()
    }

    #[inline]
    pub(crate) fn high_water(&self) -> u64 {
        // Ordering: a statistic. An old value only causes a fresh look at the head.
        self.back.high_water.load(Relaxed)
    }

    /// Walks from the tail to the last node.
    #[inline(always)]
    fn last(&self) -> Last<'_, P> {
        let mut place = self.tail();
        loop {
            let node = self.node(place);
            place = match node.link_at(place) {
                Some(link) if link.has_node() => link,
                Some(link) => return Last { place, node, link },
                None => self.head(),
            };
        }
    }

    #[inline]
    fn head(&self) -> Word {
        // Ordering: pairs with the Release in `advance`, so the node is seen as it was published.
        Word(self.front.head.load(Acquire))
    }

    #[inline]
    fn tail(&self) -> Word {
        // Ordering: pairs with the Release in `try_link`, so the node is seen as it was published.
        Word(self.back.tail.load(Acquire))
    }

    #[inline(always)]
    fn node(&self, place: Word) -> &Node<P> {
        self.ring(place).at(place.position())
    }

    #[inline(always)]
    fn ring(&self, place: Word) -> Ring<'_, Node<P>> {
        self.nodes
            .ring(place.ring())
            .expect("a published place is in the arena")
    }
}

fn grow<P>(nodes: &Arena<Node<P>>, ring: usize) {
    // The lives start just short of their wrap, so that every test and model crosses it.
    nodes.grow(ring, |offset| {
        Node::new(Word::place(ring, offset, u64::MAX - 1))
    });
}

/// Follows a lost race. The winner then makes some calls in a row, and the cache lines stay on its core.
#[cold]
fn give_way() {
    const SPINS: u32 = if MODEL { 0 } else { 64 };
    (0..SPINS).for_each(|_| spin_loop());
}
