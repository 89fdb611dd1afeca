//! What a model says of the program at one size, with other capacities.

use forebay_engine::{Budget, check_with};
use forebay_model::Process;
use forebay_model::process::{Capacity, Rows};
use forebay_read::recording::Pipe;

use super::plan::{Capacities, all_tight};
use super::stop::Stop;

/// A hang may come and go with the size. Below the least that a bisection finds, so many sizes in a
/// row must be free of one.
const CLEAR_SIZES: u64 = 128;
/// Each of the many questions gets this part of the budget.
const PARTS: u64 = 8;

pub(super) struct Predictor<'a> {
    pub(super) process: &'a Process,
    pub(super) pipes: &'a [Pipe],
    pub(super) budget: Budget,
}

/// The least value from `low` on at which `holds` does, given that it does at `high`.
pub(super) fn least_where(
    mut low: u64,
    mut high: u64,
    mut holds: impl FnMut(u64) -> Result<bool, Stop>,
) -> Result<u64, Stop> {
    while low < high {
        let middle = low + (high - low) / 2;
        match holds(middle)? {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    Ok(high)
}

impl Predictor<'_> {
    /// The model takes a family of channels as unbounded, which only the tightest run can bear out.
    pub(super) fn as_written(&self) -> Capacities {
        let capacity = |pipe: &Pipe| {
            pipe.capacity
                .map(|capacity| pipe.ordinal.map_or(pipe.tightest, |_| capacity))
        };
        self.pipes.iter().map(capacity).collect()
    }

    pub(super) fn hangs(&self, rows: u64, capacities: &Capacities) -> bool {
        let mut draft = self.process.to_draft();
        for source in self.process.open_sources() {
            draft.nodes[source].rows = Rows::Exactly(rows);
        }
        for (pipe, capacity) in self.pipes.iter().zip(capacities) {
            let Some(capacity) = capacity.filter(|_| pipe.ordinal.is_some()) else {
                continue;
            };
            if let Some(channel) = draft.channels.get_mut(&pipe.name) {
                channel.capacity = Capacity::Items(capacity);
            } else if let Some(queue) = draft.queues.get_mut(&pipe.name) {
                queue.queuelimit = Some(capacity);
            }
        }
        let mut budget = self.budget;
        (budget.steps, budget.first_hang) = (budget.steps / PARTS, true);
        let watch = &mut |_| std::ops::ControlFlow::Continue(());
        (draft.build()).is_ok_and(|process| check_with(&process, budget, watch).hang.is_some())
    }

    /// Ways to leave the model just enough room to finish, each at most `ample`. Where two channels
    /// can stand in for each other, each is the tight one in some.
    pub(super) fn tightest(&self, rows: u64, ample: &Capacities) -> Result<Vec<Capacities>, Stop> {
        let tight = all_tight(self.pipes);
        if !self.hangs(rows, &tight) {
            return Ok(vec![tight]);
        }
        let mut all = vec![self.tighten(rows, ample, 0)?];
        for first in 1..self.pipes.len() {
            if all.iter().all(|found| found[first] != tight[first]) {
                let other = self.tighten(rows, ample, first)?;
                if !all.contains(&other) {
                    all.push(other);
                }
            }
        }
        Ok(all)
    }

    /// A size that is undecided counts as one that finishes. That makes the trial harder to pass.
    fn tighten(&self, rows: u64, ample: &Capacities, first: usize) -> Result<Capacities, Stop> {
        let mut capacities = ample.clone();
        for pipe in (first..self.pipes.len()).chain(0..first) {
            let (Some(most), least) = (ample[pipe], self.pipes[pipe].tightest) else {
                continue;
            };
            let mut suffices = |capacity: u64| {
                capacities[pipe] = Some(capacity);
                Ok(!self.hangs(rows, &capacities))
            };
            let enough = match suffices(least)? {
                true => least,
                false => least_where(least + 1, most, suffices)?,
            };
            capacities[pipe] = Some(enough);
        }
        Ok(capacities)
    }

    /// The least size at which a hang is found, for a model whose first hang the engine could not
    /// prove. It is safe below `safe_below`, and may hang at `hanging`.
    pub(super) fn onset(&self, safe_below: u64, hanging: u64) -> Option<u64> {
        let capacities = self.as_written();
        let hangs = |rows: u64| self.hangs(rows, &capacities);
        let doubled = std::iter::successors(Some(safe_below.max(1)), |rows| rows.checked_mul(2));
        let mut sizes = doubled.take_while(|&rows| rows < hanging).chain([hanging]);
        let high = sizes.find(|&rows| hangs(rows))?;
        let mut least = least_where(safe_below.max(high / 2), high, |rows| Ok(hangs(rows))).ok()?;
        // Going down for long would change the answer by less than its own doubt.
        let floor = safe_below.max(least - least / 500);
        while let Some(lower) =
            (floor.max(least.saturating_sub(CLEAR_SIZES))..least).find(|&rows| hangs(rows))
        {
            least = lower;
        }
        Some(least)
    }
}
