//! Several writers, and every way to receive. Each row that a writer accepted arrives once and in order, or is
//! handed back, or else the end says that rows are missing.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use std_queue::{Buffer, ByKey, Options, Receiver, RecvStream, Writer};

use super::calls::{once, until_used_up};
use crate::Met;
use crate::flag::Flag;

const WRITERS: usize = 3;
const MOST_STREAMS: usize = 24;
/// Longer than the rings that a list keeps, and long enough to calm down in.
const BURST: u32 = 4_200;

#[derive(Arbitrary)]
enum Op {
    Push {
        writer: u8,
        rows: u8,
        is_async: bool,
    },
    Flush(u8),
    /// Polls `finish_async` once, and drops it.
    Finish(u8),
    Receive,
    ReadSome(u8),
    /// Polls a block that waits to fill, and cancels it.
    Linger(u8),
    /// Polls so many new streams, or else one that is there.
    Streams(u8),
    Burst,
    Close,
}

#[derive(Arbitrary, Clone, Copy, Default, PartialEq)]
enum MaxWait {
    #[default]
    None,
    Zero,
    Hour,
}

/// The number is on the heap, so that AddressSanitizer sees a second drop.
struct Row {
    writer: usize,
    number: Box<u32>,
    group_len: u32,
}

type ByGroup = ByKey<fn(&Row) -> u32, u32>;

enum Out {
    Plain(Writer<Row>),
    Grouped(Writer<Row, ByGroup>),
}

macro_rules! on_writer {
    ($out:expr, $writer:ident => $call:expr) => {
        match $out {
            Out::Plain($writer) => $call,
            Out::Grouped($writer) => $call,
        }
    };
}

struct Source {
    out: Option<Out>,
    group_len: u32,
    max_wait: MaxWait,
    accepted: u32,
    received: u32,
    /// The rows that a clean end promises.
    owed: Option<u32>,
}

struct World {
    sources: Vec<Source>,
    receiver: Receiver<Row>,
    streams: Vec<(RecvStream<Row>, Arc<Flag>)>,
    met: Met,
}

pub(super) fn check(mut input: Unstructured<'_>) -> Met {
    let (buffer_len, limit, is_fair, kinds): (u8, u8, bool, [(u8, MaxWait); WRITERS]) =
        input.arbitrary().unwrap_or_default();
    let options = Options::new()
        .buffer_len(usize::from(buffer_len % 8))
        .limit(usize::from(limit % 16))
        .fair(is_fair);
    let (sender, receiver) = std_queue::queue(options);
    let source = move |(group_len, max_wait): (u8, MaxWait)| {
        let (group_len, key): (u32, fn(&Row) -> u32) = (u32::from(group_len % 4) + 1, |row| {
            *row.number / row.group_len
        });
        let wait =
            [None, Some(Duration::ZERO), Some(Duration::from_secs(3_600))][max_wait as usize];
        let out = match group_len {
            1 => Out::Plain(
                wait.into_iter()
                    .fold(sender.clone().into_writer(), Writer::max_wait),
            ),
            _ => Out::Grouped(
                wait.into_iter()
                    .fold(sender.clone().into_grouped_writer(key), Writer::max_wait),
            ),
        };
        Source {
            out: Some(out),
            group_len,
            max_wait,
            accepted: 0,
            received: 0,
            owed: None,
        }
    };
    let sources = kinds.into_iter().map(source).collect();
    let mut world = World {
        sources,
        receiver,
        streams: Vec::new(),
        met: Met::new(),
    };
    for op in until_used_up(input) {
        world.perform(op);
        let is_asleep = |(_, flag): &(_, Arc<Flag>)| !flag.is_woken();
        assert!(
            world.receiver.is_empty() || !world.streams.iter().any(is_asleep),
            "a stream sleeps beside a row"
        );
    }
    world.end()
}

