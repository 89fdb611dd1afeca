//! What is known of where a run is going, and so how long to let its threads move.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use forebay_engine::{Budget, Verdict, check_with};
use forebay_model::graph::Shape;
use forebay_model::{Activity, Cause, Hang, Process};

use super::agenda::moves_to_follow;
use super::plan::{Plan, Stop};

/// How often the moves are counted. No hang is concluded from it.
pub(super) const POLL: Duration = Duration::from_millis(10);
/// Once a part is known to hang, the rest has this long to finish or to join it.
const GRACE: Duration = Duration::from_secs(5);
pub(super) const GRACE_MOVES: u64 = 200_000;
/// After this many moves, the simulator is asked whether a run that could go on for ever will.
const MOVES_BEFORE_ASKING: u64 = 50_000;
const STEPS_FOR_ASKING: u64 = 5_000_000;

enum Outlook {
    /// It finishes, or all of it comes to rest.
    Ends,
    /// It has hung once it has made this many moves.
    Hangs(u64, Box<Hang>),
    NotAsked,
    Open,
}

pub(super) struct Forecast<'a> {
    process: &'a Process,
    progress: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
    most_moves: u64,
    outlook: Outlook,
    /// When a part was first seen to hang, and after how many moves.
    hung_since: Option<(Instant, u64)>,
}

impl<'a> Forecast<'a> {
    /// `foretold` is where the witness ends, if one is followed.
    pub fn new(
        process: &'a Process,
        plan: &Plan,
        foretold: Option<Hang>,
        progress: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Self {
        let outlook = match foretold {
            Some(hang) => Outlook::Hangs(moves_to_follow(&hang.witness) as u64, Box::new(hang)),
            None if Shape::new(process).always_stops => Outlook::Ends,
            None => Outlook::NotAsked,
        };
        Self {
            process,
            progress,
            most_moves: plan.most_moves,
            outlook,
            hung_since: None,
        }
    }

    pub fn part_has_hung(&mut self, moves: u64) {
        self.hung_since
            .get_or_insert_with(|| (Instant::now(), moves));
    }

    /// The livelock that a run which ended so is proved to be in.
    pub fn livelock(mut self, stop: Option<Stop>, moves: u64) -> Option<Box<Hang>> {
        if stop == Some(Stop::Rows) {
            self.ask();
        }
        match self.outlook {
            Outlook::Hangs(after, hang) if hang.cause == Cause::Livelock => {
                (stop.is_some() && moves >= after).then_some(hang)
            }
            _ => None,
        }
    }

    /// Whether to stop threads that are still moving.
    pub fn look(&mut self, moves: u64) -> Option<Stop> {
        if (self.progress)(moves).is_break() {
            return Some(Stop::Interrupted);
        }
        if let Some((since, before)) = self.hung_since {
            return (moves > before + GRACE_MOVES || since.elapsed() > GRACE)
                .then_some(Stop::Moves);
        }
        if moves >= MOVES_BEFORE_ASKING.min(self.most_moves) {
            self.ask();
        }
        let most = match &self.outlook {
            Outlook::Ends => u64::MAX,
            Outlook::Hangs(after, hang) if hang.cause == Cause::Livelock => *after,
            Outlook::Hangs(after, _) => after.saturating_add(GRACE_MOVES),
            Outlook::NotAsked | Outlook::Open => self.most_moves,
        };
        (moves >= most).then_some(Stop::Moves)
    }

    /// Threads that move look the same whether or not they will stop, so that takes a proof.
    fn ask(&mut self) {
        if !matches!(self.outlook, Outlook::NotAsked) {
            return;
        }
        let mut budget = Budget::default();
        budget.steps = STEPS_FOR_ASKING;
        let finding = check_with(&self.process.as_written(), budget, &mut |_| {
            ControlFlow::Continue(())
        });
        let is_at_rest = |hang: &Hang| !hang.last.nodes.contains(&Activity::Running);
        self.outlook = match (finding.verdict, finding.hang) {
            (Verdict::Safe, _) => Outlook::Ends,
            (Verdict::Hangs, Some(hang)) if hang.cause == Cause::Livelock => {
                Outlook::Hangs(0, Box::new(hang))
            }
            (_, Some(hang)) if self.process.is_determinate() && is_at_rest(&hang) => Outlook::Ends,
            _ => Outlook::Open,
        };
    }
}
