//! Rows behind one pointer.
//!
//! So a buffer of small rows is two words, and travels in registers. A wider one is copied through memory from each
//! `Result` or `Poll` to the next, and each copy waits for the stores before it, at twice the cost of the receive.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};

use super::rows::Rows;
use super::spare::{self, EmptyBox};

/// The box is one of this thread's spares, and becomes one again.
pub(crate) struct Boxed<T>(ManuallyDrop<Box<Rows<T>>>);

impl<T> Boxed<T> {
    /// The rows are made after the box, or they would be copied by way of the stack.
    #[inline(always)]
    pub(super) fn new(rows: impl FnOnce() -> Rows<T>) -> Self {
        const {
            assert!(size_of::<Rows<T>>() == size_of::<EmptyBox>());
            assert!(align_of::<Rows<T>>() == align_of::<EmptyBox>());
        }
        // SAFETY: the layouts are the same, and the memory need not be initialised.
        let memory = unsafe {
            Box::<MaybeUninit<Rows<T>>>::from_raw(Box::into_raw(spare::take_box()).cast())
        };
        Self(ManuallyDrop::new(Box::write(memory, rows())))
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> Rows<T> {
        // SAFETY: those in the box are forgotten next.
        let rows = ManuallyDrop::new(unsafe { std::ptr::read(&*self) });
        self.forget_rows();
        ManuallyDrop::into_inner(rows)
    }

    #[inline(always)]
    fn forget_rows(self) {
        // SAFETY: `self` is not dropped, so this is the last use of the box. Its layout is that of an empty one.
        spare::recycle_box(unsafe {
            let memory = Box::into_raw(ManuallyDrop::take(&mut ManuallyDrop::new(self).0));
            Box::from_raw(memory.cast())
        });
    }
}

impl<T> Drop for Boxed<T> {
    #[inline(always)]
    fn drop(&mut self) {
        /// Out of line, it leaves the drop of a lone row small enough to be inlined.
        #[inline(never)]
        fn recycle<T>(mut rows: Boxed<T>) {
            rows.recycle();
            rows.forget_rows();
        }
        // SAFETY: nothing follows a drop.
        recycle(unsafe { std::ptr::read(self) });
    }
}

impl<T: Clone> Clone for Boxed<T> {
    fn clone(&self) -> Self {
        Self::new(|| Rows::clone(self))
    }
}

impl<T> Deref for Boxed<T> {
    type Target = Rows<T>;

    #[inline(always)]
    fn deref(&self) -> &Rows<T> {
        &self.0
    }
}

impl<T> DerefMut for Boxed<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Rows<T> {
        &mut self.0
    }
}
