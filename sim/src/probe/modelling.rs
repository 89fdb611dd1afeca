//! From small recorded runs to a model: learn, try it on the program, and mend it until it holds.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Duration, Instant};

use forebay::record::Outcome;
use forebay_engine::{Budget, Finding, Verdict, check_with};
use forebay_model::words::{count, name};
use forebay_model::{Process, Wait};
use forebay_read::recording::{HiddenWait, Model, Pipe, Sample, Site, Study};

use super::answer::Note;
use super::blocked::{Blocked, WaitKind};
use super::explain::{Explainer, unexplained};
use super::plan::{Capacities, Plan, all_tight};
use super::predict::Predictor;
use super::runner::{ROWS, Ran, Runner};
use super::stop::Stop;
use super::trials::Trials;

/// The models that are tried, each with what the one before brought to light.
const MOST_MODELS: usize = 8;
/// The room for each row of input, tried in turn on a program that hangs as it is.
const ROOM_FOR_A_ROW: [u64; 2] = [2, 32];

/// What a model is made from.
pub(super) struct Brief {
    pub(super) title: String,
    pub(super) sizes: Vec<u64>,
    pub(super) budget: Budget,
    /// Sizes at which the program has finished, each with the most room that any channel had.
    pub(super) finished: Vec<(u64, u64)>,
}

pub(super) struct Modelled {
    /// The latest, even if it did not hold.
    pub(super) process: Option<Process>,
    /// That of a model which held. It is safe, or hangs from some size.
    pub(super) finding: Option<Finding>,
    pub(super) notes: Vec<Note>,
    /// The waits of a trial that hung on a lock, which the model can only tell as a join.
    pub(super) at_a_lock: Vec<Blocked>,
}

struct Modeller<'a, 'r> {
    runner: &'a mut Runner<'r>,
    brief: &'a Brief,
    /// The runs that finished. The first are one of each size.
    finished: Vec<Rc<Ran>>,
    waits: Vec<HiddenWait>,
    /// The waits of the trial that brought the last of those to light.
    hidden: Vec<Blocked>,
    /// The latest.
    model: Option<Model>,
    notes: Vec<Note>,
}

impl Brief {
    /// Scales the sizes down, if they go beyond what may be run.
    pub(super) fn fit_below(&mut self, most: u64) {
        if let Some(largest) = self.sizes.last().copied().filter(|&largest| largest > most) {
            let scaled =
                |rows: &u64| (u128::from(*rows) * u128::from(most) / u128::from(largest)) as u64;
            self.sizes = self.sizes.iter().map(scaled).collect();
        }
    }
}

pub(super) fn model(runner: &mut Runner<'_>, brief: &Brief) -> Result<Modelled, Stop> {
    let mut modeller = Modeller {
        runner,
        brief,
        finished: Vec::new(),
        waits: Vec::new(),
        hidden: Vec::new(),
        model: None,
        notes: Vec::new(),
    };
    let (finding, notes) = match modeller.learn().and_then(|()| modeller.refine()) {
        Ok(finding) => {
            modeller.notes.extend(
                modeller
                    .waits
                    .iter()
                    .map(|wait| told_of(wait, &modeller.hidden)),
            );
            (Some(finding), modeller.notes)
        }
        Err(Stop::Doubt(mut reasons)) => {
            reasons[0].message.insert_str(0, "it has no model, since ");
            (None, reasons)
        }
        Err(other) => return Err(other),
    };
    let at_a_lock = if has_lock(&modeller.hidden) {
        modeller.hidden
    } else {
        Vec::new()
    };
    Ok(Modelled {
        process: modeller
            .model
            .map(|model| at_its_waits(model, finding.as_ref())),
        finding,
        notes,
        at_a_lock,
    })
}

