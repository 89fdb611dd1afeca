//! What the contenders of one round are asked to do, and the clock around it.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use forebay::Options;

/// One thread of a job. It gives the sum of the rows that left the pipeline there.
pub type Part<'a> = Box<dyn FnOnce() -> u64 + Send + 'a>;

#[derive(Clone, Copy)]
pub struct Load {
    pub buffer_len: usize,
    /// The rows that may wait in each queue.
    pub limit: usize,
    /// In all. They divide among 8 senders.
    pub rows: u64,
}

impl Load {
    /// Sizes at random, so that nothing can be tuned to them.
    pub fn draw(rows: u64) -> Self {
        let buffer_len = fastrand::usize(32..=128);
        let limit = buffer_len * fastrand::usize(8..=32);
        Self {
            buffer_len,
            limit,
            rows,
        }
        .with_rows(rows)
    }

    pub fn with_rows(self, rows: u64) -> Self {
        let rows = rows.max(1).next_multiple_of(8);
        Self { rows, ..self }
    }

    pub fn with_buffer_len(self, buffer_len: usize) -> Self {
        let limit = self.buffers() * buffer_len;
        Self {
            buffer_len,
            limit,
            ..self
        }
    }

    pub fn buffers(&self) -> usize {
        self.limit / self.buffer_len
    }

    pub fn options(&self) -> Options {
        Options::new().buffer_len(self.buffer_len).limit(self.limit)
    }

    /// The rows of one of so many senders, which the compiler cannot see through.
    #[inline(always)]
    pub fn share(&self, sender: u64, senders: u64) -> impl Iterator<Item = u64> + use<> {
        let each = self.rows / senders;
        (sender * each..(sender + 1) * each).map(black_box)
    }

    #[inline(always)]
    pub fn values(&self) -> impl Iterator<Item = u64> + use<> {
        self.share(0, 1)
    }

    /// Fails unless the `total` accounts for so many copies of every row.
    pub fn check(&self, total: u64, copies: u64) {
        assert_eq!(total, self.rows * (self.rows - 1) / 2 * copies);
    }

    /// Runs a thread for each part, and times them from the first start to the last finish.
    pub fn time(&self, copies: u64, parts: Vec<Part<'_>>) -> Duration {
        let barrier = &Barrier::new(parts.len());
        let run = move |part: Part<'_>| {
            barrier.wait();
            (Instant::now(), part(), Instant::now())
        };
        let results: Vec<(Instant, u64, Instant)> = thread::scope(|scope| {
            let threads =
                Vec::from_iter(parts.into_iter().map(|part| scope.spawn(move || run(part))));
            Vec::from_iter(
                threads
                    .into_iter()
                    .map(|thread| thread.join().expect("a part failed")),
            )
        });
        self.check(results.iter().map(|result| result.1).sum(), copies);
        let (starts, ends) = (
            results.iter().map(|result| result.0),
            results.iter().map(|result| result.2),
        );
        ends.max()
            .zip(starts.min())
            .map(|(end, start)| end - start)
            .expect("a job has parts")
    }

    pub fn time_pair(
        &self,
        send: impl FnOnce() + Send,
        receive: impl FnOnce() -> u64 + Send,
    ) -> Duration {
        self.time(1, vec![source(send), Box::new(receive)])
    }
}

/// A part from which no row leaves the pipeline.
pub fn source<'a>(part: impl FnOnce() + Send + 'a) -> Part<'a> {
    Box::new(|| {
        part();
        0
    })
}

/// Each row passes through `black_box`, as it would pass through real work.
#[inline(always)]
pub fn sum(rows: &[u64]) -> u64 {
    rows.iter().map(|&row| black_box(row)).sum()
}

/// Gathers rows into new vectors, as one would by hand.
pub struct ByHand<T, F> {
    rows: Vec<T>,
    len: usize,
    send: F,
}

impl<T, F: FnMut(Vec<T>)> ByHand<T, F> {
    #[inline(always)]
    pub fn new(load: &Load, send: F) -> Self {
        let len = load.buffer_len;
        Self {
            rows: Vec::with_capacity(len),
            len,
            send,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, row: T) {
        self.rows.push(row);
        if self.rows.len() == self.len {
            (self.send)(std::mem::replace(
                &mut self.rows,
                Vec::with_capacity(self.len),
            ));
        }
    }

    #[inline(always)]
    pub fn finish_with(mut self, rows: impl IntoIterator<Item = T>) {
        for row in rows {
            self.push(row);
        }
        (self.send)(self.rows);
    }
}

pub fn read(rx: forebay::Receiver<u64>) -> u64 {
    rx.iter().map(|buffer| sum(&buffer)).sum()
}
