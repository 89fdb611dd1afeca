//! The rows that travel together.

use std::collections::VecDeque;
use std::iter::FusedIterator;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::{fmt, mem, slice};

use crate::groups::{Groups, GroupsMut, Starts};
use crate::spares::Spares;
use crate::sync::Arc;

/// A buffer as the list holds it.
#[derive(Clone)]
pub(crate) enum Batch<T> {
    /// A lone row needs no allocation, which is what makes a buffer length of 1 usable.
    One(T),
    Many(Vec<T>, Starts),
}

impl<T> Default for Batch<T> {
    #[inline]
    fn default() -> Self {
        Self::Many(Vec::new(), Starts::default())
    }
}

impl<T> Batch<T> {
    #[inline]
    pub(crate) fn rows(&self) -> &[T] {
        match self {
            Self::One(row) => slice::from_ref(row),
            Self::Many(rows, _) => rows,
        }
    }

    #[inline]
    pub(crate) fn is_allocated(&self) -> bool {
        matches!(self, Self::Many(..)) && size_of::<T>() != 0
    }

    fn into_parts(self) -> (Vec<T>, Starts) {
        match self {
            Self::One(row) => (vec![row], Starts::default()),
            Self::Many(rows, starts) => (rows, starts),
        }
    }
}

/// Rows that are sent and received as one. It derefs to `[T]`.
///
/// A buffer is yours for as long as you like: holding or forgetting it stops nobody. Dropping it
/// returns its memory to the writers of the queue that it came from.
///
/// ```
/// let (tx, rx) = forebay::queue(forebay::Options::new());
/// tx.send(vec![3, 1, 2]).unwrap();
/// let mut buffer = rx.recv().unwrap();
/// buffer.sort();
/// assert_eq!(buffer.into_vec(), [1, 2, 3]);
/// ```
pub struct Buffer<T> {
    // `drop` takes both apart. With nothing left to follow it, it is inlined, and a buffer stays in registers.
    batch: ManuallyDrop<Batch<T>>,
    home: ManuallyDrop<Option<Arc<Spares<T>>>>,
}

static UNGROUPED: Starts = Starts::NONE;

impl<T> Buffer<T> {
    #[inline]
    pub(crate) fn new(batch: Batch<T>, home: Option<Arc<Spares<T>>>) -> Self {
        Self {
            batch: ManuallyDrop::new(batch),
            home: ManuallyDrop::new(home),
        }
    }

    #[inline]
    pub(crate) fn loose(batch: Batch<T>) -> Self {
        Self::new(batch, None)
    }

    #[inline]
    pub(crate) fn into_batch(self) -> Batch<T> {
        let mut emptied = ManuallyDrop::new(self);
        *emptied.home = None;
        mem::take(&mut *emptied.batch)
    }

    /// The groups, each whole. To rewind, read a group again.
    ///
    /// Where no grouped writer made the buffer, each row is a group of its own.
    ///
    /// ```
    /// let (tx, rx) = forebay::queue(forebay::Options::new());
    /// let mut out = tx.into_grouped_writer(|row: &u32| row / 10);
    /// out.push_all([11, 12, 25]).unwrap();
    /// out.finish().unwrap();
    /// let buffer = rx.recv().unwrap();
    /// assert_eq!(buffer.groups().collect::<Vec<_>>(), [&[11, 12][..], &[25]]);
    /// ```
    #[inline]
    pub fn groups(&self) -> Groups<'_, T> {
        let (rows, starts) = match &*self.batch {
            Batch::One(row) => (slice::from_ref(row), &UNGROUPED),
            Batch::Many(rows, starts) => (&rows[..], starts),
        };
        let lengths = starts.lengths(rows.len());
        Groups { rows, lengths }
    }

    /// The same groups as [`groups`](Self::groups), to change in place.
    #[inline]
    pub fn groups_mut(&mut self) -> GroupsMut<'_, T> {
        let (rows, starts) = match &mut *self.batch {
            Batch::One(row) => (slice::from_mut(row), &UNGROUPED),
            Batch::Many(rows, starts) => (&mut rows[..], &*starts),
        };
        let lengths = starts.lengths(rows.len());
        GroupsMut { rows, lengths }
    }

    /// The rows, with their memory, which then does not return to the writers.
    pub fn into_vec(self) -> Vec<T> {
        self.into_batch().into_parts().0
    }

    /// Adds the rows of `other`, keeping the groups of both.
    pub(crate) fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
            return;
        }
        let (mut rows, mut starts) = mem::take(&mut *self.batch).into_parts();
        if starts.is_grouped()
            || matches!(&*other.batch, Batch::Many(_, theirs) if theirs.is_grouped())
        {
            if !starts.is_grouped() {
                (0..rows.len()).for_each(|row| starts.insert(row));
            }
            other.groups().fold(rows.len(), |start, group| {
                starts.insert(start);
                start + group.len()
            });
        }
        rows.extend(other);
        *self.batch = Batch::Many(rows, starts);
    }
}

