//! The count of a queue's ends, and how the queue ends.

use std::sync::Arc;

use super::abandoned::{Abandoned, Cause};
use super::shared::Queue;
use crate::buffer::spare;
use crate::list::{Company, Ending, Mark};
use crate::sync::atomic::AtomicUsize;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::counted::is_last_to_go;
use crate::sync::{lock, try_lock};
use crate::waiting::observer::EndId;
use crate::waiting::want::Side;

impl<T> Queue<T> {
    #[inline(always)]
    fn count(&self, side: Side) -> &AtomicUsize {
        match side {
            Side::Receivers => &self.receivers,
            Side::Senders | Side::Closing => &self.senders,
        }
    }

    #[inline]
    pub(crate) fn add_end(&self, side: Side) -> EndId {
        // Ordering: the end being cloned keeps the count above zero. It cannot overflow, since
        // each end also holds the queue, whose count aborts first.
        self.count(side).fetch_add(1, Relaxed);
        if self.observers.is_empty() {
            return 0;
        }
        // Ordering: the numbers need only differ.
        let end = self.ends.fetch_add(1, Relaxed) + 1;
        self.observers.each(|each| each.end_cloned(side, end));
        end
    }

    /// The last of a side closes the queue, and the last receiver also drops its rows.
    #[inline(always)]
    pub(crate) fn remove_end(&self, side: Side, end: EndId) {
        /// It tells the observers even if a row's destructor panics.
        struct Dropped<'a, T>(&'a Queue<T>, Side, EndId);

