//! Calls on the queue as it ships, one at a time, against the sequential queue.
//!
//! After each, the rows alive are exactly those in the queue and in unfinished sends, whichever
//! destructors have panicked, and every task that could go on has been woken.

mod answer;
mod row;
mod task;

use std::task::Poll;
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use forebay_model_tests::{Call, Reply, Rows, Sequential};
use std_queue::{Buffer, Options, Receiver, Select, Sender};

use crate::Met;
use answer::{Answer, miss, received, sent};
use row::{Census, Row, buffers, survive};
use task::{Task, awaited};

const MOST_TASKS: usize = 12;
/// So many waiters on a side are woken together. More form a crowd, and take turns.
const FEW: usize = 8;

#[derive(Arbitrary)]
enum Op {
    Send(Form, Batch),
    Receive(Form, Use),
    ReceiveBlock(u8, Use),
    StartSend(Batch),
    StartReceive {
        as_stream: bool,
    },
    Poll {
        task: u8,
        new_waker: bool,
    },
    Cancel {
        task: u8,
    },
    Select(Batch),
    CloneSender,
    CloneReceiver,
    DropSender,
    DropReceiver,
    Close {
        by_sender: bool,
    },
    /// Drops a writer that holds these rows.
    Abandon(Batch),
}

#[derive(Arbitrary, Clone, Copy)]
enum Form {
    Try,
    Timed,
    /// Tried instead, where it would wait for ever.
    Blocking,
}

#[derive(Arbitrary)]
struct Batch {
    len: u8,
    panicking: Option<u8>,
}

/// What becomes of received rows.
#[derive(Arbitrary)]
enum Use {
    Drop,
    IntoVec,
    TakeSome { front: u8, back: u8 },
}

struct World {
    model: Sequential,
    buffer_len: usize,
    senders: Vec<Sender<Row>>,
    receivers: Vec<Receiver<Row>>,
    tasks: Vec<Task>,
    /// Whether more than a few have waited at once, since the last time that none did.
    is_crowded: bool,
    /// The last buffer that a dropped writer sent past the limit.
    excess: Rows,
    census: Census,
    buffers_made: u32,
    met: Met,
}

/// Runs one input.
pub fn check(bytes: &[u8]) -> Met {
    let mut input = Unstructured::new(bytes);
    let (buffer_len, limit): (u8, u8) = input.arbitrary().unwrap_or_default();
    let (buffer_len, limit) = (usize::from(buffer_len % 9 + 1), usize::from(limit % 64));
    let (sender, receiver) = std_queue::queue(Options::new().buffer_len(buffer_len).limit(limit));
    let mut world = World {
        model: Sequential::new(if limit == 0 { 0 } else { limit.max(buffer_len) }),
        buffer_len,
        senders: vec![sender],
        receivers: vec![receiver],
        tasks: Vec::new(),
        is_crowded: false,
        excess: Rows { id: 0, len: 0 },
        census: Census::default(),
        buffers_made: 0,
        met: Met::new(),
    };
    while let Some(op) = (!input.is_empty())
        .then(|| input.arbitrary().ok())
        .flatten()
    {
        world.perform(op);
        world.compare();
    }
    while !(world.tasks.is_empty() && world.senders.is_empty() && world.receivers.is_empty()) {
        for op in [Op::Cancel { task: 0 }, Op::DropReceiver, Op::DropSender] {
            world.perform(op);
            world.compare();
        }
    }
    assert_eq!(world.census.alive(), 0, "rows outlive the queue");
    world.met
}

