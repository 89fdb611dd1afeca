//! Raises lower bounds by any distance at once.
//!
//! If one turn round a cycle adds 50 rows to its bounds, passing a billion takes 20 million turns.
//! This file finds where the turns would end, with a straight line in place of each edge's chain.
//!
//! Give each wait a trial count. Call that trial *short* if each count is strictly below what every
//! edge of its wait asks for, given the other counts.
//!
//! **Claim.** If one short trial is at or below the real counts of a cycle of waits, then every short
//! trial is.
//!
//! **Why.** Slide the first trial straight towards any other. The edges are lines, so it stays short
//! all the way. Suppose that on the way some count is the first to reach its real value. The other counts
//! of the cycle are still at or below theirs, so its edge asks for no more than it does of the real
//! counts. The real count meets that demand, so the trial count does too, and is not short. Hence no count
//! ever gets there.
//!
//! So `leap` looks for a short trial under the known bounds. If there is one, the highest short trial
//! that it can find is a lower bound too.

use num_rational::Ratio;
use num_traits::CheckedMul;

use super::chain::HUGE;
use super::line::Line;
use crate::account::{Account, Exhausted};

/// Counts are held in units of `1 / SCALE` rows, and "strictly below" is by one such unit.
const SCALE: i128 = 1 << 32;

/// For each wait of a part, its edges: the wait that each leads to, and the line under its chain.
pub(super) type Lines = Vec<Vec<(usize, Line)>>;

pub(super) enum Leap {
    /// The bounds rise without end, so no cycle of these waits is possible at any count.
    Beyond,
    /// New lower bounds.
    To(Vec<i128>),
    /// Nothing was learned.
    Nowhere,
}

/// `lower` are lower bounds on the counts. There is no use in leaping past `caps`.
pub(super) fn leap(
    lines: &Lines,
    lower: &[i128],
    caps: &[i128],
    account: &mut Account,
) -> Result<Leap, Exhausted> {
    if short_below(lines, lower, account)?.is_none() {
        return Ok(Leap::Nowhere);
    }
    if no_cycle_loses_rows(lines, account)? {
        return Ok(Leap::Beyond);
    }
    let unscale = |counts: Vec<i128>| {
        Leap::To(
            counts
                .into_iter()
                .map(|count| count.strict_add(SCALE).strict_sub(1).div_euclid(SCALE))
                .collect(),
        )
    };
    Ok(short_below(lines, caps, account)?.map_or(Leap::Nowhere, unscale))
}

/// A short trial at or below `start`, as high as can be found, in units of `1 / SCALE`.
fn short_below(
    lines: &Lines,
    start: &[i128],
    account: &mut Account,
) -> Result<Option<Vec<i128>>, Exhausted> {
    let ask = |line: Line, count: &i128| {
        Some(line.floor_at_scaled(*count, SCALE)?.strict_sub(1))
            .filter(|&count| count > -HUGE * SCALE)
    };
    // Round a cycle that keeps 99 of 100 rows, the counts only creep towards their end. So aim just
    // below that end. Floating point may miss, but cannot mislead: a trial is accepted only once an
    // exact pass over all edges changes nothing.
    let mut margin = 1e-13;
    let settle = |cycle: &[Line], now: &i128| {
        let ratio = |value: i128, line: &Line| value as f64 / line.divisor as f64;
        let (slope, offset) = cycle
            .iter()
            .rev()
            .fold((1.0, 0.0), |(slope, offset), line| {
                let gain = ratio(line.slope, line);
                (
                    slope * gain,
                    offset * gain + ratio(line.offset, line) * SCALE as f64 - 2.0,
                )
            });
        margin *= 1.5;
        let end = offset / (1.0 - slope);
        let aim = end - (end.abs() * (margin / (1.0 - slope)).min(0.5));
        (slope < 1.0 - 1e-14 && aim > -(HUGE * SCALE) as f64).then_some((aim as i128).min(*now))
    };
    descend(
        lines,
        start.iter().map(|count| count.strict_mul(SCALE)).collect(),
        ask,
        settle,
        account,
    )
}

/// Whether the slopes round every cycle multiply to at least 1. A short trial can then be raised by
/// any amount and stay short, since the demands rise at least as fast as the counts.
fn no_cycle_loses_rows(lines: &Lines, account: &mut Account) -> Result<bool, Exhausted> {
    if lines
        .iter()
        .flatten()
        .all(|(_, line)| line.slope >= line.divisor)
    {
        return Ok(true);
    }
    Ok(rates(lines, account)?.is_some())
}

/// A positive rate for each wait, which is at most what each of its edges makes of the rate that it leads
/// to. There are none if some cycle loses rows.
pub(super) fn rates(
    lines: &Lines,
    account: &mut Account,
) -> Result<Option<Vec<Ratio<i128>>>, Exhausted> {
    let ask = |line: Line, rate: &Ratio<i128>| match line.slope {
        0 => None,
        slope if slope == line.divisor => Some(*rate),
        slope => Ratio::new(slope, line.divisor).checked_mul(rate),
    };
    let ones = vec![Ratio::from_integer(1); lines.len()];
    descend(lines, ones, ask, |_, _| None, account)
}

/// Lowers each value to what its edges `ask` for, until none asks for less (Bellman and Ford).
///
/// A cycle of edges could go on lowering its values for ever. When one shows, `settle` gets its lines,
/// and gives a value for its first wait or gives up. `None` if no end was reached.
fn descend<T: Ord>(
    lines: &Lines,
    mut values: Vec<T>,
    ask: impl Fn(Line, &T) -> Option<T>,
    mut settle: impl FnMut(&[Line], &T) -> Option<T>,
    account: &mut Account,
) -> Result<Option<Vec<T>>, Exhausted> {
    let mut lowered_by: Vec<Option<(usize, Line)>> = vec![None; lines.len()];
    for _ in 0..64 + 2 * lines.len() {
        let mut changed = false;
        for (wait, edges) in lines.iter().enumerate() {
            account.charge((edges.len() as u64).strict_div(2).strict_add(1))?;
            for &(to, line) in edges {
                let Some(asked) = ask(line, &values[to]) else {
                    return Ok(None);
                };
                if asked < values[wait] {
                    (values[wait], lowered_by[wait], changed) = (asked, Some((to, line)), true);
                }
            }
        }
        if !changed {
            return Ok(Some(values));
        }
        for cycle in cycles(lines.len(), |wait| lowered_by[wait].map(|(to, _)| to)) {
            let along: Vec<Line> = cycle
                .iter()
                .filter_map(|&wait| lowered_by[wait])
                .map(|(_, line)| line)
                .collect();
            let Some(value) = settle(&along, &values[cycle[0]]) else {
                return Ok(None);
            };
            (values[cycle[0]], lowered_by[cycle[0]]) = (value, None);
        }
    }
    Ok(None)
}

/// The cycles of a graph in which each vertex has at most one successor.
pub(super) fn cycles(vertices: usize, next: impl Fn(usize) -> Option<usize>) -> Vec<Vec<usize>> {
    let (mut reached_from, mut cycles) = (vec![None; vertices], Vec::new());
    for start in 0..vertices {
        let mut path = Vec::new();
        let mut at = Some(start);
        while let Some(vertex) = at.filter(|&vertex| reached_from[vertex].is_none()) {
            reached_from[vertex] = Some(start);
            path.push(vertex);
            at = next(vertex);
        }
        if let Some(first) = path.iter().position(|&vertex| Some(vertex) == at) {
            cycles.push(path.split_off(first));
        }
    }
    cycles
}
