//! A writer's settings and rows, from a fuzzer's bytes, and what came of them.

use arbitrary::Arbitrary;

#[derive(Arbitrary)]
pub struct Case {
    pub kind: Kind,
    pub buffer_len: u8,
    pub limit: u8,
    pub cap: Option<Cap>,
    pub keeps_spares: bool,
    /// The writer is dropped, not finished.
    pub abandons: bool,
}

#[derive(Arbitrary, Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    ByKey,
    ByPair,
}

#[derive(Arbitrary, Clone, Copy)]
pub struct Cap {
    pub rows: u8,
    /// Whether rows state their own sizes.
    pub is_measured: bool,
}

/// Rows with one key. To a plain writer each is a group of its own.
#[derive(Arbitrary)]
pub struct Run {
    pub len: u8,
    pub bytes: u8,
    pub push: Push,
    pub ends_group: bool,
    pub flushes: bool,
}

#[derive(Arbitrary, Clone, Copy)]
pub enum Push {
    Try,
    Async,
    /// Tried instead, where there is a limit.
    Blocking,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub key: usize,
    pub number: usize,
    pub bytes: usize,
}

/// What came of the rows.
#[derive(Debug, Default, PartialEq)]
pub struct Output {
    /// Each buffer's groups.
    pub buffers: Vec<Vec<Vec<Row>>>,
    pub refused: Vec<Row>,
}

impl Case {
    pub fn buffer_len(&self) -> usize {
        usize::from(self.buffer_len).max(1)
    }

    pub fn cap_bytes(&self) -> usize {
        self.cap
            .map_or(usize::MAX, |cap| usize::from(cap.rows) * size_of::<Row>())
    }

    pub fn rows(&self, key: usize, run: &Run) -> Vec<Row> {
        let is_measured = self.cap.is_some_and(|cap| cap.is_measured);
        let row = |number| Row {
            key,
            number,
            bytes: match is_measured {
                true => usize::from(run.bytes) * (1 + number % 2),
                false => size_of::<Row>(),
            },
        };
        // Mostly short, and now and then past the 64 rows whose starts fit in one word.
        let len = if run.len < 224 {
            run.len % 8 + 1
        } else {
            (run.len - 223) * 5
        };
        (0..usize::from(len)).map(row).collect()
    }
}
