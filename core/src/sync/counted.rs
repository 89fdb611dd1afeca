//! The pointer by which a queue's ends share it.
//!
//! It is an `Arc` that begins with two holders, has no weak count, and lets the last holder go with a load. That
//! saves three of the four locked instructions, each of which is a twentieth of a short-lived queue's cost.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::atomic::AtomicUsize;
use super::atomic::Ordering::{AcqRel, Acquire, Relaxed};

pub(crate) struct Counted<T> {
    shared: NonNull<Shared<T>>,
    owns: PhantomData<Box<Shared<T>>>,
}

struct Shared<T> {
    holders: AtomicUsize,
    value: T,
}

// SAFETY: as for `Arc`. Any holder's thread may use the value, and the last one's drops it.
unsafe impl<T: Send + Sync> Send for Counted<T> {}
// SAFETY: as for `Send`, since a reference can be cloned into a holder.
unsafe impl<T: Send + Sync> Sync for Counted<T> {}

impl<T> Counted<T> {
    /// The value is made after its memory, so that it can be built in place.
    #[inline(always)]
    pub(crate) fn pair(make: impl FnOnce() -> T) -> (Self, Self) {
        let shared = Box::write(
            Box::new_uninit(),
            Shared {
                holders: AtomicUsize::new(2),
                value: make(),
            },
        );
        let shared = NonNull::from(Box::leak(shared));
        (Self::holding(shared), Self::holding(shared))
    }

    #[inline(always)]
    fn holding(shared: NonNull<Shared<T>>) -> Self {
        let owns = PhantomData;
        Self { shared, owns }
    }

    #[inline(always)]
    fn shared(&self) -> &Shared<T> {
        // SAFETY: it is freed only once this holder has gone too.
        unsafe { self.shared.as_ref() }
    }

    /// # Safety
    ///
    /// This must be the last holder, and must not be used again.
    #[inline(never)]
    unsafe fn free(&mut self) {
        // SAFETY: this rebuilds the box that `pair` leaked.
        drop(unsafe { Box::from_raw(self.shared.as_ptr()) });
    }
}

impl<T> Deref for Counted<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.shared().value
    }
}

impl<T> Clone for Counted<T> {
    #[inline]
    fn clone(&self) -> Self {
        // Ordering: this holder keeps the value alive, and whatever hands the new one on synchronises.
        let holders = self.shared().holders.fetch_add(1, Relaxed);
        // Only forgotten holders can be so many. A count that wrapped would free the value under the others.
        if holders > usize::MAX / 2 {
            std::process::abort();
        }
        Self::holding(self.shared)
    }
}

impl<T> Drop for Counted<T> {
    #[inline]
    fn drop(&mut self) {
        if is_last_to_go(&self.shared().holders) {
            // SAFETY: it is the last, and nothing follows a drop.
            unsafe { self.free() };
        }
    }
}

/// Takes one off a count of holders, which only a holder may raise, and returns whether that was the last. The count
/// may then stay at one.
#[inline(always)]
pub(crate) fn is_last_to_go(holders: &AtomicUsize) -> bool {
    // Ordering: both pair with the others' subtractions, so the last has seen all that those did. It cannot find an
    // old count of one: any other holder's line of clones starts with one that came before this call.
    holders.load(Acquire) == 1 || holders.fetch_sub(1, AcqRel) == 1
}
