//! Rows on the heap, with the starts of their groups.

use std::mem;

use super::groups::Starts;
use super::spare;

/// Dropping them makes their memory a [spare](super::spare).
#[derive(Clone)]
pub(crate) struct Rows<T> {
    pub(crate) vec: Vec<T>,
    pub(crate) starts: Starts,
}

impl<T> Rows<T> {
    #[inline(always)]
    pub(crate) fn ungrouped(vec: Vec<T>) -> Self {
        Self {
            vec,
            starts: Starts::NONE,
        }
    }

    /// Takes the rows, and leaves a spare of their size if this thread has one, and it has at most so many bytes.
    #[inline(always)]
    pub(crate) fn exchange(&mut self, most_bytes: usize) -> Self {
        let capacity = self.vec.capacity();
        let spare = match capacity * size_of::<T>() <= most_bytes {
            true => spare::take(capacity),
            false => None,
        };
        let (vec, starts) = spare.unwrap_or_default();
        mem::replace(self, Self { vec, starts })
    }

    /// Does what a drop would, with no call, and leaves it with no memory.
    #[inline(always)]
    pub(super) fn recycle(&mut self) {
        let (vec, starts) = (mem::take(&mut self.vec), mem::take(&mut self.starts));
        spare::recycle(vec, starts.into_memory());
    }

    /// Whether its memory is too large for so many rows to wait in. A limit would not bound such memory.
    #[inline(always)]
    pub(crate) fn is_sparse_with(&self, rows: usize) -> bool {
        const TOLERATED_BYTES: usize = 128;
        let waste = self.vec.capacity() - rows;
        waste > rows && waste.saturating_mul(size_of::<T>()) > TOLERATED_BYTES
    }

    /// Moves the rows of `other` here, keeping the groups of both.
    #[inline]
    pub(crate) fn append(&mut self, other: &mut Self) {
        if self.starts.is_grouped() || other.starts.is_grouped() {
            self.mark_groups(other.starts.lengths(other.vec.len()));
            other.starts.clear();
        }
        self.vec.append(&mut other.vec);
    }

    /// Adds a row that is a group of its own.
    #[inline(always)]
    pub(crate) fn push_alone(&mut self, row: T) {
        if self.starts.is_grouped() {
            self.starts.insert(self.vec.len());
        }
        self.vec.push(row);
    }

    /// Marks the starts of groups that are about to be added.
    fn mark_groups(&mut self, lengths: impl Iterator<Item = usize>) {
        if !self.starts.is_grouped() {
            (0..self.vec.len()).for_each(|row| self.starts.insert(row));
        }
        let mut start = self.vec.len();
        for len in lengths {
            self.starts.insert(start);
            start += len;
        }
    }
}

impl<T> Default for Rows<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::ungrouped(Vec::new())
    }
}

impl<T> Drop for Rows<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.vec.capacity() != 0 || self.starts.is_allocated() {
            let (vec, starts) = (mem::take(&mut self.vec), mem::take(&mut self.starts));
            spare::recycle_apart(vec, starts.into_memory());
        }
    }
}
