//! Many small checks on one budget.

use std::ops::ControlFlow;

use forebay_model::{Draft, Process};

use crate::account::Account;
use crate::budget::{Budget, Spent};
use crate::check::check_with;
use crate::finding::{Finding, Verdict};

/// The steps charged for each node and copy of a process, for building and preparing it.
const STEPS_TO_BUILD: u64 = 4;
/// The steps charged for any check, so that a long series of tiny ones ends too.
const STEPS_TO_START: u64 = 200;
/// One check gets at most this part of what is left, so that one without an answer leaves enough
/// for the others.
const PARTS_PER_CHECK: u64 = 3;

/// Checks of a process's variants, which share one budget and one way to be stopped.
pub struct Probes<'a> {
    budget: Budget,
    left: u64,
    spent: Spent,
    stopped: bool,
    missed: bool,
    progress: &'a mut dyn FnMut(Spent) -> ControlFlow<()>,
}

impl<'a> Probes<'a> {
    /// `progress` is told the running total now and then, and may stop all further checks.
    pub fn new(budget: Budget, progress: &'a mut dyn FnMut(Spent) -> ControlFlow<()>) -> Self {
        Self {
            budget,
            left: budget.steps,
            spent: Spent::default(),
            stopped: false,
            missed: false,
            progress,
        }
    }

    /// Checks as far as the first hang. `None` once the budget is used up.
    pub fn first_hang(&mut self, process: &Process) -> Option<Finding> {
        self.run(process, true, self.left / PARTS_PER_CHECK)
    }

    /// Also looks for the smallest size that hangs, with all that is left. `None` once the budget is used up.
    pub fn check(&mut self, process: &Process) -> Option<Finding> {
        self.run(process, false, self.left)
    }

    /// Lets `work` use at most one of `parts` equal parts of what is left.
    pub fn share<T>(&mut self, parts: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.keep(self.left - self.left / parts.max(1), work)
    }

    /// Lets `work` use all but one of `parts` equal parts of what is left.
    pub(crate) fn spare<T>(&mut self, parts: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.keep(self.left / parts, work)
    }

    fn keep<T>(&mut self, kept: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        self.left -= kept;
        let result = work(self);
        self.left += kept;
        result
    }

    /// Whether some check ended without an answer, or was not made for lack of budget.
    pub fn missed_any(&self) -> bool {
        self.missed
    }

    /// Whether no further check will be made.
    pub fn is_spent(&self) -> bool {
        !self.can_share(1)
    }

    /// Whether one of `parts` equal parts of what is left would allow a check.
    pub fn can_share(&self, parts: u64) -> bool {
        !self.stopped && self.left / parts >= STEPS_TO_START
    }

    /// Whether what is left pays for preparing a check of this, which for a large process is most of a small one.
    fn can_build(&self, draft: &Draft) -> bool {
        let parts: usize = draft.nodes.iter().map(|node| 1 + node.inputs.len()).sum();
        !self.is_spent() && self.left >= STEPS_TO_BUILD * parts as u64
    }

    /// What is known of a draft. One that is no process is as good as unknown.
    pub(crate) fn outcome(&mut self, draft: Draft) -> Outcome {
        if !self.can_build(&draft) {
            self.missed = true;
            return Outcome::Unknown;
        }
        let finding = draft
            .build()
            .ok()
            .and_then(|process| self.first_hang(&process));
        match finding.map(|finding| finding.verdict) {
            Some(Verdict::Safe) => Outcome::Safe,
            Some(Verdict::Hangs | Verdict::MayHang) => Outcome::Hangs,
            Some(Verdict::Unknown) | None => Outcome::Unknown,
        }
    }

    /// Gives work other than a check as many steps as a check would get.
    pub(crate) fn spend<T>(&mut self, work: impl FnOnce(&mut Account) -> Option<T>) -> Option<T> {
        if self.is_spent() {
            return None;
        }
        let (budget, before) = (
            Budget {
                steps: self.left / PARTS_PER_CHECK,
                ..self.budget
            },
            self.spent,
        );
        let mut progress = |now: Spent| (self.progress)(sum(before, now));
        let mut account = Account::new(budget, Some(&mut progress));
        let result = work(&mut account);
        self.left = self.left.saturating_sub(account.spent.steps);
        (self.spent, self.stopped) = (sum(before, account.spent), account.interrupted);
        result
    }

    fn run(&mut self, process: &Process, first_hang: bool, steps: u64) -> Option<Finding> {
        if self.is_spent() {
            self.missed = true;
            return None;
        }
        let budget = Budget {
            steps,
            first_hang,
            ..self.budget
        };
        let before = self.spent;
        let finding = check_with(process, budget, &mut |now| {
            (self.progress)(sum(before, now))
        });
        let parts = (process.nodes().len() + process.copies().len()) as u64;
        let overhead = STEPS_TO_START + STEPS_TO_BUILD * parts;
        self.spent = sum(before, finding.spent);
        self.spent.steps = self.spent.steps.saturating_add(overhead);
        self.left = self.left.saturating_sub(self.spent.steps - before.steps);
        self.missed |= finding.verdict == Verdict::Unknown;
        self.stopped = finding.interrupted || (self.progress)(self.spent).is_break();
        Some(finding)
    }
}

fn sum(before: Spent, now: Spent) -> Spent {
    Spent {
        steps: before.steps.saturating_add(now.steps),
        states: before.states.max(now.states),
        schedules: before.schedules.saturating_add(now.schedules),
    }
}

/// A verdict, with `hangs` and `may-hang` as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Safe,
    Hangs,
    Unknown,
}
