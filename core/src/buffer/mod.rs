//! The rows that travel together.

#[allow(unsafe_code)]
mod boxed;
pub(crate) mod groups;
#[allow(unsafe_code)]
pub(crate) mod into_rows;
pub(crate) mod process;
pub(crate) mod rows;
#[allow(unsafe_code)]
pub(crate) mod spare;

use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::{fmt, mem, slice};

use boxed::Boxed;
use groups::{Groups, GroupsMut, Starts};
use into_rows::IntoRows;
use rows::Rows;

/// Rows that are sent and received as one. It derefs to `[T]`.
///
/// A buffer is yours for as long as you like: holding or forgetting it stops nobody. Dropping it
/// returns its memory to the writers, by way of this thread's next receive.
///
/// ```
/// let (tx, rx) = forebay::queue(forebay::Options::new());
/// tx.send(vec![3, 1, 2]).unwrap();
/// let mut buffer = rx.recv().unwrap();
/// buffer.sort();
/// assert_eq!(buffer.into_vec(), [1, 2, 3]);
/// ```
#[derive(Clone)]
pub struct Buffer<T>(pub(crate) Held<T>);

#[derive(Clone)]
pub(crate) enum Held<T> {
    /// A lone row needs no allocation.
    One(T),
    Many(Boxed<T>),
    None,
}

static UNGROUPED: Starts = Starts::NONE;

impl<T> Buffer<T> {
    #[inline(always)]
    pub(crate) fn one(row: T) -> Self {
        Self(Held::One(row))
    }

    #[inline(always)]
    pub(crate) fn many(rows: Rows<T>) -> Self {
        Self::many_with(|| rows)
    }

    /// The same for rows that are made [in place](Boxed::new).
    #[inline(always)]
    pub(crate) fn many_with(rows: impl FnOnce() -> Rows<T>) -> Self {
        Self(Held::Many(Boxed::new(rows)))
    }

    /// Its row, if it is one that needs no allocation.
    #[inline(always)]
    pub(crate) fn into_lone_row(self) -> Result<T, Self> {
        match self.0 {
            Held::One(row) => Ok(row),
            others => Err(Self(others)),
        }
    }

    #[inline]
    pub(crate) fn into_rows(self) -> Rows<T> {
        match self.0 {
            Held::One(row) => Rows::ungrouped(vec![row]),
            Held::Many(rows) => rows.into_inner(),
            Held::None => Rows::default(),
        }
    }

    /// Moves sparse rows to memory of their own size.
    #[inline(always)]
    pub(crate) fn compact(&mut self) {
        if let Held::Many(rows) = &mut self.0
            && rows.is_sparse_with(rows.vec.len())
        {
            let len = rows.vec.len();
            *self = Self::drained_from(rows, len);
        }
    }

    /// The first so many `rows`, with their groups. The memory stays behind.
    #[inline(never)]
    pub(crate) fn drained_from(rows: &mut Rows<T>, len: usize) -> Self {
        if len == 1 {
            rows.starts.clear();
            return Self::one(rows.vec.remove(0));
        }
        let (vec, starts) = (rows.vec.drain(..len).collect(), mem::take(&mut rows.starts));
        Self::many(Rows { vec, starts })
    }

    /// Moves the rows to the end of `rows`, keeping the groups of both.
    #[inline(always)]
    pub(crate) fn append_to(self, rows: &mut Rows<T>) {
        match self.0 {
            Held::One(row) => rows.push_alone(row),
            Held::Many(many) => rows.append(&mut many.into_inner()),
            Held::None => {}
        }
    }

    /// Adds the rows of `other`, keeping the groups of both.
    pub(crate) fn append(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else if !other.is_empty() {
            let mut rows = mem::take(self).into_rows();
            other.append_to(&mut rows);
            *self = Self::many(rows);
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
        let (rows, starts) = match &self.0 {
            Held::One(row) => (slice::from_ref(row), &UNGROUPED),
            Held::Many(rows) => (&rows.vec[..], &rows.starts),
            Held::None => (&[][..], &UNGROUPED),
        };
        let lengths = starts.lengths(rows.len());
        Groups { rows, lengths }
    }

    /// The same groups as [`groups`](Self::groups), to change in place.
    #[inline]
    pub fn groups_mut(&mut self) -> GroupsMut<'_, T> {
        let (rows, starts) = match &mut self.0 {
            Held::One(row) => (slice::from_mut(row), &UNGROUPED),
            Held::Many(rows) => {
                let Rows { vec, starts } = &mut **rows;
                (&mut vec[..], &*starts)
            }
            Held::None => (&mut [][..], &UNGROUPED),
        };
        let lengths = starts.lengths(rows.len());
        GroupsMut { rows, lengths }
    }

    /// The rows, with their memory, which then does not return to the writers.
    #[inline]
    pub fn into_vec(self) -> Vec<T> {
        mem::take(&mut self.into_rows().vec)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Held::One(row) => slice::from_ref(row),
            Held::Many(rows) => &rows.vec,
            Held::None => &[],
        }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Held::One(row) => slice::from_mut(row),
            Held::Many(rows) => &mut rows.vec,
            Held::None => &mut [],
        }
    }
}

impl<T> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> Default for Buffer<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(Held::None)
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
    #[inline(always)]
    fn from(rows: Vec<T>) -> Self {
        Self::many_with(|| Rows::ungrouped(rows))
    }
}

impl<T, const N: usize> From<[T; N]> for Buffer<T> {
    #[inline(always)]
    fn from(rows: [T; N]) -> Self {
        let mut rows = rows.into_iter();
        if N == 1
            && let Some(row) = rows.next()
        {
            return Self::one(row);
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

    #[inline(always)]
    fn into_iter(self) -> IntoRows<T> {
        match self.0 {
            Held::One(row) => IntoRows::new(Some(row), Rows::default()),
            Held::Many(rows) => IntoRows::new(None, rows.into_inner()),
            Held::None => IntoRows::default(),
        }
    }
}
