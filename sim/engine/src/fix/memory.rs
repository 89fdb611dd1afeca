//! The longest buffers, with their limits, that are safe and fit a number of bytes.

use std::ops::ControlFlow;

use forebay_model::process::{Queue, limits};
use forebay_model::{Draft, Process};

use super::answer::{Change, Fix, Limit, Remedy, in_memory};
use super::proposal::Proposal;
use super::remedies::Searched;
use super::{bounds, system};
use crate::account::Account;
use crate::budget::{Budget, Spent};
use crate::finding::Verdict;
use crate::variants::Outcome;

pub struct Request<'a> {
    pub bytes: u128,
    /// For each queue.
    pub row_bytes: &'a [u64],
    /// Whether single queues may get limits of their own.
    pub has_single_limits: bool,
    pub keeps_bufferlen: bool,
}

/// Each remedy is a [`Change::Memory`].
pub enum Fitted {
    Fits(Remedy),
    /// With the least that was found to be safe.
    TooSmall(Remedy),
    /// No limits were found safe, and this is what the search for the `system` one says.
    Unsafe(Limit),
}

/// Settings that are proved safe.
struct Plan {
    process: Process,
    limits: Vec<(String, u64)>,
    bytes: u128,
}

struct Fitter<'a> {
    request: &'a Request<'a>,
    /// The process, with every queue that may follow `system` doing so.
    base: Draft,
}

/// The fit, and the same as a search for remedies gives it.
pub fn search(
    process: &Process,
    request: &Request<'_>,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> (Searched, Fitted) {
    let account = &mut Account::new(budget, Some(progress));
    let verdict = account
        .part(3, |account| account.first_hang(process))
        .map_or(Verdict::Unknown, |finding| finding.verdict);
    let mut fix = account.part(4, |account| Fix::of_limits(process, false, account));
    let fitted = fit(process, request, account);
    if let Fitted::Fits(remedy) = &fitted {
        fix.remedies.push(remedy.clone());
    }
    (
        Searched {
            verdict,
            fix,
            complete: !account.missed_any(),
        },
        fitted,
    )
}

fn fit(process: &Process, request: &Request<'_>, account: &mut Account) -> Fitted {
    let mut base = process.to_draft();
    // A queue that drops or starts with rows keeps its limit, which is part of what it does.
    let settings = base
        .queues
        .values_mut()
        .filter(|queue| request.has_single_limits && !queue.drops && queue.initial == 0);
    settings.for_each(|queue| queue.queuelimit = None);
    let now = base.bufferlen;
    let mut longer = base.clone();
    longer.bufferlen = now.strict_add(1);
    let lengths =
        |process: &Process| Vec::from_iter(process.queues().iter().map(|queue| queue.bufferlen));
    let is_fixed = request.keeps_bufferlen
        || longer
            .build()
            .is_ok_and(|longer| lengths(&longer) == lengths(process));
    let fitter = Fitter { request, base };
    let least = account.part(3, |account| {
        match fitter.cheapest(if is_fixed { now } else { 1 }, account) {
            Err(Limit::NotFound { .. }) if !is_fixed && now > 1 => fitter.cheapest(now, account),
            found => found,
        }
    });
    match least {
        Err(limit) => Fitted::Unsafe(limit),
        Ok(least) if least.bytes > request.bytes => Fitted::TooSmall(remedy(least, false, account)),
        Ok(least) if is_fixed => Fitted::Fits(remedy(least, false, account)),
        Ok(least) => {
            let (plan, longest) =
                account.all_but_part(4, |account| fitter.lengthen(least, account));
            Fitted::Fits(remedy(plan, longest, account))
        }
    }
}

fn remedy(
    Plan {
        process,
        limits,
        bytes,
    }: Plan,
    longest: bool,
    account: &mut Account,
) -> Remedy {
    let Draft {
        bufferlen,
        queuelimit,
        ..
    } = *process.draft();
    let change = Change::Memory {
        bufferlen,
        queuelimit,
        limits,
        bytes,
        longest,
    };
    Proposal::new(change, process.to_draft()).into_remedy(account)
}

/// The last of `low..=high` that `holds`, given that `low` does. It is exact where `holds` is monotone.
fn last_that(mut low: u64, mut high: u64, mut holds: impl FnMut(u64) -> bool) -> u64 {
    while low < high {
        let middle = match high / 4 > low {
            true => u128::from(low).strict_mul(high.into()).isqrt() as u64,
            false => low.midpoint(high).strict_add(1),
        };
        (low, high) = if holds(middle) {
            (middle, high)
        } else {
            (low, middle.strict_sub(1))
        };
    }
    low
}

