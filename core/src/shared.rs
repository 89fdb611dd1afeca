//! What the ends of one queue share: the list, its sleepers, and the count of each kind of end.

use std::sync::OnceLock;

use crossbeam_utils::CachePadded;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::buffer::{Batch, Buffer};
use crate::fair::{Entry, InLine, Parcel, Withdrawn};
use crate::limit::Limit;
use crate::list::{Ending, List, Miss, Refusal, Totals};
use crate::monitor::Probe;
use crate::options::Options;
use crate::record::Tap;
use crate::rules;
use crate::spares::Spares;
use crate::stats::Stats;
use crate::store::{Store, on_list};
use crate::sync::atomic::Ordering::{AcqRel, Relaxed};
use crate::sync::atomic::{AtomicBool, AtomicUsize};
use crate::sync::{Arc, Counter};
use crate::trace;
use crate::waitable::{Observer, Side, Waitable};
use crate::want::{Readiness, Want};

/// More than can pass while a waiter lingers.
const MANY_BUFFERS: u64 = 256;

pub(crate) type RowSize<T> = Box<dyn Fn(&T) -> usize + Send + Sync>;

pub(crate) struct Shared<T> {
    store: Store<T>,
    pub(crate) spares: Arc<Spares<T>>,
    pub(crate) options: Options,
    pub(crate) row_size: Option<RowSize<T>>,
    pub(crate) limit: Limit,
    pub(crate) tap: Tap,
    pub(crate) observer: OnceLock<Box<dyn Observer>>,
    name: String,
    sending: CachePadded<Side>,
    receiving: CachePadded<Side>,
    /// Those who wait only for the end.
    closing: Side,
    pub(crate) senders: EndCount,
    pub(crate) receivers: EndCount,
    withdrawn: Withdrawn,
    abandoned: AtomicBool,
    /// The writers that have not finished with all their rows sent.
    pub(crate) unfinished: Counter,
}

pub(crate) struct EndCount(AtomicUsize);

impl EndCount {
    pub(crate) fn add(&self) {
        // Ordering: the end being cloned keeps the count above zero. It cannot overflow, since
        // each end also holds an `Arc`, which aborts first.
        self.0.fetch_add(1, Relaxed);
    }

    /// Returns whether that was the last end.
    pub(crate) fn remove(&self) -> bool {
        // Ordering: pairs with itself, so the last end to go, which closes the queue, has seen
        // what all the others did.
        self.0.fetch_sub(1, AcqRel) == 1
    }
}

impl<T> Shared<T> {
    #[cfg_attr(feature = "record", track_caller)]
    pub(crate) fn new(options: Options, name: String, row_size: Option<RowSize<T>>) -> Self {
        if options.fair || options.byte_limit != 0 {
            Tap::refuse();
        }
        let asked = (options.limit != 0).then_some(options.limit);
        let (tap, limit) = Tap::open(&name, asked, options.buffer_len);
        let rows = rules::effective_limit(limit.unwrap_or(0) as u64, options.buffer_len as u64);
        let row_bytes = row_size.is_none().then_some(size_of::<T>() as u64);
        Self {
            store: match options.fair {
                true => Store::Fair(List::new()),
                false => Store::Plain(List::new()),
            },
            spares: Arc::new(Spares::new(options.spare_bytes)),
            options,
            row_size,
            limit: Limit::new(rows, options.byte_limit as u64, row_bytes),
            tap,
            observer: OnceLock::new(),
            name,
            sending: CachePadded::new(Side::new()),
            receiving: CachePadded::new(Side::new()),
            closing: Side::new(),
            senders: EndCount(AtomicUsize::new(1)),
            receivers: EndCount(AtomicUsize::new(1)),
            withdrawn: Withdrawn::default(),
            abandoned: AtomicBool::new(false),
            unfinished: Counter::new(0),
        }
    }

    /// This may call the user's size function.
    #[inline(always)]
    pub(crate) fn weigh(&self, rows: &[T]) -> u64 {
        self.limit.weigh(rows.len(), || self.bytes_in_transit(rows))
    }

