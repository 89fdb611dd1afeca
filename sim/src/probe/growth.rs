//! Runs the program at growing sizes, and closes in on the least that hangs.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::plan::Plan;
use super::runner::{Onset, Ran, Runner};
use super::running::End;
use super::stop::Stop;

const FIRST_SIZE: u64 = 100;
/// The factor between the sizes at which trials are made.
pub(super) const RUNG: u64 = 8;
/// A program that takes longer than this to start skips sizes for as long as that is most of a run.
const SLOW_START: Duration = Duration::from_millis(250);
/// A bisection that has taken this long ends once the gap is one part in `PRECISION`.
const TIME_TO_BISECT: Duration = Duration::from_secs(8);
const PRECISION: u64 = 1_000;
/// Below a size that hangs, these parts of it are taken off and tried too.
const WINDOWS: [u64; 5] = [256, 128, 64, 32, 16];
/// The farthest from a prediction that its hang is sought, as a part of it.
const FARTHEST: u64 = 4;

/// How far the size may grow.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub(super) rows: u64,
    /// For one run, beyond the program's start.
    pub(super) time: Duration,
}

#[derive(Default)]
pub(super) struct Growth {
    /// From the smallest.
    pub(super) finished: Vec<Rc<Ran>>,
    /// The run that ended it by not finishing.
    pub(super) last: Option<Rc<Ran>>,
}

impl Growth {
    /// Doubles the size for as long as runs finish and are cheap.
    pub(super) fn of(runner: &mut Runner<'_>, reach: Reach) -> Result<Self, Stop> {
        let (mut growth, mut rows) = (Self::default(), FIRST_SIZE.min(reach.rows));
        loop {
            let ran = runner.run(&Plan::as_written(rows))?;
            if ran.seen.end != End::Finished {
                return Ok(Self {
                    last: Some(ran),
                    ..growth
                });
            }
            let (mut cost, before) = (
                runner.cost(&ran),
                growth.finished.last().map(|ran| runner.cost(ran)),
            );
            // A run that is suddenly slow may be the machine's doing.
            if rows < reach.rows
                && cost * 2 > reach.time
                && before.is_some_and(|before| cost > before * 3)
            {
                let again = runner.run(&Plan::as_written(rows))?;
                if again.seen.end != End::Finished {
                    return Ok(Self {
                        last: Some(again),
                        ..growth
                    });
                }
                cost = cost.min(runner.cost(&again));
            }
            let is_all_start = runner.shortest_run > SLOW_START
                && cost * (RUNG as u32) < runner.shortest_run.min(reach.time);
            let is_cheap =
                cost * 2 <= reach.time && ran.seen.usage.memory <= runner.memory_limit / 4;
            growth.finished.push(ran);
            if rows == reach.rows || !is_cheap {
                return Ok(growth);
            }
            rows = rows
                .saturating_mul(if is_all_start && growth.finished.len() > 1 {
                    RUNG
                } else {
                    2
                })
                .min(reach.rows);
        }
    }

    pub(super) fn largest(&self) -> Option<u64> {
        self.finished.last().map(|ran| ran.run.rows)
    }

    /// Sizes that finished, up to the largest, each at least [`RUNG`] times the one before.
    pub(super) fn rungs(&self) -> Vec<u64> {
        let mut rungs: Vec<u64> = Vec::new();
        for rows in self.finished.iter().rev().map(|ran| ran.run.rows) {
            if rungs.last().is_none_or(|above| rows <= above / RUNG) {
                rungs.push(rows);
            }
        }
        rungs.reverse();
        rungs
    }
}

impl Reach {
    /// Whether a trial that cost so much leaves time for one of the next rung.
    pub(super) fn affords_more_than(self, cost: Duration) -> bool {
        cost * RUNG as u32 <= self.time + self.time / 2
    }
}

