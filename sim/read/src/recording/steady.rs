//! Finds a loop whose rounds are all alike, and what ends it.

use std::collections::{BTreeMap, BTreeSet};

use super::op::{Deed, Op};
use super::piece::{self, Count, Driver, Found, Piece, Rest, at_several_sizes};

/// How far from the pattern a ragged last round may go, in ops, beyond the length of a round.
const RAGGED_OPS: usize = 256;
/// The band in which the counts of a loop with a ragged last round must lie.
const RAGGED_BAND: u64 = 3;
/// The counts that are tried for one loop, simplest first.
const COUNTS_TRIED: usize = 3;

/// A body that the traces repeat from `start` on.
struct Pattern<'a> {
    rests: &'a [Rest<'a>],
    start: usize,
    body: &'a [Op],
    /// How many ops of each trace follow it.
    matched: Vec<usize>,
    may_be_ragged: bool,
}

/// The loops that would explain why the traces part at `fork`.
pub(super) fn find(rests: &[Rest<'_>], fork: usize, may_be_ragged: bool) -> Vec<Found> {
    // Some traces leave the loop at the fork. For each way on, the longest says most.
    let mut guides: BTreeMap<Op, &[Op]> = BTreeMap::new();
    for rest in rests.iter().filter(|rest| rest.ops.len() > fork) {
        let guide = guides.entry(rest.ops[fork]).or_insert(rest.ops);
        *guide = std::cmp::max_by_key(*guide, rest.ops, |ops| ops.len());
    }
    let mut found = Vec::new();
    for guide in guides.into_values() {
        for period in periods(&guide[fork..]) {
            let before = (0..fork).rfind(|&at| guide[at] != guide[at + period]);
            let start = before.map_or(0, |at| at + 1);
            let body = &guide[start..start + period];
            let follows = |rest: &Rest<'_>| {
                let pairs = rest.from(start).iter().zip(body.iter().cycle());
                pairs.take_while(|(op, wanted)| op == wanted).count()
            };
            let pattern = Pattern {
                rests,
                start,
                body,
                matched: rests.iter().map(follows).collect(),
                may_be_ragged,
            };
            // A select may happen to take its arms in turn.
            let is_select = BTreeSet::from_iter(body.iter().filter(|op| op.is_polled)).len() > 1;
            if !is_select && at_several_sizes(rests, |index| pattern.matched[index] >= period) {
                found.extend(pattern.ended_by_an_input());
                found.extend(pattern.ended_by_a_count());
            }
        }
    }
    found
}

/// The periods with which `ops` begins, the furthest-reaching first.
fn periods(ops: &[Op]) -> Vec<usize> {
    // The Z algorithm: `same[shift]` is how far `ops` agrees with itself so shifted.
    let mut same = vec![0; ops.len() / 2 + 1];
    let (mut periods, mut reach) = (Vec::new(), 0);
    let (mut left, mut right) = (0, 0);
    for shift in 1..same.len() {
        let mut length = match shift < right {
            true => same[shift - left].min(right - shift),
            false => 0,
        };
        while ops.get(shift + length) == Some(&ops[length]) {
            length += 1;
        }
        same[shift] = length;
        if shift + length > right {
            (left, right) = (shift, shift + length);
        }
        if length >= shift && shift + length > reach {
            reach = shift + length;
            periods.push(shift);
        }
    }
    periods.reverse();
    periods
}

/// How many of `ops` are among `wanted`, in its order.
fn follow_loosely(ops: &[Op], wanted: &[Op]) -> usize {
    let mut wanted = wanted.iter();
    (ops.iter().take_while(|op| wanted.any(|other| other == *op))).count()
}

