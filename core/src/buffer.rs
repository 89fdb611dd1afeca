//! The rows that travel together.

use std::collections::VecDeque;
use std::iter::FusedIterator;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::{fmt, mem, slice};

use crate::groups::{Groups, GroupsMut, Starts};
use crate::list::Item;
use crate::prefetch::Lines;
use crate::spares::Spares;
use crate::sync::Arc;

/// A buffer as the list holds it.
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

impl<T> Item for Batch<T> {
    #[inline(always)]
    fn lines(&self) -> Lines {
        match self {
            Self::One(_) => Lines::NONE,
            Self::Many(rows, _) => Lines::of(rows),
        }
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
    // `drop` takes it apart. With nothing left to follow that, it is inlined.
    held: ManuallyDrop<Held<T>>,
}

/// Where a buffer's memory returns to, if anywhere.
pub(crate) type Home<T> = Option<Arc<Spares<T>>>;

/// A [`Batch`] with its home. As a type of its own it is built field by field, in registers. To copy a
/// batch whole would cost a receive of a lone row as much again.
enum Held<T> {
    One(T),
    Many(Vec<T>, Starts, Home<T>),
}

static UNGROUPED: Starts = Starts::NONE;

impl<T> Buffer<T> {
    #[inline(always)]
    pub(crate) fn new(batch: Batch<T>, home: impl FnOnce() -> Home<T>) -> Self {
        let held = ManuallyDrop::new(match batch {
            Batch::One(row) => Held::One(row),
            Batch::Many(rows, starts) => Held::Many(rows, starts, home()),
        });
        Self { held }
    }

    #[inline(always)]
    pub(crate) fn loose(batch: Batch<T>) -> Self {
        Self::new(batch, || None)
    }

    #[inline(always)]
    fn take(&mut self) -> Held<T> {
        mem::replace(&mut self.held, Held::Many(Vec::new(), Starts::NONE, None))
    }

    #[inline(always)]
    pub(crate) fn into_batch(self) -> Batch<T> {
        match ManuallyDrop::new(self).take() {
            Held::One(row) => Batch::One(row),
            Held::Many(rows, starts, _) => Batch::Many(rows, starts),
        }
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
        let (rows, starts) = match &*self.held {
            Held::One(row) => (slice::from_ref(row), &UNGROUPED),
            Held::Many(rows, starts, _) => (&rows[..], starts),
        };
        let lengths = starts.lengths(rows.len());
        Groups { rows, lengths }
    }

    /// The same groups as [`groups`](Self::groups), to change in place.
    #[inline]
    pub fn groups_mut(&mut self) -> GroupsMut<'_, T> {
        let (rows, starts) = match &mut *self.held {
            Held::One(row) => (slice::from_mut(row), &UNGROUPED),
            Held::Many(rows, starts, _) => (&mut rows[..], &*starts),
        };
        let lengths = starts.lengths(rows.len());
        GroupsMut { rows, lengths }
    }

    /// The rows, with their memory, which then does not return to the writers.
    pub fn into_vec(self) -> Vec<T> {
        match self.into_batch() {
            Batch::One(row) => vec![row],
            Batch::Many(rows, _) => rows,
        }
    }

    /// Drops the rows, and returns their memory to the writers if it came from them.
    #[inline(never)]
    fn release(&mut self) {
        if let Held::Many(rows, starts, home) = &mut *self.held
            && let Some(home) = home.take()
        {
            home.put(mem::take(rows), mem::take(starts));
        } else {
            drop(self.take());
        }
    }

    /// Adds the rows of `other`, keeping the groups of both.
    pub(crate) fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
            return;
        }
        let (mut rows, mut starts, home) = match self.take() {
            Held::One(row) => (vec![row], Starts::NONE, None),
            Held::Many(rows, starts, home) => (rows, starts, home),
        };
        if starts.is_grouped()
            || matches!(&*other.held, Held::Many(_, theirs, _) if theirs.is_grouped())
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
        *self.held = Held::Many(rows, starts, home);
    }
}

impl<T> Drop for Buffer<T> {
    #[inline(always)]
    fn drop(&mut self) {
        let owns_something = match &*self.held {
            Held::One(_) => mem::needs_drop::<T>(),
            Held::Many(rows, starts, home) => {
                rows.capacity() != 0 || starts.is_allocated() || home.is_some()
            }
        };
        if owns_something {
            self.release();
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &*self.held {
            Held::One(row) => slice::from_ref(row),
            Held::Many(rows, ..) => rows,
        }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut *self.held {
            Held::One(row) => slice::from_mut(row),
            Held::Many(rows, ..) => rows,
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
        Self::loose(match &*self.held {
            Held::One(row) => Batch::One(row.clone()),
            Held::Many(rows, starts, _) => Batch::Many(rows.clone(), starts.clone()),
        })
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
    fn into_iter(self) -> IntoRows<T> {
        let (one, many, starts, home) = match ManuallyDrop::new(self).take() {
            Held::One(row) => (Some(row), VecDeque::new(), Starts::NONE, None),
            Held::Many(rows, starts, home) => (None, rows.into(), starts, home),
        };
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
    home: Home<T>,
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
