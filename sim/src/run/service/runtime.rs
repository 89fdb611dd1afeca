//! The lock around the scheduler, and how one thread waits for its replies.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use forebay_model::machine::{Request, Want};

use super::scheduler::Scheduler;
use super::waitlist::Call;
use crate::run::ports::{Met, decide};
use crate::run::worker::Worker;

/// How long a select waits before it takes a `timeout` arm, while other threads are busy.
const TIMEOUT: Duration = Duration::from_millis(1);

type Guard<'r, 'a> = MutexGuard<'r, Scheduler<'a>>;

pub(super) struct Runtime<'a> {
    scheduler: Mutex<Scheduler<'a>>,
    /// For each thread, where it sleeps until it has a reply or the run is halted.
    replied: Vec<Condvar>,
}

impl<'a> Runtime<'a> {
    pub fn new(scheduler: Scheduler<'a>) -> Self {
        Self {
            replied: scheduler.replies.iter().map(|_| Condvar::new()).collect(),
            scheduler: Mutex::new(scheduler),
        }
    }

    /// A thread's panic is raised again when it is joined.
    pub fn lock(&self) -> Guard<'_, 'a> {
        self.scheduler
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes every thread return, with the state as it stands.
    pub fn halt(&self) {
        self.lock().halt();
        self.replied.iter().for_each(Condvar::notify_one);
    }

    /// Waits until a thread's request is met, or the run is over.
    pub fn meet(
        &self,
        thread: usize,
        worker: &mut Worker<'a>,
        request: &Request<'a>,
    ) -> Option<Met> {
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
        let has_timeout = request.wants().any(|arm| arm == Want::Timeout);
        let mut scheduler = self.lock();
        scheduler.call(thread, call);
        let reply = loop {
            let (reply, is_over) = (scheduler.replies[thread].take(), scheduler.is_over);
            if reply.is_some() || is_over {
                self.wake_others(scheduler, thread);
                break reply;
            } else if !scheduler.to_wake.is_empty() {
                self.wake_others(scheduler, thread);
                scheduler = self.lock();
            } else {
                scheduler = self.sleep(scheduler, thread, has_timeout);
            }
        };
        let met;
        (met, ports.outlets) = reply?;
        // A thread that polls would otherwise keep the lock from those that it polls for.
        if request.want(met.choice as usize) == Some(Want::Default) {
            std::thread::yield_now();
        }
        Some(met)
    }

    /// Gives up the lock first, or they would wake only to wait for it.
    fn wake_others(&self, mut scheduler: Guard, thread: usize) {
        let others = scheduler.to_wake.drain(..).filter(|&other| other != thread);
        let others = Vec::from_iter(others);
        drop(scheduler);
        (others.into_iter()).for_each(|other| self.replied[other].notify_one());
    }

    fn sleep<'r>(
        &self,
        scheduler: Guard<'r, 'a>,
        thread: usize,
        has_timeout: bool,
    ) -> Guard<'r, 'a> {
        let replied = &self.replied[thread];
        // A witness says when each timeout is taken.
        if !has_timeout || scheduler.agenda.next.is_some() {
            return replied
                .wait(scheduler)
                .unwrap_or_else(PoisonError::into_inner);
        }
        let woken = replied.wait_timeout(scheduler, TIMEOUT);
        let (mut scheduler, wait) = woken.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            scheduler.time_out(thread);
        }
        scheduler
    }
}
