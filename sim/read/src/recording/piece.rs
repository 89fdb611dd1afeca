//! The pieces into which a crew's traces are cut, and what the finders of loops share.

use std::collections::{BTreeMap, BTreeSet};

use super::fit::Fit;
use super::op::Op;

#[derive(Clone, Debug)]
pub(super) enum Piece {
    /// The same in every run.
    Straight(Vec<Op>),
    /// One of these, once: the data decides.
    Either(Rounds),
    /// A loop whose rounds are all alike. Its body begins with a tick.
    Steady {
        driver: Driver,
        body: Vec<Op>,
        /// Once the driver ends in mid-round the rest is done, as for a last, short batch.
        finishes_round: bool,
    },
    /// A loop that does one of these for each tick: the data decides.
    Varied { driver: Driver, rounds: Rounds },
    /// A loop around a select. Each arm is an op, with what may follow it.
    Merge {
        arms: BTreeMap<Op, Rounds>,
        until: Until,
    },
}

pub(super) type Rounds = BTreeSet<Vec<Op>>;

/// What decides how often a loop goes round.
#[derive(Clone, Copy, Debug)]
pub(super) enum Driver {
    /// It reads this pipe to its end.
    Input(usize),
    Count(Count),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Count {
    Fitted(Fit),
    /// The data decides. No run had more than so many for each row.
    Any {
        most: u64,
    },
}

/// What ends a loop around a select.
#[derive(Clone, Copy, Debug)]
pub(super) enum Until {
    AllEnded,
    /// This op, which is an arm or an end.
    Op(Op),
    /// So many rounds of this arm, or else of all.
    Count(Count, Option<Op>),
}

/// The part of a trace that is still to be cut up.
#[derive(Clone, Copy)]
pub(super) struct Rest<'a> {
    pub(super) ops: &'a [Op],
    pub(super) sample: usize,
    pub(super) rows: u64,
    pub(super) copies: u64,
    pub(super) is_cut: bool,
}

/// A loop that may come next.
pub(super) struct Found {
    /// The ops before it, which all traces share.
    pub(super) start: usize,
    pub(super) piece: Piece,
    /// Where it ends in each trace.
    pub(super) ends: Vec<usize>,
    /// The most ops by which a trace differs from it.
    pub(super) slack: u64,
}

impl Rest<'_> {
    /// Whether it was cut by this point, and so says nothing of what comes there.
    pub(super) fn is_out_at(&self, at: usize) -> bool {
        self.is_cut && at >= self.ops.len()
    }

    pub(super) fn from(&self, at: usize) -> &[Op] {
        self.ops.get(at..).unwrap_or_default()
    }
}

/// Whether this holds of traces at more than one size, and so is no accident of one.
pub(super) fn at_several_sizes(rests: &[Rest<'_>], holds: impl Fn(usize) -> bool) -> bool {
    let holding = (0..rests.len()).filter(|&index| holds(index));
    BTreeSet::from_iter(holding.map(|index| rests[index].rows)).len() > 1
}

/// The size and the total count of each run, with whether a trace of it was cut within the loop.
fn totals(rests: &[Rest<'_>], counts: &[u64], ends: &[usize]) -> Vec<((u64, u64), bool)> {
    let mut runs: BTreeMap<usize, ((u64, u64), bool)> = BTreeMap::new();
    for (index, rest) in rests.iter().enumerate() {
        let ((_, total), is_cut) = runs.entry(rest.sample).or_insert(((rest.rows, 0), false));
        *total += counts[index] * rest.copies;
        *is_cut |= rest.is_out_at(ends[index]);
    }
    runs.into_values().collect()
}

/// Fits what all members of a crew count together, since they may share the work in any way.
pub(super) fn fit(rests: &[Rest<'_>], counts: &[u64], ends: &[usize], band: u64) -> Option<Fit> {
    let totals = totals(rests, counts, ends);
    [true, false].into_iter().find_map(|with_cut| {
        let runs = totals.iter().filter(|(_, is_cut)| with_cut || !is_cut);
        Fit::of(&Vec::from_iter(runs.map(|run| run.0)), band)
    })
}

pub(super) fn any_count(rests: &[Rest<'_>], counts: &[u64], ends: &[usize]) -> Count {
    let totals = totals(rests, counts, ends).into_iter();
    let each = totals.map(|((rows, total), _)| total.div_ceil(rows.max(1)));
    Count::Any {
        most: each.fold(1, u64::max),
    }
}
