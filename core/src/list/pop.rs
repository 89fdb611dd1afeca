//! Removing an item: the head moves to its node, which makes the mover its owner.

use super::arena::{End, View};
use super::node::Node;
use super::ring::Ring;
use super::word::Word;
use super::{Ending, List, give_way};
use crate::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use crate::sync::atomic::fence;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Miss {
    Empty,
    /// The next item does not fit.
    TooHeavy,
    Ended(Ending),
}

impl Miss {
    pub(crate) fn ending(self) -> Option<Ending> {
        match self {
            Self::Ended(ending) => Some(ending),
            Self::Empty | Self::TooHeavy => None,
        }
    }
}

/// A guess at an open list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Glimpse {
    Empty,
    FewRows,
    FewBulks,
    Many,
}

/// For a pop that takes an item of any weight.
pub(crate) const ANY_WEIGHT: Option<fn(u64) -> bool> = None;

/// A node whose item the caller owns, and must take.
#[must_use]
pub(crate) struct Popped<'a, T, B> {
    list: &'a List<T, B>,
    ring: Ring<'a, T, B>,
    place: Word,
    /// As in [`Claimed`](super::claim::Claimed).
    position: u64,
    /// Whether the pop replaced a marked head, and so must wake the senders.
    pub(crate) was_marked: bool,
}

impl<T, B> List<T, B> {
    /// Removes the first item in the usual case, in which it is in the next node of the ring and nobody races for it.
    #[inline(always)]
    pub(crate) fn pop_at_a_glance(
        &self,
        fits: Option<impl Fn(u64) -> bool>,
    ) -> Option<Popped<'_, T, B>> {
        let head = self.head();
        let ring = self.nodes.kept_as(&self.front.ring, head)?;
        let passed = ring.node(head.position());
        let place = Some(passed.link()).filter(|link| link.follows(head, ring.number()))?;
        // Unlike the place, this position is known before the link has been fetched.
        self.pass((head, passed), (ring, place, head.position() + 1), &fits)?
            .ok()
    }

    /// Removes the first item if its weight `fits`, and hands it to `take`.
    #[inline]
    pub(crate) fn pop<R>(
        &self,
        fits: Option<impl Fn(u64) -> bool>,
        take: impl FnOnce(Popped<'_, T, B>) -> R,
    ) -> Result<R, Miss> {
        let view = self.nodes.view(End::Front);
        let mut is_fenced = false;
        loop {
            match self.advance(&view, &fits) {
                Some(Err(Miss::Empty)) if !is_fenced => {
                    // Ordering: pairs with the fence in `Queue::offer`.
                    fence(SeqCst);
                    is_fenced = true;
                }
                Some(popped) => return popped.map(take),
                None => {}
            }
        }
    }

    /// Moves the head to the next node. Gives no result if the list changed meanwhile.
    #[inline(always)]
    fn advance<'a>(
        &'a self,
        view: &'a View<'_, T, B>,
        fits: &Option<impl Fn(u64) -> bool>,
    ) -> Option<Result<Popped<'a, T, B>, Miss>> {
        let head = self.head();
        let passed = view.node(head)?;
        let place = passed.link_at(head)?;
        if !place.has_node() {
            return Some(Err(place.ending().map_or(Miss::Empty, Miss::Ended)));
        }
        self.pass(
            (head, passed),
            (view.ring(place)?, place, place.position()),
            fits,
        )
    }

    /// The same, from the `head` and its node to the place that its link has named.
    #[inline(always)]
    fn pass<'a>(
        &'a self,
        (head, passed): (Word, &Node<T>),
        (ring, place, position): (Ring<'a, T, B>, Word, u64),
        fits: &Option<impl Fn(u64) -> bool>,
    ) -> Option<Result<Popped<'a, T, B>, Miss>> {
        let total = ring.node(position).total();
        if (fits.as_ref()).is_some_and(|fits| !fits(total.wrapping_sub(passed.total()))) {
            return self.head().is_like(head).then_some(Err(Miss::TooHeavy));
        }
        if !self.move_head(head, place) {
            return None;
        }
        passed.unlist(head);
        self.announce_taken(total);
        Some(Ok(Popped {
            list: self,
            ring,
            place,
            position,
            was_marked: head.is_marked(),
        }))
    }

    /// Removes some of the lone rows that come first, up to a `most`, in one step, and returns how many. It removes
    /// none if a sender may be asleep, so it owes no wake-up.
    #[inline(always)]
    pub(crate) fn pop_rows(&self, most: u64, mut take: impl FnMut(T)) -> u64 {
        /// A longer one saves nothing more, and a frozen thread keeps all its nodes from the senders.
        const LONGEST_RUN: u64 = 16;
        let head = self.head();
        let Some(ring) = self.nodes.kept(head).filter(|_| !head.is_marked()) else {
            return 0;
        };
        let node = |ahead: u64| ring.node(head.position() + ahead);
        // If the head is still the same afterwards, none of these nodes has been recycled meanwhile.
        let (mut last, mut rows) = (head, 0);
        while rows < most.min(LONGEST_RUN) {
            let next = node(rows).link();
            if !next.follows(last, ring.number()) || !node(rows + 1).holds_row() {
                break;
            }
            (last, rows) = (next, rows + 1);
        }
        let total = node(rows).total();
        if rows == 0 || !self.move_head(head, last) {
            return 0;
        }
        let mut passed = head;
        for ahead in 0..rows {
            let next = node(ahead).link();
            node(ahead).unlist(passed);
            node(ahead + 1).fetch_later_row();
            // SAFETY: only this thread moved the head to the node or past it, so it alone owns the row, which `link`
            // saw published.
            take(unsafe { node(ahead + 1).take_row() });
            passed = next;
        }
        self.announce_taken(total);
        rows
    }

    /// Returns whether this thread was the one to move it.
    #[inline(always)]
    fn move_head(&self, head: Word, place: Word) -> bool {
        // Ordering: Release hands what this thread saw of the node to `head`. That load has acquired any mark,
        // so a pop that finds one also finds the waitlist.
        let race =
            (self.front.head).compare_exchange(head.0, place.inheriting(head).0, Release, Relaxed);
        race.inspect_err(|_| give_way()).is_ok()
    }

    #[inline(always)]
    fn announce_taken(&self, total: u64) {
        // Ordering: hands this thread's move of the head to `admit`.
        self.front.taken.store(total, Release);
    }

    /// What seems to be first, unless to tell would take a pin. It keeps off the senders' end of a list that has
    /// `many` items.
    #[inline]
    pub(crate) fn glimpse(&self, many: u64) -> Option<Glimpse> {
        let head = self.head();
        let ring = self.nodes.kept(head)?;
        let node = |ahead: u64| ring.node(head.position() + ahead);
        let first = node(0).link();
        if !first.has_node() {
            return first.is_like(head.open()).then_some(Glimpse::Empty);
        }
        Some(match node(many.min(ring.len()) - 1).link().has_node() {
            true => Glimpse::Many,
            false if node(1).holds_row() => Glimpse::FewRows,
            false => Glimpse::FewBulks,
        })
    }

    /// Whether a pop would find an item or the end, or would have a moment ago.
    #[inline]
    pub(crate) fn can_pop(&self) -> bool {
        let view = self.nodes.view(End::Front);
        loop {
            let head = self.head();
            if let Some(link) = view.node(head).and_then(|node| node.link_at(head)) {
                if link.has_node() {
                    self.fetch_if_short(head);
                }
                return link.has_node() || link.ending().is_some();
            }
        }
    }
}

