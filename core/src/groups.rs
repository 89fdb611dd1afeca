//! Where the groups of a buffer begin, and the iterators over them.

use std::iter::FusedIterator;

/// One bit for each row that starts a group. With no bit set, each row is a group of its own.
#[derive(Clone, Default)]
pub(crate) struct Starts {
    /// Rows 0 to 63, so that a buffer of the default length needs no second allocation.
    first: u64,
    #[expect(
        clippy::box_collection,
        reason = "one word, so that a node fits a cache line"
    )]
    rest: Option<Box<Vec<u64>>>,
}

impl Starts {
    pub(crate) const NONE: Self = Self {
        first: 0,
        rest: None,
    };

    #[inline]
    pub(crate) fn is_grouped(&self) -> bool {
        self.first != 0
    }

    /// Whether `row` falls in a word that exists.
    #[inline]
    pub(crate) fn has_room_for(&self, row: usize) -> bool {
        row < 64
            || self
                .rest
                .as_ref()
                .is_some_and(|rest| row / 64 <= rest.len())
    }

    /// Marks a start after all earlier ones, where there is room for it.
    #[inline]
    pub(crate) fn insert_within_room(&mut self, row: usize) {
        if row < 64 {
            self.first |= 1 << row;
        } else if let Some(rest) = &mut self.rest {
            rest[row / 64 - 1] |= 1 << (row % 64);
        }
    }

    /// Marks a start after all earlier ones.
    #[inline]
    pub(crate) fn insert(&mut self, row: usize) {
        if !self.has_room_for(row) {
            // All the words that its memory holds, so that a recycled buffer comes here only once.
            let rest = self.rest.get_or_insert_default();
            rest.reserve(row / 64 - rest.len());
            rest.resize(rest.capacity(), 0);
        }
        self.insert_within_room(row);
    }

    /// The last start, or zero.
    pub(crate) fn last(&self) -> usize {
        let rest = self.rest.as_deref().map_or(&[][..], Vec::as_slice);
        let words = rest
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |last| last + 1);
        let word = rest[..words].last().unwrap_or(&self.first);
        words * 64 + word.checked_ilog2().unwrap_or(0) as usize
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.first = 0;
        if let Some(rest) = &mut self.rest {
            rest.clear();
        }
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.rest
            .as_ref()
            .map_or(0, |rest| rest.capacity() * size_of::<u64>())
    }

    /// The lengths of the groups among the first `rows` rows.
    #[inline]
    pub(crate) fn lengths(&self, rows: usize) -> Lengths<'_> {
        Lengths {
            grouped: self.is_grouped(),
            word: self.first & !1,
            word_start: 0,
            rest: self.rest.as_deref().map_or(&[], Vec::as_slice),
            start: 0,
            rows,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Lengths<'a> {
    grouped: bool,
    /// The starts not yet passed among the 64 rows from `word_start`.
    word: u64,
    word_start: usize,
    rest: &'a [u64],
    start: usize,
    rows: usize,
}

impl Lengths<'_> {
    #[inline]
    fn next_start(&mut self) -> Option<usize> {
        if !self.grouped {
            return Some(self.start + 1);
        }
        while self.word == 0 {
            self.word = *self.rest.split_off_first()?;
            self.word_start += 64;
        }
        let start = self.word_start + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(start)
    }
}

impl Iterator for Lengths<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.start == self.rows {
            return None;
        }
        let end = self
            .next_start()
            .map_or(self.rows, |end| end.min(self.rows));
        Some(end - std::mem::replace(&mut self.start, end))
    }
}

/// The groups of a buffer, from [`Buffer::groups`](crate::Buffer::groups).
#[derive(Clone, Debug)]
pub struct Groups<'a, T> {
    pub(crate) rows: &'a [T],
    pub(crate) lengths: Lengths<'a>,
}

impl<'a, T> Iterator for Groups<'a, T> {
    type Item = &'a [T];

    #[inline]
    fn next(&mut self) -> Option<&'a [T]> {
        self.rows.split_off(..self.lengths.next()?)
    }
}

impl<T> FusedIterator for Groups<'_, T> {}

/// The groups of a buffer, from [`Buffer::groups_mut`](crate::Buffer::groups_mut).
#[derive(Debug)]
pub struct GroupsMut<'a, T> {
    pub(crate) rows: &'a mut [T],
    pub(crate) lengths: Lengths<'a>,
}

impl<'a, T> Iterator for GroupsMut<'a, T> {
    type Item = &'a mut [T];

    #[inline]
    fn next(&mut self) -> Option<&'a mut [T]> {
        self.rows.split_off_mut(..self.lengths.next()?)
    }
}

impl<T> FusedIterator for GroupsMut<'_, T> {}
