//! A file's text, and the line and column of each of its bytes.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use forebay_model::process::Place;

/// The bytes between two known positions. It keeps `place` quick on a file of one long line.
const STRIDE: usize = 128;

pub(super) struct Text {
    pub file: Arc<Path>,
    pub body: String,
    /// The line and column at each multiple of `STRIDE`.
    marks: Vec<(usize, usize)>,
}

impl Text {
    pub fn new(file: &Path, body: String) -> Self {
        let mut text = Self {
            file: file.into(),
            body,
            marks: vec![(1, 1)],
        };
        for end in (STRIDE..=text.body.len()).step_by(STRIDE) {
            let mark = text.advance(text.marks[end / STRIDE - 1], end - STRIDE..end);
            text.marks.push(mark);
        }
        text
    }

    fn advance(&self, from: (usize, usize), over: Range<usize>) -> (usize, usize) {
        let bytes = self.body.as_bytes();
        over.fold(from, |(line, column), at| match bytes[at] {
            b'\r' if bytes.get(at + 1) == Some(&b'\n') => (line, column),
            b'\r' | b'\n' => (line + 1, 1),
            _ => (line, column + usize::from(self.body.is_char_boundary(at))),
        })
    }

    /// The place of these bytes, as far as they lie on one line.
    pub fn place(&self, bytes: Range<usize>) -> Place {
        let mark = bytes.start / STRIDE;
        let (line, column) = self.advance(self.marks[mark], mark * STRIDE..bytes.start);
        let first_line = self.body[bytes]
            .split(['\r', '\n'])
            .next()
            .unwrap_or_default();
        Place {
            file: self.file.clone(),
            line,
            column,
            width: first_line.trim_end().chars().count().max(1),
        }
    }

    /// The bytes of a place in this text.
    pub fn bytes_at(&self, place: &Place) -> Range<usize> {
        let wanted = (place.line, place.column);
        let mark = self
            .marks
            .partition_point(|&mark| mark < wanted)
            .saturating_sub(1);
        let is_there = |&at: &usize| {
            self.body.is_char_boundary(at)
                && self.advance(self.marks[mark], mark * STRIDE..at) >= wanted
        };
        let start = (mark * STRIDE..self.body.len())
            .find(is_there)
            .unwrap_or(self.body.len());
        let width: usize = self.body[start..]
            .chars()
            .take(place.width)
            .map(char::len_utf8)
            .sum();
        start..start + width
    }

    pub fn start(&self) -> Place {
        self.place(0..0)
    }
}
