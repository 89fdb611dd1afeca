//! The lock-free list under every queue: Michael and Scott's, with a limit on its weight.
//!
//! ```text
//!        head                            tail (a hint)
//!          v                               v
//!   [ total 100 ] -> [ total 150 ] -> [ total 170 ] -> open | closed
//!     (taken)          50 rows          20 rows         waiting: 170 - 100
//! ```
//!
//! An item is a lone *row*, which lies in its node, or a *bulk*, which lies beside it and is exchanged
//! for another: a full buffer for an empty one, and back.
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
//! | popped | the compare-and-swap of the head, to the next node or past a run of lone rows |
//! | empty, or found closed | the load of a link without a node |
//! | full | the load of the head, between two loads that find the same link open |
//!
//! # Why it is right
//!
//! 1. **The limit holds.** A push is admitted against the total of the node that it links to,
//!    and against a total that the head has already reached. If its compare-and-swap succeeds, the
//!    first is still the last total and the head can only have advanced, so no more is waiting
//!    than it assumed.
//! 2. **Late threads are harmless.** Nodes are recycled, and freed only when no thread can reach them
//!    (`arena.rs`). All that a thread reads of a node that it does not own is atomic. Every
//!    compare-and-swap expects a word that names one life of one node, so it fails once that node has been
//!    recycled. A result that rests on loads alone is checked by reading such a word again. `word.rs` says
//!    when a life comes back.
//! 3. **An item has one owner.** The sender owns it from its claim until the link is made, and
//!    then the one receiver that moves the head to that node. The node cannot be claimed again
//!    until that receiver has said that the item is out.
//! 4. **It is lock-free.** A compare-and-swap fails, or a node turns out recycled, only because
//!    another push, pop or close took effect, or because the word's mark changed. Only a push or pop
//!    that has taken effect clears it, once, so it changes at most twice for each. A frozen thread holds at most two nodes, or 17 as it takes
//!    a run of lone rows, and no part of the limit. A stale tail costs a walk along the links,
//!    from the head if need be.
//! 5. **No wake-up is lost.** The first sleeper marks the very word that the operation it awaits must
//!    replace, and then looks once more. To mark and to replace are read-modify-writes of one location, so either
//!    the operation finds the mark, or that look sees the operation. The mark is handed on for as long as
//!    anybody sleeps, so later sleepers meet each operation at the waitlist. A push or pop that wakes nobody needs no fence and no further load.

mod arena;
mod claim;
pub(crate) mod limit;
mod node;
pub(crate) mod pop;
pub(crate) mod push;
mod ring;
mod tenure;
mod word;

use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sync::{Counter, Gap, MODEL, prefetch, spin_loop};
use arena::{Arena, End, View};
pub(crate) use node::Company;
use node::Node;
use ring::Ring;
pub(crate) use word::Ending;
use word::{MARK, Word};

/// Just short of its wrap, so that every test and model crosses that.
const FIRST_TOTAL: u64 = u64::MAX - 1;

/// A list of rows `T` and bulks `B`.
#[repr(C)]
pub(crate) struct List<T, B> {
    nodes: Arena<T, B>,
    before_front: Gap,
    front: Front,
    before_back: Gap,
    back: Back,
}

/// What receivers share.
struct Front {
    head: AtomicU64,
    /// A total that the head has reached, and nearly always its latest.
    taken: AtomicU64,
    /// A place in the ring in which the head is expected.
    ring: Counter,
}

/// What senders share. Receivers stay off this cache line until they are about to sleep.
struct Back {
    /// The place of some node that was once the last.
    tail: AtomicU64,
    /// A push that brings the total no further than this is within the limit. See [`List::room_left`].
    room_until: AtomicU64,
    /// The most rows that any push found waiting, its own included.
    high_water: Counter,
    /// A place in the ring in which the tail is expected.
    ring: Counter,
}

/// A node that was the last when `link` was read from it.
struct Last<'a, T> {
    place: Word,
    node: &'a Node<T>,
    link: Word,
}

/// What to do with the mark at one end of the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Set,
    /// Of two threads that set or keep it, the second sees all that the first did before. That is how a
    /// thread on its way to sleep meets one that serves it with no push or pop, such as a closer.
    Keep,
    Clear,
}

/// The list at one instant.
#[derive(Clone, Copy)]
pub(crate) struct Totals {
    /// The running total of the last node.
    pub(crate) total: u64,
    pub(crate) waiting: u64,
    pub(crate) ending: Option<Ending>,
}

