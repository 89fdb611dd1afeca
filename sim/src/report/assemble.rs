//! All that `check` knows about one process, for each rendering to draw on.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use forebay_engine::fix::{Fix, Wanted};
use forebay_engine::other_hangs::{self, OtherHang};
use forebay_engine::what_if::{self, Threshold, with_any_size};
use forebay_engine::{Account, Budget, Finding, Spent, Verdict, check_with};
use forebay_model::process::{DoubtKind, Queue};
use forebay_model::{Hang, Process};
use forebay_read::{Format, Loaded};

use super::assumptions::{self, Relevant};
use super::cautions;
use super::cures::{Cures, wanted};

/// Each question that follows the verdict gets one of so many parts of the budget for itself. All
/// together they add about a fifth to a hard check.
const PARTS_FOR_REMEDIES: u64 = 15;
const PARTS_FOR_HEADROOM: u64 = 18;
const PARTS_FOR_ALTERNATIVES: u64 = 30;
const PARTS_FOR_OTHER_HANGS: u64 = 40;
const PARTS_FOR_A_REMARK: u64 = 60;
/// A full report gives each question this many of its parts.
const PARTS_IN_FULL: u64 = 10;
/// VOR Stream polls a queue's length, so a queue can overshoot its limit by about this much.
pub const SOFT_BUFFERS: u64 = 3;

/// How far a report goes beyond its verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The best remedy, on a small budget.
    Brief,
    /// Every remedy, on a larger one.
    Full,
}

