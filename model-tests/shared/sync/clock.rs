//! A virtual clock that moves only when a timed wait runs out.
//!
//! Each thread has its own, since a common one would be shared state that no scheduler sees.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

checker::thread_local! {
    static NOW: Cell<Instant> = Cell::new(*EPOCH);
}

/// The calling thread's time.
pub fn now() -> Instant {
    NOW.with(Cell::get)
}

pub(crate) fn advance(wait: Duration) {
    NOW.with(|now| now.set(now.get() + wait));
}