impl World {
    /// Gives `None` if the end or task that it needs is not there.
    fn perform(&mut self, op: Op) -> Option<()> {
        let has_room = self.tasks.len() < MOST_TASKS;
        match op {
            Op::Send(form, batch) => self.send(form, &batch)?,
            Op::Receive(form, then) => self.receive(form, then)?,
            Op::ReceiveBlock(rows, then) => self.receive_block(usize::from(rows % 32), then)?,
            Op::StartSend(batch) => {
                let sender = self.senders.last().filter(|_| has_room)?.clone();
                self.model.senders += 1;
                let (buffer, rows) = self.make(&batch, usize::MAX);
                self.tasks.push(Task::send(sender, buffer, rows));
            }
            Op::StartReceive { as_stream } => {
                let receiver = self.receivers.last().filter(|_| has_room)?.clone();
                self.model.receivers += 1;
                let start = if as_stream {
                    Task::stream
                } else {
                    Task::receive
                };
                self.tasks.push(start(receiver));
            }
            Op::Poll { task, new_waker } => {
                self.poll(usize::from(task).checked_rem(self.tasks.len())?, new_waker);
            }
            Op::Cancel { task } => {
                let task = usize::from(task).checked_rem(self.tasks.len())?;
                self.met
                    .extend(self.tasks[task].is_woken().map(|_| "cancelled"));
                self.end_task(task);
            }
            Op::Select(batch) => self.select(batch.len())?,
            Op::CloneSender => {
                self.senders.push(self.senders.last()?.clone());
                self.model.senders += 1;
            }
            Op::CloneReceiver => {
                self.receivers.push(self.receivers.last()?.clone());
                self.model.receivers += 1;
            }
            Op::DropSender => {
                let sender = self.senders.pop()?;
                self.drop_end(Call::DropSender, sender);
            }
            Op::DropReceiver => {
                let receiver = self.receivers.pop()?;
                self.drop_end(Call::DropReceiver, receiver);
            }
            Op::Close { by_sender } => {
                let closed = match by_sender {
                    true => self.senders.last()?.close(),
                    false => self.receivers.last()?.close(),
                };
                assert_eq!(closed, self.model.apply(Call::Close) == Reply::Done);
            }
            Op::Abandon(batch) => self.abandon(&batch)?,
        }
        Some(())
    }

    fn make(&mut self, batch: &Batch, most_rows: usize) -> (Rows, Vec<Row>) {
        self.buffers_made += 1;
        let (id, len) = (self.buffers_made, batch.len().min(most_rows));
        let buffer = Rows { id, len };
        (
            buffer,
            self.census.make(buffer, batch.panicking.unwrap_or(0)),
        )
    }

    fn send(&mut self, form: Form, batch: &Batch) -> Option<()> {
        let sender = self.senders.last()?.clone();
        let (buffer, rows) = self.make(batch, usize::MAX);
        let call = Call::Send(buffer);
        let result = match form {
            Form::Blocking if !self.would_wait(call) => {
                (sender.send(rows)).map_err(|error| (error.is_disconnected(), error.into_inner()))
            }
            Form::Timed => (sender.send_timeout(rows, Duration::ZERO))
                .map_err(|error| (error.is_disconnected(), error.into_inner())),
            _ => (sender.try_send(rows))
                .map_err(|error| (error.is_disconnected(), error.into_inner())),
        };
        self.expect(call, sent(result), Use::Drop);
        Some(())
    }

    fn receive(&mut self, form: Form, then: Use) -> Option<()> {
        let receiver = self.receivers.last()?;
        let answer = match form {
            Form::Blocking if !self.would_wait(Call::Receive) => awaited(receiver.recv()),
            Form::Timed => received(
                (receiver.recv_timeout(Duration::ZERO))
                    .map_err(|error| miss(error.is_disconnected(), error.is_abandoned())),
            ),
            _ => received(
                (receiver.try_recv())
                    .map_err(|error| miss(error.is_disconnected(), error.is_abandoned())),
            ),
        };
        self.expect(Call::Receive, answer, then);
        Some(())
    }

    fn receive_block(&mut self, most_rows: usize, then: Use) -> Option<()> {
        let result = self.receivers.last()?.try_recv_block(most_rows);
        let (reply, rows) =
            received(result.map_err(|error| miss(error.is_disconnected(), error.is_abandoned())));
        assert_eq!(reply, self.model.apply(Call::Receive));
        if let Reply::Received(first) = reply {
            let (mut expected, mut room) = (vec![first], most_rows.saturating_sub(first.len));
            while let Reply::Received(next) = self.model.apply(Call::ReceiveAtMost(room)) {
                expected.push(next);
                room -= next.len;
            }
            assert_eq!(buffers(&rows), expected);
            self.met.extend((expected.len() > 1).then_some("block"));
        }
        self.consume(rows, then);
        Some(())
    }

    fn poll(&mut self, task: usize, new_waker: bool) {
        let call = self.tasks[task].call;
        match self.tasks[task].poll(new_waker) {
            Poll::Pending => assert!(self.would_wait(call), "{call:?} is pending for nothing"),
            Poll::Ready(answer) => {
                self.expect(call, answer, Use::Drop);
                self.end_task(task);
            }
        }
    }

