//! The course of a probe. What the program did always counts for more than what a model says.
//!
//! 1. `growth` runs it as written at growing sizes, and then on one core. A hang there is bisected.
//! 2. `squeeze` and `doubts` look for whatever heads for a bound beyond those sizes.
//! 3. If it is recorded, `modelling` takes it to any size.

use std::rc::Rc;

use forebay::record::Sort;
use forebay_engine::Finding;
use forebay_model::words::count;

use super::advice::usual_cure;
use super::answer::{Confirmation, Cure, Note, Probed, Purpose, Verdict};
use super::blocked::{Blocked, is_deadlock};
use super::cure::try_room;
use super::doubts::{growing_threads, idle_channels, sized_by_the_input};
use super::growth::{Growth, Reach, bisect, confirm};
use super::modelling::{Brief, model};
use super::plan::Plan;
use super::runner::{Onset, Ran, Runner};
use super::running::End;
use super::squeeze::{Need, squeeze};
use super::stop::{Error, Stop};
use super::system::pipe_sizes;

/// A model that is off by more than one part in so many is not of the hang that was seen.
const NEAR: u64 = 20;
const MUST_END: &str = "it ended at no size; a program must exit once it has done its rows, or a hang cannot be told from its staying up";

pub(super) struct Inquiry<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) reach: Reach,
    pub(super) brief: Brief,
    pub(super) confirms: bool,
    pub(super) probed: Probed,
    /// See [`Modelled`](super::modelling::Modelled).
    pub(super) at_a_lock: Vec<Blocked>,
}

