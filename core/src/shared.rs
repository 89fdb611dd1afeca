//! What the ends of one queue share: the list, its sleepers, and the count of each kind of end.

use crossbeam_utils::CachePadded;

use crate::buffer::{Batch, Buffer};
use crate::list::{Ending, List, Miss, Refusal};
use crate::monitor::Probe;
use crate::options::Options;
use crate::record::Tap;
use crate::rules;
use crate::spares::Spares;
use crate::stats::Stats;
use crate::sync::Arc;
use crate::sync::atomic::Ordering::{AcqRel, Relaxed};
use crate::sync::atomic::{AtomicBool, AtomicUsize};
use crate::trace;
use crate::waitable::{Side, Waitable, Want};

pub(crate) type RowSize<T> = Box<dyn Fn(&T) -> usize + Send + Sync>;

pub(crate) struct Shared<T> {
    list: List<Batch<T>>,
    pub(crate) spares: Arc<Spares<T>>,
    pub(crate) options: Options,
    pub(crate) row_size: Option<RowSize<T>>,
    /// The limit in force, with zero for none.
    pub(crate) limit: u64,
    pub(crate) tap: Tap,
    name: String,
    sending: CachePadded<Side>,
    receiving: CachePadded<Side>,
    pub(crate) senders: EndCount,
    pub(crate) receivers: EndCount,
    abandoned: AtomicBool,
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
        Self {
            list: List::new(),
            spares: Arc::new(Spares::new(options.spare_bytes)),
            options,
            row_size,
            limit: rules::effective_limit(limit.unwrap_or(0) as u64, options.buffer_len as u64),
            tap,
            name,
            sending: CachePadded::new(Side::new()),
            receiving: CachePadded::new(Side::new()),
            senders: EndCount(AtomicUsize::new(1)),
            receivers: EndCount(AtomicUsize::new(1)),
            abandoned: AtomicBool::new(false),
        }
    }

    /// Sends a batch that has rows, under `limit`.
    #[inline(always)]
    pub(crate) fn push(&self, batch: Batch<T>, limit: u64) -> Result<(), (Refusal, Batch<T>)> {
        let rows = batch.rows().len() as u64;
        if !self.tap.admits(rows as usize) {
            return Err((Refusal::Full, batch));
        }
        if self.list.push(batch, rows, limit)? {
            self.receiving.sleepers.wake(1);
        }
        Ok(())
    }

    /// Sends the batch in `held`, or leaves it there. Gives no result while the queue is full.
    pub(crate) fn offer(&self, held: &mut Option<Batch<T>>) -> Option<Result<(), Batch<T>>> {
        match self.push(held.take()?, self.limit) {
            Ok(()) => Some(Ok(())),
            Err((Refusal::Closed, batch)) => Some(Err(batch)),
            Err((Refusal::Full, batch)) => {
                *held = Some(batch);
                None
            }
        }
    }

    /// Receives the next buffer, unless it has more than `at_most` rows.
    #[inline(always)]
    pub(crate) fn pop(&self, at_most: Option<u64>) -> Result<Buffer<T>, Miss> {
        let (batch, marked) = self.list.pop(at_most)?;
        if marked {
            self.sending.sleepers.wake(usize::MAX);
        }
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
            self.sending.sleepers.wake(usize::MAX);
            self.receiving.sleepers.wake(usize::MAX);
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

    pub(crate) fn exceeds_size_cap(&self, rows: &[T]) -> bool {
        let bytes = match &self.row_size {
            Some(size) => rows.iter().map(size).fold(0, usize::saturating_add),
            None => size_of_val(rows),
        };
        bytes > self.options.size_cap
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        self.list.ending()
    }

    pub(crate) fn depth(&self) -> usize {
        usize::try_from(self.list.waiting()).unwrap_or(usize::MAX)
    }

    pub(crate) fn stats(&self) -> Stats {
        let depth = self.depth();
        let high_water = usize::try_from(self.list.high_water()).unwrap_or(usize::MAX);
        Stats {
            depth,
            high_water: high_water.max(depth),
            limit: (self.limit != 0).then_some(self.limit as usize),
            send_blocked: self.sending.blocked(),
            recv_blocked: self.receiving.blocked(),
        }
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
        }
    }

    fn mark(&self, want: Want) {
        match want {
            Want::Buffer => self.list.mark_last(),
            Want::Room { .. } => self.list.mark_head(),
        }
    }

    fn is_ready(&self, want: Want) -> bool {
        match want {
            Want::Buffer => self.list.can_pop(),
            Want::Room { rows } => {
                rows == 0
                    || rules::admits(self.list.waiting(), rows, self.limit)
                    || self.ending().is_some()
            }
        }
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
