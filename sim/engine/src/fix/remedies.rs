//! Tries each kind of remedy in turn.

use std::ops::ControlFlow;

use forebay_model::{Cause, Hang, Process};

use super::answer::{Change, Fix, Lasts, Limit, Remedy};
use super::bounds::{self, NoCure};
use super::proposal::Proposal;
use super::{scripts, spill, structure, system};
use crate::account::Account;
use crate::budget::{Budget, Spent};
use crate::finding::Verdict;
use crate::variants::Outcome;
use crate::what_if::{limits_matter, with_any_size};

/// Looks for the smallest safe limit and, if the process can hang, for every kind of remedy.
/// All its checks share the one budget.
pub fn search(process: &Process, budget: Budget) -> Fix {
    search_with(process, Wanted::All, budget, &mut |_| {
        ControlFlow::Continue(())
    })
    .fix
}

/// Which remedies to look for.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Enough to name the first.
    Best,
    /// All but changes of the graph, where some limit serves every size.
    All,
    /// Those too, since the limit cannot be changed.
    BesideLimits,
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
    wanted: Wanted,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Searched {
    let account = &mut Account::new(budget, Some(progress));
    let finding = account.first_hang(process);
    let verdict = finding
        .as_ref()
        .map_or(Verdict::Unknown, |finding| finding.verdict);
    let fix = match finding.and_then(|finding| finding.hang) {
        Some(hang) => Fix::of_hang(process, &hang, wanted, account),
        None => Fix::of_limits(process, verdict != Verdict::Safe, account),
    };
    Searched {
        verdict,
        fix,
        complete: !account.missed_any(),
    }
}

impl Fix {
    fn new(limit: Limit) -> Self {
        Self {
            limit,
            need: limit,
            remedies: Vec::new(),
            hangs_unbounded: false,
        }
    }

    /// The remedies for a hang.
    #[doc(hidden)]
    pub fn of_hang(process: &Process, hang: &Hang, wanted: Wanted, account: &mut Account) -> Self {
        let all = wanted != Wanted::Best;
        let is_scripted = process.nodes().iter().any(|node| node.script.is_some());
        let rewrite =
            |process: &Process, account: &mut Account| match is_scripted || process.is_service() {
                true => account.part(2, |account| scripts::search(process, hang, all, account)),
                false => Vec::new(),
            };
        let open = with_any_size(process);
        let mut rewritten = rewrite(&open, account);
        let mut fix = if limits_matter(process) {
            let mut fix = Self::of_limits(process, true, account);
            if all || !fix.cures_for_good() {
                fix.add_other_remedies(process, hang, wanted, account);
            }
            fix
        } else {
            Self::of_capacities(process, hang, account)
        };
        if rewritten.is_empty() && fix.remedies.is_empty() && open.draft() != process.draft() {
            rewritten = rewrite(process, account);
        }
        // They cost no memory, so they come first among those that last as long.
        let others = std::mem::take(&mut fix.remedies);
        for cure in rewritten {
            fix.offer(cure, account);
        }
        fix.remedies.extend(others);
        fix.remedies.sort_by_key(Remedy::lasts);
        fix
    }

    fn cures_for_good(&self) -> bool {
        (self.remedies.iter()).any(|remedy| remedy.lasts() == Lasts::ForGood)
    }

    /// For a service whose only queues are feeds.
    ///
    /// No `system` limit ends its waits. The same run is legal under any limit if each source holds a
    /// buffer back until its reader needs it. A slow source might lead out of a livelock, though.
    fn of_capacities(process: &Process, hang: &Hang, account: &mut Account) -> Self {
        let has_feed = process
            .queues()
            .iter()
            .any(|queue| queue.capacity.is_none());
        let mut fix = Self::new(match hang.cause == Cause::Livelock && has_feed {
            true => Limit::NotFound { hangs_at: None },
            false => Limit::NoneHelps,
        });
        let Some(raised) = account.all_but_part(4, |account| fix.raise(process, hang, account))
        else {
            return fix;
        };
        fix.offer(raised, account);
        if !fix.remedies.iter().any(|remedy| remedy.any_size)
            && let Ok(raised) = bounds::raise(&with_any_size(process), hang, account)
        {
            fix.offer(raised, account);
        }
        fix
    }