    /// A panic of the size function here may drop rows that a writer has accepted, so receivers are told.
    fn bytes_in_transit(&self, rows: &[T]) -> usize {
        catch_unwind(AssertUnwindSafe(|| self.bytes_of(rows))).unwrap_or_else(|panic| {
            self.abandon();
            resume_unwind(panic)
        })
    }

    pub(crate) fn room_for(&self, rows: &[T]) -> Want {
        self.room(rows.len(), || self.bytes_of(rows))
    }

    /// The same for rows that a panic of the size function would drop.
    pub(crate) fn room_in_transit(&self, rows: &[T]) -> Want {
        self.room(rows.len(), || self.bytes_in_transit(rows))
    }

    /// `bytes` is called only if they are limited.
    pub(crate) fn room(&self, rows: usize, bytes: impl FnOnce() -> usize) -> Want {
        Want::Room {
            rows: rows as u64,
            weight: self.limit.weigh(rows, bytes),
            behind: None,
        }
    }

    /// Sends a batch that has rows, under the limit.
    #[inline(always)]
    pub(crate) fn push(&self, batch: Batch<T>) -> Result<(), (Refusal, Batch<T>)> {
        let weight = self.weigh(batch.rows());
        self.push_under(&self.limit, batch, weight)
    }

    #[inline(always)]
    pub(crate) fn push_under(
        &self,
        limit: &Limit,
        batch: Batch<T>,
        weight: u64,
    ) -> Result<(), (Refusal, Batch<T>)> {
        self.push_made(limit, batch.rows().len(), || batch, weight)
    }

    /// The same for a batch of so many `rows` that is yet to be put together.
    #[inline(always)]
    pub(crate) fn push_made(
        &self,
        limit: &Limit,
        rows: usize,
        batch: impl FnOnce() -> Batch<T>,
        weight: u64,
    ) -> Result<(), (Refusal, Batch<T>)> {
        if !self.tap.admits(rows) {
            return Err((Refusal::Full, batch()));
        }
        let marked = self.store.push(batch, weight, limit)?;
        self.gave(marked);
        Ok(())
    }

    #[inline(always)]
    fn gave(&self, marked: bool) {
        if marked {
            self.receiving.wake(self, 1);
        }
    }

    /// Sends the batch in `held`, or leaves it there. Gives no result while the queue is full.
    pub(crate) fn offer(
        &self,
        held: &mut Option<Batch<T>>,
        want: Want,
    ) -> Option<Result<(), Batch<T>>> {
        match self.push_under(&self.limit, held.take()?, want.claim()) {
            Ok(()) => Some(Ok(())),
            Err((Refusal::Closed, batch)) => Some(Err(batch)),
            Err((Refusal::Full, batch)) => {
                *held = Some(batch);
                None
            }
        }
    }

    /// Puts a batch in line, past the limit, unless the queue is not fair, is closed or has a full line.
    pub(crate) fn line_up(&self, batch: Batch<T>, weight: u64) -> Result<InLine<T>, Batch<T>> {
        let Store::Fair(list) = &self.store else {
            return Err(batch);
        };
        if self.withdrawn.are_too_many() {
            return Err(batch);
        }
        let rows = batch.rows().len() as u64;
        let (parcel, listed) = Parcel::pair(batch);
        match list.push(|| Entry::Parcel(listed), weight, &self.limit.with_a_line()) {
            Ok((marked, before)) => {
                self.gave(marked);
                let want = Want::Room {
                    rows,
                    weight,
                    behind: Some(before),
                };
                Ok(InLine { parcel, want })
            }
            Err(_) => Err(parcel.open().expect("nobody else has had the parcel")),
        }
    }

    /// Takes a batch back out of the line, unless a receiver has it.
    pub(crate) fn withdraw(&self, own: &InLine<T>) -> Option<Batch<T>> {
        own.parcel.open().inspect(|_| self.withdrawn.add(1))
    }

