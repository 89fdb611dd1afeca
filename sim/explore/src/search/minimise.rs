//! From a run that fails to one that fails with few rows.

use super::sampler::{Found, Sampler, Stop};
use crate::outcome::Cause;
use crate::plan::Plan;
use crate::run::runner::Trial;
use crate::run::state::Patience;

/// Once the size is within a factor of two, so many more budgets go to making it exact. Each run that fails leaks
/// its queues, so this bounds memory too.
const BUDGETS_TO_BE_EXACT: u64 = 4;

/// `effort` is the most runs for a size, and their budget.
pub(super) fn minimise(sampler: &mut Sampler<'_>, first: Found, effort: (u64, u64)) -> Found {
    sampler.patience = Patience::Little;
    let mut minimiser = Minimiser {
        sampler,
        best: first.clone(),
        left: BUDGETS_TO_BE_EXACT * effort.1,
    };
    minimiser.bisect();
    // Another schedule may need fewer rows, and a hang may come and go with the size.
    while minimiser.try_others(effort) {
        minimiser.bisect();
    }
    let Minimiser { sampler, best, .. } = minimiser;
    sampler.patience = Patience::Full;
    if best.failure.cause != Cause::Endless || best.plan == first.plan {
        return best;
    }
    match Stop::check(
        best.plan,
        sampler.runner.run(Trial::new(best.plan, Patience::Full)),
    ) {
        Err(Stop::Found(confirmed)) => confirmed,
        _ => first,
    }
}

struct Minimiser<'a, 'r> {
    sampler: &'a mut Sampler<'r>,
    best: Found,
    left: u64,
}

impl Minimiser<'_, '_> {
    /// Whether the best schedule fails with so many rows, which then are the best.
    fn fails_with(&mut self, rows: u64) -> bool {
        let plan = Plan {
            rows,
            ..self.best.plan
        };
        let outcome = self.sampler.runner.run(Trial::new(plan, Patience::Little));
        self.keep(Stop::check(plan, outcome).err())
    }

    fn keep(&mut self, stop: Option<Stop>) -> bool {
        let Some(Stop::Found(found)) = stop else {
            return false;
        };
        self.best = found;
        true
    }

    fn bisect(&mut self) {
        // One row more than a queue holds, or than all of them do, is very often the least.
        let held = self.best.failure.queues.iter().map(|(_, level)| level.rows);
        let mut guesses = vec![held.clone().max().unwrap_or(0), held.sum()];
        guesses.dedup();
        for guess in guesses {
            let fails = guess < self.best.plan.rows
                && (guess + 1 == self.best.plan.rows || self.fails_with(guess + 1));
            if fails && !self.fails_with(guess) && !self.fails_with(guess / 2) {
                return;
            }
        }
        while self.best.plan.rows != 0 && self.fails_with(self.best.plan.rows / 2) {}
        let mut passes = self.best.plan.rows / 2;
        while passes + 1 < self.best.plan.rows && self.left >= self.best.cost {
            self.left -= self.best.cost;
            let middle = passes.midpoint(self.best.plan.rows);
            if !self.fails_with(middle) {
                passes = middle;
            }
        }
    }

    /// Whether any schedule fails with half the rows, or while the budget lasts with just one fewer.
    fn try_others(&mut self, (runs, budget): (u64, u64)) -> bool {
        let Plan { rows, steps, .. } = self.best.plan;
        let fewer =
            (self.left >= budget && self.best.cost <= budget / 4).then(|| rows.saturating_sub(1));
        self.left = self.left.saturating_sub(budget / 2);
        let budget = budget.max(2 * self.best.cost);
        [rows / 2]
            .into_iter()
            .chain(fewer)
            .filter(|&fewer| fewer < rows)
            .any(|rows| {
                let stop = self.sampler.sample(rows, steps, runs, budget).err();
                self.keep(stop)
            })
    }
}
