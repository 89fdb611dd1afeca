//! The lock around the scheduler, and how one thread waits for its replies.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use forebay_model::machine::{Request, Want};

use super::scheduler::{Reply, Scheduler};
use super::waitlist::Call;
use crate::run::ports::{Met, decide};
use crate::run::worker::Worker;

/// How long a select waits before it takes a `timeout` arm, while other threads are busy.
const TIMEOUT: Duration = Duration::from_millis(1);

pub(super) struct Runtime<'a> {
    scheduler: Mutex<Scheduler<'a>>,
    /// For each thread that has been started. `None` in one says that the run is over.
    mailboxes: Vec<OnceLock<Sender<Option<Reply<'a>>>>>,
}

/// One thread's way to the scheduler.
pub(super) struct Caller<'r, 'a> {
    runtime: &'r Runtime<'a>,
    thread: usize,
    mailbox: Receiver<Option<Reply<'a>>>,
}

impl<'a> Runtime<'a> {
    pub fn new(scheduler: Scheduler<'a>) -> Self {
        Self {
            mailboxes: vec![OnceLock::new(); scheduler.machine.thread_count()],
            scheduler: Mutex::new(scheduler),
        }
    }

    /// A thread's panic is raised again when it is joined.
    pub fn lock(&self) -> MutexGuard<'_, Scheduler<'a>> {
        self.scheduler
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn caller(&self, thread: usize) -> Caller<'_, 'a> {
        let (sender, mailbox) = mpsc::channel();
        self.mailboxes[thread].get_or_init(|| sender);
        Caller {
            runtime: self,
            thread,
            mailbox,
        }
    }

    /// Makes every thread return, with the state as it stands.
    pub fn halt(&self) {
        self.lock().halt();
        (0..self.mailboxes.len()).for_each(|thread| self.post(thread, None));
    }

    fn post(&self, thread: usize, reply: Option<Reply<'a>>) {
        if let Some(mailbox) = self.mailboxes[thread].get() {
            // A thread that no longer listens has been halted.
            _ = mailbox.send(reply);
        }
    }
}

impl<'a> Caller<'_, 'a> {
    /// Waits until a request is met, or the run is over.
    pub fn meet(&self, worker: &mut Worker<'a>, request: &Request<'a>) -> Option<Met> {
        let (ports, mut how) = worker.attempt(None, false);
        let call = Call {
            request: request.clone(),
            decision: match *request {
                Request::Decide(decision) => Some(decide(decision, &mut how)),
                _ => None,
            },
            outlets: std::mem::take(&mut ports.outlets),
            is_flushing: how.cursor.is_flushing(),
            arrived: how.arrived,
        };
        let mut reply = self.schedule(|scheduler| scheduler.call(self.thread, call));
        let has_timeout = request.wants().any(|arm| arm == Want::Timeout);
        while reply.is_none() {
            reply = match has_timeout {
                false => Some(self.mailbox.recv().ok()??),
                true => match self.mailbox.recv_timeout(TIMEOUT) {
                    Ok(posted) => Some(posted?),
                    Err(_) => self.schedule(|scheduler| scheduler.time_out(self.thread)),
                },
            };
        }
        let met;
        (met, ports.outlets) = reply?;
        // A thread that polls would otherwise keep the lock from those that it polls for.
        if request.want(met.choice as usize) == Some(Want::Default) {
            std::thread::yield_now();
        }
        Some(met)
    }

    /// Gives this thread's reply, if one came of it. The others are woken once the lock is free.
    fn schedule(&self, act: impl FnOnce(&mut Scheduler<'a>)) -> Option<Reply<'a>> {
        let mut scheduler = self.runtime.lock();
        act(&mut scheduler);
        let replies = &mut scheduler.replies;
        let position = replies.iter().position(|reply| reply.0 == self.thread);
        let own = position.map(|position| replies.swap_remove(position).1);
        let others = replies.split_off(0);
        drop(scheduler);
        for (thread, reply) in others {
            self.runtime.post(thread, Some(reply));
        }
        own
    }
}