    /// How a wait in line ended, if it has. Rows that a closed queue still holds are handed back.
    pub(crate) fn turn_of(&self, own: &InLine<T>) -> Option<Result<(), Batch<T>>> {
        // In this order, since the last receiver makes room as it drops the rows of a closed queue.
        let is_ready = self.is_ready(own.want);
        match self.ending() {
            Some(_) => Some(self.withdraw(own).map_or(Ok(()), Err)),
            None => is_ready.then_some(Ok(())),
        }
    }

    /// Receives the next buffer, unless it has more than `at_most` rows.
    #[inline(always)]
    pub(crate) fn pop(&self, at_most: Option<u64>) -> Result<Buffer<T>, Miss> {
        self.pop_then(at_most, |popped| popped)
    }

    /// `then` is compiled once for each way here, so that a buffer is not copied to where they meet.
    #[inline(always)]
    pub(crate) fn pop_then<R>(
        &self,
        at_most: Option<u64>,
        then: impl FnOnce(Result<Buffer<T>, Miss>) -> R,
    ) -> R {
        let fits = at_most.map(|most| move |weight: u64| self.limit.rows_of(weight) <= most);
        let fits = fits.as_ref().map(|fits| fits as _);
        match &self.store {
            Store::Plain(list) => match list.pop(fits, || self.made_room()) {
                Ok(batch) => then(Ok(self.buffer_of(batch))),
                Err(miss) => then(Err(miss)),
            },
            Store::Fair(list) => then(self.pop_entry(list, fits)),
        }
    }

    #[inline(always)]
    fn made_room(&self) {
        self.sending.wake(self, usize::MAX);
    }

    #[inline(always)]
    fn buffer_of(&self, batch: Batch<T>) -> Buffer<T> {
        Buffer::new(batch, || {
            (size_of::<T>() != 0 && self.spares.are_wanted()).then(|| Arc::clone(&self.spares))
        })
    }

    /// Passes over the parcels whose rows have been taken back.
    #[inline(never)]
    fn pop_entry(
        &self,
        list: &List<Entry<T>>,
        fits: Option<&dyn Fn(u64) -> bool>,
    ) -> Result<Buffer<T>, Miss> {
        loop {
            let mut marked = false;
            let batch = list.pop(fits, || marked = true)?.open();
            // Only now, or the sender might wake to take back rows that are already counted as gone.
            if marked {
                self.made_room();
            }
            if let Some(batch) = batch {
                return Ok(self.buffer_of(batch));
            }
            self.withdrawn.add(-1);
        }
    }

    /// Receives a buffer or the end. Gives no result while the queue is empty.
    #[inline(always)]
    pub(crate) fn take(&self) -> Option<Result<Buffer<T>, Ending>> {
        self.pop_then(
            None,
            #[inline(always)]
            |popped| match popped {
                Ok(buffer) => Some(Ok(buffer)),
                Err(Miss::Ended(ending)) => Some(Err(ending)),
                Err(Miss::Empty) => None,
            },
        )
    }

    pub(crate) fn close(&self) -> bool {
        // Ordering: if the last sender closes, `EndCount::remove` has ordered every `abandon`
        // before this. Any other close races with the writers anyway.
        let abandoned = self.abandoned.load(Relaxed);
        let ending = if abandoned {
            Ending::Abandoned
        } else {
            Ending::Clean
        };
        let closed = on_list!(self.store, close(ending));
        if closed {
            on_list!(self.store, mark_head());
            self.sending.wake(self, usize::MAX);
            self.receiving.wake(self, usize::MAX);
            self.closing.wake(self, usize::MAX);
            trace::closed(&self.name, ending);
        }
        closed
    }

    pub(crate) fn abandon(&self) {
        // Ordering: see `close`.
        self.abandoned.store(true, Relaxed);
    }

    /// Drops the rows of a closed queue.
    pub(crate) fn discard(&self) {
        self.store.discard();
    }

