//! A fair queue's waiting senders.
//!
//! One that finds no room links its buffer at once, past the limit, and then waits until the running
//! totals say that it is in. So the list itself is the line, nobody can pass, and a sender that is
//! frozen holds nobody up. The buffer travels in a parcel, from which the sender can take it back.

use crate::buffer::Batch;
use crate::list::Item;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Arc, Counter, Mutex};
use crate::want::Want;

/// Each costs a node, so senders that give up and try again could otherwise fill the memory.
const MOST_WITHDRAWN: i64 = 1 << 16;

/// An item of the list.
pub(crate) enum Entry<T> {
    Rows(Batch<T>),
    Parcel(Parcel<T>),
}

/// Has two holders, the sender and the list, of which the first to open it gets the rows.
pub(crate) struct Parcel<T>(Arc<Mutex<Option<Batch<T>>>>);

/// A sender's place in the line.
pub(crate) struct InLine<T> {
    pub(crate) parcel: Parcel<T>,
    pub(crate) want: Want,
}

/// The number of emptied parcels that no receiver has passed yet. A receiver may be the first to count
/// one, so it can be negative.
#[derive(Default)]
pub(crate) struct Withdrawn(Counter);

// Ordering: Relaxed, as it only decides where a sender waits, and either place is sound.
impl Withdrawn {
    pub(crate) fn add(&self, parcels: i64) {
        self.0.fetch_add(parcels.cast_unsigned(), Relaxed);
    }

    pub(crate) fn are_too_many(&self) -> bool {
        self.0.load(Relaxed).cast_signed() >= MOST_WITHDRAWN
    }
}

impl<T> Parcel<T> {
    pub(crate) fn pair(batch: Batch<T>) -> (Self, Self) {
        let shared = Arc::new(Mutex::new(Some(batch)));
        (Self(Arc::clone(&shared)), Self(shared))
    }

    /// This never waits: if the lock is held, the other holder is taking the rows.
    pub(crate) fn open(&self) -> Option<Batch<T>> {
        self.0.try_lock().ok()?.take()
    }
}

impl<T> Entry<T> {
    /// Its rows, unless their sender has taken them back.
    pub(crate) fn open(self) -> Option<Batch<T>> {
        match self {
            Self::Rows(batch) => Some(batch),
            Self::Parcel(parcel) => parcel.open(),
        }
    }
}

impl<T> Item for Entry<T> {}
