//! One thread of a script: makes its calls on the real queue, and records them.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use forebay::{Buffer, Receiver, RecvError, RecvTimeoutError, Sender, TryRecvError};
use forebay_model_tests::{Call, Event, Reply, Rows};
use model_sync::atomic::AtomicU64;
use model_sync::atomic::Ordering::{Acquire, Release};
use model_sync::thread::parks;

use crate::executor::{block_on, poll_once};

const TIMEOUT: Duration = Duration::from_secs(1);

/// A send names its buffer with a letter for each row: `"bb"` is buffer b, of two rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the plain calls are named as in the queue")]
pub enum Op {
    TrySend(&'static str),
    Send(&'static str),
    SendTimeout(&'static str),
    SendAsync(&'static str),
    /// Polls a send once, and drops it.
    SendCancelled(&'static str),
    /// Polls a send once, and leaks it.
    SendForgotten(&'static str),
    /// Sends the first row by value, from a task. In a fair queue, that reserves a place.
    SendOneAsync(&'static str),
    /// Polls such a send once, and drops it with its row.
    SendOneCancelled(&'static str),
    TryRecv,
    Recv,
    RecvTimeout,
    RecvAsync,
    /// Polls a receive once, and drops it.
    RecvCancelled,
    /// Polls a receive once, and leaks it.
    RecvForgotten,
    /// Polls a receive once, and then again with another waker, as if it had moved to another task.
    RecvMoved,
    /// Polls a stream once, and keeps it. Like a stream whose `next` was cancelled, it is never polled again.
    StreamIdle,
    RecvBlock(usize),
    /// Waits in a selection until it could receive, and then does not.
    SelectOnly,
    Len,
    Close,
    /// Closes if this thread's last call sent or received a buffer.
    CloseIfServed,
    /// Clones the sender, and drops the original.
    ReplaceSender,
    DropSender,
    DropReceiver,
    /// Releases a flag outside the queue.
    Tell,
    /// Acquires that flag. If it is set, the teller's earlier calls happened before this thread's next.
    Listen,
}

impl Op {
    /// Whether the call is made on a sender.
    pub fn needs_sender(self) -> bool {
        use Op::*;
        let sends = matches!(
            self,
            TrySend(_)
                | Send(_)
                | SendTimeout(_)
                | SendAsync(_)
                | SendCancelled(_)
                | SendForgotten(_)
                | SendOneAsync(_)
                | SendOneCancelled(_)
        );
        sends
            || matches!(
                self,
                Len | Close | CloseIfServed | ReplaceSender | DropSender
            )
    }

    /// Whether the call is made on a receiver.
    pub fn needs_receiver(self) -> bool {
        !self.needs_sender() && !matches!(self, Op::Tell | Op::Listen)
    }
}

/// What the threads of an execution have in common. Each live row holds a reference to it.
pub struct Stage {
    /// The teller's number and its count of calls, in the two halves.
    told: AtomicU64,
    limit: usize,
}

impl Stage {
    /// The stage for a queue with this limit.
    pub fn new(limit: usize) -> Rc<Self> {
        Rc::new(Self {
            told: AtomicU64::new(0),
            limit,
        })
    }
}

/// A row that the [`Stage`] counts while it lives.
pub struct Row {
    id: u32,
    _alive: Rc<Stage>,
}

/// One thread's ends of the queue, and its record.
pub struct Actor {
    number: usize,
    stage: Rc<Stage>,
    idle_streams: RefCell<Vec<forebay::RecvStream<Row>>>,
    /// Needed by each call for which [`Op::needs_sender`] holds.
    pub sender: Option<Sender<Row>>,
    /// Needed by each call for which [`Op::needs_receiver`] holds.
    pub receiver: Option<Receiver<Row>>,
    /// For each thread, how many of its calls happened before this one's next.
    pub after: Vec<usize>,
    /// Its calls so far, with their replies.
    pub events: Vec<Event>,
    /// A word for each call, after a `z` if the thread went to sleep in it.
    pub outcome: String,
}

impl Actor {
    /// The thread at this place in the history, with no ends yet.
    pub fn new(number: usize, stage: &Rc<Stage>) -> Self {
        Self {
            number,
            stage: stage.clone(),
            idle_streams: RefCell::default(),
            sender: None,
            receiver: None,
            after: Vec::new(),
            events: Vec::new(),
            outcome: String::new(),
        }
    }

    /// Makes the call, and records it.
    pub fn perform(&mut self, op: Op) {
        let parks_before = parks();
        let (calls, span) = model_sync::span(|| self.call(op));
        if parks() != parks_before {
            self.outcome += "z ";
        }
        for (call, reply) in calls {
            self.describe(reply);
            if let (Reply::Len(len), None) = (reply, &span) {
                // Without real time, the length is promised only to be within the limit.
                assert!(
                    len <= self.stage.limit || self.stage.limit == 0,
                    "{len} rows are waiting"
                );
                continue;
            }
            let (after, span) = (self.after.clone(), span.clone());
            self.events.push(Event {
                call,
                reply,
                after,
                span,
            });
        }
    }

    fn describe(&mut self, reply: Reply) {
        match reply {
            Reply::Done => self.outcome += "ok",
            Reply::Full => self.outcome += "full",
            Reply::Closed => self.outcome += "closed",
            Reply::Empty => self.outcome += "empty",
            Reply::Ended { .. } => self.outcome += "end",
            Reply::Received(rows) => self.outcome.push(char::from(rows.id as u8)),
            Reply::Len(len) => self.outcome += &len.to_string(),
        }
        self.outcome.push(' ');
    }

    fn call(&mut self, op: Op) -> Vec<(Call, Reply)> {
        let call = match op {
            Op::TrySend(name)
            | Op::Send(name)
            | Op::SendTimeout(name)
            | Op::SendAsync(name)
            | Op::SendForgotten(name)
            | Op::SendOneAsync(name)
            | Op::SendOneCancelled(name)
            | Op::SendCancelled(name) => {
                let rows = Rows {
                    id: name.as_bytes()[0].into(),
                    len: name.len(),
                };
                (Call::Send(rows), self.send(op, rows))
            }
            Op::RecvBlock(at_most) => return self.receive_block(at_most),
            Op::SelectOnly => {
                let mut select = forebay::Select::new();
                select.recv(self.receiver());
                select.ready();
                return vec![];
            }
            Op::Len => (Call::Len, Reply::Len(self.sender().len())),
            Op::Close if self.sender().close() => (Call::Close, Reply::Done),
            Op::Close => (Call::Close, Reply::Closed),
            Op::CloseIfServed if self.was_served() => return self.call(Op::Close),
            Op::CloseIfServed => return vec![],
            Op::ReplaceSender => {
                self.sender = self.sender.clone();
                return vec![];
            }
            Op::DropSender => {
                self.sender = None;
                (Call::DropSender, Reply::Done)
            }
            Op::DropReceiver => {
                self.receiver = None;
                (Call::DropReceiver, Reply::Done)
            }
            Op::Tell | Op::Listen => {
                self.signal(op);
                return vec![];
            }
            _ => (Call::Receive, self.receive(op)),
        };
        vec![call]
    }

    /// Whether its last call sent or received a buffer.
    pub fn was_served(&self) -> bool {
        (self.events.last())
            .is_some_and(|event| matches!(event.reply, Reply::Received(_) | Reply::Done))
    }

    fn signal(&mut self, op: Op) {
        if op == Op::Tell {
            let told = (self.number as u64) << 32 | self.events.len() as u64;
            return self.stage.told.store(told, Release);
        }
        let told = self.stage.told.load(Acquire);
        if told != 0 {
            self.after[(told >> 32) as usize] = told as u32 as usize;
            self.outcome += "heard ";
        }
    }

    fn sender(&self) -> &Sender<Row> {
        self.sender.as_ref().expect("the sender was dropped")
    }

    fn send(&self, op: Op, rows: Rows) -> Reply {
        let row = |_| Row {
            id: rows.id,
            _alive: self.stage.clone(),
        };
        let mut buffer: Buffer<Row> = (0..rows.len).map(row).collect();
        let sender = self.sender();
        let closed = |error: forebay::SendError<Row>| (error.is_disconnected(), error.into_inner());
        let result = match op {
            Op::TrySend(_) => (sender.try_send(buffer))
                .map_err(|error| (error.is_disconnected(), error.into_inner())),
            Op::SendTimeout(_) => (sender.send_timeout(buffer, TIMEOUT))
                .map_err(|error| (error.is_disconnected(), error.into_inner())),
            Op::Send(_) => sender.send(buffer).map_err(closed),
            Op::SendAsync(_) => block_on(sender.send_async(&mut buffer)).map_err(closed),
            Op::SendOneAsync(_) => block_on(sender.send_one_async(row(0))).map_err(closed),
            Op::SendOneCancelled(_) => match poll_once(pin!(sender.send_one_async(row(0)))) {
                Some(result) => result.map_err(closed),
                None => Err((false, buffer)),
            },
            _ => {
                let mut future = Box::pin(sender.send_async(&mut buffer));
                let result = poll_once(future.as_mut());
                match op {
                    Op::SendForgotten(_) => std::mem::forget(future),
                    _ => drop(future),
                }
                match result {
                    Some(result) => result.map_err(closed),
                    // A receiver has taken the rows from a fair queue's line.
                    None if buffer.is_empty() => Ok(()),
                    None => Err((false, buffer)),
                }
            }
        };
        let Err((closed, returned)) = result else {
            return Reply::Done;
        };
        assert_eq!(identify(&returned), rows, "a failed send returns its rows");
        if closed { Reply::Closed } else { Reply::Full }
    }

    fn receiver(&self) -> &Receiver<Row> {
        self.receiver.as_ref().expect("the receiver was dropped")
    }

    fn receive_block(&self, mut room: usize) -> Vec<(Call, Reply)> {
        let block = match self.receiver().recv_block(room) {
            Ok(block) => block,
            Err(error) => return vec![(Call::Receive, ended(error))],
        };
        let (mut calls, mut call) = (Vec::new(), Call::Receive);
        for rows in block.chunk_by(|a, b| a.id == b.id) {
            calls.push((call, Reply::Received(identify(rows))));
            room = room.saturating_sub(rows.len());
            call = Call::ReceiveAtMost(room);
        }
        calls.extend((room > 0).then_some((call, Reply::Empty)));
        calls
    }

    fn receive(&self, op: Op) -> Reply {
        let receiver = self.receiver();
        let polled = |result: Option<Result<_, _>>| result.ok_or(Reply::Empty)?.map_err(ended);
        let result = match op {
            Op::TryRecv => receiver.try_recv().map_err(|error| match error {
                TryRecvError::Empty => Reply::Empty,
                _ => Reply::Ended {
                    abandoned: error.is_abandoned(),
                },
            }),
            Op::RecvTimeout => receiver.recv_timeout(TIMEOUT).map_err(|error| match error {
                RecvTimeoutError::Timeout => Reply::Empty,
                _ => Reply::Ended {
                    abandoned: error.is_abandoned(),
                },
            }),
            Op::Recv => receiver.recv().map_err(ended),
            Op::RecvAsync => block_on(receiver.recv_async()).map_err(ended),
            Op::RecvMoved => {
                let mut future = pin!(receiver.recv_async());
                let result = poll_once(future.as_mut()).unwrap_or_else(|| block_on(future));
                result.map_err(ended)
            }
            Op::StreamIdle => {
                let mut stream = receiver.clone().into_stream();
                let result = polled(poll_once(pin!(std::future::poll_fn(
                    |context| stream.poll_recv(context)
                ))));
                self.idle_streams.borrow_mut().push(stream);
                result
            }
            Op::RecvCancelled => polled(poll_once(pin!(receiver.recv_async()))),
            _ => {
                let mut future = Box::pin(receiver.recv_async());
                let result = polled(poll_once(future.as_mut()));
                std::mem::forget(future);
                result
            }
        };
        result.map_or_else(|reply| reply, |buffer| Reply::Received(identify(&buffer)))
    }
}

fn ended(error: RecvError) -> Reply {
    Reply::Ended {
        abandoned: error.is_abandoned(),
    }
}

fn identify(rows: &[Row]) -> Rows {
    let id = rows[0].id;
    assert!(
        rows.iter().all(|row| row.id == id),
        "two buffers were mixed"
    );
    Rows {
        id,
        len: rows.len(),
    }
}