    fn raise(&mut self, process: &Process, hang: &Hang, account: &mut Account) -> Option<Proposal> {
        let raised = bounds::raise(process, hang, account);
        self.hangs_unbounded = matches!(raised, Err(NoCure::HangsUnbounded));
        raised.ok()
    }

    /// The first half of [`search`]: the two limits and, if the process `hangs`, the remedies that
    /// set the `system` one.
    #[doc(hidden)]
    pub fn of_limits(process: &Process, hangs: bool, account: &mut Account) -> Self {
        let limit = account.all_but_part(4, |account| system::search(process, account));
        let mut fix = Self::new(limit);
        if let Some(rows) = limit.rows().filter(|_| hangs) {
            fix.offer(with_system_limit(process, rows), account);
        }
        let open = with_any_size(process);
        let uniform = with_one_limit(&open);
        let serves_all_sizes =
            open.draft() == process.draft() || fix.remedies.iter().any(|remedy| remedy.any_size);
        if !serves_all_sizes || uniform.draft() != open.draft() {
            fix.need = account.part(3, |account| system::search(&uniform, account));
        }
        if hangs
            && !serves_all_sizes
            && uniform.draft() == open.draft()
            && let Some(rows) = fix.need.rows()
        {
            fix.offer(with_system_limit(&open, rows), account);
            fix.remedies.sort_by_key(Remedy::lasts);
        }
        fix
    }

    /// The second half of [`search`]: limits for single queues and, unless limits serve all
    /// sizes, changes of structure.
    fn add_other_remedies(
        &mut self,
        process: &Process,
        hang: &Hang,
        wanted: Wanted,
        account: &mut Account,
    ) {
        let parts = if self.remedies.is_empty() { 2 } else { 3 };
        let mut raised = account.part(parts, |account| self.raise(process, hang, account));
        if let Some(raised) = raised.take_if(|proposal| !proposal.change.lifts_a_bound()) {
            self.offer(raised, account);
        }
        if self.need.rows().is_some() && self.cures_for_good() && wanted != Wanted::BesideLimits {
            return;
        }
        // A hang at the known sizes is a hang of the open process too, with the same indices.
        let open = with_any_size(process);
        let for_any_size = raised.or_else(|| {
            let is_new = open.draft() != process.draft();
            is_new.then(|| account.part(3, |account| bounds::raise(&open, hang, account).ok()))?
        });
        let spilled = (!process.is_service()).then(|| {
            account.part(2, |account| {
                spill::search(&open, hang, wanted != Wanted::Best, account)
            })
        });
        let turned = account.part(3, |account| structure::turn_joins(&open, hang, account));
        let twice = account.part(2, |account| structure::read_twice(&open, hang, account));
        let mut detours = Vec::from_iter(twice.into_iter().chain(spilled.flatten()));
        detours.sort_by_key(|proposal| proposal.lineage.nodes.len());
        for proposal in for_any_size.into_iter().chain(turned).chain(detours) {
            self.offer(proposal, account);
        }
        let no_limit = with_system_limit(process, 0);
        if self.limit.rows().is_none() && account.outcome(no_limit.draft.clone()) == Outcome::Safe {
            self.offer(no_limit, account);
        }
    }

    fn offer(&mut self, proposal: Proposal, account: &mut Account) {
        let remedy = account.part(4, |account| proposal.into_remedy(account));
        self.remedies
            .retain(|listed| listed.change != remedy.change);
        self.remedies.push(remedy);
    }
}

fn with_system_limit(process: &Process, rows: u64) -> Proposal {
    Proposal::new(Change::SystemLimit(rows), system::with_limit(process, rows))
}

/// The process with its limited queues following `system`. Those that drop or start with rows keep
/// their limit, which is part of what they do.
fn with_one_limit(process: &Process) -> Process {
    let mut draft = process.to_draft();
    for queue in draft
        .queues
        .values_mut()
        .filter(|queue| !queue.drops && queue.initial == 0)
    {
        queue.queuelimit = queue.queuelimit.filter(|&limit| limit == 0);
    }
    for queue in process.queues() {
        if draft.bytelimit_of(&queue.name) > 0
            && queue.capacity.is_none()
            && !queue.drops
            && queue.initial == 0
        {
            let queue = draft.queues.entry(queue.name.clone()).or_default();
            (queue.queuelimit, queue.bytelimit) = (None, Some(0));
        }
    }
    draft.build().expect("only initial rows constrain a limit")
}
