//! A buffer in a fair queue's line, which its sender can still take back.

use crate::buffer::Buffer;
use crate::buffer::rows::Rows;
use crate::sync::atomic::AtomicU32;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{Arc, Mutex, lock};

/// The place is kept for a buffer that its sender has yet to put in.
const RESERVED: u32 = 0;
const FILLED: u32 = 1;
const WITHDRAWN: u32 = 2;
/// A receiver has been here, and has taken the buffer if there was one.
const PASSED: u32 = 3;

/// The bulk of a queue's node: a parcel, or else a buffer's rows, or else a spare.
pub(crate) struct Cargo<T> {
    pub(super) rows: Rows<T>,
    pub(super) parcel: Option<Arc<Parcel<T>>>,
}

impl<T> Default for Cargo<T> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            rows: Rows::default(),
            parcel: None,
        }
    }
}

/// It has two holders, the sender and the list. The state says who may touch the rows, so nobody waits for the lock.
pub(super) struct Parcel<T> {
    state: AtomicU32,
    rows: Mutex<Buffer<T>>,
}

/// What a receiver finds in a parcel.
pub(super) enum Opened<T> {
    Rows(Buffer<T>),
    Withdrawn,
    NotYetFilled,
}

impl<T> Parcel<T> {
    /// With no rows, it reserves a place.
    pub(super) fn new(rows: Buffer<T>) -> Arc<Self> {
        Arc::new(Self {
            state: AtomicU32::new(if rows.is_empty() { RESERVED } else { FILLED }),
            rows: Mutex::new(rows),
        })
    }

    fn take_rows(&self) -> Buffer<T> {
        std::mem::take(&mut lock(&self.rows))
    }

    pub(super) fn open(&self) -> Opened<T> {
        // Ordering: pairs with `fill`, so the sender has let go of the lock.
        match self.state.swap(PASSED, Acquire) {
            FILLED => Opened::Rows(self.take_rows()),
            WITHDRAWN => Opened::Withdrawn,
            _ => Opened::NotYetFilled,
        }
    }

    /// Moves `rows` into a reserved place, unless a receiver has passed it. Returns whether it did.
    pub(super) fn fill(&self, rows: &mut Buffer<T>) -> bool {
        std::mem::swap(&mut *lock(&self.rows), rows);
        // Ordering: see `open`.
        let race = (self.state).compare_exchange(RESERVED, FILLED, Release, Relaxed);
        race.inspect_err(|_| *rows = self.take_rows()).is_ok()
    }

    /// Gives up the place, and gives its rows if it had any. `None` says that a receiver has passed it.
    pub(super) fn withdraw(&self) -> Option<Buffer<T>> {
        // Ordering: it decides only who takes the rows, and the lock hands those over.
        (self.state.swap(WITHDRAWN, Relaxed) != PASSED).then(|| self.take_rows())
    }
}
