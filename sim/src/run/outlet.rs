//! One thread's way into one queue: a real writer, and a sender for each copy.
//!
//! The writer cuts its buffers into a private queue, from which each goes to the copies in turn.
//! So a send can be tried, dropped or made to wait for its turn, and every cut is held against the
//! one that the simulator expects.

use forebay::{Buffer, ByPair, Options, Receiver, Sender, Writer};
use forebay_model::process::Queue;

/// A made-up row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    /// When it entered the process, in nanoseconds from the start.
    pub arrived: u64,
    pub group: u64,
}

type SameGroup = fn(&Row, &Row) -> bool;

enum Cutter {
    Plain(Writer<Row>),
    Grouped(Writer<Row, ByPair<SameGroup>>),
}

pub(super) struct Outlet<'a> {
    queue: &'a Queue,
    /// One for each copy, until the output is closed.
    pub senders: Vec<Sender<Row>>,
    /// The rows written that not every copy has been sent.
    pub open: u64,
    cutter: Cutter,
    cut: Receiver<Row>,
    /// The buffer that is going round the copies.
    due: Option<Buffer<Row>>,
    group: u64,
    rows_in_group: u64,
}

const PRIVATE: &str = "the private queue is open and has no limit";

/// How a queue's rows are cut. The rules know no cap on a buffer's size.
fn cutting(queue: &Queue) -> Options {
    let rows = usize::try_from(queue.bufferlen).unwrap_or(usize::MAX);
    Options::new().buffer_len(rows).size_cap(usize::MAX)
}

/// The settings of a queue. A limit in rows would be raised to the buffer length, so one below
/// that is given in bytes.
pub(super) fn options(queue: &Queue) -> Options {
    let limit = usize::try_from(queue.limit).unwrap_or(usize::MAX);
    match queue.limit < queue.bufferlen {
        true => cutting(queue).byte_limit(limit.saturating_mul(size_of::<Row>())),
        false => cutting(queue).limit(limit),
    }
}

impl<'a> Outlet<'a> {
    pub fn new(queue: &'a Queue, senders: Vec<Sender<Row>>) -> Self {
        let (private, cut) = forebay::queue(cutting(queue));
        let cutter = if queue.groups.is_empty() {
            Cutter::Plain(private.into_writer())
        } else {
            Cutter::Grouped(
                private.into_grouped_writer_by(|one: &Row, next: &Row| one.group == next.group),
            )
        };
        Self {
            queue,
            senders,
            open: 0,
            cutter,
            cut,
            due: None,
            group: 0,
            rows_in_group: 0,
        }
    }

    pub fn write(&mut self, arrived: u64, rows: u64) {
        self.open += rows;
        match &mut self.cutter {
            Cutter::Plain(writer) => {
                (0..rows).for_each(|_| writer.push(Row { arrived, group: 0 }).expect(PRIVATE));
            }
            Cutter::Grouped(writer) => {
                let sizes = &self.queue.groups;
                for _ in 0..rows {
                    let group = self.group;
                    writer.push(Row { arrived, group }).expect(PRIVATE);
                    self.rows_in_group += 1;
                    if self.rows_in_group == sizes[(group % sizes.len() as u64) as usize] {
                        (self.group, self.rows_in_group) = (group + 1, 0);
                    }
                }
            }
        }
    }

    /// The buffer for a copy, which the simulator says has `rows` rows. Follow it with
    /// [`Self::sent`] or [`Self::keep`].
    pub fn buffer_for(&mut self, copy: usize, rows: u64, flush: bool) -> Buffer<Row> {
        let buffer = self.due.take().unwrap_or_else(|| self.next_cut(flush));
        assert_eq!(
            buffer.len() as u64,
            rows,
            "the writer and the simulator cut `{}` differently",
            self.queue.name
        );
        if !self.is_last(copy) {
            self.due = Some(buffer.clone());
        }
        buffer
    }

    fn next_cut(&mut self, flush: bool) -> Buffer<Row> {
        match &mut self.cutter {
            _ if !flush => {}
            Cutter::Plain(writer) => writer.flush().expect(PRIVATE),
            Cutter::Grouped(writer) => {
                writer.end_group();
                writer.flush().expect(PRIVATE);
            }
        }
        self.cut.try_recv().unwrap_or_default()
    }

    /// Notes that a copy has admitted or discarded its buffer.
    pub fn sent(&mut self, copy: usize, rows: u64) {
        if self.is_last(copy) {
            self.open -= rows;
        }
    }

    /// Takes back a buffer that found no room.
    pub fn keep(&mut self, buffer: Buffer<Row>) {
        self.due = Some(buffer);
    }

    /// Takes back a buffer that found no room, less the row that a select had added to fill it.
    pub fn reopen(&mut self, buffer: &[Row]) {
        self.open = 0;
        for row in &buffer[..buffer.len() - 1] {
            self.write(row.arrived, 1);
        }
    }

    pub fn sender(&self, copy: usize) -> &Sender<Row> {
        &self.senders[self.queue.copies.partition_point(|&other| other < copy)]
    }

    pub fn feeds(&self, copy: usize) -> bool {
        self.queue.copies.binary_search(&copy).is_ok()
    }

    fn is_last(&self, copy: usize) -> bool {
        self.queue.copies.last() == Some(&copy)
    }
}
