//! The course of a probe: learn from runs, make a model, try it, and mend it until it holds.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Duration, Instant};

use forebay::record::Outcome;
use forebay_engine::{Budget, Finding, Verdict, check_with};
use forebay_model::words::{count, name};
use forebay_model::{Process, Wait};
use forebay_read::recording::{HiddenWait, Model, Pipe, Sample, Site, Study};

use super::answer::{Confirmation, Note, Probed, Purpose};
use super::confirm::confirm;
use super::explain::{Explainer, unexplained, waits_of};
use super::plan::{Capacities, Plan, all_tight};
use super::predict::Predictor;
use super::runner::{ROWS, Ran, Runner};
use super::stop::{Error, Stop};
use super::trials::{Trials, has_races};

/// The models that are tried, each with what the one before brought to light.
const MOST_MODELS: usize = 8;
/// The room for each row of input, tried in turn on a program that hangs as it is.
const ROOM_FOR_A_ROW: [u64; 2] = [2, 32];
/// The search for hidden waits ends after this time, and that of so many of the longest run.
const TIME_TO_EXPLAIN: Duration = Duration::from_secs(30);
const RUNS_TO_EXPLAIN: u32 = 20;

struct Inquiry<'a> {
    runner: Runner<'a>,
    title: String,
    sizes: Vec<u64>,
    budget: Budget,
    /// The runs that finished. The first are one of each size.
    finished: Vec<Rc<Ran>>,
    waits: Vec<HiddenWait>,
    /// The smallest run that hung as it is written.
    hung: Option<Rc<Ran>>,
    /// The latest.
    model: Option<Model>,
    notes: Vec<Note>,
}

pub(super) fn inquire(
    runner: Runner<'_>,
    title: &str,
    sizes: &[u64],
    budget: Budget,
    confirms: bool,
) -> Result<Probed, Error> {
    let mut inquiry = Inquiry {
        runner,
        title: title.into(),
        sizes: sizes.into(),
        budget,
        finished: Vec::new(),
        waits: Vec::new(),
        hung: None,
        model: None,
        notes: Vec::new(),
    };
    let mut confirmation = None;
    let mut found = inquiry.learn().and_then(|()| inquiry.refine());
    if confirms {
        found = found.and_then(|finding| inquiry.confirm(finding, &mut confirmation));
    }
    let (finding, reasons) = match found {
        Ok(finding) => (Some(finding), Vec::new()),
        Err(Stop::Doubt(reasons)) => (None, reasons),
        Err(Stop::Error(error)) => return Err(error),
    };
    Ok(Probed {
        confirmation,
        ..inquiry.conclude(finding, reasons)
    })
}

