//! What the ends of one queue share: the list, its sleepers, and the count of each kind of end.

use crossbeam_utils::CachePadded;

use crate::buffer::{Batch, Buffer};
use crate::fair::{Entry, InLine, Parcel};
use crate::limit::Limit;
use crate::list::{Ending, List, Miss, Refusal};
use crate::monitor::Probe;
use crate::options::Options;
use crate::record::Tap;
use crate::rules;
use crate::spares::Spares;
use crate::stats::Stats;
use crate::sync::atomic::Ordering::{AcqRel, Relaxed};
use crate::sync::atomic::{AtomicBool, AtomicUsize};
use crate::sync::{Arc, Counter};
use crate::trace;
use crate::waitable::{Side, Waitable};
use crate::want::{Readiness, Want};

pub(crate) type RowSize<T> = Box<dyn Fn(&T) -> usize + Send + Sync>;

pub(crate) struct Shared<T> {
    list: List<Entry<T>>,
    pub(crate) spares: Arc<Spares<T>>,
    pub(crate) options: Options,
    pub(crate) row_size: Option<RowSize<T>>,
    pub(crate) limit: Limit,
    pub(crate) tap: Tap,
    name: String,
    sending: CachePadded<Side>,
    receiving: CachePadded<Side>,
    /// Those who wait only for the end.
    closing: Side,
    pub(crate) senders: EndCount,
    pub(crate) receivers: EndCount,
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
        let asked = (options.limit != 0).then_some(options.limit);
        let (tap, limit) = Tap::open(&name, asked, options.buffer_len);
        let rows = rules::effective_limit(limit.unwrap_or(0) as u64, options.buffer_len as u64);
        let row_bytes = row_size.is_none().then_some(size_of::<T>() as u64);
        Self {
            list: List::new(),
            spares: Arc::new(Spares::new(options.spare_bytes)),
            options,
            row_size,
            limit: Limit::new(rows, options.byte_limit as u64, row_bytes),
            tap,
            name,
            sending: CachePadded::new(Side::new()),
            receiving: CachePadded::new(Side::new()),
            closing: Side::new(),
            senders: EndCount(AtomicUsize::new(1)),
            receivers: EndCount(AtomicUsize::new(1)),
            abandoned: AtomicBool::new(false),
            unfinished: Counter::new(0),
        }
    }

    /// This may call the user's size function.
    #[inline(always)]
    pub(crate) fn weigh(&self, rows: &[T]) -> u64 {
        self.limit.weigh(rows.len(), || self.bytes_of(rows))
    }

    pub(crate) fn room_for(&self, rows: &[T]) -> Want {
        Want::Room {
            rows: rows.len() as u64,
            weight: self.weigh(rows),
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
        if !self.tap.admits(batch.rows().len()) {
            return Err((Refusal::Full, batch));
        }
        match self.link(Entry::Rows(batch), weight, limit) {
            Ok(_) => Ok(()),
            Err((refusal, Entry::Rows(batch))) => Err((refusal, batch)),
            Err((_, Entry::Parcel(_))) => unreachable!("the list hands back what it was given"),
        }
    }

    /// Gives the running total before the entry.
    #[inline(always)]
    fn link(
        &self,
        entry: Entry<T>,
        weight: u64,
        limit: &Limit,
    ) -> Result<u64, (Refusal, Entry<T>)> {
        let (marked, before) = self.list.push(entry, weight, limit)?;
        if marked {
            self.receiving.wake(self, 1);
        }
        Ok(before)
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

    /// Whether a sender that finds no room is to [`line_up`](Self::line_up). A recording's plan holds
    /// senders back where no total shows it, so there they wait in no order.
    #[inline]
    pub(crate) fn has_a_line(&self) -> bool {
        self.options.fair && !self.tap.is_on()
    }

    /// Puts a batch in line, past the limit. If the queue has closed, its turn has come at once.
    pub(crate) fn line_up(&self, batch: Batch<T>, weight: u64) -> InLine<T> {
        let rows = batch.rows().len() as u64;
        let (parcel, listed) = Parcel::pair(batch);
        let behind = self
            .link(Entry::Parcel(listed), weight, &self.limit.lifted())
            .ok();
        InLine {
            parcel,
            want: Want::Room {
                rows,
                weight,
                behind,
            },
        }
    }

    /// How a wait in line ended, if it has. Rows that a closed queue still holds are handed back.
    pub(crate) fn turn_of(&self, own: &InLine<T>) -> Option<Result<(), Batch<T>>> {
        // In this order, since the last receiver makes room as it drops the rows of a closed queue.
        let is_ready = self.is_ready(own.want);
        match self.ending() {
            Some(_) => Some(own.parcel.open().map_or(Ok(()), Err)),
            None => is_ready.then_some(Ok(())),
        }
    }

    /// Receives the next buffer, unless it has more than `at_most` rows.
    #[inline(always)]
    pub(crate) fn pop(&self, at_most: Option<u64>) -> Result<Buffer<T>, Miss> {
        let fits = at_most.map(|most| move |weight: u64| self.limit.rows_of(weight) <= most);
        let batch = loop {
            let (entry, marked) = self.list.pop(fits.as_ref().map(|fits| fits as _))?;
            let batch = match entry {
                Entry::Rows(batch) => Some(batch),
                Entry::Parcel(parcel) => parcel.open(),
            };
            if marked {
                self.sending.wake(self, usize::MAX);
            }
            if let Some(batch) = batch {
                break batch;
            }
        };
        let recycle = batch.is_allocated() && self.spares.are_wanted();
        Ok(Buffer::new(
            batch,
            recycle.then(|| Arc::clone(&self.spares)),
        ))
    }

    /// Receives a buffer or the end. Gives no result while the queue is empty.
    #[inline(always)]
    pub(crate) fn take(&self) -> Option<Result<Buffer<T>, Ending>> {
        match self.pop(None) {
            Ok(buffer) => Some(Ok(buffer)),
            Err(Miss::Ended(ending)) => Some(Err(ending)),
            Err(Miss::Empty) => None,
        }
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
        let closed = self.list.close(ending);
        if closed {
            self.list.mark_head();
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
        // Gathered first, so that a destructor that panics does not strand the later buffers.
        let batches = std::iter::from_fn(|| self.list.pop(None).ok());
        drop(batches.collect::<Vec<_>>());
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
        self.list.ending()
    }

    pub(crate) fn depth(&self) -> usize {
        usize::try_from(self.limit.rows_of(self.list.waiting())).unwrap_or(usize::MAX)
    }

    pub(crate) fn stats(&self) -> Stats {
        let depth = self.depth();
        let high_water = usize::try_from(self.list.high_water()).unwrap_or(usize::MAX);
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
    fn is_in(&self, before: u64, weight: u64) -> bool {
        let (total, waiting) = self.list.totals();
        let from_it_on = total.wrapping_sub(before);
        self.limit.rows_of(from_it_on) > self.limit.rows_of(waiting)
            || self.limit.admits(waiting.wrapping_sub(from_it_on), weight)
    }
}

impl<T> Waitable for Shared<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn tap(&self) -> Tap {
        self.tap
    }

    fn side(&self, want: Want) -> &Side {
        match want {
            Want::Buffer => &self.receiving,
            Want::Room { .. } => &self.sending,
            Want::End => &self.closing,
        }
    }
}

impl<T> Readiness for Shared<T> {
    fn mark(&self, want: Want) {
        match want {
            Want::Buffer => self.list.mark_last(),
            Want::Room { .. } | Want::End => self.list.mark_head(),
        }
    }

    fn is_ready_after(&self, want: Want, promised: u64) -> bool {
        let is_served = match want {
            // Nothing counts the buffers, so one is all that is known to be there.
            Want::Buffer if promised == 0 => return self.list.can_pop(),
            Want::Room { rows: 0, .. } => true,
            Want::Room {
                weight,
                behind: Some(before),
                ..
            } => self.is_in(before, weight),
            Want::Room { weight, .. } => self
                .limit
                .admits(self.list.waiting().saturating_add(promised), weight),
            Want::Buffer | Want::End => false,
        };
        is_served || self.ending().is_some()
    }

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
