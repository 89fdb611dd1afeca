//! Finds the wait that explains why the program hung where its model finishes.
//!
//! Some thread stood still outside the channels. To learn what for, the senders of one channel are
//! stopped at some row while every channel has room. The least row at which the thread gets past is
//! what it waits for, whether through a join, a barrier, a lock or a late spawn.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use forebay_model::words::name;
use forebay_read::recording::{
    HiddenWait, Mark, Moment, Point, Recording, Sample, Site, Standing, Study, pipe_of,
};

use super::answer::Note;
use super::plan::Plan;
use super::predict::least_where;
use super::runner::{Ran, Runner};
use super::stop::Stop;

/// So few rows before a hang are taken to be the same at every size. More grow with it.
const FIRST_ROWS: u64 = 256;

pub(super) struct Explainer<'a, 'r> {
    pub(super) runner: &'a mut Runner<'r>,
    pub(super) study: &'a Study<'a>,
    /// One of each size.
    pub(super) samples: &'a [Sample],
    pub(super) deadline: Instant,
}

/// Why a hang that nothing explains leaves no model.
pub(super) fn unexplained(study: &Study<'_>, hung: &Ran) -> Stop {
    let told = format!(
        "one made from its runs finishes with {}, but the program hung",
        hung.run
    );
    let mut notes = vec![Note::new(told, None)];
    for standing in study.standings(hung.run.rows, &hung.recording) {
        if !standing.outside.is_empty() {
            let told = format!(
                "{} waited outside the channels, and not for a fixed point in another thread's work",
                name(&standing.crew)
            );
            notes.push(Note::new(told, standing.site.as_ref().map(Site::place)));
        }
    }
    Stop::Doubt(notes)
}

impl Explainer<'_, '_> {
    pub(super) fn explain(&mut self, hung: &Ran) -> Result<Vec<HiddenWait>, Stop> {
        let recording = &hung.recording;
        let held = recording
            .actors
            .iter()
            .filter_map(|actor| recording.held_at(actor));
        let full = held
            .filter(|call| call.act.is_sending())
            .filter_map(|call| self.pipe(recording, call.channel));
        let full = BTreeSet::from_iter(full);
        let standings = self.study.standings(hung.run.rows, recording);
        let outside = standings
            .iter()
            .filter(|standing| !standing.outside.is_empty());
        let mut found = Vec::new();
        for standing in outside.clone().filter(|standing| standing.held == 0) {
            for &pipe in full.iter().filter(|pipe| !standing.writes.contains(pipe)) {
                let writers = standings
                    .iter()
                    .filter(|standing| standing.writes.contains(&pipe));
                let has_one_writer = writers.map(|standing| standing.members).sum::<u64>() == 1;
                if let Some(moments) = self.moments(&standing.crew, pipe, hung, has_one_writer)? {
                    let crew = standing.crew.clone();
                    found.push(HiddenWait::For {
                        crew,
                        pipe,
                        moments,
                    });
                    break;
                }
            }
        }
        if found.is_empty() {
            found.extend(
                outside
                    .filter(|standing| standing.held > 0)
                    .map(|standing| HiddenWait::Turns {
                        crew: standing.crew.clone(),
                        at_once: u32::try_from(standing.held).unwrap_or(u32::MAX),
                    }),
            );
        }
        Ok(found)
    }

    /// `None` for one of a family, which cannot be held back as one.
    fn pipe(&self, recording: &Recording, channel: usize) -> Option<usize> {
        let pipes = self.study.pipes();
        pipe_of(pipes, &recording.channels[channel]).filter(|&pipe| pipes[pipe].ordinal.is_some())
    }

    fn sent(&self, recording: &Recording, pipe: usize) -> u64 {
        let sent = recording.sent().into_iter().enumerate();
        sent.filter(|&(channel, _)| self.pipe(recording, channel) == Some(pipe))
            .map(|entry| entry.1)
            .sum()
    }

    /// For each size: where the crew waits, and for how many rows of the pipe.
    fn moments(
        &mut self,
        crew: &str,
        pipe: usize,
        hung: &Ran,
        may_be_partway: bool,
    ) -> Result<Option<BTreeMap<u64, Moment>>, Stop> {
        let (mut moments, reached) = (BTreeMap::new(), self.sent(&hung.recording, pipe));
        let mut waits_for_all = false;
        for sample in self.samples {
            let Some(last) = self.sent(&sample.recording, pipe).checked_sub(1) else {
                return Ok(None);
            };
            let first = match reached {
                _ if waits_for_all => last,
                0..=FIRST_ROWS => reached,
                _ => reached * sample.rows / hung.run.rows + FIRST_ROWS / 4,
            };
            let first = first.min(last);
            let Some(point) = self.stands(crew, sample, pipe, first)?.and_then(only_point) else {
                return Ok(None);
            };
            let mut gets_past = |rows: u64| {
                let standing = self.stands(crew, sample, pipe, rows)?;
                Ok(standing.and_then(only_point).as_ref() != Some(&point))
            };
            waits_for_all = !gets_past(last)?;
            let until = match (waits_for_all, may_be_partway) {
                (true, _) => Mark::All,
                (_, true) => Mark::Rows(least_where(first + 1, last, gets_past)?),
                _ => return Ok(None),
            };
            moments.insert(sample.rows, Moment { point, until });
        }
        Ok((Instant::now() < self.deadline).then_some(moments))
    }

    /// Where the crew comes to rest when the pipe takes so many rows and no more.
    fn stands(
        &mut self,
        crew: &str,
        sample: &Sample,
        pipe: usize,
        admitted: u64,
    ) -> Result<Option<Standing>, Stop> {
        if Instant::now() >= self.deadline {
            return Ok(None);
        }
        let room = sample.recording.sent().into_iter().max().unwrap_or(0);
        let ran = self.runner.once(&Plan::held_back(
            sample.rows,
            room,
            &self.study.pipes()[pipe],
            admitted,
        ))?;
        let mut standings = self
            .study
            .standings(sample.rows, &ran.recording)
            .into_iter();
        Ok(standings.find(|standing| ran.run.hung && standing.crew == crew))
    }
}

/// The point at which all of a crew stand outside the channels, if they do.
fn only_point(mut standing: Standing) -> Option<Point> {
    standing.outside.dedup();
    let point = standing.outside.pop()?;
    (standing.held == 0 && standing.outside.is_empty()).then_some(point)
}