impl Totals {
    /// The running total of the head.
    #[inline]
    pub(crate) fn taken(self) -> u64 {
        self.total.wrapping_sub(self.waiting)
    }

    /// Whether the item that followed this running total is still waiting.
    pub(crate) fn is_ahead(self, total: u64) -> bool {
        total.wrapping_sub(self.taken()) < self.waiting
    }

    /// The weight that waits before this running total.
    #[inline]
    pub(crate) fn weight_ahead(self, total: u64) -> u64 {
        Some(total.wrapping_sub(self.taken()))
            .filter(|&ahead| ahead <= self.waiting)
            .unwrap_or(0)
    }
}

// SAFETY: items move between threads but are never shared (point 3 above). The rest is atomic.
unsafe impl<T: Send, B: Send> Send for List<T, B> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send, B: Send> Sync for List<T, B> {}

impl<T, B: Default> List<T, B> {
    /// An empty list. It keeps the nodes for `usual_items` until it is dropped.
    #[inline(always)]
    pub(crate) fn new(usual_items: u64) -> Self {
        let (nodes, first) = Arena::new(usual_items, FIRST_TOTAL);
        Self {
            nodes,
            before_front: Gap::NEW,
            front: Front {
                head: AtomicU64::new(first.0),
                taken: AtomicU64::new(FIRST_TOTAL),
                ring: Counter::new(0),
            },
            before_back: Gap::NEW,
            back: Back {
                tail: AtomicU64::new(first.0),
                room_until: AtomicU64::new(FIRST_TOTAL.wrapping_add(1)),
                // So that the first row takes the quick way.
                high_water: Counter::new(1),
                ring: Counter::new(0),
            },
        }
    }
}

impl<T, B> List<T, B> {
    /// Refuses all further pushes, and gives the ending unless the list had one. `ending` is told how many
    /// tallied pushes there have been, modulo 2^32.
    #[inline]
    pub(crate) fn close(&self, ending: impl Fn(u32) -> Ending) -> Option<Ending> {
        let closed = self.replace_open_link(|last| last.link.closed(ending(last.node.tally())));
        closed?.ending()
    }

    /// Changes the mark that pushes report.
    pub(crate) fn mark_last(&self, mark: Mark) {
        self.replace_open_link(|last| match mark {
            Mark::Set => Word(last.link.0 | MARK),
            Mark::Keep => last.link,
            Mark::Clear => Word(last.link.0 & !MARK),
        });
    }

    /// Writes even where the link stays the same, since the write is what publishes a sleeper.
    #[inline]
    fn replace_open_link(&self, replace: impl Fn(&Last<'_, T>) -> Word) -> Option<Word> {
        let view = self.nodes.view(End::Back);
        loop {
            let last = self.last(&view);
            if last.link.ending().is_some() {
                return None;
            }
            let (link, new) = (&last.node.link, replace(&last));
            // Ordering: Release publishes a sleeper to the next push or close, and a closer's
            // earlier writes to `link_at`. Acquire lets a close find the sleepers.
            if (link.compare_exchange(last.link.0, new.0, AcqRel, Relaxed)).is_ok() {
                return Some(new);
            }
        }
    }

    /// Changes the mark that pops report.
    #[inline]
    pub(crate) fn mark_head(&self, mark: Mark) {
        let (head, set) = (&self.front.head, if mark == Mark::Set { MARK } else { 0 });
        // Ordering: Release publishes a sleeper to the next pop or closer, and a close to the next
        // sleeper. Acquire is the other half of those last two. To clear it hands nothing over.
        match mark {
            Mark::Set | Mark::Keep => head.fetch_or(set, AcqRel),
            Mark::Clear => head.fetch_and(!MARK, Relaxed),
        };
    }

    /// Lets another thread go on in the ring that this one has had to itself.
    #[inline]
    pub(crate) fn give_up_ring(&self) {
        (self.nodes.kept(self.tail())).inspect(|ring| ring.tenure().give_up());
    }

    /// Unlike "full" and "empty", it may lag behind unsynchronised calls.
    #[inline(always)]
    pub(crate) fn totals(&self) -> Totals {
        let view = self.nodes.view(End::Back);
        loop {
            let last = self.last(&view);
            if let Some(totals) = self.totals_at(|head| view.node(head), &last, last.node.total()) {
                return totals;
            }
        }
    }

    /// The weight that waits, in the usual case of an open list that is at rest in its kept rings.
    #[inline(always)]
    pub(crate) fn waiting_at_a_glance(&self) -> Option<u64> {
        let (_, last) = self.last_at_a_glance()?;
        let node_at = |head: Word| Some(self.nodes.kept(head)?.node(head.position()));
        Some(self.totals_at(node_at, &last, last.node.total())?.waiting)
    }

    /// The list at one instant, if `last` is still the last node.
    #[inline(always)]
    fn totals_at<'a>(
        &self,
        node_at: impl FnOnce(Word) -> Option<&'a Node<T>>,
        last: &Last<'a, T>,
        total: u64,
    ) -> Option<Totals> {
        let head = self.head();
        let taken = node_at(head)?.total();
        let stood_still = self.head().is_like(head) && last.node.link().is_like(last.link);
        stood_still.then_some(Totals {
            total,
            waiting: total.wrapping_sub(taken),
            ending: last.link.ending(),
        })
    }

