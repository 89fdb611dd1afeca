//! Permits as tokio's own semaphore. Whom it serves, and when, is left to tokio.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use tokio::sync::{AcquireError, OwnedSemaphorePermit, Semaphore};

/// A thread, and the position of its arm.
type Asker = (usize, usize);

struct Pending {
    count: u64,
    is_arm: bool,
    future: Pin<Box<dyn Future<Output = Result<OwnedSemaphorePermit, AcquireError>> + Send>>,
}

pub struct Permits {
    semaphore: Arc<Semaphore>,
    declared: u64,
    /// Those that threads have taken and not given back.
    held: u64,
    pending: BTreeMap<Asker, Pending>,
}

impl Permits {
    pub fn new(declared: u64) -> Self {
        Self {
            semaphore: Arc::new(Semaphore::new(declared as usize)),
            declared,
            held: 0,
            pending: BTreeMap::new(),
        }
    }

    /// Says whether it took them.
    pub fn try_acquire(&mut self, count: u64) -> bool {
        let permit = self.semaphore.clone().try_acquire_many_owned(count as u32);
        permit.map(|permit| self.keep(permit)).is_ok()
    }

    /// Polls the asker's future, which lives from poll to poll as in `select!`. Says whether it took
    /// the permits. It needs no waker, since a waiting thread looks again after every change.
    pub fn poll(&mut self, asker: Asker, count: u64, is_arm: bool) -> bool {
        let pending = self.pending.entry(asker).or_insert_with(|| Pending {
            count,
            is_arm,
            future: Box::pin(self.semaphore.clone().acquire_many_owned(count as u32)),
        });
        let mut context = Context::from_waker(Waker::noop());
        let Poll::Ready(permit) = pending.future.as_mut().poll(&mut context) else {
            return false;
        };
        self.pending.remove(&asker);
        self.keep(permit.unwrap());
        true
    }

    fn keep(&mut self, permit: OwnedSemaphorePermit) {
        self.held += permit.num_permits() as u64;
        permit.forget();
    }

    /// Drops a thread's futures, as `select!` does with the arms that lose. Says whether it had any.
    pub fn cancel(&mut self, thread: usize) -> bool {
        let before = self.pending.len();
        self.pending.retain(|asker, _| asker.0 != thread);
        self.pending.len() < before
    }

    /// Gives back no more than is held. Says no if that may be less than the model gives back, which
    /// also counts what tokio has set aside for a waiter.
    pub fn release(&mut self, count: u64) -> bool {
        let given = count.min(self.held);
        self.held -= given;
        self.semaphore.add_permits(given as usize);
        given == count || self.pending.is_empty()
    }

    /// Whether some waiter asks for no more than is free, and only arms ask for more.
    pub fn has_arm_in_the_way(&self) -> bool {
        let fits = |pending: &Pending| pending.count <= self.declared - self.held;
        self.pending.values().any(fits)
            && self
                .pending
                .values()
                .all(|pending| fits(pending) || pending.is_arm)
    }
}
