//! Wake-ups that wait until their thread has let go of a lock, since a waker is the user's code and may take it too.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::task::Waker;

use super::contain::contain;
use crate::sync::MODEL;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wakes {
    AtOnce,
    Later,
    /// And some are waiting.
    Owed,
}

thread_local! {
    static WAKES: Cell<Wakes> = const { Cell::new(Wakes::AtOnce) };
    static DEFERRED: RefCell<VecDeque<Waker>> = const { RefCell::new(VecDeque::new()) };
}

/// This thread's wake-ups wait until it is dropped. It must not be kept across a wait, or a call of the user's code.
pub(crate) struct Deferral(());

impl Deferral {
    #[inline(always)]
    pub(crate) fn begin() -> Self {
        // A model's threads all share one real thread.
        if !MODEL {
            debug_assert!(WAKES.get() == Wakes::AtOnce, "deferrals do not nest");
            WAKES.set(Wakes::Later);
        }
        Self(())
    }
}

impl Drop for Deferral {
    #[inline(always)]
    fn drop(&mut self) {
        if WAKES.replace(Wakes::AtOnce) == Wakes::Owed {
            std::iter::from_fn(|| DEFERRED.with_borrow_mut(VecDeque::pop_front)).for_each(wake);
        }
    }
}

/// A thread that is ending has nowhere to keep it, and wakes it at once.
#[inline]
pub(super) fn wake(waker: Waker) {
    if WAKES.get() == Wakes::AtOnce || DEFERRED.try_with(|_| ()).is_err() {
        return contain(|| waker.wake());
    }
    WAKES.set(Wakes::Owed);
    DEFERRED.with_borrow_mut(|deferred| deferred.push_back(waker));
}
