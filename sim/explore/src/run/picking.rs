//! Whose turn it is, and how time passes.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::clock::{Sleeper, Stall};
use super::state::{Errand, MAIN, Patience, Run, SUPERVISOR};
use crate::outcome::{Cause, Ending};
use crate::schedule::{Change, Move, Tier};

/// A thread spins once it has taken so many steps with nothing got done by anybody.
const SPIN: u64 = 256;
/// So many failed tries or yields are a spin too.
const TRIES_IN_A_SPIN: u64 = 4;
/// Under a fair schedule, time passes once in so many steps.
const TICK: u64 = 256;
/// So many threads take about as long to look through as a step takes.
const THREADS_IN_A_STEP: u64 = 16;
/// Threads that only poll do so on time about a hundred times as often as this, and then ever more seldom.
const POLLS_IN_A_ROUND: u64 = 64;
/// After so many, no answer is taken to be on its way, and a long timer may run out.
const POLLS_TO_AN_ANSWER: u64 = 1_000;
/// The most that the work between two steps is taken to last.
const SLOWEST_STEP: Duration = Duration::from_millis(500);
/// Once the program has returned, time passes only so often, since a thread that ticks would go on for ever.
const WAITS_AFTER_RETURN: u64 = 32;
/// A schedule keeps its aim until each row of the input has been sent so often, with so many steps between sends.
const SENDS_OF_A_ROW: u64 = 8;
const STEPS_TO_A_SEND: u64 = 1_000;

impl Run {
    /// Counts a step of the current thread.
    #[inline]
    pub(super) fn count_step(&mut self, next: Option<Move>) {
        self.steps += 1;
        self.in_vain += 1;
        // Ordering: it is only looked at for a change.
        self.signs.pulse.store(self.id << 40 ^ self.steps, Relaxed);
        self.spin(1);
        self.thread().next = next;
        if self.steps >= self.fair_from {
            self.go_on_fairly();
        }
        let change = self.schedule.change();
        self.has_changed = change.is_some();
        match change {
            None => {}
            Some(Change::To(priority)) => self.thread().priority = priority,
            Some(Change::Other(index, priority)) => {
                let other = self.runnable.get(index % (self.runnable.len() + 1));
                self.threads[other.copied().unwrap_or(SUPERVISOR)].priority = priority;
            }
        }
    }

    #[inline]
    fn spin(&mut self, steps: u64) {
        let round = self.round;
        let spin = &mut self.thread().spin;
        *spin = (round, steps + if spin.0 == round { spin.1 } else { 0 });
    }

    /// The current thread has yielded, or tried something and failed.
    pub(super) fn note_miss(&mut self) {
        self.spin(SPIN / TRIES_IN_A_SPIN);
        self.in_vain += 3;
    }

    /// A program that stops early has short runs, and the one that fills its queue must not be taken for overdue.
    #[inline]
    pub(super) fn note_sent(&mut self, rows: u64) {
        self.rows_sent += rows;
        if rows != 0
            && self.steps < self.fair_from
            && self.rows_sent / SENDS_OF_A_ROW < self.plan.rows
        {
            self.fair_from = self.fair_from.max(self.steps + STEPS_TO_A_SEND);
        }
    }

    /// An unfair schedule can keep a right program from ending, so a run is only judged after a long fair stretch.
    #[cold]
    fn go_on_fairly(&mut self) {
        if self.steps == self.fair_from {
            self.schedule.become_fair();
            self.in_vain = 0;
        }
        let usual = self.plan.steps.saturating_add(self.plan.rows);
        let allowed = |least: u64, times: u64| {
            let full = least.saturating_add(usual.saturating_mul(times));
            if self.patience == Patience::Full {
                full
            } else {
                full / 8
            }
        };
        if self.threads.get(MAIN).is_some_and(|main| main.has_ended) {
            self.end(Ending::Finished);
        } else if self.in_vain > allowed(2_000_000, 16)
            || self.steps - self.fair_from > allowed(10_000_000, 32)
        {
            self.fail(Cause::Endless);
        }
    }

    #[inline]
    fn tier(&self, number: usize) -> Tier {
        let thread = &self.threads[number];
        if thread.spin.0 == self.round && thread.spin.1 >= SPIN {
            Tier::Spinning
        } else if self.held_send(number).is_some() {
            Tier::Held
        } else {
            let is_nearly_full = |queue: usize| self.queues[queue].is_nearly_full();
            (self.schedule).tier(number, thread.pool, thread.next, is_nearly_full)
        }
    }

    /// The queue and the rows of a send that a shrunk limit holds back.
    #[inline]
    fn held_send(&self, thread: usize) -> Option<(usize, u64)> {
        // A little room spares a long run most of its switches, and hides only a need that is tiny beside its size.
        let least = (self.plan.rows / 1_024).clamp(1, 32);
        let Move { queue, sends } = self.threads[thread]
            .next
            .filter(|_| self.schedule.shrinks())?;
        Some((
            queue,
            sends.filter(|&rows| self.queues[queue].holds_back(rows, least))?,
        ))
    }

