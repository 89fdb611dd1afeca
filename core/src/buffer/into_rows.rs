//! A buffer's rows by value. Unlike a `Vec`'s own iterator, this gives its memory back to the writers.

use std::iter::FusedIterator;
use std::ops::Range;
use std::{fmt, ptr};

use super::rows::Rows;

/// The rows of a [`Buffer`](crate::Buffer), by value.
pub struct IntoRows<T> {
    one: Option<T>,
    /// Its length is zero, and the rows that are left lie in `left` of its capacity.
    many: Rows<T>,
    left: Range<usize>,
}

impl<T> IntoRows<T> {
    #[inline(always)]
    pub(super) fn new(one: Option<T>, mut many: Rows<T>) -> Self {
        let left = 0..many.vec.len();
        // SAFETY: no length is too short. The rows are this iterator's from here on.
        unsafe { many.vec.set_len(0) };
        Self { one, many, left }
    }

    /// The rows that are left, in what is left of their groups.
    pub(crate) fn into_rest(mut self) -> Rows<T> {
        let (mut rest, mut start) = (Rows::default(), 0);
        if self.many.starts.is_grouped() {
            for len in self.many.starts.lengths(self.left.end) {
                if start + len > self.left.start {
                    rest.starts.insert(start.saturating_sub(self.left.start));
                }
                start += len;
            }
        }
        rest.vec.extend(&mut self);
        rest
    }

    /// As a plain loop over the indices, this can use vector instructions. A panic leaves the later rows here.
    #[inline(always)]
    pub(crate) fn fold_in_place<A>(&mut self, mut folded: A, mut fold: impl FnMut(A, T) -> A) -> A {
        for index in self.left.clone() {
            self.left.start = index + 1;
            // SAFETY: it has just been taken out of `left`.
            folded = fold(folded, unsafe { self.read(index) });
        }
        self.one.take_if(|_| true).into_iter().fold(folded, fold)
    }

    /// # Safety
    ///
    /// `index` must just have been taken out of `left`.
    #[inline(always)]
    unsafe fn read(&self, index: usize) -> T {
        // SAFETY: there was a row at each index of `left`, and this one is not read again.
        unsafe { self.many.vec.as_ptr().add(index).read() }
    }
}

impl<T> Default for IntoRows<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(None, Rows::default())
    }
}

impl<T> Iterator for IntoRows<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        match self.left.next() {
            // SAFETY: it has just been taken out of `left`.
            Some(index) => Some(unsafe { self.read(index) }),
            // A reader comes here for each lone row, and is spared a store.
            None => self.one.take_if(|_| true),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.left.len() + usize::from(self.one.is_some());
        (len, Some(len))
    }

    #[inline]
    fn fold<A, F: FnMut(A, T) -> A>(mut self, folded: A, fold: F) -> A {
        self.fold_in_place(folded, fold)
    }
}

impl<T> DoubleEndedIterator for IntoRows<T> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        match self.left.next_back() {
            // SAFETY: as in `next`.
            Some(index) => Some(unsafe { self.read(index) }),
            None => self.one.take(),
        }
    }
}

impl<T> ExactSizeIterator for IntoRows<T> {}
impl<T> FusedIterator for IntoRows<T> {}

impl<T> Drop for IntoRows<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: these are the rows that were not read, and the `Vec` does not count them as its own.
        unsafe {
            let first = self.many.vec.as_mut_ptr().add(self.left.start);
            ptr::slice_from_raw_parts_mut(first, self.left.len()).drop_in_place();
        }
    }
}

impl<T> fmt::Debug for IntoRows<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntoRows")
            .field("len", &self.len())
            .finish()
    }
}