    /// A running total that is no earlier than that of the caller's last push. It keeps off the receivers' end.
    #[inline]
    pub(crate) fn total(&self) -> u64 {
        let view = self.nodes.view(End::Back);
        loop {
            let last = self.last(&view);
            let total = last.node.total();
            if last.node.link().is_like(last.link) {
                return total;
            }
        }
    }

    /// About the weight that waits, unless to tell would take a pin. It reads one word at the receivers' end.
    #[inline]
    pub(crate) fn seems_waiting(&self) -> Option<u64> {
        // Ordering: a guess.
        let (taken, tail) = (self.front.taken.load(Relaxed), self.tail());
        let total = self.nodes.kept(tail)?.node(tail.position()).total();
        Some(total.wrapping_sub(taken)).filter(|waiting| waiting.cast_signed() >= 0)
    }

    #[inline]
    pub(crate) fn ending(&self) -> Option<Ending> {
        self.last(&self.nodes.view(End::Back)).link.ending()
    }

    /// The most rows that any push found waiting, its own included.
    pub(crate) fn most_waiting(&self) -> u64 {
        match self.high_water() {
            1 if self.total() == FIRST_TOTAL => 0,
            most => most,
        }
    }

    #[inline]
    pub(crate) fn high_water(&self) -> u64 {
        // Ordering: a statistic. An old value only causes a fresh look at the head.
        self.back.high_water.load(Relaxed)
    }

    /// Asks for all the memory of a call at this `place`, if the list has never been longer than its first ring. Then
    /// the other side has just been at the same lines, and to wait for them together is quicker.
    #[inline(always)]
    fn fetch_if_short(&self, place: Word) {
        if !MODEL && let Some(ring) = self.nodes.kept(place).filter(|_| place.ring() == 0) {
            prefetch::to_write(ring.node(place.position()));
            prefetch::to_write(ring.node(place.position() + 1));
            prefetch::to_write(&self.front);
        }
    }

    /// The last node and its ring, if that is a kept one, the tail is up to date and the list is open.
    #[inline(always)]
    fn last_at_a_glance(&self) -> Option<(Ring<'_, T, B>, Last<'_, T>)> {
        let place = self.tail();
        let ring = self.nodes.kept_as(&self.back.ring, place)?;
        let node = ring.node(place.position());
        let link = Some(node.link()).filter(|link| link.is_like(place.open()))?;
        Some((ring, Last { place, node, link }))
    }

    /// Walks from the tail to the last node.
    #[inline(always)]
    fn last<'v>(&self, view: &'v View<'_, T, B>) -> Last<'v, T> {
        let mut place = self.tail();
        loop {
            let was_pinned = view.is_pinned();
            let found = view.node(place).map(|node| (node, node.link_at(place)));
            place = match found {
                Some((_, Some(link))) if link.has_node() => link,
                Some((node, Some(link))) => return Last { place, node, link },
                None if !was_pinned => self.tail(),
                _ => self.head(),
            };
        }
    }

    #[inline(always)]
    fn head(&self) -> Word {
        // Ordering: pairs with the Release in `move_head`, so the node is seen as it was published.
        Word(self.front.head.load(Acquire))
    }

    #[inline(always)]
    fn tail(&self) -> Word {
        // Ordering: pairs with the Release in `Reserved::link`, so the node is seen as it was published.
        Word(self.back.tail.load(Acquire))
    }
}

/// Follows a lost race. The winner then makes some calls in a row, and the cache lines stay on its core.
#[cold]
fn give_way() {
    const SPINS: u32 = if MODEL { 0 } else { 64 };
    (0..SPINS).for_each(|_| spin_loop());
}
