//! The sizes at which the limits will be reached, from how the runs at two smaller ones differ.
//!
//! Say that a queue with a limit of 1,000 needed room for 50 rows in a run of 100,000, and for 100 in one of 200,000.
//! Then it needs 50 more for each 100,000, and passes its limit near 2,000,000. That is only a hint, since many
//! right programs need some room and then no more.

use super::sampler::Sample;
use crate::outcome::Load;

/// The size at which each queue's `measure` reaches its limit, where that grows.
fn reaches_limit(earlier: &Sample, later: &Sample, measure: fn(&Load) -> u64) -> Vec<u64> {
    let sizes = later.loads.iter().filter_map(|(key, load)| {
        let before = earlier.loads.get(key).map_or(0, measure);
        let growth = measure(load).saturating_sub(before);
        let left = u128::from(load.limit.checked_sub(measure(load))?) + 1;
        let more = (left * u128::from(later.rows - earlier.rows)).checked_div(growth.into())?;
        later.rows.checked_add(more.try_into().ok()?)
    });
    sizes.collect()
}

/// Where the room that the program needs passes a limit, so that it must hang.
pub(super) fn overflows(earlier: &Sample, later: &Sample) -> Vec<u64> {
    reaches_limit(earlier, later, |load| load.needed)
}

/// Where so many rows pass through a queue that some schedule may fill it.
pub(super) fn fills(earlier: &Sample, later: &Sample) -> Vec<u64> {
    // Where the rows have stopped at about the limit, every size would seem to be the first that fills it.
    let passed = later.loads.iter().filter(|(key, load)| {
        let before = earlier.loads.get(key).map_or(0, |load| load.sent);
        load.sent > load.limit && (before <= load.limit || load.sent > before + before / 8)
    });
    let passed = passed.map(|(_, load)| {
        (u128::from(later.rows) * u128::from(load.limit) / u128::from(load.sent)) as u64
    });
    passed
        .chain(reaches_limit(earlier, later, |load| load.sent))
        .collect()
}