impl Modeller<'_, '_> {
    /// Gets a run that finishes at each size.
    fn learn(&mut self) -> Result<(), Stop> {
        let mut has_hung = false;
        for &rows in &self.brief.sizes {
            let roomy = ROOM_FOR_A_ROW.map(|room| Plan::roomy(rows, rows.saturating_mul(room)));
            let mut plans = [Plan::as_written(rows)]
                .into_iter()
                .chain(roomy)
                .skip(usize::from(has_hung));
            loop {
                let Some(plan) = plans.next() else {
                    return Err(Stop::doubt("it hangs with room for every row too"));
                };
                let ran = self.runner.once(&plan)?;
                if !ran.run.hung {
                    self.finished.push(ran);
                    break;
                }
                has_hung = true;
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
            let sent = count(totals[0], "row");
            return Err(Stop::doubt(format!(
                "it sent {sent} through its recorded channels whatever `{ROWS}` was"
            )));
        }
        // Backpressure shows what plenty of room hides: a select's other arms, a pool's other workers.
        let (samples, rows) = (self.samples(), self.brief.sizes[self.brief.sizes.len() - 1]);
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
            .filter(|ran| !ran.run.hung && self.brief.sizes.contains(&ran.run.rows))
        {
            if !self.finished.iter().any(|kept| Rc::ptr_eq(kept, &ran)) {
                self.finished.push(ran);
            }
        }
    }

    /// The finding of a model that has passed its trials, and that explains their runs too.
    fn refine(&mut self) -> Result<Finding, Stop> {
        // The search for hidden waits gets as long as one run does.
        let deadline = Instant::now() + self.runner.timeout.min(Duration::from_secs(3_600));
        let mut last: Option<Result<Finding, Stop>> = None;
        for _ in 0..MOST_MODELS {
            let samples = self.samples();
            let study = Study::new(&samples)?;
            let model = match study.model(&self.brief.title, &self.waits) {
                Ok(model) => model,
                Err(gap) => return Err(last.and_then(Result::err).unwrap_or(gap.into())),
            };
            let is_same = self
                .model
                .as_ref()
                .is_some_and(|latest| latest.process.draft() == model.process.draft());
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
            budget: self.brief.budget,
        };
        let mut finding = check_with(&model.process, self.brief.budget, &mut |_| {
            ControlFlow::Continue(())
        });
        // A program that bounds its own need, as by a window, looks at small sizes like one that does not.
        let is_belied = |&&(rows, room): &&(u64, u64)| {
            let room = room.saturating_mul(2).saturating_add(model.slack);
            predictor.hangs(
                rows,
                &predictor
                    .as_written()
                    .iter()
                    .map(|bound| bound.map(|capacity| capacity.min(room)))
                    .collect(),
            )
        };
        let belying = self.brief.finished.iter().find(is_belied);
        let mut trials = Trials {
            runner: self.runner,
            model,
            predictor: &predictor,
            finished: Vec::new(),
        };
        let (smallest, largest) = (&samples[0], &samples[self.brief.sizes.len() - 1]);
        let mut enough = Vec::new();
        for sample in [largest, smallest] {
            let ample = ample(&predictor, sample);
            if predictor.hangs(sample.rows, &ample) {
                let told = format!(
                    "one made from its runs hangs with {} whatever its capacities, but the program finished",
                    count(sample.rows, "row")
                );
                return Ok(Err(Stop::doubt(told)));
            }
            let all = predictor.tightest(sample.rows, &ample)?;
            if let Some(hung) = trials.with_just_enough(sample.rows, &all, &ample)? {
                let finished = trials.finished;
                let samples = &samples[..self.brief.sizes.len()];
                let found = Explainer {
                    runner: self.runner,
                    study,
                    samples,
                    deadline,
                }
                .explain(&hung)?;
                self.waits.extend(
                    found
                        .into_iter()
                        .filter(|hidden_wait| !self.waits.contains(hidden_wait))
                        .collect::<Vec<_>>(),
                );
                self.keep(finished);
                self.hidden = hung.blocked();
                return Ok(Err(unexplained(study, &hung)));
            } else if finding.verdict == Verdict::Safe {
                trials.require_margin(&all)?;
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
        let lowest = self
            .brief
            .finished
            .first()
            .filter(|finished| finding.hangs_from.is_some_and(|from| from <= finished.0));
        if let Some((rows, _)) = belying.or(lowest) {
            let told = format!(
                "one made from small runs hangs where the program finished, with {}",
                count(*rows, "row")
            );
            return Ok(Err(Stop::doubt(told)));
        }
        Ok(self.judge(model, finding, &expected))
    }

    /// `expected` are the runs that the model said could hang.
    fn judge(
        &mut self,
        model: &Model,
        finding: Finding,
        expected: &[Rc<Ran>],
    ) -> Result<Finding, Stop> {
        if finding.verdict != Verdict::Safe && finding.hangs_from.is_none() {
            return Err(Stop::doubt(format!(
                "the one that passed the trials was proved safe only below {}",
                count(finding.safe_below, "row")
            )));
        }
        match expected.iter().find(|ran| !ran.run.hung) {
            Some(ran) => {
                return Err(Stop::doubt(format!(
                    "one made from its runs hangs with {}, but the program finished",
                    ran.run
                )));
            }
            None if finding.hang.is_some() && model.leaves_to_data => self.note(
                "the data decides part of its work, and the model's hang is that of the worst data",
            ),
            None if finding.hang.is_some() && expected.is_empty() => {
                self.note("no run was large enough to try the hang")
            }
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
}

/// The program's own capacities or, where the model hangs with those, room for every row.
fn ample(predictor: &Predictor<'_>, sample: &Sample) -> Capacities {
    let as_written = predictor.as_written();
    if !predictor.hangs(sample.rows, &as_written) {
        return as_written;
    }
    let room = sample
        .recording
        .sent()
        .into_iter()
        .fold(sample.rows, u64::max)
        * ROOM_FOR_A_ROW[0];
    let widened = |(pipe, written): (&Pipe, Option<u64>)| {
        written.map(|capacity| pipe.ordinal.map_or(capacity, |_| capacity.max(room)))
    };
    predictor
        .pipes
        .iter()
        .zip(as_written)
        .map(widened)
        .collect()
}

fn has_lock(waits: &[Blocked]) -> bool {
    waits
        .iter()
        .any(|blocked| matches!(blocked.on, WaitKind::Lock | WaitKind::Permits))
}

/// `seen` are the waits of a trial in which it stood still.
fn told_of(wait: &HiddenWait, seen: &[Blocked]) -> Note {
    let how = match seen.iter().any(|blocked| blocked.on == WaitKind::Join) {
        _ if has_lock(seen) => "for a lock that another thread holds",
        true => "for another thread, in a join",
        false => "for another thread outside the channels",
    };
    let told = match wait {
        HiddenWait::For { crew, .. } => format!("trials showed that {} waits {how}", name(crew)),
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
        .and_then(|finding| finding.hang.as_ref())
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
