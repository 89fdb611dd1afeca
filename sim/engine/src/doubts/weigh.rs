//! Checks the combinations of a process's readings, those of the fewest doubts first.

use std::ops::ControlFlow;

use forebay_model::Process;
use forebay_model::process::{Doubt, DoubtKind, Reading};

use super::harmless::those_that_matter;
use crate::account::Account;
use crate::budget::{Budget, Spent};
use crate::finding::{Finding, Verdict, Withheld};

/// The steps charged for making a reading's draft: for each node and copy, and so many more.
const STEPS_FOR_A_PART: u64 = 16;
const PARTS_OF_ANY_DRAFT: usize = 100;
/// Once a reading hangs, this part of what is left goes to finding its smallest size.
const PARTS_FOR_THE_SIZE: u64 = 10;

/// Decides a process on the default budget.
pub fn check(process: &Process) -> Finding {
    check_with(process, Budget::default(), &mut |_| {
        ControlFlow::Continue(())
    })
}

/// Decides a process. `progress` is called now and then, and may stop the check.
///
/// Where it is safe as written, its [doubts](Process::doubts) get the same budget again, and may
/// [withhold](Finding::withheld) that verdict.
pub fn check_with(
    process: &Process,
    budget: Budget,
    progress: &mut dyn FnMut(Spent) -> ControlFlow<()>,
) -> Finding {
    let written = crate::check::check_with(process, budget, progress);
    if written.verdict != Verdict::Safe {
        return written;
    }
    let mut interrupted = false;
    let mut watch = |spent: Spent| {
        let flow = progress(spent);
        interrupted |= flow.is_break();
        flow
    };
    match weigh(process, &mut Account::new(budget, Some(&mut watch))) {
        Some(withheld) => written.despite(withheld, interrupted),
        None => written,
    }
}

/// Why a process that is safe as written cannot be called safe. `None` if every reading is safe too.
pub fn weigh(process: &Process, account: &mut Account) -> Option<Withheld> {
    if process.doubts().is_empty() {
        return None;
    }
    let (samples, doubts): (Vec<&Doubt>, Vec<&Doubt>) =
        (those_that_matter(process).into_iter()).partition(|doubt| doubt.kind == DoubtKind::Sample);
    let mut scales = Scales {
        process,
        samples: samples
            .iter()
            .map(|&doubt| (doubt, doubt.reading(0)))
            .collect(),
        undecided: None,
        account,
    };
    let ended = (scales.samples_alone()).and_then(|()| scales.combinations(&doubts));
    match ended {
        Ok(()) => scales.undecided,
        Err(Stop::Hangs(withheld)) => Some(withheld),
        // The last readings were undecided for want of steps, so none of them is to blame.
        Err(Stop::Spent) => Some(Withheld {
            doubts: doubts.into_iter().chain(samples).cloned().collect(),
            readings: Vec::new(),
            hanging: None,
        }),
    }
}

/// A reading of each of some doubts, in the order of the doubts.
type Chosen<'a> = Vec<(&'a Doubt, Reading)>;

enum Stop {
    Hangs(Withheld),
    Spent,
}

struct Scales<'a, 'p> {
    process: &'a Process,
    /// Any size covers the counted one, so every combination is checked with these.
    samples: Chosen<'a>,
    /// The first combination that got no verdict. The search goes on, since a hang says more.
    undecided: Option<Withheld>,
    account: &'a mut Account<'p>,
}

impl<'a> Scales<'a, '_> {
    fn samples_alone(&mut self) -> Result<(), Stop> {
        if self.samples.is_empty() {
            return Ok(());
        }
        let open = self.process.with_samples_open().as_written();
        let finding = self.account.check(&open).ok_or(Stop::Spent)?;
        self.note(&self.samples.clone(), open, finding)
    }

    /// Each round adds a reading of a later doubt to each possible combination of the round before.
    fn combinations(&mut self, doubts: &[&'a Doubt]) -> Result<(), Stop> {
        let mut round: Vec<(usize, Chosen<'a>)> = vec![(0, Vec::new())];
        while !round.is_empty() {
            for (first, chosen) in std::mem::take(&mut round) {
                // Every doubt's likeliest reading comes before any doubt's second.
                let (mut later, mut rank) = (Vec::from_iter(first..doubts.len()), 0);
                while !later.is_empty() {
                    for &index in &later {
                        let mut more = chosen.clone();
                        more.push((doubts[index], doubts[index].reading(rank)));
                        if self.try_out(&more)? {
                            round.push((index + 1, more));
                        }
                    }
                    rank += 1;
                    later.retain(|&index| rank < doubts[index].count());
                }
            }
        }
        Ok(())
    }

    /// Says whether the readings go together.
    fn try_out(&mut self, chosen: &Chosen<'a>) -> Result<bool, Stop> {
        let parts = self.process.nodes().len() + self.process.copies().len() + PARTS_OF_ANY_DRAFT;
        let steps = STEPS_FOR_A_PART * parts as u64;
        (self.account.spend(|account| account.charge(steps).ok())).ok_or(Stop::Spent)?;
        let all = [&chosen[..], &self.samples].concat();
        let Some(draft) = self.process.read_as(all.iter().map(|(_, reading)| reading)) else {
            return Ok(false);
        };
        // What is no process cannot have been meant, though a further reading may mend it.
        let Ok(other) = draft.build() else {
            return Ok(true);
        };
        let finding = self.account.first_hang(&other).ok_or(Stop::Spent)?;
        if finding.hang.is_none() {
            return self.note(&all, other, finding).map(|()| true);
        }
        // The samples are only blamed where the hang needs other sizes.
        let (blamed, (other, finding)) = match self.smallest_hang(chosen) {
            Some(hanging) => (chosen, hanging),
            None => (&all, self.smallest_hang(&all).unwrap_or((other, finding))),
        };
        self.note(blamed, other, finding).map(|()| true)
    }

    fn smallest_hang(&mut self, chosen: &Chosen<'a>) -> Option<(Process, Finding)> {
        let draft = self
            .process
            .read_as(chosen.iter().map(|(_, reading)| reading))?;
        let other = draft.build().ok()?;
        let finding = (self.account).part(PARTS_FOR_THE_SIZE, |account| account.check(&other))?;
        finding.hang.is_some().then_some((other, finding))
    }

    fn note(&mut self, chosen: &Chosen<'a>, other: Process, finding: Finding) -> Result<(), Stop> {
        let withheld = |hanging| Withheld {
            doubts: chosen.iter().map(|&(doubt, _)| doubt.clone()).collect(),
            readings: chosen.iter().map(|(_, reading)| reading.clone()).collect(),
            hanging,
        };
        let sets_a_limit = chosen
            .iter()
            .any(|(doubt, _)| doubt.kind == DoubtKind::Setting);
        match finding.verdict {
            Verdict::Safe if !sets_a_limit || finding.holds_with_more_room(&other) => {}
            Verdict::Safe | Verdict::Unknown => {
                _ = self.undecided.get_or_insert_with(|| withheld(None))
            }
            Verdict::Hangs | Verdict::MayHang => {
                return Err(Stop::Hangs(withheld(Some(Box::new((other, finding))))));
            }
        }
        Ok(())
    }
}