/// Finds the least size that hangs, with the plan of a run that did. A `guess` is tried first.
pub(super) fn bisect(
    runner: &mut Runner<'_>,
    mut onset: Onset,
    guess: Option<u64>,
) -> Result<Onset, Stop> {
    let deadline = Instant::now() + TIME_TO_BISECT;
    onset = narrow(runner, onset, guess, &|gap, rows| gap <= rows / WINDOWS[0])?;
    if guess != Some(onset.hung.run.rows) {
        onset = earlier_window(runner, &onset)?.unwrap_or(onset);
    }
    narrow(runner, onset, None, &|gap, rows| {
        gap <= rows / PRECISION && Instant::now() > deadline
    })
}

/// Where buffers fill by blocks, a hang comes and goes with the size before it stays.
fn earlier_window(runner: &mut Runner<'_>, onset: &Onset) -> Result<Option<Onset>, Stop> {
    let (rows, purpose) = (onset.hung.run.rows, onset.hung.run.purpose);
    let mut found: Option<Onset> = None;
    for rows in WINDOWS
        .iter()
        .filter(|&&part| rows >= part)
        .map(|part| rows - rows / part)
    {
        let ran = runner.run(&Plan {
            may_stall: true,
            ..Plan::plain(rows, purpose)
        })?;
        match &mut found {
            _ if ran.run.hung => {
                found = Some(Onset {
                    hung: ran,
                    below: None,
                })
            }
            Some(onset) => _ = onset.below.get_or_insert(rows),
            None => {}
        }
    }
    Ok(found)
}

/// Bisects until no size is left, or the gap below a size that hung is `close` enough. A size at which
/// the program fails counts as one that does not hang.
fn narrow(
    runner: &mut Runner<'_>,
    onset: Onset,
    guess: Option<u64>,
    close: &dyn Fn(u64, u64) -> bool,
) -> Result<Onset, Stop> {
    let Onset {
        mut hung,
        mut below,
    } = onset;
    let purpose = hung.run.purpose;
    let mut guesses = guess
        .into_iter()
        .flat_map(|rows| [rows, rows.saturating_sub(1)]);
    // A hang may take long to prove, while idle threads run out their time limits. So a run that
    // stands still is taken for one, and only the least of those is waited for.
    let mut stalled: Option<u64> = None;
    let mut is_patient = false;
    loop {
        let (low, high) = (
            below.map_or(0, |rows| rows + 1),
            stalled.unwrap_or(hung.run.rows),
        );
        let is_close = low >= high || close(high - low, high);
        let rows = match (is_close, stalled) {
            (true, None) => return Ok(Onset { hung, below }),
            (true, Some(rows)) => rows,
            _ => guesses
                .find(|rows| (low..high).contains(rows))
                .unwrap_or(low + (high - low) / 2),
        };
        let ran = runner.run(&Plan {
            may_stall: !is_close && !is_patient,
            ..Plan::plain(rows, purpose)
        })?;
        match ran.seen.end {
            End::Hung => (hung, stalled) = (ran, None),
            End::Stalled => stalled = Some(rows),
            End::TimedOut => return Ok(Onset { hung, below }),
            _ if is_close => (below, stalled, is_patient) = (Some(rows), None, true),
            _ => below = Some(rows),
        }
    }
}

/// Seeks a hang at a predicted size and somewhat above. Without one, it gives the last run.
pub(super) fn confirm(
    runner: &mut Runner<'_>,
    predicted: u64,
    mut below: Option<u64>,
) -> Result<Result<Onset, Rc<Ran>>, Stop> {
    let mut distance = 0;
    loop {
        let ran = runner.run(&Plan::as_written(predicted.saturating_add(distance)))?;
        if ran.run.hung {
            return bisect(runner, Onset { hung: ran, below }, Some(predicted)).map(Ok);
        } else if !ran.has_passed() || distance >= predicted / FARTHEST {
            return Ok(Err(ran));
        }
        below = Some(ran.run.rows);
        distance = (distance * RUNG)
            .max(1 + predicted / PRECISION)
            .min(predicted / FARTHEST);
    }
}
