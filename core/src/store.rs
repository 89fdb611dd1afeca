//! The list of one queue. Only a fair queue's can hold parcels, since to wrap each batch in an entry
//! would cost every other queue a fifth of its speed with single rows.

use crate::buffer::Batch;
use crate::fair::Entry;
use crate::limit::Limit;
use crate::list::{List, Marked, Refusal};

pub(crate) enum Store<T> {
    Plain(List<Batch<T>>),
    Fair(List<Entry<T>>),
}

/// Makes a call that is the same on either list.
macro_rules! on_list {
    ($store:expr, $($call:tt)*) => {
        match &$store {
            $crate::store::Store::Plain(list) => list.$($call)*,
            $crate::store::Store::Fair(list) => list.$($call)*,
        }
    };
}
pub(crate) use on_list;

impl<T> Store<T> {
    #[inline(always)]
    pub(crate) fn push(
        &self,
        batch: impl FnOnce() -> Batch<T>,
        weight: u64,
        limit: &Limit,
    ) -> Result<Marked, (Refusal, Batch<T>)> {
        match self {
            Self::Plain(list) => list.push(batch, weight, limit).map(|(marked, _)| marked),
            Self::Fair(list) => push_entry(list, batch(), weight, limit),
        }
    }

    /// Drops the items of a closed list. A parcel is not opened, so a sender that still waits keeps its rows.
    pub(crate) fn discard(&self) {
        match self {
            Self::Plain(list) => drain(list),
            Self::Fair(list) => drain(list),
        }
    }
}

#[inline(never)]
fn push_entry<T>(
    list: &List<Entry<T>>,
    batch: Batch<T>,
    weight: u64,
    limit: &Limit,
) -> Result<Marked, (Refusal, Batch<T>)> {
    match list.push(|| Entry::Rows(batch), weight, limit) {
        Ok((marked, _)) => Ok(marked),
        Err((refusal, entry)) => Err((refusal, entry.open().unwrap_or_default())),
    }
}

fn drain<P>(list: &List<P>) {
    // Gathered first, so that a destructor that panics does not strand the later buffers.
    let batches = std::iter::from_fn(|| list.pop(None, || {}).ok());
    drop(batches.collect::<Vec<_>>());
}
