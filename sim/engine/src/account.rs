//! Counts work against the budget. Nothing here reads a clock, so every machine stops alike.

use std::ops::ControlFlow;

use crate::budget::{Budget, Spent};

const STEPS_BETWEEN_REPORTS: u64 = 1 << 16;

/// The budget, or the share of it in force, is used up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exhausted;

/// The work done on one budget, by one check or by many, and the one way to stop it.
pub struct Account<'p> {
    pub(crate) budget: Budget,
    pub(crate) spent: Spent,
    pub(crate) interrupted: bool,
    /// Whether some check of a variant ended without an answer, or was not made for lack of budget.
    pub(crate) missed: bool,
    stop_at: u64,
    report_at: u64,
    progress: Option<&'p mut dyn FnMut(Spent) -> ControlFlow<()>>,
}

impl<'p> Account<'p> {
    /// `progress` is told the running total now and then, and may stop all further work.
    pub fn new(
        budget: Budget,
        progress: Option<&'p mut dyn FnMut(Spent) -> ControlFlow<()>>,
    ) -> Self {
        Self {
            budget,
            spent: Spent::default(),
            interrupted: false,
            missed: false,
            stop_at: budget.steps,
            report_at: STEPS_BETWEEN_REPORTS,
            progress,
        }
    }

    /// A step is about the work of one move of one thread.
    pub(crate) fn charge(&mut self, steps: u64) -> Result<(), Exhausted> {
        self.spent.steps = self.spent.steps.saturating_add(steps);
        if self.spent.steps >= self.report_at {
            self.report();
        }
        if self.left() == 0 {
            Err(Exhausted)
        } else {
            Ok(())
        }
    }

    pub(crate) fn report(&mut self) {
        self.report_at = self.spent.steps.saturating_add(STEPS_BETWEEN_REPORTS);
        let spent = self.spent;
        self.interrupted |= self
            .progress
            .as_mut()
            .is_some_and(|progress| progress(spent).is_break());
    }

    /// Charges for going once through this many counters.
    pub(crate) fn charge_counters(&mut self, counters: usize) -> Result<(), Exhausted> {
        self.charge(1 + counters as u64 / 32)
    }

    pub(crate) fn left(&self) -> u64 {
        if self.interrupted {
            0
        } else {
            self.stop_at.saturating_sub(self.spent.steps)
        }
    }

    /// Runs `work` on at most `steps` of what is left.
    pub(crate) fn share<T>(&mut self, steps: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.stop_at;
        self.stop_at = outer.min(self.spent.steps.saturating_add(steps));
        let result = work(self);
        self.stop_at = outer;
        result
    }

    /// Runs `work` on one of so many equal parts of what is left.
    pub fn part<T>(&mut self, parts: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.share(self.left() / parts.max(1), work)
    }

    /// Runs `work` on all but one of so many equal parts of what is left.
    pub(crate) fn all_but_part<T>(&mut self, parts: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.share(self.left() - self.left() / parts, work)
    }
}