    /// Chooses among the `runnable` threads, or gives the supervisor an errand.
    #[inline]
    pub(super) fn pick(&mut self) -> Result<usize, Errand> {
        // Others would take the panic for their own, poison their locks and abandon their queues.
        let is_unwinding = std::thread::panicking();
        let stays = !(self.schedule.preempts || self.has_changed);
        if self.current != SUPERVISOR
            && self.steps > self.fair_from
            && self.steps.is_multiple_of(TICK)
        {
            return Err(Errand::Tick);
        }
        self.overhead += self.runnable.len() as u64 / THREADS_IN_A_STEP;
        let mut best = None;
        for &number in &self.runnable {
            let thread = &self.threads[number];
            if thread.is_parked && !thread.is_woken {
                continue;
            }
            let (tier, is_current) = (self.tier(number), number == self.current);
            if is_unwinding && is_current && tier != Tier::Spinning {
                return Ok(number);
            }
            let priority = match self.held_send(number) {
                // Parks's rule: the smallest limit is raised first, so none grows much beyond what is needed.
                Some((queue, _)) => !self.queues[queue].load.needed,
                None if stays && is_current => u64::MAX,
                None => thread.priority,
            };
            best = best.max(Some((tier, priority, number)));
        }
        let (tier, priority, number) = best.ok_or(Errand::Idle)?;
        let supervisor = || (self.tier(SUPERVISOR), self.threads[SUPERVISOR].priority);
        if tier == Tier::Spinning {
            Err(Errand::Round)
        } else if self.schedule.stalls()
            && self.clock.next_is_short()
            && supervisor() > (tier, priority)
        {
            Err(Errand::Stall)
        } else {
            Ok(number)
        }
    }

    /// Gives the turn to the one that was picked, and returns its number.
    #[inline]
    pub(super) fn give_turn(&mut self, picked: Result<usize, Errand>) -> usize {
        let number = picked
            .inspect_err(|&errand| self.errand = errand)
            .unwrap_or(SUPERVISOR);
        if let Some((queue, rows)) = self.held_send(number) {
            self.queues[queue].raise_shrunk_limit(rows);
        }
        if number != self.current {
            self.shares_a_panic |= std::thread::panicking();
            self.thread().in_queues.swap();
            self.current = number;
            self.thread().in_queues.swap();
        }
        number
    }

    /// A program that reads the clock may have a budget of time, so under some schedules its work uses that up.
    pub(crate) fn read_clock(&mut self) -> Instant {
        let steps = self.steps - std::mem::replace(&mut self.clock_read_at, self.steps);
        if self.schedule.stalls() {
            let steps = u32::try_from(steps).unwrap_or(u32::MAX);
            let each = creep(self.steps).min(SLOWEST_STEP);
            self.clock.advance_short_of_timers(each * steps);
        }
        self.clock.now()
    }

    /// Does the supervisor's errand, and returns those whose time has come.
    pub(super) fn pass_time(&mut self) -> Vec<Sleeper> {
        let pollers = self.pollers.iter().filter(|poller| *poller.1);
        let pollers: Vec<_> = pollers.map(|poller| Sleeper::Thread(*poller.0)).collect();
        if !pollers.is_empty() && self.errand == Errand::Idle {
            return pollers;
        }
        self.waits_after_return += u64::from(self.threads[MAIN].has_ended);
        if self.waits_after_return > WAITS_AFTER_RETURN {
            self.end(Ending::Finished);
            return Vec::new();
        }
        let time = match (self.errand, self.clock.until_next()) {
            (Errand::Idle, None) => {
                self.come_to_rest();
                return Vec::new();
            }
            (Errand::Idle, Some(time)) => {
                self.round += 1;
                self.polls_in_vain += 1;
                // Those that only poll would take an age to reach a distant timer.
                let rounds = self.steps.saturating_sub(self.fair_from) / TICK;
                time.max(creep(rounds.max(self.polls_in_vain / POLLS_IN_A_ROUND)))
            }
            (Errand::Stall, time) => {
                self.spin(SPIN / TRIES_IN_A_SPIN);
                time.unwrap_or_default()
            }
            (Errand::Round, _) => {
                self.round += 1;
                self.rounds_in_vain += 1;
                creep(self.rounds_in_vain)
            }
            (Errand::Tick, _) => creep((self.steps - self.fair_from) / TICK),
        };
        let worst = match self.errand {
            Errand::Idle if Some(time) == self.clock.until_next() => Stall::None,
            Errand::Idle if self.polls_in_vain > POLLS_TO_AN_ANSWER => Stall::Short,
            _ => Stall::Long,
        };
        self.clock
            .advance(time, worst)
            .into_iter()
            .chain(pollers)
            .collect()
    }
}

/// Ever faster, so that a short spin takes next to no time, and a long one outlasts any sleep.
fn creep(rounds: u64) -> Duration {
    Duration::from_nanos(rounds.min(10_000).pow(3))
}