    fn end_task(&mut self, task: usize) {
        let task = self.tasks.swap_remove(task);
        let (call, end) = (task.call, task.end.clone());
        // A sender that went while a row's destructor panics would abandon the queue.
        self.survive(|| drop(task));
        match call {
            Call::Receive => self.drop_end(Call::DropReceiver, end),
            _ => self.drop_end(Call::DropSender, end),
        }
    }

    fn select(&self, len: usize) -> Option<()> {
        let mut select = Select::new_biased();
        select.send(self.senders.last()?, len);
        select.recv(self.receivers.last()?);
        let calls = [Call::Send(Rows { id: 0, len }), Call::Receive];
        let first_ready = calls.iter().position(|&call| !self.would_wait(call));
        assert_eq!(select.try_ready(), first_ready);
        Some(())
    }

    fn abandon(&mut self, batch: &Batch) -> Option<()> {
        let mut writer = self.senders.last()?.clone().into_writer();
        let (buffer, rows) = self.make(batch, self.buffer_len - 1);
        writer.push_all(rows).expect("no buffer is due");
        self.model.senders += 1;
        self.model.apply(Call::Abandon);
        // One writer is alive at a time, so one buffer may be past the limit.
        let is_past_the_limit = self.would_wait(Call::Send(buffer));
        if buffer.len > 0 && !(is_past_the_limit && self.model.is_past_the_limit(self.excess)) {
            self.model.apply(Call::SendPastLimit(buffer));
            self.excess = if is_past_the_limit {
                buffer
            } else {
                self.excess
            };
        }
        self.drop_end(Call::DropSender, writer);
        Some(())
    }

    fn drop_end<E>(&mut self, call: Call, end: E) {
        self.model.apply(call);
        self.survive(|| drop(end));
    }

    fn expect(&mut self, call: Call, (reply, rows): Answer, then: Use) {
        assert_eq!(reply, self.model.apply(call), "{call:?}");
        match (call, reply) {
            (Call::Send(buffer), Reply::Full | Reply::Closed) | (_, Reply::Received(buffer)) => {
                assert_eq!(buffers(&rows), [buffer], "{call:?}");
            }
            (_, Reply::Ended { abandoned: true }) => _ = self.met.insert("abandoned"),
            _ => {}
        }
        self.met.extend((reply == Reply::Full).then_some("full"));
        self.consume(rows, then);
    }

    fn consume(&mut self, rows: Buffer<Row>, then: Use) {
        self.survive(|| match then {
            Use::Drop => drop(rows),
            Use::IntoVec => drop(rows.into_vec()),
            Use::TakeSome { front, back } => {
                let mut rows = rows.into_iter();
                rows.by_ref().take(usize::from(front % 8)).for_each(drop);
                rows.rev().take(usize::from(back % 8)).for_each(drop);
            }
        });
    }

    fn survive(&mut self, dropping: impl FnOnce()) {
        self.met
            .extend(survive(dropping).then_some("destructor panicked"));
    }

    fn would_wait(&self, call: Call) -> bool {
        matches!(self.model.clone().apply(call), Reply::Full | Reply::Empty)
    }

    fn compare(&mut self) {
        let Reply::Len(waiting) = self.model.apply(Call::Len) else {
            unreachable!("the reply to `Len` is a length");
        };
        let expected = (
            waiting,
            self.model.clone().apply(Call::Close) == Reply::Closed,
        );
        if let Some(sender) = self.senders.last() {
            assert_eq!((sender.len(), sender.is_closed()), expected);
        }
        if let Some(receiver) = self.receivers.last() {
            assert_eq!((receiver.len(), receiver.is_closed()), expected);
        }
        let unsent: usize = self.tasks.iter().map(Task::rows).sum();
        assert_eq!(
            self.census.alive(),
            waiting + unsent,
            "rows leaked or were lost"
        );
        let polled = || self.tasks.iter().filter(|task| task.is_woken().is_some());
        self.is_crowded = polled().count() > if self.is_crowded { 0 } else { FEW };
        for task in &self.tasks {
            if let Some(is_woken) = task.is_woken().filter(|_| !self.would_wait(task.call)) {
                let has_the_turn = |other: &Task| {
                    (other.rows() == 0) == (task.rows() == 0) && other.is_woken() == Some(true)
                };
                assert!(
                    is_woken || (self.is_crowded && polled().any(has_the_turn)),
                    "the task of {:?} was not woken",
                    task.call
                );
                self.met.insert("woken");
            }
        }
    }
}

impl Batch {
    fn len(&self) -> usize {
        usize::from(self.len % 8 + 1)
    }
}
