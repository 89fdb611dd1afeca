//! Tries random changes, and shrinks those that hang.

use fastrand::Rng;
use forebay_model::witness::{Change, apply};
use forebay_model::{Hang, Process};

use super::dials::{Dial, Kind, MOST_CHANGES};
use crate::account::Account;
use crate::finding::{Finding, Verdict};

/// A trial gets this part of what is left, so that a hard one leaves room for the others.
const PARTS_PER_TRIAL: u64 = 8;

/// A hang, and the changes that bring it about.
pub struct Found {
    pub changes: Vec<Change>,
    pub process: Process,
    pub hang: Hang,
}

#[derive(Default)]
pub struct Outcome {
    pub trials: u64,
    /// The trials that ended with neither a hang nor a proof.
    pub undecided: u64,
    /// Whether fewer trials were made than asked for.
    pub cut_short: bool,
    pub found: Option<Found>,
}

impl Outcome {
    /// Whether so many trials were decided that finding nothing says something.
    pub fn is_mostly_decided(&self) -> bool {
        self.undecided * 2 < self.trials
    }
}

/// `unchanged` is the finding of a full check of the process, and counts as the first trial.
pub fn run(
    process: &Process,
    unchanged: &Finding,
    dials: &[Dial],
    trials: u64,
    seed: u64,
    account: &mut Account,
) -> Outcome {
    let mut outcome = Outcome {
        trials: 1,
        undecided: u64::from(unchanged.verdict == Verdict::Unknown),
        ..Outcome::default()
    };
    if let Some(hang) = unchanged.hang.clone() {
        let process = match unchanged.withheld {
            Some(_) => process.with_samples_open(),
            None => process.clone(),
        };
        let changes = Vec::new();
        outcome.found = Some(Found {
            changes,
            process,
            hang,
        });
        return outcome;
    }
    let mut rng = Rng::with_seed(seed);
    let trials = if dials.is_empty() { 1 } else { trials };
    account.part(2, |account| {
        while outcome.trials < trials
            && outcome.found.is_none()
            && account.has_parts_for(PARTS_PER_TRIAL)
        {
            let changes = 1 + outcome.trials / trials.div_ceil(MOST_CHANGES);
            let changes = draw(process, dials, changes, &mut rng);
            outcome.trials += 1;
            match account.part(PARTS_PER_TRIAL, |account| {
                attempt(process, changes, account)
            }) {
                Ok(found) => outcome.found = Some(found),
                Err(verdict) => outcome.undecided += u64::from(verdict == Verdict::Unknown),
            }
        }
    });
    outcome.cut_short = outcome.trials < trials;
    outcome.found = outcome.found.map(|found| shrink(process, found, account));
    outcome
}

fn draw(process: &Process, dials: &[Dial], changes: u64, rng: &mut Rng) -> Vec<Change> {
    // Most hangs need a large input besides, so half of the trials resize every source.
    let resized = rng.bool();
    let mut turned: Vec<Dial> = dials
        .iter()
        .copied()
        .filter(|dial| resized && dial.kind == Kind::Sizes)
        .collect();
    for _ in 0..changes {
        // Kinds take equal turns, or the many queues would outweigh the few nodes that merge.
        let mut kinds: Vec<Kind> = dials.iter().map(|dial| dial.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        let kind = pick(&kinds, rng);
        let dial = pick(
            &Vec::from_iter(dials.iter().copied().filter(|dial| dial.kind == kind)),
            rng,
        );
        if !turned.iter().any(|other| other.overlaps(dial)) {
            turned.push(dial);
        }
    }
    turned
        .into_iter()
        .map(|dial| dial.turn(process, rng))
        .collect()
}

/// Draws 64 bits on every machine, so that a seed means the same everywhere.
fn pick<T: Copy>(items: &[T], rng: &mut Rng) -> T {
    items[rng.u64(..items.len() as u64) as usize]
}

/// The hang with these changes, or else the verdict.
fn attempt(
    process: &Process,
    changes: Vec<Change>,
    account: &mut Account,
) -> Result<Found, Verdict> {
    let process = apply(process, &changes).map_err(|_| Verdict::Unknown)?;
    let finding = account.first_hang(&process).ok_or(Verdict::Unknown)?;
    let hang = finding.hang.ok_or(finding.verdict)?;
    Ok(Found {
        changes,
        process,
        hang,
    })
}

/// Drops changes and makes the rest smaller, until neither leaves a hang.
fn shrink(process: &Process, mut found: Found, account: &mut Account) -> Found {
    loop {
        let before = found.changes.clone();
        for position in (0..before.len()).rev() {
            let mut fewer = found.changes.clone();
            fewer.remove(position);
            keep_if_it_hangs(process, fewer, &mut found, account);
        }
        for position in 0..found.changes.len() {
            lessen(process, position, &mut found, account);
        }
        if found.changes == before {
            break;
        }
    }
    if found.process.open_sources().next().is_some()
        && let Some(smallest) = account
            .check(&found.process)
            .and_then(|finding| finding.hang)
    {
        found.hang = smallest;
    }
    found
}

/// Bisects between a change's amount and the process's own.
fn lessen(process: &Process, position: usize, found: &mut Found, account: &mut Account) {
    let mut changes = found.changes.clone();
    let (mut near, Some(&mut mut far)) =
        (changes[position].least(process), changes[position].amount())
    else {
        return;
    };
    let mut amount = near;
    while amount != far && !account.is_spent() {
        changes[position]
            .amount()
            .into_iter()
            .for_each(|slot| *slot = amount);
        if keep_if_it_hangs(process, changes.clone(), found, account) {
            far = amount;
        } else {
            near = amount;
        }
        amount = if near.abs_diff(far) > 1 {
            near.midpoint(far)
        } else {
            far
        };
    }
}

fn keep_if_it_hangs(
    process: &Process,
    changes: Vec<Change>,
    found: &mut Found,
    account: &mut Account,
) -> bool {
    let smaller = account.part(PARTS_PER_TRIAL, |account| {
        attempt(process, changes, account)
    });
    smaller.map(|smaller| *found = smaller).is_ok()
}
