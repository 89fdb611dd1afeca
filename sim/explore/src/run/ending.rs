//! How a run is judged, and who was waiting for what.

use std::sync::Weak;

use forebay::explore::Awaited;

use super::clock::Stall;
use super::state::{MAIN, Run};
use crate::outcome::{Cause, Ending, Failure, Loads, Outcome, Reason, Wait};

/// So many rows take about as long to make and to move as a step takes.
const ROWS_IN_A_STEP: u64 = 16;
/// What a run costs before its first step.
const COST_OF_A_RUN: u64 = 50;

impl Run {
    /// Nothing can move, and no timer is set. Once the program has returned, a thread that only waits for work is no
    /// hang, since it would end with the process. One that waits for room or a lock is stuck in the middle of some.
    pub(super) fn come_to_rest(&mut self) {
        let is_stuck = |wait: &Wait| match wait.reason {
            // Idle workers that share a receiver take turns to wait at it, under a lock.
            Reason::Lock(Some((holder, site))) if wait.site == Some(site) => {
                self.threads[holder].has_ended || self.holds.wait_of(holder).is_some()
            }
            Reason::Queue(_, Awaited::Room(_)) | Reason::Lock(_) => true,
            _ => false,
        };
        if !self.threads[MAIN].has_ended
            || self
                .waits()
                .iter()
                .any(|(_, waits)| waits.iter().any(is_stuck))
        {
            self.fail(Cause::Deadlock);
        }
        self.end(Ending::Finished);
    }

    /// A program that checks its timeouts may panic when its threads are stalled, and is right to.
    pub(super) fn fail(&mut self, cause: Cause) {
        let has_panicked = cause == Cause::Panic || std::thread::panicking();
        let is_excused = match self.clock.stall {
            Stall::None => false,
            Stall::Short => has_panicked,
            Stall::Long => has_panicked || cause == Cause::Deadlock,
        };
        if is_excused || self.ending.is_some() {
            return self.end(Ending::Excused);
        }
        let failure = Failure {
            cause,
            threads: self
                .threads
                .iter()
                .map(|thread| thread.identity.clone())
                .collect(),
            queues: self
                .queues
                .iter()
                .map(|queue| (queue.identity.clone(), queue.level))
                .collect(),
            waits: if cause == Cause::Panic {
                Vec::new()
            } else {
                self.waits()
            },
            panic: self.panic.take(),
            has_stalled: cause == Cause::Deadlock && self.clock.stall != Stall::None,
        };
        self.end(Ending::Failed(Box::new(failure)));
    }

    fn waits(&self) -> Vec<(usize, Vec<Wait>)> {
        let alive = (MAIN..self.threads.len()).filter(|&number| !self.threads[number].has_ended);
        alive
            .map(|number| (number, self.waits_of(number)))
            .collect()
    }

    fn waits_of(&self, number: usize) -> Vec<Wait> {
        let thread = &self.threads[number];
        let queue_waits = thread.queue_waits.iter().filter_map(Weak::upgrade);
        let mut waits: Vec<_> = queue_waits.map(|each| each.wait).collect();
        let is_blocked = !self.runnable.contains(&number) || thread.is_parked;
        let says_more = |wait: &Wait| {
            waits.is_empty() || !matches!(wait.reason, Reason::Future | Reason::Scope)
        };
        if let Some((site, holder)) = self.holds.wait_of(number) {
            let reason = Reason::Lock(holder.map(|hold| (hold.thread, hold.site)));
            waits = vec![Wait {
                site: Some(site),
                reason,
            }];
        } else if let Some(last) = thread
            .waits
            .last()
            .filter(|last| is_blocked && says_more(&last.0))
        {
            waits.push(last.0);
        }
        if waits.is_empty() {
            let (site, queue) = thread.last_call.unzip();
            waits.push(match self.runnable.contains(&number) {
                true => Wait {
                    site,
                    reason: Reason::Busy(queue.flatten()),
                },
                false => Wait {
                    site: None,
                    reason: Reason::Other("for something else"),
                },
            });
        }
        waits
    }

    pub(super) fn into_outcome(self) -> Outcome {
        let mut loads = Loads::new();
        for queue in self
            .queues
            .iter()
            .filter(|queue| queue.load.limit != 0 && !queue.is_window)
        {
            loads.entry(queue.key).or_default().merge(queue.load);
        }
        let rows = self.rows_sent.max(self.plan.rows);
        Outcome {
            ending: self.ending.unwrap_or(Ending::Finished),
            // A run that ends only once it is fair is as long as its unfair stretch was allowed to be. To count that
            // would make the next one's longer still.
            steps: match self.steps.checked_sub(self.fair_from) {
                Some(fair_steps) => fair_steps.max(self.plan.steps),
                None => self.steps,
            },
            cost: COST_OF_A_RUN + self.steps + self.overhead + rows / ROWS_IN_A_STEP,
            loads,
        }
    }
}