impl Inquiry<'_> {
    pub(super) fn answer(mut self) -> Result<Probed, Error> {
        match self.pursue() {
            Ok(()) => {}
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Doubt(reasons)) => self.probed.reasons.extend(reasons),
            Err(Stop::Stopped) => self
                .probed
                .reasons
                .push(Note::new("the probe was stopped", None)),
        }
        let (mut probed, runs) = (self.probed, self.runner.runs);
        let finished = runs
            .iter()
            .filter(|run| run.finished && run.purpose == Purpose::AsWritten);
        probed.largest_finished = finished.map(|run| run.rows).max();
        probed.verdict = match probed.hung_at.or(probed.hangs_from) {
            Some(_) => Verdict::MayHang,
            None if probed.reasons.is_empty() => Verdict::Passed,
            None => Verdict::Unknown,
        };
        probed
            .finding
            .take_if(|_| probed.verdict == Verdict::Unknown);
        Ok(Probed { runs, ..probed })
    }

    fn note(&mut self, message: impl Into<String>) {
        self.probed.notes.push(Note::new(message, None));
    }

    fn pursue(&mut self) -> Result<(), Stop> {
        let growth = Growth::of(&mut self.runner, self.reach)?;
        let below = growth.largest();
        if let Some(last) = growth.last.clone() {
            match (last.seen.end, below) {
                (End::Hung, _) => return self.explain(Onset { hung: last, below }),
                (End::TimedOut, _) => return Err(self.undecided(&last, below.is_none())),
                (_, None) => {
                    let error = Error::new(
                        format!("{} {}", self.runner.program(), last.ending()),
                        "it must succeed at small sizes",
                    );
                    return Err(Error {
                        output: last.seen.output.clone(),
                        ..error
                    }
                    .into());
                }
                _ => {
                    let said = last
                        .seen
                        .output
                        .last()
                        .map(|line| format!(", and last printed: {line}"));
                    self.note(format!(
                        "it {}, which ended the growth{}",
                        last.ending(),
                        said.unwrap_or_default()
                    ));
                }
            }
        }
        let rungs = growth.rungs();
        if let Some(onset) = self.on_one_core(&rungs)? {
            return self.explain(onset);
        }
        let channels = self.seek_bounds(&growth, &rungs)?;
        self.brief.finished = below
            .map(|rows| (rows, u64::MAX))
            .into_iter()
            .chain(channels.met)
            .collect();
        let top = growth.finished.last().expect("the first run finished");
        self.brief.fit_below(top.run.rows);
        let predicted = self.infer(top)?;
        if let Some(onset) = self.runner.onset() {
            // It hangs only at some sizes, or on some schedules.
            let onset = bisect(&mut self.runner, onset, predicted)?;
            return self.report(onset);
        } else if let Some(predicted) = predicted {
            self.predict(predicted, below, &channels)?;
        }
        // A model that is safe has not seen whatever failed.
        if growth.last.is_some() && self.probed.hangs_from.is_none() {
            self.probed.finding = None;
        }
        Ok(())
    }

    /// Why a run that timed out gives `unknown`.
    fn undecided(&mut self, ran: &Ran, is_first: bool) -> Stop {
        self.probed.blocked = ran.blocked();
        let mut reasons = vec![format!("it {}; `--timeout` sets that time", ran.ending())];
        reasons.extend(
            ran.seen
                .scene
                .is_partial
                .then(|| "this system does not show what its threads wait for".into()),
        );
        reasons.extend(is_first.then(|| MUST_END.into()));
        Stop::Doubt(
            reasons
                .into_iter()
                .map(|told| Note::new(told, None))
                .collect(),
        )
    }

    /// Runtimes size their pools by the cores, so a small container can hang where this machine does not.
    fn on_one_core(&mut self, rungs: &[u64]) -> Result<Option<Onset>, Stop> {
        let has_several = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        let mut below = None;
        for &rows in rungs
            .iter()
            .filter(|_| has_several && cfg!(target_os = "linux"))
        {
            let ran = self.runner.run(&Plan::plain(rows, Purpose::OneCore))?;
            match ran.seen.end {
                End::Hung => return Ok(Some(Onset { hung: ran, below })),
                End::TimedOut => return Err(self.undecided(&ran, false)),
                End::Finished if self.reach.affords_more_than(self.runner.cost(&ran)) => {
                    below = Some(rows)
                }
                End::Finished => break,
                _ => {
                    self.note(format!("it {}", ran.ending()));
                    break;
                }
            }
        }
        Ok(None)
    }

    /// Notes each reason to doubt the sizes beyond, and gives what the channels need.
    fn seek_bounds(&mut self, growth: &Growth, rungs: &[u64]) -> Result<Need, Stop> {
        let made = growth
            .finished
            .iter()
            .flat_map(|ran| &ran.recording.channels);
        let bounded = made.filter(|made| matches!(made.sort, Sort::Channel | Sort::Semaphore));
        let widest = bounded.filter_map(|made| made.capacity).max().unwrap_or(0);
        let spared = sized_by_the_input(growth);
        let channels = squeeze(
            &mut self.runner,
            rungs,
            self.reach,
            1..widest,
            &|rows, most| Plan::small_channels(rows, most, &spared),
        )?;
        let has_pipes = growth.finished.iter().any(|ran| ran.seen.usage.has_pipes);
        let rooms = if has_pipes { pipe_sizes() } else { 0..0 };
        let pipes = squeeze(
            &mut self.runner,
            rungs,
            self.reach,
            rooms,
            &Plan::small_pipes,
        )?;
        for (need, what) in [(&channels, "channel"), (&pipes, "pipe")] {
            if let Some(ran) = &need.growing {
                let told = match ran.run.hung {
                    true => format!(
                        "what a {what} must hold grows with the rows: it {}",
                        ran.ending()
                    ),
                    false => format!("a trial did not pass: it {}", ran.ending()),
                };
                self.probed.reasons.push(Note::new(told, None));
                self.probed.blocked = ran.blocked();
                self.probed.cures =
                    Vec::from_iter(usual_cure(&self.probed.blocked).map(Cure::untried));
            }
        }
        self.probed.reasons.extend(idle_channels(growth));
        self.probed
            .reasons
            .extend(growing_threads(&mut self.runner, growth)?);
        Ok(channels)
    }

    /// Makes a model, if this run was recorded. Gives the size from which that hangs.
    fn infer(&mut self, ran: &Ran) -> Result<Option<u64>, Stop> {
        if ran.recording.channels.is_empty() && ran.fault.is_none() {
            return Ok(None);
        }
        let modelled = model(&mut self.runner, &self.brief)?;
        (self.probed.model, self.probed.finding) = (modelled.process, modelled.finding);
        self.probed.notes.extend(modelled.notes);
        self.at_a_lock = modelled.at_a_lock;
        Ok(self
            .probed
            .finding
            .as_ref()
            .and_then(|finding| finding.hangs_from))
    }

    /// Takes up a model's hang beyond the sizes that were run.
    fn predict(&mut self, predicted: u64, below: Option<u64>, channels: &Need) -> Result<(), Stop> {
        let confirmed = self
            .confirms
            .then(|| confirm(&mut self.runner, predicted, below))
            .transpose()?;
        match confirmed {
            Some(Ok(onset)) => {
                self.probed.confirmation = Some(Confirmation::Hung);
                return self.report(onset);
            }
            Some(Err(ran)) if ran.has_passed() => {
                self.probed.confirmation = Some(Confirmation::Finished);
                return Err(Stop::doubt(format!(
                    "its model hangs from {}, but it {}",
                    count(predicted, "row"),
                    ran.ending()
                )));
            }
            Some(Err(ran)) => self.note(format!(
                "the prediction could not be confirmed: it {}",
                ran.ending()
            )),
            None => {}
        }
        self.probed.hangs_from = Some(predicted);
        (self.probed.reasons, self.probed.blocked) =
            (Vec::new(), std::mem::take(&mut self.at_a_lock));
        self.probed.cures = Vec::from_iter(usual_cure(&self.probed.blocked).map(Cure::untried));
        if let Some(hung) = channels.lacking.as_ref().filter(|ran| ran.run.hung) {
            self.probed
                .cures
                .extend(try_room(&mut self.runner, hung, &hung.plan)?);
        }
        Ok(())
    }

    /// Finds the least size of a hang that was seen.
    fn explain(&mut self, mut onset: Onset) -> Result<(), Stop> {
        let first = Rc::clone(&onset.hung);
        if onset.below.is_none() {
            onset = bisect(&mut self.runner, onset, Some(0))?;
            let has_ended = self.runner.runs.iter().any(|run| run.finished);
            // Go's own word for a hang leaves no scene.
            if !has_ended && !first.seen.scene.threads.is_empty() && !is_deadlock(&first.blocked())
            {
                self.probed.blocked = first.blocked();
                return Err(Stop::doubt(MUST_END));
            }
        }
        // If the probe is stopped from here on, this much is known.
        (self.probed.hung_at, self.probed.blocked) =
            (Some(onset.hung.run.rows), onset.hung.blocked());
        self.probed.on_one_core = first.run.purpose == Purpose::OneCore;
        let mut guess = None;
        if !self.probed.on_one_core {
            self.brief.fit_below(self.reach.rows);
            guess = self.infer(&first)?;
            onset = self
                .runner
                .onset()
                .filter(|found| found.hung.run.rows < onset.hung.run.rows)
                .unwrap_or(onset);
        }
        let onset = bisect(&mut self.runner, onset, guess)?;
        self.report(onset)
    }

    fn report(&mut self, Onset { hung, below }: Onset) -> Result<(), Stop> {
        let rows = hung.run.rows;
        let probed = &mut self.probed;
        (probed.hangs_from, probed.hung_at, probed.blocked) =
            (Some(rows), Some(rows), hung.blocked());
        (probed.reasons, probed.cures) = (
            Vec::new(),
            Vec::from_iter(usual_cure(&probed.blocked).map(Cure::untried)),
        );
        let predicted = probed
            .finding
            .as_ref()
            .and_then(|finding| finding.hangs_from);
        let is_near = |finding: &Finding| {
            finding
                .hangs_from
                .is_some_and(|from| from.abs_diff(rows) <= rows / NEAR)
        };
        probed.finding = probed.finding.take().filter(is_near);
        if let Some(predicted) = predicted.filter(|&predicted| predicted != rows) {
            self.note(format!(
                "its model alone hangs from {}",
                count(predicted, "row")
            ));
        }
        if let Some(below) = below.filter(|below| below + 1 < rows) {
            self.note(format!(
                "it did not hang with {}, and the sizes between were not tried",
                count(below, "row")
            ));
        }
        if hung.seen.scene.threads.is_empty() {
            self.note("Go's runtime ended it, having found every goroutine asleep");
        }
        // Twice the size shows a cure that only puts the hang off.
        let size = rows.saturating_mul(2).min(self.reach.rows).max(rows);
        let cure = try_room(
            &mut self.runner,
            &hung,
            &Plan::plain(size, hung.run.purpose),
        )?;
        self.probed.cures.extend(cure);
        Ok(())
    }
}
