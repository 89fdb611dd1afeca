//! The course of a search: from no rows upwards, for as long as a larger size could show anything new.

use super::forecast;
use super::minimise::minimise;
use super::sampler::{SMALL, Sample, Sampler, Stop};
use crate::report::tried::Tried;
use crate::run::runner::Runner;
use crate::schedule::FIRST_DRAWN;

/// The runs of one size: so many at most, and no more than fit the budget. Costs are in steps.
const RUNS: u64 = 200;
const BUDGET: u64 = 60_000;
/// Near a size that can fill a queue the budget is larger, and so many runs are made whatever they cost.
const BUDGET_WHEN_FULL: u64 = 500_000;
const RUNS_WHEN_FULL: u64 = 4;

/// The first size that fills a queue also gets runs under brink schedules: as many as fit this budget, in this range.
const BUDGET_AT_THE_BRINK: u64 = 8_000_000;
const RUNS_AT_THE_BRINK: (u64, u64) = (6, 48);

/// The scout's budget for a size, and the factor between its sizes.
const SCOUTS_BUDGET: u64 = 5_000;
const SCOUTS_STRIDE: u64 = 8;

/// With no sign of a limit ahead, sizes grow until a run has so many rows or costs so much.
const ROWS_ON_SPEC: u64 = 2_000_000;
const COST_ON_SPEC: u64 = 1_000_000;
/// The most that a run may cost to fill a queue.
const COST_TO_FILL: u64 = 10_000_000;
/// The same for a run that is forecast to hang.
const COST_TO_OVERFLOW: u64 = 200_000_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub(crate) most_rows: u64,
    /// It multiplies each budget.
    pub(crate) effort: f64,
    pub(crate) seed: u64,
}

impl Scope {
    fn scaled(&self, budget: u64) -> u64 {
        ((budget as f64 * self.effort) as u64).max(1)
    }
}

pub(crate) fn search(runner: &Runner, scope: Scope) -> Result<Tried, Stop> {
    let mut climb = Climb {
        sampler: Sampler::new(runner, scope.seed),
        scope,
        last: Sample::default(),
        fills: Vec::new(),
        overflows: Vec::new(),
    };
    let scouted = climb.scout();
    let scouted = match climb.minimise(scouted) {
        Err(Stop::Found(found)) => Some(found),
        Err(refused @ Stop::Refused(_)) => return Err(refused),
        _ => None,
    };
    // A rarer hang may need far fewer rows than the scout's.
    if let Some(found) = &scouted {
        climb.scope.most_rows = found.plan.rows / 2;
    }
    let climbed = climb.climb();
    let has_too_many_threads = match (climb.minimise(climbed), scouted) {
        (Err(Stop::Found(found)), _) | (_, Some(found)) => return Err(Stop::Found(found)),
        (Err(Stop::TooManyThreads), _) => true,
        (climbed, _) => climbed.map(|()| false)?,
    };
    let loads = climb.sampler.loads.into_iter();
    Ok(Tried {
        runs: climb.sampler.runs,
        rows: climb.last.rows,
        limited: loads
            .map(|((site, _), load)| (site, load.was_full))
            .collect(),
        suspect: climb.overflows.into_iter().min(),
        has_too_many_threads,
    })
}

struct Climb<'a> {
    sampler: Sampler<'a>,
    scope: Scope,
    last: Sample,
    /// The forecasts from the last two sizes.
    fills: Vec<u64>,
    overflows: Vec<u64>,
}

