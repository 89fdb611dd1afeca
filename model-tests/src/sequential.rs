//! What the queue means, for one call at a time.

#![expect(
    missing_docs,
    reason = "the variants are the queue's own verbs and errors"
)]

use std::collections::VecDeque;

/// A buffer, as its identity and its number of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rows {
    pub id: u32,
    pub len: usize,
}

/// A call that waits is one of these, made at the instant when its wait ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Send(Rows),
    /// What a dropped writer does with its buffer, unless too many others have.
    SendPastLimit(Rows),
    Receive,
    /// Takes the next buffer only if it has no more rows than this. Every failure is `Empty`.
    ReceiveAtMost(usize),
    Len,
    Close,
    Abandon,
    DropSender,
    DropReceiver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    Done,
    Full,
    Closed,
    Received(Rows),
    Empty,
    Ended { abandoned: bool },
    Len(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequential {
    /// In rows, with zero for none.
    limit: usize,
    pub senders: usize,
    pub receivers: usize,
    waiting: VecDeque<Rows>,
    abandoned: bool,
    ending: Option<Reply>,
}

impl Sequential {
    /// An empty queue with one end of each kind.
    pub fn new(limit: usize) -> Self {
        let (waiting, abandoned, ending) = (VecDeque::new(), false, None);
        Self {
            limit,
            senders: 1,
            receivers: 1,
            waiting,
            abandoned,
            ending,
        }
    }

    pub fn apply(&mut self, call: Call) -> Reply {
        let waiting: usize = self.waiting.iter().map(|rows| rows.len).sum();
        let has_room = |len| self.limit == 0 || waiting == 0 || waiting + len <= self.limit;
        let closed = self.ending.is_some();
        match call {
            Call::Send(_) | Call::SendPastLimit(_) | Call::Close if closed => return Reply::Closed,
            Call::Send(rows) if !has_room(rows.len) => return Reply::Full,
            Call::Send(rows) | Call::SendPastLimit(rows) => self.waiting.push_back(rows),
            Call::Receive if waiting == 0 => return self.ending.unwrap_or(Reply::Empty),
            Call::Receive => return self.receive(usize::MAX),
            Call::ReceiveAtMost(len) => return self.receive(len),
            Call::Len => return Reply::Len(waiting),
            Call::Close => self.close(),
            Call::Abandon => self.abandoned = true,
            Call::DropSender => self.senders -= 1,
            Call::DropReceiver => self.receivers -= 1,
        }
        if self.senders == 0 || self.receivers == 0 {
            self.close();
        }
        if self.receivers == 0 {
            self.waiting.clear();
        }
        Reply::Done
    }

    /// Whether this buffer is waiting, and would not have been admitted behind those that are now before it.
    pub fn is_past_the_limit(&self, rows: Rows) -> bool {
        let before = self.waiting.iter().take_while(|&&other| other != rows);
        let ahead: usize = before.map(|other| other.len).sum();
        self.waiting.contains(&rows) && ahead != 0 && ahead + rows.len > self.limit
    }

    fn receive(&mut self, at_most: usize) -> Reply {
        let rows = self.waiting.pop_front_if(|rows| rows.len <= at_most);
        rows.map_or(Reply::Empty, Reply::Received)
    }

    fn close(&mut self) {
        let abandoned = self.abandoned;
        self.ending.get_or_insert(Reply::Ended { abandoned });
    }
}