/// Is told of each task and the steps that it may take, and gives what watches it and may stop it.
pub type Progress<'a> =
    dyn FnMut(&'static str, u64) -> Box<dyn FnMut(Spent) -> ControlFlow<()>> + 'a;

/// Puts each question on a budget of its own.
struct Questions<'a, 'p> {
    budget: Budget,
    depth: Depth,
    progress: &'a mut Progress<'p>,
}

impl Questions<'_, '_> {
    fn ask<T>(&mut self, parts: u64, question: impl FnOnce(&mut Account) -> T) -> T {
        let mut budget = self.budget;
        budget.steps = match self.depth {
            Depth::Brief => budget.steps / parts,
            Depth::Full => budget.steps / parts * PARTS_IN_FULL,
        };
        let mut watch = (self.progress)("trying changes", budget.steps);
        if watch(Spent::default()).is_break() {
            budget.steps = 0;
        }
        question(&mut Account::new(budget, Some(&mut watch)))
    }
}

pub struct Report {
    pub file: PathBuf,
    pub loaded: Loaded,
    pub budget: Budget,
    pub finding: Finding,
    /// The cycles of waits beside that of the finding.
    pub other_hangs: Vec<OtherHang>,
    /// For known sizes: what happens at other sizes.
    pub threshold: Threshold,
    /// The assumptions that the verdict depends on.
    pub assumptions: Vec<Relevant>,
    /// Whether the budget allowed every alternative to those to be decided.
    pub alternatives_decided: bool,
    /// For a hang, and for a safe process with no limit.
    pub fix: Option<Cures>,
    /// For a safe process with no limit: whether a limit of one buffer was found to hang it.
    pub tightest_limit_hangs: bool,
    /// Whether a few more buffers of room would remove the hang of a VOR Stream process.
    pub near_the_limit: bool,
}

impl Report {
    pub fn new(
        file: &Path,
        loaded: Loaded,
        budget: Budget,
        depth: Depth,
        progress: &mut Progress<'_>,
    ) -> Self {
        let finding = check_with(
            &loaded.process,
            budget,
            &mut progress("checking", budget.steps),
        );
        Self::of(file, loaded, finding, budget, depth, progress)
    }

    /// For a process that has been checked.
    pub fn of(
        file: &Path,
        mut loaded: Loaded,
        finding: Finding,
        budget: Budget,
        depth: Depth,
        progress: &mut Progress<'_>,
    ) -> Self {
        // A file is a sample, so a proof or a remedy speaks of any size. Only a hang is told at the
        // counted one, where that has it.
        let open = loaded.process.with_samples_open();
        let has_samples = open.doubts().len() < loaded.process.doubts().len();
        let is_safe = finding.verdict == Verdict::Safe;
        if is_safe || (finding.hang.is_some() && finding.withheld.is_some()) {
            loaded.process = open.clone();
        }
        let process = &loaded.process;
        let mut questions = Questions {
            budget,
            depth,
            progress,
        };
        let parts_for_sizes = if finding.hang.is_some() {
            PARTS_FOR_A_REMARK
        } else {
            PARTS_FOR_HEADROOM
        };
        let threshold = match is_safe && has_samples && what_if::known_sizes(process).is_empty() {
            true => Threshold::SafeAtAnySize,
            false => questions.ask(parts_for_sizes, |account| {
                what_if::other_sizes(process, &finding, account)
            }),
        };
        let near_the_limit = questions.ask(PARTS_FOR_A_REMARK, |account| {
            matches!(loaded.format, Format::Stream { .. })
                && what_if::is_cured_by(SOFT_BUFFERS, process, &finding, account)
        });
        // A claim about all sizes has to survive the alternatives at all sizes.
        let opened = (threshold == Threshold::SafeAtAnySize).then(|| with_any_size(process));
        let (assumptions, alternatives_decided) =
            questions.ask(PARTS_FOR_ALTERNATIVES, |account| {
                assumptions::relevant(
                    &loaded.assumptions,
                    opened.as_ref().unwrap_or(process),
                    &finding,
                    account,
                )
            });
        let wants_a_setting = (finding.withheld.as_ref())
            .is_some_and(|withheld| withheld.kind() == DoubtKind::Setting);
        let unlimited = (is_safe || wants_a_setting) && lacks_a_limit(process);
        let tightest_limit_hangs = unlimited
            && questions.ask(PARTS_FOR_A_REMARK, |account| {
                what_if::tightest_limit_hangs(&open, account)
            });
        let wanted = if depth == Depth::Full {
            wanted(&loaded)
        } else {
            Wanted::Best
        };
        let fix = questions.ask(PARTS_FOR_REMEDIES, |account| match &finding.hang {
            Some(hang) => Some(Fix::of_hang(&open, hang, wanted, account)),
            None => unlimited.then(|| Fix::of_limits(&open, false, account)),
        });
        let fix = fix.map(|fix| {
            questions.ask(PARTS_FOR_REMEDIES, |account| {
                Cures::of(&loaded, fix, account)
            })
        });
        let other_hangs = finding.hang.as_ref().map_or_else(Vec::new, |hang| {
            questions.ask(PARTS_FOR_OTHER_HANGS, |account| {
                other_hangs::find(process, hang, account)
            })
        });
        cautions::add_warnings(&mut loaded, &finding.cautions);
        // What a doubt says is not said again as a remark.
        let doubts = finding
            .withheld
            .iter()
            .flat_map(|withheld| &withheld.doubts);
        let told: HashSet<&str> = doubts.map(|doubt| doubt.message.as_str()).collect();
        let is_told = |message: &str| {
            told.contains(message.split("; did you mean").next().unwrap_or(message))
        };
        loaded.remarks.retain(|remark| !is_told(&remark.message));
        Self {
            file: file.to_owned(),
            loaded,
            budget,
            finding,
            other_hangs,
            threshold,
            assumptions,
            alternatives_decided,
            fix,
            tightest_limit_hangs,
            near_the_limit,
        }
    }

    /// The hang to show, with its process: the report's own, or else the one that a doubt hides.
    pub fn shown(&self) -> (&Process, Option<&Hang>) {
        let hidden = self
            .finding
            .withheld
            .as_ref()
            .and_then(|withheld| withheld.hanging.as_deref());
        match hidden {
            Some((process, finding)) => (process, finding.hang.as_ref()),
            None => (&self.loaded.process, self.finding.hang.as_ref()),
        }
    }
}

/// Whether no queue has a limit, and a `system` one would apply to some.
fn lacks_a_limit(process: &Process) -> bool {
    let draft = process.draft();
    let follows = |queue: &Queue| {
        let settings = draft.queues.get(&queue.name);
        queue.capacity.is_none() && settings.is_none_or(|queue| queue.queuelimit.is_none())
    };
    let mut queues = process.queues().iter();
    draft.queuelimit == 0
        && what_if::limits_matter(process)
        && !queues.clone().any(Queue::can_block)
        && queues.any(follows)
}
