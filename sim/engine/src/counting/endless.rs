//! Sees that bounds will rise for ever, because their rise repeats.
//!
//! A leap uses straight lines, which lose a few rows at each rounding. Where a cycle gains less than
//! that, only its exact chains rise, and slowly. But those are periodic: one that rounds down to 50 and
//! then up to 20 gives exactly 100 more whenever it gets 100 more.
//!
//! Call the bounds before some passes the *first* ones. Give each wait a positive *stride*, such that an edge asks
//! for at least its wait's stride more when the count that it leads to is one stride higher. That need hold only
//! from the first bounds up, and of chains that are not cut at `HUGE`: the cut ones never ask for more.
//!
//! **Claim.** If passes over the edges have raised every bound by its stride, then there is no cycle.
//!
//! **Why.** The passes showed this: counts that satisfy the edges of a cycle, and are at or above the first
//! bounds, are at least a stride above them. Take the real counts of a cycle, and lower each by its stride.
//! They still satisfy the edges, and are still at or above the first bounds. So they can be lowered
//! again, and for ever, which no counts can.

use num_integer::Integer;
use num_rational::Ratio;
use num_traits::CheckedDiv;

use super::leap::{self, Lines};
use super::line::Line;
use super::part::Part;
use crate::account::{Account, Exhausted};

/// Whether passes alone, from the bounds `before` to those of now, show that the part has no cycle.
pub(super) fn rises_for_ever(
    part: &Part,
    before: &[i128],
    account: &mut Account,
) -> Result<bool, Exhausted> {
    account.charge(part.size())?;
    // Each line has a chain's period as its divisor, and what the chain gains in that as its slope.
    let periods = part.edges.iter().map(|edges| {
        (edges.iter())
            .map(|&(to, edge)| Some((to, edge.chain.period_from(before[to])?)))
            .collect()
    });
    let Some(periods): Option<Lines> = periods.collect() else {
        return Ok(false);
    };
    let Some(strides) = leap::rates(&periods, account)?.and_then(|rates| strides(&periods, &rates))
    else {
        return Ok(false);
    };
    let mut risen = part.lower.iter().zip(before).zip(strides);
    Ok(risen.all(|((now, before), stride)| now.strict_sub(*before) >= stride))
}

/// The least multiple of the `rates` that is whole periods of every edge. `None` on overflow.
///
/// Each edge has `rate[wait] ≤ slope / divisor × rate[to]`, so these are strides.
fn strides(periods: &Lines, rates: &[Ratio<i128>]) -> Option<Vec<i128>> {
    let mut needs =
        rates
            .iter()
            .map(|rate| Some(*rate.denom()))
            .chain(
                (periods.iter().flatten()).map(|&(to, Line { divisor, .. })| {
                    Some(*rates[to].checked_div(&divisor.into())?.denom())
                }),
            );
    let factor = needs.try_fold(1, |factor: i128, need| {
        let need = need?;
        factor.checked_mul(need.strict_div(need.gcd(&factor)))
    })?;
    let stride = |rate: &Ratio<i128>| factor.strict_div(*rate.denom()).checked_mul(*rate.numer());
    rates.iter().map(stride).collect()
}
