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
//!    than it assumed. For the same reason an old reading of the head is safe to reuse.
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

mod claim;
mod node;
mod word;

use crossbeam_utils::CachePadded;

use crate::arena::Arena;
use crate::limit::Limit;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use crate::sync::atomic::{AtomicU64, fence};
use crate::sync::{MODEL, spin_loop};
use node::Node;
pub(crate) use word::Ending;
use word::{MARK, Word};

/// Just short of its wrap, so that every test and model crosses that.
const FIRST_TOTAL: u64 = u64::MAX - 1;

pub(crate) struct List<P> {
    head: CachePadded<AtomicU64>,
    back: CachePadded<Back>,
    nodes: Arena<Node<P>>,
}

/// What senders share. Receivers stay off this cache line until they are about to sleep.
struct Back {
    /// The place of some node that was once the last.
    tail: AtomicU64,
    /// A total that the head has reached.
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

/// The last node, its total, and no less than the weight waiting, at which a push may join.
type Admitted<'a, P> = (Last<'a, P>, u64, u64);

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
        nodes.grow(0);
        let first = nodes.get(0).expect("the arena has grown");
        let place = Word::place(0, 0, first.try_claim().expect("a new node is free"));
        first.prepare(place, FIRST_TOTAL);
        first.vacate(true);
        Self {
            head: CachePadded::new(AtomicU64::new(place.0)),
            back: CachePadded::new(Back {
                tail: AtomicU64::new(place.0),
                taken: AtomicU64::new(FIRST_TOTAL),
                high_water: AtomicU64::new(0),
            }),
            nodes,
        }
    }

    /// Appends `item` if `limit` lets its `weight` in. Also gives the running total before it.
    ///
    /// This and `pop` are always inlined, and the item is put together last, so that it is written once,
    /// straight to its place. Putting it together must not panic.
    #[inline(always)]
    pub(crate) fn push(
        &self,
        item: impl FnOnce() -> P,
        weight: u64,
        limit: &Limit,
    ) -> Result<(Marked, u64), (Refusal, P)> {
        // Admission comes first, so that a refusal writes nothing.
        let admitted = match self.admit(weight, limit) {
            Ok(admitted) => admitted,
            Err(refusal) => return Err((refusal, item())),
        };
        let (place, node) = self.claim(admitted.0.place);
        // SAFETY: the claim made this thread the node's only owner.
        node.item
            .with_mut(|cell| unsafe { cell.write(Some(item())) });
        self.link(place, node, admitted, weight, limit)
            .map_err(|refusal| {
                // SAFETY: the node was never linked, so this thread still owns it.
                let item = unsafe { take(node, false) };
                node.unlist();
                (refusal, item)
            })
    }

    /// Makes a claimed node the last one.
    #[inline(always)]
    fn link<'a>(
        &'a self,
        place: Word,
        node: &Node<P>,
        mut admitted: Admitted<'a, P>,
        weight: u64,
        limit: &Limit,
    ) -> Result<(Marked, u64), Refusal> {
        loop {
            let (last, total, waiting) = admitted;
            node.prepare(place, total.wrapping_add(weight));
            // Ordering: Release publishes the node to `Node::link`. Acquire pairs with `mark_last`,
            // so a push that finds the mark also finds the sleeper.
            let race = last
                .node
                .link
                .compare_exchange(last.link.0, place.0, AcqRel, Relaxed);
            if race.is_ok() {
                // Ordering: pairs with `tail`, which reaches the node without reading its link.
                self.back.tail.store(place.0, Release);
                self.note_depth(limit.rows_of(waiting.saturating_add(weight)));
                return Ok((last.link.is_marked(), total));
            }
            admitted = self.admit_again(weight, limit)?;
        }
    }

    #[cold]
    fn admit_again(&self, weight: u64, limit: &Limit) -> Result<Admitted<'_, P>, Refusal> {
        give_way();
        self.admit(weight, limit)
    }

    #[inline(always)]
    fn admit(&self, weight: u64, limit: &Limit) -> Result<Admitted<'_, P>, Refusal> {
        let mut fenced = false;
        loop {
            let last = self.last();
            if last.link.ending().is_some() {
                return Err(Refusal::Closed);
            }
            // If this is from a later life, the link has changed, and the push or the check below fails.
            let total = last.node.total();
            // Ordering: pairs with the store below. A sender that is admitted on another's reading
            // of the head must not see an older head afterwards.
            let at_most = total.wrapping_sub(self.back.taken.load(Acquire));
            let no_record =
                limit.rows_of(at_most).saturating_add(limit.rows_of(weight)) <= self.high_water();
            if no_record && limit.admits(at_most, weight) {
                return Ok((last, total, at_most));
            }
            let Some(waiting) = self.waiting_before(&last, total) else {
                continue;
            };
            if limit.admits(waiting, weight) {
                // Ordering: pairs with the load above.
                self.back.taken.store(total.wrapping_sub(waiting), Release);
                return Ok((last, total, waiting));
            }
            if fenced {
                return Err(Refusal::Full);
            }
            // Ordering: pairs with the fence in `pop`. Without the two, a thread that pushed
            // could find the list full while one that popped finds it empty.
            fence(SeqCst);
            fenced = true;
        }
    }

    /// The weight that was waiting at one instant, if `last` is still the last node.
    fn waiting_before(&self, last: &Last<'_, P>, total: u64) -> Option<u64> {
        let head = self.head();
        let taken = self.node(head).total();
        let stood_still = self.head().is_like(head) && last.node.link().is_like(last.link);
        stood_still.then_some(total.wrapping_sub(taken))
    }

    /// Removes the first item, if its weight `fits`.
    #[inline(always)]
    pub(crate) fn pop(&self, fits: Option<&dyn Fn(u64) -> bool>) -> Result<(P, Marked), Miss> {
        let (node, marked) = self.advance(fits)?;
        // SAFETY: only this thread moved the head to `node`, so it alone owns the item, which
        // `link_at` saw published.
        Ok((unsafe { take(node, true) }, marked))
    }

    /// Moves the head to the next node.
    #[inline]
    fn advance(&self, fits: Option<&dyn Fn(u64) -> bool>) -> Result<(&Node<P>, Marked), Miss> {
        let mut fenced = false;
        loop {
            let head = self.head();
            let passed = self.node(head);
            let Some(next) = passed.link_at(head) else {
                continue;
            };
            if !next.has_node() {
                if let Some(ending) = next.ending() {
                    return Err(Miss::Ended(ending));
                }
                if fenced {
                    return Err(Miss::Empty);
                }
                // Ordering: pairs with the fence in `admit`.
                fence(SeqCst);
                fenced = true;
                continue;
            }
            let node = self.node(next);
            if fits.is_some_and(|fits| !fits(node.total().wrapping_sub(passed.total()))) {
                if self.head().is_like(head) {
                    return Err(Miss::Empty);
                }
                continue;
            }
            // Ordering: Release hands what this thread saw of the node to `head`. Acquire pairs
            // with `mark_head`, so a pop that finds the mark also finds the sleeper.
            if self
                .head
                .compare_exchange(head.0, next.0, AcqRel, Relaxed)
                .is_ok()
            {
                passed.unlist();
                // Unless the list ends here, senders are likely to be done with the nodes just ahead.
                if node.link().has_node() {
                    node.prefetch_ahead();
                }
                return Ok((node, head.is_marked()));
            }
            give_way();
        }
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
        self.head.fetch_or(MARK, AcqRel);
    }

    /// The weight waiting. Unlike "full" and "empty", it may lag behind unsynchronised calls.
    pub(crate) fn waiting(&self) -> u64 {
        self.totals().waiting
    }

    #[inline]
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

    /// Whether a pop would find an item or the end, or would have a moment ago.
    pub(crate) fn can_pop(&self) -> bool {
        loop {
            let head = self.head();
            if let Some(link) = self.node(head).link_at(head) {
                return link.has_node() || link.ending().is_some();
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

    #[inline]
    fn note_depth(&self, depth: u64) {
        if depth > self.high_water() {
            // Ordering: as in `high_water`.
            self.back.high_water.fetch_max(depth, Relaxed);
        }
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
        // Ordering: pairs with the Release in `pop`, so the node is seen as it was published.
        Word(self.head.load(Acquire))
    }

    #[inline]
    fn tail(&self) -> Word {
        // Ordering: pairs with the Release in `push`, so the node is seen as it was published.
        Word(self.back.tail.load(Acquire))
    }

    #[inline]
    fn node(&self, place: Word) -> &Node<P> {
        let node = self.nodes.get_in(place.segment(), place.life_and_offset());
        node.expect("a published place is in the arena")
    }
}

/// Follows a lost race. The winner then makes some calls in a row, and the cache lines stay on its core.
#[cold]
fn give_way() {
    const SPINS: u32 = if MODEL { 0 } else { 64 };
    (0..SPINS).for_each(|_| spin_loop());
}

/// Takes the item out of `node`, and gives up the cell.
///
/// # Safety
///
/// The caller must be the item's only owner.
#[inline(always)]
unsafe fn take<P>(node: &Node<P>, was_linked: bool) -> P {
    // SAFETY: no other thread touches the cell before `vacate`.
    let item = node.item.with_mut(|cell| unsafe { (*cell).take() });
    node.vacate(was_linked);
    item.expect("a claimed node holds an item")
}