impl Fitter<'_> {
    fn weigh(&self, draft: Draft, limits: Vec<(String, u64)>) -> Option<Plan> {
        let process = draft.build().ok()?;
        let bytes = in_memory(&process, |queue| self.request.row_bytes[queue])?;
        Some(Plan {
            process,
            limits,
            bytes,
        })
    }

    fn uniform(&self, bufferlen: u64, queuelimit: u64) -> Option<Plan> {
        self.weigh(self.base.clone().system(bufferlen, queuelimit), Vec::new())
    }

    /// The safe limits that take the least memory with these buffers.
    fn cheapest(&self, bufferlen: u64, account: &mut Account) -> Result<Plan, Limit> {
        let not_found = Limit::NotFound { hangs_at: None };
        let process = self
            .base
            .clone()
            .system(bufferlen, 0)
            .build()
            .map_err(|_| not_found)?;
        let limit = account.part(2, |account| system::search(&process, account));
        let uniform = limit.rows().and_then(|rows| self.uniform(bufferlen, rows));
        let plans = uniform
            .into_iter()
            .chain(self.single_limits(bufferlen, account));
        plans
            .min_by_key(|plan| plan.bytes)
            .ok_or(if limit.rows().is_some() {
                not_found
            } else {
                limit
            })
    }

    /// One buffer for each queue, and more for those that need it.
    fn single_limits(&self, bufferlen: u64, account: &mut Account) -> Option<Plan> {
        let tightest = self
            .uniform(bufferlen, bufferlen)
            .filter(|_| self.request.has_single_limits)?;
        let hang = account.first_hang(&tightest.process)?.hang?;
        match bounds::raise(&tightest.process, &hang, account).ok()? {
            Proposal {
                change: Change::QueueLimits { limits, .. },
                draft,
                ..
            } => self.weigh(draft, limits),
            _ => None,
        }
    }

    /// Also tells whether longer buffers are proved not to fit, whatever their limits.
    fn lengthen(&self, mut best: Plan, account: &mut Account) -> (Plan, bool) {
        let fits = |plan: &Plan| plan.bytes <= self.request.bytes;
        let shortest = best.process.draft().bufferlen;
        let ceiling = last_that(shortest, limits::STRETCH, |length| {
            self.uniform(length, length).as_ref().is_some_and(fits)
        });
        let mut try_length = |length: u64, account: &mut Account| {
            let plan = account.part(3, |account| {
                self.roomiest(length, account)
                    .or_else(|| self.single_limits(length, account))
            });
            plan.filter(fits).map(|plan| best = plan).is_some()
        };
        let longest = ceiling == shortest || try_length(ceiling, account);
        if !longest {
            last_that(shortest, ceiling.strict_sub(1), |length| {
                try_length(length, account)
            });
        }
        let cheaper = self.cheapest(best.process.draft().bufferlen, account).ok();
        (
            cheaper
                .filter(|plan| plan.bytes < best.bytes)
                .unwrap_or(best),
            longest,
        )
    }

    /// The largest `system` limit that fits, if it is safe.
    fn roomiest(&self, bufferlen: u64, account: &mut Account) -> Option<Plan> {
        let tightest = self.uniform(bufferlen, bufferlen)?;
        let draft = tightest.process.draft();
        let follows = |queue: &Queue| {
            queue.capacity.is_none()
                && draft
                    .queues
                    .get(&queue.name)
                    .is_none_or(|queue| queue.queuelimit.is_none())
        };
        let queues = tightest
            .process
            .queues()
            .iter()
            .zip(self.request.row_bytes)
            .filter(|(queue, _)| follows(queue));
        let for_each_row: u128 = queues
            .map(|(queue, &bytes)| (queue.copies.len() as u128).strict_mul(bytes.into()))
            .sum();
        let rows = self
            .request
            .bytes
            .checked_sub(tightest.bytes)?
            .checked_div(for_each_row)
            .unwrap_or(0);
        let limit = rows
            .saturating_add(bufferlen.into())
            .min(system::top(&tightest.process).into());
        let plan = self.uniform(bufferlen, limit as u64)?;
        (account.outcome(plan.process.to_draft()) == Outcome::Safe).then_some(plan)
    }
}