impl Climb<'_> {
    /// Most hangs show under a plain schedule once the size is right. This goes straight for those.
    fn scout(&mut self) -> Result<(), Stop> {
        let mut next = Some(SMALL);
        while let Some(rows) = next
            .map(|rows| rows.min(self.scope.most_rows))
            .filter(|&rows| rows > self.last.rows)
        {
            self.sample(rows, FIRST_DRAWN, self.scope.scaled(SCOUTS_BUDGET))?;
            let further = rows.saturating_mul(SCOUTS_STRIDE) | 1;
            // A need that has only just begun to grow forecasts little, so a distant size is approached by strides.
            let overflow = self
                .overflows
                .iter()
                .min()
                .filter(|&&rows| self.can_afford(rows, COST_TO_FILL));
            next = match overflow {
                Some(&overflow) => {
                    Some(with_a_margin(overflow).clamp(2 * rows, further.saturating_mul(2)))
                }
                None => self.can_afford(further, BUDGET).then_some(further),
            };
        }
        Ok(())
    }

    fn minimise(&mut self, result: Result<(), Stop>) -> Result<(), Stop> {
        let effort = (self.scope.scaled(RUNS), self.scope.scaled(BUDGET_WHEN_FULL));
        result.map_err(|stop| match stop {
            Stop::Found(found) => Stop::Found(minimise(&mut self.sampler, found, effort)),
            stop => stop,
        })
    }

    fn sample(&mut self, rows: u64, count: u64, budget: u64) -> Result<(), Stop> {
        let sample =
            (self.sampler).sample(rows, self.at_size(self.last.steps, rows), count, budget)?;
        self.fills = forecast::fills(&self.last, &sample);
        self.overflows = forecast::overflows(&self.last, &sample);
        self.last = sample;
        Ok(())
    }

    fn climb(&mut self) -> Result<(), Stop> {
        (self.last, self.fills, self.overflows) = Default::default();
        let (mut next, mut raced) = (Some(0), 0);
        while let Some(rows) = next {
            let cost = self.at_size(self.last.cost, rows);
            let fills_a_queue = self.goals().any(|goal| (rows / 4..=rows).contains(&goal));
            let (least_runs, budget) = match fills_a_queue {
                true => (RUNS_WHEN_FULL, self.scope.scaled(BUDGET_WHEN_FULL)),
                false => (1, self.scope.scaled(BUDGET)),
            };
            let (count, budget) = match cost.saturating_mul(least_runs) > budget {
                true => (least_runs, u64::MAX),
                false => (self.scope.scaled(RUNS).max(least_runs), budget),
            };
            self.sample(rows, count, budget)?;
            if (self.goals()).any(|goal| (raced..rows).contains(&goal.saturating_add(goal / 16))) {
                let (least, most) = RUNS_AT_THE_BRINK;
                let runs = self.scope.scaled(BUDGET_AT_THE_BRINK) / self.last.cost;
                let runs = runs.min(self.scope.scaled(most)).max(least);
                (self.sampler).race_at_the_brink(rows, self.last.steps, runs)?;
                raced = rows;
            }
            next = self
                .next_size()
                .map(|next| next.min(self.scope.most_rows))
                .filter(|&next| next > rows);
        }
        Ok(())
    }

    /// What an `amount` of the last size comes to at another.
    fn at_size(&self, amount: u64, rows: u64) -> u64 {
        let scaled =
            u128::from(amount) * u128::from(rows.max(1)) / u128::from(self.last.rows.max(1));
        scaled.try_into().unwrap_or(u64::MAX)
    }

    fn can_afford(&self, rows: u64, cost: u64) -> bool {
        self.at_size(self.last.cost, rows) <= self.scope.scaled(cost)
    }

    /// The sizes within reach that can fill a queue, and the one that can fill them all in a row.
    fn goals(&self) -> impl Iterator<Item = u64> {
        let is_in_reach =
            |&rows: &u64| rows <= self.last.rows || self.can_afford(rows, COST_TO_FILL);
        let fills = self.fills.iter().copied().filter(is_in_reach);
        let all = Some(fills.clone().fold(0, u64::saturating_add)).filter(|_| self.fills.len() > 1);
        fills.chain(all.filter(is_in_reach))
    }

    fn next_size(&self) -> Option<u64> {
        let rows = self.last.rows;
        // An odd size ends on a partial buffer.
        let doubled = rows.saturating_mul(2).saturating_add(1);
        if rows < SMALL {
            return self.can_afford(rows + 1, COST_TO_FILL).then_some(rows + 1);
        }
        if doubled <= self.scope.scaled(ROWS_ON_SPEC) && self.can_afford(doubled, COST_ON_SPEC) {
            return Some(doubled);
        }
        let overflows = (self.overflows.iter().copied())
            .filter(|&rows| self.can_afford(rows, COST_TO_OVERFLOW));
        let goals = self.goals().chain(overflows).map(with_a_margin);
        let nearest = goals.filter(|&goal| goal > rows).min()?;
        Some(
            nearest
                .saturating_add(nearest / 16)
                .clamp(rows + rows / 2, doubled.saturating_mul(4))
                | 1,
        )
    }
}

/// A forecast is rough, and a hang may need a few buffers in hand besides.
fn with_a_margin(rows: u64) -> u64 {
    rows.saturating_add(rows / 8) | 1
}