impl<'a, T, B> Popped<'a, T, B> {
    /// Takes the item if it is a row.
    #[inline(always)]
    pub(crate) fn into_row(self) -> Result<T, PoppedBulk<'a, T, B>> {
        self.into_row_if(|_| true).map_err(PoppedBulk)
    }

    #[inline(always)]
    pub(crate) fn into_row_if(self, is_wanted: impl FnOnce(&Self) -> bool) -> Result<T, Self> {
        let node = self.ring.node(self.position);
        if !(is_wanted(&self) && node.holds_row()) {
            return Err(self);
        }
        node.fetch_later_row();
        // SAFETY: only this thread moved the head to the node, so it alone owns the row, which
        // `link_at` saw published.
        Ok(unsafe { node.take_row() })
    }
}

/// One whose item is its bulk.
#[must_use]
pub(crate) struct PoppedBulk<'a, T, B>(Popped<'a, T, B>);

impl<T, B> PoppedBulk<'_, T, B> {
    /// Gives what `bulk` makes of it. That is also told the length of the node's ring, if senders will come round
    /// to what it leaves there.
    #[inline(always)]
    pub(crate) fn take<R>(self, bulk: impl FnOnce(&mut B, Option<u64>) -> R) -> R {
        let Popped {
            list,
            ring,
            place,
            position,
            ..
        } = self.0;
        let node = ring.node(position);
        let (nodes, number) = (&list.nodes, place.ring());
        // Ordering: a guess. At worst a spare is freed, or lies unused.
        let comes_round = nodes.current.load(Relaxed) == number as u64 && number < nodes.first_long;
        let ring_len = comes_round.then(|| ring.len());
        // SAFETY: only this thread moved the head to the node, so it owns the bulk until it vacates the node.
        let taken = unsafe { ring.bulk(position).with(|value| bulk(value, ring_len)) };
        node.vacate();
        taken
    }
}