impl World {
    fn perform(&mut self, op: Op) {
        let chosen = |writer: u8| usize::from(writer) % WRITERS;
        match op {
            Op::Push {
                writer,
                rows,
                is_async,
            } => (0..=rows % 8).for_each(|_| self.push(chosen(writer), is_async)),
            Op::Flush(writer) => (self.sources[chosen(writer)].out.iter_mut())
                .for_each(|out| on_writer!(out, writer => drop(writer.try_flush()))),
            Op::Finish(writer) => self.finish(chosen(writer)),
            Op::Receive => _ = self.receive(),
            Op::ReadSome(rows) => {
                let mut reader = self.receiver.clone().into_reader();
                let rows =
                    std::iter::from_fn(|| reader.try_recv().ok()).take(usize::from(rows % 8));
                rows.for_each(|row| self.count(row));
            }
            Op::Linger(rows) => {
                let had_rows = !self.receiver.is_empty();
                match once(self.receiver.recv_block_within_using(
                    usize::from(rows),
                    Duration::MAX,
                    |_| std::future::pending::<()>(),
                )) {
                    Poll::Ready(block) => block.into_iter().for_each(|block| self.take(block)),
                    Poll::Pending => self.met.extend(had_rows.then_some("block given back")),
                }
            }
            Op::Streams(count) => (0..=count % 8).for_each(|_| self.poll_a_stream()),
            Op::Burst if self.receiver.stats().limit.is_none() && self.met.insert("burst") => {
                for is_drained_at_once in [false, true] {
                    for _ in 0..BURST {
                        self.push(0, false);
                        self.perform(Op::Flush(0));
                        while is_drained_at_once && self.receive() {}
                    }
                }
            }
            Op::Burst => {}
            Op::Close => {
                self.receiver.close();
                (self.sources.iter_mut())
                    .for_each(|source| _ = source.owed.get_or_insert(source.accepted));
            }
        }
    }

    fn push(&mut self, writer: usize, is_async: bool) {
        let Source {
            out: Some(out),
            accepted,
            group_len,
            ..
        } = &mut self.sources[writer]
        else {
            return;
        };
        let row = Row {
            writer,
            number: Box::new(*accepted),
            group_len: *group_len,
        };
        *accepted += u32::from(on_writer!(out, writer => match is_async {
            true => matches!(once(writer.push_async(row)), Poll::Ready(Ok(()))),
            false => writer.try_push(row).is_ok(),
        }));
    }

    fn finish(&mut self, writer: usize) {
        (self.sources[writer].out.take().into_iter())
            .for_each(|out| on_writer!(out, writer => drop(once(writer.finish_async()))));
    }

    /// Returns whether there was a buffer.
    fn receive(&mut self) -> bool {
        let Ok(buffer) = self.receiver.try_recv() else {
            let is_overdue = |source: &&Source| {
                source.max_wait == MaxWait::Zero && source.out.is_some() && source.owed.is_none()
            };
            for source in self.sources.iter().filter(is_overdue) {
                let open_group = if source.group_len == 1 {
                    0
                } else {
                    source.group_len
                };
                assert!(
                    source.accepted - source.received <= open_group,
                    "complete rows are stranded"
                );
                self.met.extend((source.received > 0).then_some("lent"));
            }
            return false;
        };
        self.take(buffer);
        true
    }

    fn poll_a_stream(&mut self) {
        let (mut stream, flag) = match self.streams.len() {
            MOST_STREAMS => self.streams.remove(0),
            _ => (self.receiver.clone().into_stream(), Arc::default()),
        };
        match flag.poll(|context| stream.poll_recv(context)) {
            Poll::Ready(buffer) => buffer.into_iter().for_each(|buffer| self.take(buffer)),
            Poll::Pending => self.streams.push((stream, flag)),
        }
        self.met
            .extend((self.streams.len() >= 18).then_some("many streams"));
    }

    fn take(&mut self, buffer: Buffer<Row>) {
        for group in buffer.groups() {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let source = &self.sources[last.writer];
            let is_whole = (*last.number + 1).is_multiple_of(last.group_len)
                || (source.out.is_none() && *last.number + 1 == source.accepted);
            assert!(
                is_whole && *first.number / first.group_len == *last.number / last.group_len,
                "a group is torn"
            );
        }
        buffer.into_iter().for_each(|row| self.count(row));
    }

    fn count(&mut self, row: Row) {
        let source = &mut self.sources[row.writer];
        assert_eq!(
            *row.number, source.received,
            "a row is lost, doubled or out of order"
        );
        source.received += 1;
    }

    fn end(mut self) -> Met {
        for writer in 0..WRITERS {
            while self.receive() {}
            self.finish(writer);
        }
        while self.receive() {}
        let end = self
            .receiver
            .try_recv()
            .err()
            .filter(|end| end.is_disconnected());
        let is_abandoned = end.expect("the queue has not ended").is_abandoned();
        let has_all = |source: &Source| source.received == source.owed.unwrap_or(source.accepted);
        assert!(
            is_abandoned || self.sources.iter().all(has_all),
            "rows are missing at a clean end"
        );
        self.met
            .insert(if is_abandoned { "abandoned" } else { "clean" });
        self.met
    }
}
