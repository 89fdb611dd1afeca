//! How one count of a script keeps up with another, over all paths of its traffic.
//!
//! Take `{each: {from: a, rows: 10}, do: {send: {to: b, rows: 3}}}`. Its only cycle takes 10 rows and
//! writes 3, so the *rate* of `b` to `a` is 3/10. Give each leg the weight `10 * written - 3 * taken`.
//! No cycle then has a negative weight, so some path to each point is the lightest, with a weight `w`.
//! Every run that stands there has `10 * written >= 3 * taken + w`.

use forebay_model::machine::{Leg, Traffic, Work};
use num_integer::Integer;

use super::leap::cycles;
use super::line::Line;
use crate::account::{Account, Exhausted};

/// What is known of two counts, x and y, at some points.
pub(super) enum Rate {
    /// y is not below this line of x.
    Above(Line),
    /// No cycle adds to x, so it is at most `most_x`. And y is at least `least_y`.
    Bounded { most_x: i128, least_y: i128 },
}

/// `x` says the most that a leg adds to one count, and `y` the least that it adds to the other. Each of
/// `ends` is a point, with the most that x has gained since the thread got there.
pub(super) fn rate(
    traffic: &Traffic,
    x: impl Fn(Work) -> u64,
    y: impl Fn(Work) -> u64,
    ends: &[(usize, u64)],
    account: &mut Account,
) -> Result<Rate, Exhausted> {
    let legs = legs_towards(traffic, ends, account)?;
    // The lightest way to an end where a leg weighs `divisor * y - slope * x`, or a cycle that is ever lighter.
    let mut lightest = |slope: i128, divisor: i128| {
        let weigh = |x: u64, y: u64| {
            (divisor.checked_mul(y.into())?).checked_sub(slope.checked_mul(x.into())?)
        };
        let weigh_leg = |work: Work| weigh(x(work), y(work));
        Ok(match paths(traffic, &legs, weigh_leg, account)? {
            Ok(weights) => {
                let at_ends = ends
                    .iter()
                    .map(|&(point, gained)| weights[point]?.checked_add(weigh(gained, 0)?));
                // `None` is less than any weight, so an overflow is not passed over.
                Ok(at_ends.min().flatten().ok_or(Exhausted)?)
            }
            Err(cycle) => Err(cycle),
        })
    };
    // Start with an infinite rate, and lower it to that of each cycle that falls short.
    let (mut slope, mut divisor) = (1, 0);
    loop {
        match lightest(slope, divisor)? {
            Ok(weight) if divisor == 0 => {
                return Ok(Rate::Bounded {
                    most_x: weight.strict_neg(),
                    least_y: lightest(0, 1)?.unwrap_or(0),
                });
            }
            Ok(offset) => {
                return Ok(Rate::Above(Line {
                    slope,
                    offset,
                    divisor,
                }));
            }
            Err(cycle) => {
                let sum = |count: &dyn Fn(Work) -> u64| -> i128 {
                    cycle.iter().map(|&work| i128::from(count(work))).sum()
                };
                let (x, y) = (sum(&x), sum(&y));
                (slope, divisor) = (y.strict_div(x.gcd(&y)), x.strict_div(x.gcd(&y)));
            }
        }
    }
}

/// The legs from which one of `ends` can be reached. A cycle elsewhere has no bearing on those.
fn legs_towards(
    traffic: &Traffic,
    ends: &[(usize, u64)],
    account: &mut Account,
) -> Result<Vec<Leg>, Exhausted> {
    let mut leads_there = vec![false; traffic.points.len()];
    ends.iter().for_each(|end| leads_there[end.0] = true);
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        account.charge_counters(2 * traffic.legs.len())?;
        for leg in traffic.legs.iter().rev() {
            if leads_there[leg.to] {
                has_grown |= !std::mem::replace(&mut leads_there[leg.from], true);
            }
        }
    }
    let legs = traffic.legs.iter().copied();
    Ok(legs.filter(|leg| leads_there[leg.to]).collect())
}

/// The weight of the lightest path to each point, or else a cycle of negative weight (Bellman and Ford).
type Paths = Result<Vec<Option<i128>>, Vec<Work>>;

fn paths(
    traffic: &Traffic,
    legs: &[Leg],
    weigh: impl Fn(Work) -> Option<i128>,
    account: &mut Account,
) -> Result<Paths, Exhausted> {
    let points = traffic.points.len();
    let (mut weights, mut reached_by) = (vec![None; points], vec![None::<&Leg>; points]);
    weights[0] = Some(0_i128);
    loop {
        account.charge_counters(8 * (points + legs.len()))?;
        let mut has_fallen = false;
        for leg in legs {
            let Some(before) = weights[leg.from] else {
                continue;
            };
            let weight = weigh(leg.work).and_then(|added| added.checked_add(before));
            let weight = weight.ok_or(Exhausted)?;
            if weights[leg.to].is_none_or(|known| weight < known) {
                (weights[leg.to], reached_by[leg.to], has_fallen) = (Some(weight), Some(leg), true);
            }
        }
        if !has_fallen {
            return Ok(Ok(weights));
        }
        if let Some(cycle) = cycles(points, |point| Some(reached_by[point]?.from)).pop() {
            let legs = cycle.into_iter().filter_map(|point| reached_by[point]);
            return Ok(Err(legs.map(|leg| leg.work).collect()));
        }
    }
}
