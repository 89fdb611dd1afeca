//! A waker that only notes that it was woken.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Wake, Waker};

/// Ordering: Relaxed, since there is one thread.
#[derive(Default)]
pub struct Flag(AtomicBool);

impl Flag {
    pub fn is_woken(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Clears the flag, and polls with it as the waker.
    pub fn poll<R>(self: &Arc<Self>, poll: impl FnOnce(&mut Context<'_>) -> R) -> R {
        self.0.store(false, Relaxed);
        poll(&mut Context::from_waker(&Waker::from(Arc::clone(self))))
    }
}

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}