    pub(crate) fn bytes_of(&self, rows: &[T]) -> usize {
        match &self.row_size {
            Some(size) => rows.iter().map(size).fold(0, usize::saturating_add),
            None => size_of_val(rows),
        }
    }

    pub(crate) fn exceeds_size_cap(&self, rows: &[T]) -> bool {
        self.bytes_of(rows) > self.options.size_cap
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        on_list!(self.store, ending())
    }

    pub(crate) fn depth(&self) -> usize {
        usize::try_from(self.limit.rows_of(on_list!(self.store, waiting()))).unwrap_or(usize::MAX)
    }

    pub(crate) fn stats(&self) -> Stats {
        let depth = self.depth();
        let high_water = usize::try_from(on_list!(self.store, high_water())).unwrap_or(usize::MAX);
        let (send_blocked, senders_waiting) = self.sending.blocked.read();
        let (recv_blocked, receivers_waiting) = self.receiving.blocked.read();
        Stats {
            depth,
            high_water: high_water.max(depth),
            limit: self.limit.rows().map(|rows| rows as usize),
            send_blocked,
            recv_blocked,
            senders_waiting,
            receivers_waiting,
        }
    }

    /// Whether a buffer in line is within the limit, or has been taken.
    fn is_in(&self, Totals { total, waiting, .. }: Totals, before: u64, weight: u64) -> bool {
        let from_it_on = total.wrapping_sub(before);
        self.limit.rows_of(from_it_on) > self.limit.rows_of(waiting)
            || self.limit.admits(waiting.wrapping_sub(from_it_on), weight)
    }
}

impl<T> Waitable for Shared<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_streaming(&self, want: Want) -> bool {
        let buffers = self
            .limit
            .rows()
            .map(|rows| rows / self.options.buffer_len as u64);
        buffers.is_none_or(|buffers| buffers >= MANY_BUFFERS)
            && (want != Want::Buffer || on_list!(self.store, seems_to_hold_several()))
    }

    fn tap(&self) -> Tap {
        self.tap
    }

    #[inline(always)]
    fn observer(&self) -> Option<&dyn Observer> {
        self.observer.get().map(|own| &**own)
    }

    #[inline(always)]
    fn side(&self, want: Want) -> &Side {
        match want {
            Want::Buffer => &self.receiving,
            Want::Room { .. } => &self.sending,
            Want::End => &self.closing,
        }
    }
}

impl<T> Readiness for Shared<T> {
    #[inline(always)]
    fn mark(&self, want: Want) {
        match want {
            Want::Buffer => on_list!(self.store, mark_last()),
            Want::Room { .. } | Want::End => on_list!(self.store, mark_head()),
        }
    }

    #[inline(always)]
    fn is_ready_after(&self, want: &Want, promised: u64, seen: &mut Option<Totals>) -> bool {
        let (weight, behind) = match *want {
            // Nothing counts the buffers, so one is all that is known to be there.
            Want::Buffer if promised == 0 => return on_list!(self.store, can_pop()),
            Want::Buffer | Want::End => return self.ending().is_some(),
            Want::Room { rows: 0, .. } => return true,
            Want::Room { weight, behind, .. } => (weight, behind),
        };
        let totals = match *seen {
            Some(totals) => totals,
            None => *seen.insert(on_list!(self.store, totals())),
        };
        let fits = match behind {
            Some(before) => self.is_in(totals, before, weight),
            None => self
                .limit
                .admits(totals.waiting.saturating_add(promised), weight),
        };
        fits || totals.is_closed
    }

    #[inline(always)]
    fn has_two_limits(&self) -> bool {
        self.limit.has_two_sides()
    }
}

impl<T: Send> Probe for Arc<Shared<T>> {
    fn queue(&self) -> &dyn Waitable {
        &**self
    }

    fn stats(&self) -> Stats {
        Shared::stats(self)
    }

    fn abandon(&self) {
        Shared::abandon(self);
    }

    fn close(&self) {
        Shared::close(self);
    }
}
