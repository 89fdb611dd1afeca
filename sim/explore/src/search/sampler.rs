//! Trying one size under many schedules.

use fastrand::Rng;

use crate::outcome::{Ending, Failure, Loads, Outcome};
use crate::plan::Plan;
use crate::run::runner::{Runner, Trial};
use crate::run::state::Patience;
use crate::schedule::{FIRST_DRAWN, SHRINKING, Schedule};

/// Up to here, every size is tried.
pub(super) const SMALL: u64 = 8;

/// A run that failed.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) plan: Plan,
    pub(crate) failure: Box<Failure>,
    pub(crate) cost: u64,
}

/// Why a search does not go on.
#[derive(Debug)]
pub(crate) enum Stop {
    Found(Found),
    TooManyThreads,
    Refused(&'static str),
}

impl Stop {
    /// Gives no outcome for a run with too many threads, since under another schedule they may end sooner.
    pub(crate) fn check(plan: Plan, outcome: Outcome) -> Result<Option<Outcome>, Self> {
        match outcome.ending {
            Ending::Finished | Ending::Excused => Ok(Some(outcome)),
            Ending::Failed(failure) => Err(Self::Found(Found {
                plan,
                failure,
                cost: outcome.cost,
            })),
            Ending::TooManyThreads => Ok(None),
            Ending::Refused(reason) => Err(Self::Refused(reason)),
        }
    }

    /// For a run that no other follows.
    pub(crate) fn check_the_only(plan: Plan, outcome: Outcome) -> Result<Outcome, Self> {
        Self::check(plan, outcome)?.ok_or(Self::TooManyThreads)
    }
}

/// What the runs of one size did, where none failed.
#[derive(Clone, Debug, Default)]
pub(super) struct Sample {
    pub(super) rows: u64,
    /// Those of the shortest run.
    pub(super) steps: u64,
    /// That of the gauge's run, or else of the first that had room for its threads.
    pub(super) cost: u64,
    pub(super) loads: Loads,
}

pub(super) struct Sampler<'a> {
    pub(super) runner: &'a Runner,
    pub(super) patience: Patience,
    rng: Rng,
    next_schedule: u64,
    /// The schedule that shrinks the limits and has needed the most room. It is the first at each size.
    gauge: u64,
    pub(super) runs: u64,
    /// Of all runs so far.
    pub(super) loads: Loads,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(runner: &'a Runner, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            runner,
            patience: Patience::Full,
            next_schedule: FIRST_DRAWN + if seed == 0 { 0 } else { u64::from(rng.u32(..)) },
            rng,
            gauge: SHRINKING,
            runs: 0,
            loads: Loads::new(),
        }
    }

    /// Makes at most `count` runs, and stops once they have cost the `budget`. Some have fewer rows, down to half.
    pub(super) fn sample(
        &mut self,
        rows: u64,
        steps: u64,
        count: u64,
        budget: u64,
    ) -> Result<Sample, Stop> {
        let gauge = self.gauge;
        let fixed = (0..FIRST_DRAWN).filter(|&schedule| schedule != gauge);
        let mut plans: Vec<_> = std::iter::once(gauge)
            .chain(fixed)
            .map(|schedule| Plan {
                rows,
                schedule,
                steps,
            })
            .collect();
        plans.resize_with(count as usize, || {
            self.next_schedule += 1;
            Plan {
                rows: self.draw_size(rows),
                schedule: self.next_schedule,
                steps,
            }
        });
        let runs = self.run(plans, budget)?;
        // The gauge's run comes first.
        let Some((first, outcome)) = runs.first() else {
            return match count < FIRST_DRAWN {
                true => self.sample(rows, steps, FIRST_DRAWN, budget),
                false => Err(Stop::TooManyThreads),
            };
        };
        self.gauge = first.schedule;
        let mut sample = Sample {
            rows,
            steps: u64::MAX,
            cost: outcome.cost,
            loads: Loads::new(),
        };
        let mut most_needed = 0.0;
        for (plan, outcome) in runs {
            if plan.rows == rows && matches!(outcome.ending, Ending::Finished) {
                sample.steps = sample.steps.min(outcome.steps);
                merge(&mut sample.loads, &outcome.loads);
                let needed: f64 = outcome
                    .loads
                    .values()
                    .map(|load| load.needed as f64 / load.limit as f64)
                    .sum();
                // Only a clear gain counts, since the first gauge is the cheapest.
                if needed > 1.5 * most_needed {
                    (self.gauge, most_needed) = (plan.schedule, needed);
                }
            }
        }
        if sample.steps == u64::MAX {
            sample.steps = steps;
        }
        Ok(sample)
    }

    /// Makes so many runs under brink schedules, at a size that fills a queue.
    pub(super) fn race_at_the_brink(
        &mut self,
        rows: u64,
        steps: u64,
        count: u64,
    ) -> Result<(), Stop> {
        let plans = Vec::from_iter((0..count).map(|_| {
            self.next_schedule = Schedule::next_at_the_brink(self.next_schedule);
            Plan {
                rows,
                schedule: self.next_schedule,
                steps,
            }
        }));
        self.run(plans, u64::MAX).map(drop)
    }

    /// Gives the runs that had room for their threads, unless one failed.
    fn run(&mut self, plans: Vec<Plan>, budget: u64) -> Result<Vec<(Plan, Outcome)>, Stop> {
        let trials = (plans.into_iter()).map(|plan| Trial::new(plan, self.patience));
        let mut runs = Vec::new();
        for (plan, outcome) in self.runner.run_all(trials.collect(), budget) {
            self.runs += 1;
            if let Some(outcome) = Stop::check(plan, outcome)? {
                merge(&mut self.loads, &outcome.loads);
                runs.push((plan, outcome));
            }
        }
        Ok(runs)
    }

    /// Some hangs need a last buffer of the right length, or just a little more than a queue can hold.
    fn draw_size(&mut self, rows: u64) -> u64 {
        let limits = self
            .loads
            .values()
            .flat_map(|load| [load.limit, load.limit.saturating_mul(2)]);
        let near: Vec<_> = limits
            .filter(|limit| (rows / 2..rows).contains(limit))
            .collect();
        match self.rng.u8(..4) {
            _ if rows <= SMALL => rows,
            0 => rows,
            1 if !near.is_empty() => {
                let limit = near[self.rng.u32(..near.len() as u32) as usize];
                rows.min(limit + self.rng.u64(..=2))
            }
            _ => self.rng.u64(rows / 2 + 1..=rows),
        }
    }
}

fn merge(all: &mut Loads, more: &Loads) {
    for (key, load) in more {
        all.entry(*key).or_default().merge(*load);
    }
}
