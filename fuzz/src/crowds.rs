//! Many tasks on one queue that may be fair, and may limit its bytes.
//!
//! Each buffer arrives once and in order, or goes back to its sender. Once the woken tasks have run, no
//! task waits that could go ahead.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use arbitrary::{Arbitrary, Unstructured};
use std_queue::{Buffer, Builder, Options, Receiver, Sender};

use crate::Met;
use crate::flag::Flag;

const MOST_TASKS: usize = 60;

#[derive(Arbitrary)]
enum Op {
    Senders(u8, u8),
    Receivers(u8),
    TrySend(u8),
    TryReceive,
    Poll(u8),
    Cancel(u8),
    RunTheWoken,
}

/// Each row of a buffer says all about that buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Row {
    id: usize,
    rows: usize,
    bytes: usize,
}

struct Task<'a> {
    /// `None` for a receiver.
    sends: Option<Row>,
    future: Pin<Box<dyn Future<Output = Option<Buffer<Row>>> + 'a>>,
    woken: Arc<Flag>,
}

struct World<'a> {
    ends: &'a (Sender<Row>, Receiver<Row>),
    /// In rows and in bytes. Zero means none.
    limits: [usize; 2],
    is_fair: bool,
    /// With the buffers in a fair queue's line.
    listed: VecDeque<Row>,
    tasks: Vec<Task<'a>>,
    made: usize,
    met: Met,
}

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    let (is_fair, rows, bytes): (bool, u8, u8) = input.arbitrary().unwrap_or_default();
    let limits = [usize::from(rows % 8), usize::from(bytes % 32)];
    let options = Options::new()
        .buffer_len(1)
        .limit(limits[0])
        .byte_limit(limits[1])
        .fair(is_fair);
    let ends = &Builder::new(options)
        .row_size(|row: &Row| row.bytes)
        .build();
    let mut world = World {
        ends,
        limits,
        is_fair,
        listed: VecDeque::new(),
        tasks: Vec::new(),
        made: 0,
        met: Met::new(),
    };
    while let Some(op) = (!input.is_empty())
        .then(|| input.arbitrary().ok())
        .flatten()
    {
        world.perform(op);
    }
    while world.tasks.iter().any(|task| task.sends.is_some()) || !world.listed.is_empty() {
        world.perform(Op::TryReceive);
        world.perform(Op::RunTheWoken);
    }
    world.met
}

impl<'a> World<'a> {
    fn perform(&mut self, op: Op) {
        let (sender, receiver) = self.ends;
        let chosen = |task: u8| usize::from(task).checked_rem(self.tasks.len());
        match op {
            Op::Senders(count, shape) => (0..=count % 16).for_each(|each| {
                let row = self.row(shape.wrapping_add(each * (shape % 3)));
                self.start(Some(row), async move {
                    sender
                        .send_async(&mut vec![row; row.rows])
                        .await
                        .map(|()| None)
                        .unwrap()
                });
            }),
            Op::Receivers(count) => (0..=count % 16)
                .for_each(|_| self.start(None, async { receiver.recv_async().await.ok() })),
            Op::TrySend(shape) => {
                let row = self.row(shape);
                let is_sent = sender.try_send(vec![row; row.rows]).is_ok();
                assert_eq!(is_sent, self.fits(self.listed.len(), row));
                self.listed.extend(is_sent.then_some(row));
            }
            Op::TryReceive => self.received(receiver.try_recv().ok()),
            Op::Poll(task) => chosen(task).into_iter().for_each(|task| self.poll(task)),
            Op::Cancel(task) => chosen(task).into_iter().for_each(|task| self.cancel(task)),
            Op::RunTheWoken => self.run_the_woken(),
        }
    }

    fn row(&mut self, shape: u8) -> Row {
        self.made += 1;
        Row {
            id: self.made,
            rows: usize::from(shape % 4) + 1,
            bytes: usize::from(shape / 4 % 8) + 1,
        }
    }

    /// Whether a buffer fits behind so many of those listed.
    fn fits(&self, ahead: usize, own: Row) -> bool {
        let rows = self.listed.iter().take(ahead).copied().chain([own]);
        let totals = rows.fold([0, 0], |[rows, bytes], row| {
            [rows + row.rows, bytes + row.rows * row.bytes]
        });
        ahead == 0
            || totals
                .iter()
                .zip(self.limits)
                .all(|(&total, limit)| limit == 0 || total <= limit)
    }

    fn can_go_ahead(&self, task: &Task<'_>) -> bool {
        match task.sends {
            None => !self.listed.is_empty(),
            Some(row) if self.is_fair => {
                let place = self.listed.iter().position(|&listed| listed == row);
                place.is_none_or(|ahead| self.fits(ahead, row))
            }
            Some(row) => self.fits(self.listed.len(), row),
        }
    }

    fn start(
        &mut self,
        sends: Option<Row>,
        future: impl Future<Output = Option<Buffer<Row>>> + 'a,
    ) {
        if self.tasks.len() < MOST_TASKS {
            self.listed.extend(sends.filter(|_| self.is_fair));
            self.tasks.push(Task {
                sends,
                future: Box::pin(future),
                woken: Arc::default(),
            });
            self.poll(self.tasks.len() - 1);
        }
    }

    fn poll(&mut self, index: usize) {
        let can_go_ahead = self.can_go_ahead(&self.tasks[index]);
        let Task {
            sends,
            future,
            woken,
        } = &mut self.tasks[index];
        let polled = woken.poll(|context| future.as_mut().poll(context));
        assert_eq!(polled.is_ready(), can_go_ahead, "{sends:?}");
        match (polled, *sends) {
            (Poll::Pending, _) => return,
            (Poll::Ready(buffer), None) => self.received(buffer),
            (Poll::Ready(_), Some(row)) => self.listed.extend((!self.is_fair).then_some(row)),
        }
        self.tasks.remove(index);
    }

    fn received(&mut self, buffer: Option<Buffer<Row>>) {
        let next = self.listed.pop_front();
        assert_eq!(
            buffer.map(Buffer::into_vec),
            next.map(|row| vec![row; row.rows])
        );
    }

    fn cancel(&mut self, index: usize) {
        let task = self.tasks.remove(index);
        self.met
            .extend(task.woken.is_woken().then_some("cancelled with a turn"));
        if let Some(place) = self.listed.iter().position(|&row| Some(row) == task.sends) {
            self.listed.remove(place);
            self.met.insert("taken back");
        }
    }

    fn run_the_woken(&mut self) {
        while let Some(woken) = self.tasks.iter().position(|task| task.woken.is_woken()) {
            self.poll(woken);
        }
        assert!(
            !self.tasks.iter().any(|task| self.can_go_ahead(task)),
            "a task sleeps that could go on"
        );
        let kinds = [
            (true, "crowd"),
            (self.is_fair, "fair crowd"),
            (!self.limits.contains(&0), "crowd under two limits"),
        ];
        self.met.extend(
            kinds
                .into_iter()
                .filter(|own| own.0 && self.tasks.len() > 20)
                .map(|own| own.1),
        );
    }
}
