//! Tries a model against the program, with capacities at which backpressure bites at small sizes.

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

/// A hang that depends on the schedule gets so many chances.
const CHANCES: usize = 3;
/// A capacity that is to hang lies one part in so many below the least that does not.
const MARGIN: u64 = 2_000;

pub(super) struct Trials<'a, 'r> {
    pub(super) runner: &'a mut Runner<'r>,
    pub(super) model: &'a Model,
    pub(super) predictor: &'a Predictor<'a>,
    /// The runs that finished, from which more can be learned.
    pub(super) finished: Vec<Rc<Ran>>,
}

impl Trials<'_, '_> {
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

    /// Runs the program with just the room that the model needs. Gives a run that hung in spite of it.
    pub(super) fn with_just_enough(
        &mut self,
        rows: u64,
        all: &[Capacities],
        ample: &Capacities,
    ) -> Result<Option<Rc<Ran>>, Stop> {
        for capacities in all {
            let eased = capacities.iter().zip(ample);
            let eased = eased.map(|(own, &most)| own.map(|own| own + self.model.slack).min(most));
            let eased = Vec::from_iter(eased);
            if self.run(rows, capacities, false)?.run.hung {
                let ran = self.run(rows, &eased, false)?;
                if ran.run.hung {
                    return Ok(Some(ran));
                }
            }
        }
        Ok(None)
    }

    /// Fails if a proof would rest on a count that the model has only roughly.
    pub(super) fn has_margin(&self, all: &[Capacities]) -> Result<(), Stop> {
        let close = |capacities: &Capacities| {
            let mut pipes = self.predictor.pipes.iter().zip(capacities);
            let found = pipes.find(|(pipe, own)| {
                **own > Some(pipe.tightest) && own.map(|own| own + self.model.slack) > pipe.capacity
            });
            found.map(|(pipe, _)| pipe)
        };
        let Some(pipe) = all
            .iter()
            .map(close)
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

    /// Runs the program with a little less room than the model needs. Gives the last run, if the
    /// model predicts a hang there.
    pub(super) fn with_too_little(
        &mut self,
        rows: u64,
        enough: &Capacities,
    ) -> Result<Option<Rc<Ran>>, Stop> {
        let pipes = self.predictor.pipes;
        let spare = |pipe: usize| enough[pipe].map_or(0, |own| own - pipes[pipe].tightest);
        let Some(widest) = (0..pipes.len()).max_by_key(|&pipe| spare(pipe)) else {
            return Ok(None);
        };
        let mut capacities = enough.clone();
        let less = spare(widest).min(1 + self.model.slack + spare(widest) / MARGIN);
        capacities[widest] = enough[widest].map(|own| own - less);
        self.expect_hang(rows, &capacities)
    }

    /// Gives the last run, if the model predicts a hang there.
    pub(super) fn expect_hang(
        &mut self,
        rows: u64,
        capacities: &Capacities,
    ) -> Result<Option<Rc<Ran>>, Stop> {
        if !self.predictor.hangs(rows, capacities) {
            return Ok(None);
        }
        let mut ran = self.run(rows, capacities, false)?;
        for _ in 1..if has_races(&self.model.process) {
            CHANCES
        } else {
            1
        } {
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
    let is_crowd = |node: usize| {
        process.nodes()[node].threads > 1 || process.wiring(node).launch == Launch::Spawned
    };
    let is_shared =
        |copy: usize| process.readers(copy).len() > 1 || process.queue_of(copy).writers.len() > 1;
    selects
        || (0..process.nodes().len()).any(is_crowd)
        || (0..process.copies().len()).any(is_shared)
}
