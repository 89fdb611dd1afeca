//! Runs the program as written around the size at which it is predicted to hang.

use super::answer::Confirmation;
use super::predict::least_where;
use super::runner::Runner;
use super::stop::Stop;

/// A prediction that is off by up to one part in so many is put right.
const NEARBY: u64 = 100;

/// What was seen, and the least size that hung.
pub(super) fn confirm(
    runner: &mut Runner<'_>,
    predicted: u64,
) -> Result<(Confirmation, Option<u64>), Stop> {
    let hung_there = runner.hangs_at(predicted)?;
    let (mut near, mut distance) = (predicted, 1);
    while distance <= (predicted / NEARBY).max(1) {
        let far = match hung_there {
            true if predicted == 0 => return Ok((Confirmation::Exact, Some(0))),
            true => predicted - distance,
            false => predicted + distance,
        };
        if runner.hangs_at(far)? != hung_there {
            let least = least_where(near.min(far) + 1, near.max(far), |rows| {
                runner.hangs_at(rows)
            })?;
            return Ok((Confirmation::Exact, Some(least)));
        }
        (near, distance) = (far, distance * 8);
    }
    Ok(match hung_there {
        true => (Confirmation::Earlier, Some(near)),
        false => (Confirmation::Finished, None),
    })
}
