//! Where the groups of a buffer begin, and the iterators over them.

use std::iter::FusedIterator;
use std::mem;

/// Boxed, so that a bulk fits a cache line.
pub(super) type Words = Option<Box<Vec<u64>>>;

/// One bit for each row that starts a group. With no bit set, each row is a group of its own.
#[derive(Clone, Default)]
pub(crate) struct Starts {
    /// The word of the latest start. A buffer of the default length has no other, and so needs no
    /// second allocation.
    last: u64,
    earlier: Words,
}

impl Starts {
    pub(crate) const NONE: Self = Self {
        last: 0,
        earlier: None,
    };

    /// No starts, in memory that has held some.
    #[inline(always)]
    pub(super) fn with_memory(earlier: Words) -> Self {
        let mut starts = Self { last: 0, earlier };
        starts.clear();
        starts
    }

    #[inline(always)]
    pub(super) fn into_memory(self) -> Words {
        self.earlier
    }

    #[inline]
    pub(crate) fn is_grouped(&self) -> bool {
        self.last != 0
    }

    #[inline]
    fn earlier(&self) -> &[u64] {
        self.earlier.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Marks a start after all earlier ones.
    #[inline]
    pub(crate) fn insert(&mut self, row: usize) {
        if row / 64 > self.earlier().len() {
            let earlier = self.earlier.get_or_insert_default();
            earlier.push(mem::take(&mut self.last));
            earlier.resize(row / 64, 0);
        }
        self.insert_in_last_word(row);
    }

    /// Moves on to the word of `row`, where a start must then be marked, if it is the next and takes no
    /// more memory. Gives the rows that the words cover.
    #[inline(always)]
    pub(crate) fn try_to_cover(&mut self, row: usize) -> usize {
        if let Some(earlier) = &mut self.earlier
            && row / 64 == earlier.len() + 1
            && earlier.len() != earlier.capacity()
        {
            earlier.push(self.last);
            self.last = 0;
        }
        64 * (self.earlier().len() + 1)
    }

    #[inline(always)]
    pub(crate) fn insert_in_last_word(&mut self, row: usize) {
        self.last |= 1 << (row % 64);
    }

    /// The last start, or zero.
    pub(crate) fn last(&self) -> usize {
        self.earlier().len() * 64 + self.last.checked_ilog2().unwrap_or(0) as usize
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.last = 0;
        if let Some(earlier) = &mut self.earlier {
            earlier.clear();
        }
    }

    #[inline(always)]
    pub(crate) fn is_allocated(&self) -> bool {
        self.earlier.is_some()
    }

    /// The lengths of the groups among the first `rows` rows.
    #[inline]
    pub(crate) fn lengths(&self, rows: usize) -> Lengths<'_> {
        let (first, words, last) = match self.earlier() {
            [] => (self.last, &[][..], 0),
            [first, words @ ..] => (*first, words, self.last),
        };
        Lengths {
            grouped: self.is_grouped(),
            word: first & !1,
            word_start: 0,
            words,
            last,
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
    /// The words that follow, and then the last, unless that is zero.
    words: &'a [u64],
    last: u64,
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
            self.word = match self.words.split_off_first() {
                Some(&word) => word,
                None => Some(mem::take(&mut self.last)).filter(|&last| last != 0)?,
            };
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
        Some(end - mem::replace(&mut self.start, end))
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
