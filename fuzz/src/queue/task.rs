//! A send or receive that is polled by hand.

use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;

use forebay_model_tests::{Call, Reply, Rows};
use std_queue::{Buffer, Receiver, RecvError, Sender};

use super::answer::{Answer, received, sent};
use super::row::Row;
use crate::flag::Flag;

pub struct Task {
    pub call: Call,
    future: Pin<Box<dyn Future<Output = Answer>>>,
    /// Keeps the future's end alive, so that it goes with the task and not within a poll.
    pub end: Rc<dyn std::any::Any>,
    /// That of the latest poll.
    waker: Option<Arc<Flag>>,
}

impl Task {
    fn new<E: 'static, F: Future<Output = Answer> + 'static>(
        call: Call,
        end: E,
        future: impl FnOnce(Rc<E>) -> F,
    ) -> Self {
        let end = Rc::new(end);
        Self {
            call,
            future: Box::pin(future(end.clone())),
            end,
            waker: None,
        }
    }

    pub fn send(sender: Sender<Row>, buffer: Rows, mut rows: Vec<Row>) -> Self {
        Self::new(Call::Send(buffer), sender, async move |sender| {
            let result = sender.send_async(&mut rows).await;
            assert!(rows.is_empty(), "a finished send leaves rows behind");
            sent(result.map_err(|error| (error.is_disconnected(), error.into_inner())))
        })
    }

    pub fn receive(receiver: Receiver<Row>) -> Self {
        Self::new(Call::Receive, receiver, async |receiver| {
            awaited(receiver.recv_async().await)
        })
    }

    pub fn stream(receiver: Receiver<Row>) -> Self {
        Self::new(Call::Receive, receiver, async |receiver| {
            let mut stream = Receiver::clone(&receiver).into_stream();
            awaited(poll_fn(|context| stream.poll_recv(context)).await)
        })
    }

    /// A task may move to another waker between two polls.
    pub fn poll(&mut self, new_waker: bool) -> Poll<Answer> {
        let flag = self.waker.take().filter(|_| !new_waker).unwrap_or_default();
        (self.waker.insert(flag)).poll(|context| self.future.as_mut().poll(context))
    }

    /// `None` before the first poll.
    pub fn is_woken(&self) -> Option<bool> {
        self.waker.as_ref().map(|flag| flag.is_woken())
    }

    /// The rows that it has yet to send.
    pub fn rows(&self) -> usize {
        match self.call {
            Call::Send(rows) => rows.len,
            _ => 0,
        }
    }
}

pub fn awaited(result: Result<Buffer<Row>, RecvError>) -> Answer {
    received(result.map_err(|error| Reply::Ended {
        abandoned: error.is_abandoned(),
    }))
}