        impl<T> Drop for Dropped<'_, T> {
            #[inline(always)]
            fn drop(&mut self) {
                (self.0.observers).each(|each| each.end_dropped(self.1, self.2));
            }
        }

        self.observers.step();
        let _dropped = Dropped(self, side, end);
        self.observers.each(|each| each.end_is_dropping(side));
        spare::free_all();
        Cause::forget_unwinding();
        if is_last_to_go(self.count(side)) {
            // Ordering: see `has_receivers`.
            self.count(side).store(0, Relaxed);
            self.close(side == Side::Receivers);
            if side == Side::Receivers {
                self.discard();
            }
        }
    }

    #[inline(always)]
    pub(crate) fn has_several_senders(&self) -> bool {
        // Ordering: pairs with `remove_end`, so all that the others did came before.
        self.senders.load(Acquire) != 1
    }

    pub(crate) fn has_receivers(&self) -> bool {
        // Ordering: if the last receiver closed the queue, the caller has seen that close.
        self.receivers.load(Relaxed) != 0
    }

    pub(crate) fn add_writer(&self) {
        // Ordering: see `may_have_missed_rows` and `allow_excess`.
        self.writers.unfinished.fetch_add(1, Relaxed);
        let alive = self.writers.alive.fetch_add(1, Relaxed) + 1;
        self.writers.most_alive.fetch_max(alive, Relaxed);
    }

    pub(crate) fn remove_writer(&self, has_sent_all: bool) {
        // Ordering: as in `add_writer`.
        (self.writers.unfinished).fetch_sub(has_sent_all.into(), Relaxed);
        self.writers.alive.fetch_sub(1, Relaxed);
    }

    pub(crate) fn may_have_missed_rows(&self) -> bool {
        self.observers.step();
        // Ordering: what a writer did before the close has been seen with the close.
        self.ending().is_some() && self.writers.unfinished.load(Relaxed) != 0
    }

    /// A writer begins to hold rows.
    #[inline(always)]
    pub(crate) fn pledge(&self, company: Company) {
        let made = &self.pledges.made;
        // Ordering: whatever then moves the rows on, a link or a tray's state, publishes this too.
        match company.is_possible() {
            true => _ = made.fetch_add(1, Relaxed),
            false => made.store(made.load(Relaxed).wrapping_add(1), Relaxed),
        }
    }

    /// Its rows have left it by another way than a tallied push.
    #[inline]
    pub(crate) fn take_back_pledge(&self) {
        // Ordering: pairs with `leaves_rows_behind`, which then sees the pledge, and any rows that went to a tray.
        self.pledges.taken_back.fetch_add(1, Release);
    }

    /// Whether a writer holds rows, now that so many pledges have been `kept`. Rows move from a pledge to a
    /// tray and back, so the order of these three looks is what lets none slip through.
    #[inline]
    fn leaves_rows_behind(&self, kept: u32) -> bool {
        // Ordering: see `take_back_pledge` and `pledge`.
        let taken_back = self.pledges.taken_back.load(Acquire);
        self.trays_hold_rows() || self.pledges.made.load(Relaxed) != kept.wrapping_add(taken_back)
    }

    /// Notes that rows may be missing. An abort's reason outranks the others, and otherwise the first stays.
    #[cold]
    pub(crate) fn abandon(&self, cause: Cause) {
        let is_abort = |cause: &Cause| matches!(cause, Cause::Aborted(_));
        let mut known = lock(&self.mishaps().cause);
        // An error is the user's code as it is dropped, so that waits for the lock to go.
        let _unused = match &*known {
            Some(first) if is_abort(first) || !is_abort(&cause) => Some(Arc::new(cause)),
            _ => known.replace(Arc::new(cause)),
        };
        drop(known);
    }

    #[cold]
    fn cause(&self) -> Option<Cause> {
        lock(&self.mishaps.get()?.cause).as_deref().cloned()
    }

    /// Follows a receive that found it abandoned. That error has no room for the reason, so the thread keeps it for
    /// as long as the queue lasts. This never waits.
    #[cold]
    pub(super) fn note_failed_receive(&self) {
        let cause = self
            .mishaps
            .get()
            .and_then(|mishaps| try_lock(&mishaps.cause)?.clone());
        cause.inspect(Cause::may_be_passed_on);
    }

    /// Closes it at the call of an end of this `side`, so that iterators just end. A sender's close does not hide an
    /// abort that came before it. Returns whether it was open.
    pub(crate) fn close_on_purpose(&self, side: Side) -> bool {
        self.observers.step();
        if side == Side::Receivers || !matches!(self.cause(), Some(Cause::Aborted(_))) {
            self.let_iterators_end();
        }
        self.close(true)
    }

    /// Must come before the close, and before any other close that may lead to this one.
    pub(crate) fn let_iterators_end(&self) {
        // Ordering: that close publishes it. If the queue has ended already, it serves those who come after this call.
        self.mishaps().was_closed_on_purpose.store(true, Relaxed);
    }

    #[inline]
    fn close(&self, has_senders: bool) -> bool {
        // The first test spares nearly every close a call.
        let has_cause = || self.mishaps.get().is_some() && self.cause().is_some();
        // If the last sender closes, `remove_end` has ordered every `abandon` before this. Any other
        // close races with the writers anyway.
        let ending = |kept: u32| match has_cause() || self.leaves_rows_behind(kept) {
            true => Ending::Abandoned,
            false => Ending::Clean,
        };
        // A dropped writer takes its rows out of a fair queue's line only after it has had this lock, with the queue
        // abandoned and still open. So no close counts on rows that then go. A close that finds no `mishaps` needs no
        // lock: one on purpose has made them, the last sender follows every writer, and the last receiver leaves no reader.
        let excess = self.mishaps.get().map(|mishaps| lock(&mishaps.excess));
        let Some(ending) = self.list.close(ending) else {
            return false;
        };
        drop(excess);
        if has_senders {
            self.list.mark_head(Mark::Keep);
        }
        if self.waitlists.get().is_some() {
            for side in [Side::Senders, Side::Receivers, Side::Closing] {
                self.wake(side);
            }
        }
        (self.observers).each(|each| each.closed(&self.observers.name, ending));
        true
    }

    #[inline]
    pub(crate) fn ending(&self) -> Option<Ending> {
        self.list.ending()
    }

    /// Why rows may be missing from a queue that has ended so.
    pub(crate) fn abandoned(&self) -> Abandoned {
        Abandoned::new(self.cause().unwrap_or(Cause::ClosedOnRows))
    }

    /// What an iterator or a stream does at the end: it panics if rows may be missing, unless the user has
    /// closed the queue.
    #[inline]
    #[track_caller]
    pub(crate) fn end_iteration(&self, ending: Ending) {
        // Ordering: see `let_iterators_end`.
        if ending == Ending::Abandoned && !self.mishaps().was_closed_on_purpose.load(Relaxed) {
            self.abandoned().raise();
        }
    }
}