impl Pattern<'_> {
    fn ended_by_an_input(&self) -> Vec<Found> {
        let receives = self.body.iter().filter(|op| op.deed == Deed::Receive);
        let mut found = Vec::new();
        for pipe in BTreeSet::from_iter(receives.map(|op| op.pipe())) {
            let ticks = self.body.iter().filter(|op| op.is(Deed::Receive, pipe));
            let ways: &[bool] = match (ticks.count(), self.may_be_ragged) {
                (1, _) => &[false],
                (_, false) => &[true, false],
                // A loose match never rules `true` out.
                (_, true) => &[false, true],
            };
            found.extend(ways.iter().filter_map(|&way| self.reading(pipe, way)));
        }
        found
    }

    fn reading(&self, pipe: usize, finishes_round: bool) -> Option<Found> {
        let (period, is_tick) = (self.body.len(), |op: &Op| op.is(Deed::Receive, pipe));
        let turn = self.body.iter().position(is_tick)?;
        let mut body = self.body.to_vec();
        body.rotate_left(turn);
        let (mut ends, mut slack, mut has_ended) = (Vec::new(), 0, false);
        for (rest, &matched) in self.rests.iter().zip(&self.matched) {
            let at = self.start + matched;
            if rest.is_out_at(at) {
                ends.push(at);
                continue;
            }
            let phase = matched.checked_sub(turn)? % period;
            let strays = rest.from(at).iter().take_while(|op| body.contains(op));
            let strays = strays.take(period + RAGGED_OPS).count();
            if !rest.from(at + strays).first()?.is(Deed::End, pipe) {
                return None;
            }
            let mut end = at + strays + 1;
            let mut off = strays + body[phase..].iter().take_while(|op| !is_tick(op)).count();
            if finishes_round && phase > 0 {
                let left = Vec::from_iter(body[phase..].iter().copied().filter(|op| !is_tick(op)));
                let done = follow_loosely(rest.from(end), &left);
                end += done;
                off += if rest.is_out_at(end) {
                    0
                } else {
                    left.len() - done
                };
            }
            (slack, has_ended) = (slack.max(off as u64), true);
            ends.push(end);
        }
        let body = Vec::from_iter(
            body.iter()
                .map(|op| if is_tick(op) { Op::TICK } else { *op }),
        );
        (has_ended && (slack == 0 || self.may_be_ragged)).then_some(Found {
            start: self.start + turn,
            piece: Piece::Steady {
                driver: Driver::Input(pipe),
                body,
                finishes_round,
            },
            ends,
            slack,
        })
    }

    /// Nothing shows where a row begins. So each kind of op is tried as the one that is done once
    /// for each row, at its start or at its end.
    fn ended_by_a_count(&self) -> Vec<Found> {
        let period = self.body.len();
        let mut tries: BTreeSet<Vec<usize>> = BTreeSet::new();
        for mark in BTreeSet::from_iter(self.body) {
            for shift in [0, period - 1] {
                let ticks = (0..period).filter(|at| self.body[(at + shift) % period] == *mark);
                tries.insert(ticks.collect());
            }
        }
        let mut found = Vec::from_iter(tries.iter().filter_map(|ticks| self.counting(ticks)));
        found.sort_by_key(|(fit, found)| (found.slack, *fit));
        let simplest = found.into_iter().take(COUNTS_TRIED);
        simplest.map(|(_, found)| found).collect()
    }

    /// `ticks` are the places in the body at which a row would begin.
    fn counting(&self, ticks: &[usize]) -> Option<(super::fit::Fit, Found)> {
        let (period, turn) = (self.body.len(), ticks[0]);
        let (mut counts, mut ends, mut slack) = (Vec::new(), Vec::new(), 0);
        for (rest, &matched) in self.rests.iter().zip(&self.matched) {
            let (phase, at) = (matched % period, self.start + matched);
            let passed = ticks.partition_point(|&tick| tick < phase);
            counts.push((matched / period * ticks.len() + passed) as u64);
            if rest.is_out_at(at) {
                ends.push(at);
                continue;
            }
            let unfinished = ticks.get(passed).unwrap_or(&(turn + period)) - phase;
            let strays = match self.may_be_ragged && phase != turn {
                true => follow_loosely(rest.from(at), &self.body[phase..]),
                false => 0,
            };
            slack = slack.max((unfinished + strays) as u64);
            ends.push(at + strays);
            matched.checked_sub(turn)?;
        }
        let band = if self.may_be_ragged { RAGGED_BAND } else { 1 };
        let fit = (slack == 0 || self.may_be_ragged)
            .then(|| piece::fit(self.rests, &counts, &ends, band))??;
        let mut body = Vec::new();
        for at in (turn..period).chain(0..turn) {
            body.extend(ticks.binary_search(&at).is_ok().then_some(Op::TICK));
            body.push(self.body[at]);
        }
        let found = Found {
            start: self.start + turn,
            piece: Piece::Steady {
                driver: Driver::Count(Count::Fitted(fit)),
                body,
                finishes_round: false,
            },
            ends,
            slack: slack + fit.slack,
        };
        Some((fit, found))
    }
}
