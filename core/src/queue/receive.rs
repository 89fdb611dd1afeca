//! Taking a buffer at once, or not at all. Nothing here waits.

use super::parcel::{Cargo, Opened};
use super::shared::Queue;
use crate::buffer::Buffer;
use crate::buffer::rows::Rows;
use crate::list::Ending;
use crate::list::pop::{ANY_WEIGHT, Miss, Popped};
use crate::waiting::want::Side;

impl<T> Queue<T> {
    /// Takes the next buffer in the usual case, unless it has more than `at_most` rows. Where this gives none,
    /// [`take`](Self::take) has the answer.
    #[inline(always)]
    pub(crate) fn take_at_a_glance(&self, at_most: Option<u64>) -> Option<Buffer<T>> {
        if !self.allows_a_glance() {
            return None;
        }
        let popped = self.list.pop_at_a_glance(self.fits(at_most))?;
        // The way of a lone row has no call, across which it would have to store what is in its registers.
        match popped.into_row_if(|first| !first.was_marked) {
            Ok(row) => Some(Buffer::one(row)),
            Err(popped) => self.unload(popped),
        }
    }

    /// The same for lone rows, of which it adds several to a `block`. Returns whether it found any.
    #[inline(always)]
    pub(crate) fn take_lone_rows(&self, at_most: u64, block: &mut Rows<T>) -> bool {
        self.allows_a_glance() && self.list.pop_rows(at_most, |row| block.push_alone(row)) != 0
    }

    #[inline(always)]
    fn allows_a_glance(&self) -> bool {
        self.outside.get().is_none() && !self.observers.see_calls()
    }

    /// Takes the next buffer, unless it has more than `at_most` rows.
    #[inline(never)]
    pub(crate) fn take(&self, at_most: Option<u64>) -> Result<Buffer<T>, Miss> {
        loop {
            if let Some(taken) = self.take_from_outside(at_most) {
                return taken;
            }
            match self
                .list
                .pop(self.fits(at_most), |popped| self.unload(popped))
            {
                Ok(Some(buffer)) => return Ok(buffer),
                Ok(None) => {}
                // Rows may have been returned just before the end.
                Err(Miss::Ended(_)) if self.has_returned_rows() => {}
                Err(miss) => {
                    if miss == Miss::Ended(Ending::Abandoned) {
                        self.note_failed_receive();
                    }
                    return Err(miss);
                }
            }
        }
    }

    #[inline(always)]
    fn fits(&self, at_most: Option<u64>) -> Option<impl Fn(u64) -> bool> {
        at_most.map(|most| move |weight: u64| self.limit.rows_of(weight) <= most)
    }

    /// Gives no buffer for a place in a fair queue's line that has none.
    #[inline(never)]
    fn unload(&self, popped: Popped<'_, T, Cargo<T>>) -> Option<Buffer<T>> {
        let was_marked = popped.was_marked;
        let bulk = match popped.into_row() {
            Ok(row) => {
                self.wake_if(was_marked, Side::Senders);
                return Some(Buffer::one(row));
            }
            Err(bulk) => bulk,
        };
        bulk.take(|cargo, ring_len| {
            if cargo.parcel.is_some() {
                return self.open_parcel(cargo, was_marked);
            }
            self.wake_if(was_marked, Side::Senders);
            // Each node of a ring may keep an equal share of the spare bytes.
            let most_bytes =
                ring_len.map_or(0, |len| self.options.spare_bytes >> len.trailing_zeros());
            Some(Buffer::many_with(|| cargo.rows.exchange(most_bytes)))
        })
    }

    #[cold]
    #[inline(never)]
    fn open_parcel(&self, cargo: &mut Cargo<T>, was_marked: bool) -> Option<Buffer<T>> {
        let opened = cargo.parcel.take()?.open();
        // Only now, or the sender might wake to take back rows that already count as gone.
        self.wake_if(was_marked, Side::Senders);
        match opened {
            Opened::Rows(buffer) => return Some(buffer),
            Opened::Withdrawn => self.mishaps().withdrawn.pass(),
            Opened::NotYetFilled => {}
        }
        None
    }

    /// Drops the rows of a closed queue.
    #[inline]
    pub(super) fn discard(&self) {
        /// Goes on after a destructor has panicked, which would otherwise strand the later buffers.
        struct Rest<'a, T>(&'a Queue<T>);

        impl<T> Drop for Rest<'_, T> {
            fn drop(&mut self) {
                while self.0.discard_one() {}
            }
        }

        let rest = Rest(self);
        while self.discard_one() {}
        std::mem::forget(rest);
    }

    /// A parcel is not opened, so a sender that still waits keeps its rows. Returns whether there was a buffer.
    #[inline]
    fn discard_one(&self) -> bool {
        let bulk = |cargo: &mut Cargo<T>, _| std::mem::take(cargo);
        let take = |popped: Popped<'_, T, Cargo<T>>| {
            drop(popped.into_row().map_err(|popped| popped.take(bulk)))
        };
        self.list.pop(ANY_WEIGHT, take).is_ok() || self.take_from_outside(None).is_some()
    }
}
