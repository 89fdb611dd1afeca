//! Tries each kind of remedy in turn.

use std::ops::ControlFlow;

use forebay_model::{Draft, Hang, Process};

use super::answer::{Change, Fix, Remedy};
use super::{queues, structure, system};
use crate::budget::{Budget, Spent};
use crate::finding::Verdict;
use crate::probes::{Outcome, Probes};
use crate::what_if::with_any_size;

/// Looks for the smallest safe limit and, if the process can hang, for every kind of remedy.
/// All its checks share the one budget.
pub fn search(process: &Process, budget: Budget) -> Fix {
    search_with(process, budget, &mut |_| ControlFlow::Continue(())).fix
}

/// What [`search_with`] learned.
#[doc(hidden)]
pub struct Searched {
    /// Of the process as it is.
    pub verdict: Verdict,
    pub fix: Fix,
    /// Whether each change that was tried was decided.
    pub complete: bool,
}

/// Like [`search`]. `progress` is called now and then, and may stop it.
#[doc(hidden)]
pub fn search_with(
    process: &Process,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Searched {
    let probes = &mut Probes::new(budget, progress);
    let finding = probes.first_hang(process);
    let verdict = finding
        .as_ref()
        .map_or(Verdict::Unknown, |finding| finding.verdict);
    let mut fix = Fix::of_limits(process, verdict != Verdict::Safe, probes);
    if let Some(hang) = finding.and_then(|finding| finding.hang) {
        fix.add_other_remedies(process, &hang, probes);
    }
    Searched {
        verdict,
        fix,
        complete: !probes.missed_any(),
    }
}

impl Fix {
    /// The first half of [`search`]: the two limits and, if the process `hangs`, the remedy that
    /// sets the `system` one.
    #[doc(hidden)]
    pub fn of_limits(process: &Process, hangs: bool, probes: &mut Probes<'_>) -> Self {
        let limit = probes.spare(4, |probes| system::search(process, probes));
        let mut fix = Self {
            limit,
            need: limit,
            remedies: Vec::new(),
        };
        if let Some(rows) = limit.rows().filter(|_| hangs) {
            fix.offer(
                Change::SystemLimit(rows),
                system::with_limit(process, rows),
                probes,
            );
        }
        let open = with_any_size(process);
        let uniform = with_one_limit(&open);
        let serves_all_sizes =
            open.draft() == process.draft() || fix.remedies.iter().any(|remedy| remedy.any_size);
        if !serves_all_sizes || uniform.draft() != open.draft() {
            fix.need = probes.share(3, |probes| system::search(&uniform, probes));
        }
        fix
    }

    /// The second half of [`search`]: limits for single queues and, unless some limit serves all
    /// sizes, changes of structure.
    #[doc(hidden)]
    pub fn add_other_remedies(&mut self, process: &Process, hang: &Hang, probes: &mut Probes<'_>) {
        let parts = if self.remedies.is_empty() { 2 } else { 3 };
        let mut raised = probes.share(parts, |probes| queues::raise(process, hang, probes));
        let is_bounded = |(change, _): &mut (Change, Draft)| matches!(change, Change::QueueLimits { limits, .. } if limits.iter().all(|&(_, limit)| limit > 0));
        if let Some((change, draft)) = raised.take_if(is_bounded) {
            self.offer(change, draft, probes);
        }
        if self.need.rows().is_some() && !self.remedies.is_empty() {
            return;
        }
        // A hang at the known sizes is a hang of the open process too, with the same indices.
        let open = with_any_size(process);
        let unlimited = raised.or_else(|| {
            let wanted = open.draft() != process.draft();
            wanted.then(|| probes.share(3, |probes| queues::raise(&open, hang, probes)))?
        });
        let turned = probes.share(3, |probes| structure::turn_joins(&open, hang, probes));
        let twice = probes.share(2, |probes| structure::read_twice(&open, hang, probes));
        for (change, draft) in [turned, unlimited, twice].into_iter().flatten() {
            self.offer(change, draft, probes);
        }
        let no_limit = system::with_limit(process, 0);
        if self.limit.rows().is_none() && probes.outcome(no_limit.clone()) == Outcome::Safe {
            self.offer(Change::SystemLimit(0), no_limit, probes);
        }
    }

    /// Lists a draft that a check has just proved safe.
    fn offer(&mut self, change: Change, draft: Draft, probes: &mut Probes<'_>) {
        let Ok(process) = draft.build() else { return };
        let open = with_any_size(&process);
        let any_size = open.draft() == process.draft()
            || probes.share(4, |probes| probes.outcome(open.to_draft())) == Outcome::Safe;
        self.remedies.retain(|remedy| remedy.change != change);
        self.remedies.push(Remedy {
            change,
            process,
            any_size,
        });
    }
}

/// The process with its limited queues following `system`. Those that drop or start with rows keep
/// their limit, which is part of what they do.
fn with_one_limit(process: &Process) -> Process {
    let mut draft = process.to_draft();
    for own in draft
        .queues
        .values_mut()
        .filter(|own| !own.drops && own.initial == 0)
    {
        own.queuelimit = own.queuelimit.filter(|&limit| limit == 0);
    }
    draft.build().expect("only initial rows constrain a limit")
}