impl Inquiry<'_> {
    /// Gets a run that finishes at each size.
    fn learn(&mut self) -> Result<(), Stop> {
        for rows in self.sizes.clone() {
            let roomy = ROOM_FOR_A_ROW.map(|room| Plan::roomy(rows, rows.saturating_mul(room)));
            let mut plans = [Plan::as_written(rows)]
                .into_iter()
                .chain(roomy)
                .skip(self.hung.iter().len());
            loop {
                let Some(plan) = plans.next() else {
                    return Err(Stop::doubt(
                        "it hangs with room for every row too, so no capacity cures it",
                    ));
                };
                let ran = self.runner.once(&plan)?;
                if !ran.run.hung {
                    self.finished.push(ran);
                    break;
                }
                self.hung.get_or_insert(ran);
            }
        }
        let totals = Vec::from_iter(
            self.finished
                .iter()
                .map(|ran| ran.recording.sent().iter().sum::<u64>()),
        );
        let sheds = |ran: &Rc<Ran>| {
            let mut made = ran
                .recording
                .actors
                .iter()
                .flat_map(|actor| ran.recording.history(actor));
            made.any(|call| call.act.is_sending() && call.outcome != Outcome::Done)
        };
        if totals.iter().all(|&total| total == totals[0]) && !self.finished.iter().any(sheds) {
            let message = format!(
                "{} sent {} at every size",
                name(&self.title),
                count(totals[0], "row")
            );
            let help = format!("`{ROWS}` must set how many rows go through the recorded channels");
            return Err(self.runner.error(message, help).into());
        }
        // Backpressure shows what plenty of room hides: a select's other arms, a pool's other workers.
        let (samples, rows) = (self.samples(), self.sizes[self.sizes.len() - 1]);
        let study = Study::new(&samples)?;
        let tight = all_tight(study.pipes());
        let ran = self
            .runner
            .once(&Plan::tightened(rows, study.pipes(), &tight))?;
        self.keep([ran]);
        Ok(())
    }

    fn samples(&self) -> Vec<Sample> {
        let sample = |ran: &Rc<Ran>| Sample {
            rows: ran.run.rows,
            recording: ran.recording.clone(),
        };
        self.finished.iter().map(sample).collect()
    }

    /// Adds those that finished at one of the sizes, and are new.
    fn keep(&mut self, runs: impl IntoIterator<Item = Rc<Ran>>) {
        for ran in runs
            .into_iter()
            .filter(|ran| !ran.run.hung && self.sizes.contains(&ran.run.rows))
        {
            if !self.finished.iter().any(|own| Rc::ptr_eq(own, &ran)) {
                self.finished.push(ran);
            }
        }
    }

    /// The finding of a model that has passed its trials, and that explains their runs too.
    fn refine(&mut self) -> Result<Finding, Stop> {
        let deadline = Instant::now() + TIME_TO_EXPLAIN + self.runner.longest_run * RUNS_TO_EXPLAIN;
        let mut last: Option<Result<Finding, Stop>> = None;
        for _ in 0..MOST_MODELS {
            let samples = self.samples();
            let study = Study::new(&samples)?;
            let model = match study.model(&self.title, &self.waits) {
                Ok(model) => model,
                Err(gap) => return Err(last.and_then(Result::err).unwrap_or(gap.into())),
            };
            let is_same = self
                .model
                .as_ref()
                .is_some_and(|own| own.process.draft() == model.process.draft());
            if let (true, Some(last)) = (is_same, last.take()) {
                return last;
            }
            self.notes.clear();
            let tried = self.try_model(&study, &samples, &model, deadline);
            self.model = Some(model);
            last = Some(tried?);
        }
        Err(last
            .and_then(Result::err)
            .unwrap_or_else(|| Stop::doubt("each run showed something new")))
    }

    /// The inner error stands unless the runs that were made, or the waits that were found, change the model.
    fn try_model(
        &mut self,
        study: &Study<'_>,
        samples: &[Sample],
        model: &Model,
        deadline: Instant,
    ) -> Result<Result<Finding, Stop>, Stop> {
        let predictor = Predictor {
            process: &model.process,
            pipes: study.pipes(),
            budget: self.budget,
        };
        let mut finding = check_with(&model.process, self.budget, &mut |_| {
            ControlFlow::Continue(())
        });
        let mut trials = Trials {
            runner: &mut self.runner,
            model,
            predictor: &predictor,
            finished: Vec::new(),
        };
        let (smallest, largest) = (&samples[0], &samples[self.sizes.len() - 1]);
        let mut enough = Vec::new();
        for sample in [largest, smallest] {
            let ample = ample(&predictor, sample);
            if predictor.hangs(sample.rows, &ample) {
                let told = format!(
                    "the model hangs with {} whatever its capacities, but the program finished",
                    count(sample.rows, "row")
                );
                return Ok(Err(Stop::doubt(told)));
            }
            let all = predictor.tightest(sample.rows, &ample)?;
            if let Some(hung) = trials.with_just_enough(sample.rows, &all, &ample)? {
                let finished = trials.finished;
                let samples = &samples[..self.sizes.len()];
                let found = Explainer {
                    runner: &mut self.runner,
                    study,
                    samples,
                    deadline,
                }
                .explain(&hung)?;
                self.waits.extend(
                    found
                        .into_iter()
                        .filter(|own| !self.waits.contains(own))
                        .collect::<Vec<_>>(),
                );
                self.keep(finished);
                if hung.run.purpose == Purpose::AsWritten {
                    self.hung.get_or_insert(Rc::clone(&hung));
                }
                return Ok(Err(unexplained(study, &hung)));
            } else if finding.verdict == Verdict::Safe {
                trials.has_margin(&all)?;
            }
            enough.push((sample.rows, all[0].clone()));
        }
        let mut expected = Vec::new();
        if let Some(hang) = &finding.hang {
            let hanging = hang.witness.sizes().values().copied().max().unwrap_or(0);
            finding.hangs_from = finding
                .hangs_from
                .or_else(|| predictor.onset(finding.safe_below, hanging));
            for (rows, capacities) in &enough {
                expected.extend(trials.with_too_little(*rows, capacities)?);
            }
            if let Some(rows) = finding.hangs_from.filter(|&rows| rows <= largest.rows) {
                expected.extend(trials.expect_hang(rows + model.slack, &predictor.as_written())?);
            }
        }
        let finished = trials.finished;
        self.keep(finished);
        Ok(self.judge(model, finding, &expected))
    }

    /// `expected` are the runs that the model said could hang.
    fn judge(
        &mut self,
        model: &Model,
        finding: Finding,
        expected: &[Rc<Ran>],
    ) -> Result<Finding, Stop> {
        if finding.verdict == Verdict::Unknown {
            return Err(Stop::doubt(format!(
                "its model passed the trials, but was proved safe only below {}",
                count(finding.safe_below, "row")
            )));
        }
        match expected.iter().find(|ran| !ran.run.hung) {
            Some(_) if model.leaves_to_data => self.note("the data decides part of its work, and the runs' own data did not hang it as early as the worst would"),
            Some(_) if has_races(&model.process) => self.note("the hang depends on the schedule, and some trials that could have shown it did not"),
            Some(ran) => return Err(Stop::doubt(format!("the model hangs with {}, but the program finished", ran.run))),
            None if finding.hang.is_some() && expected.is_empty() => self.note("no run was large enough to try the hang"),
            None => {}
        }
        if finding
            .hangs_from
            .is_some_and(|rows| rows > finding.safe_below)
        {
            let proved = count(finding.safe_below, "row");
            self.note(format!("that is the least size that a search found to hang the model, which is proved safe only below {proved}"));
        }
        if model.slack > 0 {
            self.note(format!(
                "the model follows the runs to within {}",
                count(model.slack, "row")
            ));
        }
        Ok(finding)
    }

    fn note(&mut self, message: impl Into<String>) {
        self.notes.push(Note::new(message, None));
    }

    fn confirm(
        &mut self,
        mut finding: Finding,
        confirmation: &mut Option<Confirmation>,
    ) -> Result<Finding, Stop> {
        let Some((predicted, model)) = finding.hangs_from.zip(self.model.as_ref()) else {
            return Ok(finding);
        };
        let (seen, least) = confirm(&mut self.runner, predicted)?;
        *confirmation = Some(seen);
        if least.is_none() && !model.leaves_to_data && !has_races(&model.process) {
            return Err(Stop::doubt(format!(
                "the model hangs from {}, but the program finished there",
                count(predicted, "row")
            )));
        } else if least.is_some_and(|least| least != predicted) {
            self.note(format!(
                "the model alone hangs from {}",
                count(predicted, "row")
            ));
        }
        finding.hangs_from = if seen == Confirmation::Earlier {
            None
        } else {
            least.or(Some(predicted))
        };
        Ok(finding)
    }

    fn conclude(mut self, mut finding: Option<Finding>, mut reasons: Vec<Note>) -> Probed {
        let as_written = self
            .runner
            .runs
            .iter()
            .filter(|run| run.hung && run.purpose == Purpose::AsWritten);
        let hung_at = as_written.map(|run| run.rows).min();
        // What the program did counts for more than what its model says.
        let accounts_for = |own: &Finding, rows: u64| {
            own.hang.is_some() && own.hangs_from.is_none_or(|from| from <= rows)
        };
        finding = finding.filter(|own| hung_at.is_none_or(|rows| accounts_for(own, rows)));
        if let (None, Some(hung)) = (&finding, &self.hung) {
            self.notes = std::mem::replace(&mut reasons, waits_of(&hung.recording));
        }
        let verdict = match &finding {
            Some(own) if own.verdict == Verdict::Safe => Verdict::Safe,
            None if hung_at.is_none() => Verdict::Unknown,
            _ => Verdict::MayHang,
        };
        if let Some(own) = &mut finding {
            own.verdict = verdict;
            self.notes.extend(self.waits.iter().map(told_of));
        }
        Probed {
            verdict,
            hangs_from: finding.as_ref().and_then(|own| own.hangs_from),
            hung_at,
            model: self
                .model
                .map(|model| at_its_waits(model, finding.as_ref())),
            finding,
            reasons,
            notes: self.notes,
            confirmation: None,
            runs: self.runner.runs,
        }
    }
}

