//! How a [`Writer`](crate::Writer) tells where a group ends.

use std::fmt;

/// The kinds of writer: [`Ungrouped`], [`ByKey`] and [`ByPair`]. It cannot be implemented outside
/// this crate.
pub trait Grouping<T>: sealed::Rule<T> {}

impl<T, G: sealed::Rule<T>> Grouping<T> for G {}

pub(crate) mod sealed {
    pub trait Rule<T> {
        const GROUPED: bool;

        /// Whether `row` is known to differ from the row before it. It sees every row, with the
        /// `held` rows of the open buffer, and may see one again after saying yes.
        fn differs(&mut self, held: &[T], row: &T) -> bool;
    }
}

/// Each row stands alone. From [`Sender::into_writer`](crate::Sender::into_writer).
#[derive(Debug)]
#[non_exhaustive]
pub struct Ungrouped;

/// Equal keys make a group. From [`Sender::into_grouped_writer`](crate::Sender::into_grouped_writer).
pub struct ByKey<F, K> {
    pub(crate) key_of: F,
    /// The key of the latest group, which outlasts that group's rows.
    pub(crate) key: Option<K>,
}

/// A test of neighbours makes a group. From
/// [`Sender::into_grouped_writer_by`](crate::Sender::into_grouped_writer_by).
pub struct ByPair<F>(pub(crate) F);

impl<T> sealed::Rule<T> for Ungrouped {
    const GROUPED: bool = false;

    #[inline]
    fn differs(&mut self, _: &[T], _: &T) -> bool {
        false
    }
}

impl<T, K: PartialEq, F: Fn(&T) -> K> sealed::Rule<T> for ByKey<F, K> {
    const GROUPED: bool = true;

    #[inline]
    fn differs(&mut self, _: &[T], row: &T) -> bool {
        let key = (self.key_of)(row);
        if self.key.as_ref().is_some_and(|latest| *latest == key) {
            return false;
        }
        self.key = Some(key);
        true
    }
}

impl<T, F: Fn(&T, &T) -> bool> sealed::Rule<T> for ByPair<F> {
    const GROUPED: bool = true;

    #[inline]
    fn differs(&mut self, held: &[T], row: &T) -> bool {
        held.last().is_some_and(|previous| !self.0(previous, row))
    }
}

impl<F, K> fmt::Debug for ByKey<F, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ByKey").finish_non_exhaustive()
    }
}

impl<F> fmt::Debug for ByPair<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ByPair").finish_non_exhaustive()
    }
}
