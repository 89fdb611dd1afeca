//! Tests a model against the real program.
//!
//! A *trial* runs the program with smaller capacities than its own, so that its channels fill at a small
//! size. Say that with 1,000 rows the model needs room for 992 in `results`. The program must then finish
//! with a capacity of 992, or it has a wait that the model lacks. And it must hang with 991, or the
//! model's hang is not real.
//!
//! A model may match the recorded counts only to within a few rows, its *slack*. A trial allows for that.

use std::rc::Rc;

use forebay_model::Process;
use forebay_model::process::{Launch, Step};
use forebay_model::words::{count, name};
use forebay_read::recording::Model;

use super::answer::Note;
use super::plan::{Capacities, Plan};
use super::predict::Predictor;
use super::runner::{Ran, Runner};
use super::stop::Stop;

/// How often a trial is run in the hope of a hang that depends on the schedule.
const CHANCES: usize = 3;
/// A trial that should hang gets less room than the model needs, by one part in this many.
const MARGIN: u64 = 2_000;

pub(super) struct Trials<'a, 'r> {
    pub(super) runner: &'a mut Runner<'r>,
    pub(super) model: &'a Model,
    pub(super) predictor: &'a Predictor<'a>,
    /// The runs that finished, from which more can be learned.
    pub(super) finished: Vec<Rc<Ran>>,
}

impl Trials<'_, '_> {
    /// Unless `afresh`, an earlier run with the same size and capacities serves.
    fn run(&mut self, rows: u64, capacities: &Capacities, afresh: bool) -> Result<Rc<Ran>, Stop> {
        let plan = Plan::tightened(rows, self.predictor.pipes, capacities);
        let ran = if afresh {
            self.runner.again(&plan)
        } else {
            self.runner.once(&plan)
        }?;
        if !ran.run.hung {
            self.finished.push(Rc::clone(&ran));
        }
        Ok(ran)
    }

    /// Runs the program with each of the `tightest` capacities at which the model finishes. If it hangs, it
    /// is tried again with the slack added, up to `ample`. Returns a run that hung even so.
    pub(super) fn with_just_enough(
        &mut self,
        rows: u64,
        tightest: &[Capacities],
        ample: &Capacities,
    ) -> Result<Option<Rc<Ran>>, Stop> {
        for capacities in tightest {
            let with_slack = capacities.iter().zip(ample);
            let with_slack = with_slack
                .map(|(needed, &most)| needed.map(|room| room + self.model.slack).min(most));
            let with_slack = Vec::from_iter(with_slack);
            if self.run(rows, capacities, false)?.run.hung {
                let ran = self.run(rows, &with_slack, false)?;
                if ran.run.hung {
                    return Ok(Some(ran));
                }
            }
        }
        Ok(None)
    }

    /// Fails if the model is safe by less than its slack. If it needs room for 99 of a channel's 100, and
    /// may be out by 2 rows, then its proof says nothing of the program.
    pub(super) fn require_margin(&self, tightest: &[Capacities]) -> Result<(), Stop> {
        let nearly_full = |capacities: &Capacities| {
            let mut pipes = self.predictor.pipes.iter().zip(capacities);
            let found = pipes.find(|(pipe, needed)| {
                **needed > Some(pipe.tightest)
                    && needed.map(|room| room + self.model.slack) > pipe.capacity
            });
            found.map(|(pipe, _)| pipe)
        };
        let Some(pipe) = tightest
            .iter()
            .map(nearly_full)
            .collect::<Option<Vec<_>>>()
            .and_then(|pipes| pipes.first().copied())
        else {
            return Ok(());
        };
        let told = format!(
            "one follows the runs only to within {}, and {} has less than that to spare",
            count(self.model.slack, "row"),
            name(&pipe.name),
        );
        Err(Stop::Doubt(vec![Note::new(told, Some(pipe.site.place()))]))
    }

    /// Takes a little room from the channel that needs most of it, and then does as `expect_hang`.
    pub(super) fn with_too_little(
        &mut self,
        rows: u64,
        enough: &Capacities,
    ) -> Result<Option<Rc<Ran>>, Stop> {
        let pipes = self.predictor.pipes;
        let above_least = |pipe: usize| enough[pipe].map_or(0, |room| room - pipes[pipe].tightest);
        let Some(widest) = (0..pipes.len()).max_by_key(|&pipe| above_least(pipe)) else {
            return Ok(None);
        };
        let mut capacities = enough.clone();
        let less = above_least(widest).min(1 + self.model.slack + above_least(widest) / MARGIN);
        capacities[widest] = enough[widest].map(|room| room - less);
        self.expect_hang(rows, &capacities)
    }

    /// If the model hangs with these capacities, runs the program with them. Returns a run that hung, or
    /// else the last that was tried.
    pub(super) fn expect_hang(
        &mut self,
        rows: u64,
        capacities: &Capacities,
    ) -> Result<Option<Rc<Ran>>, Stop> {
        if !self.predictor.hangs(rows, capacities) {
            return Ok(None);
        }
        let mut ran = self.run(rows, capacities, false)?;
        let is_racy = has_races(&self.model.process);
        let chances = if is_racy { CHANCES } else { 1 };
        for _ in 1..chances {
            if !ran.run.hung {
                ran = self.run(rows, capacities, true)?;
            }
        }
        Ok(Some(ran))
    }
}

/// Whether the schedule can decide if a process hangs.
fn has_races(process: &Process) -> bool {
    let mut selects = false;
    for node in process.nodes() {
        node.each_step(|step| {
            selects |= matches!(step, Step::Select { arms, .. } if arms.len() > 1)
        });
    }
    let has_several_threads = |node: usize| {
        process.nodes()[node].threads > 1 || process.wiring(node).launch == Launch::Spawned
    };
    let is_shared =
        |copy: usize| process.readers(copy).len() > 1 || process.queue_of(copy).writers.len() > 1;
    selects
        || (0..process.nodes().len()).any(has_several_threads)
        || (0..process.copies().len()).any(is_shared)
}