impl<T> Drop for Buffer<T> {
    #[inline(always)]
    fn drop(&mut self) {
        match (&mut *self.batch, self.home.take()) {
            (Batch::Many(rows, starts), Some(home)) => {
                recycle(mem::take(rows), mem::take(starts), home)
            }
            (Batch::Many(rows, starts), None) => drop((mem::take(rows), mem::take(starts))),
            (one, _) if mem::needs_drop::<T>() => drop(mem::take(one)),
            _ => {}
        }
    }
}

#[inline(never)]
fn recycle<T>(rows: Vec<T>, starts: Starts, home: Arc<Spares<T>>) {
    home.put(rows, starts);
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.batch.rows()
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut *self.batch {
            Batch::One(row) => slice::from_mut(row),
            Batch::Many(rows, _) => rows,
        }
    }
}

impl<T> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self::loose(Batch::default())
    }
}

impl<T: Clone> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self::loose(Batch::clone(&self.batch))
    }
}

impl<T: fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

/// Compares the rows, whatever their groups.
impl<T: PartialEq, R: AsRef<[T]>> PartialEq<R> for Buffer<T> {
    fn eq(&self, other: &R) -> bool {
        self[..] == *other.as_ref()
    }
}

impl<T: Eq> Eq for Buffer<T> {}
impl<T: UnwindSafe> UnwindSafe for Buffer<T> {}
impl<T: RefUnwindSafe> RefUnwindSafe for Buffer<T> {}

impl<T> From<Vec<T>> for Buffer<T> {
    #[inline]
    fn from(rows: Vec<T>) -> Self {
        Self::loose(Batch::Many(rows, Starts::default()))
    }
}

impl<T, const N: usize> From<[T; N]> for Buffer<T> {
    #[inline]
    fn from(rows: [T; N]) -> Self {
        let mut rows = rows.into_iter();
        if N == 1
            && let Some(row) = rows.next()
        {
            return Self::loose(Batch::One(row));
        }
        rows.collect()
    }
}

impl<T> From<Buffer<T>> for Vec<T> {
    fn from(buffer: Buffer<T>) -> Self {
        buffer.into_vec()
    }
}

impl<T> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        Vec::from_iter(rows).into()
    }
}

impl<'a, T> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Buffer<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T> IntoIterator for Buffer<T> {
    type Item = T;
    type IntoIter = IntoRows<T>;

    #[inline]
    fn into_iter(mut self) -> IntoRows<T> {
        let (one, many, starts) = match mem::take(&mut *self.batch) {
            Batch::One(row) => (Some(row), VecDeque::new(), Starts::default()),
            Batch::Many(rows, starts) => (None, rows.into(), starts),
        };
        let home = self.home.take();
        IntoRows {
            one,
            many,
            starts,
            home,
        }
    }
}

/// The rows of a [`Buffer`], by value. Its memory still returns to the writers.
pub struct IntoRows<T> {
    one: Option<T>,
    /// Unlike a `Vec`'s own iterator, this can give its allocation back.
    many: VecDeque<T>,
    starts: Starts,
    home: Option<Arc<Spares<T>>>,
}

impl<T> Iterator for IntoRows<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.many.pop_front().or_else(|| self.one.take())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.many.len() + usize::from(self.one.is_some());
        (len, Some(len))
    }
}

impl<T> DoubleEndedIterator for IntoRows<T> {
    fn next_back(&mut self) -> Option<T> {
        self.many.pop_back().or_else(|| self.one.take())
    }
}

impl<T> ExactSizeIterator for IntoRows<T> {}
impl<T> FusedIterator for IntoRows<T> {}

impl<T> Drop for IntoRows<T> {
    fn drop(&mut self) {
        if let Some(home) = &self.home {
            home.put(
                mem::take(&mut self.many).into(),
                mem::take(&mut self.starts),
            );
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
