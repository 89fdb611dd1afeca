//! Shows whole ranges of sizes safe in a determinate process, from the runs at their two ends.
//!
//! Take two runs that finish and consist of the same stretches, with the same needs and effects,
//! and differ only in how often some are repeated. Every counter at every point is then linear in
//! the size and those numbers, and every comparison is convex. So the runs between the two are
//! legal as well, wherever their numbers of rounds are whole.

use std::ops::Range;

use forebay_model::machine::{Irregulars, Machine};
use forebay_model::period::{Player, Reach};
use forebay_model::process::{Step, script};
use forebay_model::routine::{Holding, Routine, Spread, Stage};

use crate::account::Account;
use crate::decide::Decider;
use crate::sample::End;

use num_integer::Integer;

const LONGEST_STRIDE: u64 = 1 << 13;
/// With fewer sizes than this for each remainder, trying them all is as quick.
const FEWEST_STRIDES: u64 = 64;

struct Outline {
    /// For each stretch of a run, its number of rounds and what one round needs and does.
    stretches: Vec<(u64, Vec<Reach>)>,
    /// Some counters name lists, which each run numbers for itself.
    irregulars: Irregulars,
}

/// The first of `sizes` that hangs, or their end. `None` where this method does not tell.
pub(super) fn first_hang(
    decider: &Decider,
    sizes: Range<u64>,
    account: &mut Account,
) -> Option<u64> {
    let stride = stride(decider.machine).filter(|stride| {
        decider.determinate
            && sizes.end.strict_sub(sizes.start) > FEWEST_STRIDES.strict_mul(*stride)
    })?;
    let mut first = sizes.end;
    for start in sizes.start..sizes.start.strict_add(stride) {
        let mut size = start;
        while size < first {
            let Some(mut outline) = outline_at(decider, size, account)? else {
                first = size;
                break;
            };
            let mut strides = 4_u64;
            while strides >= 2 {
                let further = strides.saturating_mul(stride).saturating_add(size);
                let there = if further < first {
                    outline_at(decider, further, account)?
                } else {
                    None
                };
                match there.filter(|there| interpolates(&outline, there, strides)) {
                    Some(there) => {
                        (size, outline, strides) = (further, there, strides.saturating_mul(2))
                    }
                    None => strides /= 4,
                }
            }
            size = size.strict_add(stride);
        }
    }
    Some(first)
}

/// A guess at the sizes apart at which runs look alike. A wrong one only wastes time. `None` also
/// where a source's own keys make its first state other than linear in its size.
fn stride(machine: &Machine) -> Option<u64> {
    let process = machine.process;
    let mut counts: Vec<u64> = process
        .queues()
        .iter()
        .map(|queue| queue.bufferlen)
        .collect();
    for (index, node) in process.nodes().iter().enumerate() {
        let Routine {
            intake: _,
            stages,
            holding,
            spread,
        } = machine.routine(index);
        let only_writes =
            stages.is_empty() && (*holding, *spread) == (Holding::Rows(0), Spread::All);
        if node.is_source() && !only_writes {
            return None;
        }
        for stage in stages {
            if let Stage::Pick(window) = stage {
                counts.push(window.period as u64);
            }
        }
        script::walk(
            node.script.as_deref().unwrap_or_default(),
            0,
            &mut |step, _| {
                if let Step::Each { rows, .. } = step {
                    counts.push(*rows);
                }
            },
        );
    }
    counts.into_iter().try_fold(1, |stride: u64, count| {
        Some(stride.lcm(&count)).filter(|&stride| stride <= LONGEST_STRIDE)
    })
}

/// `Some(None)` where the run hangs.
fn outline_at(decider: &Decider, size: u64, account: &mut Account) -> Option<Option<Outline>> {
    let sizes = decider.machine.sizes(Some(size));
    let run = decider.first_run(&sizes, account)?;
    if run.end != End::Finished {
        return Some(None);
    }
    let mut player = Player::new(decider.machine, decider.machine.start(&sizes));
    let stretches = run
        .stretches
        .iter()
        .map(|stretch| player.summarize(stretch))
        .collect::<Option<_>>()?;
    account.charge(player.take_work().strict_mul(2)).ok()?;
    decider
        .machine
        .is_done(&player.state)
        .then_some(Some(Outline {
            stretches,
            irregulars: player.state.irregulars,
        }))
}

fn interpolates(near: &Outline, far: &Outline, strides: u64) -> bool {
    near.irregulars.numbers_like(&far.irregulars)
        && near.stretches.len() == far.stretches.len()
        && near
            .stretches
            .iter()
            .zip(&far.stretches)
            .all(|(near, far)| near.1 == far.1 && near.0.abs_diff(far.0).is_multiple_of(strides))
}