/// The program's own capacities or, where the model hangs with those, room for every row.
fn ample(predictor: &Predictor<'_>, sample: &Sample) -> Capacities {
    let own = predictor.as_written();
    if !predictor.hangs(sample.rows, &own) {
        return own;
    }
    let room = sample
        .recording
        .sent()
        .into_iter()
        .fold(sample.rows, u64::max)
        * ROOM_FOR_A_ROW[0];
    let widened = |(pipe, own): (&Pipe, Option<u64>)| {
        own.map(|own| pipe.ordinal.map_or(own, |_| own.max(room)))
    };
    predictor.pipes.iter().zip(own).map(widened).collect()
}

fn told_of(wait: &HiddenWait) -> Note {
    let told = match wait {
        HiddenWait::For { crew, .. } => format!(
            "trials showed that {} waits for another thread outside the channels, as in a join",
            name(crew)
        ),
        HiddenWait::Turns { crew, at_once } => format!(
            "trials showed that only {at_once} of {} work at a time",
            name(crew)
        ),
    };
    Note::new(told, None)
}

/// The process, with each node that is in the hang placed at the call in which it waits.
fn at_its_waits(model: Model, finding: Option<&Finding>) -> Process {
    let (process, mut draft) = (&model.process, model.process.to_draft());
    for blocked in finding
        .and_then(|own| own.hang.as_ref())
        .iter()
        .flat_map(|hang| &hang.blocked)
    {
        let (copy, sends) = match blocked.on {
            Wait::Send { copy, .. } => (copy, true),
            Wait::Receive { copy } => (copy, false),
            _ => continue,
        };
        let node = &mut draft.nodes[blocked.node];
        let key = (
            node.name.clone(),
            process.queue_of(copy).name.clone(),
            sends,
        );
        node.place = model.sites.get(&key).map(Site::place).or(node.place.take());
    }
    draft.build().unwrap_or(model.process)
}
