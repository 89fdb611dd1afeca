//! The parts of a queue.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use crossbeam_utils::CachePadded;

use super::abandoned::Cause;
use super::options::Options;
use super::outside_lists::Outside;
use super::parcel::Cargo;
use super::withdrawn::Withdrawn;
use crate::list::List;
use crate::list::limit::Limit;
use crate::rules;
use crate::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use crate::sync::once_box::OnceBox;
use crate::sync::{Counter, Gap, Mutex};
use crate::waiting::observer::Observers;
use crate::waiting::waitlist::Waitlist;

pub(crate) type RowSize<T> = Box<dyn Fn(&T) -> usize + Send + Sync>;

/// What a queue calls.
pub(crate) struct Hooks<T> {
    pub(crate) row_size: Option<RowSize<T>>,
    pub(crate) observers: Observers,
}

/// What seldom changes comes first, and what senders write comes last, beside their end of the list.
#[repr(C)]
pub(crate) struct Queue<T> {
    pub(crate) options: Options,
    pub(crate) limit: Limit,
    pub(crate) row_size: Option<RowSize<T>>,
    pub(crate) observers: Observers,
    /// Whether a lone row may be sent with no look at its size, and no word to an observer.
    pub(super) takes_any_row: bool,
    /// One for each `Side`.
    pub(super) waitlists: OnceBox<[CachePadded<Waitlist>; 3]>,
    pub(super) outside: OnceBox<Outside<T>>,
    pub(super) mishaps: OnceBox<Mishaps>,
    pub(super) list: List<T, Cargo<T>>,
    pub(super) pledges: Pledges,
    pub(super) senders: AtomicUsize,
    pub(super) receivers: AtomicUsize,
    pub(super) writers: Writers,
    /// The last number that was given to an end.
    pub(super) ends: Counter,
    after: Gap,
}

/// A writer that holds rows has made a *pledge*, which is kept by a tallied push or else taken back. So a close
/// knows whether it leaves rows behind. Both counts wrap.
pub(super) struct Pledges {
    pub(super) made: AtomicU32,
    pub(super) taken_back: AtomicU32,
}

#[derive(Default)]
pub(super) struct Writers {
    pub(super) alive: Counter,
    pub(super) most_alive: Counter,
    /// Those that have not finished with all their rows sent.
    pub(super) unfinished: Counter,
}

/// What a queue needs only once something has gone wrong or been cancelled.
pub(super) struct Mishaps {
    /// Why rows may be missing.
    pub(super) cause: Mutex<Option<std::sync::Arc<Cause>>>,
    pub(super) was_closed_on_purpose: AtomicBool,
    /// What dropped writers have sent past the limit: the running total before each one's buffer, and its weight.
    pub(super) excess: Mutex<VecDeque<(u64, u64)>>,
    pub(super) withdrawn: Withdrawn,
}

impl<T> Queue<T> {
    /// A queue with one end of each kind. If the hooks had to be dropped when an allocation fails, they would be copied
    /// by way of the stack, at a tenth of the cost of a short-lived queue.
    #[inline(always)]
    pub(crate) fn new(options: Options, hooks: ManuallyDrop<Hooks<T>>) -> Self {
        let rows = rules::effective_limit(options.limit as u64, options.buffer_len as u64);
        let row_bytes = hooks.row_size.is_none().then_some(size_of::<T>() as u64);
        let limit = Limit::new(rows, options.byte_limit as u64, row_bytes);
        let list = List::new(limit.rows().unwrap_or(0));
        let Hooks {
            row_size,
            observers,
        } = ManuallyDrop::into_inner(hooks);
        Self {
            options,
            limit,
            takes_any_row: row_size.is_none()
                && size_of::<T>() <= options.size_cap
                && !observers.see_calls(),
            row_size,
            observers,
            waitlists: OnceBox::new(),
            outside: OnceBox::new(),
            mishaps: OnceBox::new(),
            list,
            pledges: Pledges {
                made: AtomicU32::new(0),
                taken_back: AtomicU32::new(0),
            },
            senders: AtomicUsize::new(1),
            receivers: AtomicUsize::new(1),
            writers: Writers::default(),
            ends: Counter::new(0),
            after: Gap::NEW,
        }
    }

    pub(super) fn mishaps(&self) -> &Mishaps {
        self.mishaps.get_or_init(|| Mishaps {
            cause: Mutex::new(None),
            was_closed_on_purpose: AtomicBool::new(false),
            excess: Mutex::new(VecDeque::new()),
            withdrawn: Withdrawn::new(),
        })
    }

    pub(crate) fn outside(&self) -> &Outside<T> {
        self.outside.get_or_init(Outside::new)
    }

    /// This may call the user's size function.
    #[inline]
    pub(crate) fn bytes_of(&self, rows: &[T]) -> usize {
        match &self.row_size {
            Some(size) => rows.iter().map(size).fold(0, usize::saturating_add),
            None => size_of_val(rows),
        }
    }
}
