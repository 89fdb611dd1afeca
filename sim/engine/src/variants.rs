//! Checks of a process's variants, many of them on one account.

use forebay_model::{Draft, Process};

use crate::account::Account;
use crate::budget::{Budget, Spent};
use crate::check::check_on;
use crate::finding::{Finding, Verdict};

/// The steps charged for each node, input and step of a process, for building and preparing it.
const STEPS_TO_BUILD: u64 = 4;
/// The steps charged for any check, so that a long series of tiny ones ends too.
const STEPS_TO_START: u64 = 200;
/// One check gets at most this part of what is left, so that one without an answer leaves enough
/// for the others.
const PARTS_PER_CHECK: u64 = 3;

/// Its nodes, with their inputs and steps.
pub(crate) fn size(draft: &Draft) -> u64 {
    let nodes = draft.nodes.iter();
    nodes
        .map(|node| 1 + node.inputs.len() as u64 + node.script_size())
        .sum()
}

/// Each wait of a daemon is looked up in every script, to see who could end it.
fn cost_to_build(draft: &Draft) -> u64 {
    let daemons = draft.nodes.iter().filter(|node| node.daemon);
    let waits: u64 = daemons.map(|node| node.script_size()).sum();
    size(draft) * (STEPS_TO_BUILD + waits / 32)
}

impl Account<'_> {
    /// Checks as far as the first hang. `None` once the budget is used up.
    pub fn first_hang(&mut self, process: &Process) -> Option<Finding> {
        self.run(process, true, self.left() / PARTS_PER_CHECK)
    }

    /// Also looks for the smallest size that hangs, with all that is left. `None` once the budget is used up.
    pub fn check(&mut self, process: &Process) -> Option<Finding> {
        self.run(process, false, self.left())
    }

    /// Whether some check ended without an answer, or was not made for lack of budget.
    pub fn missed_any(&self) -> bool {
        self.missed
    }

    /// Whether no further check will be made.
    pub fn is_spent(&self) -> bool {
        !self.has_parts_for(1)
    }

    /// Whether one of `parts` equal parts of what is left would allow a check.
    pub fn has_parts_for(&self, parts: u64) -> bool {
        self.left() / parts >= STEPS_TO_START
    }

    /// Whether what is left pays for preparing a check of this, which for a large process is most of a small one.
    fn can_build(&self, draft: &Draft) -> bool {
        !self.is_spent() && self.left() >= cost_to_build(draft)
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

    /// Pays for work of a known size, unless that is more than is left.
    pub(crate) fn afford(&mut self, steps: u64) -> bool {
        let is_paid = steps < self.left() && self.charge(steps).is_ok();
        self.missed |= !is_paid;
        is_paid
    }

    /// Gives work other than a check as many steps as a check would get.
    pub(crate) fn spend<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.is_spent() {
            return None;
        }
        self.part(PARTS_PER_CHECK, work)
    }

    fn run(&mut self, process: &Process, first_hang: bool, steps: u64) -> Option<Finding> {
        if self.is_spent() {
            self.missed = true;
            return None;
        }
        let (outer, before) = (self.budget, self.spent);
        self.budget = Budget {
            steps,
            first_hang,
            ..outer
        };
        let mut finding = self.share(steps, |account| check_on(process, account));
        self.budget = outer;
        finding.spent = Spent {
            steps: self.spent.steps - before.steps,
            schedules: self.spent.schedules - before.schedules,
            ..self.spent
        };
        _ = self.charge(STEPS_TO_START + cost_to_build(process.draft()));
        self.missed |= finding.verdict == Verdict::Unknown;
        self.report();
        Some(finding)
    }
}

/// A verdict, with `hangs` and `may-hang` as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Safe,
    Hangs,
    Unknown,
}
