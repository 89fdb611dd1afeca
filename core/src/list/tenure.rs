//! Who may claim the nodes of a ring.
//!
//! To claim a node takes a compare-and-swap, which is a third of what a lone row costs. A thread that has a ring to
//! itself needs none. So a ring that a queue's only sender adds is *private* to that sender's thread, and any other is
//! *common*. That never changes, and nobody can take a private ring from its holder, who may be frozen in the middle
//! of a claim. Other threads pass on to the next ring, and from then on new rings are common. A task gives its ring up
//! whenever it waits to send, since it may go on on another thread.

use super::node::Company;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::thread_number;

/// These are no thread's number.
const COMMON: u64 = u64::MAX;
const GIVEN_UP: u64 = u64::MAX - 1;

/// One of the above, or the number of the thread that holds the ring.
pub(super) struct Tenure(AtomicU64);

impl Tenure {
    #[inline(always)]
    pub(super) fn common() -> Self {
        Self(AtomicU64::new(COMMON))
    }

    pub(super) fn private() -> Self {
        Self(AtomicU64::new(thread_number::assigned()))
    }

    /// The company in which this thread claims a node here, if it may.
    #[inline(always)]
    pub(super) fn company(&self) -> Option<Company> {
        // Ordering: a thread finds its own number only from when it has written that until it replaces it.
        match self.0.load(Relaxed) {
            // SAFETY: only the holder claims a node here, or a sender that has no company at all.
            holder if holder == thread_number::or_zero() => Some(unsafe { Company::new(false) }),
            COMMON => Some(Company::POSSIBLE),
            _ => None,
        }
    }

    /// The same, but it takes a ring that has been given up.
    #[inline]
    pub(super) fn enter(&self) -> Option<Company> {
        self.company().or_else(|| {
            // Ordering: pairs with `give_up`, so the last holder's claims are seen.
            (self.0)
                .compare_exchange(GIVEN_UP, thread_number::assigned(), Acquire, Relaxed)
                .ok()?;
            self.company()
        })
    }

    /// Leaves the ring to whichever thread comes next, if this one holds it.
    #[inline]
    pub(super) fn give_up(&self) {
        if self.company().is_some_and(|company| !company.is_possible()) {
            // Ordering: see `enter`.
            self.0.store(GIVEN_UP, Release);
        }
    }
}
